#include "formats/file_window.h"

#include "codec/block.h"

#include <inttypes.h>

FileWindow file_window_create(Arena *arena, size_t read_ahead_bytes) {
    return (FileWindow){.read_ahead_bytes = read_ahead_bytes, .buffer = buffer_create(arena)};
}

void file_window_attach(FileWindow *window, InputFile *file, uint64_t file_size) {
    window->file = file;
    window->file_size = file_size;
    window->offset = 0;
    padded_clear(window->buffer);
}

bool file_window_peek(FileWindow *window, uint64_t offset, uint64_t least, Bytes *bytes,
                      Error *error) {
    offset = min_size(offset, window->file_size);
    least = min_size(least, window->file_size - offset);
    if (least > BLOCK_MAX_BYTES)
        return error_set(
            error, "what starts at byte %" PRIu64 " is corrupt, or larger than the limit of %d MiB",
            offset, BLOCK_MAX_BYTES >> 20);
    Buffer *buffer = window->buffer;
    if (offset < window->offset || offset + least > window->offset + padded_bytes(buffer).length) {
        size_t length =
            min_size(max_size(least, window->read_ahead_bytes), window->file_size - offset);
        padded_clear(buffer);
        window->offset = offset;
        if (length && !fs_read(window->file, offset,
                               buffer_reserve(buffer, length + RECORDS_PADDING), length, error))
            return false;
        buffer->length += length;
    }
    *bytes = bytes_after(padded_bytes(buffer), offset - window->offset);
    return true;
}

bool file_check_range(uint64_t file_size, uint64_t offset, uint64_t length, Error *error) {
    return (offset <= file_size && length <= file_size - offset) ||
           error_set(error,
                     "it is truncated or corrupt: %" PRIu64 " bytes should follow byte %" PRIu64
                     ", but it ends at byte %" PRIu64,
                     length, offset, file_size);
}

bool file_window_read(FileWindow *window, uint64_t offset, uint64_t length, Bytes *bytes,
                      Error *error) {
    if (!file_check_range(window->file_size, offset, length, error) ||
        !file_window_peek(window, offset, length, bytes, error))
        return false;
    bytes->length = length;
    return true;
}

bool file_window_find(FileWindow *window, Bytes mark, uint64_t start, uint64_t end, uint64_t *found,
                      Error *error) {
    *found = UINT64_MAX;
    while (start < end) {
        Bytes bytes;
        if (!file_window_peek(window, start, mark.length, &bytes, error))
            return false;
        bytes.length = min_size(bytes.length, end - start + mark.length - 1);
        const char *place = memmem(bytes.data, bytes.length, mark.data, mark.length);
        if (place)
            *found = start + (size_t)(place - bytes.data);
        if (place || bytes.length < mark.length)
            break;
        start += bytes.length - mark.length + 1;
    }
    return true;
}

bool refuse_corrupt(const char *what, uint64_t offset, Error *error) {
    return error_set(error, "%s at byte %" PRIu64 " is truncated or corrupt", what, offset);
}

bool name_offset(const char *what, uint64_t offset, Error *error) {
    return error_prefix(error, "%s at byte %" PRIu64, what, offset);
}
