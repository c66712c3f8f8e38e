// The kernels for AVX-512 with VBMI2: Ice Lake, Zen 4 and later.
#include "serde/kernels.h"

#ifdef __x86_64__

#define KERNEL      \
    __attribute__(( \
        target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))
#define LANE_COUNT 8
#include "serde/kernels_lanes.h"

#include <immintrin.h>

static inline KERNEL uint64_t match_block(const char *text, char byte) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(text), _mm512_set1_epi8(byte));
}

static inline KERNEL void put_sixteen(uint32_t *items, __m128i indexes, uint32_t base) {
    _mm512_storeu_si512(
        items, _mm512_add_epi32(_mm512_cvtepu8_epi32(indexes), _mm512_set1_epi32((int)base)));
}

static inline KERNEL void put_bits(uint32_t *items, uint64_t bits, uint32_t base) {
    const Lanes counting = (Lanes){0, 1, 2, 3, 4, 5, 6, 7} * UINT64_C(0x0808080808080808) +
                           UINT64_C(0x0706050403020100);
    __m512i indexes = _mm512_maskz_compress_epi8(bits, (__m512i)counting);
    put_sixteen(items, _mm512_castsi512_si128(indexes), base);
    if (__builtin_popcountll(bits) <= 16)
        return;
    put_sixteen(items + 16, _mm512_extracti32x4_epi32(indexes, 1), base);
    if (__builtin_popcountll(bits) <= 32)
        return;
    put_sixteen(items + 32, _mm512_extracti32x4_epi32(indexes, 2), base);
    put_sixteen(items + 48, _mm512_extracti32x4_epi32(indexes, 3), base);
}

static inline KERNEL void put_ranks(uint32_t *items, uint64_t some, uint64_t all, uint32_t base) {
    uint64_t ranks = _pext_u64(some, all);
    if (__builtin_popcountll(some) > 2) {
        put_bits(items, ranks, base);
        return;
    }
    uint64_t two = (base + _tzcnt_u64(ranks)) | (base + _tzcnt_u64(_blsr_u64(ranks))) << 32;
    memcpy(items, &two, sizeof two);
}

// Eight loads are faster than the gather instruction.
static inline KERNEL Lanes load_words(const char *data, const uint32_t *offsets) {
    return (Lanes){load_word(data, offsets[0]),  load_word(data, offsets[2]),
                   load_word(data, offsets[4]),  load_word(data, offsets[6]),
                   load_word(data, offsets[8]),  load_word(data, offsets[10]),
                   load_word(data, offsets[12]), load_word(data, offsets[14])};
}

static inline KERNEL void store_pairs(void *pairs, Lanes one, Lanes other) {
    Lanes low = __builtin_shufflevector(one, other, 0, 8, 1, 9, 2, 10, 3, 11);
    Lanes high = __builtin_shufflevector(one, other, 4, 12, 5, 13, 6, 14, 7, 15);
    _mm512_storeu_si512(pairs, (__m512i)low);
    _mm512_storeu_si512((__m512i *)pairs + 1, (__m512i)high);
}

static inline KERNEL Lanes shift_left(Lanes lanes, Lanes counts) {
    return (Lanes)_mm512_sllv_epi64((__m512i)lanes, (__m512i)counts);
}

static inline KERNEL Lanes multiply_low(Lanes left, Lanes right) {
    return (Lanes)_mm512_mul_epu32((__m512i)left, (__m512i)right);
}

static inline KERNEL Lanes join_pairs(Lanes digits) {
    return (Lanes)_mm512_maddubs_epi16((__m512i)digits, _mm512_set1_epi16(1 << 8 | 10));
}

static inline KERNEL Lanes join_digits(Lanes digits) {
    Lanes fours =
        (Lanes)_mm512_madd_epi16((__m512i)join_pairs(digits), _mm512_set1_epi32(1 << 16 | 100));
    return multiply_low(fours, (Lanes){0} + 10000) + (fours >> 32);
}

static inline KERNEL Lanes sum_bytes(Lanes lanes) {
    return (Lanes)_mm512_sad_epu8((__m512i)lanes, _mm512_setzero_si512());
}

static inline KERNEL Lanes look_up(const uint64_t *table, Lanes indexes) {
    return (Lanes)_mm512_permutex2var_epi64(_mm512_loadu_si512(table), (__m512i)indexes,
                                            _mm512_loadu_si512(table + 8));
}

static inline KERNEL uint64_t nonzero_lanes(Lanes lanes) {
    return _mm512_test_epi64_mask((__m512i)lanes, (__m512i)lanes);
}

#include "serde/kernels_parse.h"
#include "serde/kernels_scan.h"

const TextKernels *avx512_kernels(void) {
    static const TextKernels kernels = KERNELS_NAMED("avx512");
    bool is_supported = __builtin_cpu_supports("avx512vbmi2") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return is_supported ? &kernels : NULL;
}

#else

const TextKernels *avx512_kernels(void) {
    return NULL;
}

#endif
