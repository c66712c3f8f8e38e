#include "execute/executor.h"

enum {
    // A join that multiplies rows by more than this might be better done later, which the engine
    // can weigh.
    MOST_PARTNERS_BELOW_A_JOIN = 4,
    // With no keys every pair is tried, and the engine has better ways.
    MOST_ROWS_WITHOUT_KEYS = 64,
    // More keys than this from a whole table seldom drop a row.
    MOST_UNFILTERED_KEYS = 100000,
    // Smaller inputs are read before any guess about what keys will leave of the others.
    LARGE_INPUT_ROWS = 500000,
};

// A row matters to the result only if its `target` equals some row's `source`.
typedef struct Link {
    const Expression *source;
    const Expression *target;
} Link;

typedef struct Leaf {
    Node *node;
    uint64_t estimated_rows;
    double share; // of its table's rows, once it is in hand
} Leaf;

typedef LIST(Leaf) LeafList;

typedef struct JoinTree {
    LeafList waiting; // the inputs that can be read by themselves
    LeafList in_hand; // those that kept the least share first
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
    if (node->runs_here ||
        (!is_in_tree(plan) && !plan_outer_columns(executor->arena, plan).count)) {
        LIST_PUSH(executor->arena, tree->waiting, {node, estimate_rows(executor, plan), 1});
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
    if (!source->gathering.row_count) {
        target->gathering = source->gathering;
        target->runs_here = true;
        return true;
    }
    if (link.source->kind == EXPRESSION_COLUMN && link.target->kind == EXPRESSION_COLUMN &&
        is_selective(source)) {
        LIST_PUSH(arena, target->key_filters,
                  key_filter_create(arena, link.target->column, source->gathering.batches,
                                    column_set_place(&source->plan->outputs, link.source->column)));
        bound_keys(executor, target, link.target, LIST_LAST(target->key_filters));
    }
    return look_up_keys(executor, target, link.target, source, link.source);
}

static bool is_between(Arena *arena, const Link *link, const Node *source, const Node *target) {
    return gives_columns_of(arena, target, link->target) &&
           gives_columns_of(arena, source, link->source);
}

// Narrows the target by the keys of the leaves that are in hand.
static bool follow_links(Executor *executor, const JoinTree *tree, Node *target) {
    FOR_EACH (leaf, tree->in_hand) {
        FOR_EACH (link, tree->links) {
            if (!target->gathering.stream &&
                is_between(executor->arena, link, leaf->node, target) &&
                !follow_link(executor, *link, leaf->node, target))
                return false;
        }
    }
    return true;
}

// A guess at what the keys in hand will leave of the leaf.
static double expected_rows(Arena *arena, const JoinTree *tree, const Leaf *target) {
    double rows = (double)target->estimated_rows;
    FOR_EACH (leaf, tree->in_hand) {
        bool is_linked = false;
        for (size_t i = 0; !is_linked && leaf->share < 1 && i < tree->links.count; i++)
            is_linked = is_between(arena, &tree->links.items[i], leaf->node, target->node);
        rows *= is_linked ? leaf->share : 1;
    }
    return rows;
}

static Leaf take_next_leaf(Arena *arena, JoinTree *tree) {
    Leaf *next = tree->waiting.items;
    FOR_EACH (leaf, tree->waiting)
        next = leaf->estimated_rows < next->estimated_rows ? leaf : next;
    if (next->estimated_rows > LARGE_INPUT_ROWS) {
        FOR_EACH (leaf, tree->waiting)
            next =
                expected_rows(arena, tree, leaf) < expected_rows(arena, tree, next) ? leaf : next;
    }
    Leaf taken = *next;
    memmove(next, next + 1, (size_t)(&LIST_LAST(tree->waiting) - next) * sizeof *next);
    tree->waiting.count--;
    return taken;
}

static void add_in_hand(Arena *arena, JoinTree *tree, Leaf leaf) {
    const Plan *plan = leaf.node->plan;
    while (is_in_tree(plan))
        plan = plan_input(plan);
    if (plan->scan && plan->scan->estimated_rows > leaf.node->gathering.row_count)
        leaf.share = (double)leaf.node->gathering.row_count / (double)plan->scan->estimated_rows;
    LIST_PUSH(arena, tree->in_hand, leaf);
    for (Leaf *place = &LIST_LAST(tree->in_hand);
         place > tree->in_hand.items && place[-1].share > leaf.share; place--) {
        place[0] = place[-1];
        place[-1] = leaf;
    }
}

bool join_may_run_here(const Executor *executor, const Plan *join) {
    if (!executor->may_gather || join->join == JOIN_FULL ||
        !plan_is_self_contained(executor->arena, join))
        return false;
    return join->join == JOIN_INNER || !join_keys(executor->arena, join).rest.count;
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

static bool place_upwards(Executor *executor, const Plan *plan, bool is_top);

static bool place_members(Executor *executor, const Plan *join) {
    FOR_EACH (input, join->inputs) {
        if (is_in_join_run(executor, *input) ? !place_members(executor, *input)
                                             : !place_upwards(executor, *input, false))
            return false;
    }
    return true;
}

// Keeps the joins in the order that they were written, for as long as each is harmless there.
static bool place_as_written(Executor *executor, const Plan *plan, bool is_top) {
    Node *node = executor_node(executor, plan);
    bool is_in_run = is_in_join_run(executor, plan);
    bool inputs_run_here = true;
    FOR_EACH (input, plan->inputs) {
        if (is_in_run
                ? is_in_join_run(executor, *input) && !place_as_written(executor, *input, false)
                : !place_upwards(executor, *input, false))
            return false;
        inputs_run_here &= executor_node(executor, *input)->runs_here &&
                           !node_is_paused(executor_node(executor, *input));
    }
    if (plan->kind == PLAN_JOIN)
        return !inputs_run_here || !join_may_run_here(executor, plan) ||
               try_hash_join(executor, node, is_top);
    node->runs_here = inputs_run_here && node->is_streaming;
    return true;
}

static bool place_upwards(Executor *executor, const Plan *plan, bool is_top) {
    Node *node = executor_node(executor, plan);
    if (node->runs_here || !is_in_tree(plan))
        return true;
    if (is_in_join_run(executor, plan)) {
        bool has_choice = is_in_join_run(executor, plan->inputs.items[0]) ||
                          is_in_join_run(executor, plan->inputs.items[1]);
        if (!place_members(executor, plan) || (has_choice && !order_joins(executor, node)))
            return false;
    }
    return node->runs_here || place_as_written(executor, plan, is_top);
}

bool place_joins(Executor *executor, const Plan *top) {
    JoinTree tree = {0};
    collect(executor, top, &tree);
    while (tree.waiting.count) {
        Leaf leaf = take_next_leaf(executor->arena, &tree);
        Node *node = leaf.node;
        if (!follow_links(executor, &tree, node))
            return false;
        // Nothing waits for the keys of the last, and a second engine is not worth them.
        bool is_wanted = tree.waiting.count && (node->runs_here || !executor->engine_count);
        if (is_wanted && !node->gathering.stream && !gather_node(executor, node, SIZE_MAX))
            return false;
        if (node->gathering.is_complete)
            add_in_hand(executor->arena, &tree, leaf);
    }
    return place_upwards(executor, top, true);
}
