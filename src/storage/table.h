// A table and its partitions, as the catalog describes them. The fields follow Hive's metastore.
#pragma once

#include "base/properties.h"
#include "types/type.h"

#define DEFAULT_PARTITION_NAME "__HIVE_DEFAULT_PARTITION__"

typedef enum TableKind {
    TABLE_MANAGED,
    TABLE_EXTERNAL,
    TABLE_VIEW,
} TableKind;

typedef struct BucketOrder {
    const char *column;
    bool is_descending;
} BucketOrder;

// Where rows are and how they are written. The three class names are Hive's.
typedef struct Storage {
    FieldList columns; // without the partition columns
    const char *location;
    const char *input_format;
    const char *output_format;
    const char *serde;
    Properties serde_properties;
    size_t bucket_count; // 0 if not bucketed
    TextList bucket_columns;
    LIST(BucketOrder) bucket_order;
} Storage;

typedef struct Table {
    const char *database;
    const char *name;
    TableKind kind;
    Storage storage;
    FieldList partition_columns;
    const char *handler; // the class in STORED BY, or NULL for files
    Properties properties;
    const char *view_text;     // a view's query
    const char *view_database; // the database that names in `view_text` are looked up in
    const char *owner;
    int64_t created_seconds;
} Table;

typedef struct Partition {
    TextList
        values; // one for each partition column, as text; DEFAULT_PARTITION_NAME stands for NULL
    Storage storage; // its own, which may differ from the table's after an ALTER
} Partition;

typedef LIST(Partition) PartitionList;
