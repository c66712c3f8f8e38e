// What the executor's files share: which parts of a plan run here, and which in the engine.
#pragma once

#include "execute/gather.h"
#include "execute/hash_join.h"
#include "execute/key_filter.h"

// What is known at run time about one node of the plan.
typedef struct Node {
    const Plan *plan;
    bool is_streaming; // it can be a stage over any source
    bool is_placed;
    bool runs_here;      // with all that is below it
    Gathering gathering; // its stream is NULL unless some of the node's rows are in hand
    KeyFilterList key_filters;
    const HashJoin *join; // for a join that runs here
} Node;

static inline bool node_is_paused(const Node *node) {
    return node->gathering.stream && !node->gathering.is_complete;
}

typedef struct Executor {
    const Context *context;
    Engine *engine;
    size_t engine_count; // in use
    const Query *query;
    Arena *arena;
    Error *error;
    Map nodes;  // by the address of the plan
    Map shared; // the first node of each likeness
    bool may_gather;
    size_t spare_bytes; // that gathering may still take
} Executor;

// placement.c

// Decides where each node runs. It runs the small parts at the bottom to find out.
MUST_CHECK bool place_plan(Executor *executor, const Plan *root);
Node *executor_node(const Executor *executor, const Plan *plan);
Node *executor_add_node(Executor *executor, const Plan *plan);
// Once all its rows are in hand, a node counts as one that runs here.
MUST_CHECK bool gather_node(Executor *executor, Node *node, size_t most_rows);
uint64_t estimate_rows(const Executor *executor, const Plan *plan);

// join_placement.c

// Whether the join could run here, if one of its sides proves small.
bool join_may_run_here(const Executor *executor, const Plan *join);
// Reads the inputs of a tree of joins, smallest first, and filters each by the keys of those
// before. Then decides which of the joins run here.
MUST_CHECK bool place_joins(Executor *executor, const Plan *top);

// join_order.c

// Whether the node is an inner join that is yet to be placed, and may change places with others.
bool is_in_join_run(const Executor *executor, const Plan *plan);
// Makes the run of joins that ends in `top` run here, in an order of its own, if its inputs allow.
MUST_CHECK bool order_joins(Executor *executor, Node *top);

// lookup.c

// The target's rows matter only where `key` equals the `value` of a row of the source, which is all
// in hand. If the target reads a store that can look those rows up, it then does.
MUST_CHECK bool look_up_keys(Executor *executor, const Node *target, const Expression *key,
                             const Node *source, const Expression *value);

// If the target reads files, lets their statistics skip what is outside the filter's range of keys.
void bound_keys(const Executor *executor, const Node *target, const Expression *key,
                const KeyFilter *filter);

// assembly.c

// The stream of a node's rows. It starts the engine if the node does not run here.
Stream *assemble_stream(Executor *executor, const Plan *plan, IndexList outputs);
