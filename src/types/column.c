#include "types/column.h"

static void reserve(Column *column, size_t capacity) {
    size_t width = column->type->width_bytes;
    void *values = arena_allocate(column->arena, capacity * width);
    if (column->count && width)
        memcpy(values, column->values, column->count * width);
    column->values = values;
    column->capacity = capacity;

    const uint64_t *old_validity = column->validity;
    column->validity = NULL;
    if (old_validity)
        memcpy(column_validity(column), old_validity,
               validity_words(column->count) * sizeof *old_validity);
}

Column *column_create(Arena *arena, const Type *type, size_t count) {
    Column *column = ARENA_MAKE(arena, Column, .type = type, .arena = arena);
    reserve(column, count);
    column->count = count;
    if (type_is_nested(type))
        column->children = ARENA_ARRAY(arena, Column *, type->children.count);
    for (size_t i = 0; i < type->children.count; i++)
        column->children[i] =
            column_create(arena, type_child(type, i), type->layout == LAYOUT_STRUCT ? count : 0);
    return column;
}

size_t column_extend(Column *column, size_t count) {
    size_t first = column->count;
    if (first + count > column->capacity)
        reserve(column, max_size(first + count, max_size(first * 2, 4)));
    column->count += count;
    if (column->type->layout == LAYOUT_STRUCT) {
        for (size_t i = 0; i < column->type->children.count; i++)
            column_extend(column->children[i], count);
    }
    return first;
}

uint64_t *column_validity(Column *column) {
    if (!column->validity) {
        size_t size = validity_words(column->capacity) * sizeof(uint64_t);
        column->validity = memset(arena_allocate(column->arena, size), 0xFF, size);
    }
    return column->validity;
}

void column_add_nulls(Column *column, const Column *other) {
    if (!other->validity || !column->count)
        return;
    uint64_t *validity = column_validity(column);
    size_t last = (column->count - 1) / 64;
    for (size_t word = 0; word < last; word++)
        validity[word] &= other->validity[word];
    // The bits past the last row stay set, for the rows that column_extend may add.
    validity[last] &= other->validity[last] | ~(UINT64_MAX >> (-column->count & 63));
}

size_t column_set_list(Column *column, size_t row, size_t length) {
    size_t first = column_extend(column->children[0], length);
    ((ListEntry *)column->values)[row] = (ListEntry){first, length};
    return first;
}

static void set_list_from(Column *column, size_t row, const Column *source, size_t source_row) {
    ListEntry list = column_list(source, source_row);
    size_t first = column_set_list(column, row, list.length);
    for (size_t i = 0; i < list.length; i++)
        column_set_from(column->children[0], first + i, source->children[0], list.offset + i);
}

// A copy of a known size is a move, and any other a call.
static inline void copy_value(char *target, const char *source, size_t width) {
    if (width == sizeof(uint32_t))
        memcpy(target, source, sizeof(uint32_t));
    else if (width == sizeof(uint64_t))
        memcpy(target, source, sizeof(uint64_t));
    else
        memcpy(target, source, width);
}

void column_set_from(Column *column, size_t row, const Column *source, size_t source_row) {
    if (column_is_null(source, source_row)) {
        column_set_null(column, row);
        return;
    }
    size_t width = column->type->width_bytes;
    switch (column->type->layout) {
    case LAYOUT_INTEGER:
    case LAYOUT_REAL:
        copy_value((char *)column->values + row * width,
                   (const char *)source->values + source_row * width, width);
        break;
    case LAYOUT_STRING:
        column_set_copy(column, row, column_bytes(source, source_row));
        break;
    case LAYOUT_LIST:
        set_list_from(column, row, source, source_row);
        break;
    case LAYOUT_STRUCT:
        for (size_t i = 0; i < column->type->children.count; i++)
            column_set_from(column->children[i], row, source->children[i], source_row);
    }
}

#define SCATTER(Value)                      \
    for (size_t i = 0; i < rows.count; i++) \
    ((Value *)column->values)[rows.indexes[i]] = ((const Value *)source->values)[i]

void column_scatter_shared(Column *column, Selection rows, const Column *source) {
    size_t width = rows.indexes && !type_is_nested(column->type) ? column->type->width_bytes : 0;
    if (width == 4)
        SCATTER(uint32_t);
    else if (width == 8)
        SCATTER(uint64_t);
    else if (width == 16)
        SCATTER(StringView);
    for (size_t i = 0; width < 4 && i < rows.count; i++)
        column_set_from(column, selection_row(rows, i), source, i);
    for (size_t i = 0; width >= 4 && source->validity && i < rows.count; i++) {
        if (column_is_null(source, i))
            column_set_null(column, rows.indexes[i]);
    }
}

void column_scatter(Column *column, Selection rows, const Column *source) {
    if (source->type->layout == LAYOUT_STRING)
        source = batch_copy(column->arena, &(Batch){rows.count, 1, &source}).columns[0];
    column_scatter_shared(column, rows, source);
}

#define GATHER(Value)                       \
    for (size_t i = 0; i < rows.count; i++) \
    ((Value *)target)[i] = ((const Value *)source->values)[rows.indexes[i]]

static void gather_values(void *restrict target, const Column *source, Selection rows) {
    size_t width = source->type->width_bytes;
    if (!width || !rows.count)
        return;
    if (!rows.indexes)
        memcpy(target, source->values, rows.count * width);
    else if (width == 1)
        GATHER(uint8_t);
    else if (width == 2)
        GATHER(uint16_t);
    else if (width == 4)
        GATHER(uint32_t);
    else if (width == 8)
        GATHER(uint64_t);
    else
        GATHER(StringView);
}

// A word of bits at a time, with no branch on the data.
static void gather_nulls(Column *column, size_t first, const Column *source, Selection rows) {
    const uint64_t *validity = source->validity;
    for (size_t done = 0; validity && done < rows.count;) {
        size_t shift = (first + done) % 64;
        size_t count = min_size(64 - shift, rows.count - done);
        uint64_t nulls = 0;
        for (size_t i = count; i--;) {
            size_t row = selection_row(rows, done + i);
            nulls = nulls << 1 | (~validity[row / 64] >> row % 64 & 1);
        }
        if (nulls)
            column_validity(column)[(first + done) / 64] &= ~(nulls << shift);
        done += count;
    }
}

// Moves the long strings from row `first` on into one piece of the column's arena.
static void own_strings(Column *column, size_t first) {
    StringView *views = column->values;
    size_t size = 0;
    for (size_t row = first; row < column->count; row++) {
        if (!column_is_null(column, row) && views[row].length > STRING_INLINE_BYTES)
            size += views[row].length;
    }
    if (!size)
        return;
    char *next = arena_allocate(column->arena, size);
    for (size_t row = first; row < column->count; row++) {
        if (column_is_null(column, row) || views[row].length <= STRING_INLINE_BYTES)
            continue;
        views[row].outside.data = memcpy(next, views[row].outside.data, views[row].length);
        next += views[row].length;
    }
}

void column_append(Column *column, const Column *source, Selection rows) {
    size_t first = column_extend(column, rows.count);
    if (type_is_nested(column->type)) {
        for (size_t i = 0; i < rows.count; i++)
            column_set_from(column, first + i, source, selection_row(rows, i));
        return;
    }
    gather_values((char *)column->values + first * column->type->width_bytes, source, rows);
    gather_nulls(column, first, source, rows);
    if (column->type->layout == LAYOUT_STRING)
        own_strings(column, first);
}

Column *column_view(Arena *arena, const Column *source, const Type *type, size_t count) {
    Column *view = arena_copy(arena, source, sizeof *source);
    view->type = type;
    view->count = count;
    view->capacity = count;
    view->arena = arena;
    if (type != source->type && type_is_nested(type)) {
        view->children = ARENA_ARRAY(arena, Column *, type->children.count);
        for (size_t i = 0; i < type->children.count; i++)
            view->children[i] = column_view(arena, source->children[i], type_child(type, i),
                                            source->children[i]->count);
    }
    return view;
}

static Column *gather(Arena *arena, const Column *source, Selection rows) {
    const Type *type = source->type;
    Column *column =
        ARENA_MAKE(arena, Column, .type = type, .children = source->children, .arena = arena);
    reserve(column, rows.count);
    column->count = rows.count;
    gather_values(column->values, source, rows);
    gather_nulls(column, 0, source, rows);
    if (type->layout == LAYOUT_STRUCT) {
        column->children = ARENA_ARRAY(arena, Column *, type->children.count);
        for (size_t i = 0; i < type->children.count; i++)
            column->children[i] = gather(arena, source->children[i], rows);
    }
    return column;
}

const Column *column_gather(Arena *arena, const Column *source, Selection rows) {
    if (rows.indexes)
        return gather(arena, source, rows);
    return rows.count == source->count ? source
                                       : column_view(arena, source, source->type, rows.count);
}

const Column *column_constant(Arena *arena, const Column *value, size_t count) {
    static const uint32_t zeros[BATCH_ROWS];
    Column *constant = column_view(arena, value, value->type, count);
    constant->indexes = zeros;
    return constant;
}

const Column *column_flatten(Arena *arena, const Column *column) {
    return column->indexes ? gather(arena, column, (Selection){column->indexes, column->count})
                           : column;
}

const Column *column_field(Arena *arena, const Column *structure, size_t index) {
    const Column *child = structure->children[index];
    Column *field = column_view(arena, child, child->type, structure->count);
    if (structure->validity) {
        field->validity = NULL;
        column_add_nulls(field, child);
        column_add_nulls(field, structure);
    }
    return field;
}

Column *column_of_nulls(Arena *arena, const Type *type, size_t count) {
    Column *column = column_create(arena, type, count);
    memset(column->values, 0, count * type->width_bytes);
    for (size_t row = 0; row < count; row++)
        column_set_null(column, row);
    return column;
}

Batch batch_copy(Arena *arena, const Batch *batch) {
    Batch copy = *batch;
    copy.columns = ARENA_ARRAY(arena, const Column *, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++) {
        Column *column = column_create(arena, batch->columns[i]->type, 0);
        column_append(column, batch->columns[i], (Selection){.count = batch->row_count});
        copy.columns[i] = column;
    }
    return copy;
}
