#include "functions/text/characters.h"

#ifdef __SSE2__
#include <emmintrin.h>

enum {
    BLOCK_BYTES = 16,
    MAX_SHORT_PART_BYTES = 64
};

// Fields are short, so memmem spends longer on its tables than on the search. This tries 16 places
// at a time by the part's first and last byte. There are at least 16 places.
static const char *find_by_ends(Bytes text, Bytes part) {
    __m128i first = _mm_set1_epi8(part.data[0]);
    __m128i last = _mm_set1_epi8(part.data[part.length - 1]);
    size_t last_block = text.length - part.length + 1 - BLOCK_BYTES;
    for (size_t block = 0;; block = min_size(block + BLOCK_BYTES, last_block)) {
        const char *start = text.data + block;
        __m128i starts = _mm_cmpeq_epi8(first, _mm_loadu_si128((const __m128i *)start));
        __m128i ends =
            _mm_cmpeq_epi8(last, _mm_loadu_si128((const __m128i *)(start + part.length - 1)));
        for (unsigned places = (unsigned)_mm_movemask_epi8(_mm_and_si128(starts, ends)); places;
             places &= places - 1) {
            if (memcmp(start + __builtin_ctz(places), part.data, part.length) == 0)
                return start + __builtin_ctz(places);
        }
        if (block == last_block)
            return NULL;
    }
}
#endif

const char *text_find(Bytes text, Bytes part) {
    if (part.length <= 1)
        return part.length ? memchr(text.data, part.data[0], text.length) : text.data;
    if (text.length < part.length + 15) {
        for (size_t i = 0; i + part.length <= text.length; i++) {
            if (text.data[i] == part.data[0] && text.data[i + 1] == part.data[1] &&
                memcmp(text.data + i, part.data, part.length) == 0)
                return text.data + i;
        }
        return NULL;
    }
#ifdef __SSE2__
    if (part.length <= MAX_SHORT_PART_BYTES)
        return find_by_ends(text, part);
#endif
    return memmem(text.data, text.length, part.data, part.length);
}
