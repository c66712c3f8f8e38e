// Where a stream's rows come from. A source is cut into splits, numbered in the order of their
// rows, which threads claim one at a time.
#pragma once

#include "algebra/plan.h"
#include "expression/rows.h"

typedef struct Source Source;

#define NO_MORE_SPLITS SIZE_MAX

struct Source {
    IndexList columns; // read_column takes a place in this list
    size_t most_threads;
    size_t split_count; // 0 if it is not known
    size_t row_count;   // likewise
    atomic_size_t next_split;
    void *(*open)(Source *source, Arena *arena, Error *error);
    bool (*start_split)(void *reader, size_t *split, Error *error);
    // These two are as in ReaderMethods.
    bool (*next_batch)(void *reader, size_t *row_count, Error *error);
    RowsLoader *read_column;
    // Optional. Frees a thread that waits in start_split, when the rows are wanted no more.
    void (*interrupt)(Source *source);
};

// The next split that no thread has taken, or NO_MORE_SPLITS.
size_t source_claim_split(Source *source);

Source *source_of_scan(Arena *arena, const Plan *scan);
Source *source_of_batches(Arena *arena, IndexList columns, BatchList batches);

// Something that gives one batch after another, each of which becomes a split.
typedef struct Supplier {
    void *owner;
    // One thread calls it at a time. With several threads, the batch must last as long as `arena`.
    bool (*next)(void *owner, Arena *arena, Batch *batch, Error *error);
    void (*interrupt)(void *owner);
} Supplier;

Source *source_of_supplier(Arena *arena, IndexList columns, Supplier supplier, size_t most_threads);
