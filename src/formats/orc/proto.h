// As much of Protocol Buffers as ORC's footers need. A message stays as its bytes.
#pragma once

#include "base/list.h"
#include "base/wire.h"

typedef struct ProtoField {
    uint64_t number;
    bool is_bytes;
    uint64_t integer; // or a double's bits
    Bytes bytes;
} ProtoField;

// False at the end, and if the reader has failed.
bool proto_next(WireReader *reader, ProtoField *field);
bool proto_is_whole(Bytes message);
// The first field with the number.
bool proto_find(Bytes message, uint64_t number, ProtoField *field);
// Zero or empty if it is missing.
uint64_t proto_integer(Bytes message, uint64_t number);
Bytes proto_bytes(Bytes message, uint64_t number);
// Of a repeated field. Integers may be packed.
BytesList proto_all_bytes(Arena *arena, Bytes message, uint64_t number);
IndexList proto_all_integers(Arena *arena, Bytes message, uint64_t number);

void proto_write_integer(Buffer *buffer, uint64_t number, uint64_t value);
void proto_write_double(Buffer *buffer, uint64_t number, double value);
void proto_write_bytes(Buffer *buffer, uint64_t number, Bytes bytes);
// Makes all that was written from `start` on into a field.
void proto_wrap(Buffer *buffer, size_t start, uint64_t number);
