// The numbers of Hadoop's Writables and of Java's BigInteger, in binary form.
#pragma once

#include "base/wire.h"

// Small numbers are their own byte. Otherwise the first byte has the sign and the length.
static inline int64_t wire_read_vlong(WireReader *reader) {
    int64_t first = (int64_t)(wire_read_big_endian(reader, 1) ^ 0x80) - 0x80;
    if (first >= -112)
        return first;
    bool is_negative = first < -120;
    uint64_t magnitude =
        wire_read_big_endian(reader, (size_t)((is_negative ? -120 : -112) - first));
    return (int64_t)(is_negative ? ~magnitude : magnitude);
}

// Without a branch, since the sizes of a column's numbers cannot be foreseen.
static inline void wire_write_vlong(Buffer *buffer, int64_t value) {
    uint64_t magnitude = (uint64_t)(value ^ value >> 63);
    int64_t width = 8 - __builtin_clzll(magnitude | 1) / 8;
    int64_t is_long = -(int64_t)((uint64_t)value + 112 > 127 + 112);
    uint64_t rest = __builtin_bswap64(magnitude << (64 - 8 * width));
    char *next = buffer_reserve(buffer, 1 + sizeof rest);
    *next = (char)(((-112 - (value >> 63 & 8) - width) & is_long) | (value & ~is_long));
    memcpy(next + 1, &rest, sizeof rest);
    buffer->length += (size_t)(1 + (width & is_long));
}

// Hadoop's Text.
static inline Bytes wire_read_text(WireReader *reader) {
    return wire_read_bytes(reader, (size_t)wire_read_vlong(reader));
}

static inline void wire_write_text(Buffer *buffer, Bytes text) {
    wire_write_vlong(buffer, (int64_t)text.length);
    buffer_append(buffer, text);
}

// Fills in four bytes that were written earlier, once the size that they give is known.
static inline void wire_patch_size(Buffer *buffer, size_t place, size_t size) {
    uint32_t swapped = __builtin_bswap32((uint32_t)size);
    memcpy(buffer->data + place, &swapped, sizeof swapped);
}

// Two's complement, highest byte first. What needs more than 128 bits gives a number too large for
// any DECIMAL.
static inline Int128 big_integer_read(Bytes bytes) {
    Int128 value = bytes.length && bytes.data[0] & 0x80 ? -1 : 0;
    for (size_t i = 0; i < bytes.length; i++) {
        if (value >> 119 != value >> 127)
            return (Int128)(~(UInt128)0 >> 1);
        value = (Int128)((UInt128)value << 8 | (uint8_t)bytes.data[i]);
    }
    return value;
}

// The fewest bytes that hold it.
static inline size_t big_integer_width(Int128 value) {
    size_t width = 1;
    while (value >> (8 * width - 1) != value >> 127)
        width++;
    return width;
}

static inline void big_integer_write(Buffer *buffer, Int128 value, size_t width) {
    if (width > 8)
        wire_write_big_endian(buffer, (uint64_t)(value >> 64), width - 8);
    wire_write_big_endian(buffer, (uint64_t)value, min_size(width, 8));
}

// A FLOAT's or DOUBLE's bits.
static inline uint64_t real_bits(const void *values, size_t width, size_t row) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)values + row * width, width);
    return bits;
}

static inline void real_set_bits(void *values, size_t width, size_t row, uint64_t bits) {
    if (width == sizeof bits)
        memcpy((uint64_t *)values + row, &bits, sizeof bits);
    else
        memcpy((uint32_t *)values + row, &bits, sizeof(uint32_t));
}
