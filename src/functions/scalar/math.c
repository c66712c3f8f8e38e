// Mathematical functions, and shifts.
#include "functions/casts/cast.h"
#include "functions/row.h"
#include "functions/tables.h"

#include <math.h>

// A function of one double. Outside its domain it is NULL.
typedef struct RealFunction {
    double (*compute)(double);
    double least;
    double most;
} RealFunction;

static bool apply_real(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const RealFunction *function =
        ((const Signature *)invocation->call->function->definition)->detail;
    const double *values = invocation->arguments[0]->values;
    FOR_EACH_VALID_ROW (row, result) {
        if (values[row] < function->least || values[row] > function->most)
            column_set_null(result, row);
        else
            ((double *)result->values)[row] = function->compute(values[row]);
    }
    return true;
}

static double degrees(double angle) {
    return angle * 180 / M_PI;
}

static double radians(double angle) {
    return angle / 180 * M_PI;
}

// Hive's quotient, which is not always the nearest double.
static double binary_logarithm(double value) {
    return log(value) / M_LN2;
}

// The C library's can be off by one even for a perfect cube, which a step of Newton's method mends.
static double cube_root(double value) {
    long double root = cbrt(value);
    return isnormal(root) ? (double)(root - (root - value / (root * root)) / 3) : value;
}

static bool logarithm(Row *row) {
    double value = row_real(row, row->argument_count - 1);
    if (value <= 0 || (row->argument_count == 2 && row_real(row, 0) <= 1))
        return return_null(row);
    return return_real(row,
                       row->argument_count == 1 ? log(value) : log(value) / log(row_real(row, 0)));
}

static bool power(Row *row) {
    double base = row_real(row, 0);
    double exponent = row_real(row, 1);
    // Java differs from C here.
    return return_real(row, fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent));
}

static bool constant(Row *row) {
    return return_real(row, *(const double *)row_detail(row));
}

static bool absolute(Row *row) {
    if (row->result->type->layout == LAYOUT_REAL)
        return return_real(row, fabs(row_real(row, 0)));
    Int128 value = row_decimal(row, 0).unscaled;
    return return_integer(row, value < 0 ? -value : value);
}

static bool refine_absolute(Call *call, Error *error UNUSED) {
    TypeKind kind = call->result_type->kind;
    if (kind < TYPE_INT || kind == TYPE_FLOAT)
        call->result_type = type_of(kind == TYPE_FLOAT ? TYPE_DOUBLE : TYPE_INT);
    return true;
}

static bool sign(Row *row) {
    if (row->result->type->kind == TYPE_DOUBLE)
        return return_real(row, (row_real(row, 0) > 0) - (row_real(row, 0) < 0));
    Int128 value = row_decimal(row, 0).unscaled;
    return return_integer(row, (value > 0) - (value < 0));
}

static bool refine_sign(Call *call, Error *error) {
    if (call->argument_types[0]->kind == TYPE_DECIMAL)
        return call_returns(call, type_of(TYPE_INT), kernel_rows);
    return call_converts(call, 0, type_of(TYPE_DOUBLE), error);
}

static bool factorial(Row *row) {
    int64_t count = row_integer(row, 0);
    if (count < 0 || count > 20)
        return return_null(row);
    int64_t product = 1;
    while (count > 1)
        product *= count--;
    return return_integer(row, product);
}

static Int128 bucket_of_exact(const Row *row, int64_t count) {
    Int128 start = row_decimal(row, 1).unscaled;
    UInt128 distance = (UInt128)row_decimal(row, 0).unscaled - (UInt128)start;
    UInt128 span = (UInt128)row_decimal(row, 2).unscaled - (UInt128)start;
    bool descends = row_decimal(row, 2).unscaled < start;
    if (descends ? row_decimal(row, 0).unscaled > start : row_decimal(row, 0).unscaled < start)
        return 0;
    distance = descends ? -distance : distance;
    span = descends ? -span : span;
    if (distance >= span)
        return (Int128)count + 1;
    if (distance < (UInt128)decimal_powers[DECIMAL_MAX_PRECISION] / (uint64_t)count)
        return (Int128)(distance * (uint64_t)count / span) + 1;
    return (Int128)((long double)distance / (long double)span * count) + 1;
}

static bool width_bucket(Row *row) {
    int64_t count = row_integer(row, 3);
    bool is_real = row->arguments[0]->type->layout == LAYOUT_REAL;
    if (count <= 0 || (is_real ? row_real(row, 1) == row_real(row, 2)
                               : row_decimal(row, 1).unscaled == row_decimal(row, 2).unscaled))
        return error_set(row->error,
                         "width_bucket needs two different bounds and a positive count");
    if (!is_real)
        return return_integer(row, bucket_of_exact(row, count));
    double place = (double)count * (row_real(row, 0) - row_real(row, 1)) /
                   (row_real(row, 2) - row_real(row, 1));
    return return_integer(row,
                          place < 0 ? 0 : (Int128)real_to_long(fmin(place, (double)count)) + 1);
}

static bool refine_bucket(Call *call, Error *error UNUSED) {
    const Type **types = call->argument_types;
    types[0] = types[1] = types[2] =
        type_common(call->arena, type_common(call->arena, types[0], types[1]), types[2]);
    return true;
}

// As in Java, only the low bits of the distance count.
static int shift_distance(const Row *row) {
    return (int)(row_integer(row, 1) & (row->result->type->width_bytes * 8 - 1));
}

static bool shift_left(Row *row) {
    return return_integer(row, (uint64_t)row_integer(row, 0) << shift_distance(row));
}

static bool shift_right(Row *row) {
    return return_integer(row, row_integer(row, 0) >> shift_distance(row));
}

static bool shift_right_unsigned(Row *row) {
    uint64_t bits = (uint64_t)row_integer(row, 0);
    return return_integer(row, (row->result->type->kind == TYPE_INT ? (uint32_t)bits : bits) >>
                                   shift_distance(row));
}

static bool refine_shift(Call *call, Error *error UNUSED) {
    return call_returns(
        call, type_of(call->argument_types[0]->kind == TYPE_BIGINT ? TYPE_BIGINT : TYPE_INT),
        kernel_rows);
}

#define REAL_WITHIN(name, summary, ...)                                              \
    SCALAR(name, name "(number)", summary, "double -> double", .kernel = apply_real, \
           .detail = &(const RealFunction){__VA_ARGS__})
#define REAL(name, summary, compute) REAL_WITHIN(name, summary, compute, -INFINITY, INFINITY)
#define LEAST_POSITIVE 0x1p-1074

const Function math_functions[] = {
    REAL_WITHIN("sqrt", "The square root, or NULL below 0.", sqrt, 0, INFINITY),
    REAL_WITHIN("ln", "The natural logarithm, or NULL up to 0.", log, LEAST_POSITIVE, INFINITY),
    REAL_WITHIN("log2", "The logarithm to base 2, or NULL up to 0.", binary_logarithm,
                LEAST_POSITIVE, INFINITY),
    REAL_WITHIN("log10", "The logarithm to base 10, or NULL up to 0.", log10, LEAST_POSITIVE,
                INFINITY),
    REAL_WITHIN("asin", "The arc sine, or NULL outside -1 to 1.", asin, -1, 1),
    REAL_WITHIN("acos", "The arc cosine, or NULL outside -1 to 1.", acos, -1, 1),
    REAL("atan", "The arc tangent.", atan),
    REAL("sin", "The sine of an angle in radians.", sin),
    REAL("cos", "The cosine of an angle in radians.", cos),
    REAL("tan", "The tangent of an angle in radians.", tan),
    REAL("sinh", "The hyperbolic sine.", sinh),
    REAL("cosh", "The hyperbolic cosine.", cosh),
    REAL("tanh", "The hyperbolic tangent.", tanh),
    REAL("exp", "The power of e.", exp),
    REAL("cbrt", "The cube root.", cube_root),
    REAL("degrees", "An angle in radians, as degrees.", degrees),
    REAL("radians", "An angle in degrees, as radians.", radians),
    SCALAR("log", "log([base, ]number)", "The logarithm, to base e by default.",
           "double double? -> double", logarithm),
    SCALAR("pow", "pow(base, exponent)", "The base raised to the exponent.",
           "double double -> double", power),
    SCALAR("pi", "pi()", "The ratio of a circle to its diameter.", "-> double", constant,
           .detail = &(const double){M_PI}),
    SCALAR("e", "e()", "The base of natural logarithms.", "-> double", constant,
           .detail = &(const double){M_E}),
    SCALAR("abs", "abs(number)", "The number without its sign.", "number -> first", absolute,
           .refine = refine_absolute),
    SCALAR("sign", "sign(number)", "-1, 0 or 1.", "number -> double", sign, .refine = refine_sign),
    SCALAR("factorial", "factorial(n)", "The product of 1 to n, or NULL outside 0 to 20.",
           "int -> bigint", factorial),
    SCALAR("width_bucket", "width_bucket(number, start, end, count)",
           "Which of that many equal ranges has the number: 0 before them, and count + 1 after.",
           "number number number bigint -> int", width_bucket, .refine = refine_bucket),
    SCALAR("shiftleft", "shiftleft(integer, distance)", "The bits moved left.", "bigint int",
           shift_left, .refine = refine_shift),
    SCALAR("shiftright", "shiftright(integer, distance)", "The bits moved right, keeping the sign.",
           "bigint int", shift_right, .refine = refine_shift),
    SCALAR("shiftrightunsigned", "shiftrightunsigned(integer, distance)",
           "The bits moved right, with zeros coming in.", "bigint int", shift_right_unsigned,
           .refine = refine_shift),
    {0},
};
