#include "base/wire.h"

uint64_t wire_read_varint(WireReader *reader) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = wire_read_big_endian(reader, 1);
        value |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

void wire_write_varint(Buffer *buffer, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        buffer_append_byte(buffer, (char)(value | 0x80));
    buffer_append_byte(buffer, (char)value);
}

Bytes wire_read_sized(WireReader *reader) {
    return wire_read_bytes(reader, wire_read_varint(reader));
}

void wire_write_sized(Buffer *buffer, Bytes bytes) {
    wire_write_varint(buffer, bytes.length);
    buffer_append(buffer, bytes);
}
