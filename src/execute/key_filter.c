#include "execute/key_filter.h"

#include "execute/key_span.h"
#include "types/compare.h"

enum {
    MOST_KEY_BITS = 1 << 23,
    KEYS_PER_WORD = 4,
    // After a batch in which most rows passed, this many go by untested.
    BATCHES_TO_SKIP = 15
};

typedef struct KeyFilterStep {
    Step base;
    const KeyFilter *filter;
    size_t batches_to_skip;
} KeyFilterStep;

static inline uint64_t bits_of(uint64_t hash) {
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63) |
           UINT64_C(1) << (hash >> 46 & 63);
}

static void hash_keys(const Column *keys, size_t row_count, uint64_t *hashes) {
    memset(hashes, 0, row_count * sizeof *hashes);
    hash_column(keys, row_count, hashes);
}

static KeyFilter *create_exact(Arena *arena, ColumnId column, BatchList batches, size_t place) {
    KeySpan span = KEY_SPAN_EMPTY;
    FOR_EACH (batch, batches)
        key_span_add(&span, batch->columns[place], batch->row_count);
    uint64_t size = key_span_size(span, MOST_KEY_BITS);
    if (!size)
        return NULL;
    // The last word has room for a bit that is never set, where keys outside the span are sent.
    uint64_t *words = ARENA_ARRAY(arena, uint64_t, size / 64 + 1);
    uint32_t offsets[BATCH_ROWS];
    FOR_EACH (batch, batches) {
        key_offsets(batch->columns[place], batch->row_count, span.least, size, offsets);
        for (size_t row = 0; row < batch->row_count; row++)
            words[offsets[row] / 64] |= (uint64_t)(offsets[row] < size) << offsets[row] % 64;
    }
    return ARENA_MAKE(arena, KeyFilter, column, words, .least = span.least, .span = size);
}

KeyFilter *key_filter_create(Arena *arena, ColumnId column, BatchList batches, size_t place) {
    KeyFilter *exact = create_exact(arena, column, batches, place);
    if (exact)
        return exact;
    size_t key_count = 0;
    FOR_EACH (batch, batches)
        key_count += batch->row_count;
    size_t word_count = 64;
    while (word_count * KEYS_PER_WORD < key_count)
        word_count *= 2;
    KeyFilter *filter =
        ARENA_MAKE(arena, KeyFilter, column, ARENA_ARRAY(arena, uint64_t, word_count),
                   .word_mask = word_count - 1);
    uint64_t hashes[BATCH_ROWS];
    FOR_EACH (batch, batches) {
        hash_keys(batch->columns[place], batch->row_count, hashes);
        for (size_t row = 0; row < batch->row_count; row++)
            filter->words[hashes[row] & filter->word_mask] |= bits_of(hashes[row]);
    }
    return filter;
}

static Selection select_exactly(const KeyFilter *filter, const Column *keys, const Rows *rows) {
    uint32_t *kept = arena_allocate(rows->arena, rows->count * sizeof *kept);
    const uint64_t *words = filter->words;
    size_t count = 0;
    key_offsets(keys, rows->count, filter->least, filter->span, kept);
    for (size_t row = 0, row_count = rows->count; row < row_count; row++) {
        uint32_t offset = kept[row];
        kept[count] = (uint32_t)row;
        count += words[offset / 64] >> offset % 64 & 1;
    }
    return (Selection){kept, count};
}

static Selection select_passing(const KeyFilter *filter, const Column *keys, const Rows *rows) {
    if (filter->span)
        return select_exactly(filter, keys, rows);
    uint64_t hashes[BATCH_ROWS];
    hash_keys(keys, rows->count, hashes);
    uint32_t *kept = arena_allocate(rows->arena, rows->count * sizeof *kept);
    size_t count = 0;
    for (size_t row = 0, row_count = rows->count; row < row_count; row++) {
        kept[count] = (uint32_t)row;
        count += !(bits_of(hashes[row]) & ~filter->words[hashes[row] & filter->word_mask]);
    }
    return (Selection){kept, count};
}

static bool next_passing(Step *base, Rows **rows, Error *error) {
    KeyFilterStep *step = (KeyFilterStep *)base;
    if (!base->input->next(base->input, rows, error))
        return false;
    if (!*rows || !(*rows)->count)
        return true;
    if (step->batches_to_skip) {
        step->batches_to_skip--;
        return true;
    }
    const Column *keys = rows_column(*rows, step_slot(base, step->filter->column), error);
    if (!keys)
        return false;
    Selection passing = select_passing(step->filter, keys, *rows);
    if (passing.count > (*rows)->count / 8 * 7 && passing.count > 64)
        step->batches_to_skip = BATCHES_TO_SKIP;
    *rows = rows_keep(*rows, passing);
    return true;
}

Step *key_filter_step(Step base, const void *recipe) {
    base.next = next_passing;
    return (Step *)ARENA_MAKE(base.arena, KeyFilterStep, .base = base, .filter = recipe);
}
