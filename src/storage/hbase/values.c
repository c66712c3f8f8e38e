#include "storage/hbase/values.h"

#include "serde/hadoop_wire.h"
#include "storage/hbase/avro_cells.h"
#include "types/decimal.h"
#include "types/text_format.h"
#include "types/text_parse.h"

bool type_has_binary_form(const Type *type) {
    return type_is_numeric(type) || type->kind == TYPE_BOOLEAN || type->kind == TYPE_BINARY;
}

bool type_has_padded_form(const Type *type) {
    return type->kind >= TYPE_BOOLEAN && type->kind <= TYPE_TIMESTAMP &&
           type->layout != LAYOUT_REAL;
}

// Hive's HiveDecimalWritable: the scale, and then a BigInteger after its length.
static bool read_binary_decimal(Bytes bytes, Column *column, size_t row) {
    WireReader reader = {.bytes = bytes};
    int64_t scale = wire_read_vlong(&reader);
    Int128 unscaled = big_integer_read(wire_read_text(&reader));
    if (reader.failed || wire_remaining(&reader) || scale < 0 || scale > DECIMAL_MAX_PRECISION ||
        !decimal_fits(unscaled, DECIMAL_MAX_PRECISION) ||
        !decimal_convert((Decimal){unscaled, (int)scale}, column->type, &unscaled))
        return false;
    column_set_integer(column, row, unscaled);
    return true;
}

static void write_binary_decimal(const Column *column, size_t row, Buffer *buffer) {
    Int128 unscaled = column_integer(column, row);
    int scale = column->type->scale;
    for (; scale && unscaled % 10 == 0; scale--)
        unscaled /= 10;
    wire_write_vlong(buffer, scale);
    wire_write_vlong(buffer, (int64_t)big_integer_width(unscaled));
    big_integer_write(buffer, unscaled, big_integer_width(unscaled));
}

static bool read_binary(Bytes bytes, Column *column, size_t row) {
    const Type *type = column->type;
    if (type->kind == TYPE_DECIMAL)
        return read_binary_decimal(bytes, column, row);
    if (type->kind == TYPE_BINARY) {
        column_set_bytes(column, row, bytes);
        return true;
    }
    if (bytes.length != type->width_bytes)
        return false;
    uint64_t bits = wire_read_big_endian(&(WireReader){.bytes = bytes}, bytes.length);
    if (type->layout == LAYOUT_REAL)
        real_set_bits(column->values, bytes.length, row, bits);
    else
        column_set_integer(column, row, type->kind == TYPE_BOOLEAN ? bits != 0 : (int64_t)bits);
    return true;
}

static void write_binary(const Column *column, size_t row, Buffer *buffer) {
    size_t width = column->type->width_bytes;
    if (column->type->kind == TYPE_DECIMAL)
        write_binary_decimal(column, row, buffer);
    else if (column->type->kind == TYPE_BINARY)
        buffer_append(buffer, column_bytes(column, row));
    else
        wire_write_big_endian(buffer, real_bits(column->values, width, row), width);
}

// A padded number has zeros before it. A negative one is "-" and then how far it is above the
// least, so -1 in three bytes is "-99". Anything else has NUL bytes after it.

static size_t padded_digit_count(const ValueFormat *format) {
    return format->width - (format->type->scale > 0);
}

void padded_number_limits(const ValueFormat *format, Int128 *least, Int128 *most) {
    size_t digits = min_size(padded_digit_count(format), DECIMAL_MAX_PRECISION + 1);
    *least = -decimal_powers[digits - 1];
    *most = decimal_powers[min_size(digits, DECIMAL_MAX_PRECISION)] - 1;
}

static bool is_place_of_point(const ValueFormat *format, size_t place) {
    return format->type->scale && place + format->type->scale + 1 == format->width;
}

static bool write_padded_number(const ValueFormat *format, Int128 value, Buffer *buffer) {
    Int128 least;
    Int128 most;
    padded_number_limits(format, &least, &most);
    if (value < least || value > most)
        return false;
    bool is_negative = value < 0;
    Int128 rest = is_negative ? -1 - value : value;
    char *text = buffer_reserve(buffer, format->width);
    for (size_t place = format->width; place-- > 0;) {
        if (is_place_of_point(format, place)) {
            text[place] = '.';
            continue;
        }
        text[place] = (char)(is_negative ? '9' - rest % 10 : '0' + rest % 10);
        rest /= 10;
    }
    if (is_negative)
        text[0] = '-';
    buffer->length += format->width;
    return true;
}

static bool read_padded_number(const ValueFormat *format, Bytes text, Column *column, size_t row) {
    bool is_negative = text.data[0] == '-';
    Int128 value = 0;
    for (size_t place = is_negative; place < text.length; place++) {
        if (is_place_of_point(format, place) && text.data[place] == '.')
            continue;
        if (is_place_of_point(format, place) || !ascii_is_digit(text.data[place]) ||
            !decimal_fits(value, DECIMAL_MAX_PRECISION - 1))
            return false;
        value = value * 10 + (is_negative ? '9' - text.data[place] : text.data[place] - '0');
    }
    value = is_negative ? -1 - value : value;
    column_set_integer(column, row, value);
    return column_integer(column, row) == value &&
           (format->type->kind != TYPE_DECIMAL || decimal_fits(value, format->type->precision));
}

static bool read_padded(const ValueFormat *format, Bytes text, Column *column, size_t row) {
    if (type_is_numeric(format->type))
        return read_padded_number(format, text, column, row);
    while (text.length && !text.data[text.length - 1])
        text.length--;
    return text_parse_field(text, NULL, column, row);
}

static bool write_padded(const ValueFormat *format, const Column *column, size_t row,
                         Buffer *buffer, Error *error) {
    if (type_is_numeric(format->type) &&
        write_padded_number(format, column_integer(column, row), buffer))
        return true;
    size_t start = buffer->length;
    if (format->type->layout == LAYOUT_STRING)
        buffer_append(buffer, column_bytes(column, row));
    else
        text_append_value(buffer, column, row, NULL);
    Bytes text = bytes_after(buffer_bytes(buffer), start);
    if (text.length > format->width || type_is_numeric(format->type))
        return error_set(error, "\"%.*s\" does not fit in %zu bytes",
                         (int)min_size(text.length, 60), text.data, format->width);
    if (text.length && !text.data[text.length - 1])
        return error_set(error, "a value that ends in a NUL byte could not be told from padding");
    memset(buffer_reserve(buffer, format->width - text.length), 0, format->width - text.length);
    buffer->length = start + format->width;
    return true;
}

static Column *decode_verbatim(const ValueFormat *format, const Bytes *values, size_t count,
                               Arena *arena) {
    Column *column = column_create(arena, format->type, count);
    for (size_t row = 0; row < count; row++) {
        if (!values[row].data || format_is_null_text(format, values[row]))
            column_set_null(column, row);
        else
            column_set_bytes(column, row, values[row]);
    }
    return column;
}

Column *values_decode(const ValueFormat *format, const Bytes *values, size_t count, Arena *arena,
                      Unreadable *unreadable, Error *error) {
    if (format_is_verbatim(format))
        return decode_verbatim(format, values, count, arena);
    if (format->encoding == ENCODING_AVRO)
        return avro_cells_decode(format, values, count, arena, unreadable, error);
    if (format->encoding == ENCODING_TEXT)
        return lazy_decode_values(format->text, format->type, format->level, values, count, arena,
                                  unreadable, error);
    Column *column = column_create(arena, format->type, count);
    for (size_t row = 0; row < count; row++) {
        Bytes value = values[row];
        if (value.data &&
            (format->encoding == ENCODING_BINARY ? read_binary(value, column, row)
                                                 : read_padded(format, value, column, row)))
            continue;
        column_set_null(column, row);
        if (value.length && !unreadable->count++)
            unreadable->example = value;
    }
    return column;
}

// The usual values need none of the encoder's care.
static bool write_plain_text(const ValueFormat *format, const Column *column, size_t row,
                             Buffer *buffer) {
    size_t start = buffer->length;
    if (format_is_verbatim(format)) {
        text_append_view(buffer, (const StringView *)column->values + row);
    } else if (type_is_numeric(format->type) && !format->text->has_escape) {
        char *text = buffer_reserve(buffer, TEXT_WRITER_MAX_BYTES);
        buffer->length += (size_t)(text_writer_for(format->type)(text, column, row) - text);
    } else {
        return false;
    }
    if (!format_is_null_text(format, bytes_after(buffer_bytes(buffer), start)))
        return true;
    buffer->length = start;
    return false;
}

bool value_encode(const ValueFormat *format, const Column *column, size_t row, Buffer *buffer,
                  Error *error) {
    if (format->encoding == ENCODING_AVRO)
        return avro_cell_encode(format, column, row, buffer, error);
    if (format->encoding == ENCODING_PADDED)
        return write_padded(format, column, row, buffer, error);
    if (format->encoding == ENCODING_BINARY) {
        write_binary(column, row, buffer);
        return true;
    }
    return write_plain_text(format, column, row, buffer) ||
           lazy_encode(&(LazyEncoder){.codec = format->text, .buffer = buffer}, column, row,
                       format->level, error);
}
