// The messages of Cassandra's native protocol, version 4, and the types of their values.
#pragma once

#include "base/list.h"
#include "base/wire.h"

typedef enum CqlOpcode {
    CQL_ERROR = 0x00,
    CQL_STARTUP = 0x01,
    CQL_READY = 0x02,
    CQL_AUTHENTICATE = 0x03,
    CQL_QUERY = 0x07,
    CQL_RESULT = 0x08,
    CQL_PREPARE = 0x09,
    CQL_EXECUTE = 0x0A,
    CQL_BATCH = 0x0D,
    CQL_AUTH_CHALLENGE = 0x0E,
    CQL_AUTH_RESPONSE = 0x0F,
    CQL_AUTH_SUCCESS = 0x10,
} CqlOpcode;

typedef enum CqlRefusal {
    CQL_SERVER_ERROR = 0x0000,
    CQL_BAD_CREDENTIALS = 0x0100,
    CQL_UNAVAILABLE = 0x1000,
    CQL_OVERLOADED = 0x1001,
    CQL_BOOTSTRAPPING = 0x1002,
    CQL_WRITE_TIMEOUT = 0x1100,
    CQL_READ_TIMEOUT = 0x1200,
    CQL_READ_FAILURE = 0x1300,
    CQL_WRITE_FAILURE = 0x1500,
    CQL_INVALID = 0x2200,
    CQL_ALREADY_EXISTS = 0x2400,
    CQL_UNPREPARED = 0x2500,
} CqlRefusal;

enum {
    CQL_CONSISTENCY_ONE = 1,
    CQL_CONSISTENCY_LOCAL_QUORUM = 6,
    // In place of a value's length.
    CQL_NULL = -1,
    CQL_UNSET = -2,
};

typedef enum CqlKind {
    CQL_CUSTOM, // opaque bytes
    CQL_ASCII,
    CQL_TEXT,
    CQL_BLOB,
    CQL_BOOLEAN,
    CQL_TINYINT,
    CQL_SMALLINT,
    CQL_INT,
    CQL_BIGINT,
    CQL_COUNTER,
    CQL_VARINT,
    CQL_DECIMAL,
    CQL_FLOAT,
    CQL_DOUBLE,
    CQL_DATE,
    CQL_TIME,
    CQL_TIMESTAMP,
    CQL_DURATION,
    CQL_UUID,
    CQL_TIMEUUID,
    CQL_INET,
    CQL_LIST,
    CQL_SET,
    CQL_VECTOR,
    CQL_MAP,
    CQL_TUPLE,
    CQL_USER_TYPE,
    CQL_KIND_COUNT,
} CqlKind;

typedef struct CqlType CqlType;

// A column, a bound variable, or a part of a nested type, where only a user type's have names.
typedef struct CqlField {
    const char *name;
    const CqlType *type;
} CqlField;

typedef LIST(CqlField) CqlFieldList;

struct CqlType {
    CqlKind kind;
    CqlFieldList parts;
    size_t dimension; // of a vector
};

// In types.c.

const char *cql_kind_name(CqlKind kind);
// The length of every value that is not empty, or 0 if they differ.
size_t cql_kind_width(CqlKind kind);
// The same for the elements of a vector, which have no lengths before them if this is not 0.
size_t cql_packed_width(const CqlType *type);
const CqlType *cql_read_type(WireReader *wire, Arena *arena);

static inline bool cql_is_nested(const CqlType *type) {
    return type->kind >= CQL_LIST;
}

static inline bool cql_is_integer(const CqlType *type) {
    return type->kind >= CQL_TINYINT && type->kind <= CQL_COUNTER;
}

static inline const CqlType *cql_part(const CqlType *type, size_t index) {
    return type->parts.items[index].type;
}

// The protocol's notations.

static inline Bytes cql_read_string(WireReader *wire) {
    return wire_read_bytes(wire, wire_read_big_endian(wire, 2));
}

// NULL has no `data`.
static inline Bytes cql_read_value(WireReader *wire) {
    int32_t length = (int32_t)wire_read_big_endian(wire, 4);
    return length < 0 ? (Bytes){0} : wire_read_bytes(wire, (size_t)length);
}

static inline void cql_write_string(Buffer *buffer, Bytes text) {
    wire_write_big_endian(buffer, text.length, 2);
    buffer_append(buffer, text);
}

static inline void cql_write_value(Buffer *buffer, Bytes value) {
    wire_write_big_endian(buffer, value.length, 4);
    buffer_append(buffer, value);
}

// Fills in a number for which room was left at `offset`.
static inline void cql_patch(Buffer *buffer, size_t offset, uint64_t value, size_t width) {
    uint64_t swapped = __builtin_bswap64(value);
    memcpy(buffer->data + offset, (const char *)&swapped + sizeof swapped - width, width);
}

// The elements of a list or a set, or the keys and values of a map by turns.
BytesList cql_elements(Bytes collection, Arena *arena);
// A number of variable length, as durations and vectors have them.
uint64_t cql_read_vint(WireReader *wire);
void cql_write_vint(Buffer *buffer, uint64_t value);
// A name in double quotes.
const char *cql_quote(Arena *arena, const char *name);

typedef struct CqlStatement {
    const char *text;
    Bytes id;
    CqlFieldList variables;
    IndexList key_variables; // that make up the partition key, if they all are variables
    CqlFieldList columns;
} CqlStatement;

typedef struct CqlParameters {
    uint16_t consistency;
    size_t value_count;
    Bytes values;     // each with its length
    size_t page_rows; // 0 for a statement that gives none
    Bytes paging_state;
} CqlParameters;

typedef struct CqlPage {
    size_t column_count;
    size_t row_count;
    Bytes paging_state; // empty on the last page
    WireReader values;  // by row, then column
} CqlPage;

// What follows the text of a QUERY, or the id of an EXECUTE.
void cql_write_parameters(Buffer *body, const CqlParameters *parameters);
// These read the body of a RESULT, and are false if it is malformed. One without rows is an empty
// page.
MUST_CHECK bool cql_read_prepared(Bytes result, CqlStatement *statement, Arena *arena);
MUST_CHECK bool cql_read_page(Bytes result, CqlPage *page);
