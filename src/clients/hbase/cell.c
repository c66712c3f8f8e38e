#include "clients/hbase/cell.h"

enum {
    // The lengths of the row and the family, the timestamp and the kind.
    KEY_FIXED_BYTES = 2 + 1 + 8 + 1
};

static inline char *put_number(char *next, uint64_t value, size_t width) {
    uint64_t swapped = __builtin_bswap64(value);
    return mempcpy(next, (const char *)&swapped + sizeof swapped - width, width);
}

// The parts of a cell are mostly too short to be worth a call of memcpy.
static inline char *put_bytes(char *next, Bytes bytes) {
    size_t length = bytes.length;
    if (length > 16) {
        memcpy(next, bytes.data, length);
    } else if (length >= 8) {
        memcpy(next, bytes.data, 8);
        memcpy(next + length - 8, bytes.data + length - 8, 8);
    } else if (length >= 4) {
        memcpy(next, bytes.data, 4);
        memcpy(next + length - 4, bytes.data + length - 4, 4);
    } else if (length) {
        next[0] = bytes.data[0];
        next[length / 2] = bytes.data[length / 2];
        next[length - 1] = bytes.data[length - 1];
    }
    return next + length;
}

static size_t key_length_of(const Cell *cell) {
    return KEY_FIXED_BYTES + cell->row.length + cell->family.length + cell->qualifier.length;
}

void cell_append_bare(Buffer *block, const Cell *cell) {
    size_t size = 8 + key_length_of(cell) + cell->value.length;
    char *next = put_number(buffer_reserve(block, size), key_length_of(cell), 4);
    next = put_number(next, cell->value.length, 4);
    next = put_bytes(put_number(next, cell->row.length, 2), cell->row);
    next = put_bytes(put_number(next, cell->family.length, 1), cell->family);
    next = put_bytes(next, cell->qualifier);
    next = put_number(next, (uint64_t)cell->timestamp, 8);
    put_bytes(put_number(next, cell->kind, 1), cell->value);
    block->length += size;
}

void cell_append(Buffer *block, const Cell *cell) {
    wire_write_big_endian(block, 8 + key_length_of(cell) + cell->value.length, 4);
    cell_append_bare(block, cell);
}

static bool is_sound(Bytes cell) {
    if (cell.length < 8 + KEY_FIXED_BYTES)
        return false;
    size_t key_length = cell_number_at(cell.data, 4);
    size_t row_length = cell_number_at(cell.data + 8, 2);
    return 8 + key_length + cell_number_at(cell.data + 4, 4) <= cell.length &&
           KEY_FIXED_BYTES + row_length <= key_length &&
           KEY_FIXED_BYTES + row_length + (uint8_t)cell.data[10 + row_length] <= key_length;
}

Bytes cells_take(WireReader *block, size_t count) {
    size_t start = block->offset;
    for (size_t i = 0; i < count && !block->failed; i++)
        block->failed = !is_sound(wire_read_bytes(block, wire_read_big_endian(block, 4)));
    return block->failed || !count ? (Bytes){"", 0}
                                   : (Bytes){block->bytes.data + start, block->offset - start};
}

KeyRange key_range_intersect(KeyRange left, KeyRange right) {
    bool stops_left = left.stop.length && key_is_before(left.stop, right.stop);
    return (KeyRange){bytes_compare(left.start, right.start) > 0 ? left.start : right.start,
                      stops_left ? left.stop : right.stop};
}

bool key_range_is_point(KeyRange range) {
    return range.start.length && range.stop.length == range.start.length + 1 &&
           !range.stop.data[range.start.length] && bytes_start_with(range.stop, range.start);
}

Bytes key_successor(Arena *arena, Bytes key) {
    return (Bytes){arena_copy_bytes(arena, key).data, key.length + 1};
}
