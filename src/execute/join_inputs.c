#include "execute/executor.h"

#include <stdlib.h>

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

static void collect(const Executor *executor, const Plan *plan, JoinTree *tree) {
    Node *node = executor_node(executor, plan);
    if (node->runs_here) {
        LIST_PUSH(executor->arena, tree->leaves, {node, estimate_rows(executor, plan)});
        return;
    }
    if (plan->kind == PLAN_JOIN)
        add_links(executor->arena, plan, tree);
    if (plan->kind != PLAN_JOIN && plan->kind != PLAN_FILTER && plan->kind != PLAN_PROJECT)
        return;
    FOR_EACH (input, plan->inputs)
        collect(executor, *input, tree);
}

static void add_key_filters(Arena *arena, const JoinTree *tree, Node *target) {
    FOR_EACH (link, tree->links) {
        if (!column_set_has(&target->plan->outputs, link->target))
            continue;
        FOR_EACH (leaf, tree->leaves) {
            const ColumnSet *columns = &leaf->node->plan->outputs;
            if (leaf->node->gathering.is_complete && column_set_has(columns, link->source))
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

bool prepare_join_inputs(Executor *executor, const Plan *join) {
    JoinTree tree = {0};
    collect(executor, join, &tree);
    if (tree.leaves.count)
        qsort(tree.leaves.items, tree.leaves.count, sizeof(Leaf), compare_leaves);
    FOR_EACH (leaf, tree.leaves) {
        add_key_filters(executor->arena, &tree, leaf->node);
        // No other input waits for the largest, so it is read ahead only while the engine opens.
        bool is_largest = leaf == &LIST_LAST(tree.leaves);
        if (!gather_node(executor, leaf->node, SIZE_MAX,
                         is_largest ? engine_warm(executor->engine, executor->context) : NULL))
            return false;
    }
    return true;
}
