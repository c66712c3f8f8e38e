// LazyBinarySerDe, whose records are structs, and LazyBinaryColumnarSerDe, whose cells are values.
#include "serde/builtins.h"
#include "serde/lazy_binary.h"
#include "types/text_format.h"

// An empty cell is NULL, so this byte, which no UTF-8 text is, stands for an empty STRING.
#define EMPTY_STRING_CELL "\xBF"

// How far a record's fields have been passed, so that the next column need not start over.
typedef struct Cursor {
    uint32_t field;
    uint32_t offset;
    uint8_t flags;
} Cursor;

typedef struct LazyBinary {
    const RowSchema *schema;
    Cursor cursors[BATCH_ROWS];
} LazyBinary;

static void *open_serde(const RowSchema *schema, Arena *arena, UNUSED Error *error) {
    LazyBinary *serde = ARENA_NEW(arena, LazyBinary);
    serde->schema = schema;
    return serde;
}

static bool start_batch(void *opaque, Records *records, UNUSED Error *error) {
    memset(((LazyBinary *)opaque)->cursors, 0, records->count * sizeof(Cursor));
    return true;
}

// Moves the reader to a field, and says whether that has a value.
static bool find_field(const FieldList *fields, size_t wanted, Cursor *cursor, WireReader *reader) {
    if (cursor->field > wanted)
        *cursor = (Cursor){0};
    reader->offset = cursor->offset;
    uint8_t flags = cursor->flags;
    for (size_t field = cursor->field;; field++, flags >>= 1) {
        if (field == wanted)
            *cursor = (Cursor){(uint32_t)field, (uint32_t)reader->offset, flags};
        if (field % 8 == 0 && wire_remaining(reader))
            flags = (uint8_t)wire_read_big_endian(reader, 1);
        if (field == wanted)
            return flags & 1;
        if (flags & 1)
            lazy_binary_skip(reader, fields->items[field].type);
    }
}

static const Column *refuse(const Field *field, Error *error) {
    error_set(error, "a value of column \"%s\" is corrupt, or was written as another type",
              field->name);
    return NULL;
}

static const Column *read_column(void *opaque, const Records *records, size_t column,
                                 Selection rows, Arena *arena, Error *error) {
    LazyBinary *serde = opaque;
    const FieldList *fields = &serde->schema->columns;
    Column *values = column_create(arena, fields->items[column].type, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = selection_row(rows, i);
        WireReader reader = {.bytes = records_bytes(records, row)};
        if (find_field(fields, column, &serde->cursors[row], &reader))
            lazy_binary_decode(&reader, values, i, false);
        else
            column_set_null(values, i);
        if (reader.failed)
            return refuse(&fields->items[column], error);
    }
    return values;
}

static bool write_record(void *opaque, const Batch *batch, size_t row, RecordSink sink,
                         UNUSED Error *error) {
    lazy_binary_encode_fields(sink.buffer, batch->columns,
                              ((LazyBinary *)opaque)->schema->columns.count, row);
    return true;
}

const Serde lazy_binary_serde = {
    .name = "LazyBinarySerDe",
    .is_binary = true,
    .open = open_serde,
    .start_batch = start_batch,
    .read_column = read_column,
    .write_record = write_record,
};

// The usual cells of the usual types, from padded data. False leaves the cell to the whole rule.
static inline __attribute__((always_inline)) bool read_usual_cell(TypeKind kind, Bytes cell,
                                                                  void *values, size_t row) {
    uint64_t word;
    if (kind == TYPE_STRING) {
        ((StringView *)values)[row] = string_view_of_padded(cell.data, cell.length);
        return cell.length > 1 || (cell.length && cell.data[0] != EMPTY_STRING_CELL[0]);
    }
    if (kind == TYPE_DOUBLE) {
        memcpy(&word, cell.data, sizeof word);
        real_set_bits(values, sizeof word, row, __builtin_bswap64(word));
        return cell.length == sizeof word;
    }
    int64_t first = (int64_t)((uint8_t)cell.data[0] ^ 0x80) - 0x80;
    uint64_t is_long = -(uint64_t)(first < -112);
    uint64_t width = (uint64_t)(-112 - first) & is_long; // more than 8 for a negative number
    memcpy(&word, cell.data + 1, sizeof word);
    word = (__builtin_bswap64(word) >> (-8 * width & 63) & is_long) | ((uint64_t)first & ~is_long);
    if (kind == TYPE_BIGINT)
        ((uint64_t *)values)[row] = word;
    else
        ((uint32_t *)values)[row] = (uint32_t)word;
    return cell.length == width + 1 && width <= (kind == TYPE_BIGINT ? 8 : 3);
}

static bool read_any_cell(Bytes cell, Column *values, size_t row) {
    WireReader reader = {.bytes = cell};
    if (!cell.length)
        column_set_null(values, row);
    else if (type_is_text(values->type) && bytes_equal(cell, bytes_of(EMPTY_STRING_CELL)))
        column_set_bytes(values, row, bytes_of(""));
    else
        lazy_binary_decode(&reader, values, row, true);
    return !reader.failed;
}

// Gives each usual kind a loop of its own. With TYPE_VOID, no cell is usual.
#define RETURN_FOR_KIND(function, column, ...)     \
    switch ((column)->type->kind) {                \
    case TYPE_STRING:                              \
        return function(TYPE_STRING, __VA_ARGS__); \
    case TYPE_DOUBLE:                              \
        return function(TYPE_DOUBLE, __VA_ARGS__); \
    case TYPE_BIGINT:                              \
        return function(TYPE_BIGINT, __VA_ARGS__); \
    case TYPE_INT:                                 \
    case TYPE_DATE:                                \
        return function(TYPE_INT, __VA_ARGS__);    \
    default:                                       \
        return function(TYPE_VOID, __VA_ARGS__);   \
    }

static inline __attribute__((always_inline)) bool read_cells_as(TypeKind kind, const char *data,
                                                                const Span *cells, Column *column) {
    void *values = column->values;
    for (size_t row = 0, count = column->count; row < count; row++) {
        Bytes cell = span_bytes(data, cells[row]);
        if ((kind == TYPE_VOID || !read_usual_cell(kind, cell, values, row)) &&
            !read_any_cell(cell, column, row))
            return false;
    }
    return true;
}

static bool fill_from_cells(const char *data, const Span *cells, Column *column) {
    RETURN_FOR_KIND(read_cells_as, column, data, cells, column)
}

static const Column *read_cells(void *opaque, const char *data, Span *cells, size_t count,
                                size_t column, Arena *arena, Error *error) {
    const Field *field = &((LazyBinary *)opaque)->schema->columns.items[column];
    Column *values = column_create(arena, field->type, count);
    return fill_from_cells(data, cells, values) ? values : refuse(field, error);
}

static bool write_any_cell(const Column *column, size_t row, Buffer *buffer, Error *error) {
    if (column_is_null(column, row))
        return true;
    size_t start = buffer->length;
    lazy_binary_encode(buffer, column, row, true);
    Bytes cell = bytes_after(buffer_bytes(buffer), start);
    bool is_text = type_is_text(column->type);
    if (is_text ? bytes_equal(cell, bytes_of(EMPTY_STRING_CELL)) : !cell.length) {
        error_set(error, "LazyBinaryColumnarSerDe cannot hold %s",
                  is_text ? "a string of the one byte 0xBF" : "an empty BINARY value");
        return error_hint(error, "use ColumnarSerDe, or another format.");
    }
    if (!cell.length)
        buffer_append_text(buffer, EMPTY_STRING_CELL);
    return true;
}

// False leaves the cell to the whole rule.
static inline __attribute__((always_inline)) bool
write_usual_cell(TypeKind kind, const void *values, size_t row, Buffer *cells) {
    if (kind == TYPE_STRING) {
        const StringView *view = (const StringView *)values + row;
        if (view->length > 1)
            text_append_view(cells, view);
        return view->length > 1;
    }
    if (kind == TYPE_DOUBLE)
        wire_write_big_endian(cells, real_bits(values, sizeof(double), row), sizeof(double));
    else
        wire_write_vlong(cells, kind == TYPE_BIGINT ? ((const int64_t *)values)[row]
                                                    : ((const int32_t *)values)[row]);
    return true;
}

static inline __attribute__((always_inline)) bool write_cells_as(TypeKind kind,
                                                                 const Column *column,
                                                                 Selection rows, Buffer *cells,
                                                                 size_t *ends, Error *error) {
    for (size_t i = 0; i < rows.count; ends[i++] = cells->length) {
        size_t row = selection_row(rows, i);
        bool is_written = kind != TYPE_VOID && !column_is_null(column, row) &&
                          write_usual_cell(kind, column->values, row, cells);
        if (!is_written && !write_any_cell(column, row, cells, error))
            return false;
    }
    return true;
}

static bool write_cells(UNUSED void *opaque, const Column *column, Selection rows, Buffer *cells,
                        size_t *ends, Error *error) {
    RETURN_FOR_KIND(write_cells_as, column, column, rows, cells, ends, error)
}

const Serde lazy_binary_columnar_serde = {
    .name = "LazyBinaryColumnarSerDe",
    .only_format = "RCFILE",
    .is_binary = true,
    .open = open_serde,
    .read_cells = read_cells,
    .write_cells = write_cells,
};
