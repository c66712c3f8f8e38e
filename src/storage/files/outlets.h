// The files that one writer has under way, however many, within bounded memory and descriptors.
// A few are open. The bytes of the others wait in memory and then in one spill file, so that each
// still comes out as a single file.
#pragma once

#include "formats/format.h"
#include "storage/scratch_file.h"

typedef struct Extent {
    uint64_t offset;
    size_t length;
} Extent;

typedef struct Outlet {
    const char *location;
    FormatFile file;
    OutputFile *output;
    LIST(Extent) spilled;
    size_t counted_bytes; // its part of Outlets.held_bytes
} Outlet;

// Start with only the first four members set.
typedef struct Outlets {
    const Context *context;
    Arena *arena;
    const FormatWriter *format;
    void *format_writer;
    LIST(Outlet *) all;
    size_t open_count;
    size_t held_bytes;
    ScratchFile *spill;
} Outlets;

Outlet *outlets_add(Outlets *outlets, const char *location);
// Call it after adding to the outlet's bytes.
MUST_CHECK bool outlets_drain(Outlets *outlets, Outlet *outlet, Error *error);
// Ends the file, and writes all that is left of it, durably.
MUST_CHECK bool outlets_finish(Outlets *outlets, Outlet *outlet, Error *error);
