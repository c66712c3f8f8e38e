#include "functions/aggregates/states.h"

VECTORISED static bool all_equal(void *const *states, size_t count) {
    uintptr_t differences = 0;
    for (size_t row = 0; row < count; row++)
        differences |= (uintptr_t)states[row] ^ (uintptr_t)states[0];
    return !differences;
}

bool states_are_one(void *const *states, size_t count) {
    return count && states[0] == states[count - 1] && states[0] == states[count / 2] &&
           all_equal(states, count);
}

const Type *type_of_packed_state(Arena *arena, const Type *result_type) {
    FieldList fields = {0};
    LIST_PUSH(arena, fields, {.name = "state", .type = type_of(TYPE_BINARY)});
    LIST_PUSH(arena, fields, {.name = "result", .type = result_type});
    return type_struct(arena, fields);
}

bool states_pack(const Invocation *invocation, void *const *states, Column *result,
                 Error *error UNUSED) {
    for (size_t row = 0; row < invocation->row_count; row++) {
        column_set_copy(result->children[0], row,
                        (Bytes){states[row], invocation->call->aggregate->state_size});
        column_set_null(result->children[1], row);
    }
    return true;
}

bool states_unpack(const Invocation *invocation, void *const *states, Error *error) {
    const Aggregate *aggregate = invocation->call->aggregate;
    const Column *packed = column_field(invocation->arena, invocation->arguments[0], 0);
    void *source = arena_allocate(invocation->arena, aggregate->state_size);
    Invocation one_row = *invocation;
    one_row.row_count = 1;
    FOR_EACH_VALID_ROW (row, packed) {
        Bytes bytes = column_bytes(packed, row);
        if (bytes.length != aggregate->state_size)
            return error_set(error, "%s was given a damaged partial result",
                             invocation->call->function->name);
        memcpy(source, bytes.data, bytes.length);
        aggregate->combine(&one_row, &source, &states[row]);
    }
    return true;
}

bool states_bind_merge(Call *call, const Aggregate *aggregate, Error *error) {
    if (!call_expects_count(call, 1, 1, error))
        return false;
    const Type *type = call->argument_types[0];
    if (type->kind != TYPE_STRUCT || type->children.count != 2 ||
        type_child(type, 0)->kind != TYPE_BINARY)
        return call_refuses(call, 0, "a partial result", error);
    return call_aggregates(call, type_child(type, 1), aggregate);
}

void column_adopt(Column *column, Arena *arena) {
    column->arena = arena;
    for (size_t i = 0; i < column->type->children.count; i++)
        column_adopt(column->children[i], arena);
}
