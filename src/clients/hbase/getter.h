// Gets rows by their keys, in order, with a few batches under way at once.
#pragma once

#include "clients/hbase/client.h"
#include "clients/hbase/query.h"

typedef struct HBaseGetter HBaseGetter;

// The query may change whenever no gets are under way.
HBaseGetter *hbase_getter_create(HBaseClient *client, const HBaseQuery *query, Arena *arena);
// Ends any gets before it. The keys are the starts of the ranges, and must last until the end.
void hbase_getter_start(HBaseGetter *getter, KeyRangeList keys);
// Gives the cells of each of some rows, which last until the next call. No rows are the end.
MUST_CHECK bool hbase_getter_next(HBaseGetter *getter, BytesList *rows, Error *error);
