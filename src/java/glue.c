#include "java/glue.h"

#include "base/buffer.h"
#include "base/spawn.h"
#include "fs/fs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// These files are Osmia's own, whatever a statement may touch.
static const Context unrestricted = {0};

const char *java_tool(Arena *arena, const char *name) {
    const char *home = getenv("JAVA_HOME");
    return home && *home ? arena_format(arena, "%s/bin/%s", home, name) : name;
}

const char *java_log_tail(Arena *arena, int log) {
    char tail[600];
    off_t end = lseek(log, 0, SEEK_END);
    ssize_t length = pread(log, tail, sizeof tail, end - (off_t)min_size(sizeof tail, (size_t)end));
    return arena_copy_text(arena, bytes_trim((Bytes){tail, length > 0 ? (size_t)length : 0}));
}

static bool run_logged(TextList words, int log, Arena *arena, bool *is_found, Error *error) {
    pid_t id = spawn_start(arena, &(Spawn){.words = words, .streams = {log, log, log}});
    int status = 1;
    if (is_found)
        *is_found = id != 0;
    if (!id)
        error_format_errno(error, "%s cannot be run", words.items[0]);
    while (id && waitpid(id, &status, 0) < 0 && errno == EINTR)
        continue;
    if (id && status)
        error_format(error, "%s failed:\n%s", fs_name(words.items[0]), java_log_tail(arena, log));
    return !status;
}

bool tool_run(TextList words, Arena *arena, bool *is_found, Error *error) {
    int log = memfd_create("tool", MFD_CLOEXEC);
    bool succeeded = run_logged(words, log, arena, is_found, error);
    close(log);
    return succeeded;
}

bool tool_read(TextList words, Arena *arena, Bytes *printed, Error *error) {
    int log = memfd_create("tool", MFD_CLOEXEC);
    bool succeeded = run_logged(words, log, arena, NULL, error);
    size_t length = succeeded ? (size_t)lseek(log, 0, SEEK_END) : 0;
    char *text = arena_allocate(arena, length);
    *printed = (Bytes){text, pread(log, text, length, 0) < 0 ? 0 : length};
    close(log);
    return succeeded;
}

static bool write_sources(const Glue *glue, const char *folder, Arena *arena, TextList *paths,
                          Error *error) {
    if (!fs_make_folders(&unrestricted, folder, error))
        return false;
    for (size_t i = 0; i < glue->source_count; i++) {
        LIST_PUSH(arena, *paths, fs_join(arena, folder, glue->sources[i].name));
        OutputFile *file = fs_create(&unrestricted, LIST_LAST(*paths), arena, error);
        if (!file || !fs_write(file, bytes_of(glue->sources[i].text), error) ||
            !fs_finish(file, error))
            return false;
    }
    return true;
}

// Several processes may do this at once. The first to finish wins.
static bool build_in(const Glue *glue, const char *folder, Arena *arena, Error *error) {
    const char *draft = arena_format(arena, "%s.%d", folder, gettid());
    TextList paths = {0};
    bool is_built = fs_remove(&unrestricted, draft, error) &&
                    write_sources(glue, draft, arena, &paths, error) &&
                    glue->build(glue->owner, draft, paths, arena, error) &&
                    (fs_rename(&unrestricted, draft, folder, error) || access(folder, F_OK) == 0);
    (void)!fs_remove(&unrestricted, draft, &(Error){0});
    return is_built;
}

const char *glue_build(const Glue *glue, Arena *arena, Error *error) {
    Buffer *inputs = buffer_create(arena);
    buffer_format(inputs, "%s %s", glue->surroundings, java_tool(arena, "javac"));
    for (size_t i = 0; i < glue->source_count; i++)
        buffer_append_text(inputs, glue->sources[i].text);
    const char *cache = getenv("XDG_CACHE_HOME");
    if (!cache || *cache != '/')
        cache = fs_join(arena, getenv("HOME") ? getenv("HOME") : "/", ".cache");
    const char *folder =
        arena_format(arena, "%s/osmia/java/%016" PRIx64, cache, bytes_hash(buffer_bytes(inputs)));
    return access(folder, F_OK) == 0 || build_in(glue, folder, arena, error) ? folder : NULL;
}
