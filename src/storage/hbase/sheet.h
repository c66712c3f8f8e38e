// A batch of HBase rows, whose cells become columns when they are asked for.
#pragma once

#include "storage/hbase/queries.h"

typedef struct Sheet Sheet;

Sheet *sheet_create(const HBaseTable *table, Needs needs, Arena *arena);
void sheet_clear(Sheet *sheet);
size_t sheet_row_count(const Sheet *sheet);
// The row must last until the sheet is cleared, and there is room for BATCH_ROWS. One that has no
// mapped cell is left out.
MUST_CHECK bool sheet_add_row(Sheet *sheet, Bytes row, Error *error);
const Column *sheet_read_column(Sheet *sheet, size_t column, Selection rows, Arena *arena,
                                Error *error);
// Adds a row for each timestamp that the row's cells have, newest first.
void row_add_versions(Arena *arena, Bytes row, BytesList *versions);
