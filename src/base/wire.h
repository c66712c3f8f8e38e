// Numbers and byte strings in binary form: appended to a Buffer, and read back within bounds.
#pragma once

#include "base/buffer.h"

// Reading past the end gives zeros and sets `failed`, so a caller checks once, after its last read.
// `offset` then stays where the first bad read began.
typedef struct WireReader {
    Bytes bytes;
    size_t offset;
    bool failed;
} WireReader;

static inline size_t wire_remaining(const WireReader *reader) {
    return reader->failed ? 0 : reader->bytes.length - reader->offset;
}

static inline Bytes wire_read_bytes(WireReader *reader, size_t length) {
    if (length > wire_remaining(reader)) {
        reader->failed = true;
        return (Bytes){"", 0};
    }
    reader->offset += length;
    return (Bytes){reader->bytes.data + reader->offset - length, length};
}

// `width` is in bytes, at most 8.
static inline uint64_t wire_read_big_endian(WireReader *reader, size_t width) {
    Bytes bytes = wire_read_bytes(reader, width);
    uint64_t value = 0;
    if (!bytes.length)
        return 0;
    memcpy((char *)&value + sizeof value - width, bytes.data, width);
    return __builtin_bswap64(value);
}

static inline void wire_write_big_endian(Buffer *buffer, uint64_t value, size_t width) {
    uint64_t swapped = __builtin_bswap64(value);
    buffer_append(buffer, (Bytes){(const char *)&swapped + sizeof swapped - width, width});
}

static inline uint64_t wire_read_little_endian(WireReader *reader, size_t width) {
    Bytes bytes = wire_read_bytes(reader, width);
    uint64_t value = 0;
    if (bytes.length)
        memcpy(&value, bytes.data, width);
    return value;
}

static inline void wire_write_little_endian(Buffer *buffer, uint64_t value, size_t width) {
    buffer_append(buffer, (Bytes){(const char *)&value, width});
}

// Numbers near zero, of either sign, as small unsigned ones.
static inline uint64_t zigzag_encode(int64_t value) {
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t zigzag_decode(uint64_t value) {
    return (int64_t)(value >> 1 ^ -(value & 1));
}

// Seven bits a byte, lowest first, as in Protocol Buffers.
uint64_t wire_read_varint(WireReader *reader);
void wire_write_varint(Buffer *buffer, uint64_t value);

// A varint length, then the bytes.
Bytes wire_read_sized(WireReader *reader);
void wire_write_sized(Buffer *buffer, Bytes bytes);
