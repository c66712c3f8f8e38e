#include "server/protocol.h"

#include <stdio.h>

enum {
    STATUS_SUCCESS = 0,
    STATUS_ERROR = 3,
    UNKNOWN_METHOD = 1,
    MOST_VALUES = 100000, // of which settings are the only kind that a call has many
};

bool request_read(Bytes bytes, Arena *arena, Request *request) {
    WireReader reader = {.bytes = bytes};
    request->message = thrift_read_message(&reader, THRIFT_BINARY);
    request->fields =
        thrift_field(thrift_read_small_struct(&reader, THRIFT_BINARY, MOST_VALUES, arena),
                     request->message.kind == THRIFT_CALL);
    return !reader.failed;
}

bool request_is(const Request *request, const char *name) {
    return bytes_equal(request->message.name, bytes_of(name));
}

Handle handle_in(const ThriftValue *fields, int id) {
    const ThriftValue *identifier = thrift_field(thrift_field(fields, id), 1);
    return (Handle){thrift_bytes(identifier, 1), thrift_bytes(identifier, 2)};
}

static void begin_message(ThriftWriter *writer, const Request *request, ThriftMessageKind kind) {
    thrift_write_message(writer,
                         (ThriftMessage){request->message.name, kind, request->message.sequence});
    thrift_begin_struct(writer, THRIFT_ELEMENT);
}

static void begin_status(ThriftWriter *writer, const Request *request, int code) {
    begin_message(writer, request, THRIFT_REPLY);
    thrift_begin_struct(writer, 0);
    thrift_begin_struct(writer, 1);
    thrift_write_i32(writer, 1, code);
}

void reply_begin(ThriftWriter *writer, const Request *request) {
    // This one's reply has no status.
    if (request_is(request, "GetQueryId")) {
        begin_message(writer, request, THRIFT_REPLY);
        thrift_begin_struct(writer, 0);
        return;
    }
    begin_status(writer, request, STATUS_SUCCESS);
    thrift_end_struct(writer);
}

void reply_end(ThriftWriter *writer) {
    thrift_end_struct(writer);
    thrift_end_struct(writer);
}

void reply_write_identifier(ThriftWriter *writer, Handle handle) {
    thrift_begin_struct(writer, 1);
    thrift_write_bytes(writer, 1, handle.guid);
    thrift_write_bytes(writer, 2, handle.secret);
    thrift_end_struct(writer);
}

ErrorClass classify_error(const char *message, Arena *arena) {
    char table[256];
    char database[256];
    // PyHive's dialect for SQLAlchemy looks for these words to tell whether a table exists.
    if (sscanf(message, "table \"%255[^\"]\" does not exist in database \"%255[^\"]\"", table,
               database) == 2)
        return (ErrorClass){
            "42S02", 10001,
            arena_format(arena, "SemanticException: Table not found %s; Table not found %s.%s",
                         table, database, table)};
    bool has_place = strstr(message, "\nAt line ");
    return (ErrorClass){has_place ? "42000" : "HY000", has_place ? 40000 : 1, NULL};
}

static void reply_exception(ThriftWriter *writer, const Request *request, const char *message,
                            int kind) {
    begin_message(writer, request, THRIFT_EXCEPTION);
    thrift_write_text(writer, 1, message);
    thrift_write_i32(writer, 2, kind);
    thrift_end_struct(writer);
}

void reply_failure(ThriftWriter *writer, const Request *request, const char *message) {
    if (request_is(request, "GetQueryId")) {
        reply_exception(writer, request, message, 0);
        return;
    }
    Arena *arena = arena_create();
    ErrorClass class = classify_error(message, arena);
    begin_status(writer, request, STATUS_ERROR);
    if (class.hives_words) {
        // Java's client reads each of these as an exception: its class, its message and two
        // numbers.
        thrift_begin_list(writer, 2, THRIFT_STRING, 1);
        thrift_write_text(writer, THRIFT_ELEMENT,
                          arena_format(arena, "*java.lang.Exception:%s:0:-1", class.hives_words));
    }
    thrift_write_text(writer, 3, class.sql_state);
    thrift_write_i32(writer, 4, class.code);
    thrift_write_text(writer, 5, message);
    thrift_end_struct(writer);
    arena_destroy(arena);
    // These two replies have a second field that is required.
    if (request_is(request, "OpenSession"))
        thrift_write_i32(writer, 2, NEWEST_VERSION);
    if (request_is(request, "GetInfo")) {
        thrift_begin_struct(writer, 2);
        thrift_write_text(writer, 1, "");
        thrift_end_struct(writer);
    }
    reply_end(writer);
}

void reply_unknown_call(ThriftWriter *writer, const Request *request) {
    reply_exception(writer, request, "Osmia does not have this call", UNKNOWN_METHOD);
}
