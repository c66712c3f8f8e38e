// Cells that each hold an Avro record: as Hive has them, in a whole Avro file, or else bare.
#pragma once

#include "serde/avro/schema.h"
#include "storage/hbase/values.h"

typedef struct AvroCells {
    const AvroSchema *schema;
    Bytes schema_text;
} AvroCells;

// Sets `cells` to NULL unless the properties of this place say that it holds Avro. `type` gives the
// schema if they have none, and may be NULL.
MUST_CHECK bool avro_cells_find(const Context *context, const Properties *options, Bytes family,
                                Bytes qualifier, const Type *type, Arena *arena,
                                const AvroCells **cells, Error *error);
Column *avro_cells_decode(const ValueFormat *format, const Bytes *values, size_t count,
                          Arena *arena, Unreadable *unreadable, Error *error);
MUST_CHECK bool avro_cell_encode(const ValueFormat *format, const Column *column, size_t row,
                                 Buffer *buffer, Error *error);
