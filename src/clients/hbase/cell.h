// Cells as HBase lays them out in a cell block, and ranges of row keys. A row is its cells, one
// after another, in the order of family, qualifier and falling timestamp.
#pragma once

#include "base/list.h"
#include "base/wire.h"

enum {
    HBASE_MAX_KEY_BYTES = INT16_MAX,
    HBASE_MAX_FAMILY_BYTES = INT8_MAX,
};

typedef enum CellKind {
    CELL_PUT = 4,
    CELL_DELETE_COLUMN = 12, // every version up to the timestamp
} CellKind;

typedef struct Cell {
    Bytes row;
    Bytes family;
    Bytes qualifier;
    int64_t timestamp;
    CellKind kind;
    Bytes value;
} Cell;

void cell_append(Buffer *block, const Cell *cell);
// Without its length in front, as an HFile has it.
void cell_append_bare(Buffer *block, const Cell *cell);
// Takes `count` cells from a block, and fails the reader unless each is sound.
Bytes cells_take(WireReader *block, size_t count);

static inline size_t cell_number_at(const char *data, size_t width) {
    return wire_read_big_endian(&(WireReader){.bytes = {data, width}}, width);
}

// Cuts the first cell off cells that came from cells_take or cell_append.
static inline bool cells_next(Bytes *cells, Cell *cell) {
    if (!cells->length)
        return false;
    const char *key = cells->data + 12;
    const char *key_end = key + cell_number_at(cells->data + 4, 4);
    cell->row = (Bytes){key + 2, cell_number_at(key, 2)};
    const char *family = cell->row.data + cell->row.length + 1;
    cell->family = (Bytes){family, (uint8_t)family[-1]};
    cell->qualifier = bytes_between(family + cell->family.length, key_end - 9);
    cell->timestamp = (int64_t)cell_number_at(key_end - 9, 8);
    cell->kind = (uint8_t)key_end[-1];
    cell->value = (Bytes){key_end, cell_number_at(cells->data + 8, 4)};
    *cells = bytes_after(*cells, 4 + cell_number_at(cells->data, 4));
    return true;
}

// Names are short, so a loop beats a call of memcmp.
static inline bool names_equal(Bytes left, Bytes right) {
    if (left.length != right.length)
        return false;
    size_t done = 0;
    for (; done + 4 <= left.length; done += 4) {
        if (memcmp(left.data + done, right.data + done, 4) != 0)
            return false;
    }
    for (; done < left.length; done++) {
        if (left.data[done] != right.data[done])
            return false;
    }
    return true;
}

static inline bool cell_is_at(const Cell *cell, Bytes family, Bytes qualifier) {
    return names_equal(cell->qualifier, qualifier) && names_equal(cell->family, family);
}

// The key of a row, which has at least one cell.
static inline Bytes cells_row(Bytes cells) {
    return (Bytes){cells.data + 14, cell_number_at(cells.data + 12, 2)};
}

// From `start` up to, but without, `stop`. An empty `stop` is the end of the table.
typedef struct KeyRange {
    Bytes start;
    Bytes stop;
} KeyRange;

// In order, and apart from each other.
typedef LIST(KeyRange) KeyRangeList;

static inline bool key_is_before(Bytes key, Bytes stop) {
    return !stop.length || bytes_compare(key, stop) < 0;
}

// The keys that are in both. There may be none.
KeyRange key_range_intersect(KeyRange left, KeyRange right);
// Whether it holds its start and nothing else.
bool key_range_is_point(KeyRange range);
// The key that comes right after this one.
Bytes key_successor(Arena *arena, Bytes key);
