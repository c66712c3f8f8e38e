// A pair of pipes to one thread of the JVM, which runs one task for it.
//
// Numbers are four bytes, lowest first, and a text is its length and its bytes. A request is its
// length, a verb and what that takes. The first verb is the kind of task, and takes the jars first.
// A reply is its length, its body's length, whether it succeeded, the body or the exception, and
// then what users' code has printed. Rows cross as LazyBinarySerDe's records, a batch at a time.
#pragma once

#include "base/wire.h"
#include "serde/serde.h"

typedef struct JavaChannel {
    const Context *context;
    const char *subject; // for errors: function "f"
    struct JavaHost *host;
    uint32_t number;
    int requests;
    int replies;
    Buffer *request;
    Buffer *reply;
    WireReader body;                 // of the last reply
    uint32_t places[BATCH_ROWS + 1]; // 0, 1, 2 and so on
} JavaChannel;

// Rows of some columns, as records.
typedef struct RowCoder {
    const Serde *serde;
    void *state;
    size_t column_count;
    Records records; // that were last received
} RowCoder;

// Begins the first request, up to the task's class and the settings. It closes with the arena.
JavaChannel *java_channel_open(const Context *context, const char *kind, const char *class_name,
                               const char *subject, Arena *arena, Error *error);

void request_begin(JavaChannel *channel, const char *verb);
void request_add_number(JavaChannel *channel, size_t number);
void request_add_text(JavaChannel *channel, Bytes text);
void request_add_properties(JavaChannel *channel, const Properties *properties);
void request_add_columns(JavaChannel *channel, FieldList columns, Arena *arena);
// These two end a request: a count, where each record ends, and the records.
void request_add_records(JavaChannel *channel, const Records *records);
MUST_CHECK bool request_add_rows(JavaChannel *channel, const RowCoder *coder, const Batch *batch,
                                 Selection rows, Error *error);
// Sends the request, and waits for the reply.
MUST_CHECK bool java_channel_call(JavaChannel *channel, Error *error);

uint32_t reply_number(JavaChannel *channel);
const char *reply_text(JavaChannel *channel, Arena *arena);
const Type *reply_type(JavaChannel *channel, Arena *arena, Error *error);
// They last until the next call.
Records reply_records(const JavaChannel *channel);
MUST_CHECK bool reply_rows(const JavaChannel *channel, RowCoder *coder, Error *error);

MUST_CHECK bool row_coder_open(RowCoder *coder, const Context *context, const char *name,
                               FieldList columns, Arena *arena, Error *error);
