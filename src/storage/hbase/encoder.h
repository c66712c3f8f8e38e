// Turns a table's rows into records, which puts and bulk loads both work from.
//
// A record is a row key after its length, a timestamp, and then its changes. A change is a number
// for its slot and its kind, the qualifier if the slot is a map, and the value if it is a put.
#pragma once

#include "storage/hbase/table.h"

typedef enum RowFault {
    FAULT_NULL_KEY,
    FAULT_KEY_LENGTH,
    FAULT_TIMESTAMP,
    FAULT_VALUE,
    FAULT_NO_CELLS,
    FAULT_COUNT,
} RowFault;

typedef struct RowEncoder RowEncoder;

// `now_ms` is for cells that get no other timestamp.
RowEncoder *row_encoder_create(const HBaseTable *table, const Write *write, int64_t now_ms,
                               Arena *arena, Error *error);
// Appends a record, which has no changes if the row is deleted.
MUST_CHECK bool row_encode(RowEncoder *encoder, const Batch *batch, size_t row, Buffer *record,
                           Error *error);
// Why the last row failed.
RowFault row_encoder_fault(const RowEncoder *encoder);

// Starts to read a record: sets the row and the timestamp of the cell.
static inline WireReader record_open(Bytes record, Cell *cell) {
    WireReader reader = {.bytes = record};
    cell->row = wire_read_bytes(&reader, wire_read_big_endian(&reader, 2));
    cell->timestamp = (int64_t)wire_read_big_endian(&reader, 8);
    return reader;
}

static inline size_t record_read_number(WireReader *reader) {
    uint8_t first = (uint8_t)reader->bytes.data[reader->offset];
    reader->offset += first < 0x80;
    return first < 0x80 ? first : wire_read_varint(reader);
}

// Sets the rest of the cell, and gives its slot. NULL after the last.
static inline const Slot *record_next(const Mapping *mapping, WireReader *reader, Cell *cell) {
    if (!wire_remaining(reader))
        return NULL;
    size_t head = record_read_number(reader);
    const Slot *slot = mapping->stored.items[head / 2];
    cell->kind = head % 2 ? CELL_DELETE_COLUMN : CELL_PUT;
    cell->family = slot->family;
    cell->qualifier = slot->kind == SLOT_MAP ? wire_read_bytes(reader, record_read_number(reader))
                                             : slot->qualifier;
    cell->value = wire_read_bytes(reader, head % 2 ? 0 : record_read_number(reader));
    return slot;
}
