// Turns an analyzed query into one that is ready to run.
#pragma once

#include "analyze/analyze.h"

// Pushes filters and limits down, prunes columns and partitions, splits aggregates, and has each
// handler plan its scan. After this the query needs nothing more from `tables`.
MUST_CHECK bool plan_query(const Context *context, const TableSource *tables, Query *query,
                           Error *error);

// What EXPLAIN prints for a planned query.
TextList plan_explain(const Query *query, Arena *arena);
