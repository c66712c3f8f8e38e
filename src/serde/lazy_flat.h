// What lazy_decode does for the types that are not nested.
#pragma once

#include "serde/lazy.h"

// Fills `column` from as many spans. The spans and the column's capacity need KERNEL_SLACK.
void lazy_decode_flat(LazyDecoder *decoder, Column *column, Span *spans);

static inline bool lazy_is_null(const LazyDecoder *decoder, Span span) {
    return !span.next || (decoder->codec->has_null_text &&
                          bytes_equal(span_bytes(decoder->data, span), decoder->codec->null_text));
}

static inline void lazy_count_unreadable(LazyDecoder *decoder, Bytes text) {
    if (text.length && !decoder->unreadable.count++)
        decoder->unreadable.example = text;
}

// For casts: parses the usual spellings of numbers, dates and timestamps into `column`. Gives a bit
// for each row that is left to the caller, or NULL if all are.
const uint64_t *lazy_parse_usual(const Context *context, const Column *strings, Column *column);
