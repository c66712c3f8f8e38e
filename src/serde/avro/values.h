// Values in Avro's binary encoding, to and from columns.
#pragma once

#include "base/wire.h"
#include "serde/avro/schema.h"
#include "serde/stored_time.h"

// How the writer kept dates and times. A zeroed one takes them as they are, in UTC.
typedef struct AvroTime {
    WallClock *clock;
    bool has_hybrid_calendar;
} AvroTime;

// How to read what one schema wrote as a Hive type. One thread uses it at a time.
typedef struct AvroDecoder AvroDecoder;

// A record's fields are found by their names, in any case. `reader`, which may be NULL, gives the
// aliases and defaults of fields; without a default, a field that the writer lacks is NULL.
AvroDecoder *avro_decoder_create(const AvroSchema *writer, const AvroSchema *reader,
                                 const Type *type, AvroTime time, Arena *arena, Error *error);
// Decode into a column of this type, which has the shape of the one that was asked for, and then
// column_convert gives that.
const Type *avro_decoder_type(const AvroDecoder *decoder);
// Sets a row from one value. Strings point into the bytes. Corrupt bytes fail the reader.
void avro_decode(const AvroDecoder *decoder, WireReader *reader, Column *column, size_t row);
void avro_skip(const AvroSchema *schema, WireReader *reader);

typedef struct AvroEncoder {
    Buffer *buffer;
    bool has_cut_time; // set by a timestamp that lost a part of its fraction
} AvroEncoder;

// The column is of the schema's own type.
MUST_CHECK bool avro_encode(AvroEncoder *encoder, const AvroSchema *schema, const Column *column,
                            size_t row, Error *error);
// A field's default. False if it does not suit the schema.
MUST_CHECK bool avro_encode_default(Buffer *buffer, const AvroSchema *schema,
                                    const JsonNode *value);

static inline int64_t avro_read_long(WireReader *reader) {
    if (!wire_remaining(reader) || reader->bytes.data[reader->offset] & 0x80)
        return zigzag_decode(wire_read_varint(reader));
    return zigzag_decode((uint8_t)reader->bytes.data[reader->offset++]);
}

static inline Bytes avro_read_bytes(WireReader *reader) {
    return wire_read_bytes(reader, (size_t)avro_read_long(reader));
}

// How many items the next block of an array or map has. Zero ends them.
size_t avro_read_count(WireReader *reader);

static inline void avro_write_long(Buffer *buffer, int64_t value) {
    wire_write_varint(buffer, zigzag_encode(value));
}

static inline void avro_write_bytes(Buffer *buffer, Bytes bytes) {
    avro_write_long(buffer, (int64_t)bytes.length);
    buffer_append(buffer, bytes);
}
