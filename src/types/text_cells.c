#include "types/text_cells.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    // A tile of rows is small enough to stay in the cache until its cells are put in their order.
    TILE_CELLS = 4096,
    FEWEST_TILE_ROWS = 16,
    MOST_TILE_ROWS = 256,
};

typedef struct Tile {
    size_t row_count;
    Buffer cells;
    size_t *bounds; // 0, and then where each cell ends, one column after another
} Tile;

static bool fill_tile(const CellSource *source, Selection rows, size_t first, Tile *tile,
                      Error *error) {
    uint32_t indexes[MOST_TILE_ROWS];
    for (size_t i = 0; i < tile->row_count; i++)
        indexes[i] = (uint32_t)selection_row(rows, first + i);
    tile->cells.length = tile->bounds[0] = 0;
    for (size_t column = 0; column < source->column_count; column++) {
        if (!source->write(source->owner, column, (Selection){indexes, tile->row_count},
                           &tile->cells, tile->bounds + 1 + column * tile->row_count, error))
            return false;
    }
    buffer_reserve(&tile->cells, CELL_MOVE_BYTES);
    return true;
}

static inline char *move_text(char *next, const char *text, size_t length) {
    if (length <= CELL_MOVE_BYTES)
        memcpy(next, text, CELL_MOVE_BYTES);
    else
        memcpy(next, text, length);
    return next + length;
}

static void join_cells(CellSource source, Tile tile, Buffer *buffer, size_t *ends) {
    size_t marks = 1 + source.column_count + source.terminator.length;
    for (size_t i = 0; source.prefixes && i < source.column_count; i++)
        marks += source.prefixes[i].length;
    char *next =
        buffer_reserve(buffer, tile.cells.length + tile.row_count * marks + CELL_MOVE_BYTES);
    for (size_t row = 0; row < tile.row_count; row++) {
        const size_t *bounds = tile.bounds + row;
        *next = source.opener;
        next += source.opener != 0;
        for (size_t i = 0; i < source.column_count; i++, bounds += tile.row_count) {
            if (source.prefixes)
                next = move_text(next, source.prefixes[i].data, source.prefixes[i].length);
            next = move_text(next, tile.cells.data + bounds[0], bounds[1] - bounds[0]);
            *next++ = source.separator;
        }
        next -= source.column_count > 0;
        for (size_t i = 0; i < source.terminator.length; i++)
            *next++ = source.terminator.data[i];
        if (ends)
            ends[row] = (size_t)(next - buffer->data);
    }
    buffer->length = (size_t)(next - buffer->data);
}

size_t cells_count_quotes(const Column *column, Selection rows) {
    size_t value_count = rows.count;
    for (size_t i = 0; column->validity && i < rows.count; i++)
        value_count -= column_is_null(column, selection_row(rows, i));
    return 2 * value_count;
}

bool cells_append_rows(const CellSource *source, Selection rows, Buffer *buffer, size_t *ends,
                       Error *error) {
    size_t step = min_size(max_size(TILE_CELLS / (source->column_count + 1), FEWEST_TILE_ROWS),
                           MOST_TILE_ROWS);
    Tile tile = {.bounds = memory_allocate((step * source->column_count + 1) * sizeof(size_t))};
    size_t first = 0;
    for (; first < rows.count; first += step) {
        tile.row_count = min_size(step, rows.count - first);
        if (!fill_tile(source, rows, first, &tile, error))
            break;
        join_cells(*source, tile, buffer, ends ? ends + first : NULL);
    }
    buffer_free(&tile.cells);
    free(tile.bounds);
    return first >= rows.count;
}
