// A SerDe at work on records, with the character set that serialization.encoding names.
#pragma once

#include "serde/charset.h"
#include "serde/serde.h"

typedef struct RecordDecoder {
    const RowSchema *schema;
    const Serde *serde;
    void *state;
    bool needs_records; // otherwise their count is enough
    Records records;    // the container sets them, and the SerDe may then replace them
    Charset *charset;   // NULL for UTF-8; a container that converts whole streams clears it
    RecordList *converted;
    bool notices_odd_lines; // blank ones, and those of one field; the container may set it
} RecordDecoder;

// `columns` are those that may be read.
MUST_CHECK bool record_decoder_open(RecordDecoder *decoder, const RowSchema *schema,
                                    IndexList columns, Arena *arena, Error *error);
// How the container should find the fields of the records that it gives.
FieldSyntax record_decoder_syntax(const RecordDecoder *decoder);
MUST_CHECK bool record_decoder_start_batch(RecordDecoder *decoder, Error *error);
const Column *record_decoder_read(RecordDecoder *decoder, size_t column, Selection rows,
                                  Arena *arena, Error *error);

typedef struct RecordEncoder {
    const Serde *serde;
    void *state;
    Charset *charset; // as a decoder's
    Buffer *utf8;
} RecordEncoder;

MUST_CHECK bool record_encoder_open(RecordEncoder *encoder, const RowSchema *schema, Arena *arena,
                                    Error *error);
MUST_CHECK bool record_encoder_write(const RecordEncoder *encoder, const Batch *batch,
                                     Selection rows, RecordSink sink, Error *error);

// Tells the user that some of the table's bytes became U+FFFD.
void notice_foreign_bytes(const RowSchema *schema);
