// Functions of structs and unions.
#include "functions/nested/nested.h"
#include "functions/tables.h"
#include "types/compare.h"

#include <stdlib.h>

typedef struct FieldOrder {
    IndexList fields;
    bool is_descending;
    const Column *structs;
} FieldOrder;

// NULL is the least, and ties keep their order.
static int compare_by_fields(const void *left, const void *right, void *opaque) {
    const FieldOrder *order = opaque;
    size_t rows[] = {*(const size_t *)left, *(const size_t *)right};
    FOR_EACH (field, order->fields) {
        const Column *values = order->structs->children[*field];
        bool is_null[] = {
            column_is_null(order->structs, rows[0]) || column_is_null(values, rows[0]),
            column_is_null(order->structs, rows[1]) || column_is_null(values, rows[1])};
        int sign = is_null[0] || is_null[1] ? is_null[1] - is_null[0]
                                            : compare_rows(values, rows[0], values, rows[1]);
        if (sign)
            return (sign < 0) == order->is_descending ? 1 : -1;
    }
    return rows[0] < rows[1] ? -1 : 1;
}

static bool sort_structs(Row *row) {
    FieldOrder order = *(const FieldOrder *)row->invocation->call->data;
    order.structs = row->arguments[0]->children[0];
    ListEntry list = row_list(row, 0);
    size_t *places = (size_t *)buffer_reserve(row->buffer, list.length * sizeof *places);
    for (size_t i = 0; i < list.length; i++)
        places[i] = list.offset + i;
    qsort_r(places, list.length, sizeof *places, compare_by_fields, &order);
    size_t first = column_set_list(row->result, row->index, list.length);
    for (size_t i = 0; i < list.length; i++)
        column_set_from(row->result->children[0], first + i, order.structs, places[i]);
    return true;
}

static bool sort_batch(const Invocation *invocation, Column *result, Error *error) {
    Row row = {.invocation = invocation,
               .arguments = invocation->arguments,
               .result = result,
               .error = error};
    FOR_EACH_VALID_ROW (index, result) {
        row.index = index;
        row.buffer = invocation_buffer(invocation);
        sort_structs(&row);
    }
    return true;
}

static bool refine_sort(Call *call, Error *error) {
    const Type *element = type_child(call->argument_types[0], 0);
    FieldOrder *order = ARENA_NEW(call->arena, FieldOrder);
    if (element->kind != TYPE_STRUCT)
        return call_refuses(call, 0, "an array of structs", error);
    for (size_t i = 1; i < call->argument_count; i++) {
        const Column *constant = call_constant(call, i);
        Bytes word = constant ? column_bytes(constant, 0) : bytes_of("");
        size_t field;
        bool may_be_direction = i > 1 && i + 1 == call->argument_count;
        order->is_descending = may_be_direction && bytes_equal_ignoring_case(word, "desc");
        if (order->is_descending || (may_be_direction && bytes_equal_ignoring_case(word, "asc")))
            break;
        if (!fields_find(&element->children, arena_copy_text(call->arena, word), &field))
            return call_refuses(call, i, "the name of one of the structs' fields", error);
        LIST_PUSH(call->arena, order->fields, field);
    }
    call->data = order;
    return true;
}

static const Type *without_unions(Arena *arena, const Type *type) {
    if (!type_is_nested(type))
        return type;
    Type *plain = arena_copy(arena, type, sizeof *type);
    bool is_union = type->kind == TYPE_UNION;
    plain->children = (FieldList){0};
    plain->kind = is_union ? TYPE_STRUCT : type->kind;
    for (size_t i = is_union; i < type->children.count; i++)
        LIST_PUSH(arena, plain->children,
                  {.name = is_union ? arena_format(arena, "tag_%zu", i - 1)
                                    : type->children.items[i].name,
                   .type = without_unions(arena, type_child(type, i))});
    return plain;
}

// The alternatives of a union are already NULL but for one.
static Column *view_without_tags(Arena *arena, const Column *column, const Type *type) {
    Column *view = column_view(arena, column, column->type, column->count);
    view->type = type;
    view->children = ARENA_ARRAY(arena, Column *, type->children.count);
    for (size_t i = 0; i < type->children.count; i++)
        view->children[i] = view_without_tags(
            arena, column->children[i + (column->type->kind == TYPE_UNION)], type_child(type, i));
    return view;
}

static bool extract_unions(const Invocation *invocation, Column *result, UNUSED Error *error) {
    const Column *column = invocation->arguments[0];
    const int64_t *tag = invocation->call->argument_count > 1 ? invocation->call->data : NULL;
    *result = tag ? *column_view(invocation->arena, column->children[1 + *tag], result->type,
                                 column->count)
                  : *view_without_tags(invocation->arena, column, result->type);
    return true;
}

static bool refine_member(Call *call, Error *error) {
    const Type *type = call->argument_types[0];
    if (type->kind != TYPE_UNION)
        return call_refuses(call, 0, "a union", error);
    int64_t *tag = ARENA_NEW(call->arena, int64_t);
    if (!call_reads_integer(call, 1, 0, (int64_t)type->children.count - 2, tag, error))
        return false;
    call->data = tag;
    call->result_type = type_child(type, 1 + (size_t)*tag);
    return true;
}

static bool refine_extract(Call *call, Error *error) {
    if (call->argument_count > 1)
        return refine_member(call, error);
    call->result_type = without_unions(call->arena, call->argument_types[0]);
    return !type_equal(call->result_type, call->argument_types[0]) ||
           call_refuses(call, 0, "a value that holds a union", error);
}

static bool replicate(Row *row) {
    int64_t count = row_has(row, 0) ? row_integer(row, 0) : 0;
    row_start_list(row);
    if (!row_has_room(row, count > 0 ? (size_t)count : 0, row->argument_count * sizeof(StringView)))
        return false;
    for (; count > 0; count--) {
        size_t place = row_add_element(row);
        for (size_t i = 0; i < row->argument_count; i++)
            column_set_from(row->result->children[0]->children[i], place, row->arguments[i],
                            row->index);
    }
    return true;
}

static bool refine_replicate(Call *call, UNUSED Error *error) {
    FieldList columns = {0};
    for (size_t i = 0; i < call->argument_count; i++)
        LIST_PUSH(
            call->arena, columns,
            {.name = arena_format(call->arena, "col%zu", i), .type = call->argument_types[i]});
    call->result_type = type_of_rows(call->arena, columns);
    return true;
}

const Function struct_functions[] = {
    SCALAR("sort_array_by", "sort_array_by(structs, field, ...[, 'DESC'])",
           "The structs in the order of these fields.", "array string string* -> first",
           .kernel = sort_batch, .refine = refine_sort),
    SCALAR("extract_union", "extract_union(a[, tag])",
           "The value with each union as a struct of tag_0, tag_1 and so on, or a union's member.",
           "any int?", .kernel = extract_unions, .refine = refine_extract),
    SIGNED(FUNCTION_TABLE, "replicate_rows", "replicate_rows(count, a, ...)",
           "The arguments as a row, that many times.", "bigint any any*", replicate,
           .refine = refine_replicate, .sees_nulls = true),
    {0},
};
