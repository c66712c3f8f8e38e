#include "base/buffer.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LARGE_STEP_BYTES = 4 << 20
};

static void release_buffer(void *buffer) {
    buffer_free(buffer);
}

Buffer *buffer_create(Arena *arena) {
    Buffer *buffer = ARENA_NEW(arena, Buffer);
    arena_on_release(arena, release_buffer, buffer);
    return buffer;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_grow(Buffer *buffer, size_t extra) {
    buffer->capacity = max_size(buffer->length + extra + 64, buffer->capacity * 2);
    if (extra < LARGE_STEP_BYTES || buffer->length > extra / 8) {
        buffer->data = memory_resize(buffer->data, buffer->capacity);
        return;
    }
    // There is little to keep, and only a new block gets large pages.
    char *data = memory_allocate(buffer->capacity);
    if (buffer->length)
        memcpy(data, buffer->data, buffer->length);
    free(buffer->data);
    buffer->data = data;
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(buffer_reserve(buffer, length + 1), length + 1, format, arguments);
    va_end(arguments);
    buffer->length += length;
}

const char *buffer_text(Buffer *buffer) {
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

void buffer_append_visible(Buffer *buffer, Bytes bytes) {
    for (size_t i = 0; i < bytes.length; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        if (byte < ' ' || byte > '~')
            buffer_format(buffer, "\\x%02X", byte);
        else
            buffer_append_byte(buffer, (char)byte);
    }
}
