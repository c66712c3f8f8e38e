// Exact arithmetic on DECIMAL values. What may overflow is false when the result has no room.
#pragma once

#include "types/type.h"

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

// Drops digits, if it has more than `scale` after the point.
Decimal decimal_round(Decimal value, int scale, Rounding rounding);
// As a value of the type, rounded half up. An integer type counts as scale 0 with 38 digits.
MUST_CHECK bool decimal_convert(Decimal value, const Type *type, Int128 *unscaled);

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
