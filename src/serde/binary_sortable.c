// BinarySortableSerDe: records whose order as bytes is that of their values. A column that sorts
// downwards has all its bytes inverted.
#include "base/characters.h"
#include "serde/builtins.h"
#include "serde/convert.h"
#include "serde/hadoop_wire.h"
#include "serde/row_batch.h"
#include "types/calendar.h"
#include "types/text_parse.h"

enum {
    TIMESTAMP_SECONDS_BYTES = 7
};

typedef struct Order {
    uint64_t inversion; // all ones for a descending column
    uint64_t null_mark; // 0 or 1, before any inversion; the other comes before a value
} Order;

typedef struct BinarySortable {
    RowBatch batch;
    Order *orders;
    Buffer *text;
} BinarySortable;

static void *open_serde(const RowSchema *schema, Arena *arena, Error *error) {
    size_t count = schema->columns.count;
    const char *directions = properties_get(&schema->options, "serialization.sort.order", NULL);
    const char *nulls = properties_get(&schema->options, "serialization.sort.order.null", NULL);
    if ((directions && strspn(directions, "+-") < count) ||
        (nulls && strspn(nulls, "az") < count)) {
        error_set(error, "serialization.sort.order needs a + or a - for each column, and "
                         "serialization.sort.order.null an a or a z");
        return NULL;
    }
    Order *orders = ARENA_ARRAY(arena, Order, count);
    for (size_t i = 0; i < count; i++) {
        bool descends = directions && directions[i] == '-';
        orders[i] = (Order){descends ? UINT64_MAX : 0, nulls && (nulls[i] == 'z') != descends};
    }
    return ARENA_MAKE(arena, BinarySortable, row_batch_create(schema, arena), orders,
                      buffer_create(arena));
}

static uint64_t sign_bit(size_t width) {
    return UINT64_C(1) << (8 * width - 1);
}

// Reading.

typedef struct Reading {
    WireReader wire;
    Order order;
    Buffer *text;
} Reading;

static uint64_t read_bits(Reading *reading, size_t width) {
    return (wire_read_big_endian(&reading->wire, width) ^ reading->order.inversion) &
           UINT64_MAX >> (64 - 8 * width);
}

static int64_t read_signed(Reading *reading, size_t width) {
    return (int64_t)(read_bits(reading, width) - sign_bit(width));
}

// A zero ends it, and a one comes before a zero or a one that has been raised by one.
static Bytes read_text(Reading *reading, uint64_t inversion) {
    reading->order.inversion ^= inversion;
    reading->text->length = 0;
    for (uint64_t byte; (byte = read_bits(reading, 1)) && !reading->wire.failed;)
        buffer_append_byte(reading->text, (char)(byte == 1 ? read_bits(reading, 1) - 1 : byte));
    reading->order.inversion ^= inversion;
    return buffer_bytes(reading->text);
}

// Its sign, how many digits come before the point, and the digits.
static void read_decimal(Reading *reading, Column *column, size_t row) {
    int64_t sign = (int64_t)read_bits(reading, 1) - 1;
    int64_t whole_digits = read_signed(reading, 4) * (sign > 0 ? 1 : -1);
    Bytes digits = read_text(reading, sign < 0 ? UINT64_MAX : 0);
    Decimal value = {.scale = (int)((int64_t)digits.length - whole_digits)};
    reading->wire.failed |= !text_parse_decimal(digits, DECIMAL_MAX_PRECISION, 0, &value.unscaled);
    value.unscaled = sign < 0 ? -value.unscaled : value.unscaled;
    column_set_decimal(column, row, value);
}

static void read_flat(Reading *reading, Column *column, size_t row) {
    const Type *type = column->type;
    size_t width = type->width_bytes;
    if (type->layout == LAYOUT_STRING) {
        column_set_copy(column, row, text_fit(read_text(reading, 0), type));
    } else if (type->layout == LAYOUT_REAL) {
        uint64_t bits = read_bits(reading, width);
        real_set_bits(column->values, width, row,
                      bits & sign_bit(width) ? bits ^ sign_bit(width) : ~bits);
    } else if (type->kind == TYPE_BOOLEAN) {
        column_set_integer(column, row, read_bits(reading, 1) == 2);
    } else if (type->kind == TYPE_DECIMAL) {
        read_decimal(reading, column, row);
    } else if (type->kind == TYPE_DATE) {
        column_set_date(column, row, read_signed(reading, width));
    } else if (width == sizeof(Int128)) {
        bool is_interval = type->kind == TYPE_INTERVAL_DAY_TIME;
        Int128 seconds =
            read_signed(reading, is_interval ? sizeof(int64_t) : TIMESTAMP_SECONDS_BYTES);
        column_set_timestamp(
            column, row,
            seconds * NANOSECONDS_PER_SECOND +
                (is_interval ? read_signed(reading, 4) : (int64_t)read_bits(reading, 4)));
    } else {
        column_set_integer(column, row, read_signed(reading, width));
    }
}

static void read_value(Reading *reading, Column *column, size_t row);

static void read_list(Reading *reading, Column *column, size_t row) {
    Column *elements = column->children[0];
    size_t first = elements->count;
    while (read_bits(reading, 1) && !reading->wire.failed) {
        size_t element = column_extend(elements, 1);
        for (size_t i = 0; column->type->kind == TYPE_MAP && i < 2; i++)
            read_value(reading, elements->children[i], element);
        if (column->type->kind == TYPE_ARRAY)
            read_value(reading, elements, element);
    }
    ((ListEntry *)column->values)[row] = (ListEntry){first, elements->count - first};
}

static void read_value(Reading *reading, Column *column, size_t row) {
    const Type *type = column->type;
    uint64_t mark = read_bits(reading, 1);
    reading->wire.failed |= mark > 1;
    if (mark == reading->order.null_mark || reading->wire.failed || type->kind == TYPE_VOID) {
        column_set_null(column, row);
    } else if (!type_is_nested(type)) {
        read_flat(reading, column, row);
    } else if (type->layout == LAYOUT_LIST) {
        read_list(reading, column, row);
    } else if (type->kind == TYPE_STRUCT) {
        for (size_t i = 0; i < type->children.count; i++)
            read_value(reading, column->children[i], row);
    } else {
        size_t tag = read_bits(reading, 1);
        reading->wire.failed |= tag + 1 >= type->children.count;
        read_value(reading, column_choose(column, row, reading->wire.failed ? 0 : tag), row);
    }
}

// Columns that were added later are missing from the end.
static bool start_batch(void *opaque, Records *records, Error *error) {
    BinarySortable *serde = opaque;
    row_batch_start(&serde->batch, records->count);
    for (size_t row = 0; row < records->count; row++) {
        Reading reading = {.wire.bytes = records_bytes(records, row), .text = serde->text};
        for (size_t i = 0; i < serde->batch.schema->columns.count; i++) {
            reading.order = serde->orders[i];
            if (wire_remaining(&reading.wire))
                read_value(&reading, serde->batch.columns[i], row);
            else
                column_set_null(serde->batch.columns[i], row);
        }
        records->failed = row;
        if (reading.wire.failed)
            return error_set(
                error, "it is corrupt, or was written with other columns or another sort order");
    }
    return true;
}

// Writing.

static void write_signed(Buffer *buffer, int64_t value, size_t width) {
    wire_write_big_endian(buffer, (uint64_t)value ^ sign_bit(width), width);
}

static void invert(Buffer *buffer, size_t start, uint64_t inversion) {
    for (size_t i = start; inversion && i < buffer->length; i++)
        buffer->data[i] = (char)~buffer->data[i];
}

static void write_text(Buffer *buffer, Bytes text) {
    for (size_t i = 0; i < text.length; i++) {
        bool is_low = (uint8_t)text.data[i] <= 1;
        if (is_low)
            buffer_append_byte(buffer, 1);
        buffer_append_byte(buffer, (char)(text.data[i] + is_low));
    }
    buffer_append_byte(buffer, 0);
}

static void write_decimal(Buffer *buffer, Decimal value) {
    char room[DECIMAL_MAX_PRECISION + 1];
    char *digits = room + sizeof room;
    int sign = (value.unscaled > 0) - (value.unscaled < 0);
    for (Int128 rest = value.unscaled * sign; rest || digits == room + sizeof room; rest /= 10)
        *--digits = (char)('0' + rest % 10);
    int64_t whole_digits = room + sizeof room - digits - value.scale;
    buffer_append_byte(buffer, (char)(sign + 1));
    write_signed(buffer, sign > 0 ? whole_digits : -whole_digits, 4);
    size_t start = buffer->length;
    write_text(buffer, bytes_between(digits, room + sizeof room));
    invert(buffer, start, sign < 0);
}

static void write_flat(Buffer *buffer, const Column *column, size_t row) {
    const Type *type = column->type;
    size_t width = type->width_bytes;
    if (type->layout == LAYOUT_STRING) {
        write_text(buffer, column_bytes(column, row));
    } else if (type->layout == LAYOUT_REAL) {
        uint64_t bits = real_bits(column->values, width, row);
        bool is_negative = bits & sign_bit(width) && !__builtin_isnan(column_real(column, row));
        wire_write_big_endian(buffer, is_negative ? ~bits : bits | sign_bit(width), width);
    } else if (type->kind == TYPE_BOOLEAN) {
        buffer_append_byte(buffer, (char)(column_integer(column, row) + 1));
    } else if (type->kind == TYPE_DECIMAL) {
        write_decimal(buffer, column_short_decimal(column, row));
    } else if (type->kind == TYPE_INTERVAL_DAY_TIME) {
        write_signed(buffer, (int64_t)(column_integer(column, row) / NANOSECONDS_PER_SECOND),
                     sizeof(int64_t));
        write_signed(buffer, (int64_t)(column_integer(column, row) % NANOSECONDS_PER_SECOND), 4);
    } else if (width == sizeof(Int128)) {
        DayTime time = timestamp_split(column_integer(column, row));
        write_signed(buffer, time.days * SECONDS_PER_DAY + time.second_of_day,
                     TIMESTAMP_SECONDS_BYTES);
        wire_write_big_endian(buffer, (uint64_t)time.nanosecond, 4);
    } else {
        write_signed(buffer, (int64_t)column_integer(column, row), width);
    }
}

static void write_value(Buffer *buffer, uint64_t null_mark, const Column *column, size_t row);

static void write_list(Buffer *buffer, uint64_t null_mark, const Column *column, size_t row) {
    ListEntry list = column_list(column, row);
    bool is_map = column->type->kind == TYPE_MAP;
    Column *const *parts = is_map ? column->children[0]->children : column->children;
    for (size_t element = list.offset; element < list.offset + list.length; element++) {
        buffer_append_byte(buffer, 1);
        for (size_t i = 0; i <= is_map; i++)
            write_value(buffer, null_mark, parts[i], element);
    }
    buffer_append_byte(buffer, 0);
}

static void write_value(Buffer *buffer, uint64_t null_mark, const Column *column, size_t row) {
    const Type *type = column->type;
    buffer_append_byte(buffer, (char)(null_mark ^ !column_is_null(column, row)));
    if (column_is_null(column, row))
        return;
    if (!type_is_nested(type)) {
        write_flat(buffer, column, row);
    } else if (type->layout == LAYOUT_LIST) {
        write_list(buffer, null_mark, column, row);
    } else if (type->kind == TYPE_STRUCT) {
        for (size_t i = 0; i < type->children.count; i++)
            write_value(buffer, null_mark, column->children[i], row);
    } else {
        size_t tag = (size_t)column_integer(column->children[0], row);
        buffer_append_byte(buffer, (char)tag);
        write_value(buffer, null_mark, column->children[tag + 1], row);
    }
}

static bool write_record(void *opaque, const Batch *batch, size_t row, RecordSink sink,
                         UNUSED Error *error) {
    const BinarySortable *serde = opaque;
    for (size_t i = 0; i < serde->batch.schema->columns.count; i++) {
        size_t start = sink.buffer->length;
        write_value(sink.buffer, serde->orders[i].null_mark, batch->columns[i], row);
        invert(sink.buffer, start, serde->orders[i].inversion);
    }
    return true;
}

const Serde binary_sortable_serde = {
    .name = "BinarySortableSerDe",
    .is_binary = true,
    .open = open_serde,
    .start_batch = start_batch,
    .read_column = row_batch_read_column,
    .write_record = write_record,
};
