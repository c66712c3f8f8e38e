// Goes up the plan, and moves rows wherever a node needs them together. Sorts are left out on the
// way, since moving rows undoes them: a node that needs an order gets its sort right below it.
#include "spark/cutter.h"

enum {
    UNKNOWN_ROW_COUNT = 1000000
};

Plan *plan_over(Cutter *cutter, const Plan *plan, Plan *first_input, Plan *second_input) {
    Plan parts = *plan;
    parts.inputs = (PlanList){0};
    parts.likeness = 0;
    Plan *copy = plan_make(cutter->arena, parts, first_input, second_input);
    copy->outputs = plan->outputs;
    return copy;
}

static void add_node(Cutter *cutter, Fragment *fragment, Plan parts) {
    fragment->plan = plan_make(cutter->arena, parts, fragment->plan, NULL);
}

void fragment_sort(Cutter *cutter, Fragment *fragment, SortKeyList order) {
    if (order.count && plan_order(fragment->plan).items != order.items)
        add_node(cutter, fragment, (Plan){.kind = PLAN_SORT, .order = order});
}

static Fragment cut_leaf(Cutter *cutter, const Plan *plan) {
    Fragment fragment = {.plan = plan_over(cutter, plan, NULL, NULL)};
    const Scan *scan = plan->scan;
    FOR_EACH (batch, plan->batches)
        fragment.estimated_rows += batch->row_count;
    if (!scan || !scan->splits.count)
        return fragment;
    fragment.estimated_rows = scan->estimated_rows ? scan->estimated_rows : UNKNOWN_ROW_COUNT;
    if (!plan->handler->reads_here)
        LIST_PUSH(cutter->arena, fragment.shares, {.scan = fragment.plan});
    return fragment;
}

static bool only_reads(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT)
        plan = plan_input(plan);
    return plan->kind == PLAN_SCAN;
}

// No task need give more than the first rows. A look at a table's first ones needs no task at all.
static bool place_limit(Cutter *cutter, const Plan *limit, Fragment *fragment) {
    SortKeyList order = plan_needed_order(limit);
    if (!order.count && only_reads(fragment->plan))
        fragment->shares.count = 0;
    if (fragment->shares.count) {
        fragment_sort(cutter, fragment, order);
        add_node(cutter, fragment,
                 (Plan){.kind = PLAN_LIMIT, .limit = limit->limit + limit->offset});
    }
    fragment->estimated_rows = min_size(fragment->estimated_rows, limit->limit + limit->offset);
    return fragment_gather(cutter, fragment);
}

// With grouping sets, a group's rows agree only in the keys that every set has.
static IndexList common_keys(Arena *arena, const Plan *aggregate) {
    size_t left_out = 0;
    FOR_EACH (mask, aggregate->grouping_sets)
        left_out |= *mask;
    IndexList keys = {0};
    for (size_t i = 0; i < aggregate->keys.count; i++) {
        if (!left_out || !(left_out >> (aggregate->keys.count - 1 - i) & 1))
            LIST_PUSH(arena, keys, aggregate->keys.items[i]);
    }
    return keys;
}

static bool keeps_state(const Plan *plan) {
    FOR_EACH (expression, plan->expressions) {
        if ((*expression)->state == STATE_KEPT)
            return true;
    }
    return false;
}

// After DISTRIBUTE BY, users' code needs only each key's rows in turn.
static bool place_row_work(Cutter *cutter, const Plan *plan, Fragment *fragment) {
    IndexList keys = {0};
    bool is_distributed = plan_distribution(plan_input(plan), &keys) && keys.count;
    return !plan_takes_rows_in_turn(plan) || (is_distributed && !keeps_state(plan)) ||
           fragment_gather(cutter, fragment);
}

static bool place_input(Cutter *cutter, const Plan *plan, Fragment *fragment) {
    if (plan->is_partial)
        return true;
    switch (plan->kind) {
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_GENERATE:
    case PLAN_SCRIPT:
        return place_row_work(cutter, plan, fragment);
    case PLAN_EXCHANGE:
        return !plan->keys.count ||
               fragment_group(cutter, fragment, columns_as_keys(cutter, plan->keys));
    case PLAN_AGGREGATE:
        return fragment_group(cutter, fragment,
                              columns_as_keys(cutter, common_keys(cutter->arena, plan)));
    case PLAN_LIMIT:
        return place_limit(cutter, plan, fragment);
    default:
        return fragment_gather(cutter, fragment);
    }
}

static uint64_t guess_rows(const Plan *plan, uint64_t input_rows) {
    if (plan->kind == PLAN_AGGREGATE)
        return !plan->keys.count ? 1 : plan->is_partial ? input_rows / 4 : input_rows;
    return plan->kind == PLAN_FILTER ? input_rows / (1 + 2 * min_size(plan->expressions.count, 3))
                                     : input_rows;
}

static bool cut_step(Cutter *cutter, const Plan *plan, Fragment *fragment) {
    if (!cut_plan(cutter, plan_input(plan), fragment))
        return false;
    // Whatever needs all the rows in one place gathers them itself.
    bool only_gathers = plan->kind == PLAN_EXCHANGE && !plan->keys.count && fragment->shares.count;
    if (only_gathers || (plan->kind == PLAN_SORT && !plan->is_partial))
        return true;
    if (!cut_subqueries(cutter, plan) || !place_input(cutter, plan, fragment))
        return false;
    fragment_sort(cutter, fragment, plan_needed_order(plan));
    fragment->plan = plan_over(cutter, plan, fragment->plan, NULL);
    fragment->estimated_rows = guess_rows(plan, fragment->estimated_rows);
    return true;
}

static bool are_same_columns(const ColumnSet *left, const ColumnSet *right) {
    return left->count == right->count && column_set_has_all(left, right);
}

// Calls with other partitions need other moves, so each kind gets a node of its own.
static bool cut_window(Cutter *cutter, const Plan *window, Fragment *fragment) {
    Arena *arena = cutter->arena;
    bool *is_done = ARENA_ARRAY(arena, bool, window->calls.count);
    if (!cut_plan(cutter, plan_input(window), fragment))
        return false;
    for (size_t first = 0; first < window->calls.count; first++) {
        const ColumnSet *partition = &window->calls.items[first].partition;
        Plan parts = {.kind = PLAN_WINDOW};
        for (size_t i = first; i < window->calls.count; i++) {
            if (is_done[i] || !are_same_columns(partition, &window->calls.items[i].partition))
                continue;
            is_done[i] = true;
            LIST_PUSH(arena, parts.calls, window->calls.items[i]);
            LIST_PUSH(arena, parts.defines, window->defines.items[i]);
        }
        if (!parts.calls.count)
            continue;
        if (!fragment_group(cutter, fragment,
                            columns_as_keys(cutter, columns_in_order(*partition))))
            return false;
        fragment_sort(cutter, fragment, plan_needed_order(window));
        add_node(cutter, fragment, parts);
    }
    fragment->plan->outputs = window->outputs;
    return true;
}

// An input that has one place is run once, and then read by one task.
static bool divide_for_union(Cutter *cutter, Fragment *input) {
    const Shuffle *shuffle =
        input->shares.count ? NULL : fragment_end(cutter, input, (ExpressionList){0});
    if (shuffle)
        *input = receive_divided(cutter, shuffle, (ExpressionList){0});
    return input->shares.count > 0;
}

static bool divide_by_rows(Cutter *cutter, IndexList columns, Fragment *input) {
    ExpressionList keys = columns_as_keys(cutter, columns);
    const Shuffle *shuffle = fragment_end(cutter, input, keys);
    if (shuffle)
        *input = receive_divided(cutter, shuffle, keys);
    return shuffle != NULL;
}

static void add_set_input(Cutter *cutter, Fragment *fragment, const Fragment *input) {
    Plan *plan = fragment->plan;
    LIST_PUSH(cutter->arena, plan->inputs, input->plan);
    plan->height = max_size(plan->height, input->plan->height + 1);
    fragment->estimated_rows += input->estimated_rows;
    FOR_EACH (share, input->shares) {
        if (plan->kind == PLAN_UNION || !fragment->shares.count)
            LIST_PUSH(cutter->arena, fragment->shares, *share);
        else
            LIST_PUSH(cutter->arena, fragment->shares.items[0].stages, share->stages.items[0]);
    }
}

static bool cut_set_operation(Cutter *cutter, const Plan *plan, Fragment *fragment) {
    Fragment *inputs = ARENA_ARRAY(cutter->arena, Fragment, plan->inputs.count);
    bool is_spread = false;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        if (!cut_plan(cutter, plan->inputs.items[i], &inputs[i]))
            return false;
        is_spread |= inputs[i].shares.count > 0;
    }
    *fragment = (Fragment){.plan = plan_over(cutter, plan, NULL, NULL)};
    for (size_t i = 0; i < plan->inputs.count; i++) {
        if (is_spread && !(plan->kind == PLAN_UNION
                               ? divide_for_union(cutter, &inputs[i])
                               : divide_by_rows(cutter, plan->input_columns.items[i], &inputs[i])))
            return false;
        add_set_input(cutter, fragment, &inputs[i]);
    }
    return true;
}

bool cut_plan(Cutter *cutter, const Plan *plan, Fragment *fragment) {
    if (!plan->inputs.count) {
        *fragment = cut_leaf(cutter, plan);
        return true;
    }
    if (plan->kind == PLAN_JOIN)
        return cut_join(cutter, plan, fragment);
    if (plan->kind == PLAN_WINDOW)
        return cut_window(cutter, plan, fragment);
    return (plan->input_columns.count ? cut_set_operation : cut_step)(cutter, plan, fragment);
}
