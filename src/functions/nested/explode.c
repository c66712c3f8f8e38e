// The table functions that turn collections and arguments into rows.
#include "functions/nested/nested.h"
#include "functions/tables.h"

// Maps and arrays of structs already have the layout of rows.
static bool explode_array(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const Column *array = invocation->arguments[0];
    Column *rows = result->children[0];
    result->values = array->values;
    rows->children[0] = array->children[0];
    rows->count = array->children[0]->count;
    rows->capacity = rows->count;
    return true;
}

static bool list_columns(Call *call, const char *element_name, FieldList *columns, Error *error) {
    const Type *type = call->argument_types[0];
    if (type->layout != LAYOUT_LIST)
        return call_refuses(call, 0, "an array or a map", error);
    if (type->kind == TYPE_ARRAY) {
        LIST_PUSH(call->arena, *columns, {.name = element_name, .type = type_child(type, 0)});
    } else {
        LIST_PUSH(call->arena, *columns, {.name = "key", .type = type_map_key(type)});
        LIST_PUSH(call->arena, *columns,
                  {.name = columns->count > 1 ? "val" : "value", .type = type_map_value(type)});
    }
    return true;
}

static bool refine_explode(Call *call, Error *error) {
    FieldList columns = {0};
    return list_columns(call, "col", &columns, error) &&
           call_returns(call, type_of_rows(call->arena, columns),
                        call->argument_types[0]->kind == TYPE_MAP ? kernel_view : explode_array);
}

static bool explode_with_positions(Row *row) {
    ListEntry list = row_list(row, 0);
    size_t first = column_set_list(row->result, row->index, list.length);
    const Column *elements = row->arguments[0]->children[0];
    Column *const *columns = row->result->children[0]->children;
    bool is_map = row->arguments[0]->type->kind == TYPE_MAP;
    for (size_t i = 0; i < list.length; i++) {
        column_set_integer(columns[0], first + i, i);
        column_set_from(columns[1], first + i, is_map ? elements->children[0] : elements,
                        list.offset + i);
        if (is_map)
            column_set_from(columns[2], first + i, elements->children[1], list.offset + i);
    }
    return true;
}

static bool refine_posexplode(Call *call, Error *error) {
    FieldList columns = {0};
    LIST_PUSH(call->arena, columns, {.name = "pos", .type = type_of(TYPE_INT)});
    return list_columns(call, "val", &columns, error) &&
           call_returns(call, type_of_rows(call->arena, columns), kernel_rows);
}

// A NULL struct becomes a row of NULLs.
static bool inline_structs(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const Column *structs = invocation->arguments[0]->children[0];
    Column *rows = result->children[0];
    result->values = invocation->arguments[0]->values;
    rows->count = structs->count;
    rows->capacity = rows->count;
    for (size_t i = 0; i < structs->type->children.count; i++)
        rows->children[i] = (Column *)column_field(invocation->arena, structs, i);
    return true;
}

static bool refine_inline(Call *call, Error *error) {
    return type_child(call->argument_types[0], 0)->kind == TYPE_STRUCT ||
           call_refuses(call, 0, "an array of structs", error);
}

static bool stack(Row *row) {
    Column *rows = row->result->children[0];
    size_t width = rows->type->children.count;
    size_t height = (size_t)row_integer(row, 0);
    size_t first = column_set_list(row->result, row->index, height);
    for (size_t i = 0; i < width * height; i++) {
        if (i + 1 < row->argument_count)
            column_set_from(rows->children[i % width], first + i / width, row->arguments[i + 1],
                            row->index);
        else
            column_set_null(rows->children[i % width], first + i / width);
    }
    return true;
}

static bool refine_stack(Call *call, Error *error) {
    int64_t height;
    if (!call_reads_integer(call, 0, 1, (int64_t)max_size(call->argument_count, BATCH_ROWS),
                            &height, error))
        return false;
    size_t width = (call->argument_count - 2) / (size_t)height + 1;
    FieldList columns = {0};
    for (size_t i = 0; i < width; i++) {
        const Type *type = call_unifies(call, i + 1, width, error);
        if (!type)
            return false;
        LIST_PUSH(call->arena, columns,
                  {.name = arena_format(call->arena, "col%zu", i), .type = type});
    }
    return call_returns(call, type_of_rows(call->arena, columns), kernel_rows);
}

bool tuple_refine(Call *call, Error *error UNUSED) {
    FieldList columns = {0};
    for (size_t i = 1; i < call->argument_count; i++)
        LIST_PUSH(call->arena, columns,
                  {.name = arena_format(call->arena, "c%zu", i - 1), .type = type_of(TYPE_STRING)});
    call->sees_nulls = true;
    return call_returns(call, type_of_rows(call->arena, columns), kernel_rows);
}

const Function explode_functions[] = {
    SIGNED(FUNCTION_TABLE, "explode", "explode(array or map)", "A row for each element or entry.",
           "any", .refine = refine_explode),
    SIGNED(FUNCTION_TABLE, "posexplode", "posexplode(array or map)",
           "A row for each element or entry, with its position from 0.", "any",
           explode_with_positions, .refine = refine_posexplode),
    SIGNED(FUNCTION_TABLE, "inline", "inline(array of structs)",
           "A row for each struct, with a column for each field.", "array -> first",
           .kernel = inline_structs, .refine = refine_inline),
    SIGNED(FUNCTION_TABLE, "stack", "stack(count, a, ...)",
           "The values, laid out in that many rows.", "bigint any any*", stack,
           .refine = refine_stack, .sees_nulls = true),
    {0},
};
