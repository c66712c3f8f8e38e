// Looking into arrays and maps, and making one from another.
#include "functions/casts/cast.h"
#include "functions/nested/nested.h"
#include "functions/tables.h"
#include "functions/value_set.h"
#include "types/compare.h"
#include "types/text_format.h"

#include <stdlib.h>

static const Column *elements_of(const Row *row, size_t argument) {
    return row->arguments[argument]->children[0];
}

static void add_element(const Row *row, const Column *source, size_t source_row) {
    column_set_from(row->result->children[0], row_add_element(row), source, source_row);
}

// Where the first list has the second argument, among its elements or its keys.
static size_t find_in_list(const Row *row, const Column *elements) {
    ListEntry list = row_list(row, 0);
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (!compare_rows(elements, i, row->arguments[1], row->index))
            return i;
    }
    return VALUE_MISSING;
}

// Gives the collection's elements, or keys, the same type as the second argument.
static bool refine_sought(Call *call, Error *error) {
    const Type **types = call->argument_types;
    bool is_map = types[0]->kind == TYPE_MAP;
    const Type *element = is_map ? type_map_key(types[0]) : type_child(types[0], 0);
    bool are_texts = type_is_text(element) && type_is_text(types[1]);
    if (are_texts && (element->kind != TYPE_CHAR || types[1]->kind == TYPE_CHAR))
        return true;
    const Type *common =
        are_texts ? type_of(TYPE_CHAR) : type_common(call->arena, element, types[1]);
    if (!common || (!is_map && type_is_numeric(element) && type_is_text(types[1])))
        return call_refuses(
            call, 1, arena_format(call->arena, "of type %s", type_name(call->arena, element)),
            error);
    if (!are_texts && !type_equal(common, element))
        types[0] = is_map ? type_map(call->arena, common, type_map_value(types[0]))
                          : type_array(call->arena, common);
    types[1] = common;
    return true;
}

static bool subscript(Row *row) {
    const Column *elements = elements_of(row, 0);
    if (row->arguments[0]->type->kind == TYPE_MAP) {
        size_t place = find_in_list(row, elements->children[0]);
        return place == VALUE_MISSING ? return_null(row)
                                      : return_from(row, elements->children[1], place);
    }
    uint64_t index = (uint64_t)row_integer(row, 1);
    return index < row_list(row, 0).length
               ? return_from(row, elements, row_list(row, 0).offset + index)
               : return_null(row);
}

static bool refine_subscript(Call *call, Error *error) {
    const Type *type = call->argument_types[0];
    if (type->layout != LAYOUT_LIST)
        return call_refuses(call, 0, "an array or a map", error);
    call->result_type = type->kind == TYPE_MAP ? type_map_value(type) : type_child(type, 0);
    if (type->kind == TYPE_MAP)
        return refine_sought(call, error);
    return type_is_integer(call->argument_types[1]) ||
           call_converts(call, 1, type_of(TYPE_INT), error);
}

static bool size(Row *row) {
    return return_integer(row, row_has(row, 0) ? (int64_t)row_list(row, 0).length : -1);
}

static bool refine_size(Call *call, Error *error) {
    const Type *type = call->argument_types[0];
    return type->layout == LAYOUT_LIST || type->kind == TYPE_VOID ||
           call_refuses(call, 0, "an array or a map", error);
}

static bool contains(Row *row) {
    return return_integer(row, row_has(row, 0) && row_has(row, 1) &&
                                   find_in_list(row, elements_of(row, 0)) != VALUE_MISSING);
}

// Which field of a map's entries the function gives. A NULL map has none.
static size_t map_side(const Call *call) {
    return *(const size_t *)((const Signature *)call->function->definition)->detail;
}

static bool list_map_side(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const Column *map = invocation->arguments[0];
    for (size_t row = 0; row < result->count; row++)
        ((ListEntry *)result->values)[row] =
            column_is_null(map, row) ? (ListEntry){0, 0} : column_list(map, row);
    result->children[0] = map->children[0]->children[map_side(invocation->call)];
    return true;
}

static bool refine_map_side(Call *call, Error *error UNUSED) {
    return call_returns(
        call,
        type_array(call->arena, type_child(type_child(call->argument_types[0], 0), map_side(call))),
        list_map_side);
}

static int compare_nulls_first(const void *left, const void *right, void *elements) {
    size_t left_row = *(const size_t *)left;
    size_t right_row = *(const size_t *)right;
    int nulls = column_is_null(elements, right_row) - column_is_null(elements, left_row);
    return nulls ? nulls : compare_rows(elements, left_row, elements, right_row);
}

static bool sort(Row *row) {
    ListEntry list = row_list(row, 0);
    size_t *order = (size_t *)buffer_reserve(row->buffer, list.length * sizeof *order);
    for (size_t i = 0; i < list.length; i++)
        order[i] = list.offset + i;
    qsort_r(order, list.length, sizeof *order, compare_nulls_first, (void *)elements_of(row, 0));
    row_start_list(row);
    for (size_t i = 0; i < list.length; i++)
        add_element(row, elements_of(row, 0), order[i]);
    return true;
}

// The detail is whether it seeks the largest.
static bool extreme_element(Row *row) {
    ListEntry list = row_list(row, 0);
    const Column *elements = elements_of(row, 0);
    size_t best = VALUE_MISSING;
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (!column_is_null(elements, i) &&
            (best == VALUE_MISSING ||
             (compare_rows(elements, i, elements, best) > 0) == *(const bool *)row_detail(row)))
            best = i;
    }
    return best == VALUE_MISSING ? return_null(row) : return_from(row, elements, best);
}

static bool refine_element(Call *call, Error *error UNUSED) {
    return call_returns(call, type_child(call->argument_types[0], 0), kernel_rows);
}

static bool join(Row *row) {
    ListEntry list = row_list(row, 0);
    const Column *elements = elements_of(row, 0);
    size_t count = 0;
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (column_is_null(elements, i) && !row_has(row, 2))
            continue;
        if (count++)
            buffer_append(row->buffer, row_text(row, 1));
        if (column_is_null(elements, i))
            buffer_append(row->buffer, row_text(row, 2));
        else if (type_is_nested(elements->type))
            text_append_json(row->buffer, elements, i, row_zone(row));
        else
            text_append_value(row->buffer, elements, i, row_zone(row));
        if (!row_has_room(row, 1, row->buffer->length))
            return false;
    }
    return return_buffer(row);
}

static bool slice(Row *row) {
    ListEntry list = row_list(row, 0);
    int64_t start = row_integer(row, 1);
    int64_t length = row_integer(row, 2);
    if (start < 0 || length < 0)
        return error_set(row->error, "the start and length of array_slice must not be negative");
    row_start_list(row);
    for (size_t i = 0; (size_t)start + (size_t)length <= list.length && i < (size_t)length; i++)
        add_element(row, elements_of(row, 0), list.offset + (size_t)start + i);
    return true;
}

static bool remove_value(Row *row) {
    ListEntry list = row_list(row, 0);
    row_start_list(row);
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (compare_rows(elements_of(row, 0), i, row->arguments[1], row->index))
            add_element(row, elements_of(row, 0), i);
    }
    return true;
}

static bool refine_remove(Call *call, Error *error) {
    return refine_sought(call, error) && call_returns(call, call->argument_types[0], kernel_rows);
}

static void add_to_set(ValueSet *set, const Row *row, size_t argument) {
    ListEntry list = row_list(row, argument);
    for (size_t i = 0; i < list.length; i++)
        value_set_add(set, elements_of(row, argument), list.offset + i);
}

// Without a detail, the union of all arguments. With one, the distinct elements of the first array
// that are, or are not, in the second.
static bool combine_sets(Row *row) {
    void **arena = row_state(row);
    if (!*arena)
        *arena = arena_create_child(row->invocation->scratch_arena);
    arena_reset(*arena);
    const bool *wants_shared = row_detail(row);
    ValueSet set = value_set_create(*arena, elements_of(row, 0)->type);
    ValueSet filter = value_set_create(*arena, set.values->type);
    add_to_set(&set, row, 0);
    if (row->argument_count > 1)
        add_to_set(wants_shared ? &filter : &set, row, 1);
    row_start_list(row);
    for (size_t i = 0; i < set.values->count; i++) {
        if (!wants_shared ||
            *wants_shared ==
                (value_set_find(&filter, set.values, i, hash_row(set.values, i)) != VALUE_MISSING))
            add_element(row, set.values, i);
    }
    return true;
}

static bool refine_sets(Call *call, Error *error) {
    call->result_type = call_unifies(call, 0, 1, error);
    return call->result_type;
}

static const bool yes = true;
static const bool no = false;

static bool refine_sort(Call *call, Error *error) {
    return type_child(call->argument_types[0], 0)->kind != TYPE_UNION ||
           call_refuses(call, 0, "an array of values that have an order", error);
}

const Function collection_functions[] = {
    SCALAR("index", "array[position], map[key]",
           "The element at a position from 0, or the value under a key; NULL if there is none.",
           "any any", subscript, .refine = refine_subscript),
    SCALAR("size", "size(array or map)", "The number of elements, or -1 for NULL.", "any -> int",
           size, .refine = refine_size, .sees_nulls = true),
    SCALAR("array_contains", "array_contains(array, value)", "Whether an element equals the value.",
           "array any -> boolean", contains, .refine = refine_sought, .sees_nulls = true),
    SCALAR("map_keys", "map_keys(map)", "An array of the keys.", "map", .refine = refine_map_side,
           .detail = &(const size_t){0}, .sees_nulls = true),
    SCALAR("map_values", "map_values(map)", "An array of the values.", "map",
           .refine = refine_map_side, .detail = &(const size_t){1}, .sees_nulls = true),
    SCALAR("sort_array", "sort_array(array)", "The elements in ascending order, NULLs first.",
           "array -> first", sort, .refine = refine_sort),
    SCALAR("array_min", "array_min(array)", "The smallest element that is not NULL.", "array",
           extreme_element, .refine = refine_element, .detail = &no),
    SCALAR("array_max", "array_max(array)", "The largest element that is not NULL.", "array",
           extreme_element, .refine = refine_element, .detail = &yes),
    SCALAR("array_join", "array_join(array, separator[, text_for_null])",
           "The elements as one string.", "array string string? -> string", join,
           .needs_zone = true),
    SCALAR("array_slice", "array_slice(array, start, length)",
           "That many elements from a position counted from 0, or none if there are fewer.",
           "array int int -> first", slice),
    SCALAR("array_remove", "array_remove(array, value)", "The elements that differ from the value.",
           "array any", remove_value, .refine = refine_remove),
    SCALAR("array_distinct", "array_distinct(array)", "The elements without repeats.",
           "array -> first", combine_sets),
    SCALAR("array_union", "array_union(a, b)", "The distinct elements that are in either array.",
           "array array", combine_sets, .refine = refine_sets),
    SCALAR("array_intersect", "array_intersect(a, b)",
           "The distinct elements that are in both arrays.", "array array", combine_sets,
           .refine = refine_sets, .detail = &yes),
    SCALAR("array_except", "array_except(a, b)", "The distinct elements of a that are not in b.",
           "array array", combine_sets, .refine = refine_sets, .detail = &no),
    {0},
};
