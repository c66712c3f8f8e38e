#include "types/real_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <limits>

namespace {

// Java writes a whole number that fits a long as that, less the digits that are surely noise.
RealDigits digits_of_whole(double value, int significant_bits) {
    int noise_bits = std::ilogb(value) - significant_bits - 1;
    auto whole = static_cast<uint64_t>(value);
    uint64_t unit = 1;
    RealDigits result = {};
    for (; noise_bits > 0 && unit * 10 <= UINT64_C(1) << noise_bits; unit *= 10)
        result.exponent++;
    char *end =
        std::to_chars(result.digits, std::end(result.digits), (whole + unit / 2) / unit).ptr;
    result.count = static_cast<int>(end - result.digits);
    result.exponent += result.count - 1;
    while (result.digits[result.count - 1] == '0')
        result.digits[--result.count] = '\0';
    return result;
}

template <typename Real> RealDigits digits_of(Real value) {
    constexpr int bits = std::numeric_limits<Real>::digits;
    if (value >= static_cast<Real>(UINT64_C(1) << bits) && value < 0x1p63)
        return digits_of_whole(value, bits);
    char text[40];
    char *end = std::to_chars(text, text + sizeof text, value, std::chars_format::scientific).ptr;
    // Java prints at least two digits, and picks the nearest: 4.9E-324 and not 5.0E-324.
    if (text[1] == 'e' && !std::isnormal(value))
        end = std::to_chars(text, text + sizeof text, value, std::chars_format::scientific, 1).ptr;
    RealDigits result = {};
    const char *next = text;
    for (; *next != 'e'; next++) {
        if (*next != '.')
            result.digits[result.count++] = *next;
    }
    std::from_chars(next + 1 + (next[1] == '+'), end, result.exponent);
    return result;
}

// For a number that is out of range, which from_chars does not round: is it huge, or tiny?
bool is_huge(const char *start, const char *end, bool is_hex) {
    const char *mark =
        std::find_if(start, end, [=](char c) { return (c | ' ') == (is_hex ? 'p' : 'e'); });
    const char *first = std::find_if(start, mark, [](char c) { return c != '0' && c != '.'; });
    int64_t magnitude = (std::find(start, mark, '.') - first) * (is_hex ? 4 : 1);
    int32_t exponent = 0;
    if (mark != end &&
        std::from_chars(mark + 1 + (mark[1] == '+'), end, exponent).ec != std::errc())
        return mark[1] != '-';
    return magnitude + exponent > 0;
}

template <typename Real> bool read(const char *start, const char *end, bool is_hex, double *value) {
    Real real = 0;
    auto result = std::from_chars(start, end, real,
                                  is_hex ? std::chars_format::hex : std::chars_format::general);
    if (result.ec == std::errc::invalid_argument || result.ptr != end)
        return false;
    if (result.ec == std::errc::result_out_of_range)
        real = is_huge(start, end, is_hex) ? INFINITY : 0;
    *value = real;
    return true;
}

} // namespace

RealDigits real_digits(double value, bool is_float) {
    return is_float ? digits_of(static_cast<float>(value)) : digits_of(value);
}

bool real_read(const char *start, const char *end, bool is_hex, bool is_float, double *value) {
    return is_float ? read<float>(start, end, is_hex, value)
                    : read<double>(start, end, is_hex, value);
}
