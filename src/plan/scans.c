#include "plan/passes.h"

#include "expression/evaluate.h"
#include "storage/partition.h"

#include <math.h>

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
    return (!pruning.count ||
            keep_partitions(planner, scan, expression_chain(arena, EXPRESSION_AND, pruning),
                            &columns, places)) &&
           planner->tables->load_partitions(planner->tables->owner, scan->table, scan->partitions,
                                            planner->error);
}

Scan scan_unplanned(const Scan *scan) {
    Scan unplanned = {0};
    memcpy(&unplanned, scan, offsetof(Scan, splits));
    return unplanned;
}

// As in Hive, a sample by size is of whole splits, and so at least as large as was asked.
static void take_sample(Plan *plan) {
    Scan *scan = plan->scan;
    const SampleSyntax *sample = plan->sample;
    double share = sample->kind == SAMPLE_PERCENT
                       ? sample->percent / 100
                       : (double)sample->amount / (double)max_size(scan->stored_bytes, 1);
    scan->splits.count = (size_t)ceil(fmin(share, 1) * (double)scan->splits.count);
    LIST_PUSH(scan->arena, scan->explanation,
              arena_format(scan->arena, "sampled splits: %zu", scan->splits.count));
}

// Which of a node's rows are enough.
typedef struct Demand {
    size_t limit;
    bool is_ordered; // the first in the order of `column`
    ColumnId column;
    bool is_descending;
    bool nulls_first;
    bool wants_both_ends;  // and the last too; repeated rows then do no harm
    const Plan *aggregate; // if the rows go straight to a partial one that has no keys
} Demand;

static const Demand all_rows = {.limit = SIZE_MAX};

static bool find_total(const Plan *plan, const Expression *call, Total *total) {
    static const char *const names[] = {
        [TOTAL_COUNT] = "count", [TOTAL_SUM] = "sum", [TOTAL_MIN] = "min", [TOTAL_MAX] = "max"};
    const Expression *operand = call->operands.count ? call->operands.items[0] : NULL;
    *total = (Total){TOTAL_ROWS, 0};
    if (!operand || operand->constant)
        return expression_is_call(call, "count") && call->operands.count <= 1 &&
               !(operand && column_is_null(operand->constant, 0));
    for (TotalKind kind = TOTAL_COUNT; kind <= TOTAL_MAX; kind++)
        total->kind = expression_is_call(call, names[kind]) ? kind : total->kind;
    for (size_t i = 0; operand->kind == EXPRESSION_COLUMN && i < plan->defines.count; i++) {
        total->column = plan->scan->columns.items[i];
        if (plan->defines.items[i] == operand->column)
            return total->kind != TOTAL_ROWS && call->operands.count == 1;
    }
    return false;
}

static TotalList totals_of(const Plan *plan, const Plan *aggregate) {
    TotalList totals = {0};
    FOR_EACH (call, aggregate->calls) {
        Total total;
        if (!find_total(plan, call->expression, &total))
            return (TotalList){0};
        LIST_PUSH(plan->scan->arena, totals, total);
    }
    return totals;
}

static void pass_demand(const Plan *plan, Demand demand) {
    Scan *scan = plan->scan;
    if (demand.aggregate && !plan->sample)
        scan->totals = totals_of(plan, demand.aggregate);
    scan->limit = demand.is_ordered ? SIZE_MAX : demand.limit;
    for (size_t i = 0; demand.is_ordered && i < plan->defines.count; i++) {
        if (plan->defines.items[i] != demand.column)
            continue;
        scan->limit = demand.limit;
        scan->order =
            (ScanOrder){true, scan->columns.items[i], demand.is_descending, demand.nulls_first};
    }
}

// Adds the splits of the opposite order, or else gives up the limit.
static bool add_other_end(const Plan *plan, Error *error) {
    Scan *scan = plan->scan;
    Scan *other = ARENA_NEW(scan->arena, Scan);
    *other = scan_unplanned(scan);
    other->order.is_descending = !scan->order.is_descending;
    if (!plan->handler->plan_scan(other, error))
        return false;
    if (!bytes_equal(other->shared, scan->shared) ||
        other->absorbed_predicate != scan->absorbed_predicate) {
        *scan = scan_unplanned(scan);
        scan->order = (ScanOrder){0};
        scan->limit = SIZE_MAX;
        return plan->handler->plan_scan(scan, error);
    }
    Map known = {0};
    FOR_EACH (split, scan->splits)
        map_put(scan->arena, &known, *split, scan);
    FOR_EACH (split, other->splits) {
        if (!map_get(&known, *split))
            LIST_PUSH(scan->arena, scan->splits, *split);
    }
    return true;
}

static bool plan_scan(Planner *planner, Plan *plan, ExpressionList *conditions, Demand demand) {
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
    pass_demand(plan, scan->predicate_is_whole_filter && pushes_down ? demand : all_rows);
    if (!demand.limit || (scan->predicate->kind == PREDICATE_OR && !scan->predicate->parts.count)) {
        LIST_PUSH(planner->arena, scan->explanation, "nothing is read, since no row can be wanted");
        return true;
    }
    if (!plan->handler->plan_scan(scan, planner->error))
        return false;
    if (demand.wants_both_ends && scan->order.has_column && plan->handler->find_key &&
        !scan->gives_totals && !add_other_end(plan, planner->error))
        return false;
    if (plan->sample)
        take_sample(plan);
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

// min and max of one column need only the ends of its order.
static Demand demand_of_aggregate(const Plan *plan) {
    Demand demand = all_rows;
    FOR_EACH (call, plan->calls) {
        const Expression *extreme = call->expression;
        bool is_max = expression_is_call(extreme, "max");
        if (plan->keys.count || !(is_max || expression_is_call(extreme, "min")) ||
            extreme->operands.items[0]->kind != EXPRESSION_COLUMN)
            return all_rows;
        ColumnId column = extreme->operands.items[0]->column;
        if (demand.is_ordered && demand.column != column)
            return all_rows;
        demand = (Demand){1, true, column, is_max,
                          .wants_both_ends = demand.wants_both_ends ||
                                             (demand.is_ordered && demand.is_descending != is_max)};
    }
    return demand;
}

static Demand demand_on_inputs(const Plan *plan, Demand demand) {
    if (plan->kind == PLAN_LIMIT)
        return (Demand){.limit = plan->limit + plan->offset};
    if (plan->kind == PLAN_AGGREGATE)
        return demand_of_aggregate(plan);
    if (plan->kind == PLAN_SORT && plan->is_partial && plan->order.count == 1)
        return (Demand){plan->limit, true, plan->order.items[0].column,
                        plan->order.items[0].is_descending,
                        .nulls_first = plan->order.items[0].nulls_first};
    return plan->kind == PLAN_PROJECT || (plan->kind == PLAN_UNION && !demand.is_ordered)
               ? demand
               : all_rows;
}

// The scan that a partial aggregate without keys reads, through nothing but a filter.
static const Plan *totalled_scan(const Plan *plan) {
    if (plan->kind != PLAN_AGGREGATE || !plan->is_partial || plan->keys.count)
        return NULL;
    const Plan *input = plan_input(plan);
    input = input->kind == PLAN_FILTER ? plan_input(input) : input;
    return input->kind == PLAN_SCAN ? input : NULL;
}

// The scan takes the place of the aggregate whose work its handler does.
static void hand_over(Arena *arena, Plan *aggregate, const Plan *scan) {
    Plan merged = *scan;
    merged.defines = aggregate->defines;
    merged.outputs = aggregate->outputs;
    merged.scan->columns = (IndexList){0};
    for (size_t i = 0; i < merged.defines.count; i++)
        LIST_PUSH(arena, merged.scan->columns, i);
    *aggregate = merged;
}

static bool visit(Planner *planner, Plan *plan, Demand demand) {
    if (plan->kind == PLAN_SCAN)
        return plan_scan(planner, plan, &(ExpressionList){0}, demand);
    if (plan->kind == PLAN_FILTER && plan_input(plan)->kind == PLAN_SCAN &&
        plan_is_self_contained(planner->arena, plan)) {
        plan->expressions = cheapest_first(planner->arena, plan->expressions);
        return plan_scan(planner, plan_input(plan), &plan->expressions, demand);
    }
    const Plan *scan = totalled_scan(plan);
    demand = demand_on_inputs(plan, demand);
    demand.aggregate = scan ? plan : NULL;
    FOR_EACH (input, plan->inputs) {
        if (!visit(planner, *input, demand))
            return false;
    }
    if (scan && scan->scan->gives_totals)
        hand_over(planner->arena, plan, scan);
    return true;
}

bool plan_scans(Planner *planner, Plan *plan) {
    return visit(planner, plan, all_rows);
}
