// A table's properties, read and checked, and the way to its cluster.
#pragma once

#include "clients/hbase/client.h"
#include "storage/hbase/mapping.h"

#define HBASE_NAME_PROPERTY "hbase.table.name"

// One thread uses it at a time.
typedef struct HBaseTable {
    const Context *context;
    const Table *table;
    Properties options; // its properties over the settings
    HBaseClient *client;
    const Mapping *mapping;
    size_t version_count; // if not 0, each timestamp in a row makes a row
    int64_t before_ms;    // if not 0, later cells are not seen
    size_t page_rows;     // 0 to go by bytes alone
    bool caches_blocks;
    int64_t put_ms; // negative unless every cell is written with this timestamp
} HBaseTable;

// Neither contacts the cluster. The first leaves out the mapping.
HBaseTable *hbase_table_find(const Context *context, const Table *table, Arena *arena,
                             Error *error);
HBaseTable *hbase_table_open(const Context *context, const Table *table, Arena *arena,
                             Error *error);

// The virtual column that tells UPDATE and DELETE what a row is: its mapped cells, without values.
static inline size_t hbase_identity_column(const Table *table) {
    return table->storage.columns.count;
}
