// Reads many parts of a file in few calls, or a long local one a piece at a time.
#pragma once

#include "formats/file_window.h"

// All the bytes that these functions give are followed by RECORDS_PADDING that can be read.
typedef struct FileRange {
    uint64_t offset;
    uint64_t length;
    const char *data; // NULL while the contents are left in the file
} FileRange;

typedef LIST(FileRange *) FileRangeList;

// The contents last until `memory` is used again. With `leaves_long`, the long ranges of a local
// file are not read, nor very many short ones: fresh memory would cost more than the calls it
// saves.
MUST_CHECK bool file_ranges_read(InputFile *file, const FileEntry *entry, FileRangeList ranges,
                                 bool leaves_long, Buffer *memory, Error *error);
// At most `length` bytes from `start` in the range. They last until the window is next used.
MUST_CHECK bool file_range_read(const FileRange *range, FileWindow *window, uint64_t start,
                                uint64_t length, Bytes *bytes, Error *error);
