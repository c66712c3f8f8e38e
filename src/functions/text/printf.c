// printf, with the conversions of Java's Formatter.
#include "base/characters.h"
#include "base/radix.h"
#include "functions/row.h"
#include "functions/tables.h"
#include "functions/text/number_format.h"
#include "types/text_format.h"

#include <math.h>
#include <stdio.h>

enum {
    MAX_WIDTH = 1 << 20,
    DEFAULT_PLACES = 6
};

// %[argument$][flags][width][.precision]letter
typedef struct Conversion {
    size_t argument;
    Bytes flags;
    int width;     // -1 if missing
    int precision; // likewise
    char letter;
} Conversion;

static bool has_flag(const Conversion *conversion, char flag) {
    return memchr(conversion->flags.data, flag, conversion->flags.length);
}

static int take_number(Bytes *rest) {
    int number = -1;
    for (; rest->length && ascii_is_digit(rest->data[0]) && number < MAX_WIDTH;
         *rest = bytes_after(*rest, 1))
        number = (number < 0 ? 0 : number * 10) + rest->data[0] - '0';
    return number;
}

static bool take_one_of(Bytes *rest, const char *letters) {
    bool is_next = rest->length && rest->data[0] && strchr(letters, rest->data[0]);
    *rest = bytes_after(*rest, is_next);
    return is_next;
}

// The conversion comes in as the one before it. `used` counts the arguments taken in order.
static void take_conversion(Bytes *rest, Conversion *conversion, size_t *used) {
    Bytes start = *rest;
    int position = take_number(rest);
    if (position < 1 || !take_one_of(rest, "$")) {
        *rest = start;
        position = 0;
    }
    conversion->flags = (Bytes){rest->data, 0};
    while (take_one_of(rest, "-#+ 0,(<"))
        conversion->flags.length++;
    conversion->width = take_number(rest);
    conversion->precision = take_one_of(rest, ".") ? take_number(rest) : -1;
    conversion->letter = (char)(rest->length ? take_character(rest).data[0] : '?');
    if (conversion->letter != '%' && conversion->letter != 'n' && !has_flag(conversion, '<'))
        conversion->argument = position ? (size_t)position : ++*used;
}

static void insert_repeated(Buffer *buffer, size_t place, char byte, size_t count) {
    buffer_append_repeated(buffer, byte, count);
    memmove(buffer->data + place + count, buffer->data + place, buffer->length - count - place);
    memset(buffer->data + place, byte, count);
}

static int digit_count(Decimal number) {
    int digits = 1;
    while (digits < DECIMAL_MAX_PRECISION && !decimal_fits(number.unscaled, digits))
        digits++;
    return digits;
}

// %g has so many significant digits, and no exponent while they reach the point.
static char settle_general(Decimal number, int *places) {
    int significant = *places ? *places : 1;
    int digits = digit_count(number);
    Decimal leading =
        decimal_round((Decimal){number.unscaled, digits - 1}, significant - 1, ROUND_HALF_UP);
    int exponent = number.unscaled ? digits - 1 - number.scale +
                                         !decimal_fits(leading.unscaled, leading.scale + 1)
                                   : 0;
    bool is_plain = exponent >= -4 && exponent < significant;
    *places = significant - 1 - (is_plain ? exponent : 0);
    return is_plain ? 'f' : 'e';
}

static void append_scientific(Buffer *buffer, Decimal number, int places) {
    int digits = digit_count(number);
    int exponent = number.unscaled ? digits - 1 - number.scale : 0;
    number = decimal_round((Decimal){number.unscaled, digits - 1}, places, ROUND_HALF_UP);
    if (!decimal_fits(number.unscaled, number.scale + 1)) {
        number.scale++;
        exponent++;
    }
    buffer_append_number(buffer, number, (NumberLayout){1, (size_t)places, 0});
    buffer_format(buffer, "e%+03d", exponent);
}

static void append_number(const Row *row, const Conversion *conversion) {
    Buffer *buffer = row->buffer;
    size_t start = buffer->length;
    bool is_real = row->arguments[conversion->argument]->type->layout == LAYOUT_REAL;
    double real = is_real ? row_real(row, conversion->argument) : 0;
    if (!isfinite(real)) {
        buffer_append_text(buffer, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
        return;
    }
    Decimal number =
        is_real ? decimal_of_real(real, false) : row_decimal(row, conversion->argument);
    bool is_negative = signbit(real) || number.unscaled < 0;
    bool has_brackets = is_negative && has_flag(conversion, '(');
    buffer_append_text(buffer, has_brackets                ? "("
                               : is_negative               ? "-"
                               : has_flag(conversion, '+') ? "+"
                               : has_flag(conversion, ' ') ? " "
                                                           : "");
    size_t first_digit = buffer->length;
    int places = conversion->letter == 'd'   ? 0
                 : conversion->precision < 0 ? DEFAULT_PLACES
                                             : conversion->precision;
    char letter = ascii_lower(conversion->letter);
    if (letter == 'g')
        letter = settle_general(number, &places);
    if (letter == 'e')
        append_scientific(buffer, number, places);
    else
        buffer_append_number(buffer, decimal_round(number, places, ROUND_HALF_UP),
                             (NumberLayout){1, (size_t)places, has_flag(conversion, ',') ? 3 : 0});
    buffer_append_text(buffer, has_brackets ? ")" : "");
    if (has_flag(conversion, '0') && conversion->width > (int)(buffer->length - start))
        insert_repeated(buffer, first_digit, '0',
                        (size_t)conversion->width - (buffer->length - start));
}

static void append_bits(const Row *row, const Conversion *conversion) {
    size_t start = row->buffer->length;
    uint64_t mask =
        UINT64_MAX >> (64 - 8 * row->arguments[conversion->argument]->type->width_bytes);
    bool is_octal = conversion->letter == 'o';
    buffer_append_text(row->buffer, !has_flag(conversion, '#') ? "" : is_octal ? "0" : "0x");
    size_t first_digit = row->buffer->length;
    buffer_append_in_base(row->buffer, (uint64_t)row_integer(row, conversion->argument) & mask,
                          is_octal ? 8 : 16, false);
    if (has_flag(conversion, '0') && conversion->width > (int)(row->buffer->length - start))
        insert_repeated(row->buffer, first_digit, '0',
                        (size_t)conversion->width - (row->buffer->length - start));
}

// Java always has a fraction, and no plus before the exponent.
static void append_hexadecimal_real(Buffer *buffer, double value) {
    char text[32];
    snprintf(text, sizeof text, "%a", value);
    const char *exponent = strchr(text, 'p');
    if (exponent)
        buffer_format(buffer, "%.*s%sp%s", (int)(exponent - text), text,
                      strchr(text, '.') ? "" : ".0", exponent + 1 + (exponent[1] == '+'));
    else
        buffer_append_text(buffer, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
}

// Java's hashCode, of a string, an INT, a BIGINT or a real number.
static uint32_t hash_code(const Row *row, size_t argument) {
    const Type *type = row->arguments[argument]->type;
    uint64_t bits = 0;
    if (type_is_text(type)) {
        for (Bytes rest = row_text(row, argument); rest.length;)
            bits = (uint32_t)(bits * 31 + (uint32_t)code_point_of(take_character(&rest)));
    } else {
        memcpy(&bits,
               (const char *)row->arguments[argument]->values + row->index * type->width_bytes,
               type->width_bytes);
    }
    return (uint32_t)(bits ^ bits >> 32);
}

static void append_spaced_bytes(Buffer *buffer, Bytes bytes) {
    for (size_t i = 0; i < bytes.length; i++)
        buffer_format(buffer, i ? " %02x" : "%02x", (uint8_t)bytes.data[i]);
}

// False if the conversion does not suit the argument.
static bool append_value(const Row *row, const Conversion *conversion) {
    const Column *column = row->arguments[conversion->argument];
    char letter = ascii_lower(conversion->letter);
    bool has_value = row_has(row, conversion->argument);
    if (letter == 'b')
        buffer_append_text(row->buffer, has_value && (column->type->kind != TYPE_BOOLEAN ||
                                                      row_integer(row, conversion->argument))
                                            ? "true"
                                            : "false");
    else if (!has_value)
        buffer_append_text(row->buffer, "null");
    else if (letter == 's' && column->type->kind == TYPE_DECIMAL)
        text_append_short_decimal(row->buffer, column, row->index);
    else if (letter == 's' && column->type->kind == TYPE_BINARY)
        append_spaced_bytes(row->buffer, row_text(row, conversion->argument));
    else if (letter == 'h' && (type_is_text(column->type) || column->type->layout == LAYOUT_REAL ||
                               column->type->kind == TYPE_INT || column->type->kind == TYPE_BIGINT))
        buffer_append_in_base(row->buffer, hash_code(row, conversion->argument), 16, false);
    else if (letter == 'a' && column->type->layout == LAYOUT_REAL)
        append_hexadecimal_real(row->buffer, row_real(row, conversion->argument));
    else if (letter == 'a' && column->type->kind == TYPE_DECIMAL)
        append_hexadecimal_real(row->buffer,
                                decimal_to_real(row_decimal(row, conversion->argument), false));
    else if (letter == 's')
        text_append_value(row->buffer, column, row->index, row_zone(row));
    else if (letter == 'c' && type_is_integer(column->type))
        buffer_append_code_point(row->buffer, (int32_t)row_integer(row, conversion->argument));
    else if ((letter == 'x' || letter == 'o') && type_is_integer(column->type))
        append_bits(row, conversion);
    else if (letter == 'd' ? type_is_integer(column->type)
                           : (letter == 'f' || letter == 'e' || letter == 'g') &&
                                 type_is_numeric(column->type))
        append_number(row, conversion);
    else
        return false;
    return true;
}

static void fit_field(Buffer *buffer, size_t start, const Conversion *conversion) {
    Bytes field = bytes_after(buffer_bytes(buffer), start);
    char letter = ascii_lower(conversion->letter);
    if ((letter == 's' || letter == 'b') && conversion->precision >= 0)
        field = first_characters(field, (size_t)conversion->precision);
    buffer->length = start + field.length;
    for (size_t i = start; letter != conversion->letter && i < buffer->length; i++)
        buffer->data[i] = ascii_upper(buffer->data[i]);
    size_t length = character_count(field);
    if (conversion->width > (int)length)
        insert_repeated(buffer, has_flag(conversion, '-') ? buffer->length : start, ' ',
                        (size_t)conversion->width - length);
}

static bool append_conversion(const Row *row, const Conversion *conversion) {
    size_t start = row->buffer->length;
    if (conversion->letter == '%' || conversion->letter == 'n')
        buffer_append_byte(row->buffer, conversion->letter == 'n' ? '\n' : '%');
    else if (!conversion->argument || conversion->argument >= row->argument_count)
        return error_set(row->error, "the format \"%.*s\" of printf needs more arguments",
                         BYTES_FORMAT(row_text(row, 0)));
    else if (!append_value(row, conversion))
        return error_set(
            row->error, "printf cannot write a value of type %s as %%%c",
            type_name(row->invocation->arena, row->arguments[conversion->argument]->type),
            conversion->letter);
    fit_field(row->buffer, start, conversion);
    return row_has_room(row, 1, row->buffer->length);
}

static bool format(Row *row) {
    if (!row_has(row, 0))
        return return_null(row);
    Conversion conversion = {0};
    size_t used = 0;
    Bytes rest = row_text(row, 0);
    for (Bytes plain; bytes_next_part(&rest, '%', &plain);) {
        buffer_append(row->buffer, plain);
        if (!rest.data)
            break;
        take_conversion(&rest, &conversion, &used);
        if (!append_conversion(row, &conversion))
            return false;
    }
    return return_buffer(row);
}

const Function printf_functions[] = {
    SCALAR("printf", "printf(format, a, ...)",
           "The arguments written in a format such as '%05d %s %.2f'.", "text primitive* -> string",
           format, .sees_nulls = true, .needs_zone = true),
    {0},
};
