#include "execute/executor.h"

// Beyond this, the engine's parallel sort makes up for the time that it takes to open.
enum {
    MOST_SORTED_ROWS = 150000,
    UNKNOWN_ROW_COUNT = 1000000
};

static Bytes key_of(const Plan *const *plan) {
    return (Bytes){(const char *)plan, sizeof *plan};
}

Node *executor_node(const Executor *executor, const Plan *plan) {
    return map_get(&executor->nodes, key_of(&plan));
}

uint64_t estimate_rows(const Executor *executor, const Plan *plan) {
    const Gathering *gathering = &executor_node(executor, plan)->gathering;
    if (gathering->is_complete)
        return gathering->row_count;
    const Source *source = gathering->stream ? stream_source(gathering->stream) : NULL;
    if (source && source->split_count > source->next_split && gathering->row_count)
        return gathering->row_count * source->split_count / source->next_split;
    uint64_t rows = 0;
    if (plan->scan && plan->scan->splits.count)
        rows = plan->scan->estimated_rows ? plan->scan->estimated_rows : UNKNOWN_ROW_COUNT;
    FOR_EACH (batch, plan->batches)
        rows += batch->row_count;
    FOR_EACH (input, plan->inputs) {
        uint64_t input_rows = estimate_rows(executor, *input);
        rows = plan->kind == PLAN_UNION ? rows + input_rows : max_size(rows, input_rows);
    }
    if (plan->kind == PLAN_AGGREGATE)
        rows = plan->keys.count ? rows / 4 : 1;
    if (plan->kind == PLAN_FILTER)
        rows /= 1 + 2 * min_size(plan->expressions.count, 3);
    if (plan->kind == PLAN_LIMIT)
        rows = min_size(rows, plan->limit);
    return max_size(rows, gathering->row_count);
}

bool gather_node(Executor *executor, Node *node, size_t most_rows) {
    size_t engine_count = executor->engine_count;
    Stream *stream = assemble_stream(executor, node->plan, columns_in_order(node->plan->outputs));
    GatherLimits limits = {most_rows, min_size(executor->spare_bytes / 2, (size_t)128 << 20)};
    if (!gather(executor->arena, stream, limits, &node->gathering, executor->error))
        return false;
    executor->spare_bytes -= min_size(executor->spare_bytes, node->gathering.size_bytes);
    node->runs_here |= node->gathering.is_complete;
    if (node->gathering.is_complete && !engine_count && executor->engine_count == 1)
        executor->engine_count = 0;
    return true;
}

static bool is_streaming(Arena *arena, const Plan *plan) {
    if (plan->kind == PLAN_EXCHANGE || plan->kind == PLAN_SCRIPT || plan->is_partial)
        return true;
    bool takes_single_rows =
        plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_GENERATE;
    return takes_single_rows && plan_is_self_contained(arena, plan);
}

// Whether the node can run here once all its input is in memory.
static bool works_in_memory(const Plan *plan) {
    FOR_EACH (call, plan->calls) {
        if (call->is_distinct ||
            (plan->grouping_sets.count && call->expression->call->aggregate->depends_on_order))
            return false;
    }
    return plan->kind == PLAN_SORT || plan->kind == PLAN_AGGREGATE;
}

static bool suits_memory(const Executor *executor, const Plan *plan, const Gathering *input) {
    if (plan->kind == PLAN_SORT)
        return input->row_count <= MOST_SORTED_ROWS + BATCH_ROWS;
    return input->size_bytes * plan->grouping_sets.count <= executor->spare_bytes;
}

static bool always_needs_engine(const Node *node) {
    const Plan *plan = node->plan;
    return plan->inputs.count && !node->is_streaming && !works_in_memory(plan) &&
           plan->kind != PLAN_LIMIT && plan->kind != PLAN_UNION;
}

static bool add_nodes(Executor *executor, const Plan *plan);

static bool add_subquery_nodes(void *executor, Subquery *subquery) {
    return executor_node(executor, subquery->plan) || add_nodes(executor, subquery->plan);
}

Node *executor_add_node(Executor *executor, const Plan *plan) {
    Node *node = ARENA_MAKE(executor->arena, Node, .plan = plan,
                            .is_streaming = is_streaming(executor->arena, plan));
    map_put(executor->arena, &executor->nodes, key_of(&plan), node);
    return node;
}

// Starts to open the engine if it will be needed, so that the scans and the opening overlap.
static bool add_nodes(Executor *executor, const Plan *plan) {
    const Node *node = executor_add_node(executor, plan);
    if (plan->kind == PLAN_JOIN ? !join_may_run_here(executor, plan) : always_needs_engine(node))
        engine_warm(executor->engine, executor->context);
    FOR_EACH (input, plan->inputs)
        add_nodes(executor, *input);
    return plan_visit_subqueries(plan, add_subquery_nodes, executor);
}

static bool cannot_run_in_engine(const Executor *executor, const Node *node) {
    const Plan *plan = node->plan;
    return node->is_streaming &&
           (plan->script || plan_takes_rows_in_turn(plan) || plan_has_closing_rows(plan)) &&
           !plan_outer_columns(executor->arena, plan).count;
}

static bool place(Executor *executor, const Plan *plan, bool is_under_join);

static bool place_subquery(void *executor, Subquery *subquery) {
    return place(executor, subquery->plan, false);
}

static bool gives_at_most_one_row(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER)
        plan = plan_input(plan);
    return plan->kind == PLAN_AGGREGATE && !plan->keys.count;
}

// A comparison with the one row of a subquery is as good as a filter, and is placed as early.
static bool only_filters_input(const Executor *executor, const Plan *join) {
    return join->join == JOIN_INNER && join->expressions.count &&
           executor_node(executor, plan_input(join))->runs_here &&
           gives_at_most_one_row(join->inputs.items[1]);
}

static bool place_by_inputs(Executor *executor, Node *node, bool is_under_join) {
    const Plan *plan = node->plan;
    bool continues_join =
        plan->kind == PLAN_JOIN ||
        (is_under_join && (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT));
    bool inputs_run_here = true;
    FOR_EACH (input, plan->inputs) {
        if (!place(executor, *input, continues_join))
            return false;
        inputs_run_here &= executor_node(executor, *input)->runs_here;
    }
    if (!plan_visit_subqueries(plan, place_subquery, executor))
        return false;
    if (plan->kind == PLAN_JOIN && executor->may_gather &&
        (!is_under_join || only_filters_input(executor, plan)))
        return place_joins(executor, plan);
    // If such a node reads the engine's rows, and the engine reads its own, there are two engines.
    node->runs_here = cannot_run_in_engine(executor, node);
    if (!inputs_run_here || always_needs_engine(node))
        return true;
    node->runs_here = node->is_streaming || !works_in_memory(plan);
    if (node->runs_here || !executor->may_gather)
        return true;
    Node *input = executor_node(executor, plan_input(plan));
    if (!input->gathering.stream &&
        !gather_node(executor, input, plan->kind == PLAN_SORT ? MOST_SORTED_ROWS : SIZE_MAX))
        return false;
    node->runs_here =
        input->gathering.is_complete && suits_memory(executor, plan, &input->gathering);
    return true;
}

// Nodes that are alike share the rows of the first, if those fit in memory.
static bool place(Executor *executor, const Plan *plan, bool is_under_join) {
    Node *node = executor_node(executor, plan);
    if (node->is_placed)
        return true;
    node->is_placed = true;
    if (!plan->likeness || !executor->may_gather)
        return place_by_inputs(executor, node, is_under_join);
    Bytes likeness = {(const char *)&plan->likeness, sizeof plan->likeness};
    const Node *first = map_get(&executor->shared, likeness);
    if (first && first->gathering.is_complete) {
        node->gathering = first->gathering;
        node->runs_here = true;
        return true;
    }
    if (!place_by_inputs(executor, node, is_under_join))
        return false;
    if (first || (!node->runs_here && executor->engine_count))
        return true;
    map_put(executor->arena, &executor->shared, likeness, node);
    return gather_node(executor, node, SIZE_MAX);
}

bool place_plan(Executor *executor, const Plan *root) {
    return add_nodes(executor, root) && place(executor, root, false);
}
