#include "formats/orc/proto.h"

typedef enum WireType {
    WIRE_VARINT = 0,
    WIRE_FIXED_64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED_32 = 5,
} WireType;

bool proto_next(WireReader *reader, ProtoField *field) {
    if (!wire_remaining(reader))
        return false;
    uint64_t head = wire_read_varint(reader);
    uint64_t type = head & 7;
    *field = (ProtoField){.number = head >> 3, .is_bytes = type == WIRE_BYTES, .bytes = {"", 0}};
    if (type == WIRE_VARINT)
        field->integer = wire_read_varint(reader);
    else if (type == WIRE_BYTES)
        field->bytes = wire_read_sized(reader);
    else if (type == WIRE_FIXED_64 || type == WIRE_FIXED_32)
        field->integer = wire_read_little_endian(reader, type == WIRE_FIXED_64 ? 8 : 4);
    else
        reader->failed = true;
    reader->failed |= !field->number;
    return !reader->failed;
}

bool proto_is_whole(Bytes message) {
    WireReader reader = {.bytes = message};
    for (ProtoField field; proto_next(&reader, &field);) {
    }
    return !reader.failed;
}

bool proto_find(Bytes message, uint64_t number, ProtoField *field) {
    for (WireReader reader = {.bytes = message}; proto_next(&reader, field);) {
        if (field->number == number)
            return true;
    }
    *field = (ProtoField){.bytes = {"", 0}};
    return false;
}

uint64_t proto_integer(Bytes message, uint64_t number) {
    ProtoField field;
    proto_find(message, number, &field);
    return field.integer;
}

Bytes proto_bytes(Bytes message, uint64_t number) {
    ProtoField field;
    proto_find(message, number, &field);
    return field.bytes;
}

BytesList proto_all_bytes(Arena *arena, Bytes message, uint64_t number) {
    BytesList all = {0};
    WireReader reader = {.bytes = message};
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == number)
            LIST_PUSH(arena, all, field.bytes);
    }
    return all;
}

IndexList proto_all_integers(Arena *arena, Bytes message, uint64_t number) {
    IndexList all = {0};
    WireReader reader = {.bytes = message};
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number != number)
            continue;
        if (!field.is_bytes)
            LIST_PUSH(arena, all, field.integer);
        for (WireReader packed = {.bytes = field.bytes}; wire_remaining(&packed);)
            LIST_PUSH(arena, all, wire_read_varint(&packed));
    }
    return all;
}

void proto_write_integer(Buffer *buffer, uint64_t number, uint64_t value) {
    wire_write_varint(buffer, number << 3 | WIRE_VARINT);
    wire_write_varint(buffer, value);
}

void proto_write_double(Buffer *buffer, uint64_t number, double value) {
    wire_write_varint(buffer, number << 3 | WIRE_FIXED_64);
    buffer_append(buffer, (Bytes){(const char *)&value, sizeof value});
}

void proto_write_bytes(Buffer *buffer, uint64_t number, Bytes bytes) {
    wire_write_varint(buffer, number << 3 | WIRE_BYTES);
    wire_write_sized(buffer, bytes);
}

void proto_wrap(Buffer *buffer, size_t start, uint64_t number) {
    Buffer contents = {0};
    buffer_append(&contents, bytes_after(buffer_bytes(buffer), start));
    buffer->length = start;
    proto_write_bytes(buffer, number, buffer_bytes(&contents));
    buffer_free(&contents);
}
