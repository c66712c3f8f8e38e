// Each node has an arena of its own, since a consumer may move a child out and keep it longer.
#include "types/arrow.h"

#include "types/calendar.h"

#include <utf8proc.h>

typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArray ArrowArray;

typedef struct Export {
    bool in_nanoseconds;
    Arena *scratch;
    Error *error;
} Export;

static const char *format_of(Arena *arena, const Type *type, bool in_nanoseconds) {
    static const char *const formats[TYPE_KIND_COUNT] = {
        [TYPE_VOID] = "n",
        [TYPE_BOOLEAN] = "b",
        [TYPE_TINYINT] = "c",
        [TYPE_SMALLINT] = "s",
        [TYPE_INT] = "i",
        [TYPE_BIGINT] = "l",
        [TYPE_FLOAT] = "f",
        [TYPE_DOUBLE] = "g",
        [TYPE_STRING] = "U",
        [TYPE_VARCHAR] = "U",
        [TYPE_CHAR] = "U",
        [TYPE_BINARY] = "Z",
        [TYPE_DATE] = "tdD",
        [TYPE_INTERVAL_YEAR_MONTH] = "tiM",
        [TYPE_INTERVAL_DAY_TIME] = "tin",
        [TYPE_ARRAY] = "+L",
        [TYPE_MAP] = "+m",
        [TYPE_STRUCT] = "+s",
        [TYPE_UNION] = "+s",
    };
    if (type->kind == TYPE_DECIMAL)
        return arena_format(arena, "d:%d,%d", type->precision, type->scale);
    if (type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_LOCAL)
        return arena_format(arena, "ts%c:%s", in_nanoseconds ? 'n' : 'u',
                            type->kind == TYPE_TIMESTAMP ? "" : "UTC");
    return formats[type->kind];
}

static const char *child_name(Arena *arena, const Type *type, size_t index) {
    if (type->kind == TYPE_UNION)
        return index ? arena_format(arena, "field%zu", index - 1) : "tag";
    if (type->kind == TYPE_STRUCT)
        return type->children.items[index].name;
    return type->kind == TYPE_MAP ? "entries" : "item";
}

static void release_schema(ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    arena_destroy(schema->private_data);
}

static void export_type(const Type *type, const char *name, bool in_nanoseconds,
                        ArrowSchema *schema) {
    Arena *arena = arena_create();
    size_t count = type->children.count;
    ArrowSchema **children = ARENA_ARRAY(arena, ArrowSchema *, count);
    for (size_t i = 0; i < count; i++) {
        children[i] = ARENA_NEW(arena, ArrowSchema);
        export_type(type_child(type, i), child_name(arena, type, i), in_nanoseconds, children[i]);
    }
    if (type->kind == TYPE_MAP && count && children[0]->n_children)
        children[0]->flags = children[0]->children[0]->flags = 0;
    *schema = (ArrowSchema){.format = format_of(arena, type, in_nanoseconds),
                            .name = arena_copy_text(arena, bytes_of(name)),
                            .flags = ARROW_FLAG_NULLABLE,
                            .n_children = (int64_t)count,
                            .children = children,
                            .release = release_schema,
                            .private_data = arena};
}

void arrow_export_schema(FieldList fields, bool in_nanoseconds, ArrowSchema *schema) {
    export_type(&(Type){.kind = TYPE_STRUCT, .children = fields}, "", in_nanoseconds, schema);
    schema->flags = 0;
}

static void release_array(ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    array->release = NULL;
    arena_destroy(array->private_data);
}

// With its buffer of validity bits, which may stay NULL.
static Arena *start_array(ArrowArray *array, size_t length, size_t child_count) {
    Arena *arena = arena_create();
    *array = (ArrowArray){.length = (int64_t)length,
                          .n_buffers = 1,
                          .buffers = ARENA_ARRAY(arena, const void *, 3),
                          .n_children = (int64_t)child_count,
                          .children = ARENA_ARRAY(arena, ArrowArray *, child_count),
                          .release = release_array,
                          .private_data = arena};
    for (size_t i = 0; i < child_count; i++)
        array->children[i] = ARENA_NEW(arena, ArrowArray);
    return arena;
}

static void *add_buffer(ArrowArray *array, size_t size) {
    void *buffer = arena_allocate_zeroed(array->private_data, size);
    array->buffers[array->n_buffers++] = buffer;
    return buffer;
}

// As in Hive, each byte that is not UTF-8 becomes U+FFFD.
static void append_utf8(Buffer *buffer, Bytes text) {
    size_t valid = 0;
    while (valid < text.length) {
        int32_t code;
        utf8proc_ssize_t length =
            (uint8_t)text.data[valid] < 0x80
                ? 1
                : utf8proc_iterate((const uint8_t *)text.data + valid,
                                   (utf8proc_ssize_t)(text.length - valid), &code);
        if (length > 0) {
            valid += (size_t)length;
            continue;
        }
        buffer_append(buffer, (Bytes){text.data, valid});
        buffer_append_text(buffer, "\xEF\xBF\xBD");
        text = bytes_after(text, valid + 1);
        valid = 0;
    }
    buffer_append(buffer, text);
}

static void export_strings(const Column *column, ArrowArray *array) {
    int64_t *offsets = add_buffer(array, (column->count + 1) * sizeof *offsets);
    Buffer *bytes = buffer_create(array->private_data);
    for (size_t row = 0; row < column->count; row++) {
        if (!column_is_null(column, row))
            (column->type->kind == TYPE_BINARY ? buffer_append
                                               : append_utf8)(bytes, column_bytes(column, row));
        offsets[row + 1] = (int64_t)bytes->length;
    }
    array->buffers[array->n_buffers++] = buffer_text(bytes);
}

static bool export_timestamps(const Export *export, const Column *column, ArrowArray *array) {
    int64_t *values = add_buffer(array, column->count * sizeof *values);
    int unit = export->in_nanoseconds ? 1 : 1000;
    FOR_EACH_VALID_ROW (row, column) {
        Int128 nanoseconds = column_integer(column, row);
        values[row] = (int64_t)(nanoseconds / unit);
        if ((Int128)values[row] * unit == nanoseconds)
            continue;
        error_format(export->error, "a timestamp does not fit Arrow's %s",
                     export->in_nanoseconds ? "nanoseconds, which span the years 1678 to 2261"
                                            : "microseconds");
        return error_hint(export->error,
                          "fetch timestamps in the other unit, or cast them to strings.");
    }
    return true;
}

static void export_day_times(const Column *column, ArrowArray *array) {
    struct {
        int32_t months;
        int32_t days;
        int64_t nanoseconds;
    } *values = add_buffer(array, column->count * sizeof *values);
    FOR_EACH_VALID_ROW (row, column) {
        values[row].days = (int32_t)(column_integer(column, row) / NANOSECONDS_PER_DAY);
        values[row].nanoseconds = (int64_t)(column_integer(column, row) % NANOSECONDS_PER_DAY);
    }
}

static void export_numbers(const Column *column, ArrowArray *array) {
    if (column->type->kind == TYPE_BOOLEAN) {
        uint8_t *bits = add_buffer(array, validity_words(column->count) * sizeof(uint64_t));
        FOR_EACH_VALID_ROW (row, column)
            bits[row / 8] |= (uint8_t)((column_integer(column, row) != 0) << row % 8);
    } else if (column->type->kind == TYPE_DECIMAL) {
        Int128 *values = add_buffer(array, column->count * sizeof *values);
        FOR_EACH_VALID_ROW (row, column)
            values[row] = column_integer(column, row);
    } else {
        size_t size = column->count * column->type->width_bytes;
        array->buffers[array->n_buffers++] =
            arena_copy_bytes(array->private_data, (Bytes){size ? column->values : "", size}).data;
    }
}

static bool export_column(const Export *export, const Column *column, ArrowArray *array);

// A column's lists may lie anywhere in its child, and Arrow's follow one another.
static bool export_lists(const Export *export, const Column *column, ArrowArray *array) {
    bool is_map = column->type->kind == TYPE_MAP;
    void *offsets = add_buffer(array, (column->count + 1) * sizeof(int64_t));
    LIST(uint32_t) elements = {0};
    for (size_t row = 0; row < column->count; row++) {
        ListEntry list = column_is_null(column, row) ? (ListEntry){0} : column_list(column, row);
        if (list.offset + list.length > INT32_MAX || elements.count + list.length > INT32_MAX)
            return error_set(export->error, "a batch has more than %d elements of arrays or maps",
                             INT32_MAX);
        for (size_t i = 0; i < list.length; i++)
            LIST_PUSH(export->scratch, elements, (uint32_t)(list.offset + i));
        if (is_map)
            ((int32_t *)offsets)[row + 1] = (int32_t)elements.count;
        else
            ((int64_t *)offsets)[row + 1] = (int64_t)elements.count;
    }
    ArrowArray *child = array->children[0];
    if (!export_column(export,
                       column_gather(export->scratch, column->children[0],
                                     (Selection){elements.items, elements.count}),
                       child))
        return false;
    return !is_map || !child->children[0]->null_count ||
           error_set(export->error, "a map has a NULL key, which Arrow's maps cannot");
}

static bool export_values(const Export *export, const Column *column, ArrowArray *array) {
    TypeKind kind = column->type->kind;
    if (kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMP_LOCAL)
        return export_timestamps(export, column, array);
    if (column->type->layout == LAYOUT_LIST)
        return export_lists(export, column, array);
    if (column->type->layout == LAYOUT_STRING)
        export_strings(column, array);
    else if (kind == TYPE_INTERVAL_DAY_TIME)
        export_day_times(column, array);
    else if (column->type->layout != LAYOUT_STRUCT)
        export_numbers(column, array);
    for (size_t i = 0; i < column->type->children.count; i++)
        if (!export_column(export, column_field(export->scratch, column, i), array->children[i]))
            return false;
    return true;
}

static bool export_column(const Export *export, const Column *column, ArrowArray *array) {
    Arena *arena = start_array(array, column->count, column->type->children.count);
    if (column->type->kind == TYPE_VOID) {
        array->n_buffers = 0;
        array->null_count = array->length;
        return true;
    }
    for (size_t row = 0; column->validity && row < column->count; row++)
        array->null_count += column_is_null(column, row);
    if (array->null_count)
        array->buffers[0] =
            arena_copy(arena, column->validity, validity_words(column->count) * sizeof(uint64_t));
    return export_values(export, column, array);
}

bool arrow_export_batch(const Batch *batch, bool in_nanoseconds, ArrowArray *array, Error *error) {
    Export export = {in_nanoseconds, arena_create(), error};
    bool exported = true;
    start_array(array, batch->row_count, batch->column_count);
    for (size_t i = 0; exported && i < batch->column_count; i++) {
        const Column *flat = column_flatten(export.scratch, batch->columns[i]);
        exported =
            export_column(&export, column_view(export.scratch, flat, flat->type, batch->row_count),
                          array->children[i]);
    }
    arena_destroy(export.scratch);
    if (!exported)
        release_array(array);
    return exported;
}
