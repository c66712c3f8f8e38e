// Drops rows that cannot find a partner in a join, before their other columns are decoded. It is a
// bit for each key if those are integers close together. Otherwise it is a Bloom filter, so some
// rows without a partner pass.
#pragma once

#include "execute/step.h"

typedef struct KeyFilter {
    ColumnId column; // that it tests
    uint64_t *words;
    size_t word_mask;
    int64_t least;
    uint64_t span; // the integers from `least` on that have a bit each; 0 for a Bloom filter
} KeyFilter;

typedef LIST(const KeyFilter *) KeyFilterList;

// The keys are the column at `place` in each batch.
KeyFilter *key_filter_create(Arena *arena, ColumnId column, BatchList batches, size_t place);

// Its recipe is a KeyFilter.
StepMaker key_filter_step;
