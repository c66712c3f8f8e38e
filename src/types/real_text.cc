#include "types/real_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace {

template <typename Real> RealDigits digits_of(Real value) {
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
