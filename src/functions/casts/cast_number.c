// Casts among BOOLEAN, the integers, DECIMAL, FLOAT and DOUBLE.
#include "functions/casts/cast.h"
#include "functions/row.h"

#include <math.h>

// Multiplies by a power of ten. An integer that has no room loses its high bits, as in Java.
SPECIALISED void resize(const void *restrict source, size_t from, void *restrict target, size_t to,
                        size_t count, UInt128 factor) {
    if (factor == 1) {
        for (size_t row = 0; row < count; row++)
            integer_put(target, to, row, (UInt128)integer_at(source, from, row));
    } else if (to == 8) {
        for (size_t row = 0; row < count; row++)
            ((uint64_t *)target)[row] = (uint64_t)integer_at(source, from, row) * (uint64_t)factor;
    } else if (to == 16) {
        for (size_t row = 0; row < count; row++)
            ((UInt128 *)target)[row] = (UInt128)integer_at(source, from, row) * factor;
    }
}

SPECIALISED void resize_from(const Column *source, size_t from, Column *result) {
    UInt128 factor = (UInt128)decimal_powers[result->type->scale - source->type->scale];
    switch (result->type->width_bytes) {
    case 1:
        resize(source->values, from, result->values, 1, result->count, 1);
        break;
    case 2:
        resize(source->values, from, result->values, 2, result->count, 1);
        break;
    case 4:
        resize(source->values, from, result->values, 4, result->count, 1);
        break;
    case 8:
        resize(source->values, from, result->values, 8, result->count, factor);
        break;
    default:
        resize(source->values, from, result->values, 16, result->count, factor);
    }
}

VECTORISED static bool cast_unchecked(const Invocation *invocation, Column *result,
                                      Error *error UNUSED) {
    const Column *source = invocation->arguments[0];
    switch (source->type->width_bytes) {
    case 1:
        resize_from(source, 1, result);
        break;
    case 2:
        resize_from(source, 2, result);
        break;
    case 4:
        resize_from(source, 4, result);
        break;
    case 8:
        resize_from(source, 8, result);
        break;
    default:
        resize_from(source, 16, result);
    }
    return true;
}

static inline bool exact_to_decimal(Row *row) {
    Int128 unscaled;
    return decimal_convert(row_decimal(row, 0), row->result->type, &unscaled)
               ? return_integer(row, unscaled)
               : return_null(row);
}

static inline bool decimal_to_integer(Row *row) {
    Int128 whole = decimal_round(row_decimal(row, 0), 0, ROUND_TO_ZERO).unscaled;
    Int128 limit = (Int128)1 << (row->result->type->width_bytes * 8 - 1);
    return whole >= -limit && whole < limit ? return_integer(row, whole) : return_null(row);
}

static inline bool exact_to_real(Row *row) {
    bool is_float = row->result->type->kind == TYPE_FLOAT;
    Decimal value = row_decimal(row, 0);
    if (value.scale || !int128_is_narrow(value.unscaled))
        return return_real(row, decimal_to_real(value, is_float));
    int64_t whole = (int64_t)value.unscaled;
    return return_real(row, is_float ? (float)whole : (double)whole);
}

static inline bool real_to_any(Row *row) {
    const Type *type = row->result->type;
    double value = row_real(row, 0);
    if (type->layout == LAYOUT_REAL)
        return return_real(row, value);
    if (type->kind == TYPE_BOOLEAN)
        return return_integer(row, value != 0);
    if (type->kind == TYPE_BIGINT)
        return return_integer(row, real_to_long(value));
    // Java goes to the narrower integers by way of int.
    if (type_is_integer(type))
        return return_integer(row, real_to_long(value > INT32_MAX   ? INT32_MAX
                                                : value < INT32_MIN ? INT32_MIN
                                                                    : value));
    Int128 unscaled;
    bool is_float = row->arguments[0]->type->kind == TYPE_FLOAT;
    Decimal digits;
    if (!isfinite(value))
        return return_null(row);
    if (is_float || !decimal_near_double(value, type->scale, &digits))
        digits = decimal_of_real(value, is_float);
    return decimal_convert(digits, type, &unscaled) ? return_integer(row, unscaled)
                                                    : return_null(row);
}

static inline bool exact_to_boolean(Row *row) {
    return return_integer(row, row_decimal(row, 0).unscaled != 0);
}

static bool cast_from_real(const Invocation *invocation, Column *result, Error *error) {
    return run_inlined(invocation, result, real_to_any, error);
}

static bool cast_from_exact(const Invocation *invocation, Column *result, Error *error) {
    if (result->type->kind == TYPE_BOOLEAN)
        return run_inlined(invocation, result, exact_to_boolean, error);
    if (result->type->kind == TYPE_DECIMAL)
        return run_inlined(invocation, result, exact_to_decimal, error);
    if (result->type->layout == LAYOUT_REAL)
        return run_inlined(invocation, result, exact_to_real, error);
    return run_inlined(invocation, result, decimal_to_integer, error);
}

VECTORISED static bool cast_int_to_double(const Invocation *invocation, Column *result,
                                          Error *error UNUSED) {
    const int32_t *source = invocation->arguments[0]->values;
    double *restrict target = result->values;
    for (size_t row = 0, count = result->count; row < count; row++)
        target[row] = source[row];
    return true;
}

// Up to 15 digits, both numbers are exact as doubles, so one division rounds correctly.
VECTORISED static bool cast_short_decimal_to_double(const Invocation *invocation, Column *result,
                                                    Error *error UNUSED) {
    const int64_t *source = invocation->arguments[0]->values;
    double unit = (double)decimal_powers[invocation->arguments[0]->type->scale];
    double *restrict target = result->values;
    for (size_t row = 0, count = result->count; row < count; row++)
        target[row] = (double)source[row] / unit;
    return true;
}

static bool always_fits(const Type *from, const Type *to) {
    static const int integer_digits[] = {[TYPE_BOOLEAN] = 1, 3, 5, 10, 19};
    if (type_is_integer(to))
        return from->kind != TYPE_DECIMAL;
    int whole =
        from->kind == TYPE_DECIMAL ? from->precision - from->scale : integer_digits[from->kind];
    return to->kind == TYPE_DECIMAL && from->scale <= to->scale &&
           whole <= to->precision - to->scale;
}

Kernel *number_cast_kernel(const Type *from, const Type *to) {
    if (from->kind > TYPE_DOUBLE || to->kind > TYPE_DOUBLE || to->kind == TYPE_VOID)
        return NULL;
    if (from->layout == LAYOUT_REAL)
        return cast_from_real;
    if (always_fits(from, to))
        return from->width_bytes == to->width_bytes && from->scale == to->scale ? kernel_view
                                                                                : cast_unchecked;
    if (to->kind == TYPE_DOUBLE && from->kind == TYPE_INT)
        return cast_int_to_double;
    if (to->kind == TYPE_DOUBLE && from->kind == TYPE_DECIMAL && from->precision <= 15)
        return cast_short_decimal_to_double;
    return cast_from_exact;
}
