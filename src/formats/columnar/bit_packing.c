#include "formats/columnar/bit_packing.h"

#include "base/vectorised.h"

// Each width gets a loop of its own, in which all the shifts are constants.
#define EIGHT_WIDTHS(X, base) \
    X((base) + 1)             \
    X((base) + 2)             \
    X((base) + 3) X((base) + 4) X((base) + 5) X((base) + 6) X((base) + 7) X((base) + 8)
#define WIDTHS_TO_32(X) \
    EIGHT_WIDTHS(X, 0) EIGHT_WIDTHS(X, 8) EIGHT_WIDTHS(X, 16) EIGHT_WIDTHS(X, 24)
#define CASE_OF(function, width)               \
    case width:                                \
        function(bytes, width, values, count); \
        break;
#define HIGH_CASE(width) CASE_OF(unpack_high, width)
#define LOW_CASE(width) CASE_OF(unpack_low, width)

static inline uint64_t load_word(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline __attribute__((always_inline)) void
unpack_high(const char *restrict bytes, size_t width, uint64_t *restrict values, size_t count) {
    for (size_t first = 0; first < count; first += 8, bytes += width) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            values[first + i] = __builtin_bswap64(load_word(bytes + i * width / 8))
                                    << i * width % 8 >>
                                (64 - width);
    }
}

void unpack_high_bits_first(const char *bytes, size_t width, uint64_t *values, size_t count) {
    switch (width) {
        WIDTHS_TO_32(HIGH_CASE)
    default:
        unpack_high(bytes, width, values, count);
    }
}

static inline __attribute__((always_inline)) void
unpack_low(const char *restrict bytes, size_t width, uint32_t *restrict values, size_t count) {
    for (size_t first = 0; first < count; first += 8, bytes += width) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            values[first + i] = (uint32_t)(load_word(bytes + i * width / 8) >> i * width % 8 &
                                           ~(UINT64_MAX << width));
    }
}

// Eight values of up to four bits, as levels have, are in one word.
VECTORISED static void unpack_narrow(const char *bytes, uint32_t width, uint32_t *values,
                                     size_t count) {
    typedef uint32_t Eight __attribute__((vector_size(32)));
    Eight shifts = (Eight){0, 1, 2, 3, 4, 5, 6, 7} * width;
    for (size_t first = 0; first < count; first += 8, bytes += width) {
        Eight eight = ((Eight){0} + (uint32_t)load_word(bytes)) >> shifts & ((1U << width) - 1);
        memcpy(values + first, &eight, sizeof eight);
    }
}

void unpack_low_bits_first(const char *bytes, size_t width, uint32_t *values, size_t count) {
    if (width <= 4) {
        unpack_narrow(bytes, (uint32_t)width, values, count);
        return;
    }
    switch (width) {
        WIDTHS_TO_32(LOW_CASE)
    default:
        memset(values, 0, count * sizeof *values);
    }
}

void pack_high_bits_first(Buffer *buffer, size_t width, const uint64_t *values, size_t count) {
    char *next = buffer_reserve(buffer, count * width / 8 + 2 * sizeof(uint64_t));
    uint64_t queue = 0; // its bits are at the top
    size_t queued = 0;
    for (size_t i = 0; i < count; i++) {
        queued += width;
        queue |= values[i] << (64 - queued);
        uint64_t swapped = __builtin_bswap64(queue);
        memcpy(next, &swapped, sizeof swapped);
        next += queued / 8;
        queue = queued == 64 ? 0 : queue << (queued & ~(size_t)7);
        queued %= 8;
    }
    buffer->length += (count * width + 7) / 8;
}

void pack_low_bits_first(Buffer *buffer, size_t width, const uint32_t *values, size_t count) {
    size_t size = (count + 7) / 8 * width;
    char *next = memset(buffer_reserve(buffer, size + sizeof(uint64_t)), 0, size);
    uint64_t queue = 0;
    size_t queued = 0;
    for (size_t i = 0; i < count; i++) {
        queue |= (uint64_t)values[i] << queued;
        queued += width;
        memcpy(next, &queue, sizeof queue);
        next += queued / 8;
        queue >>= queued & ~(size_t)7;
        queued %= 8;
    }
    buffer->length += size;
}
