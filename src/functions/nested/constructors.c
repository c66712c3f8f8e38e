// Making arrays, maps, structs and unions.
#include "functions/nested/nested.h"
#include "functions/tables.h"
#include "functions/value_set.h"
#include "types/compare.h"

enum {
    MAX_KEYS_WITHOUT_SET = 16
};

// Nothing but NULLs, or nothing at all, makes a collection of strings.
static const Type *unify_elements(Call *call, size_t first, size_t step, Error *error) {
    const Type *type = call_unifies(call, first, step, error);
    if (!type || type->kind != TYPE_VOID)
        return type;
    for (size_t i = first; i < call->argument_count; i += step)
        call->argument_types[i] = type_of(TYPE_STRING);
    return type_of(TYPE_STRING);
}

static bool make_arrays(const Invocation *invocation, Column *result, Error *error UNUSED) {
    size_t length = invocation->call->argument_count;
    uint32_t *places = arena_allocate(invocation->arena, result->count * sizeof *places);
    column_extend(result->children[0], result->count * length);
    for (size_t row = 0; row < result->count; row++)
        ((ListEntry *)result->values)[row] = (ListEntry){row * length, length};
    for (size_t i = 0; i < length; i++) {
        for (size_t row = 0; row < result->count; row++)
            places[row] = (uint32_t)(row * length + i);
        column_scatter_shared(result->children[0], (Selection){places, result->count},
                              invocation->arguments[i]);
    }
    return true;
}

static bool refine_array(Call *call, Error *error) {
    const Type *element = unify_elements(call, 0, 1, error);
    return element && call_returns(call, type_array(call->arena, element), make_arrays);
}

static bool may_repeat_keys(const Column *keys, ListEntry list) {
    if (list.length > MAX_KEYS_WITHOUT_SET)
        return true;
    for (size_t i = 1; i < list.length; i++) {
        for (size_t j = 0; j < i; j++) {
            if (!compare_rows(keys, list.offset + i, keys, list.offset + j))
                return true;
        }
    }
    return false;
}

void row_drop_repeated_keys(const Row *row) {
    Column *entries = row->result->children[0];
    ListEntry list = column_list(row->result, row->index);
    if (!may_repeat_keys(entries->children[0], list))
        return;
    Arena *arena = arena_create();
    ValueSet keys = value_set_create(arena, entries->children[0]->type);
    size_t *last = ARENA_ARRAY(arena, size_t, list.length);
    for (size_t i = list.offset; i < list.offset + list.length; i++)
        last[value_set_add(&keys, entries->children[0], i)] = i;
    if (keys.values->count < list.length) {
        Column *kept = column_create(arena, entries->type, keys.values->count);
        for (size_t i = 0; i < kept->count; i++)
            column_set_from(kept, i, entries, last[i]);
        ((ListEntry *)row->result->values)[row->index] = (ListEntry){entries->count, kept->count};
        column_append(entries, kept, (Selection){.count = kept->count});
    }
    arena_destroy(arena);
}

static bool make_map(Row *row) {
    size_t first = column_set_list(row->result, row->index, row->argument_count / 2);
    for (size_t i = 0; i < row->argument_count; i++)
        column_set_from(row->result->children[0]->children[i % 2], first + i / 2, row->arguments[i],
                        row->index);
    row_drop_repeated_keys(row);
    return true;
}

static bool expects_pairs(const Call *call, Error *error) {
    return call->argument_count % 2 == 0 ||
           error_set(error, "%s takes its arguments in pairs, but was given %zu",
                     call->function->name, call->argument_count);
}

static bool refine_map(Call *call, Error *error) {
    const Type *key = expects_pairs(call, error) ? unify_elements(call, 0, 2, error) : NULL;
    if (key && type_is_nested(key))
        return call_refuses(call, 0, "of a primitive type", error);
    const Type *value = key ? unify_elements(call, 1, 2, error) : NULL;
    return value && call_returns(call, type_map(call->arena, key, value), kernel_rows);
}

static bool make_struct(const Invocation *invocation, Column *result, Error *error UNUSED) {
    size_t field_count = result->type->children.count;
    size_t step = invocation->call->argument_count / field_count;
    for (size_t i = 0; i < field_count; i++)
        result->children[i] =
            column_view(invocation->arena, invocation->arguments[i * step + step - 1],
                        type_child(result->type, i), result->count);
    return true;
}

static bool refine_struct(Call *call, Error *error UNUSED) {
    FieldList fields = {0};
    for (size_t i = 0; i < call->argument_count; i++)
        LIST_PUSH(
            call->arena, fields,
            {.name = arena_format(call->arena, "col%zu", i + 1), .type = call->argument_types[i]});
    return call_returns(call, type_struct(call->arena, fields), make_struct);
}

static bool refine_named_struct(Call *call, Error *error) {
    if (!expects_pairs(call, error))
        return false;
    FieldList fields = {0};
    for (size_t i = 0; i < call->argument_count; i += 2) {
        const Column *name = call_constant(call, i);
        if (!name || !type_is_text(name->type))
            return call_refuses(call, i, "a constant string", error);
        LIST_PUSH(call->arena, fields,
                  {.name = arena_copy_lower(call->arena, column_bytes(name, 0)),
                   .type = call->argument_types[i + 1]});
    }
    return call_returns(call, type_struct(call->arena, fields), make_struct);
}

static bool make_union(Row *row) {
    if (!row_has(row, 0))
        return return_null(row);
    int64_t tag = row_integer(row, 0);
    if (tag < 0 || (size_t)tag + 1 >= row->argument_count)
        return error_set(row->error,
                         "create_union was given the tag %lld, but its tags are 0 to %zu",
                         (long long)tag, row->argument_count - 2);
    column_set_integer(row->result->children[0], row->index, tag);
    for (size_t i = 1; i < row->argument_count; i++) {
        if (i == (size_t)tag + 1)
            column_set_from(row->result->children[i], row->index, row->arguments[i], row->index);
        else
            column_set_null(row->result->children[i], row->index);
    }
    return true;
}

static bool refine_union(Call *call, Error *error) {
    FieldList alternatives = {0};
    for (size_t i = 1; i < call->argument_count; i++)
        LIST_PUSH(call->arena, alternatives, {.type = call->argument_types[i]});
    call->result_type = type_union(call->arena, alternatives);
    return call_expects_count(call, 2, INT8_MAX + 2, error);
}

const Function constructor_functions[] = {
    SCALAR("array", "array(a, ...)", "An array of the arguments.", "any*", .refine = refine_array,
           .sees_nulls = true),
    SCALAR("map", "map(key, value, ...)",
           "A map of the pairs; a repeated key keeps its last value.", "any*", make_map,
           .refine = refine_map, .sees_nulls = true),
    SCALAR("struct", "struct(a, ...)", "A struct with the fields col1, col2 and so on.", "any any*",
           .refine = refine_struct, .sees_nulls = true),
    SCALAR("named_struct", "named_struct(name, value, ...)", "A struct with the given names.",
           "any any any*", .refine = refine_named_struct, .sees_nulls = true),
    SCALAR("create_union", "create_union(tag, a, ...)",
           "A union that holds the value at the tag, counted from 0.", "int any any*", make_union,
           .refine = refine_union, .sees_nulls = true),
    {0},
};
