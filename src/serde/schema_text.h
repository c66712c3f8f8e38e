// A schema that a table's properties hold, or name the file of.
#pragma once

#include "serde/serde.h"

// From PREFIX.literal, or else the file at PREFIX.url. Either may be "none", as in Hive. Without
// both, `text` gets no `data`.
MUST_CHECK bool schema_text_read(const Context *context, const Properties *options,
                                 const char *prefix, Arena *arena, Bytes *text, Error *error);
// Fails unless the table's columns are the fields of `row`, which a file may since have changed.
MUST_CHECK bool schema_check_current(const RowSchema *schema, const Type *row, Error *error);
