// JSON as Hive's functions read and write it.
#pragma once

#include "codec/json_tree.h"

// Also takes what Hive does: control characters and unknown escapes in strings, integers of any
// length, and anything after the end. `room` is overwritten. NULL unless it is an object or array.
const JsonNode *json_parse(JsonParser *parser, Bytes text, Buffer *room);
// With no spaces.
void json_append(Buffer *buffer, const JsonNode *node);
// The same, but a string is not quoted.
void json_append_bare(Buffer *buffer, const JsonNode *node);
