// put_bits and put_ranks of kernels_scan.h, for processors that cannot compress a vector.
#pragma once

// Fixed rounds, which may store too much, spare a branch for each bit that could not be foreseen.
static inline KERNEL void put_bits(uint32_t *items, uint64_t bits, uint32_t base) {
    enum {
        ROUND = 12
    };
    do {
        for (size_t i = 0; i < ROUND; i++) {
            items[i] = base + lowest_bit(bits);
            __asm__("" ::: "memory"); // gathering these stores into a vector is slower
            bits &= bits - 1;
        }
        items += ROUND;
    } while (bits);
}

static inline KERNEL void put_ranks(uint32_t *items, uint64_t some, uint64_t all, uint32_t base) {
    do {
        *items++ = base + (uint32_t)__builtin_popcountll(all & ~some & (some - 1));
        some &= some - 1;
    } while (some);
}
