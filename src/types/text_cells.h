// Rows as text, made a column at a time. A loop over one type is several times as fast as one that
// changes type with each value, and a wide batch is then read in order.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "types/column.h"

enum {
    CELL_MOVE_BYTES = 32 // a short piece of text is copied in one move of this size
};

// Appends the rows as text_append_value would, and gives the buffer's length after each. Unless
// `quote` is 0, it goes around each value; nothing is escaped. False, with nothing written, unless
// the type is STRING or VARCHAR or has a TextWriter.
bool text_append_quoted_cells(Buffer *cells, const Column *column, Selection rows, Bytes null_text,
                              char quote, size_t *ends);

static inline bool text_append_cells(Buffer *cells, const Column *column, Selection rows,
                                     Bytes null_text, size_t *ends) {
    return text_append_quoted_cells(cells, column, rows, null_text, '\0', ends);
}

// How many quotes those rows get.
size_t cells_count_quotes(const Column *column, Selection rows);

typedef struct CellSource {
    // Appends some rows of a column, and gives the buffer's length after each.
    bool (*write)(void *owner, size_t column, Selection rows, Buffer *cells, size_t *ends,
                  Error *error);
    void *owner;
    size_t column_count;
    char separator;
    Bytes terminator;
    char opener;           // starts each row, unless it is 0
    const Bytes *prefixes; // if set, one for each column's cells, with CELL_MOVE_BYTES after it
} CellSource;

// `ends`, if it is set, gets the buffer's length after each row and its terminator. It fails only
// if the source does.
bool cells_append_rows(const CellSource *source, Selection rows, Buffer *buffer, size_t *ends,
                       Error *error);
