// What the server and its sessions both know of TCLIService, the Thrift service of HiveServer2.
#pragma once

#include "codec/thrift.h"

enum {
    HANDLE_PART_BYTES = 16,
    // As TProtocolVersion numbers them: the first with columnar results, and Hive 3's and 4's.
    OLDEST_VERSION = 5,
    NEWEST_VERSION = 9,
};

// The server's own question to a session, whose reply is one byte.
#define IS_BUSY_CALL "IsBusy"

typedef struct Request {
    ThriftMessage message;
    const ThriftValue *fields;
} Request;

// A session's secret is also that of its operations, so the server finds the session by it.
typedef struct Handle {
    Bytes guid;
    Bytes secret;
} Handle;

MUST_CHECK bool request_read(Bytes bytes, Arena *arena, Request *request);
bool request_is(const Request *request, const char *name);
// The handle in this field of a request or a reply.
Handle handle_in(const ThriftValue *fields, int id);

// A reply is begun with its status, and then has the rest of its fields.
void reply_begin(ThriftWriter *writer, const Request *request);
void reply_end(ThriftWriter *writer);
void reply_write_identifier(ThriftWriter *writer, Handle handle);
// These two are whole replies.
void reply_failure(ThriftWriter *writer, const Request *request, const char *message);
void reply_unknown_call(ThriftWriter *writer, const Request *request);

// How Hive classes an error, which some clients go by.
typedef struct ErrorClass {
    const char *sql_state;
    int code;
    const char *hives_words; // or NULL
} ErrorClass;

ErrorClass classify_error(const char *message, Arena *arena);
