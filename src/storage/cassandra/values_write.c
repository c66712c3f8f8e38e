#include "storage/cassandra/values.h"
#include "types/calendar.h"

enum {
    NANOSECONDS_PER_MS = 1000000,
    LONGEST_SHOWN_BYTES = 60,
    UUID_VERSION_BYTE = 6,
};

static bool write_direct(Converter *converter, const CqlType *stored, const Column *column,
                         size_t row, Buffer *values) {
    size_t width = cql_kind_width(stored->kind);
    if (column->type->layout == LAYOUT_REAL) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)column->values + row * width, width);
        wire_write_big_endian(values, bits, width);
        return true;
    }
    Int128 number = column_integer(column, row);
    if (column->type->width_bytes == sizeof number) {
        Int128 rest = number % NANOSECONDS_PER_MS;
        converter->cut_timestamp |= rest != 0;
        number = number / NANOSECONDS_PER_MS - (rest < 0);
    }
    wire_write_big_endian(
        values, (uint64_t)(stored->kind == CQL_DATE ? number - INT32_MIN : number), width);
    int64_t most =
        stored->kind == CQL_TIME ? NANOSECONDS_PER_DAY - 1 : INT64_MAX >> (64 - 8 * width);
    return number <= most && number >= (stored->kind == CQL_TIME ? 0 : -most - 1);
}

static Bytes text_of(Converter *converter, const Column *column, size_t row) {
    if (column->type->layout == LAYOUT_STRING)
        return column_bytes(column, row);
    converter->text->length = 0;
    value_append_text(converter->text, column, row, converter->reader.zone);
    return buffer_bytes(converter->text);
}

static bool write_notation(Converter *converter, const CqlType *stored, Bytes text,
                           Buffer *values) {
    Buffer *terminated = converter->reader.text;
    terminated->length = 0;
    buffer_append(terminated, bytes_trim(text));
    return strlen(buffer_text(terminated)) == terminated->length &&
           notation_parse(stored->kind, terminated->data, values);
}

static bool write_scalar(Converter *converter, const CqlType *stored, const Column *column,
                         size_t row, Buffer *values) {
    if (pair_is_direct(stored, column->type))
        return write_direct(converter, stored, column, row, values);
    Bytes text = text_of(converter, column, row);
    if (stored->kind <= CQL_BLOB || column->type->kind == TYPE_BINARY) {
        buffer_append(values, text);
        return true;
    }
    if (has_notation(stored))
        return write_notation(converter, stored, text, values);
    if (cql_is_nested(stored))
        return false;
    Column *natural = converter_natural(converter, stored);
    return value_from_text(&converter->reader, text, natural, 0) &&
           write_direct(converter, stored, natural, 0, values);
}

// What Cassandra would refuse, with the other rows of the batch and without naming the value.
static bool is_valid(const CqlType *stored, Bytes value) {
    size_t width = cql_kind_width(stored->kind);
    for (size_t i = 0; stored->kind == CQL_ASCII && i < value.length; i++)
        if ((int8_t)value.data[i] < 0)
            return false;
    if (stored->kind == CQL_TEXT)
        return bytes_are_utf8(value);
    return (!width || value.length == width) &&
           (stored->kind != CQL_TIMEUUID || (uint8_t)value.data[UUID_VERSION_BYTE] >> 4 == 1);
}

static bool refuse_scalar(Converter *converter, const CqlType *stored, const Column *column,
                          size_t row, Error *error) {
    Bytes text = text_of(converter, column, row);
    Buffer *shown = converter->reader.text;
    shown->length = 0;
    buffer_append_visible(shown, (Bytes){text.data, min_size(text.length, LONGEST_SHOWN_BYTES)});
    error_format(error, "\"%s\" is not a value of Cassandra's type %s", buffer_text(shown),
                 cql_kind_name(stored->kind));
    return stored->kind == CQL_TEXT &&
           error_hint(error, "text must be UTF-8; keep other bytes in a blob.");
}

// A vector's elements have no lengths, or short ones.
static bool write_element(Converter *converter, const CqlType *collection, const Column *column,
                          size_t row, Buffer *values, Error *error) {
    size_t start = values->length;
    if (column_is_null(column, row))
        return error_set(error, "Cassandra's type %s cannot hold NULL",
                         cql_kind_name(collection->kind));
    if (!convert_to_cql(converter, cql_part(collection, 0), column, row, values, error))
        return false;
    if (collection->kind != CQL_VECTOR)
        return true;
    Buffer *element = converter->text;
    element->length = 0;
    buffer_append(element, bytes_after(buffer_bytes(values), start + 4));
    values->length = start;
    if (!cql_packed_width(cql_part(collection, 0)))
        cql_write_vint(values, element->length);
    buffer_append(values, buffer_bytes(element));
    return true;
}

static bool write_list(Converter *converter, const CqlType *stored, const Column *column,
                       size_t row, Buffer *values, Error *error) {
    ListEntry list = column_list(column, row);
    if (stored->kind != CQL_VECTOR)
        wire_write_big_endian(values, list.length, 4);
    else if (list.length != stored->dimension)
        return error_set(error, "the vector needs %zu elements, and the array has %zu",
                         stored->dimension, (size_t)list.length);
    for (size_t i = list.offset; i < list.offset + list.length; i++)
        if (!write_element(converter, stored, column->children[0], i, values, error))
            return false;
    return true;
}

// An entry whose value is NULL writes nothing, as a column's does.
static bool write_map(Converter *converter, const CqlType *stored, const Column *column, size_t row,
                      Buffer *values, Error *error) {
    ListEntry list = column_list(column, row);
    Column *const *entries = column->children[0]->children;
    size_t start = values->length;
    size_t count = 0;
    wire_write_big_endian(values, 0, 4);
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (column_is_null(entries[1], i))
            continue;
        if (!write_element(converter, stored, entries[0], i, values, error) ||
            !convert_to_cql(converter, cql_part(stored, 1), entries[1], i, values, error))
            return false;
        count++;
    }
    cql_patch(values, start, count, 4);
    return true;
}

static bool write_fields(Converter *converter, const CqlType *stored, const Column *column,
                         size_t row, Buffer *values, Error *error) {
    for (size_t part = 0; part < stored->parts.count; part++) {
        size_t field = pair_field(stored, part, column->type);
        if (field == SIZE_MAX)
            wire_write_big_endian(values, (uint32_t)CQL_NULL, 4);
        else if (!convert_to_cql(converter, cql_part(stored, part), column->children[field], row,
                                 values, error))
            return false;
    }
    return true;
}

static bool write_nested(Converter *converter, const CqlType *stored, const Column *column,
                         size_t row, Buffer *values, Error *error) {
    if (!pair_can_be_read(stored, column->type))
        return error_set(error, "a nested value cannot be written as Cassandra's type %s",
                         cql_kind_name(stored->kind));
    return (stored->kind >= CQL_TUPLE ? write_fields
            : stored->kind == CQL_MAP ? write_map
                                      : write_list)(converter, stored, column, row, values, error);
}

bool convert_to_cql(Converter *converter, const CqlType *stored, const Column *column, size_t row,
                    Buffer *values, Error *error) {
    wire_write_big_endian(values, (uint32_t)CQL_NULL, 4);
    size_t start = values->length;
    if (column_is_null(column, row))
        return true;
    if (type_is_nested(column->type)) {
        if (!write_nested(converter, stored, column, row, values, error))
            return false;
    } else if (!write_scalar(converter, stored, column, row, values) ||
               !is_valid(stored, bytes_after(buffer_bytes(values), start))) {
        return refuse_scalar(converter, stored, column, row, error);
    }
    cql_patch(values, start - 4, values->length - start, 4);
    return true;
}
