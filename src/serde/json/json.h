// Between JSON and columns. Values are found as spans, and then decoded a column at a time.
#pragma once

#include "serde/json/scan.h"
#include "serde/lazy.h"
#include "types/text_cells.h"
#include "types/text_format.h"

// How the keys of objects lead to the fields of a type, and of the types in it.
typedef struct JsonShape {
    const Type *type;
    Arena *arena;
    struct JsonShape **children;

    // Of a struct.
    Bytes *prefixes;          // for each field, its key as it is written, "name":, and then padding
    Map fields_by_key;        // each a pointer into `children`, by its key in lower case
    struct KeyGuess *guesses; // the keys of the last object, in their order
    Buffer *key;
} JsonShape;

// `options` may have OpenX's mapping.COLUMN, which names a field's key.
JsonShape *json_shape_create(Arena *arena, const Type *type, const Properties *options);

// Passes an object, and sets `spans[field][row]` for each of its members that has such an array.
// Spans count from `data`.
const char *json_find_members(JsonShape *shape, JsonScan *scan, const char *data, const char *next,
                              Span *const *spans, size_t row);
// The spans are of well-formed values, or missing. They need KERNEL_SLACK, and are overwritten.
// The decoder's `has_escapes` is about JSON's.
Column *json_decode(LazyDecoder *decoder, JsonShape *shape, Span *spans, size_t count);

// BINARY is Base64 if the codec decodes that.
void json_encode(const LazyCodec *codec, const JsonShape *shape, const Column *column, size_t row,
                 Buffer *buffer);
// The same for some rows, giving the buffer's length after each.
void json_encode_cells(const LazyCodec *codec, const JsonShape *shape, const Column *column,
                       Selection rows, Buffer *cells, size_t *ends);
