// Thrift's binary and compact protocols.
#pragma once

#include "base/wire.h"

enum {
    THRIFT_MAX_DEPTH = 100
};

typedef enum ThriftProtocol {
    THRIFT_BINARY,
    THRIFT_COMPACT,
} ThriftProtocol;

// As the binary protocol numbers them.
typedef enum ThriftType {
    THRIFT_STOP = 0,
    THRIFT_BOOL = 2,
    THRIFT_BYTE = 3,
    THRIFT_DOUBLE = 4,
    THRIFT_I16 = 6,
    THRIFT_I32 = 8,
    THRIFT_I64 = 10,
    THRIFT_STRING = 11,
    THRIFT_STRUCT = 12,
    THRIFT_MAP = 13,
    THRIFT_SET = 14,
    THRIFT_LIST = 15,
} ThriftType;

typedef enum ThriftMessageKind {
    THRIFT_CALL = 1,
    THRIFT_REPLY = 2,
    THRIFT_EXCEPTION = 3,
    THRIFT_ONEWAY = 4,
} ThriftMessageKind;

// What comes before a call's or reply's struct.
typedef struct ThriftMessage {
    Bytes name;
    ThriftMessageKind kind;
    int32_t sequence;
} ThriftMessage;

// Reading. A struct is read whole, into a tree whose strings point into the input.

typedef struct ThriftValue {
    ThriftType type;
    int32_t id; // of a struct's field
    union {
        int64_t integer; // a BOOL too
        double real;
        Bytes bytes;
        struct {
            // A struct's fields, a list's or set's elements, or a map's keys and values in turn.
            const struct ThriftValue *items;
            size_t count;
        };
    };
} ThriftValue;

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name.
#define FOR_EACH_THRIFT_ITEM(item, value)                                     \
    for (const ThriftValue *item = thrift_item(value, 0),                     \
                           *item##_end = item ? item + (value)->count : NULL; \
         item != item##_end; item++)
// NOLINTEND(bugprone-macro-parentheses)

// Both fail the reader if the bytes are cut short or wrong, and thrift_read_struct then gives
// NULL. The tree takes no more than a fixed multiple of the input's size.
ThriftMessage thrift_read_message(WireReader *reader, ThriftProtocol protocol);
const ThriftValue *thrift_read_struct(WireReader *reader, ThriftProtocol protocol, Arena *arena);
// That multiple is about 50. This one also fails past so many values.
const ThriftValue *thrift_read_small_struct(WireReader *reader, ThriftProtocol protocol,
                                            size_t most_values, Arena *arena);

// These take NULL, and values of any type, so that a path can be followed with one check at its
// end.
const ThriftValue *thrift_field(const ThriftValue *structure, int id);
// Of a list, set, map or struct.
size_t thrift_count(const ThriftValue *value);
const ThriftValue *thrift_item(const ThriftValue *value, size_t index);
// A field of a struct, or else `fallback` or no bytes.
int64_t thrift_integer(const ThriftValue *structure, int id, int64_t fallback);
Bytes thrift_bytes(const ThriftValue *structure, int id);

static inline bool thrift_is_integer(ThriftType type) {
    return type >= THRIFT_BOOL && type <= THRIFT_I64 && type != THRIFT_DOUBLE;
}

// Writing. A value's `id` is that of its field or, for a value that is no field, THRIFT_ELEMENT.

enum {
    THRIFT_ELEMENT = INT32_MIN
};

// Start with only the first two members set.
typedef struct ThriftWriter {
    Buffer *buffer;
    ThriftProtocol protocol;
    size_t depth;
    int16_t last_ids[THRIFT_MAX_DEPTH + 1];
} ThriftWriter;

void thrift_write_message(ThriftWriter *writer, ThriftMessage message);
// `type` is BOOL, BYTE, I16, I32 or I64.
void thrift_write_integer(ThriftWriter *writer, int id, ThriftType type, int64_t value);
void thrift_write_double(ThriftWriter *writer, int id, double value);
void thrift_write_bytes(ThriftWriter *writer, int id, Bytes bytes);
// Structs nest at most THRIFT_MAX_DEPTH deep.
void thrift_begin_struct(ThriftWriter *writer, int id);
void thrift_end_struct(ThriftWriter *writer);
// The elements follow, and nothing ends them. `kind` is LIST or SET.
void thrift_begin_collection(ThriftWriter *writer, int id, ThriftType kind, ThriftType element,
                             size_t count);
void thrift_begin_map(ThriftWriter *writer, int id, ThriftType key, ThriftType value, size_t count);

static inline void thrift_begin_list(ThriftWriter *writer, int id, ThriftType element,
                                     size_t count) {
    thrift_begin_collection(writer, id, THRIFT_LIST, element, count);
}

static inline void thrift_write_i32(ThriftWriter *writer, int id, int64_t value) {
    thrift_write_integer(writer, id, THRIFT_I32, value);
}

static inline void thrift_write_i64(ThriftWriter *writer, int id, int64_t value) {
    thrift_write_integer(writer, id, THRIFT_I64, value);
}

static inline void thrift_write_text(ThriftWriter *writer, int id, const char *text) {
    thrift_write_bytes(writer, id, bytes_of(text));
}
