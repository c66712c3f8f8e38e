#include "execute/lookup.h"

#include "execute/executor.h"
#include "plan/lookup.h"

// The scan whose rows the node gives, some or all, if the key reads only that scan's columns.
static const Plan *scan_below(Arena *arena, const Plan *plan, const Expression *key) {
    while (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT)
        plan = plan_input(plan);
    ColumnSet read = expression_columns(arena, key);
    return plan->kind == PLAN_SCAN && column_set_has_all(&plan->outputs, &read) ? plan : NULL;
}

const Plan *lookup_scan(const Context *context, Arena *arena, const Plan *plan,
                        const Expression *key, size_t value_count) {
    plan = scan_below(arena, plan, key);
    return plan && plan->scan->lookup_columns.count && value_count <= plan->scan->lookup_limit &&
                   !type_is_nested(key->type) &&
                   properties_flag(context->settings, "hive.optimize.ppd.storage", true)
               ? plan
               : NULL;
}

bool lookup_narrow(Arena *arena, const Plan *scan, const Expression *key, const Expression *value,
                   const ColumnSet *columns, BatchList batches, Error *error) {
    Evaluator *evaluator = evaluator_create(arena, value, columns);
    RangeList values = {0};
    FOR_EACH (batch, batches) {
        Rows *rows = rows_create(arena, batch->column_count, batch->row_count);
        rows->columns = batch->columns;
        const Column *column = evaluate(evaluator, rows, error);
        if (!column)
            return false;
        for (size_t row = 0; row < batch->row_count; row++) {
            if (column_is_null(column, row))
                continue;
            Bound point = {BOUND_INCLUSIVE, scalar_at(arena, column, row)};
            LIST_PUSH(arena, values, {point, point});
        }
    }
    return plan_lookup(scan, key, values, error);
}

bool look_up_keys(Executor *executor, const Node *target, const Expression *key, const Node *source,
                  const Expression *value) {
    const Plan *scan = lookup_scan(executor->context, executor->arena, target->plan, key,
                                   source->gathering.row_count);
    return !scan || lookup_narrow(executor->arena, scan, key, value, &source->plan->outputs,
                                  source->gathering.batches, executor->error);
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
