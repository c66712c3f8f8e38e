// Hands the keys of a join's small side to the store that the other side reads.
#include "execute/executor.h"

#include "plan/lookup.h"

// The scan whose rows the node gives, some or all, if the key reads only that scan's columns.
static const Plan *scan_below(Arena *arena, const Plan *plan, const Expression *key) {
    while (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT)
        plan = plan_input(plan);
    ColumnSet read = expression_columns(arena, key);
    return plan->kind == PLAN_SCAN && column_set_has_all(&plan->outputs, &read) ? plan : NULL;
}

static bool list_values(Executor *executor, const Node *source, const Expression *value,
                        RangeList *values) {
    Arena *arena = executor->arena;
    Evaluator *evaluator = evaluator_create(arena, value, &source->plan->outputs);
    FOR_EACH (batch, source->gathering.batches) {
        Rows *rows = rows_create(arena, batch->column_count, batch->row_count);
        rows->columns = batch->columns;
        const Column *column = evaluate(evaluator, rows, executor->error);
        if (!column)
            return false;
        for (size_t row = 0; row < batch->row_count; row++) {
            if (column_is_null(column, row))
                continue;
            Bound point = {BOUND_INCLUSIVE, scalar_at(arena, column, row)};
            LIST_PUSH(arena, *values, {point, point});
        }
    }
    return true;
}

bool look_up_keys(Executor *executor, const Node *target, const Expression *key, const Node *source,
                  const Expression *value) {
    const Plan *plan = scan_below(executor->arena, target->plan, key);
    if (!plan || !plan->scan->lookup_columns.count ||
        source->gathering.row_count > plan->scan->lookup_limit || type_is_nested(key->type) ||
        !properties_flag(executor->context->settings, "hive.optimize.ppd.storage", true))
        return true;
    RangeList values = {0};
    return list_values(executor, source, value, &values) &&
           plan_lookup(plan, key, values, executor->error);
}

void bound_keys(const Executor *executor, const Node *target, const Expression *key,
                const KeyFilter *filter) {
    const Plan *plan = scan_below(executor->arena, target->plan, key);
    if (plan && !plan->scan->table->handler && filter->span &&
        properties_flag(executor->context->settings, "hive.optimize.ppd.storage", true))
        plan_bounds(plan, key,
                    (Range){{BOUND_INCLUSIVE, {filter->least}},
                            {BOUND_INCLUSIVE, {(Int128)filter->least + filter->span - 1}}});
}
