#include "base/characters.h"

#ifdef __SSE2__
#include <emmintrin.h>

enum {
    BLOCK_BYTES = 16,
    MAX_SHORT_PART_BYTES = 48
};

// Fields are short, so memmem spends longer on its tables than on the search. This tries the first
// `count` places, at most 16, by the part's first and last byte. It reads as if there were 16.
static inline const char *find_in_block(const char *start, size_t count, Bytes part) {
    __m128i firsts = _mm_loadu_si128((const __m128i *)start);
    __m128i lasts = _mm_loadu_si128((const __m128i *)(start + part.length - 1));
    __m128i matches =
        _mm_and_si128(_mm_cmpeq_epi8(firsts, _mm_set1_epi8(part.data[0])),
                      _mm_cmpeq_epi8(lasts, _mm_set1_epi8(part.data[part.length - 1])));
    for (unsigned places = (unsigned)_mm_movemask_epi8(matches) & ((1U << count) - 1); places;
         places &= places - 1) {
        if (memcmp(start + __builtin_ctz(places), part.data, part.length) == 0)
            return start + __builtin_ctz(places);
    }
    return NULL;
}

static const char *find_short_part(Bytes text, Bytes part) {
    size_t count = text.length - part.length + 1;
    if (count < BLOCK_BYTES) {
        char padded[MAX_SHORT_PART_BYTES + BLOCK_BYTES] = {0};
        const char *found = find_in_block(memcpy(padded, text.data, text.length), count, part);
        return found ? text.data + (found - padded) : NULL;
    }
    for (size_t block = 0; block + BLOCK_BYTES < count; block += BLOCK_BYTES) {
        const char *found = find_in_block(text.data + block, BLOCK_BYTES, part);
        if (found)
            return found;
    }
    return find_in_block(text.data + count - BLOCK_BYTES, BLOCK_BYTES, part);
}
#endif

const char *text_find(Bytes text, Bytes part) {
    if (part.length > text.length)
        return NULL;
    if (part.length <= 1)
        return part.length ? memchr(text.data, part.data[0], text.length) : text.data;
#ifdef __SSE2__
    if (part.length <= MAX_SHORT_PART_BYTES)
        return find_short_part(text, part);
#endif
    return memmem(text.data, text.length, part.data, part.length);
}
