#include "base/protobuf.h"

enum {
    WIRE_VARINT = 0,
    WIRE_EIGHT_BYTES = 1,
    WIRE_SIZED = 2,
    WIRE_FOUR_BYTES = 5,
};

void protobuf_put_number(Buffer *buffer, int field, uint64_t value) {
    wire_write_varint(buffer, (uint64_t)field << 3 | WIRE_VARINT);
    wire_write_varint(buffer, value);
}

void protobuf_put_bytes(Buffer *buffer, int field, Bytes bytes) {
    wire_write_varint(buffer, (uint64_t)field << 3 | WIRE_SIZED);
    wire_write_sized(buffer, bytes);
}

void protobuf_put_text(Buffer *buffer, int field, const char *text) {
    protobuf_put_bytes(buffer, field, bytes_of(text));
}

size_t protobuf_open(Buffer *buffer, int field) {
    protobuf_put_bytes(buffer, field, bytes_of(""));
    return buffer->length;
}

// One byte was kept for the length. A message that needs more moves up.
void protobuf_close(Buffer *buffer, size_t opened) {
    size_t length = buffer->length - opened;
    size_t extra = 0;
    for (size_t rest = length >> 7; rest; rest >>= 7)
        extra++;
    if (extra) {
        buffer_reserve(buffer, extra);
        memmove(buffer->data + opened + extra, buffer->data + opened, length);
        buffer->length += extra;
    }
    for (size_t i = 0; i <= extra; i++, length >>= 7)
        buffer->data[opened - 1 + i] = (char)((length & 0x7F) | (i < extra ? 0x80 : 0));
}

bool protobuf_next(WireReader *reader, ProtobufField *field) {
    if (!wire_remaining(reader))
        return false;
    uint64_t tag = wire_read_varint(reader);
    *field = (ProtobufField){.number = tag >> 3};
    switch (tag & 7) {
    case WIRE_VARINT:
        field->value = wire_read_varint(reader);
        break;
    case WIRE_SIZED:
        field->bytes = wire_read_sized(reader);
        break;
    case WIRE_EIGHT_BYTES:
        wire_read_bytes(reader, 8);
        break;
    case WIRE_FOUR_BYTES:
        wire_read_bytes(reader, 4);
        break;
    default:
        reader->failed = true;
    }
    return !reader->failed;
}

bool protobuf_next_of(WireReader *reader, int number, ProtobufField *field) {
    while (protobuf_next(reader, field)) {
        if (field->number == (uint64_t)number)
            return true;
    }
    return false;
}

bool protobuf_is_well_formed(Bytes message) {
    WireReader reader = {.bytes = message};
    // No field has the number 0, so this reads them all.
    return !protobuf_next_of(&reader, 0, &(ProtobufField){0}) && !reader.failed;
}

uint64_t protobuf_number(Bytes message, int number, uint64_t fallback) {
    ProtobufField field;
    return protobuf_next_of(&(WireReader){.bytes = message}, number, &field) ? field.value
                                                                             : fallback;
}

Bytes protobuf_bytes(Bytes message, int number) {
    ProtobufField field;
    return protobuf_next_of(&(WireReader){.bytes = message}, number, &field) ? field.bytes
                                                                             : (Bytes){0};
}
