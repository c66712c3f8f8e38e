// For formats that write a column at a time: collects a file's rows into groups.
#pragma once

#include "formats/format.h"
#include "types/text_format.h"

// The first member of such a format's writer.
typedef struct GroupWriter {
    const RowSchema *schema;
    Arena *arena;
    Arena *scratch; // is reset after each group
    size_t group_bytes;
    // The lists of `rows` are in order and leave no gaps in their children.
    bool (*write_group)(void *writer, FormatFile *file, const Batch *rows, Error *error);
} GroupWriter;

GroupWriter group_writer_create(const RowSchema *schema, Arena *arena, size_t group_bytes,
                                bool (*write_group)(void *, FormatFile *, const Batch *, Error *));
// These fill the slots of a FormatWriter.
bool group_writer_write(void *writer, FormatFile *file, const Batch *batch, Selection rows,
                        Error *error);
bool group_writer_flush(void *writer, FormatFile *file, Error *error);

// Those of the rows that are not NULL.
Selection rows_present(Arena *arena, const Column *column, Selection rows);

// The distinct values of a flat column that has no NULLs, and an index into them for each row.
typedef struct Dictionary {
    const Column *entries;
    uint32_t *indexes;
} Dictionary;

// False if the values repeat too little for it to be worth having.
bool dictionary_build(Arena *arena, const Column *column, Dictionary *dictionary);
// The rows of the least and greatest value of such a column. False if it has none, or has a NaN.
bool column_find_extremes(const Column *column, size_t *least, size_t *greatest);
// A row of any LAYOUT_STRING type, with a CHAR's padding.
static inline void append_string(Buffer *buffer, const Column *column, size_t row) {
    if (column->type->kind == TYPE_CHAR)
        text_append_value(buffer, column, row, NULL);
    else
        text_append_view(buffer, (const StringView *)column->values + row);
}
