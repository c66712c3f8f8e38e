#include "types/compare.h"

static int compare_lists(const Column *left, ListEntry left_list, const Column *right,
                         ListEntry right_list) {
    for (size_t i = 0; i < min_size(left_list.length, right_list.length); i++) {
        int order = compare_rows(left, left_list.offset + i, right, right_list.offset + i);
        if (order)
            return order;
    }
    return (left_list.length > right_list.length) - (left_list.length < right_list.length);
}

static int compare_structs(const Column *left, size_t left_row, const Column *right,
                           size_t right_row) {
    for (size_t i = 0; i < left->type->children.count; i++) {
        int order = compare_rows(left->children[i], left_row, right->children[i], right_row);
        if (order)
            return order;
    }
    return 0;
}

int compare_rows(const Column *left, size_t left_row, const Column *right, size_t right_row) {
    bool left_is_null = column_is_null(left, left_row);
    bool right_is_null = column_is_null(right, right_row);
    if (left_is_null || right_is_null)
        return left_is_null - right_is_null;
    switch (left->type->layout) {
    case LAYOUT_INTEGER: {
        Int128 left_value = column_integer(left, left_row);
        Int128 right_value = column_integer(right, right_row);
        return (left_value > right_value) - (left_value < right_value);
    }
    case LAYOUT_REAL:
        return compare_reals(column_real(left, left_row), column_real(right, right_row));
    case LAYOUT_STRING:
        return bytes_compare(column_bytes(left, left_row), column_bytes(right, right_row));
    case LAYOUT_LIST:
        return compare_lists(left->children[0], column_list(left, left_row), right->children[0],
                             column_list(right, right_row));
    default:
        return compare_structs(left, left_row, right, right_row);
    }
}

#define NULL_HASH UINT64_C(0x6E756C6C6E756C6C)

static inline uint64_t mix(uint64_t hash, uint64_t value) {
    UInt128 product =
        (UInt128)(hash ^ value ^ UINT64_C(0x2D358DCCAA6C78A5)) * UINT64_C(0x9E3779B97F4A7C15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t mix_string(uint64_t hash, const StringView *view) {
    if (view->length > STRING_INLINE_BYTES)
        return mix(hash, bytes_hash(string_view_bytes(view)));
    return mix(mix(hash, view->words[0]), view->words[1]);
}

static uint64_t mix_real(uint64_t hash, double value) {
    double canonical = isnan(value) ? NAN : value + 0.0;
    uint64_t bits;
    memcpy(&bits, &canonical, sizeof bits);
    return mix(hash, bits);
}

static uint64_t mix_row(uint64_t hash, const Column *column, size_t row) {
    if (column_is_null(column, row))
        return mix(hash, NULL_HASH);
    switch (column->type->layout) {
    case LAYOUT_INTEGER: {
        Int128 value = column_integer(column, row);
        hash = mix(hash, (uint64_t)value);
        return column->type->width_bytes == 16 ? mix(hash, (uint64_t)(value >> 64)) : hash;
    }
    case LAYOUT_REAL:
        return mix_real(hash, column_real(column, row));
    case LAYOUT_STRING:
        return mix_string(hash, (const StringView *)column->values + row);
    case LAYOUT_LIST: {
        ListEntry list = column_list(column, row);
        for (size_t i = 0; i < list.length; i++)
            hash = mix_row(hash, column->children[0], list.offset + i);
        return mix(hash, list.length);
    }
    default:
        for (size_t i = 0; i < column->type->children.count; i++)
            hash = mix_row(hash, column->children[i], row);
        return hash;
    }
}

uint64_t hash_row(const Column *column, size_t row) {
    return mix_row(0, column, row);
}

void hash_column(const Column *source, size_t row_count, uint64_t *hashes) {
    // A copy, which the compiler knows that no hash can change.
    Column column = *source;
    size_t width = column.type->layout == LAYOUT_INTEGER ? column.type->width_bytes : 0;
    if (width == 4) {
        const int32_t *values = column.values;
        for (size_t row = 0; row < row_count; row++)
            hashes[row] =
                mix(hashes[row], column_is_null(&column, row) ? NULL_HASH : (uint64_t)values[row]);
    } else if (width == 8) {
        const uint64_t *values = column.values;
        for (size_t row = 0; row < row_count; row++)
            hashes[row] = mix(hashes[row], column_is_null(&column, row) ? NULL_HASH : values[row]);
    } else if (column.type->layout == LAYOUT_STRING) {
        const StringView *values = column.values;
        for (size_t row = 0; row < row_count; row++)
            hashes[row] = column_is_null(&column, row) ? mix(hashes[row], NULL_HASH)
                                                       : mix_string(hashes[row], values + row);
    } else {
        for (size_t row = 0; row < row_count; row++)
            hashes[row] = mix_row(hashes[row], source, row);
    }
}
