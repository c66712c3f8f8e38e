// The type in which values are compared. A column keeps its own where constants can take it.
#include "functions/casts/cast.h"
#include "functions/operators/comparison.h"
#include "types/compare.h"

// Whether casting `type` to `common` keeps different values apart, and in their order.
static bool widens_exactly(const Type *type, const Type *common) {
    if (type_is_nested(type)) {
        bool is_exact = true;
        for (size_t i = 0; is_exact && i < type->children.count; i++)
            is_exact = widens_exactly(type_child(type, i), type_child(common, i));
        return is_exact;
    }
    if (common->kind == TYPE_DOUBLE && type_is_exact(type))
        return type->kind == TYPE_DECIMAL ? type->precision <= 15 : type->kind <= TYPE_INT;
    if (common->kind == TYPE_FLOAT && type_is_exact(type))
        return type->kind <= TYPE_SMALLINT;
    return type->kind == common->kind || (type_is_numeric(type) && type_is_numeric(common)) ||
           (type_is_text(type) && type_is_text(common)) ||
           (type->kind == TYPE_DATE && common->kind == TYPE_TIMESTAMP);
}

static bool survives(const Context *context, Arena *arena, const Column *constant, const Type *type,
                     const Type *common) {
    Error ignored;
    // Spaces at the end mean nothing beside a CHAR.
    if (type->kind == TYPE_CHAR && type_is_text(constant->type))
        common = type_of(TYPE_CHAR);
    const Column *narrowed = cast_column(context, arena, constant, type, &ignored);
    const Column *widened =
        narrowed ? cast_column(context, arena, narrowed, common, &ignored) : NULL;
    const Column *wanted = cast_column(context, arena, constant, common, &ignored);
    return widened && wanted && compare_rows(widened, 0, wanted, 0) == 0;
}

// Whether a constant gives the same answers in the type that it is compared with.
static bool can_take_type(const Call *call, Arena *arena, const Column *constant,
                          const Type *type) {
    if (type_equal(constant->type, type))
        return true;
    const Type *common = type_common_for_comparison(arena, type, constant->type);
    if (!common)
        return false;
    // Hive reads a quoted number as a value of the column's type.
    bool is_quoted = type_is_numeric(type) && type_is_text(constant->type);
    if (type_equal(common, type) || (is_quoted && type->kind == TYPE_FLOAT))
        return true;
    return (is_quoted || widens_exactly(type, common)) &&
           survives(call->context, arena, constant, type, common);
}

// The common type of the arguments that are, or are not, constant.
static bool widen(const Call *call, bool of_constants, const Type **common, Error *error) {
    for (size_t i = 0; i < call->argument_count; i++) {
        if ((call->constants[i] != NULL) != of_constants)
            continue;
        const Type *type = call->argument_types[i];
        const Type *wider = type_common_for_comparison(call->arena, *common, type);
        if (!wider)
            return error_set(error, "cannot compare %s with %s", type_name(call->arena, *common),
                             type_name(call->arena, type));
        *common = wider;
    }
    return true;
}

static bool constants_can_take(const Call *call, const Type *type) {
    Arena *arena = arena_create();
    bool can_take = type->kind != TYPE_VOID;
    for (size_t i = 0; can_take && i < call->argument_count; i++) {
        can_take = !call->constants[i] || can_take_type(call, arena, call->constants[i], type);
        arena_reset(arena);
    }
    arena_destroy(arena);
    return can_take;
}

// As doubles, long numbers that differ would be equal.
static bool check_safety(const Call *call, Error *error) {
    const Type *text = NULL;
    const Type *number = NULL;
    for (size_t i = 0; i < call->argument_count; i++) {
        const Type *type = call->argument_types[i];
        if (!call->constants[i] && type_is_text(type))
            text = type;
        if (!call->constants[i] && (type->kind == TYPE_BIGINT || type->kind == TYPE_DECIMAL))
            number = type;
    }
    if (!text || !number || !call_is_strict(call, "hive.strict.checks.type.safety"))
        return true;
    error_format(error, "comparing %s with %s would lose digits", type_name(call->arena, number),
                 type_name(call->arena, text));
    return error_hint(
        error,
        "Cast one side, or SET hive.strict.checks.type.safety=false to compare them as doubles.");
}

bool comparison_unify(Call *call, Error *error) {
    const Type *common = type_of(TYPE_VOID);
    if (!widen(call, false, &common, error) || !check_safety(call, error))
        return false;
    // A CHAR constant is compared in the same way as a CHAR column.
    for (size_t i = 0; common->kind == TYPE_VOID && i < call->argument_count; i++) {
        if (call->argument_types[i]->kind == TYPE_CHAR)
            common = call->argument_types[i];
    }
    if (!constants_can_take(call, common) && !widen(call, true, &common, error))
        return false;
    for (size_t i = 0; i < call->argument_count; i++)
        call->argument_types[i] = common;
    return true;
}
