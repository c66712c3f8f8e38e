// Arithmetic and bitwise operators. Integers wrap around, and dividing by zero gives NULL.
#include "functions/operators/arithmetic.h"

#include "functions/casts/cast.h"
#include "functions/row.h"
#include "functions/tables.h"

#include <math.h>

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and operators.
// Integers are unsigned here, and `Wide` is at least an int, so that C lets them wrap.
#define LOOP(name, Value, Wide, operator)                                     \
    VECTORISED static bool name(const Invocation *invocation, Column *result, \
                                Error *error UNUSED) {                        \
        const Value *left = invocation->arguments[0]->values;                 \
        const Value *right = invocation->arguments[1]->values;                \
        Value *restrict values = result->values;                              \
        for (size_t row = 0, count = result->count; row < count; row++)       \
            values[row] = (Value)((Wide)left[row] operator(Wide) right[row]); \
        return true;                                                          \
    }
#define INTEGER_LOOPS(name, operator)                   \
    LOOP(name##_tinyint, uint8_t, uint32_t, operator)   \
    LOOP(name##_smallint, uint16_t, uint32_t, operator) \
    LOOP(name##_int, uint32_t, uint32_t, operator)      \
    LOOP(name##_bigint, uint64_t, uint64_t, operator)
#define NUMBER_LOOPS(name, operator)           \
    INTEGER_LOOPS(name, operator)              \
    LOOP(name##_float, float, float, operator) \
    LOOP(name##_double, double, double, operator)
// NOLINTEND(bugprone-macro-parentheses)

NUMBER_LOOPS(add, +)
NUMBER_LOOPS(subtract, -)
NUMBER_LOOPS(multiply, *)
INTEGER_LOOPS(bit_and, &)
INTEGER_LOOPS(bit_or, |)
INTEGER_LOOPS(bit_xor, ^)

#define INTEGER_KERNELS(name) \
    [TYPE_TINYINT] = name##_tinyint, name##_smallint, name##_int, name##_bigint
#define NUMBER_KERNELS(name) INTEGER_KERNELS(name), [TYPE_FLOAT] = name##_float, name##_double

static Kernel *const loops[OPERATOR_COUNT][TYPE_DOUBLE + 1] = {
    [OPERATOR_ADD] = {NUMBER_KERNELS(add)},
    [OPERATOR_SUBTRACT] = {NUMBER_KERNELS(subtract)},
    [OPERATOR_MULTIPLY] = {NUMBER_KERNELS(multiply)},
    [OPERATOR_AND] = {INTEGER_KERNELS(bit_and)},
    [OPERATOR_OR] = {INTEGER_KERNELS(bit_or)},
    [OPERATOR_XOR] = {INTEGER_KERNELS(bit_xor)},
};

VECTORISED static bool divide_doubles(const Invocation *invocation, Column *result,
                                      Error *error UNUSED) {
    const double *left = invocation->arguments[0]->values;
    const double *right = invocation->arguments[1]->values;
    double *restrict values = result->values;
    size_t zero_count = 0;
    for (size_t row = 0, count = result->count; row < count; row++) {
        values[row] = left[row] / right[row];
        zero_count += right[row] == 0;
    }
    for (size_t row = 0; zero_count && row < result->count; row++) {
        if (right[row] == 0)
            column_set_null(result, row);
    }
    return true;
}

static inline bool integer_remainder(Row *row) {
    int64_t divisor = row_integer(row, 1);
    if (!divisor)
        return return_null(row);
    int64_t remainder = divisor == -1 ? 0 : row_integer(row, 0) % divisor;
    bool takes_sign = call_operator(row->invocation->call) == OPERATOR_POSITIVE_REMAINDER &&
                      remainder && (remainder < 0) != (divisor < 0);
    return return_integer(row, takes_sign ? remainder + divisor : remainder);
}

static bool real_remainder(Row *row) {
    double divisor = row_real(row, 1);
    if (divisor == 0)
        return return_null(row);
    double remainder = fmod(row_real(row, 0), divisor);
    if (call_operator(row->invocation->call) == OPERATOR_REMAINDER)
        return return_real(row, remainder);
    double sum = remainder + divisor;
    return return_real(row,
                       fmod(row->result->type->kind == TYPE_FLOAT ? (float)sum : sum, divisor));
}

static bool remainders(const Invocation *invocation, Column *result, Error *error) {
    if (result->type->layout == LAYOUT_REAL)
        return run_inlined(invocation, result, real_remainder, error);
    return run_inlined(invocation, result, integer_remainder, error);
}

static bool bind_in_type(Call *call, const Type *type) {
    Operator operation = call_operator(call);
    Kernel *kernel = loops[operation][type->kind];
    call->argument_types[0] = type;
    call->argument_types[1] = type;
    return call_returns(call, type,
                        kernel                         ? kernel
                        : operation == OPERATOR_DIVIDE ? divide_doubles
                                                       : remainders);
}

static bool bind_arithmetic(Call *call, Error *error) {
    if (!call_expects_count(call, 2, 2, error))
        return false;
    Operator operation = call_operator(call);
    const Type **types = call->argument_types;
    if (operation <= OPERATOR_SUBTRACT &&
        (types[0]->kind >= TYPE_DATE || types[1]->kind >= TYPE_DATE))
        return time_arithmetic_bind(call, error);
    for (size_t i = 0; i < 2; i++) {
        if (types[i]->kind == TYPE_VOID && type_is_integer(types[1 - i]))
            types[i] = types[1 - i];
        if (!call_expects_number(call, i, error))
            return false;
    }
    const Type *wider = types[0]->kind > types[1]->kind ? types[0] : types[1];
    if (wider->kind == TYPE_DECIMAL)
        return decimal_arithmetic_bind(call);
    return bind_in_type(call, operation == OPERATOR_DIVIDE ? type_of(TYPE_DOUBLE) : wider);
}

static bool bind_bitwise(Call *call, Error *error) {
    if (!call_expects_count(call, 2, 2, error))
        return false;
    TypeKind kind = TYPE_TINYINT;
    for (size_t i = 0; i < 2; i++) {
        const Type *type = call->argument_types[i];
        if (!type_is_integer(type) && type->kind != TYPE_VOID)
            return call_refuses(call, i, "an integer", error);
        kind = type->kind > kind ? type->kind : kind;
    }
    return bind_in_type(call, type_of(kind));
}

static bool divide_integers(Row *row) {
    int64_t divisor = row_integer(row, 1);
    if (divisor == -1)
        return return_integer(row, -(Int128)row_integer(row, 0));
    return divisor ? return_integer(row, row_integer(row, 0) / divisor) : return_null(row);
}

static bool invert(Row *row) {
    return return_integer(row, ~row_integer(row, 0));
}

static bool negate(Row *row) {
    if (row->result->type->layout == LAYOUT_REAL)
        return return_real(row, -row_real(row, 0));
    return return_integer(row, -row_decimal(row, 0).unscaled);
}

static bool refine_sign(Call *call, Error *error) {
    TypeKind kind = call->argument_types[0]->kind;
    if (kind != TYPE_INTERVAL_YEAR_MONTH && kind != TYPE_INTERVAL_DAY_TIME &&
        !call_expects_number(call, 0, error))
        return false;
    call->result_type = call->argument_types[0];
    return true;
}

#define OPERATOR(name, usage, summary, bind, operation)                  \
    {                                                                    \
        name, FUNCTION_SCALAR, usage, summary, bind, &(const Operator) { \
            operation                                                    \
        }                                                                \
    }

const Function arithmetic_functions[] = {
    OPERATOR("+", "a + b", "The sum of two numbers, or a date or time moved by an interval.",
             bind_arithmetic, OPERATOR_ADD),
    OPERATOR("-", "a - b", "The difference of two numbers, dates, times or intervals.",
             bind_arithmetic, OPERATOR_SUBTRACT),
    OPERATOR("*", "a * b", "The product.", bind_arithmetic, OPERATOR_MULTIPLY),
    OPERATOR("/", "a / b", "The quotient, as a DOUBLE or DECIMAL, or NULL if b is zero.",
             bind_arithmetic, OPERATOR_DIVIDE),
    OPERATOR("%", "a % b", "The remainder, with the sign of a.", bind_arithmetic,
             OPERATOR_REMAINDER),
    OPERATOR("pmod", "pmod(a, b)", "The remainder, with the sign of b.", bind_arithmetic,
             OPERATOR_POSITIVE_REMAINDER),
    OPERATOR("&", "a & b", "The bits that are set in both.", bind_bitwise, OPERATOR_AND),
    OPERATOR("|", "a | b", "The bits that are set in either.", bind_bitwise, OPERATOR_OR),
    OPERATOR("^", "a ^ b", "The bits that are set in just one.", bind_bitwise, OPERATOR_XOR),
    SCALAR("div", "a DIV b", "The quotient of two integers, without its fraction.",
           "bigint bigint -> bigint", divide_integers),
    SCALAR("~", "~a", "The integer with every bit flipped.", "bigint -> first", invert),
    SCALAR("negative", "negative(a)", "The number or interval with the other sign.", "any", negate,
           .refine = refine_sign),
    SCALAR("positive", "positive(a)", "The number or interval as it is.", "any",
           .kernel = kernel_view, .refine = refine_sign),
    {0},
};
