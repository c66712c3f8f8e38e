// Protocol Buffers without a schema. Fields are written straight into the request and read in
// place, so nothing is allocated or copied.
#pragma once

#include "base/wire.h"

void protobuf_put_number(Buffer *buffer, int field, uint64_t value);
void protobuf_put_bytes(Buffer *buffer, int field, Bytes bytes);
void protobuf_put_text(Buffer *buffer, int field, const char *text);
// What is written between these two becomes a nested message.
size_t protobuf_open(Buffer *buffer, int field);
void protobuf_close(Buffer *buffer, size_t opened);

typedef struct ProtobufField {
    uint64_t number;
    uint64_t value; // of an integer
    Bytes bytes;    // of a string or a message
} ProtobufField;

// False at the end, and at a malformed field, which also fails the reader.
bool protobuf_next(WireReader *reader, ProtobufField *field);
// Moves to the next value of a repeated field.
bool protobuf_next_of(WireReader *reader, int number, ProtobufField *field);
bool protobuf_is_well_formed(Bytes message);
uint64_t protobuf_number(Bytes message, int number, uint64_t fallback);
// The data is NULL if the field is missing.
Bytes protobuf_bytes(Bytes message, int number);
