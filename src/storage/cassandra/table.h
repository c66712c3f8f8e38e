// A Hive table over a Cassandra one: what its properties say, what the cluster says, and how the
// columns of the two meet.
#pragma once

#include "clients/cql/client.h"
#include "storage/cassandra/values.h"

#define CASSANDRA_PACKAGE "org.apache.hadoop.hive.cassandra."

// In table.c.

typedef struct CassandraTable {
    const Table *hive;
    Properties own; // without the settings
    const char *keyspace;
    const char *name;
    CqlOptions cql;
    uint16_t consistency;
    TextList entries; // of the mapping, one for each column
    bool maps_by_name;
    int64_t page_rows; // 0 to go by the size of the rows
    int64_t split_rows;
    int64_t batch_rows;
    int64_t ttl_seconds; // these two are NOT_STATED by default
    int64_t write_time_us;
    bool writes_nulls;
    bool pushes_filters;
} CassandraTable;

#define NOT_STATED INT64_MIN

// Contacts nothing.
CassandraTable *cassandra_table_read(const Context *context, const Table *table, Arena *arena,
                                     Error *error);
CqlClient *cassandra_table_connect(const Context *context, const CassandraTable *table,
                                   Arena *arena, Error *error);
bool cassandra_table_has_entry(const CassandraTable *table, const char *entry);

// In schema.c.

typedef enum ColumnRole {
    ROLE_PARTITION,
    ROLE_CLUSTERING,
    ROLE_STATIC,
    ROLE_REGULAR,
} ColumnRole;

typedef enum IndexKind {
    INDEX_NONE,
    INDEX_OF_VALUES,
    INDEX_OF_RANGES,
} IndexKind;

typedef struct StoredColumn {
    const char *name;
    const char *quoted_name;
    const CqlType *type;
    ColumnRole role;
    IndexKind index;
} StoredColumn;

typedef struct Schema {
    const char *keyspace;       // as the cluster spells it, or NULL if it has none such
    const char *name;           // the same
    const char *quoted_name;    // with the keyspace
    LIST(StoredColumn) columns; // the partition key, the clustering columns, then the rest
    size_t partition_count;
    size_t key_count;
    bool has_static;
    bool has_counter;
} Schema;

// The results go in the client's arena. schema_find also gives one for a table that is missing.
Schema *schema_find(CqlClient *client, const CassandraTable *table, Error *error);
Schema *schema_require(CqlClient *client, const CassandraTable *table, Error *error);
// The name's own spelling comes before others.
StoredColumn *schema_column(const Schema *schema, const char *name);
MUST_CHECK bool schema_read_indexes(CqlClient *client, Schema *schema, Error *error);
// 0 if the cluster has no estimate.
uint64_t schema_estimate_partitions(CqlClient *client, const Schema *schema);
// What tells the table from an earlier or later one of the same name.
const char *schema_read_id(CqlClient *client, const Schema *schema, Error *error);

// In mapping.c.

typedef enum Origin {
    ORIGIN_COLUMN,
    ORIGIN_TTL,
    ORIGIN_WRITE_TIME,
    // Where each regular column of a stored row gives a row of its own.
    ORIGIN_CELL_NAME,
    ORIGIN_CELL_VALUE,
} Origin;

typedef struct Binding {
    const Field *field;
    Origin origin;
    const StoredColumn *column; // NULL for cells
} Binding;

// Everything that a statement needs to know of the table.
typedef struct Mapping {
    const CassandraTable *table;
    CqlClient *client;
    Schema *schema;
    LIST(Binding) bindings; // one for each Hive column
} Mapping;

Mapping *mapping_open(const Context *context, const Table *table, Arena *arena, Error *error);
// The first Hive column with this origin, and this stored column unless that is NULL. NULL if there
// is none.
const Binding *mapping_find(const Mapping *mapping, Origin origin, const StoredColumn *column);
// Fails unless each of the first `count` stored columns has a Hive column.
MUST_CHECK bool mapping_check_key(const Mapping *mapping, size_t count, Error *error);
// What an entry such as "ttl(price)" stands for, and the name in it, which ":ttl" leaves empty.
Origin mapping_entry_origin(const char *entry, Bytes *name);

static inline size_t mapping_place(const Mapping *mapping, const Binding *binding) {
    return (size_t)(binding - mapping->bindings.items);
}

// In create.c. It makes the keyspace too, if `schema` has none.
MUST_CHECK bool cassandra_create_table(CqlClient *client, const CassandraTable *table,
                                       const Schema *schema, Error *error);

bool cassandra_plan_scan(Scan *scan, Error *error);
extern const ReaderMethods cassandra_reader;
extern const WriterMethods cassandra_writer;
