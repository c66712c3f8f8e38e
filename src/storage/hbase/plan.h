// Plans a scan: its ranges, its filters and its splits.
#pragma once

#include "storage/hbase/filters.h"
#include "storage/hbase/table.h"
#include "storage/hbase/work.h"

MUST_CHECK bool hbase_plan_scan(Scan *scan, Error *error);

// For the planner's own files.

typedef struct ScanPlanner {
    Scan *scan;
    Arena *arena;
    HBaseTable *table;
    KeyCover cover;
    PredicateList conjuncts; // those that the ranges do not settle
    bool is_exact;           // but for keys that are NULL, the server gives just the wanted rows
    ReadPlan plan;
    Error *error;
} ScanPlanner;

#define EXPLAIN(planner, ...)                                 \
    LIST_PUSH((planner)->arena, (planner)->scan->explanation, \
              arena_format((planner)->arena, __VA_ARGS__))

void plan_add_split(ScanPlanner *planner, Split split);
MUST_CHECK bool plan_split_by_region(ScanPlanner *planner);
// "IS NULL" or "IS NOT NULL".
const Predicate *plan_null_test(const ScanPlanner *planner, size_t column, bool is_null);
// Whether the predicate accepts a row whose key, which is one value, is NULL.
bool plan_takes_null_key(const ScanPlanner *planner);

// Each of these does nothing unless it applies.
// plan_ends.c: reads only the first rows in the key's order.
bool plan_ends(ScanPlanner *planner);
// snapshot/plan.c: reads the files of a snapshot.
MUST_CHECK bool plan_snapshot(ScanPlanner *planner);
// plan_totals.c: leaves aggregates to the coprocessor.
MUST_CHECK bool plan_totals(ScanPlanner *planner);
