// The kernels in the compiler's own vectors of 16 bytes, which any processor has or can imitate.
#define KERNEL
#define LANE_COUNT 2
#include "serde/kernels_lanes.h"

static inline uint64_t match_block(const char *text, char byte) {
    uint64_t bits = 0;
    for (size_t offset = 0; offset < KERNEL_BLOCK_BYTES; offset += sizeof(LaneBytes)) {
        LaneBytes bytes;
        memcpy(&bytes, text + offset, sizeof bytes);
        // Each byte keeps a bit of its own, and the product adds them all up in the top byte.
        Lanes found = (Lanes)(bytes == (uint8_t)byte) & UINT64_C(0x8040201008040201);
        bits |= (found[0] * UINT64_C(0x0101010101010101) >> 56) << offset;
        bits |= (found[1] * UINT64_C(0x0101010101010101) >> 56) << (offset + 8);
    }
    return bits;
}

static inline uint32_t lowest_bit(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
}

static inline Lanes load_words(const char *data, const uint32_t *offsets) {
    return (Lanes){load_word(data, offsets[0]), load_word(data, offsets[2])};
}

static inline void store_pairs(void *pairs, Lanes one, Lanes other) {
    Lanes both[] = {{one[0], other[0]}, {one[1], other[1]}};
    memcpy(pairs, both, sizeof both);
}

static inline Lanes shift_left(Lanes lanes, Lanes counts) {
    return lanes << (counts & 63) & (Lanes)(counts < 64);
}

static inline Lanes multiply_low(Lanes left, Lanes right) {
    return (left & UINT32_MAX) * (right & UINT32_MAX);
}

static inline Lanes join_pairs(Lanes digits) {
    return (digits * 10 + (digits >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
}

static inline Lanes join_digits(Lanes digits) {
    Lanes pairs = join_pairs(digits);
    Lanes fours = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    return (fours & UINT32_MAX) * 10000 + (fours >> 32);
}

static inline Lanes sum_bytes(Lanes lanes) {
    lanes += lanes >> 32;
    lanes += lanes >> 16;
    return (lanes + (lanes >> 8)) & 0xFF;
}

static inline Lanes look_up(const uint64_t *table, Lanes indexes) {
    return (Lanes){table[indexes[0] & 15], table[indexes[1] & 15]};
}

static inline uint64_t nonzero_lanes(Lanes lanes) {
    return (uint64_t)(lanes[0] != 0) | (uint64_t)(lanes[1] != 0) << 1;
}

#include "serde/kernels_bits.h"
#include "serde/kernels_parse.h"
#include "serde/kernels_scan.h"

const TextKernels portable_kernels = KERNELS_NAMED("portable");
