// Values to text, as Hive prints them.
#pragma once

#include "types/column.h"
#include "types/zone.h"

// A value that is neither NULL nor nested, as it is in a text table and in the command line's
// output: "true", "1.0E7", a decimal padded to its scale, a CHAR padded to its length, BINARY as
// it is. Only TIMESTAMP WITH LOCAL TIME ZONE reads `zone`.
void text_append_value(Buffer *buffer, const Column *column, size_t row, const Zone *zone);
// Any value, in the JSON-like form that Hive prints nested values in.
void text_append_json(Buffer *buffer, const Column *column, size_t row, const Zone *zone);
// The rows as the command line prints them: tabs between columns, NULL, and a line break after
// each.
void text_append_rows(Buffer *buffer, const Batch *batch, const Zone *zone);
