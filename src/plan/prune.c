#include "plan/passes.h"

// Removes from a list that runs beside `defines` the entries of the columns that are not wanted.
#define KEEP_WANTED(list, plan, wanted)                           \
    do {                                                          \
        size_t kept = 0;                                          \
        for (size_t i = 0; i < (list).count; i++) {               \
            if (column_set_has(wanted, (plan)->defines.items[i])) \
                (list).items[kept++] = (list).items[i];           \
        }                                                         \
        (list).count = kept;                                      \
    } while (0)

static void drop_unwanted(Plan *plan, const ColumnSet *wanted) {
    if (plan->kind == PLAN_SCAN) {
        KEEP_WANTED(plan->scan->columns, plan, wanted);
    } else if (plan->kind == PLAN_PROJECT) {
        KEEP_WANTED(plan->expressions, plan, wanted);
    } else if (plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_WINDOW) {
        KEEP_WANTED(plan->calls, plan, wanted);
    } else if (plan->kind == PLAN_UNION) {
        FOR_EACH (columns, plan->input_columns)
            KEEP_WANTED(*columns, plan, wanted);
    } else {
        return;
    }
    KEEP_WANTED(plan->defines, plan, wanted);
}

static bool does_nothing(const Plan *plan, bool wants_order) {
    if (plan->kind == PLAN_PROJECT || plan->kind == PLAN_WINDOW)
        return !plan->defines.count;
    return (plan->kind == PLAN_SORT || plan->kind == PLAN_EXCHANGE) && !wants_order;
}

static bool passes_order_on(const Plan *plan) {
    return plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_GENERATE ||
           plan->kind == PLAN_LIMIT || plan->kind == PLAN_SORT;
}

Plan *prune(Planner *planner, Plan *plan, ColumnSet wanted, bool wants_order) {
    Arena *arena = planner->arena;
    wanted = column_set_intersection(arena, &plan->outputs, &wanted);
    drop_unwanted(plan, &wanted);
    if (does_nothing(plan, wants_order))
        return prune(planner, plan_input(plan), wanted, wants_order && plan->kind == PLAN_PROJECT);

    plan->outputs = wanted;
    ColumnSet reads = plan_reads(arena, plan);
    ColumnSet needed = column_set_union(arena, &wanted, &reads);
    bool needs_order = plan_takes_rows_in_turn(plan) || plan_needed_order(plan).count ||
                       (wants_order && passes_order_on(plan));
    for (size_t i = 0; i < plan->inputs.count; i++) {
        if (plan->input_columns.count)
            needed = column_set_of(arena, plan->input_columns.items[i]);
        plan->inputs.items[i] = prune(planner, plan->inputs.items[i], needed, needs_order);
    }
    return plan;
}
