// Values to text, as Hive prints them.
#pragma once

#include "types/column.h"
#include "types/zone.h"

enum {
    TEXT_WRITER_MAX_BYTES = 64
};

// Writes what text_append_value would, and returns its end. It may use TEXT_WRITER_MAX_BYTES.
typedef char *TextWriter(char *text, const Column *column, size_t row);

// For loops that choose once. NULL for strings, nested types and TIMESTAMP WITH LOCAL TIME ZONE.
TextWriter *text_writer_for(const Type *type);
char *text_write_integer(char *text, int64_t value);

// As buffer_append, but a short string takes one move of a fixed size.
static inline void text_append_view(Buffer *buffer, const StringView *view) {
    if (view->length > STRING_INLINE_BYTES) {
        buffer_append(buffer, string_view_bytes(view));
        return;
    }
    memcpy(buffer_reserve(buffer, STRING_INLINE_BYTES), view->inlined, STRING_INLINE_BYTES);
    buffer->length += view->length;
}

// A value that is neither NULL nor nested, as it is in a text table and in the command line's
// output: "true", "1.0E7", a decimal padded to its scale, a CHAR padded to its length, BINARY as
// it is. Only TIMESTAMP WITH LOCAL TIME ZONE reads `zone`.
void text_append_value(Buffer *buffer, const Column *column, size_t row, const Zone *zone);
// A decimal without the zeros that end its fraction, as a cast to STRING and JSON give it.
void text_append_short_decimal(Buffer *buffer, const Column *column, size_t row);
// Any value, in the JSON-like form that Hive prints nested values in.
void text_append_json(Buffer *buffer, const Column *column, size_t row, const Zone *zone);
// The same as valid JSON: a key is always a string, and so is a value that JSON has no form for.
void text_append_strict_json(Buffer *buffer, const Column *column, size_t row, const Zone *zone);
// The rows as the command line prints them: tabs between columns, NULL, and a line break after
// each.
void text_append_rows(Buffer *buffer, const Batch *batch, const Zone *zone);
