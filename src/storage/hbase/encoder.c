#include "storage/hbase/encoder.h"

#include "base/protobuf.h"

typedef struct Packer {
    const Serde *methods;
    void *serde;
    const Column **columns;
} Packer;

struct RowEncoder {
    const HBaseTable *table;
    const Mapping *mapping;
    WriteKind kind;
    int64_t now_ms;
    LIST(const Slot *) slots; // that are written
    Packer *packers;          // by the slot's number; the key's is last
    Arena *row_arena;
    RowFault fault;
    // The row in hand.
    const Batch *batch;
    size_t row;
    Buffer *record;
    Bytes old_cells;
    Error *error;
};

static Packer *packer_of(const RowEncoder *encoder, const Slot *slot) {
    return &encoder
                ->packers[slot->kind == SLOT_KEY ? encoder->mapping->stored.count : slot->number];
}

static bool open_packer(RowEncoder *encoder, const Slot *slot, Arena *arena, Error *error) {
    if (!slot->packing)
        return true;
    Packer *packer = packer_of(encoder, slot);
    packer->methods = serde_find(slot->packing, error);
    if (packer->methods && !packer->methods->write)
        return error_set(error, "%s cannot write", packer->methods->name);
    packer->serde = packer->methods ? packer->methods->open(slot->packing, arena, error) : NULL;
    packer->columns = ARENA_ARRAY(arena, const Column *, slot->columns.count);
    return packer->serde != NULL;
}

RowEncoder *row_encoder_create(const HBaseTable *table, const Write *write, int64_t now_ms,
                               Arena *arena, Error *error) {
    const Mapping *mapping = table->mapping;
    RowEncoder *encoder =
        ARENA_MAKE(arena, RowEncoder, table, mapping, write->kind, now_ms,
                   .packers = ARENA_ARRAY(arena, Packer, mapping->stored.count + 1),
                   .row_arena = arena_create_child(arena));
    bool *is_assigned = ARENA_ARRAY(arena, bool, mapping->stored.count);
    FOR_EACH (column, write->assigned)
        is_assigned[mapping->by_column[*column]->number] = true;
    FOR_EACH (slot, mapping->stored) {
        if (write->kind != WRITE_INSERT && !is_assigned[(*slot)->number])
            continue;
        LIST_PUSH(arena, encoder->slots, *slot);
        if (!open_packer(encoder, *slot, arena, error))
            return NULL;
    }
    return write->kind != WRITE_INSERT || open_packer(encoder, mapping->key, arena, error) ? encoder
                                                                                           : NULL;
}

RowFault row_encoder_fault(const RowEncoder *encoder) {
    return encoder->fault;
}

static const char *name_of(const RowEncoder *encoder, size_t column) {
    return encoder->mapping->table->storage.columns.items[column].name;
}

static bool encode_value(RowEncoder *encoder, size_t column, const ValueFormat *format,
                         const Column *values, size_t row) {
    encoder->fault = FAULT_VALUE;
    return value_encode(format, values, row, encoder->record, encoder->error) ||
           error_prefix(encoder->error, "column \"%s\"", name_of(encoder, column));
}

static bool encode_slot_value(RowEncoder *encoder, const Slot *slot) {
    const Column **columns = encoder->batch->columns;
    if (!slot->packing)
        return encode_value(encoder, slot->columns.items[0], &slot->value,
                            columns[slot->columns.items[0]], encoder->row);
    const Packer *packer = packer_of(encoder, slot);
    for (size_t i = 0; i < slot->columns.count; i++)
        packer->columns[i] = columns[slot->columns.items[i]];
    Batch batch = {encoder->batch->row_count, slot->columns.count, packer->columns};
    encoder->fault = FAULT_VALUE;
    return packer->methods->write(packer->serde, &batch,
                                  (Selection){&(uint32_t){(uint32_t)encoder->row}, 1},
                                  (RecordSink){encoder->record, {"", 0}, NULL}, encoder->error);
}

static bool encode_key_parts(RowEncoder *encoder) {
    const KeyShape *shape = &encoder->mapping->shape;
    Buffer *record = encoder->record;
    FOR_EACH (part, shape->parts) {
        size_t start = record->length;
        if (!encode_value(encoder, part->column, &part->format,
                          encoder->batch->columns[part->column], encoder->row))
            return false;
        if (part == &LIST_LAST(shape->parts))
            break;
        if (!shape->is_padded &&
            memchr(record->data + start, shape->delimiter.data[0], record->length - start))
            return error_set(encoder->error,
                             "a value of key column \"%s\" holds rowkey.column.delimiter",
                             name_of(encoder, part->column));
        buffer_append(record, shape->delimiter);
    }
    return true;
}

static bool encode_key(RowEncoder *encoder) {
    const Mapping *mapping = encoder->mapping;
    Buffer *record = encoder->record;
    FOR_EACH (column, mapping->key->columns) {
        encoder->fault = FAULT_NULL_KEY;
        if (column_is_null(encoder->batch->columns[*column], encoder->row))
            return error_set(encoder->error, "column \"%s\" is NULL, but a row key cannot be",
                             name_of(encoder, *column));
    }
    size_t salt_length = mapping->shape.salt_buckets > 0;
    wire_write_big_endian(record, 0, 2 + salt_length);
    size_t start = record->length - salt_length;
    if (!(key_has_columns(mapping) ? encode_key_parts(encoder)
                                   : encode_slot_value(encoder, mapping->key)))
        return false;
    Bytes key = bytes_after(buffer_bytes(record), start);
    encoder->fault = FAULT_KEY_LENGTH;
    if (key.length == salt_length || key.length > HBASE_MAX_KEY_BYTES)
        return error_set(encoder->error, "a row key has %zu bytes, but must have from 1 to %zu",
                         key.length - salt_length, HBASE_MAX_KEY_BYTES - salt_length);
    if (salt_length)
        record->data[start] = key_salt(&mapping->shape, bytes_after(key, 1));
    record->data[start - 2] = (char)(key.length >> 8);
    record->data[start - 1] = (char)key.length;
    return true;
}

static bool encode_timestamp(RowEncoder *encoder) {
    const Slot *slot = encoder->mapping->timestamp;
    const Column *column = slot ? encoder->batch->columns[slot->columns.items[0]] : NULL;
    Int128 stamp_ms = encoder->table->put_ms;
    if (stamp_ms < 0 && column && !column_is_null(column, encoder->row)) {
        stamp_ms = column_integer(column, encoder->row);
        encoder->fault = FAULT_TIMESTAMP;
        if (stamp_ms < 0 && column->type->kind == TYPE_TIMESTAMP)
            return error_set(encoder->error,
                             "column \"%s\" has a time before 1970, which no cell can",
                             name_of(encoder, slot->columns.items[0]));
        stamp_ms /= column->type->kind == TYPE_TIMESTAMP ? 1000000 : 1;
    }
    // As in Hive, these ask for the present time.
    if (stamp_ms < 0 || stamp_ms == INT64_MAX)
        stamp_ms = encoder->now_ms;
    wire_write_big_endian(encoder->record, (uint64_t)stamp_ms, 8);
    return true;
}

// A change to a row is never older than its cells, or they would outlast it.
static void encode_identity(RowEncoder *encoder) {
    const Batch *batch = encoder->batch;
    encoder->old_cells = column_bytes(batch->columns[batch->column_count - 1], encoder->row);
    int64_t stamp_ms = encoder->table->put_ms < 0 ? encoder->now_ms : encoder->table->put_ms;
    Bytes rest = encoder->old_cells;
    for (Cell cell; cells_next(&rest, &cell);)
        stamp_ms = cell.timestamp > stamp_ms ? cell.timestamp : stamp_ms;
    Bytes key = cells_row(encoder->old_cells);
    wire_write_big_endian(encoder->record, key.length, 2);
    buffer_append(encoder->record, key);
    wire_write_big_endian(encoder->record, (uint64_t)stamp_ms, 8);
}

static void put_head(Buffer *record, const Slot *slot, bool deletes) {
    size_t head = 2 * slot->number + deletes;
    if (head < 0x80)
        buffer_append_byte(record, (char)head);
    else
        wire_write_varint(record, head);
}

// What is appended between this and protobuf_close comes after its length.
static size_t open_sized(Buffer *record) {
    buffer_append_byte(record, 0);
    return record->length;
}

static bool encode_cell(RowEncoder *encoder, const Slot *slot) {
    bool has_value = false;
    FOR_EACH (column, slot->columns)
        has_value |= !column_is_null(encoder->batch->columns[*column], encoder->row);
    if (has_value || encoder->kind == WRITE_UPDATE)
        put_head(encoder->record, slot, !has_value);
    if (!has_value)
        return true;
    size_t opened = open_sized(encoder->record);
    if (!encode_slot_value(encoder, slot))
        return false;
    protobuf_close(encoder->record, opened);
    return true;
}

static bool encode_entry(RowEncoder *encoder, const Slot *slot, const Column *entries, size_t entry,
                         Map *written) {
    Buffer *record = encoder->record;
    size_t column = slot->columns.items[0];
    put_head(record, slot, false);
    size_t opened = open_sized(record);
    if (slot->hides_prefix)
        buffer_append(record, slot->qualifier);
    if (!encode_value(encoder, column, &slot->map_key, entries->children[0], entry))
        return false;
    if (encoder->kind == WRITE_UPDATE)
        map_put(encoder->row_arena, written, bytes_after(buffer_bytes(record), opened), slot);
    protobuf_close(record, opened);
    opened = open_sized(record);
    if (!encode_value(encoder, column, &slot->value, entries->children[1], entry))
        return false;
    protobuf_close(record, opened);
    return true;
}

// Leaves the cells that are also assigned as columns of their own.
static void delete_old_entries(RowEncoder *encoder, const Slot *slot, const Map *written) {
    Bytes rest = encoder->old_cells;
    for (Cell cell; cells_next(&rest, &cell);) {
        bool is_kept = !slot_holds(slot, &cell) || map_get(written, cell.qualifier);
        FOR_EACH (other, encoder->slots)
            is_kept = is_kept || ((*other)->kind == SLOT_CELL && slot_holds(*other, &cell));
        if (is_kept)
            continue;
        put_head(encoder->record, slot, true);
        wire_write_sized(encoder->record, cell.qualifier);
    }
    arena_reset(encoder->row_arena);
}

static bool encode_map(RowEncoder *encoder, const Slot *slot) {
    const Column *map = encoder->batch->columns[slot->columns.items[0]];
    const Column *entries = map->children[0];
    ListEntry list =
        column_is_null(map, encoder->row) ? (ListEntry){0} : column_list(map, encoder->row);
    Map written = {0};
    for (size_t entry = list.offset; entry < list.offset + list.length; entry++) {
        if (!column_is_null(entries->children[0], entry) &&
            !column_is_null(entries->children[1], entry) &&
            !encode_entry(encoder, slot, entries, entry, &written))
            return false;
    }
    if (encoder->kind == WRITE_UPDATE)
        delete_old_entries(encoder, slot, &written);
    return true;
}

bool row_encode(RowEncoder *encoder, const Batch *batch, size_t row, Buffer *record, Error *error) {
    size_t start = record->length;
    encoder->batch = batch;
    encoder->row = row;
    encoder->record = record;
    encoder->error = error;
    if (encoder->kind != WRITE_INSERT)
        encode_identity(encoder);
    else if (!encode_key(encoder) || !encode_timestamp(encoder))
        return false;
    size_t head_end = record->length;
    FOR_EACH (slot, encoder->slots) {
        if (!((*slot)->kind == SLOT_MAP ? encode_map : encode_cell)(encoder, *slot))
            return false;
    }
    if (record->length > head_end || encoder->kind == WRITE_DELETE)
        return true;
    record->length = start;
    encoder->fault = FAULT_NO_CELLS;
    if (encoder->kind == WRITE_UPDATE)
        return true;
    error_format(error, "a row has nothing but its key, and HBase keeps no row without a cell");
    return error_hint(error, "leave such rows out, or give one of their columns a value.");
}
