#include "server/rowset.h"

#include <endian.h>
#include <stdlib.h>

#define NULL_MARK UINT32_C(0x80000000)

// clang-format off
const ClientType client_types[] = {
    {"void", 16, 7, THRIFT_STRING, 0, 0},
    {"boolean", 0, 1, THRIFT_BOOL, 16, 0},
    {"tinyint", 1, 2, THRIFT_BYTE, -6, 3},
    {"smallint", 2, 3, THRIFT_I16, 5, 5},
    {"int", 3, 4, THRIFT_I32, 4, 10},
    {"bigint", 4, 5, THRIFT_I64, -5, 19},
    {"float", 5, 6, THRIFT_DOUBLE, 6, 7},
    {"double", 6, 6, THRIFT_DOUBLE, 8, 15},
    {"string", 7, 7, THRIFT_STRING, 12, INT32_MAX},
    {"char", 19, 7, THRIFT_STRING, 1, 0},
    {"varchar", 18, 7, THRIFT_STRING, 12, 0},
    {"date", 17, 7, THRIFT_STRING, 91, 10},
    {"timestamp", 8, 7, THRIFT_STRING, 93, 29},
    {"timestamp with local time zone", 22, 7, THRIFT_STRING, 1111, 31},
    {"interval_year_month", 20, 7, THRIFT_STRING, 1111, 0},
    {"interval_day_time", 21, 7, THRIFT_STRING, 1111, 0},
    {"binary", 9, 8, THRIFT_STRING, -2, INT32_MAX},
    {"decimal", 15, 7, THRIFT_STRING, 3, 0},
    {"array", 10, 7, THRIFT_STRING, 2003, 0},
    {"map", 11, 7, THRIFT_STRING, 2000, 0},
    {"struct", 12, 7, THRIFT_STRING, 2002, 0},
    {"uniontype", 13, 7, THRIFT_STRING, 1111, 0},
    {0},
};
// clang-format on

const ClientType *client_type_of(const char *type, int numbers[2]) {
    Bytes name = {type, strcspn(type, "(<")};
    char *rest = (char *)type + name.length;
    numbers[0] = *rest == '(' ? (int)strtol(rest + 1, &rest, 10) : 0;
    numbers[1] = *rest == ',' ? (int)strtol(rest + 1, NULL, 10) : 0;
    for (const ClientType *known = client_types; known->name; known++) {
        if (bytes_equal(name, bytes_of(known->name)))
            return known;
    }
    return client_types;
}

void rowset_add_column(Rowset *rowset, const char *name, const char *type, Arena *arena) {
    LIST_PUSH(arena, rowset->columns,
              {.name = arena_copy_text(arena, bytes_of(name)),
               .type_name = arena_copy_text(arena, bytes_of(type)),
               .type = client_type_of(type, (int[2]){0}),
               .values = buffer_create(arena),
               .sizes = buffer_create(arena)});
}

static size_t width_of(ThriftType wire) {
    return wire == THRIFT_DOUBLE || wire == THRIFT_I64 ? 8
           : wire == THRIFT_I32                        ? 4
           : wire == THRIFT_I16                        ? 2
                                                       : 1;
}

static void add_value(RowsetColumn *column, bool is_null, uint64_t number, Bytes text) {
    size_t before = column->values->length;
    if (column->type->wire == THRIFT_STRING) {
        wire_write_big_endian(column->values, text.length, sizeof(uint32_t));
        buffer_append(column->values, text);
    } else {
        wire_write_big_endian(column->values, is_null ? 0 : number, width_of(column->type->wire));
    }
    uint32_t size = (uint32_t)(column->values->length - before) | (is_null ? NULL_MARK : 0);
    buffer_append(column->sizes, (Bytes){(const char *)&size, sizeof size});
}

static void drop_start(Buffer *buffer, size_t length) {
    if (length)
        memmove(buffer->data, buffer->data + length, buffer->length -= length);
}

static void forget_given(Rowset *rowset) {
    FOR_EACH (column, rowset->columns) {
        drop_start(column->values, column->given_bytes);
        drop_start(column->sizes, rowset->given_count * sizeof(uint32_t));
        column->given_bytes = 0;
    }
    rowset->row_count -= rowset->given_count;
    rowset->given_count = 0;
}

static bool bit_at(const void *bits, size_t row) {
    return ((const uint8_t *)bits)[row / 8] >> row % 8 & 1;
}

static uint32_t null_mark(const struct ArrowArray *array, size_t row) {
    return array->null_count && !bit_at(array->buffers[0], row) ? NULL_MARK : 0;
}

static void *extend(Buffer *buffer, size_t length) {
    void *room = buffer_reserve(buffer, length);
    buffer->length += length;
    return room;
}

static void add_strings(Buffer *values, uint32_t *sizes, const struct ArrowArray *array) {
    const int64_t *offsets = array->buffers[1];
    const char *text = array->buffers[2];
    size_t count = (size_t)array->length;
    char *place = extend(values, (size_t)(offsets[count] - offsets[0]) + count * sizeof(uint32_t));
    for (size_t row = 0; row < count; row++) {
        uint32_t length = (uint32_t)(offsets[row + 1] - offsets[row]);
        memcpy(place, &(uint32_t){htobe32(length)}, sizeof length);
        if (length)
            memcpy(place + sizeof length, text + offsets[row], length);
        place += sizeof length + length;
        sizes[row] = (length + (uint32_t)sizeof length) | null_mark(array, row);
    }
}

// Inlined, so that there is a loop for each width.
static inline void add_numbers(RowsetColumn *column, uint32_t *sizes,
                               const struct ArrowArray *array, size_t width) {
    const char *values = array->buffers[1];
    bool has_bits = column->type->wire == THRIFT_BOOL;
    char *places = extend(column->values, (size_t)array->length * width);
    for (size_t row = 0; row < (size_t)array->length; row++) {
        uint64_t number = 0;
        sizes[row] = (uint32_t)width | null_mark(array, row);
        if (has_bits)
            number = bit_at(values, row);
        else
            memcpy(&number, values + row * width, width);
        number = sizes[row] & NULL_MARK ? 0 : htobe64(number << (64 - 8 * width));
        memcpy(places + row * width, &number, width);
    }
}

static void add_array(RowsetColumn *column, const struct ArrowArray *array) {
    uint32_t *sizes = extend(column->sizes, (size_t)array->length * sizeof *sizes);
    size_t width = width_of(column->type->wire);
    if (column->type->wire == THRIFT_STRING)
        add_strings(column->values, sizes, array);
    else if (width == sizeof(int64_t))
        add_numbers(column, sizes, array, sizeof(int64_t));
    else if (width == sizeof(int32_t))
        add_numbers(column, sizes, array, sizeof(int32_t));
    else
        add_numbers(column, sizes, array, width);
}

void rowset_add_arrow(Rowset *rowset, const struct ArrowArray *rows) {
    forget_given(rowset);
    for (size_t i = 0; i < rowset->columns.count; i++)
        add_array(&rowset->columns.items[i], rows->children[i]);
    rowset->row_count += (size_t)rows->length;
}

void rowset_add_row(Rowset *rowset, const char *const *cells) {
    FOR_EACH (column, rowset->columns) {
        const char *cell = *cells++;
        add_value(column, !cell, cell ? (uint64_t)strtoll(cell, NULL, 10) : 0,
                  bytes_of(cell ? cell : ""));
    }
    rowset->row_count++;
}

void rowset_clear(Rowset *rowset) {
    FOR_EACH (column, rowset->columns) {
        buffer_free(column->values);
        buffer_free(column->sizes);
        column->given_bytes = 0;
    }
    rowset->row_count = rowset->given_count = 0;
}

size_t rowset_waiting_bytes(const Rowset *rowset) {
    size_t total = 0;
    FOR_EACH (column, rowset->columns)
        total += column->values->length - column->given_bytes;
    return total;
}

static bool save_buffer(Buffer *buffer, FILE *file) {
    size_t length = buffer->length;
    buffer->length = 0;
    return fwrite(&length, sizeof length, 1, file) &&
           (!length || fwrite(buffer->data, length, 1, file));
}

bool rowset_save(Rowset *rowset, FILE *file) {
    forget_given(rowset);
    rowset->row_count = 0;
    FOR_EACH (column, rowset->columns) {
        if (!save_buffer(column->values, file) || !save_buffer(column->sizes, file))
            return false;
    }
    return true;
}

static bool load_buffer(Buffer *buffer, FILE *file) {
    size_t length;
    if (!fread(&length, sizeof length, 1, file) ||
        (length && !fread(buffer_reserve(buffer, length), length, 1, file)))
        return false;
    buffer->length += length;
    return true;
}

bool rowset_load(Rowset *rowset, FILE *file) {
    forget_given(rowset);
    FOR_EACH (column, rowset->columns) {
        if (!load_buffer(column->values, file) || !load_buffer(column->sizes, file))
            return false;
        rowset->row_count = column->sizes->length / sizeof(uint32_t);
    }
    return true;
}

static void write_qualifier(ThriftWriter *writer, const char *name, int value) {
    thrift_write_text(writer, THRIFT_ELEMENT, name);
    thrift_begin_struct(writer, THRIFT_ELEMENT);
    thrift_write_i32(writer, 1, value);
    thrift_end_struct(writer);
}

// As in Hive, a nested type is described only by its kind.
static void write_type(ThriftWriter *writer, const RowsetColumn *column) {
    int numbers[2];
    const ClientType *type = client_type_of(column->type_name, numbers);
    bool is_decimal = text_equal(type->name, "decimal");
    thrift_begin_list(writer, 1, THRIFT_STRUCT, 1);
    thrift_begin_struct(writer, THRIFT_ELEMENT);
    thrift_begin_struct(writer, 1);
    thrift_write_i32(writer, 1, type->id);
    if (numbers[0]) {
        thrift_begin_struct(writer, 2);
        thrift_begin_map(writer, 1, THRIFT_STRING, THRIFT_STRUCT, 1 + is_decimal);
        write_qualifier(writer, is_decimal ? "precision" : "characterMaximumLength", numbers[0]);
        if (is_decimal)
            write_qualifier(writer, "scale", numbers[1]);
        thrift_end_struct(writer);
    }
    thrift_end_struct(writer);
    thrift_end_struct(writer);
}

void rowset_write_schema(const Rowset *rowset, ThriftWriter *writer, int id) {
    thrift_begin_struct(writer, id);
    thrift_begin_list(writer, 1, THRIFT_STRUCT, rowset->columns.count);
    FOR_EACH (column, rowset->columns) {
        thrift_begin_struct(writer, THRIFT_ELEMENT);
        thrift_write_text(writer, 1, column->name);
        thrift_begin_struct(writer, 2);
        write_type(writer, column);
        thrift_end_struct(writer);
        thrift_write_i32(writer, 3, column - rowset->columns.items + 1);
        thrift_end_struct(writer);
    }
    thrift_end_struct(writer);
}

static void write_column(RowsetColumn *column, size_t first, size_t count, ThriftWriter *writer) {
    const uint32_t *sizes = (const uint32_t *)buffer_bytes(column->sizes).data + first;
    Buffer nulls = {0};
    size_t length = 0;
    memset(buffer_reserve(&nulls, count / 8 + 1), 0, count / 8 + 1);
    for (size_t row = 0; row < count; row++) {
        length += sizes[row] & ~NULL_MARK;
        if (sizes[row] & NULL_MARK) {
            nulls.data[row / 8] = (char)(nulls.data[row / 8] | 1 << row % 8);
            // Clients look at each of these bits, so those after the last NULL are left out.
            nulls.length = row / 8 + 1;
        }
    }
    thrift_begin_struct(writer, THRIFT_ELEMENT);
    thrift_begin_struct(writer, column->type->field);
    thrift_begin_list(writer, 1, column->type->wire, count);
    buffer_append(writer->buffer,
                  (Bytes){buffer_bytes(column->values).data + column->given_bytes, length});
    thrift_write_bytes(writer, 2, buffer_bytes(&nulls));
    thrift_end_struct(writer);
    thrift_end_struct(writer);
    column->given_bytes += length;
    buffer_free(&nulls);
}

void rowset_write_rows(Rowset *rowset, size_t count, ThriftWriter *writer, int id) {
    count = min_size(count, rowset_waiting(rowset));
    thrift_begin_struct(writer, id);
    thrift_write_i64(writer, 1, 0);
    thrift_begin_list(writer, 2, THRIFT_STRUCT, 0);
    thrift_begin_list(writer, 3, THRIFT_STRUCT, rowset->columns.count);
    FOR_EACH (column, rowset->columns)
        write_column(column, rowset->given_count, count, writer);
    thrift_end_struct(writer);
    rowset->given_count += count;
}
