// Describes, creates and deletes the client's table and its snapshots, through the master.
#pragma once

#include "clients/hbase/client.h"

typedef struct FamilySchema {
    const char *name;
    Properties attributes; // as HBase names them: VERSIONS, TTL
} FamilySchema;

typedef struct TableSchema {
    Properties attributes;
    LIST(FamilySchema) families; // none if there is no such table
} TableSchema;

// From HBase's message.
TableSchema schema_read(Bytes message, Arena *arena);
// NULL if there is none.
const FamilySchema *schema_family(const TableSchema *schema, const char *name);

MUST_CHECK bool hbase_describe_table(HBaseClient *client, Arena *arena, TableSchema *schema,
                                     Error *error);
// These two wait until the work is done.
MUST_CHECK bool hbase_create_table(HBaseClient *client, const TableSchema *schema,
                                   BytesList split_keys, Arena *arena, Error *error);
MUST_CHECK bool hbase_delete_table(HBaseClient *client, Arena *arena, Error *error);

// Flushes the table first, and waits until the snapshot is complete.
MUST_CHECK bool hbase_take_snapshot(HBaseClient *client, const char *name, Arena *arena,
                                    Error *error);
MUST_CHECK bool hbase_delete_snapshot(HBaseClient *client, const char *name, Error *error);
