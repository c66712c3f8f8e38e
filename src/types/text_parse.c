// Numbers, strings and whole fields. Dates, times and intervals are in text_parse_time.c.
#include "types/text_parse.h"

#include "types/real_text.h"

#include <math.h>

// Cuts a sign off the text, and says whether it was a minus.
static bool take_sign(Bytes *text) {
    bool is_negative = text->length && text->data[0] == '-';
    if (is_negative || (text->length && text->data[0] == '+'))
        *text = bytes_after(*text, 1);
    return is_negative;
}

static Bytes take_digits(Bytes *text) {
    Bytes digits = {text->data, 0};
    while (digits.length < text->length && ascii_is_digit(text->data[digits.length]))
        digits.length++;
    *text = bytes_after(*text, digits.length);
    return digits;
}

static Bytes take_fraction(Bytes *text) {
    if (!text->length || text->data[0] != '.')
        return (Bytes){text->data, 0};
    *text = bytes_after(*text, 1);
    return take_digits(text);
}

bool text_parse_integer(Bytes text, int64_t least, int64_t most, int64_t *value) {
    bool is_negative = take_sign(&text);
    Bytes whole = take_digits(&text);
    Bytes fraction = take_fraction(&text);
    if (text.length || (!whole.length && !fraction.length))
        return false;
    uint64_t magnitude = 0;
    for (size_t i = 0; i < whole.length; i++) {
        if (magnitude > INT64_MAX / 10)
            return false;
        magnitude = magnitude * 10 + (uint64_t)(whole.data[i] - '0');
    }
    Int128 number = is_negative ? -(Int128)magnitude : (Int128)magnitude;
    *value = (int64_t)number;
    return number >= least && number <= most;
}

static bool parse_real_magnitude(Bytes text, bool is_float, double *value) {
    if (!text.length)
        return false;
    if (!ascii_is_digit(text.data[0]) && text.data[0] != '.') {
        *value = text.data[0] == 'N' ? NAN : INFINITY;
        return bytes_equal(text, bytes_of("NaN")) || bytes_equal(text, bytes_of("Infinity"));
    }
    char suffix = ascii_lower(text.data[text.length - 1]);
    text.length -= suffix == 'd' || suffix == 'f';
    bool is_hex = text.length > 2 && text.data[0] == '0' && ascii_lower(text.data[1]) == 'x';
    if (is_hex) {
        text = bytes_after(text, 2);
        bool has_exponent =
            memchr(text.data, 'p', text.length) || memchr(text.data, 'P', text.length);
        if (!has_exponent || text.data[0] == '-' || ascii_lower(text.data[0]) > 'f')
            return false;
    }
    return real_read(text.data, text.data + text.length, is_hex, is_float, value);
}

static bool parse_real(Bytes text, bool is_float, double *value) {
    text = bytes_trim(text);
    bool is_negative = take_sign(&text);
    if (!parse_real_magnitude(text, is_float, value))
        return false;
    if (is_negative && !isnan(*value))
        *value = -*value;
    return true;
}

bool text_parse_double(Bytes text, double *value) {
    return parse_real(text, false, value);
}

bool text_parse_float(Bytes text, float *value) {
    double wide;
    if (!parse_real(text, true, &wide))
        return false;
    *value = (float)wide;
    return true;
}

static bool parse_exponent(Bytes text, int64_t *exponent) {
    enum {
        LARGEST_EXPONENT = 99
    }; // Hive's
    *exponent = 0;
    if (!text.length)
        return true;
    return ascii_lower(text.data[0]) == 'e' && !memchr(text.data, '.', text.length) &&
           text_parse_integer(bytes_after(text, 1), -LARGEST_EXPONENT, LARGEST_EXPONENT, exponent);
}

// The digits of both parts as one run, with zeros on either side.
static int digit_at(Bytes whole, Bytes fraction, int64_t place) {
    if (place < 0 || (size_t)place >= whole.length + fraction.length)
        return 0;
    size_t index = (size_t)place;
    return (index < whole.length ? whole.data[index] : fraction.data[index - whole.length]) - '0';
}

bool text_parse_decimal(Bytes text, int precision, int scale, Int128 *unscaled) {
    text = bytes_trim(text);
    bool is_negative = take_sign(&text);
    Bytes whole = take_digits(&text);
    Bytes fraction = take_fraction(&text);
    int64_t exponent;
    if ((!whole.length && !fraction.length) || !parse_exponent(text, &exponent))
        return false;

    int64_t kept = (int64_t)whole.length + exponent + scale;
    Int128 magnitude = 0;
    int digit_count = 0;
    int nine_count = 0;
    for (int64_t place = 0; place < kept; place++) {
        int digit = digit_at(whole, fraction, place);
        digit_count += digit_count || digit;
        nine_count += digit == 9;
        if (digit_count > precision)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    bool rounds_up = digit_at(whole, fraction, kept) >= 5;
    if (rounds_up && nine_count == precision)
        return false;
    magnitude += rounds_up;
    *unscaled = is_negative ? -magnitude : magnitude;
    return true;
}

Bytes text_fit(Bytes text, const Type *type) {
    if (type->kind != TYPE_CHAR && type->kind != TYPE_VARCHAR)
        return text;
    size_t characters = 0;
    for (size_t i = 0; text.length > type->length && i < text.length; i++) {
        characters += (text.data[i] & 0xC0) != 0x80;
        if (characters > type->length)
            text.length = i;
    }
    while (type->kind == TYPE_CHAR && text.length && text.data[text.length - 1] == ' ')
        text.length--;
    return text;
}

static bool parse_integer_field(Bytes text, const Type *type, const Zone *zone, Int128 *value) {
    int32_t narrow = 0;
    int64_t wide = 0;
    bool is_read = false;
    switch (type->kind) {
    case TYPE_VOID:
        return false;
    case TYPE_BOOLEAN:
        *value = bytes_equal_ignoring_case(text, "true");
        return *value || bytes_equal_ignoring_case(text, "false");
    case TYPE_DECIMAL:
        return text_parse_decimal(text, type->precision, type->scale, value);
    case TYPE_TIMESTAMP:
        return text_parse_whole_timestamp(text, value);
    case TYPE_TIMESTAMP_LOCAL:
        return text_parse_timestamp_local(text, zone, value);
    case TYPE_INTERVAL_DAY_TIME:
        return text_parse_interval_day_time(text, value);
    case TYPE_DATE:
    case TYPE_INTERVAL_YEAR_MONTH:
        is_read = type->kind == TYPE_DATE ? text_parse_date(text, &narrow)
                                          : text_parse_interval_year_month(text, &narrow);
        *value = narrow;
        return is_read;
    default: {
        int64_t most = INT64_MAX >> (64 - 8 * type->width_bytes);
        is_read = text_parse_integer(text, -most - 1, most, &wide);
        *value = wide;
        return is_read;
    }
    }
}

bool text_parse_field(Bytes text, const Zone *zone, Column *column, size_t row) {
    const Type *type = column->type;
    if (type->layout == LAYOUT_STRING) {
        column_set_bytes(column, row, text_fit(text, type));
        return true;
    }
    if (type->layout == LAYOUT_REAL) {
        double real = 0;
        bool is_read = parse_real(text, type->kind == TYPE_FLOAT, &real);
        column_set_real(column, row, real);
        return is_read;
    }
    Int128 integer = 0;
    bool is_read = parse_integer_field(text, type, zone, &integer);
    column_set_integer(column, row, integer);
    return is_read;
}
