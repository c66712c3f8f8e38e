#include "types/arrow_import.h"

#include "types/calendar.h"

#include <stdlib.h>

typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArray ArrowArray;

enum {
    DEEPEST_TYPE = 100
};

// A format that starts so holds integers of `width` bytes, each of `unit` times the Hive type's.
static const struct Plain {
    const char *format;
    TypeKind kind;
    uint8_t width;
    bool is_unsigned;
    int64_t unit;
} plain_formats[] = {
    {"c", TYPE_TINYINT, 1, false, 1},
    {"C", TYPE_SMALLINT, 1, true, 1},
    {"s", TYPE_SMALLINT, 2, false, 1},
    {"S", TYPE_INT, 2, true, 1},
    {"i", TYPE_INT, 4, false, 1},
    {"I", TYPE_BIGINT, 4, true, 1},
    {"l", TYPE_BIGINT, 8, false, 1},
    {"L", TYPE_DECIMAL, 8, true, 1},
    {"d:", TYPE_DECIMAL, 16, false, 1},
    {"tdD", TYPE_DATE, 4, false, 1},
    {"tiM", TYPE_INTERVAL_YEAR_MONTH, 4, false, 1},
    {"tss:", TYPE_TIMESTAMP, 8, false, NANOSECONDS_PER_SECOND},
    {"tsm:", TYPE_TIMESTAMP, 8, false, 1000000},
    {"tsu:", TYPE_TIMESTAMP, 8, false, 1000},
    {"tsn:", TYPE_TIMESTAMP, 8, false, 1},
    {"tDs", TYPE_INTERVAL_DAY_TIME, 8, false, NANOSECONDS_PER_SECOND},
    {"tDm", TYPE_INTERVAL_DAY_TIME, 8, false, 1000000},
    {"tDu", TYPE_INTERVAL_DAY_TIME, 8, false, 1000},
    {"tDn", TYPE_INTERVAL_DAY_TIME, 8, false, 1},
    {"f", TYPE_FLOAT, 4, false, 0},
    {"g", TYPE_DOUBLE, 8, false, 0},
    {"b", TYPE_BOOLEAN, 0, false, 0},
    {"n", TYPE_VOID, 0, false, 0},
    {"u", TYPE_STRING, 4, false, 0},
    {"U", TYPE_STRING, 8, false, 0},
    {"vu", TYPE_STRING, 0, false, 0},
    {"z", TYPE_BINARY, 4, false, 0},
    {"Z", TYPE_BINARY, 8, false, 0},
    {"vz", TYPE_BINARY, 0, false, 0},
    {"+l", TYPE_ARRAY, 4, false, 0},
    {"+L", TYPE_ARRAY, 8, false, 0},
    {"+m", TYPE_MAP, 4, false, 0},
    {"+s", TYPE_STRUCT, 0, false, 0},
};
typedef struct Plain Plain;

static const Plain *find_plain(const char *format) {
    for (size_t i = 0; i < COUNT_OF(plain_formats); i++) {
        if (bytes_start_with(bytes_of(format), bytes_of(plain_formats[i].format)))
            return &plain_formats[i];
    }
    return NULL;
}

// "d:precision,scale", of 128 bits.
static const Type *decimal_type(const char *format, Arena *arena) {
    if (format[0] == 'L')
        return type_decimal(arena, 20, 0);
    char *rest;
    long precision = strtol(format + strlen("d:"), &rest, 10);
    long scale = *rest ? strtol(rest + 1, &rest, 10) : -1;
    bool fits = scale >= 0 && scale <= precision && precision <= DECIMAL_MAX_PRECISION &&
                (!*rest || text_equal(rest, ",128"));
    return fits ? type_decimal(arena, (int)precision, (int)scale) : NULL;
}

static const Type *import_type(const ArrowSchema *schema, size_t depth, Arena *arena,
                               Error *error) {
    if (schema->dictionary)
        return import_type(schema->dictionary, depth + 1, arena, error);
    const Plain *plain = depth < DEEPEST_TYPE ? find_plain(schema->format) : NULL;
    FieldList children = {0};
    for (int64_t i = 0; plain && i < schema->n_children; i++) {
        const char *name = schema->children[i]->name;
        LIST_PUSH(arena, children,
                  {.name = arena_copy_lower(arena, bytes_of(name ? name : "")),
                   .type = import_type(schema->children[i], depth + 1, arena, error)});
        if (!LIST_LAST(children).type)
            return NULL;
    }
    const Type *type = NULL;
    if (plain && plain->kind == TYPE_DECIMAL)
        type = decimal_type(schema->format, arena);
    else if (plain && plain->kind == TYPE_STRUCT)
        type = type_struct(arena, children);
    else if (plain && plain->kind == TYPE_ARRAY && children.count)
        type = type_array(arena, children.items[0].type);
    else if (plain && plain->kind == TYPE_MAP && children.count)
        type = type_map(arena, type_child(children.items[0].type, 0),
                        type_child(children.items[0].type, 1));
    else if (plain && plain->kind < TYPE_ARRAY)
        type = type_of(plain->kind == TYPE_TIMESTAMP && schema->format[strlen("tss:")]
                           ? TYPE_TIMESTAMP_LOCAL
                           : plain->kind);
    if (!type)
        error_format(error, "Hive has no type for \"%s\", whose Arrow format is \"%s\"",
                     schema->name ? schema->name : "", schema->format);
    return type;
}

const Type *arrow_import_type(const ArrowSchema *schema, Arena *arena, Error *error) {
    return import_type(schema, 0, arena, error);
}

static bool bit_at(const void *bits, size_t place) {
    return ((const uint8_t *)bits)[place / 8] >> place % 8 & 1;
}

static Int128 number_at(const Plain *plain, const ArrowArray *array, size_t place) {
    const Column view = {.type = &(Type){.width_bytes = plain->width},
                         .values = (void *)array->buffers[1]};
    Int128 value = column_integer(&view, place);
    return plain->is_unsigned && value < 0 ? value + ((Int128)1 << 8 * plain->width) : value;
}

static Bytes string_at(const Plain *plain, const ArrowArray *array, size_t place) {
    if (plain->width) {
        const char *data = array->buffers[2];
        return bytes_between(data + number_at(plain, array, place),
                             data + number_at(plain, array, place + 1));
    }
    // A view: a length, then the bytes or else a prefix, a buffer's number and an offset there.
    const uint32_t *view = (const uint32_t *)array->buffers[1] + 4 * place;
    return (Bytes){view[0] <= STRING_INLINE_BYTES
                       ? (const char *)(view + 1)
                       : (const char *)array->buffers[2 + view[2]] + view[3],
                   view[0]};
}

typedef LIST(uint32_t) Places;

static void set_value(const Plain *plain, const ArrowArray *array, size_t place, Column *column,
                      size_t row) {
    if (plain->unit)
        column_set_integer(column, row, number_at(plain, array, place) * plain->unit);
    else if (plain->kind == TYPE_BOOLEAN)
        column_set_integer(column, row, bit_at(array->buffers[1], place));
    else if (column->type->layout == LAYOUT_STRING)
        column_set_bytes(column, row, string_at(plain, array, place));
    else if (column->type->layout == LAYOUT_REAL)
        memcpy((char *)column->values + row * plain->width,
               (const char *)array->buffers[1] + place * plain->width, plain->width);
}

static void import_lists(const ArrowSchema *schema, const ArrowArray *array, size_t first,
                         Selection rows, Column *column) {
    const Plain *plain = find_plain(schema->format);
    Places elements = {0};
    size_t start = rows.count ? (size_t)number_at(plain, array, first) : 0;
    FOR_EACH_VALID_ROW (row, column) {
        size_t place = first + selection_row(rows, row);
        size_t offset = elements.count;
        for (Int128 i = number_at(plain, array, place); i < number_at(plain, array, place + 1); i++)
            LIST_PUSH(column->arena, elements, (uint32_t)(i - start));
        ((ListEntry *)column->values)[row] = (ListEntry){offset, elements.count - offset};
    }
    column->children[0] =
        arrow_import_rows(schema->children[0], array->children[0], type_child(column->type, 0),
                          start, (Selection){elements.items, elements.count}, column->arena);
}

static Column *import_dictionary(const ArrowSchema *schema, const ArrowArray *array, size_t first,
                                 Selection rows, Column *nulls) {
    const Plain *plain = find_plain(schema->format);
    Places valid = {0};
    Places entries = {0};
    FOR_EACH_VALID_ROW (row, nulls) {
        LIST_PUSH(nulls->arena, valid, (uint32_t)row);
        LIST_PUSH(nulls->arena, entries,
                  (uint32_t)number_at(plain, array, first + selection_row(rows, row)));
    }
    column_scatter_shared(nulls, (Selection){valid.items, valid.count},
                          arrow_import_rows(schema->dictionary, array->dictionary, nulls->type, 0,
                                            (Selection){entries.items, entries.count},
                                            nulls->arena));
    return nulls;
}

Column *arrow_import_rows(const ArrowSchema *schema, const ArrowArray *array, const Type *type,
                          size_t first, Selection rows, Arena *arena) {
    if (type->kind == TYPE_VOID)
        return column_of_nulls(arena, type, rows.count);
    Column *column = column_create(arena, type, rows.count);
    first += (size_t)array->offset;
    for (size_t row = 0; array->null_count && array->buffers[0] && row < rows.count; row++) {
        if (!bit_at(array->buffers[0], first + selection_row(rows, row)))
            column_set_null(column, row);
    }
    if (schema->dictionary)
        return import_dictionary(schema, array, first, rows, column);
    if (type->layout == LAYOUT_LIST)
        import_lists(schema, array, first, rows, column);
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->children.count; i++)
        column->children[i] = arrow_import_rows(schema->children[i], array->children[i],
                                                type_child(type, i), first, rows, arena);
    const Plain *plain = find_plain(schema->format);
    for (size_t row = 0; !type_is_nested(type) && row < rows.count; row++) {
        if (!column_is_null(column, row))
            set_value(plain, array, first + selection_row(rows, row), column, row);
    }
    return column;
}
