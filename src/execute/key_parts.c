#include "execute/key_parts.h"

#include "base/parallel.h"

// More parts would leave too few rows of each batch.
enum {
    MOST_PARTS = 16
};

// A batch's rows, with those of each part together.
typedef struct Deal {
    uint32_t *rows;
    uint32_t starts[MOST_PARTS + 2];
} Deal;

typedef struct PartSource {
    Source base;
    BatchList batches;
    IndexList key_places;
    Deal *deals; // by batch
} PartSource;

typedef struct PartReader {
    PartSource *source;
    size_t part;
    size_t next_batch;
    const uint32_t *rows; // of the batch before that one
} PartReader;

// It takes the hash's high bits, since a table of groups takes the low ones.
static bool deal_batch(void *owner, size_t number, UNUSED Error *error) {
    const PartSource *source = owner;
    const Batch *batch = &source->batches.items[number];
    Deal *deal = &source->deals[number];
    uint64_t parts[BATCH_ROWS] = {0};
    FOR_EACH (place, source->key_places)
        hash_column(batch->columns[*place], batch->row_count, parts);
    for (size_t row = 0; row < batch->row_count; row++) {
        parts[row] = (parts[row] >> 32) * source->base.split_count >> 32;
        deal->starts[parts[row] + 2]++;
    }
    for (size_t part = 0; part < MOST_PARTS; part++)
        deal->starts[part + 2] += deal->starts[part + 1];
    for (uint32_t row = 0; row < batch->row_count; row++)
        deal->rows[deal->starts[parts[row] + 1]++] = row;
    return true;
}

static void *open_parts(Source *source, Arena *arena, UNUSED Error *error) {
    return ARENA_MAKE(arena, PartReader, .source = (PartSource *)source);
}

static bool start_part(void *self, size_t *split, UNUSED Error *error) {
    PartReader *reader = self;
    *split = reader->part = source_claim_split(&reader->source->base);
    reader->next_batch = 0;
    return true;
}

static bool next_of_part(void *self, size_t *row_count, UNUSED Error *error) {
    PartReader *reader = self;
    *row_count = 0;
    while (!*row_count && reader->next_batch < reader->source->batches.count) {
        const Deal *deal = &reader->source->deals[reader->next_batch++];
        reader->rows = deal->rows + deal->starts[reader->part];
        *row_count = deal->starts[reader->part + 1] - deal->starts[reader->part];
    }
    return true;
}

static const Column *read_part_column(void *self, size_t place, Selection rows, Arena *arena,
                                      UNUSED Error *error) {
    const PartReader *reader = self;
    uint32_t indexes[BATCH_ROWS];
    for (size_t i = 0; i < rows.count; i++)
        indexes[i] = reader->rows[selection_row(rows, i)];
    const Batch *batch = &reader->source->batches.items[reader->next_batch - 1];
    return column_gather(arena, batch->columns[place], (Selection){indexes, rows.count});
}

Source *source_of_key_parts(Arena *arena, const ColumnSet *columns, BatchList batches,
                            IndexList keys, size_t thread_count) {
    size_t part_count = min_size(thread_count, MOST_PARTS);
    PartSource *source =
        ARENA_MAKE(arena, PartSource,
                   {.columns = columns_in_order(*columns),
                    .most_threads = part_count,
                    .split_count = part_count,
                    .open = open_parts,
                    .start_split = start_part,
                    .next_batch = next_of_part,
                    .read_column = read_part_column},
                   .batches = batches, .deals = ARENA_ARRAY(arena, Deal, batches.count));
    FOR_EACH (key, keys)
        LIST_PUSH(arena, source->key_places, column_set_place(columns, *key));
    for (size_t i = 0; i < batches.count; i++) {
        source->deals[i].rows =
            arena_allocate(arena, batches.items[i].row_count * sizeof(uint32_t));
        source->base.row_count += batches.items[i].row_count;
    }
    (void)!parallel_run(deal_batch, source, batches.count, part_count, &(Error){0});
    return &source->base;
}
