// Brings the rows of a split from the region servers: by gets, by a scan, by a scan that skips, or
// by finding their keys in a time range first.
#pragma once

#include "storage/hbase/queries.h"
#include "storage/hbase/work.h"

typedef struct Fetch Fetch;

Fetch *fetch_create(const HBaseTable *table, const ReadPlan *plan, Needs needs, Arena *arena);
// What the split points to must last until the next one, or until fetch_stop.
void fetch_start(Fetch *fetch, const Split *split);
// Gives the cells of each of some rows, which last until the next call. No rows end the split.
MUST_CHECK bool fetch_next(Fetch *fetch, BytesList *rows, Error *error);
void fetch_stop(Fetch *fetch);
