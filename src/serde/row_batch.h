// For SerDes that decode whole rows: the columns of the current batch.
#pragma once

#include "serde/serde.h"

// The first member of such a SerDe.
typedef struct RowBatch {
    const RowSchema *schema;
    Arena *arena; // is reset for each batch
    Column **columns;
} RowBatch;

RowBatch row_batch_create(const RowSchema *schema, Arena *arena);
// Makes new columns, with undefined values.
void row_batch_start(RowBatch *batch, size_t row_count);
// Fills the slot of a Serde.
const Column *row_batch_read_column(void *serde, const Records *records, size_t column,
                                    Selection rows, Arena *arena, Error *error);
