// Rows as text, made a column at a time. A loop over one type is several times as fast as one that
// changes type with each value, and a wide batch is then read in order.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "types/column.h"

// Appends the rows as text_append_value would, and gives the buffer's length after each. False,
// with nothing written, unless the type is STRING or VARCHAR or has a TextWriter.
bool text_append_cells(Buffer *cells, const Column *column, Selection rows, Bytes null_text,
                       size_t *ends);

typedef struct CellSource {
    // Appends some rows of a column, and gives the buffer's length after each.
    bool (*write)(void *owner, size_t column, Selection rows, Buffer *cells, size_t *ends,
                  Error *error);
    void *owner;
    size_t column_count;
    char separator;
    Bytes terminator;
} CellSource;

// `ends`, if it is set, gets the buffer's length after each row and its terminator. It fails only
// if the source does.
bool cells_append_rows(const CellSource *source, Selection rows, Buffer *buffer, size_t *ends,
                       Error *error);
