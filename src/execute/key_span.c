#include "execute/key_span.h"

#include "functions/binding.h"

void key_span_add(KeySpan *span, const Column *keys, size_t row_count) {
    size_t width = keys->type->width_bytes;
    if (keys->type->layout != LAYOUT_INTEGER || (width != 4 && width != 8)) {
        *span = (KeySpan){INT64_MIN, INT64_MAX};
        return;
    }
    KeySpan wider = *span;
    for (size_t row = 0; row < row_count; row++) {
        if (column_is_null(keys, row))
            continue;
        int64_t key = (int64_t)column_integer(keys, row);
        wider.least = key < wider.least ? key : wider.least;
        wider.most = key > wider.most ? key : wider.most;
    }
    *span = wider;
}

uint64_t key_span_size(KeySpan span, uint32_t most_size) {
    Int128 size = (Int128)span.most - span.least + 1;
    return size > 0 && size <= most_size ? (uint64_t)size : 0;
}

SPECIALISED void subtract(const void *restrict keys, size_t width, size_t row_count, int64_t least,
                          uint64_t size, uint32_t *restrict offsets) {
    for (size_t row = 0; row < row_count; row++) {
        uint64_t offset = (uint64_t)integer_at(keys, width, row) - (uint64_t)least;
        offsets[row] = (uint32_t)(offset < size ? offset : size);
    }
}

VECTORISED void key_offsets(const Column *keys, size_t row_count, int64_t least, uint64_t size,
                            uint32_t *offsets) {
    if (keys->type->width_bytes == 4)
        subtract(keys->values, 4, row_count, least, size, offsets);
    else
        subtract(keys->values, 8, row_count, least, size, offsets);
    for (size_t word = 0; keys->validity && word < validity_words(row_count); word++) {
        for (uint64_t nulls = ~keys->validity[word]; nulls; nulls &= nulls - 1) {
            size_t row = word * 64 + (size_t)__builtin_ctzll(nulls);
            if (row < row_count)
                offsets[row] = (uint32_t)size;
        }
    }
}
