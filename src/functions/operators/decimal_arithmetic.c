// The result types of DECIMAL arithmetic, and loops that check only what the types leave open.
#include "functions/casts/cast.h"
#include "functions/operators/arithmetic.h"
#include "types/decimal.h"

enum {
    LEAST_ADJUSTED_SCALE = 6
};

typedef struct Digits {
    int whole;
    int scale;
} Digits;

static int larger(int left, int right) {
    return left > right ? left : right;
}

static Digits exact_digits(Operator operation, const Type *left, const Type *right) {
    int left_whole = left->precision - left->scale;
    int right_whole = right->precision - right->scale;
    int scale = larger(left->scale, right->scale);
    switch (operation) {
    case OPERATOR_MULTIPLY:
        return (Digits){left_whole + right_whole + 1, left->scale + right->scale};
    case OPERATOR_DIVIDE:
        return (Digits){left_whole + right->scale,
                        larger(LEAST_ADJUSTED_SCALE, left->scale + right->precision + 1)};
    case OPERATOR_REMAINDER:
        return (Digits){left_whole < right_whole ? left_whole : right_whole, scale};
    case OPERATOR_POSITIVE_REMAINDER:
        return (Digits){larger(left_whole, right_whole), scale};
    default:
        return (Digits){larger(left_whole, right_whole) + 1, scale};
    }
}

// Past 38 digits the fraction gives way, down to six digits.
static const Type *adjusted_type(Arena *arena, Operator operation, Digits digits) {
    if (digits.whole + digits.scale <= DECIMAL_MAX_PRECISION)
        return type_decimal(arena, digits.whole + digits.scale, digits.scale);
    if (digits.scale > LEAST_ADJUSTED_SCALE && operation != OPERATOR_POSITIVE_REMAINDER)
        digits.scale = larger(DECIMAL_MAX_PRECISION - digits.whole, LEAST_ADJUSTED_SCALE);
    return type_decimal(arena, DECIMAL_MAX_PRECISION, digits.scale);
}

// An integer constant has only the digits that it is written with.
static const Type *operand_type(const Call *call, size_t index) {
    const Column *constant = call_constant(call, index);
    if (!constant || !type_is_integer(constant->type))
        return type_as_decimal(call->arena, call->argument_types[index]);
    int precision = 1;
    while (!decimal_fits(column_integer(constant, 0), precision))
        precision++;
    return type_decimal(call->arena, precision, 0);
}

static bool positive_remainder(Decimal left, Decimal right, const Type *type, Int128 *unscaled) {
    if (!decimal_remainder(left, right, type, unscaled))
        return false;
    return !*unscaled || (*unscaled < 0) == (right.unscaled < 0) ||
           decimal_add((Decimal){*unscaled, type->scale}, right, type, unscaled);
}

static void compute_row(const Invocation *invocation, Column *result, size_t row) {
    static DecimalOperation *const operations[] = {
        decimal_add,    decimal_subtract,  decimal_multiply,
        decimal_divide, decimal_remainder, positive_remainder,
    };
    const Column *left = invocation->arguments[0];
    const Column *right = invocation->arguments[1];
    if (column_is_null(result, row))
        return;
    Int128 unscaled;
    if (operations[call_operator(invocation->call)](
            (Decimal){column_integer(left, row), left->type->scale},
            (Decimal){column_integer(right, row), right->type->scale}, result->type, &unscaled))
        column_set_integer(result, row, unscaled);
    else
        column_set_null(result, row);
}

static bool compute_checked(const Invocation *invocation, Column *result, Error *error UNUSED) {
    for (size_t row = 0; row < result->count; row++)
        compute_row(invocation, result, row);
    return true;
}

// What each side of a sum is multiplied by. It carries the sign of a subtraction.
static Int128 addend_factor(const Invocation *invocation, size_t index) {
    Int128 factor = decimal_powers[invocation->call->result_type->scale -
                                   invocation->arguments[index]->type->scale];
    return index && call_operator(invocation->call) == OPERATOR_SUBTRACT ? -factor : factor;
}

// A result of up to 18 digits cannot overflow.
VECTORISED static bool compute_narrow(const Invocation *invocation, Column *result,
                                      Error *error UNUSED) {
    const uint64_t *left = invocation->arguments[0]->values;
    const uint64_t *right = invocation->arguments[1]->values;
    uint64_t *restrict values = result->values;
    size_t count = result->count;
    if (call_operator(invocation->call) == OPERATOR_MULTIPLY) {
        for (size_t row = 0; row < count; row++)
            values[row] = left[row] * right[row];
        return true;
    }
    uint64_t left_factor = (uint64_t)addend_factor(invocation, 0);
    uint64_t right_factor = (uint64_t)addend_factor(invocation, 1);
    for (size_t row = 0; row < count; row++)
        values[row] = left[row] * left_factor + right[row] * right_factor;
    return true;
}

// Two numbers of 64 bits have a product of at most 38 digits, and that holds for the sum of two
// products with factors of up to 18 digits too. Nearly all values are that small.
SPECIALISED void compute_wide_rows(const Invocation *invocation, Column *result, size_t left_width,
                                   size_t right_width, bool multiplies) {
    const void *lefts = invocation->arguments[0]->values;
    const void *rights = invocation->arguments[1]->values;
    int64_t left_factor = multiplies ? 1 : (int64_t)addend_factor(invocation, 0);
    int64_t right_factor = multiplies ? 1 : (int64_t)addend_factor(invocation, 1);
    Int128 *values = result->values;
    for (size_t row = 0, count = result->count; row < count; row++) {
        Int128 left = integer_at(lefts, left_width, row);
        Int128 right = integer_at(rights, right_width, row);
        if (__builtin_expect(!int128_is_narrow(left) || !int128_is_narrow(right), 0))
            compute_row(invocation, result, row);
        else if (multiplies)
            values[row] = (Int128)(int64_t)left * (int64_t)right;
        else
            values[row] =
                (Int128)(int64_t)left * left_factor + (Int128)(int64_t)right * right_factor;
    }
}

SPECIALISED bool compute_wide(const Invocation *invocation, Column *result, bool multiplies) {
    bool left_is_narrow = invocation->arguments[0]->type->width_bytes == 8;
    bool right_is_narrow = invocation->arguments[1]->type->width_bytes == 8;
    if (left_is_narrow && right_is_narrow)
        compute_wide_rows(invocation, result, 8, 8, multiplies);
    else if (left_is_narrow)
        compute_wide_rows(invocation, result, 8, 16, multiplies);
    else if (right_is_narrow)
        compute_wide_rows(invocation, result, 16, 8, multiplies);
    else
        compute_wide_rows(invocation, result, 16, 16, multiplies);
    return true;
}

static bool multiply_wide(const Invocation *invocation, Column *result, Error *error UNUSED) {
    return compute_wide(invocation, result, true);
}

static bool add_wide(const Invocation *invocation, Column *result, Error *error UNUSED) {
    return compute_wide(invocation, result, false);
}

bool decimal_arithmetic_bind(Call *call) {
    Operator operation = call_operator(call);
    const Type *left = operand_type(call, 0);
    const Type *right = operand_type(call, 1);
    call->argument_types[0] = left;
    call->argument_types[1] = right;
    Digits digits = exact_digits(operation, left, right);
    const Type *type = adjusted_type(call->arena, operation, digits);
    if (operation > OPERATOR_MULTIPLY || type->scale != digits.scale)
        return call_returns(call, type, compute_checked);
    if (type->width_bytes == 8)
        return call_returns(call, type, compute_narrow);
    if (operation == OPERATOR_MULTIPLY)
        return call_returns(call, type, multiply_wide);
    int shift = larger(left->scale - right->scale, right->scale - left->scale);
    return call_returns(call, type,
                        shift <= DECIMAL_MAX_NARROW_PRECISION ? add_wide : compute_checked);
}
