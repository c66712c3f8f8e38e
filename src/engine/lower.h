// Writes a plan as the engine's SQL, in which column 7 is always called c7.
#pragma once

#include "engine/run.h"

typedef struct Lowering {
    EngineRun *run;
    Buffer *sql;
    size_t table_count; // for aliases
} Lowering;

// Writes the opening of a call and a new site's number. The caller adds arguments and closes it.
Site *lower_site(Lowering *lowering, const char *opening, const Expression *expression);
// SELECT the columns FROM the plan, with no order.
void lower_select(Lowering *lowering, const Plan *plan, IndexList columns);
// " ORDER BY ...", or nothing.
void lower_order(Lowering *lowering, SortKeyList order);

void lower_value(Lowering *lowering, const Expression *expression);
// All of them, in a form in which the engine can see what to join on.
void lower_conditions(Lowering *lowering, ExpressionList conditions);
void lower_aggregate_call(Lowering *lowering, const GroupCall *call, SortKeyList input_order);
void lower_window_call(Lowering *lowering, const GroupCall *call, SortKeyList input_order);
