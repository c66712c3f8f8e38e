// Java sources that are embedded in the library, and compiled where they run against the user's own
// Hive or Spark.
#pragma once

#include "base/error.h"
#include "base/list.h"

typedef struct GlueSource {
    const char *name;
    const char *text;
} GlueSource;

// `folder` is below src/. GLUE_LISTED then gives the GlueSource.
#define GLUE_EMBED(folder, name)                                            \
    __asm__(".pushsection .rodata\nglue_" #name ":\n"                       \
            ".incbin \"" folder "/" #name ".java\"\n.byte 0\n.popsection"); \
    extern const char glue_##name[] __attribute__((visibility("hidden")));
#define GLUE_LISTED(name) {#name ".java", glue_##name},

typedef struct Glue {
    const GlueSource *sources;
    size_t source_count;
    const char *surroundings; // a text that differs whenever the result would
    const void *owner;
    // Compiles the sources, which are at `paths` in `folder`.
    bool (*build)(const void *owner, const char *folder, TextList paths, Arena *arena,
                  Error *error);
} Glue;

// The folder in the user's cache where it has been built, now or before.
const char *glue_build(const Glue *glue, Arena *arena, Error *error);

// "java" or "javac", from JAVA_HOME or else the PATH.
const char *java_tool(Arena *arena, const char *name);
// The end of what a tool has written to this file.
const char *java_log_tail(Arena *arena, int log);
// Runs a program to its end. `is_found`, if given, says whether it could be started; if so, the
// error has the end of what it printed.
MUST_CHECK bool tool_run(TextList words, Arena *arena, bool *is_found, Error *error);
MUST_CHECK bool tool_read(TextList words, Arena *arena, Bytes *printed, Error *error);
