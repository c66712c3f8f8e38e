// Thrift values that are built as trees, so that one that was read can be changed and sent back
// with the fields that the reader does not know.
#pragma once

#include "base/list.h"
#include "codec/thrift.h"

typedef LIST(ThriftValue) ThriftValueList;

// A field of type THRIFT_STOP is absent, and so is the one for a NULL text.
static inline ThriftValue thrift_of_bytes(int id, Bytes bytes) {
    return (ThriftValue){THRIFT_STRING, id, .bytes = bytes};
}

static inline ThriftValue thrift_of_text(int id, const char *text) {
    return text ? thrift_of_bytes(id, bytes_of(text)) : (ThriftValue){.id = id};
}

static inline ThriftValue thrift_of_integer(int id, ThriftType type, int64_t value) {
    return (ThriftValue){type, id, .integer = value};
}

static inline ThriftValue thrift_of_items(int id, ThriftType type, ThriftValueList items) {
    return (ThriftValue){type, id, .items = items.items, .count = items.count};
}

static inline ThriftValue thrift_with_id(int id, ThriftValue value) {
    value.id = id;
    return value;
}

// A struct, a list or a map of the values given.
#define THRIFT_OF(arena, id, type, ...)                                       \
    ((ThriftValue){type, id,                                                  \
                   .items = arena_copy(arena, (ThriftValue[]){__VA_ARGS__},   \
                                       sizeof((ThriftValue[]){__VA_ARGS__})), \
                   .count = sizeof((ThriftValue[]){__VA_ARGS__}) / sizeof(ThriftValue)})

ThriftValue thrift_of_texts(Arena *arena, int id, TextList texts);
// A copy of the struct in which the field replaces the one with its id.
ThriftValue thrift_with_field(Arena *arena, const ThriftValue *structure, ThriftValue field);
// Either may be NULL or absent. The order of fields and of a map's entries counts.
bool thrift_equal(const ThriftValue *left, const ThriftValue *right);
// `id` is as for the other writers. An empty collection is written as one of strings, which readers
// take for one of any type.
void thrift_write_value(ThriftWriter *writer, int id, const ThriftValue *value);
