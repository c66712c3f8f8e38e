// Columns of Hive-typed values, laid out as the engine's vectors are, and batches of them.
//
// A column that has been handed on is never changed, so columns may share memory. The value in a
// NULL row is undefined: arithmetic may read it, but a string or list there must not be followed.
// That holds for the fields of a NULL struct too, whatever their own validity says.
#pragma once

#include "types/string_view.h"
#include "types/type.h"

// The most rows in a batch. The child of a list may have any number.
enum {
    BATCH_ROWS = 2048
};

typedef struct ListEntry {
    uint64_t offset; // of the first element, in the child
    uint64_t length;
} ListEntry;

typedef struct Column {
    const Type *type;
    size_t count;
    size_t capacity;
    void *values;       // type.h gives the C type for each Hive type
    uint64_t *validity; // a set bit for each row that is not NULL; NULL when none is
    struct Column **children;
    // When set, the column is a dictionary: row r is entry indexes[r] of the fields above. Only
    // a handler makes these, and only column_flatten reads them.
    const uint32_t *indexes;
    Arena *arena; // where the column grows
} Column;

typedef struct Batch {
    size_t row_count;
    size_t column_count;
    const Column **columns;
} Batch;

// Some rows of a batch: those at `indexes` or, without them, the first `count`.
typedef struct Selection {
    const uint32_t *indexes;
    size_t count;
} Selection;

static inline size_t selection_row(Selection selection, size_t position) {
    return selection.indexes ? selection.indexes[position] : position;
}

// Reading.

static inline size_t validity_words(size_t row_count) {
    return (row_count + 63) / 64;
}

static inline bool column_is_null(const Column *column, size_t row) {
    return column->validity && !(column->validity[row / 64] >> (row % 64) & 1);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name.
#define FOR_EACH_VALID_ROW(row, column)                \
    for (size_t row = 0; row < (column)->count; row++) \
        if (column_is_null(column, row)) {             \
        } else
// NOLINTEND(bugprone-macro-parentheses)

static inline Bytes column_bytes(const Column *column, size_t row) {
    return string_view_bytes((const StringView *)column->values + row);
}

static inline ListEntry column_list(const Column *column, size_t row) {
    return ((const ListEntry *)column->values)[row];
}

// For any LAYOUT_INTEGER type. A hot loop should use `values` instead.
static inline Int128 column_integer(const Column *column, size_t row) {
    switch (column->type->width_bytes) {
    case 1:
        return ((const int8_t *)column->values)[row];
    case 2:
        return ((const int16_t *)column->values)[row];
    case 4:
        return ((const int32_t *)column->values)[row];
    case 8:
        return ((const int64_t *)column->values)[row];
    default:
        return ((const Int128 *)column->values)[row];
    }
}

static inline double column_real(const Column *column, size_t row) {
    return column->type->kind == TYPE_FLOAT ? ((const float *)column->values)[row]
                                            : ((const double *)column->values)[row];
}

// Writing. Make a column of a known length and set its rows, or make an empty one and add to it.

// `count` rows, none NULL, with undefined values. A struct's children get as many; a list's none.
Column *column_create(Arena *arena, const Type *type, size_t count);
// Adds rows as column_create makes them, and returns the index of the first. Moves `values`.
size_t column_extend(Column *column, size_t count);
// The validity bits, made if the column had none.
uint64_t *column_validity(Column *column);

static inline void column_set_null(Column *column, size_t row) {
    (column->validity ? column->validity : column_validity(column))[row / 64] &=
        ~(UINT64_C(1) << (row % 64));
}

// Makes each row NULL that is NULL in `other`, which has at least as many.
void column_add_nulls(Column *column, const Column *other);

static inline void column_set_integer(Column *column, size_t row, Int128 value) {
    switch (column->type->width_bytes) {
    case 1:
        ((int8_t *)column->values)[row] = (int8_t)value;
        break;
    case 2:
        ((int16_t *)column->values)[row] = (int16_t)value;
        break;
    case 4:
        ((int32_t *)column->values)[row] = (int32_t)value;
        break;
    case 8:
        ((int64_t *)column->values)[row] = (int64_t)value;
        break;
    default:
        ((Int128 *)column->values)[row] = value;
    }
}

static inline void column_set_real(Column *column, size_t row, double value) {
    if (column->type->kind == TYPE_FLOAT)
        ((float *)column->values)[row] = (float)value;
    else
        ((double *)column->values)[row] = value;
}

// The bytes must last as long as the column.
static inline void column_set_bytes(Column *column, size_t row, Bytes bytes) {
    ((StringView *)column->values)[row] = string_view_of(bytes);
}

static inline void column_set_copy(Column *column, size_t row, Bytes bytes) {
    if (bytes.length > STRING_INLINE_BYTES)
        bytes.data = arena_copy(column->arena, bytes.data, bytes.length);
    column_set_bytes(column, row, bytes);
}

// Gives the row a list of `length` new elements, and returns the index of the first in the child.
size_t column_set_list(Column *column, size_t row, size_t length);
// Sets a row that is not yet NULL to a row of a column with the same layout, NULL or not.
// Strings and elements are copied, so the source may go.
void column_set_from(Column *column, size_t row, const Column *source, size_t source_row);
// Sets the selected rows to the rows of `source`, one for one, in the same way.
void column_scatter(Column *column, Selection rows, const Column *source);
// The same, but a string may go on pointing into `source`.
void column_scatter_shared(Column *column, Selection rows, const Column *source);
// Adds the selected rows of `source` in the same way.
void column_append(Column *column, const Column *source, Selection rows);

// New columns from old. These three share strings and list elements with their source.
const Column *column_gather(Arena *arena, const Column *source, Selection rows);
// A dictionary of `count` rows, at most BATCH_ROWS, that are all the first row of `value`.
const Column *column_constant(Arena *arena, const Column *value, size_t count);
const Column *column_flatten(Arena *arena, const Column *column);
// The same memory under another type of the same layout, or with fewer rows.
Column *column_view(Arena *arena, const Column *source, const Type *type, size_t count);
// A field of a struct, NULL wherever the struct is.
const Column *column_field(Arena *arena, const Column *structure, size_t index);
Column *column_of_nulls(Arena *arena, const Type *type, size_t count);

// A copy that shares nothing with its source.
Batch batch_copy(Arena *arena, const Batch *batch);
