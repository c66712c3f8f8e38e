// Small definitions that every layer uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_index, first_index) \
    __attribute__((format(printf, format_index, first_index)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Aligned as two 64-bit words, which is how the engine lays them out.
typedef __int128 Int128 __attribute__((aligned(8)));
typedef unsigned __int128 UInt128 __attribute__((aligned(8)));

static inline size_t min_size(size_t left, size_t right) {
    return left < right ? left : right;
}

static inline size_t max_size(size_t left, size_t right) {
    return left > right ? left : right;
}
