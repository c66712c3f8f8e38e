// Gets or changes many rows, with one call to each server that has some. Only the rows that fail
// are sent again, as the same bytes.
#pragma once

#include "clients/hbase/client.h"
#include "clients/hbase/query.h"

typedef struct Cells {
    Bytes bytes;
    size_t count;
} Cells;

// All of it happens at once. With no cells, it deletes the row as it was at `timestamp`.
typedef struct RowChange {
    Bytes row;
    Cells puts;
    Cells deletes;
    int64_t timestamp;
} RowChange;

typedef struct BatchEntry {
    RowChange change; // only its row, for a get
    Bytes result;     // the cells that a get found
    bool is_done;
    bool is_in_doubt; // it was sent and not answered
} BatchEntry;

typedef struct HBaseBatch {
    HBaseClient *client;
    const HBaseQuery *query; // for a batch of gets; NULL for one of changes
    bool skips_log;
    LIST(BatchEntry) entries;
    size_t byte_count;
    Arena *arena; // for the entries
    struct Round *round;
} HBaseBatch;

HBaseBatch *hbase_batch_create(HBaseClient *client, const HBaseQuery *query, Arena *arena);
void hbase_batch_clear(HBaseBatch *batch);
// Copies it.
void hbase_batch_add(HBaseBatch *batch, RowChange change);
// Sends the batch without waiting for its answers. Any failure comes from hbase_batch_finish.
void hbase_batch_start(HBaseBatch *batch);
// Also starts it, if need be.
MUST_CHECK bool hbase_batch_finish(HBaseBatch *batch, Error *error);
