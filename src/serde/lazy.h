// LazySimpleSerDe's way of writing one value of any type. Text tables and HBase cells share it.
//
// A value's `level` is that of the separator between its own parts. Level 0 parts the fields of a
// row, so a column's value is at level 1. A map takes two levels.
#pragma once

#include "serde/kernels.h"
#include "serde/serde.h"
#include "serde/timestamp_formats.h"
#include "types/zone.h"

enum {
    LAZY_MAX_LEVELS = 154,
    LAZY_COLUMN_LEVEL = 1,
};

// Never changed once made, so threads may share it.
typedef struct LazyCodec {
    const TextKernels *kernels;
    const Zone *zone;
    char separators[LAZY_MAX_LEVELS];
    size_t level_count;
    bool has_null_text;
    Bytes null_text;
    const TimestampFormats *timestamp_formats; // or NULL
    bool has_escape;
    char escape;
    bool escapes_line_breaks;
    bool has_short_booleans;
    bool decodes_base64;
} LazyCodec;

// Reads the SerDe's properties.
const LazyCodec *lazy_codec_create(const Context *context, const Properties *options, Arena *arena,
                                   Error *error);
// For the flat values of other text SerDes: no escapes, no Base64, and no text for NULL unless
// serialization.null.format gives one.
LazyCodec *lazy_codec_create_plain(const Context *context, const Properties *options, Arena *arena,
                                   Error *error);
// Fails if the column nests deeper than there are separators. The functions below rely on it.
MUST_CHECK bool lazy_check_depth(const LazyCodec *codec, const Field *field, size_t level,
                                 Error *error);

// Reading.

// The fields that became NULL because they are not of their type, for notices_count_unreadable.
// An empty field is not one of them.
typedef struct Unreadable {
    size_t count;
    Bytes example;
} Unreadable;

void unreadable_report(Unreadable unreadable, const RowSchema *schema, size_t column);

// Decodes a row from each value. One whose `data` is NULL is missing. The values may then go.
Column *lazy_decode_values(const LazyCodec *codec, const Type *type, size_t level,
                           const Bytes *values, size_t count, Arena *arena, Unreadable *unreadable,
                           Error *error);

typedef struct LazyDecoder {
    const LazyCodec *codec;
    const char *data; // padded as Records.data is
    bool has_escapes; // false if the data is known to have none
    Arena *arena;
    Unreadable unreadable;
} LazyDecoder;

// The same without a copy: the column points into the data. `spans` needs KERNEL_SLACK.
Column *lazy_decode(LazyDecoder *decoder, const Type *type, size_t level, Span *spans,
                    size_t count);
// The same for a column of a table. Its unreadable values are counted in the notices.
Column *lazy_decode_column(LazyDecoder *decoder, const RowSchema *schema, size_t column,
                           Span *spans, size_t count);
// The first separator that is not escaped, or else `end`.
const char *lazy_find_separator(const LazyDecoder *decoder, const char *start, const char *end,
                                char separator);

// Writing.

typedef struct LazyEncoder {
    const LazyCodec *codec;
    Buffer *buffer;
    // For each byte, how many enclosing things it would end. All zero for a value that stands
    // alone.
    uint8_t enders[256];
    // Set by a value that the format has no text of its own for, such as array(''), which reads
    // back as an empty array.
    bool was_ambiguous;
} LazyEncoder;

// Appends a value, NULL or not. Fails if it would be cut in two or read back as NULL.
MUST_CHECK bool lazy_encode(LazyEncoder *encoder, const Column *column, size_t row, size_t level,
                            Error *error);
// As text_append_cells, for a caller that looks for separators itself. False, with nothing written,
// if any of the rows needs lazy_encode.
bool lazy_encode_unchecked(const LazyCodec *codec, const Column *column, Selection rows,
                           Buffer *cells, size_t *ends);
