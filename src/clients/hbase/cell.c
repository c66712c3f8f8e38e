#include "clients/hbase/cell.h"

enum {
    // The lengths of the row and the family, the timestamp and the kind.
    KEY_FIXED_BYTES = 2 + 1 + 8 + 1
};

void cell_append(Buffer *block, const Cell *cell) {
    size_t key_length =
        KEY_FIXED_BYTES + cell->row.length + cell->family.length + cell->qualifier.length;
    wire_write_big_endian(block, 8 + key_length + cell->value.length, 4);
    wire_write_big_endian(block, key_length, 4);
    wire_write_big_endian(block, cell->value.length, 4);
    wire_write_big_endian(block, cell->row.length, 2);
    buffer_append(block, cell->row);
    buffer_append_byte(block, (char)cell->family.length);
    buffer_append(block, cell->family);
    buffer_append(block, cell->qualifier);
    wire_write_big_endian(block, (uint64_t)cell->timestamp, 8);
    buffer_append_byte(block, (char)cell->kind);
    buffer_append(block, cell->value);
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
