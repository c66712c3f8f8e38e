#include "expression/bind.h"

#include "expression/evaluate.h"
#include "functions/builtins.h"

const Column *expression_value(Arena *arena, const Expression *expression, Error *error) {
    if (expression->constant)
        return expression->constant;
    Arena *scratch = arena_create();
    ColumnSet no_columns = {0};
    Evaluator *evaluator = evaluator_create(scratch, expression, &no_columns);
    const Column *result = evaluate(evaluator, rows_create(scratch, 0, 1), error);
    Column *value = result ? column_create(arena, expression->type, 1) : NULL;
    if (result)
        column_set_from(value, 0, result, 0);
    arena_destroy(scratch);
    return value;
}

const Expression *expression_fold(Arena *arena, const Expression *expression) {
    if (!expression->is_constant || expression->constant)
        return expression;
    Error ignored;
    const Column *value = expression_value(arena, expression, &ignored);
    return value ? expression_constant(arena, value) : expression;
}

const Call *call_bind(const Context *context, Arena *arena, const Function *function,
                      ExpressionList arguments, const Type *result_type, Error *error) {
    Call *call = ARENA_MAKE(arena, Call, .function = function, .context = context, .arena = arena,
                            .argument_count = arguments.count,
                            .argument_types = ARENA_ARRAY(arena, const Type *, arguments.count),
                            .constants = ARENA_ARRAY(arena, const Column *, arguments.count),
                            .result_type = result_type);
    for (size_t i = 0; i < arguments.count; i++) {
        call->argument_types[i] = arguments.items[i]->type;
        call->constants[i] = arguments.items[i]->constant;
    }
    return function->bind(call, error) ? call : NULL;
}

static const Expression *finish_call(Arena *arena, const Call *call, ExpressionList arguments) {
    return expression_fold(arena, expression_make(arena, (Expression){.kind = EXPRESSION_CALL,
                                                                      .type = call->result_type,
                                                                      .operands = arguments,
                                                                      .call = call}));
}

const Expression *expression_cast(const Context *context, Arena *arena, const Expression *value,
                                  const Type *type, Error *error) {
    if (type_equal(value->type, type))
        return value;
    if (value->constant && value->type->kind == TYPE_VOID)
        return expression_null(arena, type);
    ExpressionList arguments = expression_pair(arena, value, NULL);
    const Call *call = call_bind(context, arena, &cast_function, arguments, type, error);
    return call ? finish_call(arena, call, arguments) : NULL;
}

const Expression *expression_call(const Context *context, Arena *arena, const Function *function,
                                  ExpressionList arguments, Error *error) {
    const Call *call = call_bind(context, arena, function, arguments, NULL, error);
    if (!call)
        return NULL;
    ExpressionList converted = {0};
    bool has_casts = false;
    for (size_t i = 0; i < arguments.count; i++) {
        const Expression *argument =
            expression_cast(context, arena, arguments.items[i], call->argument_types[i], error);
        if (!argument)
            return NULL;
        LIST_PUSH(arena, converted, argument);
        has_casts |= argument != arguments.items[i];
    }
    // The function has yet to see its constants in the types that it asked for.
    if (has_casts)
        call = call_bind(context, arena, function, converted, NULL, error);
    return call ? finish_call(arena, call, converted) : NULL;
}

const Expression *expression_call_named(const Context *context, Arena *arena, const char *name,
                                        ExpressionList arguments, Error *error) {
    const Function *function = registry_find(context->registry, REGISTRY_FUNCTION, name);
    if (!function &&
        !context_find(context, REGISTRY_FUNCTION, name, (const void **)&function, error))
        return NULL;
    if (function && function->bind)
        return expression_call(context, arena, function, arguments, error);
    error_set(error, "there is no function \"%s\"", name);
    return NULL;
}
