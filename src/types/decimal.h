// Exact arithmetic on DECIMAL values. What may overflow is false when the result has no room.
#pragma once

#include "types/type.h"

#include <math.h>

// The number is `unscaled` over ten to the `scale`. It has at most 38 digits, and any scale.
typedef struct Decimal {
    Int128 unscaled;
    int scale;
} Decimal;

typedef enum Rounding {
    ROUND_HALF_UP, // a tie goes away from zero
    ROUND_HALF_EVEN,
    ROUND_TO_ZERO,
    ROUND_FLOOR,
    ROUND_CEILING,
} Rounding;

extern const Int128 decimal_powers[DECIMAL_MAX_PRECISION + 1];

static inline bool int128_is_narrow(Int128 value) {
    return value == (int64_t)value;
}

static inline bool decimal_fits(Int128 unscaled, int precision) {
    return unscaled < decimal_powers[precision] && unscaled > -decimal_powers[precision];
}

static inline UInt128 int128_magnitude(Int128 value) {
    return value < 0 ? -(UInt128)value : (UInt128)value;
}

// Whether to add one to what is kept, when `dropped` is what is left over of a `unit`.
static inline bool rounds_away(Rounding rounding, bool is_negative, bool is_odd, UInt128 dropped,
                               UInt128 unit) {
    if (rounding == ROUND_HALF_UP)
        return dropped >= unit / 2;
    if (rounding == ROUND_HALF_EVEN)
        return dropped + is_odd > unit / 2;
    return (rounding == (is_negative ? ROUND_FLOOR : ROUND_CEILING)) & (dropped != 0);
}

// Drops digits, if it has more than `scale` after the point.
static inline Decimal decimal_round(Decimal value, int scale, Rounding rounding) {
    if (value.scale <= scale)
        return value;
    bool is_negative = value.unscaled < 0;
    UInt128 all = int128_magnitude(value.unscaled);
    UInt128 unit = value.scale - scale <= DECIMAL_MAX_PRECISION
                       ? (UInt128)decimal_powers[value.scale - scale]
                       : ~(UInt128)0;
    UInt128 kept = (all | unit) >> 64 ? all / unit : (uint64_t)all / (uint64_t)unit;
    kept += rounds_away(rounding, is_negative, kept & 1, all - kept * unit, unit);
    return (Decimal){is_negative ? -(Int128)kept : (Int128)kept, scale};
}

// As a value of the type, rounded half up. An integer type counts as scale 0 with 38 digits.
MUST_CHECK static inline bool decimal_convert(Decimal value, const Type *type, Int128 *unscaled) {
    value = decimal_round(value, type->scale, ROUND_HALF_UP);
    int precision = type->precision ? type->precision : DECIMAL_MAX_PRECISION;
    int added = value.unscaled ? type->scale - value.scale : 0;
    if (added > precision || !decimal_fits(value.unscaled, precision - added))
        return false;
    *unscaled = value.unscaled * decimal_powers[added];
    return true;
}

// The nearest number with that scale, without working out the double's digits. It is false near a
// tie, where the small error of a product could change the result.
MUST_CHECK static inline bool decimal_near_double(double value, int scale, Decimal *nearest) {
    if (scale < 0 || scale > DECIMAL_MAX_NARROW_PRECISION)
        return false;
    double scaled = value * (double)(int64_t)decimal_powers[scale];
    if (!(fabs(scaled) < 1e12))
        return false;
    int64_t whole = (int64_t)(scaled + copysign(0.5, scaled));
    *nearest = (Decimal){whole, scale};
    return fabs(scaled - (double)whole) < 0.499;
}

// Each works out the exact result, and then rounds it half up to the type. The operands have
// scales of 0 to 38. Dividing by zero is false.
typedef bool DecimalOperation(Decimal left, Decimal right, const Type *type, Int128 *unscaled);
MUST_CHECK DecimalOperation decimal_add;
MUST_CHECK DecimalOperation decimal_subtract;
MUST_CHECK DecimalOperation decimal_multiply;
MUST_CHECK DecimalOperation decimal_divide;
MUST_CHECK DecimalOperation decimal_remainder;

// The nearest double or float.
double decimal_to_real(Decimal value, bool is_float);
// The digits that a finite double or float prints as.
Decimal decimal_of_real(double value, bool is_float);
