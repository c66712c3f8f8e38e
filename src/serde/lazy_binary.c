#include "serde/lazy_binary.h"

#include "base/characters.h"
#include "serde/convert.h"
#include "types/calendar.h"
#include "types/text_parse.h"

#define LOW_SECONDS UINT64_C(0x7FFFFFFF)
#define MORE_FOLLOWS UINT64_C(0x80000000)

// Reading.

// A fraction is kept with its nine digits backwards, which makes round ones small.
static int64_t reverse_digits(uint64_t number) {
    uint64_t reversed = 0;
    size_t count = 0;
    for (; number && count < 9; number /= 10, count++)
        reversed = reversed * 10 + number % 10;
    return (int64_t)(reversed * (uint64_t)decimal_powers[9 - count]);
}

static Int128 read_timestamp(WireReader *reader) {
    uint64_t first = wire_read_big_endian(reader, 4);
    Int128 seconds = first & LOW_SECONDS;
    int64_t fraction = first & MORE_FOLLOWS ? wire_read_vlong(reader) : 0;
    if (fraction < 0) {
        fraction = ~fraction;
        seconds += (Int128)wire_read_vlong(reader) * MORE_FOLLOWS;
    }
    return seconds * NANOSECONDS_PER_SECOND + reverse_digits((uint64_t)fraction);
}

static bool has_bit(Bytes flags, size_t index) {
    return flags.data[index / 8] >> index % 8 & 1;
}

static void decode_if(bool is_present, WireReader *reader, Column *column, size_t row) {
    if (is_present)
        lazy_binary_decode(reader, column, row, false);
    else
        column_set_null(column, row);
}

static void decode_list(WireReader *reader, Column *column, size_t row) {
    size_t parts = column->type->kind == TYPE_MAP ? 2 : 1;
    size_t length = (uint32_t)wire_read_vlong(reader);
    Bytes flags = wire_read_bytes(reader, (length * parts + 7) / 8);
    if (reader->failed)
        return;
    size_t first = column_set_list(column, row, length);
    Column **targets = parts == 2 ? column->children[0]->children : column->children;
    for (size_t i = 0; i < length * parts; i++)
        decode_if(has_bit(flags, i), reader, targets[i % parts], first + i / parts);
}

// Fields that were added to the type later are missing from the end.
static void decode_struct(WireReader *reader, Column *column, size_t row) {
    uint64_t flags = 0;
    for (size_t i = 0; i < column->type->children.count; i++, flags >>= 1) {
        if (i % 8 == 0 && wire_remaining(reader))
            flags = wire_read_big_endian(reader, 1);
        decode_if(flags & 1, reader, column->children[i], row);
    }
}

static void decode_nested(WireReader *reader, Column *column, size_t row) {
    if (column->type->layout == LAYOUT_LIST) {
        decode_list(reader, column, row);
    } else if (column->type->kind == TYPE_STRUCT) {
        decode_struct(reader, column, row);
    } else {
        size_t tag = wire_read_big_endian(reader, 1);
        reader->failed |= tag + 1 >= column->type->children.count;
        if (!reader->failed)
            decode_if(wire_remaining(reader), reader, column_choose(column, row, tag), row);
    }
}

static Bytes read_contents(WireReader *reader, const Type *type, bool is_bare) {
    if (is_bare)
        return wire_read_bytes(reader, wire_remaining(reader));
    return type_is_nested(type) ? wire_read_bytes(reader, wire_read_big_endian(reader, 4))
                                : wire_read_text(reader);
}

static void decode_number(WireReader *reader, Column *column, size_t row) {
    size_t width = column->type->width_bytes;
    switch (column->type->kind) {
    case TYPE_BOOLEAN:
        column_set_integer(column, row, wire_read_big_endian(reader, 1) != 0);
        break;
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
        column_set_integer(column, row, wire_read_big_endian(reader, width));
        break;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        real_set_bits(column->values, width, row, wire_read_big_endian(reader, width));
        break;
    case TYPE_DECIMAL: {
        int scale = (int)wire_read_vlong(reader);
        column_set_decimal(column, row, (Decimal){big_integer_read(wire_read_text(reader)), scale});
        break;
    }
    case TYPE_DATE:
        column_set_date(column, row, wire_read_vlong(reader));
        break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LOCAL:
        column_set_timestamp(column, row, read_timestamp(reader));
        break;
    case TYPE_INTERVAL_DAY_TIME: {
        Int128 seconds = wire_read_vlong(reader);
        column_set_timestamp(column, row,
                             seconds * NANOSECONDS_PER_SECOND + wire_read_vlong(reader));
        break;
    }
    default:
        column_set_integer(column, row, wire_read_vlong(reader));
    }
}

void lazy_binary_decode(WireReader *reader, Column *column, size_t row, bool is_bare) {
    const Type *type = column->type;
    if (type->layout == LAYOUT_STRING) {
        Bytes text = read_contents(reader, type, is_bare);
        column_set_bytes(column, row, type->kind == TYPE_STRING ? text : text_fit(text, type));
    } else if (type_is_nested(type)) {
        WireReader inner = {.bytes = read_contents(reader, type, is_bare)};
        decode_nested(&inner, column, row);
        reader->failed |= inner.failed;
    } else {
        decode_number(reader, column, row);
    }
}

void lazy_binary_skip(WireReader *reader, const Type *type) {
    if (type->layout >= LAYOUT_STRING) {
        read_contents(reader, type, false);
    } else if (type->layout == LAYOUT_REAL || type->width_bytes <= 2) {
        wire_read_bytes(reader, type->width_bytes);
    } else if (type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_LOCAL) {
        read_timestamp(reader);
    } else {
        wire_read_vlong(reader);
        if (type->kind == TYPE_DECIMAL)
            wire_read_text(reader);
        if (type->kind == TYPE_INTERVAL_DAY_TIME)
            wire_read_vlong(reader);
    }
}

// Writing.

static void encode_timestamp(Buffer *buffer, Int128 timestamp) {
    DayTime time = timestamp_split(timestamp);
    int64_t seconds = time.days * SECONDS_PER_DAY + time.second_of_day;
    int64_t fraction = reverse_digits((uint64_t)time.nanosecond);
    bool is_wide = seconds >> 31 != 0;
    wire_write_big_endian(
        buffer, ((uint64_t)seconds & LOW_SECONDS) | (fraction || is_wide ? MORE_FOLLOWS : 0), 4);
    if (fraction || is_wide)
        wire_write_vlong(buffer, is_wide ? ~fraction : fraction);
    if (is_wide)
        wire_write_vlong(buffer, seconds >> 31);
}

static void encode_number(Buffer *buffer, const Column *column, size_t row) {
    const Type *type = column->type;
    if (type->layout == LAYOUT_REAL || type->width_bytes <= 2) {
        wire_write_big_endian(buffer, real_bits(column->values, type->width_bytes, row),
                              type->width_bytes);
    } else if (type->kind == TYPE_DECIMAL) {
        Decimal value = column_short_decimal(column, row);
        size_t width = big_integer_width(value.unscaled);
        wire_write_vlong(buffer, value.scale);
        wire_write_vlong(buffer, (int64_t)width);
        big_integer_write(buffer, value.unscaled, width);
    } else if (type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_LOCAL) {
        encode_timestamp(buffer, column_integer(column, row));
    } else if (type->kind == TYPE_INTERVAL_DAY_TIME) {
        wire_write_vlong(buffer, (int64_t)(column_integer(column, row) / NANOSECONDS_PER_SECOND));
        wire_write_vlong(buffer, (int64_t)(column_integer(column, row) % NANOSECONDS_PER_SECOND));
    } else {
        wire_write_vlong(buffer, (int64_t)column_integer(column, row));
    }
}

static void encode_list(Buffer *buffer, const Column *column, size_t row) {
    size_t parts = column->type->kind == TYPE_MAP ? 2 : 1;
    Column *const *sources = parts == 2 ? column->children[0]->children : column->children;
    ListEntry list = column_list(column, row);
    wire_write_vlong(buffer, (int64_t)list.length);
    size_t flags = buffer->length;
    buffer_append_repeated(buffer, 0, (list.length * parts + 7) / 8);
    for (size_t i = 0; i < list.length * parts; i++) {
        if (column_is_null(sources[i % parts], list.offset + i / parts))
            continue;
        ((uint8_t *)buffer->data)[flags + i / 8] |= 1 << i % 8;
        lazy_binary_encode(buffer, sources[i % parts], list.offset + i / parts, false);
    }
}

// The commonest types are spared a call.
static inline void encode_field(Buffer *buffer, const Column *column, size_t row) {
    TypeKind kind = column->type->kind;
    if (kind == TYPE_STRING)
        wire_write_text(buffer, column_bytes(column, row));
    else if (kind == TYPE_INT)
        wire_write_vlong(buffer, ((const int32_t *)column->values)[row]);
    else if (kind == TYPE_BIGINT)
        wire_write_vlong(buffer, ((const int64_t *)column->values)[row]);
    else
        lazy_binary_encode(buffer, column, row, false);
}

void lazy_binary_encode_fields(Buffer *buffer, const Column *const *columns, size_t count,
                               size_t row) {
    size_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        if (i % 8 == 0) {
            flags = buffer->length;
            buffer_append_byte(buffer, 0);
        }
        if (column_is_null(columns[i], row))
            continue;
        ((uint8_t *)buffer->data)[flags] |= 1 << i % 8;
        encode_field(buffer, columns[i], row);
    }
}

static void encode_nested(Buffer *buffer, const Column *column, size_t row) {
    if (column->type->layout == LAYOUT_LIST) {
        encode_list(buffer, column, row);
    } else if (column->type->kind == TYPE_STRUCT) {
        lazy_binary_encode_fields(buffer, (const Column *const *)column->children,
                                  column->type->children.count, row);
    } else {
        size_t tag = (size_t)column_integer(column->children[0], row);
        buffer_append_byte(buffer, (char)tag);
        if (!column_is_null(column->children[tag + 1], row))
            lazy_binary_encode(buffer, column->children[tag + 1], row, false);
    }
}

void lazy_binary_encode(Buffer *buffer, const Column *column, size_t row, bool is_bare) {
    const Type *type = column->type;
    if (type->layout == LAYOUT_STRING) {
        Bytes text = column_bytes(column, row);
        size_t padding = type->kind == TYPE_CHAR ? type->length - character_count(text) : 0;
        if (!is_bare)
            wire_write_vlong(buffer, (int64_t)(text.length + padding));
        buffer_append(buffer, text);
        buffer_append_repeated(buffer, ' ', padding);
    } else if (type_is_nested(type)) {
        size_t start = buffer->length;
        buffer_append_repeated(buffer, 0, is_bare ? 0 : 4);
        encode_nested(buffer, column, row);
        if (!is_bare)
            wire_patch_size(buffer, start, buffer->length - start - 4);
    } else {
        encode_number(buffer, column, row);
    }
}
