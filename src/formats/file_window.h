// A part of a file in memory, which moves to where it is needed.
#pragma once

#include "fs/fs.h"
#include "serde/records.h"

typedef struct FileWindow {
    InputFile *file;
    uint64_t file_size;
    size_t read_ahead_bytes; // the least that is read at once
    Buffer *buffer;
    uint64_t offset; // of what the buffer holds
} FileWindow;

FileWindow file_window_create(Arena *arena, size_t read_ahead_bytes);
void file_window_attach(FileWindow *window, InputFile *file, uint64_t file_size);
// Both give bytes that are padded as Records.data is, and last until the next call.
// Exactly `length` bytes. A file that ends sooner is an error, and so is a length of over a GiB.
MUST_CHECK bool file_window_read(FileWindow *window, uint64_t offset, uint64_t length, Bytes *bytes,
                                 Error *error);
// At least `least` bytes, unless the file ends sooner.
MUST_CHECK bool file_window_peek(FileWindow *window, uint64_t offset, uint64_t least, Bytes *bytes,
                                 Error *error);
// Gives the offset of the first mark that starts in the range, or else UINT64_MAX.
MUST_CHECK bool file_window_find(FileWindow *window, Bytes mark, uint64_t start, uint64_t end,
                                 uint64_t *found, Error *error);

// Fails if the file ends before the range does.
MUST_CHECK bool file_check_range(uint64_t file_size, uint64_t offset, uint64_t length,
                                 Error *error);
// Both are false. `what` is like "a block".
bool refuse_corrupt(const char *what, uint64_t offset, Error *error);
// Adds the place to an error that is already set.
bool name_offset(const char *what, uint64_t offset, Error *error);
