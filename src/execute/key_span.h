// Integer keys that lie close together, so that an array can take the place of a hash table.
#pragma once

#include "types/column.h"

typedef struct KeySpan {
    int64_t least;
    int64_t most;
} KeySpan;

#define KEY_SPAN_EMPTY ((KeySpan){INT64_MAX, INT64_MIN})

// Widens the span to the keys that are not NULL. Keys of other types make it endless.
void key_span_add(KeySpan *span, const Column *keys, size_t row_count);
// How many integers the span covers, or 0 if that is more than `most_size`.
uint64_t key_span_size(KeySpan span, uint32_t most_size);
// Each key's distance from `least`, or `size` for one that is NULL or outside the span.
void key_offsets(const Column *keys, size_t row_count, int64_t least, uint64_t size,
                 uint32_t *offsets);
