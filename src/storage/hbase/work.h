// What the planner of a scan tells its readers, and its form as bytes.
#pragma once

#include "clients/hbase/coprocessor.h"
#include "storage/hbase/key_ranges.h"

// One value for the aggregation coprocessor to work out.
typedef struct SummaryTask {
    Summary summary;
    Bytes filter;
    IndexList columns; // that the filter and the summary read
} SummaryTask;

typedef struct ReadPlan {
    Bytes filter;
    bool needs_cell; // each wanted row has a cell for one of the scan's columns
    // Where the newest cell of each wanted row lies. Both are 0 if that is anywhere.
    int64_t from_ms;
    int64_t before_ms;
    SkipScan skip;
    LIST(SummaryTask) summaries; // if there are any, a split gives one row of them
    // If there is a root, the splits are read from a snapshot's files below it.
    Bytes snapshot_root;
    Bytes snapshot_schema;
} ReadPlan;

typedef struct Split {
    KeyRangeList ranges;
    Bytes filter; // besides the plan's
    bool is_reversed;
    bool drops_null_keys;
    size_t expected_rows; // 0 for all
    bool stops_there;     // after that many whose key is not NULL
    Bytes files;          // of a snapshot's region
} Split;

Bytes read_plan_pack(Arena *arena, const ReadPlan *plan);
Bytes split_pack(Arena *arena, const Split *split);
// What they give points into the bytes.
MUST_CHECK bool read_plan_unpack(Bytes bytes, Arena *arena, ReadPlan *plan, Error *error);
MUST_CHECK bool split_unpack(Bytes bytes, Arena *arena, Split *split, Error *error);
