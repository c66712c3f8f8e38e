#include "serde/row_batch.h"

RowBatch row_batch_create(const RowSchema *schema, Arena *arena) {
    return (RowBatch){schema, arena_create_child(arena),
                      ARENA_ARRAY(arena, Column *, schema->columns.count)};
}

void row_batch_start(RowBatch *batch, size_t row_count) {
    arena_reset(batch->arena);
    for (size_t i = 0; i < batch->schema->columns.count; i++)
        batch->columns[i] =
            column_create(batch->arena, batch->schema->columns.items[i].type, row_count);
}

const Column *row_batch_read_column(void *serde, UNUSED const Records *records, size_t column,
                                    Selection rows, Arena *arena, UNUSED Error *error) {
    return column_gather(arena, ((const RowBatch *)serde)->columns[column], rows);
}
