// A Hive table over a DynamoDB one: what its properties say, and what DynamoDB says.
#pragma once

#include "clients/aws/dynamodb.h"
#include "storage/dynamodb/attributes.h"

enum {
    READ_UNIT_BYTES = 4096,
    WRITE_UNIT_BYTES = 1024,
    PAGE_UNITS = 256, // of the largest page, which is 1 MB
    MOST_BATCH_WRITES = 25,
};

typedef enum Direction {
    DIRECTION_READ,
    DIRECTION_WRITE,
} Direction;

typedef struct DynamoTable {
    const char *name;
    const char *quoted_name; // in JSON
    ItemMapping *mapping;
    AwsChoices aws;
    double shares[2];      // by Direction
    double capacities[2];  // 0 for the table's own
    int64_t segment_count; // 0 to work it out
    int64_t batch_items;
    int64_t patience_seconds;
    bool pushes_filters;
    bool reads_global_indexes;
    bool replaces_items;
    bool deletes;
} DynamoTable;

typedef struct KeyAttribute {
    const char *name; // NULL if there is no range key
    AttributeKind kind;
} KeyAttribute;

// The table itself, or one of its indexes.
typedef struct AccessPath {
    const char *index; // NULL for the table
    bool is_global;
    KeyAttribute hash;
    KeyAttribute range;
    bool has_all_attributes;
    TextList attributes;  // otherwise: those besides the keys
    double capacities[2]; // units a second, by Direction
} AccessPath;

typedef struct Description {
    LIST(AccessPath) paths; // the table's comes first
    double item_count;      // these two are some hours old
    double size_bytes;
} Description;

// Contacts nothing.
DynamoTable *dynamo_table_read(const Context *context, const Table *table, Arena *arena,
                               Error *error);
DynamoClient *dynamo_table_connect(const Context *context, const DynamoTable *table, Arena *arena,
                                   Error *error);
// Also marks the mapping's keys, and fails if their columns are of the wrong kind.
Description *dynamo_table_describe(const Context *context, DynamoTable *table, Arena *arena,
                                   Error *error);
// The units a second that a statement may use.
double dynamo_table_rate(const DynamoTable *table, const AccessPath *path, Direction direction);

// Whether equal values of the column are equal in DynamoDB, and the other way round.
bool column_is_exact(const MappedColumn *column);

// What a scan's `shared` holds. A split is a list of requests, each a Lookup and a sized JSON
// object that lacks its closing brace.
typedef struct ReadPlan {
    const char *pace_name;
    double units_per_second;
    double item_bytes;
    size_t limit; // of rows that each request needs to give, or SIZE_MAX
    bool has_filter;
    IndexList key_columns;
} ReadPlan;

typedef enum Lookup {
    LOOKUP_SCAN,
    LOOKUP_QUERY,
    LOOKUP_GET,
    LOOKUP_BATCH_GET,
    LOOKUP_COUNT,
} Lookup;

extern const char *const lookup_operations[LOOKUP_COUNT];

Bytes read_plan_write(const ReadPlan *plan, Arena *arena);
bool dynamodb_plan_scan(Scan *scan, Error *error);
extern const ReaderMethods dynamodb_reader;
extern const WriterMethods dynamodb_writer;
