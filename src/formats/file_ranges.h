// Reads many parts of a file in few calls.
#pragma once

#include "base/buffer.h"
#include "fs/fs.h"

typedef struct FileRange {
    uint64_t offset;
    uint64_t length;
    Bytes *bytes; // gets the contents, after which RECORDS_PADDING bytes can be read
} FileRange;

typedef LIST(FileRange) FileRangeList;

// The contents last until `memory` is used again. Reorders the ranges.
MUST_CHECK bool file_ranges_read(InputFile *file, const FileEntry *entry, FileRangeList ranges,
                                 Buffer *memory, Error *error);
