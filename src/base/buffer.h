// Bytes that are being written, on the heap. A zeroed buffer is empty.
#pragma once

#include "base/arena.h"

typedef struct Buffer {
    char *data;
    size_t length;
    size_t capacity;
} Buffer;

// An empty buffer that is freed with the arena.
Buffer *buffer_create(Arena *arena);
void buffer_free(Buffer *buffer);
void buffer_grow(Buffer *buffer, size_t extra);

// Makes room for `extra` bytes and returns where they go. The caller adds to `length`.
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (buffer->capacity - buffer->length <= extra)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

static inline void buffer_append(Buffer *buffer, Bytes bytes) {
    if (bytes.length)
        memcpy(buffer_reserve(buffer, bytes.length), bytes.data, bytes.length);
    buffer->length += bytes.length;
}

static inline void buffer_append_byte(Buffer *buffer, char byte) {
    *buffer_reserve(buffer, 1) = byte;
    buffer->length++;
}

static inline void buffer_append_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, bytes_of(text));
}

static inline Bytes buffer_bytes(const Buffer *buffer) {
    return (Bytes){buffer->data ? buffer->data : "", buffer->length};
}

PRINTF_LIKE(2, 3) void buffer_format(Buffer *buffer, const char *format, ...);
// The contents with a NUL after them, valid until the next change.
const char *buffer_text(Buffer *buffer);
// For messages: writes each byte that is not printable ASCII as \xNN.
void buffer_append_visible(Buffer *buffer, Bytes bytes);
