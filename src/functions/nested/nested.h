// What the functions that make nested values share.
#pragma once

#include "functions/row.h"

// The result type of a table function.
static inline const Type *type_of_rows(Arena *arena, FieldList columns) {
    return type_array(arena, type_struct(arena, columns));
}

// Starts the row's result as an empty list, which row_add_element lengthens.
static inline void row_start_list(const Row *row) {
    column_set_list(row->result, row->index, 0);
}

// Returns the new element's row in the result's child.
static inline size_t row_add_element(const Row *row) {
    ((ListEntry *)row->result->values)[row->index].length++;
    return column_extend(row->result->children[0], 1);
}

// Makes the entries of the row's map, which are the last in the child, have distinct keys. As in a
// Java map, a key keeps its first place and its last value.
void row_drop_repeated_keys(const Row *row);

// For json_tuple and parse_url_tuple: one row of strings, c0, c1 and so on, one for each argument
// after the first.
bool tuple_refine(Call *call, Error *error);
