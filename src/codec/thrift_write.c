#include "codec/thrift_wire.h"

static bool is_compact(const ThriftWriter *writer) {
    return writer->protocol == THRIFT_COMPACT;
}

static size_t compact_code(ThriftType type) {
    size_t code = 0;
    while (compact_types[code] != type)
        code++;
    return code;
}

static void write_size(const ThriftWriter *writer, size_t size) {
    if (is_compact(writer))
        wire_write_varint(writer->buffer, size);
    else
        wire_write_big_endian(writer->buffer, size, 4);
}

static void write_compact_head(ThriftWriter *writer, int id, size_t code) {
    int step = id - writer->last_ids[writer->depth];
    bool is_short = step > 0 && step <= 15;
    writer->last_ids[writer->depth] = (int16_t)id;
    buffer_append_byte(writer->buffer, (char)((is_short ? (size_t)step << 4 : 0) | code));
    if (!is_short)
        wire_write_varint(writer->buffer, zigzag_encode(id));
}

static void write_head(ThriftWriter *writer, int id, ThriftType type) {
    if (id == THRIFT_ELEMENT)
        return;
    if (is_compact(writer))
        write_compact_head(writer, id, compact_code(type));
    else
        wire_write_big_endian(writer->buffer, (uint64_t)type << 16 | (uint16_t)id, 3);
}

void thrift_write_message(ThriftWriter *writer, ThriftMessage message) {
    if (is_compact(writer)) {
        wire_write_big_endian(writer->buffer,
                              COMPACT_MARK << 8 | message.kind << 5 | COMPACT_VERSION, 2);
        wire_write_varint(writer->buffer, (uint32_t)message.sequence);
        wire_write_sized(writer->buffer, message.name);
    } else {
        wire_write_big_endian(writer->buffer, BINARY_VERSION | message.kind, 4);
        thrift_write_bytes(writer, THRIFT_ELEMENT, message.name);
        thrift_write_i32(writer, THRIFT_ELEMENT, message.sequence);
    }
}

void thrift_write_integer(ThriftWriter *writer, int id, ThriftType type, int64_t value) {
    if (is_compact(writer) && type == THRIFT_BOOL) {
        value = value ? COMPACT_TRUE : COMPACT_FALSE;
        if (id != THRIFT_ELEMENT) {
            write_compact_head(writer, id, (size_t)value);
            return;
        }
    }
    write_head(writer, id, type);
    if (is_compact(writer) && type > THRIFT_BYTE)
        wire_write_varint(writer->buffer, zigzag_encode(value));
    else
        wire_write_big_endian(writer->buffer, (uint64_t)value, integer_width(type));
}

void thrift_write_double(ThriftWriter *writer, int id, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    write_head(writer, id, THRIFT_DOUBLE);
    (is_compact(writer) ? wire_write_little_endian : wire_write_big_endian)(writer->buffer, bits,
                                                                            sizeof bits);
}

void thrift_write_bytes(ThriftWriter *writer, int id, Bytes bytes) {
    write_head(writer, id, THRIFT_STRING);
    write_size(writer, bytes.length);
    buffer_append(writer->buffer, bytes);
}

void thrift_begin_struct(ThriftWriter *writer, int id) {
    write_head(writer, id, THRIFT_STRUCT);
    writer->last_ids[++writer->depth] = 0;
}

void thrift_end_struct(ThriftWriter *writer) {
    buffer_append_byte(writer->buffer, THRIFT_STOP);
    writer->depth--;
}

void thrift_begin_collection(ThriftWriter *writer, int id, ThriftType kind, ThriftType element,
                             size_t count) {
    write_head(writer, id, kind);
    buffer_append_byte(writer->buffer,
                       (char)(is_compact(writer)
                                  ? min_size(count, COMPACT_LONG_SIZE) << 4 | compact_code(element)
                                  : element));
    if (!is_compact(writer) || count >= COMPACT_LONG_SIZE)
        write_size(writer, count);
}

void thrift_begin_map(ThriftWriter *writer, int id, ThriftType key, ThriftType value,
                      size_t count) {
    write_head(writer, id, THRIFT_MAP);
    if (!is_compact(writer))
        wire_write_big_endian(writer->buffer, key << 8 | value, 2);
    write_size(writer, count);
    if (is_compact(writer) && count)
        buffer_append_byte(writer->buffer, (char)(compact_code(key) << 4 | compact_code(value)));
}
