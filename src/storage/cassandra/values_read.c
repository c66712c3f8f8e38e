#include "base/radix.h"
#include "storage/cassandra/values.h"
#include "types/calendar.h"
#include "types/text_format.h"
#include "types/text_parse.h"

enum {
    NANOSECONDS_PER_MS = 1000000,
    LONGEST_EXAMPLE_BYTES = 64,
};

static bool is_in_calendar(int64_t days) {
    return days >= calendar_days((CivilDate){0, 1, 1}) &&
           days <= calendar_days((CivilDate){9999, 12, 31});
}

static bool read_direct(const CqlType *stored, Bytes value, Column *column, size_t row) {
    const Type *type = column->type;
    if (value.length != cql_kind_width(stored->kind))
        return false;
    uint64_t bits = wire_read_big_endian(&(WireReader){.bytes = value}, value.length);
    size_t unused_bits = 64 - 8 * value.length;
    int64_t number = (int64_t)(bits << unused_bits) >> unused_bits;
    switch (type->kind) {
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        memcpy((char *)column->values + row * value.length, &bits, value.length);
        return true;
    case TYPE_BOOLEAN:
        column_set_integer(column, row, bits != 0);
        return true;
    case TYPE_DATE:
        column_set_integer(column, row, (int64_t)bits + INT32_MIN);
        return is_in_calendar((int64_t)bits + INT32_MIN);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LOCAL:
        column_set_integer(column, row, (Int128)number * NANOSECONDS_PER_MS);
        return is_in_calendar(floor_divide(number, SECONDS_PER_DAY * 1000));
    default:
        column_set_integer(column, row, number);
        return column_integer(column, row) == number;
    }
}

// Leaves the text in the converter.
static bool format_value(Converter *converter, const CqlType *stored, Bytes value, Arena *arena) {
    Buffer *text = converter->text;
    if (cql_is_nested(stored)) {
        Column *nested = column_create(arena, natural_type(stored, arena), 1);
        convert_from_cql(converter, stored, value, nested, 0);
        text->length = 0;
        text_append_json(text, nested, 0, converter->reader.zone);
        return true;
    }
    text->length = 0;
    if (has_notation(stored))
        return notation_format(stored->kind, value, text);
    Column *natural = converter_natural(converter, stored);
    if (!read_direct(stored, value, natural, 0))
        return false;
    value_append_text(text, natural, 0, converter->reader.zone);
    return true;
}

static Bytes next_element(const CqlType *collection, WireReader *wire) {
    if (collection->kind != CQL_VECTOR)
        return cql_read_value(wire);
    size_t width = cql_packed_width(cql_part(collection, 0));
    return wire_read_bytes(wire, width ? width : cql_read_vint(wire));
}

static bool read_collection(Converter *converter, const CqlType *stored, Bytes value,
                            Column *column, size_t row) {
    WireReader wire = {.bytes = value};
    size_t count = stored->kind == CQL_VECTOR ? stored->dimension : wire_read_big_endian(&wire, 4);
    if (count > value.length)
        return false;
    size_t first = column_set_list(column, row, count);
    Column *const *parts =
        stored->kind == CQL_MAP ? column->children[0]->children : column->children;
    bool has_keys = true;
    for (size_t i = first; i < first + count; i++) {
        for (size_t part = 0; part < stored->parts.count; part++)
            convert_from_cql(converter, cql_part(stored, part), next_element(stored, &wire),
                             parts[part], i);
        has_keys &= stored->kind != CQL_MAP || !column_is_null(parts[0], i);
    }
    return has_keys && !wire.failed;
}

// A value that was written before its type had more fields ends early.
static bool read_fields(Converter *converter, const CqlType *stored, Bytes value, Column *column,
                        size_t row) {
    WireReader wire = {.bytes = value};
    for (size_t part = 0; part < stored->parts.count; part++) {
        Bytes part_value = wire_remaining(&wire) ? cql_read_value(&wire) : (Bytes){0};
        size_t field = pair_field(stored, part, column->type);
        if (field != SIZE_MAX)
            convert_from_cql(converter, cql_part(stored, part), part_value, column->children[field],
                             row);
    }
    return !wire.failed;
}

static bool try_value(Converter *converter, const CqlType *stored, Bytes value, Column *column,
                      size_t row) {
    const Type *type = column->type;
    if (stored->kind <= CQL_BLOB && type->layout != LAYOUT_STRING)
        return value_from_text(&converter->reader, value, column, row);
    if (stored->kind <= CQL_BLOB || type->kind == TYPE_BINARY) {
        column_set_bytes(column, row, text_fit(value, type));
        return true;
    }
    if (pair_is_direct(stored, type))
        return read_direct(stored, value, column, row);
    if (type_is_nested(type))
        return pair_can_be_read(stored, type) &&
               (stored->kind >= CQL_TUPLE ? read_fields : read_collection)(converter, stored, value,
                                                                           column, row);
    // The digits that a FLOAT prints as are not its value.
    if (stored->kind == CQL_FLOAT && type->kind == TYPE_DOUBLE &&
        read_direct(stored, value, converter_natural(converter, stored), 0)) {
        column_set_real(column, row, column_real(converter_natural(converter, stored), 0));
        return true;
    }
    return format_value(converter, stored, value, column->arena) &&
           value_from_text(&converter->reader, buffer_bytes(converter->text), column, row);
}

static Bytes example_of(Converter *converter, const CqlType *stored, Bytes value, Arena *arena) {
    if (stored->kind <= CQL_BLOB || converter->reader.unreadable_count)
        return value;
    if (cql_is_nested(stored) || !format_value(converter, stored, value, arena)) {
        converter->text->length = 0;
        buffer_format(converter->text, "%s 0x", cql_kind_name(stored->kind));
        buffer_append_hex(converter->text,
                          (Bytes){value.data, min_size(value.length, LONGEST_EXAMPLE_BYTES)},
                          false);
    }
    return buffer_bytes(converter->text);
}

// Thrift let a number be empty, and drivers read that as NULL.
void convert_from_cql(Converter *converter, const CqlType *stored, Bytes value, Column *column,
                      size_t row) {
    if (!value.data || (!value.length && stored->kind > CQL_BLOB))
        column_set_null(column, row);
    else if (!try_value(converter, stored, value, column, row))
        value_is_unreadable(&converter->reader, example_of(converter, stored, value, column->arena),
                            column, row);
}
