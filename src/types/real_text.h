// The C++ library's exact conversions between binary and decimal floating point.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The number is digits[0].digits[1...] times ten to the exponent.
typedef struct RealDigits {
    char digits[24];
    int count;
    int exponent;
} RealDigits;

// Digits that read back as the same double or float: the fewest, but for a large whole number,
// which gets those that Hive prints. The value is finite and positive.
RealDigits real_digits(double value, bool is_float);
// Reads all of an unsigned number, without its "0x" if `is_hex`, to the nearest double or float.
bool real_read(const char *start, const char *end, bool is_hex, bool is_float, double *value);

#ifdef __cplusplus
}
#endif
