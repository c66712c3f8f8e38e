// The Avro schema of a table.
#pragma once

#include "serde/avro/schema.h"
#include "serde/serde.h"

// The record that avro.schema.literal or avro.schema.url has, or else one made from the columns.
// `text` gets its JSON.
const AvroSchema *avro_table_schema(const RowSchema *schema, Bytes *text, Arena *arena,
                                    Error *error);
