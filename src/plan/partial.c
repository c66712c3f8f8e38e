#include "plan/passes.h"

#include "expression/bind.h"

// Each thread holds this many rows for ORDER BY with LIMIT. The engine, which spills, takes more.
enum {
    MOST_TOP_ROWS = 50000
};

static bool is_scanning(const Plan *plan) {
    while (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_GENERATE)
        plan = plan_input(plan);
    return plan->kind == PLAN_SCAN || plan->kind == PLAN_UNION || plan->kind == PLAN_JOIN ||
           plan->kind == PLAN_SCRIPT;
}

static bool can_split(const Plan *aggregate) {
    FOR_EACH (call, aggregate->calls) {
        if (call->is_distinct || !call->expression->call->aggregate->merge_function)
            return false;
    }
    return is_scanning(plan_input(aggregate));
}

static bool split_aggregate(Planner *planner, Plan *whole) {
    Arena *arena = planner->arena;
    Plan partial = {.kind = PLAN_AGGREGATE, .keys = whole->keys, .is_partial = true};
    FOR_EACH (call, whole->calls) {
        const Aggregate *aggregate = call->expression->call->aggregate;
        const Expression *part = call->expression;
        call->unsplit = call->expression;
        if (aggregate->partial_function)
            part = expression_call_named(planner->context, arena, aggregate->partial_function,
                                         part->operands, planner->error);
        if (!part)
            return false;
        LIST_PUSH(arena, partial.calls, {.expression = part});
        LIST_PUSH(arena, partial.defines, query_add_column(planner->query, NULL, part->type));
        ExpressionList arguments =
            expression_pair(arena, query_column(planner->query, LIST_LAST(partial.defines)), NULL);
        call->expression = expression_call_named(planner->context, arena, aggregate->merge_function,
                                                 arguments, planner->error);
        if (!call->expression)
            return false;
    }
    // With grouping sets, one group's rows differ in the keys that its set leaves out.
    Plan exchange = {.kind = PLAN_EXCHANGE,
                     .keys = whole->grouping_sets.count ? (IndexList){0} : whole->keys};
    whole->inputs.items[0] =
        plan_make(arena, exchange, plan_make(arena, partial, plan_input(whole), NULL), NULL);
    return true;
}

// When every call is DISTINCT over the same columns, grouping by those too leaves each value once.
static void group_distinct_arguments(Arena *arena, Plan *aggregate) {
    if (!aggregate->calls.count || aggregate->grouping_sets.count ||
        plan_needed_order(aggregate).count)
        return;
    ColumnSet arguments = expression_columns(arena, aggregate->calls.items[0].expression);
    FOR_EACH (call, aggregate->calls) {
        ColumnSet own = expression_columns(arena, call->expression);
        if (!call->is_distinct || !own.count || own.count != arguments.count ||
            !column_set_has_all(&arguments, &own))
            return;
    }
    FOR_EACH (call, aggregate->calls)
        call->is_distinct = false;
    Plan distinct = {.kind = PLAN_AGGREGATE};
    ColumnSet keys = plan_reads(arena, aggregate);
    FOR_EACH (key, keys)
        LIST_PUSH(arena, distinct.keys, *key);
    aggregate->inputs.items[0] = plan_make(arena, distinct, plan_input(aggregate), NULL);
}

static void add_partial_sort(Arena *arena, const Plan *limit) {
    Plan *sort = plan_input(limit);
    if (sort->kind != PLAN_SORT || limit->limit > MOST_TOP_ROWS || limit->offset > MOST_TOP_ROWS)
        return;
    Plan *above = plan_input(sort)->kind == PLAN_EXCHANGE ? plan_input(sort) : sort;
    Plan partial = {.kind = PLAN_SORT,
                    .order = sort->order,
                    .limit = limit->limit + limit->offset,
                    .is_partial = true};
    above->inputs.items[0] = plan_make(arena, partial, plan_input(above), NULL);
}

bool add_partial_steps(Planner *planner, Plan *plan) {
    if (plan->kind == PLAN_LIMIT)
        add_partial_sort(planner->arena, plan);
    if (plan->kind == PLAN_AGGREGATE && !plan->is_partial) {
        group_distinct_arguments(planner->arena, plan);
        if (can_split(plan) && !split_aggregate(planner, plan))
            return false;
    }
    FOR_EACH (input, plan->inputs) {
        if (!add_partial_steps(planner, *input))
            return false;
    }
    return true;
}
