// How one value is kept as bytes: in a cell, a qualifier, a row key or a part of one.
#pragma once

#include "serde/lazy.h"

typedef enum Encoding {
    ENCODING_TEXT,   // as in a text table
    ENCODING_BINARY, // as Java's DataOutput writes it: "#b"
    ENCODING_PADDED, // text of a fixed width that sorts as its value does
    ENCODING_AVRO,
} Encoding;

typedef struct ValueFormat {
    const Type *type;
    Encoding encoding;
    const LazyCodec *text;
    size_t level; // of its separators
    size_t width; // for ENCODING_PADDED
    const struct AvroCells *avro;
} ValueFormat;

bool type_has_binary_form(const Type *type);
bool type_has_padded_form(const Type *type);

// Whether the bytes are the value itself, unless they are the text for NULL.
static inline bool format_is_verbatim(const ValueFormat *format) {
    return format->encoding == ENCODING_TEXT && format->type->kind == TYPE_STRING &&
           !format->text->has_escape;
}

static inline bool format_is_null_text(const ValueFormat *format, Bytes bytes) {
    return format->encoding == ENCODING_TEXT && format->text->has_null_text &&
           bytes_equal(bytes, format->text->null_text);
}

// A value whose `data` is NULL is missing. The column may point into the values.
Column *values_decode(const ValueFormat *format, const Bytes *values, size_t count, Arena *arena,
                      Unreadable *unreadable, Error *error);
// Appends a value that is not NULL. Fails if it could not be read back.
MUST_CHECK bool value_encode(const ValueFormat *format, const Column *column, size_t row,
                             Buffer *buffer, Error *error);

// The least and the greatest number that a padded integer or decimal has room for, unscaled.
void padded_number_limits(const ValueFormat *format, Int128 *least, Int128 *most);
