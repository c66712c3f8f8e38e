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
    const Expression *source;
    const Expression *target;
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
    JoinKeys keys = join_keys(arena, join);
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; join_side_needs_match(join->join, side) && i < keys.sides[0].count; i++)
            LIST_PUSH(arena, tree->links, {keys.sides[!side].items[i], keys.sides[side].items[i]});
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

static bool gives_columns_of(Arena *arena, const Node *node, const Expression *value) {
    ColumnSet columns = expression_columns(arena, value);
    return !value->has_subquery && column_set_has_all(&node->plan->outputs, &columns);
}

static bool follow_link(Executor *executor, Link link, const Node *source, Node *target) {
    Arena *arena = executor->arena;
    if (link.source->kind == EXPRESSION_COLUMN && link.target->kind == EXPRESSION_COLUMN &&
        is_selective(source))
        LIST_PUSH(arena, target->key_filters,
                  key_filter_create(arena, link.target->column, source->gathering.batches,
                                    column_set_place(&source->plan->outputs, link.source->column)));
    return look_up_keys(executor, target, link.target, source, link.source);
}

// Narrows the target by the keys of the leaves that are in hand.
static bool follow_links(Executor *executor, const JoinTree *tree, Node *target) {
    FOR_EACH (link, tree->links) {
        if (!gives_columns_of(executor->arena, target, link->target))
            continue;
        FOR_EACH (leaf, tree->leaves) {
            if (leaf->node->gathering.is_complete &&
                gives_columns_of(executor->arena, leaf->node, link->source) &&
                !follow_link(executor, *link, leaf->node, target))
                return false;
        }
    }
    return true;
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
        if (!follow_links(executor, &tree, leaf->node))
            return false;
        // Nothing waits for the keys of the largest.
        if (leaf != &LIST_LAST(tree.leaves) && !gather_node(executor, leaf->node, SIZE_MAX))
            return false;
    }
    return place_upwards(executor, top, true);
}
