#include "engine/vectors.h"

typedef struct Primitive {
    const char *name;
    DUCKDB_V2_LOGICAL_TYPE_ID id;
} Primitive;

static Primitive primitive_of(const Type *type) {
    if (type->kind <= TYPE_BOOLEAN)
        return (Primitive){"BOOLEAN", DUCKDB_V2_LOGICAL_TYPE_ID_BOOLEAN};
    if (type->kind == TYPE_FLOAT)
        return (Primitive){"FLOAT", DUCKDB_V2_LOGICAL_TYPE_ID_FLOAT};
    if (type->kind == TYPE_DOUBLE)
        return (Primitive){"DOUBLE", DUCKDB_V2_LOGICAL_TYPE_ID_DOUBLE};
    if (type->layout == LAYOUT_STRING)
        return (Primitive){"BLOB", DUCKDB_V2_LOGICAL_TYPE_ID_BLOB};
    switch (type->width_bytes) {
    case 1:
        return (Primitive){"TINYINT", DUCKDB_V2_LOGICAL_TYPE_ID_TINYINT};
    case 2:
        return (Primitive){"SMALLINT", DUCKDB_V2_LOGICAL_TYPE_ID_SMALLINT};
    case 4:
        return (Primitive){"INTEGER", DUCKDB_V2_LOGICAL_TYPE_ID_INTEGER};
    case 8:
        return (Primitive){"BIGINT", DUCKDB_V2_LOGICAL_TYPE_ID_BIGINT};
    default:
        return (Primitive){"HUGEINT", DUCKDB_V2_LOGICAL_TYPE_ID_HUGEINT};
    }
}

void engine_append_type(Buffer *sql, const Type *type) {
    if (type->layout == LAYOUT_LIST) {
        engine_append_type(sql, type_child(type, 0));
        buffer_append_text(sql, "[]");
    } else if (type->layout == LAYOUT_STRUCT) {
        for (size_t i = 0; i < type->children.count; i++) {
            buffer_format(sql, "%sf%zu ", i ? ", " : "STRUCT(", i);
            engine_append_type(sql, type_child(type, i));
        }
        // The engine has no struct without fields.
        buffer_append_text(sql, type->children.count ? ")" : "BOOLEAN");
    } else {
        buffer_append_text(sql, primitive_of(type).name);
    }
}

duckdb_v2_logical_type_handle engine_type(duckdb_v2_context_handle context, const Type *type) {
    // In a callback, any other factory deadlocks.
    duckdb_v2_factory_handle factory = NULL;
    duckdb_v2_logical_type_handle result = NULL;
    duckdb.context_get_factory(context, &factory, NULL);
    if (!type_is_nested(type)) {
        duckdb.factory_create_type_from_id(factory, primitive_of(type).id, NULL, NULL, 0, &result,
                                           NULL);
        return result;
    }
    Buffer name = {0};
    engine_append_type(&name, type);
    duckdb.factory_create_type_from_text(factory, DUCKDB_TEXT(buffer_text(&name)), &result, NULL);
    buffer_free(&name);
    return result;
}

static bool read_into(Column *column, duckdb_v2_vector_handle vector) {
    duckdb_v2_vector_view view;
    if (duckdb.vector_flatten(vector, NULL) || duckdb.vector_get_view(vector, &view, NULL))
        return false;
    const Type *type = column->type;
    column->values = (void *)view.data;
    column->validity = (uint64_t *)view.validity;
    column->children = ARENA_ARRAY(column->arena, Column *, type->children.count);
    for (size_t i = 0; i < type->children.count; i++) {
        duckdb_v2_vector_handle child;
        idx_t count = column->count;
        if (duckdb.vector_get_child(vector, i, &child, NULL) ||
            (type->layout == LAYOUT_LIST && duckdb.vector_get_size(child, &count, NULL)))
            return false;
        column->children[i] = ARENA_MAKE(column->arena, Column, .type = type_child(type, i),
                                         .count = count, .capacity = count, .arena = column->arena);
        if (!read_into(column->children[i], child))
            return false;
    }
    return true;
}

const Column *vector_read(Arena *arena, duckdb_v2_vector_handle vector, const Type *type,
                          size_t row_count, Error *error) {
    Column *column = ARENA_MAKE(arena, Column, .type = type, .count = row_count,
                                .capacity = row_count, .arena = arena);
    if (read_into(column, vector))
        return column;
    error_set(error, "cannot read a column of type %s from the engine", type_name(arena, type));
    return NULL;
}

static bool write_nulls(duckdb_v2_vector_handle vector, size_t first_row, const Column *column) {
    uint64_t *validity = NULL;
    for (size_t row = 0; column->validity && row < column->count; row++) {
        if (!column_is_null(column, row))
            continue;
        if (!validity && duckdb.vector_flat_get_validity_mutable(vector, &validity, NULL))
            return false;
        validity[(first_row + row) / 64] &= ~(UINT64_C(1) << (first_row + row) % 64);
    }
    return true;
}

// The engine may keep a vector for longer than its source lasts.
static bool own_strings(duckdb_v2_vector_handle vector, StringView *views, const Column *column) {
    size_t size = 0;
    for (size_t row = 0; row < column->count; row++) {
        if (column_is_null(column, row))
            views[row] = (StringView){0};
        size += views[row].length > STRING_INLINE_BYTES ? views[row].length : 0;
    }
    if (!size)
        return true;
    duckdb_v2_arena_handle heap;
    uint8_t *next;
    if (duckdb.vector_get_arena(vector, &heap, NULL) ||
        duckdb.arena_allocate(heap, size, &next, NULL))
        return false;
    for (size_t row = 0; row < column->count; row++) {
        if (views[row].length <= STRING_INLINE_BYTES)
            continue;
        views[row].outside.data = memcpy(next, views[row].outside.data, views[row].length);
        next += views[row].length;
    }
    return true;
}

static bool write_from(Arena *arena, duckdb_v2_vector_handle vector, size_t first_row,
                       const Column *column);

static bool write_elements(Arena *arena, duckdb_v2_vector_handle vector, ListEntry *entries,
                           const Column *column) {
    duckdb_v2_vector_handle child;
    idx_t earlier_count;
    if (duckdb.vector_get_child(vector, 0, &child, NULL) ||
        duckdb.vector_get_size(child, &earlier_count, NULL) ||
        duckdb.vector_set_size(child, earlier_count + column->children[0]->count, NULL))
        return false;
    for (size_t row = 0; row < column->count; row++)
        entries[row] = column_is_null(column, row)
                           ? (ListEntry){0}
                           : (ListEntry){entries[row].offset + earlier_count, entries[row].length};
    return write_from(arena, child, earlier_count, column->children[0]);
}

static bool write_fields(Arena *arena, duckdb_v2_vector_handle vector, size_t first_row,
                         const Column *column) {
    for (size_t i = 0; i < column->type->children.count; i++) {
        duckdb_v2_vector_handle child;
        if (duckdb.vector_get_child(vector, i, &child, NULL) ||
            !write_from(arena, child, first_row, column_field(arena, column, i)))
            return false;
    }
    return true;
}

static bool write_from(Arena *arena, duckdb_v2_vector_handle vector, size_t first_row,
                       const Column *column) {
    const Type *type = column->type;
    if (!column->count)
        return true;
    if (!write_nulls(vector, first_row, column))
        return false;
    if (type->layout == LAYOUT_STRUCT && type->children.count)
        return write_fields(arena, vector, first_row, column);
    void *data;
    if (duckdb.vector_get_data_mutable(vector, &data, NULL))
        return false;
    if (type->layout == LAYOUT_STRUCT)
        return memset((char *)data + first_row, 0, column->count);
    void *values = memcpy((char *)data + first_row * type->width_bytes, column->values,
                          column->count * type->width_bytes);
    if (type->layout == LAYOUT_LIST)
        return write_elements(arena, vector, values, column);
    return type->layout != LAYOUT_STRING || own_strings(vector, values, column);
}

bool vector_write(Arena *arena, duckdb_v2_vector_handle vector, size_t first_row,
                  const Column *column, Error *error) {
    // A nested column may share a child with rows that were dropped, and a copy has only its own.
    if (type_is_nested(column->type))
        column = batch_copy(arena, &(Batch){column->count, 1, &column}).columns[0];
    return write_from(arena, vector, first_row, column) ||
           error_set(error, "there is no room for a column of type %s in the engine",
                     type_name(arena, column->type));
}
