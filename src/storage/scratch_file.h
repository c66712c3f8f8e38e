// A file without a name in the scratch folder, for rows that must wait. One thread appends to it.
// After that, any may read it.
#pragma once

#include "base/buffer.h"
#include "base/context.h"

typedef struct ScratchFile {
    const Context *context;
    uint64_t size;
    int descriptor; // -1 until the first bytes come
} ScratchFile;

// It goes with the arena.
ScratchFile *scratch_file_create(const Context *context, Arena *arena);
MUST_CHECK bool scratch_file_append(ScratchFile *file, Bytes bytes, Error *error);
// Appends bytes of the file to the buffer.
MUST_CHECK bool scratch_file_read(const ScratchFile *file, uint64_t offset, size_t length,
                                  Buffer *buffer, Error *error);
