// For text SerDes that find all the fields of a batch at once: where each wanted one is.
#pragma once

#include "serde/lazy.h"

// The first member of such a SerDe.
typedef struct FieldTable {
    const RowSchema *schema;
    const LazyCodec *codec;
    Arena *arena;
    Span **spans;        // for each column, one for each record; NULL if it is not wanted
    size_t needed_count; // of columns, up to the last that is wanted
    const char *data;    // that the spans are in, which is padded
} FieldTable;

FieldTable field_table_create(const RowSchema *schema, const LazyCodec *codec, Arena *arena);
// The chosen rows' spans, with KERNEL_SLACK.
Span *field_table_select(const FieldTable *table, size_t column, Selection rows, Arena *arena);
// Makes the fields of a record missing, from a column on.
void field_table_clear(const FieldTable *table, size_t record, size_t first_column);

static inline void field_table_set(const FieldTable *table, size_t record, size_t column,
                                   Span span) {
    if (table->spans[column])
        table->spans[column][record] = span;
}

// These fill the slots of a Serde.
void field_table_choose_columns(void *serde, IndexList columns);
const Column *field_table_read_column(void *serde, const Records *records, size_t column,
                                      Selection rows, Arena *arena, Error *error);

// Fails if a record that is to be a line holds a line break.
MUST_CHECK bool sink_check_line(RecordSink sink, Bytes record, Error *error);
