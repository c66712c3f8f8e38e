#include "plan/passes.h"

#include "expression/evaluate.h"
#include "storage/partition.h"

// The scan's partition columns that the query uses, and their places among the table's.
static ColumnSet used_partition_columns(Arena *arena, const Plan *plan, IndexList *places) {
    const Table *table = plan->scan->table;
    ColumnSet columns = {0};
    for (size_t i = 0; i < plan->defines.count; i++) {
        size_t place = plan->scan->columns.items[i] - table->storage.columns.count;
        if (place >= table->partition_columns.count)
            continue;
        column_set_add(arena, &columns, plan->defines.items[i]);
        LIST_PUSH(arena, *places, place);
    }
    return columns;
}

// The condition is run on the partitions' values, so any function of them prunes.
static bool keep_partitions(Planner *planner, Scan *scan, const Expression *condition,
                            const ColumnSet *columns, IndexList places) {
    Arena *arena = planner->arena;
    Evaluator *evaluator = evaluator_create(arena, condition, columns);
    PartitionList kept = {0};
    for (size_t first = 0; first < scan->partitions.count; first += BATCH_ROWS) {
        PartitionList some = {.items = scan->partitions.items + first,
                              .count = min_size(BATCH_ROWS, scan->partitions.count - first)};
        Rows *rows = rows_create(arena, columns->count, some.count);
        for (size_t slot = 0; slot < places.count; slot++)
            rows->columns[slot] =
                partition_values(planner->context, arena, scan->table, some, places.items[slot]);
        const Column *holds = evaluate(evaluator, rows, planner->error);
        if (!holds)
            return false;
        Selection chosen = selection_of_true(arena, holds, some.count);
        for (size_t i = 0; i < chosen.count; i++)
            LIST_PUSH(arena, kept, some.items[chosen.indexes[i]]);
    }
    scan->partitions = kept;
    return true;
}

// Also drops the conditions that the partitions which are left all meet.
static bool prune_partitions(Planner *planner, Plan *plan, ExpressionList *conditions) {
    Arena *arena = planner->arena;
    Scan *scan = plan->scan;
    if (!planner->tables->list_partitions(planner->tables->owner, scan->table, &scan->partitions,
                                          planner->error))
        return false;
    plan->partition_count = scan->partitions.count;
    IndexList places = {0};
    ColumnSet columns = used_partition_columns(arena, plan, &places);
    ExpressionList pruning = {0};
    ExpressionList left_over = {0};
    FOR_EACH (condition, *conditions) {
        const Expression *weaker = weaken(arena, *condition, &columns);
        if (weaker)
            LIST_PUSH(arena, pruning, weaker);
        if (weaker != *condition)
            LIST_PUSH(arena, left_over, *condition);
    }
    *conditions = left_over;
    return !pruning.count ||
           keep_partitions(planner, scan, expression_chain(arena, EXPRESSION_AND, pruning),
                           &columns, places);
}

static bool plan_scan(Planner *planner, Plan *plan, ExpressionList *conditions, size_t limit) {
    Scan *scan = plan->scan;
    scan->traffic = ARENA_NEW(planner->arena, Traffic);
    if (scan->table->partition_columns.count && !prune_partitions(planner, plan, conditions))
        return false;
    bool pushes_down =
        properties_flag(planner->context->settings, "hive.optimize.ppd.storage", true);
    scan->predicate =
        predicate_of(planner->arena, plan, pushes_down ? *conditions : (ExpressionList){0},
                     &scan->predicate_is_whole_filter);
    scan->predicate_is_whole_filter &= pushes_down || !conditions->count;
    scan->limit = scan->predicate_is_whole_filter && pushes_down ? limit : SIZE_MAX;
    if (!limit || (scan->predicate->kind == PREDICATE_OR && !scan->predicate->parts.count)) {
        LIST_PUSH(planner->arena, scan->explanation, "nothing is read, since no row can be wanted");
        return true;
    }
    if (!plan->handler->plan_scan(scan, planner->error))
        return false;
    if (scan->absorbed_predicate && scan->predicate_is_whole_filter)
        *conditions = (ExpressionList){0};
    return true;
}

// A rough measure of the work for one row.
static size_t cost(const Expression *expression) {
    size_t total = 1;
    for (size_t i = 0; i < expression->operands.count; i++) {
        const Expression *operand = expression->operands.items[i];
        bool is_slow =
            !expression_is_comparison(expression) && operand->type->layout >= LAYOUT_STRING;
        total += operand->constant ? 0 : cost(operand) + (is_slow ? 8 : 0);
    }
    return total;
}

// The cheap conditions go first and spare the dear ones some rows. Otherwise the user's order
// stands.
static ExpressionList cheapest_first(Arena *arena, ExpressionList conditions) {
    ExpressionList ordered = {0};
    for (int is_dear = 0; is_dear < 2; is_dear++) {
        FOR_EACH (condition, conditions) {
            if ((cost(*condition) > 8) == is_dear)
                LIST_PUSH(arena, ordered, *condition);
        }
    }
    return ordered;
}

// `limit` is how many of the node's rows are enough.
static bool visit(Planner *planner, Plan *plan, size_t limit) {
    if (plan->kind == PLAN_SCAN)
        return plan_scan(planner, plan, &(ExpressionList){0}, limit);
    if (plan->kind == PLAN_FILTER && plan_input(plan)->kind == PLAN_SCAN &&
        plan_is_self_contained(planner->arena, plan)) {
        plan->expressions = cheapest_first(planner->arena, plan->expressions);
        return plan_scan(planner, plan_input(plan), &plan->expressions, limit);
    }
    if (plan->kind == PLAN_LIMIT)
        limit = plan->limit + plan->offset;
    else if (plan->kind != PLAN_PROJECT && plan->kind != PLAN_UNION)
        limit = SIZE_MAX;
    FOR_EACH (input, plan->inputs) {
        if (!visit(planner, *input, limit))
            return false;
    }
    return true;
}

bool plan_scans(Planner *planner, Plan *plan) {
    return visit(planner, plan, SIZE_MAX);
}
