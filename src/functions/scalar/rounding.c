// round, bround, floor, ceil, and trunc of a number.
#include "functions/scalar/rounding.h"

#include "functions/casts/cast.h"
#include "functions/tables.h"

#include <math.h>

// No double has a digit further from the point.
enum {
    MAX_ROUNDING_SCALE = 400
};

double real_round(double value, int scale, Rounding rounding) {
    if (!isfinite(value))
        return value;
    Decimal nearest;
    if (rounding <= ROUND_HALF_EVEN && decimal_near_double(value, scale, &nearest))
        return (double)(int64_t)nearest.unscaled / (double)(int64_t)decimal_powers[scale];
    return decimal_to_real(decimal_round(decimal_of_real(value, false), scale, rounding), false);
}

SPECIALISED bool round_row(Row *row, Rounding rounding) {
    const Type *type = row->result->type;
    int64_t wanted = row->argument_count > 1 ? row_integer(row, 1) : 0;
    int scale = wanted > MAX_ROUNDING_SCALE    ? MAX_ROUNDING_SCALE
                : wanted < -MAX_ROUNDING_SCALE ? -MAX_ROUNDING_SCALE
                                               : (int)wanted;
    if (type->layout == LAYOUT_REAL)
        return return_real(row, real_round(row_real(row, 0), scale, rounding));
    Int128 unscaled;
    return decimal_convert(decimal_round(row_decimal(row, 0), scale, rounding), type, &unscaled)
               ? return_integer(row, unscaled)
               : return_null(row);
}

static inline bool round_as_named(Row *row) {
    return round_row(row, *(const Rounding *)row_detail(row));
}

static bool round_rows(const Invocation *invocation, Column *result, Error *error) {
    return run_inlined(invocation, result, round_as_named, error);
}

static bool round_to_zero(Row *row) {
    return round_row(row, ROUND_TO_ZERO);
}

static bool truncate_rows(const Invocation *invocation, Column *result, Error *error) {
    return run_inlined(invocation, result, round_to_zero, error);
}

static const Type *rounded_type(Arena *arena, const Type *type, int64_t scale, bool may_carry) {
    size_t kept = min_size(scale < 0 ? 0 : (size_t)scale, DECIMAL_MAX_PRECISION);
    size_t precision = type->precision - type->scale + may_carry + kept;
    return type_decimal(arena, (int)min_size(max_size(precision, 1), DECIMAL_MAX_PRECISION),
                        (int)kept);
}

static bool refine_round(Call *call, Error *error) {
    const Type *type = call->argument_types[0];
    int64_t scale = 0;
    if (type->kind != TYPE_DECIMAL ||
        (call->argument_count > 1 && call->constants[1] && column_is_null(call->constants[1], 0)))
        return true;
    if (call->argument_count > 1 &&
        !call_reads_integer(call, 1, INT32_MIN, INT32_MAX, &scale, error))
        return false;
    call->result_type = rounded_type(call->arena, type, scale, scale < type->scale);
    return true;
}

bool rounding_refine_truncate(Call *call, Error *error) {
    const Type *type = call->argument_types[0];
    if (call->argument_count > 1 && !type_is_integer(call->argument_types[1]) &&
        !call_converts(call, 1, type_of(TYPE_INT), error))
        return false;
    const Column *scale = call->argument_count > 1 ? call_constant(call, 1) : NULL;
    if (type->kind == TYPE_DECIMAL && (scale || call->argument_count == 1))
        type =
            rounded_type(call->arena, type, scale ? (int64_t)column_integer(scale, 0) : 0, false);
    return call_returns(call, type, truncate_rows);
}

static inline bool round_to_whole(Row *row) {
    Rounding rounding = *(const Rounding *)row_detail(row);
    if (row->arguments[0]->type->layout != LAYOUT_REAL)
        return return_integer(row, decimal_round(row_decimal(row, 0), 0, rounding).unscaled);
    return return_integer(row, real_to_long(rounding == ROUND_FLOOR ? floor(row_real(row, 0))
                                                                    : ceil(row_real(row, 0))));
}

VECTORISED static bool round_rows_to_whole(const Invocation *invocation, Column *result,
                                           Error *error) {
    return run_inlined(invocation, result, round_to_whole, error);
}

static bool refine_whole(Call *call, Error *error UNUSED) {
    if (call->argument_types[0]->kind == TYPE_DECIMAL)
        call->result_type = rounded_type(call->arena, call->argument_types[0], 0, true);
    return true;
}

const Function rounding_functions[] = {
    SCALAR("round", "round(number[, places])",
           "The nearest number with that many decimal places; a tie goes away from zero.",
           "number int? -> first", .kernel = round_rows, .refine = refine_round,
           .detail = &(const Rounding){ROUND_HALF_UP}),
    SCALAR("bround", "bround(number[, places])", "As round, but a tie goes to the even digit.",
           "number int? -> first", .kernel = round_rows, .refine = refine_round,
           .detail = &(const Rounding){ROUND_HALF_EVEN}),
    SCALAR("floor", "floor(number)", "The largest whole number that is not greater.",
           "number -> bigint", .kernel = round_rows_to_whole, .refine = refine_whole,
           .detail = &(const Rounding){ROUND_FLOOR}),
    SCALAR("ceil", "ceil(number)", "The smallest whole number that is not less.",
           "number -> bigint", .kernel = round_rows_to_whole, .refine = refine_whole,
           .detail = &(const Rounding){ROUND_CEILING}),
    {0},
};
