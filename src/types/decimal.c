#include "types/decimal.h"

#include "types/real_text.h"
#include "types/text_format.h"

#include <math.h>

#define TEN_POWERS(first)                                                                    \
    (first), (first) * 10, (first) * 100, (first) * 1000, (first) * 10000, (first) * 100000, \
        (first) * 1000000, (first) * 10000000, (first) * 100000000
#define BILLION ((Int128)1000000000)

const Int128 decimal_powers[DECIMAL_MAX_PRECISION + 1] = {
    TEN_POWERS((Int128)1),
    TEN_POWERS(BILLION),
    TEN_POWERS(BILLION *BILLION),
    TEN_POWERS(BILLION *BILLION *BILLION),
    BILLION *BILLION *BILLION *BILLION,
    BILLION *BILLION *BILLION *BILLION * 10,
    BILLION *BILLION *BILLION *BILLION * 100,
};

// 256 bits, which hold the product of any two decimals.
typedef struct Wide {
    UInt128 high;
    UInt128 low;
} Wide;

static Wide wide_product(UInt128 left, UInt128 right) {
    UInt128 low = (UInt128)(uint64_t)left * (uint64_t)right;
    UInt128 middle = (left >> 64) * (uint64_t)right + (low >> 64);
    UInt128 other_middle = (right >> 64) * (uint64_t)left + (uint64_t)middle;
    return (Wide){(left >> 64) * (right >> 64) + (middle >> 64) + (other_middle >> 64),
                  other_middle << 64 | (uint64_t)low};
}

static Wide wide_at_scale(Decimal value, int scale) {
    return wide_product(int128_magnitude(value.unscaled),
                        (UInt128)decimal_powers[scale - value.scale]);
}

static bool wide_is_less(Wide left, Wide right) {
    return left.high != right.high ? left.high < right.high : left.low < right.low;
}

static Wide wide_sum(Wide left, Wide right) {
    UInt128 low = left.low + right.low;
    return (Wide){left.high + right.high + (low < left.low), low};
}

static Wide wide_difference(Wide larger, Wide smaller) {
    return (Wide){larger.high - smaller.high - (larger.low < smaller.low),
                  larger.low - smaller.low};
}

// Leaves the quotient in `value`, and returns the remainder. The divisor is below 2^127.
static UInt128 wide_divide(Wide *value, UInt128 divisor) {
    if (!value->high) {
        UInt128 dividend = value->low;
        bool is_narrow = (dividend | divisor) >> 64 == 0;
        value->low = is_narrow ? (uint64_t)dividend / (uint64_t)divisor : dividend / divisor;
        return dividend - value->low * divisor;
    }
    UInt128 remainder = value->high % divisor;
    value->high /= divisor;
    // Long division, by as many bits at a time as there is room for above the remainder.
    int step = divisor >> 64 ? __builtin_clzll((uint64_t)(divisor >> 64)) % 64 : 64;
    for (int left = 128; left > 0; left -= step) {
        int bits = left < step ? left : step;
        remainder = remainder << bits | value->low >> (128 - bits);
        value->low = value->low << bits | remainder / divisor;
        remainder %= divisor;
    }
    return remainder;
}

static bool finish_quotient(Wide value, UInt128 divisor, bool is_negative, const Type *type,
                            Int128 *unscaled) {
    if (divisor > 1 && wide_divide(&value, divisor) * 2 >= divisor)
        value = wide_sum(value, (Wide){0, 1});
    if (value.high || value.low >= (UInt128)decimal_powers[type->precision])
        return false;
    *unscaled = is_negative ? -(Int128)value.low : (Int128)value.low;
    return true;
}

// The scale is at least the type's.
static bool finish(Wide value, int scale, bool is_negative, const Type *type, Int128 *unscaled) {
    int dropped = scale - type->scale;
    if (dropped > DECIMAL_MAX_PRECISION) {
        wide_divide(&value, (UInt128)decimal_powers[dropped - DECIMAL_MAX_PRECISION]);
        dropped = DECIMAL_MAX_PRECISION;
    }
    return finish_quotient(value, (UInt128)decimal_powers[dropped], is_negative, type, unscaled);
}

static int larger_scale(Decimal left, Decimal right) {
    return left.scale > right.scale ? left.scale : right.scale;
}

bool decimal_add(Decimal left, Decimal right, const Type *type, Int128 *unscaled) {
    int scale = larger_scale(left, right);
    Wide first = wide_at_scale(left, scale);
    Wide second = wide_at_scale(right, scale);
    if ((left.unscaled < 0) == (right.unscaled < 0))
        return finish(wide_sum(first, second), scale, left.unscaled < 0, type, unscaled);
    if (wide_is_less(first, second))
        return finish(wide_difference(second, first), scale, right.unscaled < 0, type, unscaled);
    return finish(wide_difference(first, second), scale, left.unscaled < 0, type, unscaled);
}

bool decimal_subtract(Decimal left, Decimal right, const Type *type, Int128 *unscaled) {
    return decimal_add(left, (Decimal){-right.unscaled, right.scale}, type, unscaled);
}

bool decimal_multiply(Decimal left, Decimal right, const Type *type, Int128 *unscaled) {
    return finish(wide_product(int128_magnitude(left.unscaled), int128_magnitude(right.unscaled)),
                  left.scale + right.scale, (left.unscaled < 0) != (right.unscaled < 0), type,
                  unscaled);
}

bool decimal_divide(Decimal left, Decimal right, const Type *type, Int128 *unscaled) {
    if (!right.unscaled)
        return false;
    int shift = type->scale - left.scale + right.scale;
    int first_shift = shift < DECIMAL_MAX_PRECISION ? shift : DECIMAL_MAX_PRECISION;
    Wide dividend = wide_at_scale(left, left.scale + first_shift);
    if (shift > first_shift) {
        UInt128 factor = (UInt128)decimal_powers[shift - first_shift];
        Wide high = wide_product(dividend.high, factor);
        dividend = wide_product(dividend.low, factor);
        // Past 256 bits, no divisor leaves as few as 38 digits.
        if (high.high || __builtin_add_overflow(dividend.high, high.low, &dividend.high))
            return false;
    }
    return finish_quotient(dividend, int128_magnitude(right.unscaled),
                           (left.unscaled < 0) != (right.unscaled < 0), type, unscaled);
}

bool decimal_remainder(Decimal left, Decimal right, const Type *type, Int128 *unscaled) {
    if (!right.unscaled)
        return false;
    int scale = larger_scale(left, right);
    Wide dividend = wide_at_scale(left, scale);
    Wide divisor = wide_at_scale(right, scale);
    // Only one of them was scaled up, so the smaller has at most 38 digits.
    if (!wide_is_less(dividend, divisor))
        dividend = (Wide){0, wide_divide(&dividend, divisor.low)};
    return finish(dividend, scale, left.unscaled < 0, type, unscaled);
}

static double read_as_real(Decimal value, bool is_float) {
    char text[2 * TEXT_WRITER_MAX_BYTES];
    char *start = text + TEXT_WRITER_MAX_BYTES;
    char *end = text_write_integer(start + 1, -value.scale);
    *start = 'e';
    UInt128 rest = int128_magnitude(value.unscaled);
    do {
        *--start = (char)('0' + (int)(rest % 10));
    } while (rest /= 10);
    double real = 0;
    real_read(start, end, false, is_float, &real);
    return value.unscaled < 0 ? -real : real;
}

double decimal_to_real(Decimal value, bool is_float) {
    // Where both numbers are exact, one division rounds correctly.
    bool is_exact = int128_magnitude(value.unscaled) <= UINT64_C(1) << (is_float ? 24 : 53) &&
                    value.scale >= 0 && value.scale <= (is_float ? 10 : 18);
    if (!is_exact)
        return read_as_real(value, is_float);
    return (double)(int64_t)value.unscaled / (double)(int64_t)decimal_powers[value.scale];
}

Decimal decimal_of_real(double value, bool is_float) {
    if (value == 0)
        return (Decimal){0, 0};
    RealDigits digits = real_digits(fabs(value), is_float);
    int64_t unscaled = 0;
    for (int i = 0; i < digits.count; i++)
        unscaled = unscaled * 10 + (digits.digits[i] - '0');
    return (Decimal){value < 0 ? -unscaled : unscaled, digits.count - 1 - digits.exponent};
}
