#include "storage/hbase/sheet.h"
#include "serde/convert.h"

#include "storage/hbase/filters.h"
#include "types/calendar.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 8
};

// The SerDe of a packed slot, and its records for this batch.
typedef struct Unpacker {
    const Serde *methods;
    void *serde;
    RecordList *list;
    Records records;
    uint32_t places[BATCH_ROWS]; // of each row's record
    bool is_current;
} Unpacker;

typedef struct Track {
    const Slot *slot;
    Bytes *values; // for each row, if they are needed
    bool has_twin; // the next track is of the same cell
    Unpacker *unpacker;
} Track;

struct Sheet {
    const HBaseTable *table;
    const Mapping *mapping;
    Arena *arena;
    LIST(Track) cells; // in HBase's order
    SlotList maps;
    Track **by_number;
    Track key;
    LIST(Bytes *) needed_values;
    size_t count;
    size_t capacity;
    Bytes *rows;
    int64_t *timestamps;
};

static void *enlarge(const Sheet *sheet, const void *array, size_t item_size) {
    void *larger = arena_allocate(sheet->arena, sheet->capacity * item_size);
    return sheet->count ? memcpy(larger, array, sheet->count * item_size) : larger;
}

// Many scans have a row or two, so the arrays start small.
static void make_room(Sheet *sheet) {
    sheet->capacity = sheet->capacity ? BATCH_ROWS : FIRST_CAPACITY;
    sheet->rows = enlarge(sheet, sheet->rows, sizeof(Bytes));
    sheet->timestamps = enlarge(sheet, sheet->timestamps, sizeof(int64_t));
    sheet->key.values = enlarge(sheet, sheet->key.values, sizeof(Bytes));
    sheet->needed_values.count = 0;
    FOR_EACH (track, sheet->cells) {
        if (!track->values)
            continue;
        track->values = enlarge(sheet, track->values, sizeof(Bytes));
        LIST_PUSH(sheet->arena, sheet->needed_values, track->values);
    }
}

Sheet *sheet_create(const HBaseTable *table, Needs needs, Arena *arena) {
    const Mapping *mapping = table->mapping;
    Sheet *sheet = ARENA_MAKE(arena, Sheet, table, mapping, arena, .key.slot = mapping->key,
                              .by_number = ARENA_ARRAY(arena, Track *, mapping->stored.count));
    FOR_EACH (slot, mapping->stored) {
        if ((*slot)->kind == SLOT_MAP)
            LIST_PUSH(arena, sheet->maps, *slot);
        else
            LIST_PUSH(arena, sheet->cells, {.slot = *slot});
    }
    FOR_EACH (track, sheet->cells) {
        sheet->by_number[track->slot->number] = track;
        track->has_twin = track != &LIST_LAST(sheet->cells) &&
                          slot_holds(track[1].slot, &(Cell){.family = track->slot->family,
                                                            .qualifier = track->slot->qualifier});
    }
    FOR_EACH (slot, needs.slots) {
        if ((*slot)->kind == SLOT_CELL)
            sheet->by_number[(*slot)->number]->values = ARENA_NEW(arena, Bytes);
    }
    make_room(sheet);
    return sheet;
}

void sheet_clear(Sheet *sheet) {
    sheet->count = 0;
    FOR_EACH (track, sheet->cells) {
        if (track->unpacker)
            track->unpacker->is_current = false;
    }
    if (sheet->key.unpacker)
        sheet->key.unpacker->is_current = false;
}

size_t sheet_row_count(const Sheet *sheet) {
    return sheet->count;
}

static bool is_in_map(const Sheet *sheet, const Cell *cell) {
    FOR_EACH (map, sheet->maps) {
        if (slot_holds(*map, cell))
            return true;
    }
    return false;
}

static bool fail_key(const Sheet *sheet, Bytes key, const char *fault, Error *error) {
    Arena *arena = arena_create();
    error_format(error, "table \"%s\" has the row key %s, which %s", sheet->table->table->name,
                 quote_bytes(arena, key), fault);
    arena_destroy(arena);
    return false;
}

// Lookups rely on the salt being ours.
static bool take_key(Sheet *sheet, Bytes key, Error *error) {
    const KeyShape *shape = &sheet->mapping->shape;
    Bytes *own = &sheet->key.values[sheet->count];
    *own = bytes_after(key, shape->salt_buckets > 0);
    return !shape->salt_buckets || key.data[0] == key_salt(shape, *own) ||
           fail_key(sheet, key, "does not start with the salt that hbase.salt.buckets gives it",
                    error);
}

// A cell is mostly that of the next track.
static inline const Track *find_track(const Track *next, const Track *end, const Cell *cell) {
    for (; next < end; next++) {
        if (cell_is_at(cell, next->slot->family, next->slot->qualifier))
            return next;
    }
    return NULL;
}

bool sheet_add_row(Sheet *sheet, Bytes row, Error *error) {
    if (sheet->count == sheet->capacity)
        make_room(sheet);
    size_t place = sheet->count;
    FOR_EACH (values, sheet->needed_values)
        (*values)[place] = (Bytes){0};
    const Track *next = sheet->cells.items;
    const Track *end = next ? next + sheet->cells.count : NULL;
    int64_t newest = INT64_MIN;
    bool exists = false;
    Bytes rest = row;
    for (Cell cell; cells_next(&rest, &cell);) {
        const Track *found = find_track(next, end, &cell);
        if (!found && !is_in_map(sheet, &cell))
            continue;
        exists = true;
        newest = cell.timestamp > newest ? cell.timestamp : newest;
        for (; found; found = found->has_twin ? found + 1 : NULL) {
            if (found->values)
                found->values[place] = cell.value;
            next = found + 1;
        }
    }
    if (!exists)
        return true;
    sheet->rows[place] = row;
    sheet->timestamps[place] = newest;
    if (!take_key(sheet, cells_row(row), error))
        return false;
    sheet->count++;
    return true;
}

static const Bytes *select_values(Arena *arena, const Bytes *values, Selection rows) {
    if (!rows.indexes)
        return values;
    Bytes *chosen = arena_allocate(arena, rows.count * sizeof *chosen);
    for (size_t i = 0; i < rows.count; i++)
        chosen[i] = values[rows.indexes[i]];
    return chosen;
}

static size_t place_among(const Slot *slot, size_t column) {
    size_t place = 0;
    while (slot->columns.items[place] != column)
        place++;
    return place;
}

// What one call of sheet_read_column works with.
typedef struct Reading {
    Sheet *sheet;
    size_t column;
    const Type *type;
    Selection rows;
    Arena *arena;
    Unreadable unreadable;
    Error *error;
} Reading;

static Column *decode(Reading *reading, const ValueFormat *format, const Bytes *values,
                      size_t count) {
    return values_decode(format, values, count, reading->arena, &reading->unreadable,
                         reading->error);
}

static bool start_unpacking(Sheet *sheet, Track *track, Error *error) {
    if (!track->unpacker) {
        const Serde *methods = serde_find(track->slot->packing, error);
        void *serde = methods ? methods->open(track->slot->packing, sheet->arena, error) : NULL;
        if (!serde)
            return false;
        track->unpacker = ARENA_MAKE(sheet->arena, Unpacker, methods, serde,
                                     .list = record_list_create(sheet->arena));
    }
    Unpacker *unpacker = track->unpacker;
    if (unpacker->is_current)
        return true;
    RecordList *list = unpacker->list;
    record_list_clear(list);
    for (size_t row = 0; row < sheet->count; row++) {
        size_t start = list->bytes->length;
        unpacker->places[row] = (uint32_t)list->count;
        buffer_append(list->bytes, track->values[row]);
        if (track->values[row].data)
            record_list_end_record(list, start);
    }
    size_t count = list->count;
    unpacker->records = record_list_records(list);
    unpacker->is_current = true;
    if (count && unpacker->methods->start_batch &&
        !unpacker->methods->start_batch(unpacker->serde, &unpacker->records, error))
        return false;
    return unpacker->records.count == count ||
           error_set(error, "%s did not give one row for each value", unpacker->methods->name);
}

static const Column *read_packed(Reading *reading, Track *track) {
    if (!start_unpacking(reading->sheet, track, reading->error))
        return NULL;
    Unpacker *unpacker = track->unpacker;
    uint32_t records[BATCH_ROWS];
    uint32_t places[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < reading->rows.count; i++) {
        size_t row = selection_row(reading->rows, i);
        records[count] = unpacker->places[row];
        places[count] = (uint32_t)i;
        count += track->values[row].data != NULL;
    }
    if (!count)
        return column_of_nulls(reading->arena, reading->type, reading->rows.count);
    const Column *present = unpacker->methods->read_column(
        unpacker->serde, &unpacker->records, place_among(track->slot, reading->column),
        (Selection){records, count}, reading->arena, reading->error);
    if (!present || count == reading->rows.count)
        return present;
    Column *column = column_create(reading->arena, reading->type, reading->rows.count);
    column_scatter_shared(column, (Selection){places, count},
                          column_flatten(reading->arena, present));
    for (size_t i = 0; i < reading->rows.count; i++) {
        if (!track->values[selection_row(reading->rows, i)].data)
            column_set_null(column, i);
    }
    return column;
}

static size_t padded_key_length(const KeyShape *shape) {
    size_t length = (shape->parts.count - 1) * shape->delimiter.length;
    FOR_EACH (part, shape->parts)
        length += part->format.width;
    return length;
}

// A padded key is never NULL, which lets scans rely on its order.
static const Column *read_key_part(Reading *reading) {
    const Sheet *sheet = reading->sheet;
    const KeyShape *shape = &sheet->mapping->shape;
    size_t part = place_among(sheet->key.slot, reading->column);
    size_t length = padded_key_length(shape);
    const Bytes *keys = select_values(reading->arena, sheet->key.values, reading->rows);
    Bytes *values = ARENA_ARRAY(reading->arena, Bytes, reading->rows.count);
    for (size_t i = 0; i < reading->rows.count; i++) {
        Bytes rest = !shape->is_padded || keys[i].length == length ? keys[i] : (Bytes){0};
        for (size_t taken = 0; taken <= part; taken++)
            values[i] = key_take_part(shape, taken, &rest);
    }
    Column *column = decode(reading, &shape->parts.items[part].format, values, reading->rows.count);
    for (size_t i = 0; column && shape->is_padded && i < column->count; i++) {
        if (column_is_null(column, i)) {
            fail_key(sheet, keys[i], "does not fit rowkey.column.lengths and the columns' types",
                     reading->error);
            return NULL;
        }
    }
    return column;
}

static const Column *read_timestamps(const Reading *reading) {
    Int128 latest = (Int128)first_day_of_year(10000) * NANOSECONDS_PER_DAY;
    Column *column = column_create(reading->arena, reading->type, reading->rows.count);
    for (size_t i = 0; i < column->count; i++) {
        Int128 value = reading->sheet->timestamps[selection_row(reading->rows, i)];
        value *= reading->type->kind == TYPE_TIMESTAMP ? 1000000 : 1;
        column_set_integer(column, i, value);
        if (reading->type->kind == TYPE_TIMESTAMP && value >= latest)
            column_set_null(column, i);
    }
    return column;
}

// As in Hive, an empty cell is no entry.
static const Column *read_map(Reading *reading, const Slot *slot) {
    Arena *arena = reading->arena;
    Column *column = column_create(arena, reading->type, reading->rows.count);
    BytesList keys = {0};
    BytesList values = {0};
    for (size_t i = 0; i < reading->rows.count; i++) {
        size_t first = keys.count;
        Bytes rest = reading->sheet->rows[selection_row(reading->rows, i)];
        for (Cell cell; cells_next(&rest, &cell);) {
            if (!cell.value.length || !slot_holds(slot, &cell))
                continue;
            LIST_PUSH(arena, keys,
                      bytes_after(cell.qualifier, slot->hides_prefix ? slot->qualifier.length : 0));
            LIST_PUSH(arena, values, cell.value);
        }
        ((ListEntry *)column->values)[i] = (ListEntry){first, keys.count - first};
    }
    Column *entries = column->children[0];
    entries->count = entries->capacity = keys.count;
    entries->children[0] = decode(reading, &slot->map_key, keys.items, keys.count);
    entries->children[1] = decode(reading, &slot->value, values.items, values.count);
    if (!entries->children[0] || !entries->children[1])
        return NULL;
    if (!format_is_verbatim(&slot->map_key) || entries->children[0]->validity)
        map_drop_repeated_keys(arena, column);
    return column;
}

static bool is_mapped(const Sheet *sheet, const Cell *cell) {
    const Track *first = sheet->cells.items;
    return is_in_map(sheet, cell) || (first && find_track(first, first + sheet->cells.count, cell));
}

static const Column *read_identities(const Reading *reading) {
    Column *column = column_create(reading->arena, type_of(TYPE_BINARY), reading->rows.count);
    Buffer identity = {0};
    for (size_t i = 0; i < column->count; i++) {
        identity.length = 0;
        Bytes rest = reading->sheet->rows[selection_row(reading->rows, i)];
        for (Cell cell; cells_next(&rest, &cell);) {
            cell.value.length = 0;
            if (is_mapped(reading->sheet, &cell))
                cell_append(&identity, &cell);
        }
        column_set_copy(column, i, buffer_bytes(&identity));
    }
    buffer_free(&identity);
    return column;
}

static const Column *read_slot(Reading *reading, const Slot *slot) {
    Sheet *sheet = reading->sheet;
    if (slot->kind == SLOT_TIMESTAMP)
        return read_timestamps(reading);
    if (slot->kind == SLOT_MAP)
        return read_map(reading, slot);
    Track *track = slot->kind == SLOT_KEY ? &sheet->key : sheet->by_number[slot->number];
    if (slot->packing)
        return read_packed(reading, track);
    if (slot->kind == SLOT_KEY && key_has_columns(sheet->mapping))
        return read_key_part(reading);
    return decode(reading, &slot->value,
                  select_values(reading->arena, track->values, reading->rows), reading->rows.count);
}

const Column *sheet_read_column(Sheet *sheet, size_t column, Selection rows, Arena *arena,
                                Error *error) {
    const Table *table = sheet->table->table;
    Reading reading = {sheet, column, .rows = rows, .arena = arena, .error = error};
    if (column == hbase_identity_column(table))
        return read_identities(&reading);
    const Field *field = &table->storage.columns.items[column];
    reading.type = field->type;
    const Column *values = read_slot(&reading, sheet->mapping->by_column[column]);
    if (reading.unreadable.count)
        notices_count_unreadable(sheet->table->context->notices, table->name, field->name,
                                 reading.unreadable.count, reading.unreadable.example);
    return values;
}

// Cells of one timestamp keep their order, which is that of their addresses.
static int compare_versions(const void *left_cell, const void *right_cell) {
    const Cell *left = left_cell;
    const Cell *right = right_cell;
    if (left->timestamp != right->timestamp)
        return left->timestamp > right->timestamp ? -1 : 1;
    return (left->row.data > right->row.data) - (left->row.data < right->row.data);
}

void row_add_versions(Arena *arena, Bytes row, BytesList *versions) {
    LIST(Cell) cells = {0};
    for (Cell cell; cells_next(&row, &cell);)
        LIST_PUSH(arena, cells, cell);
    if (cells.count)
        qsort(cells.items, cells.count, sizeof(Cell), compare_versions);
    Buffer version = {0};
    FOR_EACH (cell, cells) {
        cell_append(&version, cell);
        if (cell != &LIST_LAST(cells) && cell[1].timestamp == cell->timestamp)
            continue;
        LIST_PUSH(arena, *versions, arena_copy_bytes(arena, buffer_bytes(&version)));
        version.length = 0;
    }
    buffer_free(&version);
}
