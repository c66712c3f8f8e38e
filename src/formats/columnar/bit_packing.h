// Numbers of a fixed count of bits, packed with no gaps.
//
// All work in groups of eight numbers. So input must be readable, and output has to have room,
// for 64 bytes or seven numbers beyond its end.
#pragma once

#include "base/buffer.h"

// ORC's order. `width` is from 1 to 56, or 64.
void unpack_high_bits_first(const char *bytes, size_t width, uint64_t *values, size_t count);
void pack_high_bits_first(Buffer *buffer, size_t width, const uint64_t *values, size_t count);
// Parquet's order. `width` is at most 32.
void unpack_low_bits_first(const char *bytes, size_t width, uint32_t *values, size_t count);
// Fills up the last group with zeros.
void pack_low_bits_first(Buffer *buffer, size_t width, const uint32_t *values, size_t count);

static inline size_t bits_needed(uint64_t value) {
    return value ? 64 - (size_t)__builtin_clzll(value) : 0;
}

static inline uint64_t reverse_bits(uint64_t word) {
    word = (word & UINT64_C(0x5555555555555555)) << 1 | (word >> 1 & UINT64_C(0x5555555555555555));
    word = (word & UINT64_C(0x3333333333333333)) << 2 | (word >> 2 & UINT64_C(0x3333333333333333));
    word = (word & UINT64_C(0x0F0F0F0F0F0F0F0F)) << 4 | (word >> 4 & UINT64_C(0x0F0F0F0F0F0F0F0F));
    return __builtin_bswap64(word);
}
