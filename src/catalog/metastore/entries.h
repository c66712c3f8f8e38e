// The catalog's entries as the structs of Hive's metastore.
#pragma once

#include "catalog/catalog.h"
#include "codec/thrift_tree.h"

// The ids of fields, from hive_metastore.thrift.
enum {
    DATABASE_NAME = 1,
    DATABASE_COMMENT,
    DATABASE_LOCATION,
    DATABASE_PARAMETERS,
    DATABASE_OWNER = 6,
    DATABASE_OWNER_TYPE,
};
enum {
    TABLE_NAME = 1,
    TABLE_DATABASE,
    TABLE_OWNER,
    TABLE_CREATED,
    TABLE_STORAGE = 7,
    TABLE_PARTITION_KEYS,
    TABLE_PARAMETERS,
    TABLE_ORIGINAL_TEXT,
    TABLE_EXPANDED_TEXT,
    TABLE_TYPE,
};
enum {
    PARTITION_VALUES = 1,
    PARTITION_DATABASE,
    PARTITION_TABLE,
    PARTITION_STORAGE = 6,
    PARTITION_PARAMETERS,
};
enum {
    STORAGE_COLUMNS = 1,
    STORAGE_LOCATION,
    STORAGE_INPUT_FORMAT,
    STORAGE_OUTPUT_FORMAT,
    STORAGE_BUCKET_COUNT = 6,
    STORAGE_SERDE,
    STORAGE_BUCKET_COLUMNS,
    STORAGE_SORT_COLUMNS,
    STORAGE_PARAMETERS,
};
enum {
    FUNCTION_NAME = 1,
    FUNCTION_DATABASE,
    FUNCTION_CLASS,
    FUNCTION_OWNER,
    FUNCTION_OWNER_TYPE,
    FUNCTION_TYPE = 7,
    FUNCTION_RESOURCES,
};

// By ResourceType, less one.
extern const char *const function_resource_kinds[3];

// In decode.c. Fails for a type that is not known.
const void *entry_decode(EntryKind kind, const ThriftValue *stored, Arena *arena, Error *error);
// A text field, or NULL.
const char *decode_text(const ThriftValue *structure, int id, Arena *arena);
// NULL if it has none.
const char *decode_location(const ThriftValue *structure, int id, Arena *arena);

// In encode.c.
ThriftValue entry_encode(EntryKey key, const void *entry, Arena *arena);

// In merge.c.

typedef struct Merge {
    const ThriftValue *stored; // as the metastore has it now, with all its fields
    const ThriftValue *seen;   // the same, decoded and encoded again
    const ThriftValue *before;
    const ThriftValue *after;
} Merge;

// The stored value with what differs between `before` and `after`. It conflicts if someone else has
// changed one of those parts.
ThriftValue entry_merge(Merge merge, bool *conflicts, Arena *arena);
// Without the row counts and sizes that Hive would answer and plan from. False if it has none.
bool entry_forget_statistics(EntryKind kind, ThriftValue *stored, Arena *arena);
