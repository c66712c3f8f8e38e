// format_number, with the patterns of Java's DecimalFormat.
#include "functions/text/number_format.h"

#include "base/characters.h"
#include "functions/row.h"
#include "functions/tables.h"

#include <math.h>
#include <stdio.h>

enum {
    MAX_PLACES = 340
};

typedef struct NumberPattern {
    Bytes prefix;
    Bytes suffix;
    NumberLayout layout;
    int most_places;
    bool is_percent;
} NumberPattern;

void buffer_append_number(Buffer *buffer, Decimal number, NumberLayout layout) {
    char digits[DECIMAL_MAX_PRECISION + 2]; // the last one first
    int count = 0;
    UInt128 rest = number.unscaled < 0 ? -(UInt128)number.unscaled : (UInt128)number.unscaled;
    for (; rest >> 64; rest /= 10)
        digits[count++] = (char)('0' + (int)(rest % 10));
    for (uint64_t narrow = (uint64_t)rest; narrow; narrow /= 10)
        digits[count++] = (char)('0' + narrow % 10);
    int zeros = 0;
    while (zeros < count && digits[zeros] == '0')
        zeros++;
    int whole = count && count - number.scale > (int)layout.least_whole_digits
                    ? count - number.scale
                    : (int)layout.least_whole_digits;
    int places = count && number.scale - zeros > (int)layout.least_places
                     ? number.scale - zeros
                     : (int)layout.least_places;
    for (int power = whole + (!whole && !places) - 1; power >= -places; power--) {
        int index = power + number.scale;
        if (power == -1)
            buffer_append_byte(buffer, '.');
        buffer_append_byte(buffer, (char)(index >= 0 && index < count ? digits[index] : '0'));
        if (layout.group_size && power > 0 && (size_t)power % layout.group_size == 0)
            buffer_append_byte(buffer, ',');
    }
}

static bool is_pattern_digit(char letter) {
    return letter == '#' || letter == '0' || letter == ',' || letter == '.';
}

static bool read_pattern(Bytes text, NumberPattern *pattern) {
    size_t i = 0;
    while (i < text.length && !is_pattern_digit(text.data[i]))
        i++;
    *pattern = (NumberPattern){.prefix = {text.data, i},
                               .is_percent = memchr(text.data, '%', text.length)};
    bool has_comma = false;
    bool has_zero = memchr(text.data, '0', text.length);
    for (; i < text.length && is_pattern_digit(text.data[i]) && text.data[i] != '.'; i++) {
        has_comma |= text.data[i] == ',';
        pattern->layout.group_size =
            text.data[i] == ',' ? 0 : pattern->layout.group_size + has_comma;
        pattern->layout.least_whole_digits +=
            text.data[i] == '0' || (!has_zero && !pattern->layout.least_whole_digits);
    }
    for (i += i < text.length && text.data[i] == '.';
         i < text.length && (text.data[i] == '0' || text.data[i] == '#'); i++) {
        pattern->layout.least_places += text.data[i] == '0';
        pattern->most_places++;
    }
    pattern->suffix = bytes_after(text, i);
    return text.length <= MAX_PLACES && !memchr(text.data, ';', text.length) &&
           !memchr(text.data, '\'', text.length) &&
           !bytes_start_with(pattern->suffix, bytes_of("E0"));
}

// Where the printed digits end in a tie, the value that is stored decides.
static Decimal round_real(double value, int places) {
    Decimal printed = decimal_of_real(value, false);
    if (printed.scale != places + 1 || (printed.unscaled % 10 != 5 && printed.unscaled % 10 != -5))
        return decimal_round(printed, places, ROUND_HALF_EVEN);
    char exact[MAX_PLACES + 32];
    int length = snprintf(exact, sizeof exact, "%.*f", places, value);
    Decimal rounded = decimal_round(printed, places, ROUND_TO_ZERO);
    if ((exact[length - 1] ^ (int)rounded.unscaled) & 1)
        rounded.unscaled += value < 0 ? -1 : 1;
    return rounded;
}

static bool format_with(const Row *row, const NumberPattern *pattern) {
    bool is_real = row->arguments[0]->type->layout == LAYOUT_REAL;
    double real = is_real ? row_real(row, 0) * (pattern->is_percent ? 100 : 1) : 0;
    if (isnan(real))
        return return_text(row, bytes_of("\uFFFD"));
    if (is_real ? signbit(real) : row_decimal(row, 0).unscaled < 0)
        buffer_append_byte(row->buffer, '-');
    buffer_append(row->buffer, pattern->prefix);
    if (isinf(real)) {
        buffer_append_text(row->buffer, "\u221E");
    } else if (is_real) {
        buffer_append_number(row->buffer, round_real(real, pattern->most_places), pattern->layout);
    } else {
        Decimal number = row_decimal(row, 0);
        number.scale -= pattern->is_percent ? 2 : 0;
        buffer_append_number(row->buffer,
                             decimal_round(number, pattern->most_places, ROUND_HALF_EVEN),
                             pattern->layout);
    }
    buffer_append(row->buffer, pattern->suffix);
    return return_buffer(row);
}

static bool format_number(Row *row) {
    NumberPattern pattern;
    if (type_is_text(row->arguments[1]->type)) {
        if (!read_pattern(row_text(row, 1), &pattern))
            return error_set(row->error,
                             "the pattern \"%.*s\" of format_number is too long, or has quotes, a "
                             "semicolon or an exponent",
                             BYTES_FORMAT(row_text(row, 1)));
        return format_with(row, &pattern);
    }
    if (row_integer(row, 1) < 0)
        return error_set(row->error, "the number of places in format_number must not be negative");
    size_t places = min_size((size_t)row_integer(row, 1), MAX_PLACES);
    pattern = (NumberPattern){.layout = {1, places, 3}, .most_places = (int)places};
    return format_with(row, &pattern);
}

static bool refine_format(Call *call, Error *error) {
    const Type *type = call->argument_types[1];
    return type_is_text(type) || type_is_integer(type) ||
           call_converts(call, 1, type_of(TYPE_INT), error);
}

const Function number_format_functions[] = {
    SCALAR(
        "format_number", "format_number(number, places or pattern)",
        "The number with commas and that many decimal places, or in a pattern such as '#,##0.00'.",
        "numeric primitive -> string", format_number, .refine = refine_format),
    {0},
};
