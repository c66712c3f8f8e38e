// Avro's schemas, and the Hive types that go with them.
#pragma once

#include "base/error.h"
#include "codec/json_tree.h"
#include "types/type.h"

typedef enum AvroKind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_RECORD,
    AVRO_ENUM,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_FIXED,
    AVRO_UNION,
} AvroKind;

typedef struct AvroSchema AvroSchema;

// A record's field, a union's branch, or the one part of an array or map.
typedef struct AvroPart {
    const AvroSchema *schema;
    Bytes name;
    const JsonNode *aliases;  // or NULL
    const JsonNode *fallback; // its default, or NULL
} AvroPart;

// Never changed once made.
struct AvroSchema {
    AvroKind kind;
    const Type *type; // as Hive reads it. A union of null and one other is that other, nullable.
    LIST(AvroPart) parts;
    BytesList symbols;
    size_t size;              // of a fixed
    int64_t unit_nanoseconds; // of a long that is a time; otherwise 0
    bool is_local_time;       // which is in no zone
    size_t weight;            // how many schemas it is made of, with names replaced
    size_t depth;
};

// From its JSON. A schema that holds itself is refused, as in Hive.
const AvroSchema *avro_schema_parse(Bytes text, Arena *arena, Error *error);
// Appends the JSON of the record that Hive writes for such columns.
MUST_CHECK bool avro_schema_describe(Buffer *text, const char *name, FieldList columns,
                                     Error *error);
// A union's branches that are not null, or else the schema itself. `index` counts only those.
const AvroSchema *avro_alternative(const AvroSchema *schema, size_t index, size_t *branch);
