// A JSON document, parsed by simdjson.
#pragma once

#include "base/buffer.h"

// NOLINTNEXTLINE(performance-enum-size): C reads this header too, and has no base types.
typedef enum JsonKind {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_INTEGER,
    JSON_UNSIGNED, // above the largest BIGINT
    JSON_REAL,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonKind;

// The nodes are in the order of the text, so a node's children follow it.
typedef struct JsonNode {
    JsonKind kind;
    size_t size; // in nodes, with itself and all below it
    Bytes key;   // for a member of an object
    union {
        int64_t integer;
        double real;
        Bytes text;
    };
} JsonNode;

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name.
#define FOR_EACH_JSON_CHILD(child, node) \
    for (const JsonNode *child = (node) + 1; child < (node) + (node)->size; child += child->size)
// NOLINTEND(bugprone-macro-parentheses)

typedef struct JsonParser JsonParser;

JsonParser *json_parser_create(Arena *arena);
// The root, which lasts until the next parse. NULL if the text is not strictly JSON.
const JsonNode *json_parse_strictly(JsonParser *parser, Bytes text);

// These take NULL, and nodes of any kind, so that a path can be followed with one check at its end.
const JsonNode *json_member(const JsonNode *object, const char *key);
// Empty unless the node is a string.
Bytes json_string(const JsonNode *node);
// Zero unless the node is a number.
double json_number(const JsonNode *node);
size_t json_child_count(const JsonNode *node);

// In quotes, with what JSON requires escaped.
void json_append_quoted(Buffer *buffer, Bytes text);
// An array or an object, with no spaces.
void json_append_children(Buffer *buffer, const JsonNode *node,
                          void (*append_child)(Buffer *, const JsonNode *));
