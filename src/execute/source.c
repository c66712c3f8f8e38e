#include "execute/source.h"

#include <pthread.h>

size_t source_claim_split(Source *source) {
    size_t split = atomic_fetch_add(&source->next_split, 1);
    return split < source->split_count ? split : NO_MORE_SPLITS;
}

// A table, through its handler.

typedef struct ScanSource {
    Source base;
    const Scan *scan;
    const ReaderMethods *methods;
    atomic_size_t counted_bytes; // of the scan's traffic, in the statement's progress
} ScanSource;

typedef struct ScanReader {
    ScanSource *source;
    Arena *arena;
    void *reader; // the handler's, opened at the first split
} ScanReader;

static void *open_scan(Source *source, Arena *arena, UNUSED Error *error) {
    return ARENA_MAKE(arena, ScanReader, .source = (ScanSource *)source, .arena = arena);
}

static bool start_scan_split(void *self, size_t *split, Error *error) {
    ScanReader *reader = self;
    ScanSource *source = reader->source;
    *split = source_claim_split(&source->base);
    if (*split == NO_MORE_SPLITS)
        return true;
    if (!reader->reader)
        reader->reader = source->methods->open(source->scan, reader->arena, error);
    return reader->reader &&
           source->methods->start_split(reader->reader, source->scan->splits.items[*split], error);
}

static void add_progress(ScanSource *source, size_t row_count) {
    const Scan *scan = source->scan;
    Progress *progress = scan->context->progress;
    size_t received_bytes = scan->traffic->bytes;
    progress->read_rows += row_count;
    if (received_bytes)
        progress->read_bytes +=
            received_bytes - atomic_exchange(&source->counted_bytes, received_bytes);
    if (row_count)
        return;
    progress->read_splits++;
    progress->read_bytes += received_bytes ? 0 : scan->stored_bytes / scan->splits.count;
}

static bool next_scan_batch(void *self, size_t *row_count, Error *error) {
    const ScanReader *reader = self;
    if (!reader->source->methods->next_batch(reader->reader, row_count, error))
        return false;
    add_progress(reader->source, *row_count);
    return true;
}

static const Column *read_scan_column(void *self, size_t place, Selection rows, Arena *arena,
                                      Error *error) {
    const ScanReader *reader = self;
    return reader->source->methods->read_column(
        reader->reader, reader->source->scan->columns.items[place], rows, arena, error);
}

Source *source_of_scan(Arena *arena, const Plan *scan) {
    size_t split_count = scan->scan->splits.count;
    scan->scan->context->progress->planned_splits += split_count;
    ScanSource *source = ARENA_MAKE(arena, ScanSource,
                                    {.columns = scan->defines,
                                     .most_threads = split_count,
                                     .split_count = split_count,
                                     .open = open_scan,
                                     .start_split = start_scan_split,
                                     .next_batch = next_scan_batch,
                                     .read_column = read_scan_column},
                                    scan->scan, scan->handler->reader, 0);
    return &source->base;
}

// Whole batches, from a list or a supplier.

typedef struct BatchSource {
    Source base;
    BatchList batches;
    Supplier supplier;
    pthread_mutex_t lock; // guards the supplier and what follows
    bool is_finished;
} BatchSource;

typedef struct BatchReader {
    BatchSource *source;
    Arena *batch_arena;
    Batch batch;
    bool is_unread;
} BatchReader;

static void *open_batches(Source *source, Arena *arena, UNUSED Error *error) {
    return ARENA_MAKE(arena, BatchReader, .source = (BatchSource *)source,
                      .batch_arena = arena_create_child(arena));
}

static bool start_listed_batch(void *self, size_t *split, UNUSED Error *error) {
    BatchReader *reader = self;
    *split = source_claim_split(&reader->source->base);
    reader->is_unread = *split != NO_MORE_SPLITS;
    if (reader->is_unread)
        reader->batch = reader->source->batches.items[*split];
    return true;
}

static bool start_supplied_batch(void *self, size_t *split, Error *error) {
    BatchReader *reader = self;
    BatchSource *source = reader->source;
    arena_reset(reader->batch_arena);
    pthread_mutex_lock(&source->lock);
    bool succeeded =
        source->is_finished ||
        source->supplier.next(source->supplier.owner, reader->batch_arena, &reader->batch, error);
    source->is_finished = source->is_finished || !succeeded || !reader->batch.row_count;
    reader->is_unread = !source->is_finished;
    *split = reader->is_unread ? atomic_fetch_add(&source->base.next_split, 1) : NO_MORE_SPLITS;
    pthread_mutex_unlock(&source->lock);
    return succeeded;
}

static bool next_whole_batch(void *self, size_t *row_count, UNUSED Error *error) {
    BatchReader *reader = self;
    *row_count = reader->is_unread ? reader->batch.row_count : 0;
    reader->is_unread = false;
    return true;
}

static const Column *read_batch_column(void *self, size_t place, Selection rows, Arena *arena,
                                       UNUSED Error *error) {
    return column_gather(arena, ((const BatchReader *)self)->batch.columns[place], rows);
}

static void interrupt_supplier(Source *source) {
    const Supplier *supplier = &((BatchSource *)source)->supplier;
    if (supplier->interrupt)
        supplier->interrupt(supplier->owner);
}

Source *source_of_batches(Arena *arena, IndexList columns, BatchList batches) {
    size_t row_count = 0;
    FOR_EACH (batch, batches)
        row_count += batch->row_count;
    // A thread is not worth starting for less.
    size_t most_threads = row_count / ((size_t)8 * BATCH_ROWS);
    BatchSource *source = ARENA_MAKE(arena, BatchSource,
                                     {.columns = columns,
                                      .most_threads = most_threads,
                                      .split_count = batches.count,
                                      .row_count = row_count,
                                      .open = open_batches,
                                      .start_split = start_listed_batch,
                                      .next_batch = next_whole_batch,
                                      .read_column = read_batch_column},
                                     .batches = batches);
    return &source->base;
}

Source *source_of_supplier(Arena *arena, IndexList columns, Supplier supplier,
                           size_t most_threads) {
    BatchSource *source = ARENA_MAKE(arena, BatchSource,
                                     {.columns = columns,
                                      .most_threads = most_threads,
                                      .open = open_batches,
                                      .start_split = start_supplied_batch,
                                      .next_batch = next_whole_batch,
                                      .read_column = read_batch_column,
                                      .interrupt = interrupt_supplier},
                                     .supplier = supplier, .lock = PTHREAD_MUTEX_INITIALIZER);
    return &source->base;
}
