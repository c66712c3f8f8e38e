// The kernels for AVX2.
#include "serde/kernels.h"

#ifdef __x86_64__

#define KERNEL __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define LANE_COUNT 4
#include "serde/kernels_lanes.h"

#include <immintrin.h>

static inline KERNEL uint64_t match_half(const char *text, char byte) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)text);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
}

static inline KERNEL uint64_t match_block(const char *text, char byte) {
    return match_half(text, byte) | match_half(text + 32, byte) << 32;
}

static inline KERNEL uint32_t lowest_bit(uint64_t bits) {
    return (uint32_t)_tzcnt_u64(bits);
}

static inline KERNEL Lanes load_words(const char *data, const uint32_t *offsets) {
    return (Lanes){load_word(data, offsets[0]), load_word(data, offsets[2]),
                   load_word(data, offsets[4]), load_word(data, offsets[6])};
}

static inline KERNEL void store_pairs(void *pairs, Lanes one, Lanes other) {
    Lanes low = __builtin_shufflevector(one, other, 0, 4, 1, 5);
    Lanes high = __builtin_shufflevector(one, other, 2, 6, 3, 7);
    _mm256_storeu_si256(pairs, (__m256i)low);
    _mm256_storeu_si256((__m256i *)pairs + 1, (__m256i)high);
}

static inline KERNEL Lanes shift_left(Lanes lanes, Lanes counts) {
    return (Lanes)_mm256_sllv_epi64((__m256i)lanes, (__m256i)counts);
}

static inline KERNEL Lanes multiply_low(Lanes left, Lanes right) {
    return (Lanes)_mm256_mul_epu32((__m256i)left, (__m256i)right);
}

static inline KERNEL Lanes join_pairs(Lanes digits) {
    return (Lanes)_mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(1 << 8 | 10));
}

static inline KERNEL Lanes join_digits(Lanes digits) {
    Lanes fours =
        (Lanes)_mm256_madd_epi16((__m256i)join_pairs(digits), _mm256_set1_epi32(1 << 16 | 100));
    return multiply_low(fours, (Lanes){0} + 10000) + (fours >> 32);
}

static inline KERNEL Lanes sum_bytes(Lanes lanes) {
    return (Lanes)_mm256_sad_epu8((__m256i)lanes, _mm256_setzero_si256());
}

static inline KERNEL Lanes look_up(const uint64_t *table, Lanes indexes) {
    indexes &= 15;
    return (Lanes){table[indexes[0]], table[indexes[1]], table[indexes[2]], table[indexes[3]]};
}

static inline KERNEL uint64_t nonzero_lanes(Lanes lanes) {
    return (uint64_t)_mm256_movemask_pd((__m256d)(lanes == 0)) ^ 15;
}

#include "serde/kernels_bits.h"
#include "serde/kernels_parse.h"
#include "serde/kernels_scan.h"

const TextKernels *avx2_kernels(void) {
    static const TextKernels kernels = KERNELS_NAMED("avx2");
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? &kernels : NULL;
}

#else

const TextKernels *avx2_kernels(void) {
    return NULL;
}

#endif
