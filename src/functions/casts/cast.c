// Chooses the kernel of a CAST, and casts nested values part by part.
#include "functions/casts/cast.h"

static bool bind_cast(Call *call, Error *error);

const Function cast_function = {"cast",
                                FUNCTION_SCALAR,
                                "CAST(value AS type)",
                                "The value in another type, or NULL if it has no such form.",
                                bind_cast,
                                NULL};

static const Call *bind_part(const Context *context, Arena *arena, const Type *from, const Type *to,
                             Error *error) {
    Call *call =
        ARENA_MAKE(arena, Call, .function = &cast_function, .context = context, .arena = arena,
                   .argument_count = 1, .argument_types = arena_copy(arena, &from, sizeof from),
                   .constants = ARENA_NEW(arena, const Column *), .result_type = to);
    return bind_cast(call, error) ? call : NULL;
}

static Column *run_part(const Call *call, Arena *arena, const Column *column, Error *error) {
    void *scratch = NULL;
    Invocation invocation = {call, &column, column->count, arena, &scratch, arena};
    Column *result = column_create(arena, call->result_type, column->count);
    column_add_nulls(result, column);
    return call->kernel(&invocation, result, error) ? result : NULL;
}

const Column *cast_column(const Context *context, Arena *arena, const Column *column,
                          const Type *type, Error *error) {
    const Call *call = bind_part(context, arena, column->type, type, error);
    return call ? run_part(call, arena, column, error) : NULL;
}

static bool cast_fields(const Invocation *invocation, Column *result, Error *error) {
    const Call *const *parts = invocation->call->data;
    for (size_t i = 0; i < result->type->children.count; i++) {
        const Column *field = column_field(invocation->arena, invocation->arguments[0], i);
        result->children[i] = run_part(parts[i], invocation->arena, field, error);
        if (!result->children[i])
            return false;
    }
    return true;
}

// The child may have rows that no list here refers to, so those in use are gathered first.
static bool cast_elements(const Invocation *invocation, Column *result, Error *error) {
    const Call *const *parts = invocation->call->data;
    const Column *source = invocation->arguments[0];
    LIST(uint32_t) used = {0};
    FOR_EACH_VALID_ROW (row, result) {
        ListEntry list = column_list(source, row);
        ((ListEntry *)result->values)[row] = (ListEntry){used.count, list.length};
        for (size_t i = 0; i < list.length; i++)
            LIST_PUSH(invocation->arena, used, (uint32_t)(list.offset + i));
    }
    const Column *elements =
        column_gather(invocation->arena, source->children[0], (Selection){used.items, used.count});
    result->children[0] = run_part(parts[0], invocation->arena, elements, error);
    return result->children[0];
}

static bool refuse(const Call *call, Error *error) {
    return error_set(error, "cannot cast %s to %s", type_name(call->arena, call->argument_types[0]),
                     type_name(call->arena, call->result_type));
}

static bool bind_nested(Call *call, Error *error) {
    const Type *from = call->argument_types[0];
    const Type *to = call->result_type;
    if (from->kind != to->kind || from->children.count != to->children.count)
        return refuse(call, error);
    const Call **parts = ARENA_ARRAY(call->arena, const Call *, to->children.count);
    bool is_view = true;
    for (size_t i = 0; i < to->children.count; i++) {
        parts[i] =
            bind_part(call->context, call->arena, type_child(from, i), type_child(to, i), error);
        if (!parts[i])
            return refuse(call, error);
        is_view &= parts[i]->kernel == kernel_view;
    }
    call->data = parts;
    return call_returns(call, to,
                        is_view                     ? kernel_view
                        : to->layout == LAYOUT_LIST ? cast_elements
                                                    : cast_fields);
}

static bool check_strictness(const Call *call, Error *error) {
    const Type *from = call->argument_types[0];
    const Type *to = call->result_type;
    bool is_doubtful = (type_is_moment(from) && type_is_numeric(to)) ||
                       (type_is_numeric(from) && type_is_moment(to));
    if (!is_doubtful || !call_is_strict(call, "hive.strict.timestamp.conversion"))
        return true;
    refuse(call, error);
    return error_hint(
        error,
        "Use unix_timestamp or from_unixtime, or SET hive.strict.timestamp.conversion=false.");
}

// A primitive cast's `data` is the statement's zone, if it needs one.
static bool bind_cast(Call *call, Error *error) {
    const Type *from = call->argument_types[0];
    const Type *to = call->result_type;
    if (type_equal(from, to))
        return call_returns(call, to, kernel_view);
    if (from->kind == TYPE_VOID)
        return call_returns(call, to, kernel_nulls);
    if (type_is_nested(from) || type_is_nested(to))
        return bind_nested(call, error);
    call->kernel = number_cast_kernel(from, to);
    if (!call->kernel)
        call->kernel = text_cast_kernel(from, to);
    if (!call->kernel)
        call->kernel = time_cast_kernel(from, to);
    if (!call->kernel)
        return refuse(call, error);
    if (from->kind == TYPE_TIMESTAMP_LOCAL || to->kind == TYPE_TIMESTAMP_LOCAL) {
        call->data = call_zone(call, error);
        if (!call->data)
            return false;
    }
    return check_strictness(call, error);
}
