// Drops rows that cannot find a partner in a join, before their other columns are decoded. It is a
// Bloom filter of the other side's keys, so some rows without a partner pass.
#pragma once

#include "execute/step.h"

typedef struct KeyFilter {
    ColumnId column; // that it tests
    uint64_t *words;
    size_t word_mask;
} KeyFilter;

typedef LIST(const KeyFilter *) KeyFilterList;

// The keys are the column at `place` in each batch.
KeyFilter *key_filter_create(Arena *arena, ColumnId column, BatchList batches, size_t place);

// Its recipe is a KeyFilter.
StepMaker key_filter_step;
