#include "execute/executor.h"

#include <stdlib.h>

enum {
    // A join that multiplies rows by more than this might be better done later, which the engine
    // can weigh.
    MOST_PARTNERS_BELOW_A_JOIN = 4,
    // With no keys every pair is tried, and the engine has better ways.
    MOST_ROWS_WITHOUT_KEYS = 64,
    // More keys than this from a whole table seldom drop a row.
    MOST_UNFILTERED_KEYS = 100000,
};

// A row matters to the result only if its `target` equals some row's `source`.
typedef struct Link {
    ColumnId source;
    ColumnId target;
} Link;

typedef struct Leaf {
    Node *node;
    uint64_t estimated_rows;
} Leaf;

typedef struct JoinTree {
    LIST(Leaf) leaves; // the inputs that run here
    LIST(Link) links;
} JoinTree;

static void add_links(Arena *arena, const Plan *join, JoinTree *tree) {
    FOR_EACH (condition, join->expressions) {
        ColumnId columns[2];
        if (!expression_is_column_equality(*condition, &columns[0], &columns[1]))
            continue;
        for (size_t side = 0; side < 2; side++) {
            const ColumnSet *own = &join->inputs.items[side]->outputs;
            size_t target = column_set_has(own, columns[1]);
            bool spans_sides =
                column_set_has(own, columns[target]) &&
                column_set_has(&join->inputs.items[!side]->outputs, columns[!target]);
            if (spans_sides && join_side_needs_match(join->join, side))
                LIST_PUSH(arena, tree->links, {columns[!target], columns[target]});
        }
    }
}

static bool is_in_tree(const Plan *plan) {
    return plan->kind == PLAN_JOIN || plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT;
}

static void collect(const Executor *executor, const Plan *plan, JoinTree *tree) {
    Node *node = executor_node(executor, plan);
    if (node->runs_here) {
        LIST_PUSH(executor->arena, tree->leaves, {node, estimate_rows(executor, plan)});
        return;
    }
    if (plan->kind == PLAN_JOIN)
        add_links(executor->arena, plan, tree);
    if (!is_in_tree(plan))
        return;
    FOR_EACH (input, plan->inputs)
        collect(executor, *input, tree);
}

static bool is_selective(const Node *node) {
    const Plan *plan = node->plan;
    while (plan->kind == PLAN_PROJECT)
        plan = plan_input(plan);
    return plan->kind != PLAN_SCAN || node->key_filters.count ||
           node->gathering.row_count <= MOST_UNFILTERED_KEYS;
}

static void add_key_filters(Arena *arena, const JoinTree *tree, Node *target) {
    FOR_EACH (link, tree->links) {
        if (!column_set_has(&target->plan->outputs, link->target))
            continue;
        FOR_EACH (leaf, tree->leaves) {
            const ColumnSet *columns = &leaf->node->plan->outputs;
            if (leaf->node->gathering.is_complete && is_selective(leaf->node) &&
                column_set_has(columns, link->source))
                LIST_PUSH(arena, target->key_filters,
                          key_filter_create(arena, link->target, leaf->node->gathering.batches,
                                            column_set_place(columns, link->source)));
        }
    }
}

static int compare_leaves(const void *left, const void *right) {
    uint64_t left_rows = ((const Leaf *)left)->estimated_rows;
    uint64_t right_rows = ((const Leaf *)right)->estimated_rows;
    return (left_rows > right_rows) - (left_rows < right_rows);
}

bool join_may_run_here(const Executor *executor, const Plan *join) {
    if (!executor->may_gather || join->join == JOIN_FULL ||
        !plan_is_self_contained(executor->arena, join))
        return false;
    return join->join == JOIN_INNER || !join_keys(executor->arena, join).rest.count;
}

static bool is_paused(const Node *node) {
    return node->gathering.stream && !node->gathering.is_complete;
}

static bool try_hash_join(Executor *executor, Node *node, bool is_top) {
    const Plan *plan = node->plan;
    uint64_t rows[2] = {estimate_rows(executor, plan->inputs.items[0]),
                        estimate_rows(executor, plan->inputs.items[1])};
    size_t side = plan->join == JOIN_INNER ? rows[1] <= rows[0] : plan->join != JOIN_RIGHT;
    Node *held = executor_node(executor, plan->inputs.items[side]);
    bool has_keys = join_keys(executor->arena, plan).sides[0].count > 0;
    size_t most_rows = has_keys ? SIZE_MAX : is_top ? MOST_ROWS_WITHOUT_KEYS : 1;
    if (!held->gathering.is_complete && !gather_node(executor, held, most_rows))
        return false;
    if (!held->gathering.is_complete || held->gathering.row_count > most_rows)
        return true;

    node->join = hash_join_build(executor->arena, executor->query, plan, side,
                                 held->gathering.batches, executor->error);
    if (!node->join)
        return false;
    executor->spare_bytes -= min_size(executor->spare_bytes, 2 * held->gathering.size_bytes);
    node->runs_here =
        is_top || !node->join->starts ||
        node->join->row_count <= MOST_PARTNERS_BELOW_A_JOIN * node->join->groups.count;
    return true;
}

// Keeps the joins in the order that they were written, for as long as each is harmless there.
static bool place_upwards(Executor *executor, const Plan *plan, bool is_top) {
    Node *node = executor_node(executor, plan);
    if (node->runs_here || !is_in_tree(plan))
        return true;
    bool inputs_run_here = true;
    FOR_EACH (input, plan->inputs) {
        if (!place_upwards(executor, *input, false))
            return false;
        inputs_run_here &= executor_node(executor, *input)->runs_here &&
                           !is_paused(executor_node(executor, *input));
    }
    if (plan->kind == PLAN_JOIN)
        return !inputs_run_here || !join_may_run_here(executor, plan) ||
               try_hash_join(executor, node, is_top);
    node->runs_here = inputs_run_here && node->is_streaming;
    return true;
}

bool place_joins(Executor *executor, const Plan *top) {
    JoinTree tree = {0};
    collect(executor, top, &tree);
    if (tree.leaves.count)
        qsort(tree.leaves.items, tree.leaves.count, sizeof(Leaf), compare_leaves);
    FOR_EACH (leaf, tree.leaves) {
        add_key_filters(executor->arena, &tree, leaf->node);
        // Nothing waits for the keys of the largest.
        if (leaf != &LIST_LAST(tree.leaves) && !gather_node(executor, leaf->node, SIZE_MAX))
            return false;
    }
    return place_upwards(executor, top, true);
}
