// Orders a run of inner joins once all its inputs but the largest are in hand. That one streams
// past the others, first those that give each row about one partner. Inputs that would multiply the
// rows are joined among themselves beforehand, which gives the join with them more keys.
#include "execute/executor.h"

#include <math.h>

enum {
    // With no keys every pair is tried, and the engine has better ways.
    MOST_CROSSED_ROWS = 64,
    // The search takes time with the cube of their number.
    MOST_MEMBERS = 40,
};

static const double FEW_PARTNERS = 1.5;

typedef struct Member {
    Node *node;
    // What a table of its rows was like, when it was last built and put aside.
    size_t tried_key_count;
    double partners;
} Member;

typedef LIST(Member) MemberList;

typedef struct JoinRun {
    Executor *executor;
    ColumnSet wanted;
    ExpressionList conditions; // that no join has taken yet
    bool failed;
} JoinRun;

bool is_in_join_run(const Executor *executor, const Plan *plan) {
    if (plan->kind != PLAN_JOIN || plan->join != JOIN_INNER ||
        executor_node(executor, plan)->runs_here || !join_may_run_here(executor, plan))
        return false;
    FOR_EACH (condition, plan->expressions) {
        if ((*condition)->is_volatile || (*condition)->state != STATE_NONE)
            return false;
    }
    return true;
}

static void flatten(JoinRun *run, const Plan *join, MemberList *members) {
    Arena *arena = run->executor->arena;
    FOR_EACH (input, join->inputs) {
        if (is_in_join_run(run->executor, *input))
            flatten(run, *input, members);
        else
            LIST_PUSH(arena, *members, {.node = executor_node(run->executor, *input)});
    }
    FOR_EACH (condition, join->expressions)
        LIST_PUSH(arena, run->conditions, *condition);
}

static Plan *propose_join(const JoinRun *run, const Node *left, const Node *right,
                          ExpressionList *rest) {
    return join_on_conditions(run->executor->arena, (Plan *)left->plan, (Plan *)right->plan,
                              run->conditions, &run->wanted, rest);
}

static size_t key_count_between(const JoinRun *run, const Node *left, const Node *right) {
    const Plan *join = propose_join(run, left, right, &(ExpressionList){0});
    return join_keys(run->executor->arena, join).sides[0].count;
}

// Joins the member to `*stream`, unless that gives a row more than `most_partners` on average.
static bool try_member(JoinRun *run, Node **stream, Member *member, double most_partners) {
    Executor *executor = run->executor;
    const Gathering *held = &member->node->gathering;
    ExpressionList rest;
    const Plan *plan = propose_join(run, *stream, member->node, &rest);
    const HashJoin *join =
        hash_join_build(executor->arena, executor->query, plan, 1, held->batches, executor->error);
    run->failed |= !join;
    if (!join)
        return false;
    executor->spare_bytes -= min_size(executor->spare_bytes, 2 * held->size_bytes);
    member->tried_key_count = join->keys.sides[0].count;
    member->partners = (double)join->row_count / (double)max_size(join->groups.count, 1);
    if (member->partners > most_partners)
        return false;
    run->conditions = rest;
    *stream = executor_add_node(executor, plan);
    (*stream)->join = join;
    (*stream)->runs_here = true;
    return true;
}

static Member take_member(MemberList *members, size_t index) {
    Member member = members->items[index];
    members->count--;
    for (size_t i = index; i < members->count; i++)
        members->items[i] = members->items[i + 1];
    return member;
}

static bool join_harmless_member(JoinRun *run, Node **stream, MemberList *members) {
    for (size_t i = 0; i < members->count && !run->failed; i++) {
        Member *member = &members->items[i];
        if (key_count_between(run, *stream, member->node) > member->tried_key_count &&
            try_member(run, stream, member, FEW_PARTNERS)) {
            take_member(members, i);
            return true;
        }
    }
    return false;
}

// Takes out the member that would multiply the rows least, and all that keys lead to from it.
static MemberList take_branch(const JoinRun *run, MemberList *members) {
    size_t best = 0;
    for (size_t i = 1; i < members->count; i++) {
        const Member *member = &members->items[i];
        if (member->tried_key_count && (!members->items[best].tried_key_count ||
                                        member->partners < members->items[best].partners))
            best = i;
    }
    MemberList branch = {0};
    LIST_PUSH(run->executor->arena, branch, {.node = take_member(members, best).node});
    for (size_t reached = 0; reached < branch.count; reached++) {
        for (size_t i = members->count; i--;) {
            if (key_count_between(run, branch.items[reached].node, members->items[i].node))
                LIST_PUSH(run->executor->arena, branch, {.node = take_member(members, i).node});
        }
    }
    return branch;
}

static bool take_in_hand(JoinRun *run, Node *node) {
    if (!node->gathering.is_complete)
        run->failed |= !gather_node(run->executor, node, SIZE_MAX);
    return !run->failed && node->gathering.is_complete;
}

static Node *take_largest(const JoinRun *run, MemberList *members) {
    size_t largest = 0;
    uint64_t most_rows = 0;
    for (size_t i = 0; i < members->count; i++) {
        const Node *node = members->items[i].node;
        uint64_t rows = estimate_rows(run->executor, node->plan);
        if (rows > most_rows) {
            largest = i;
            most_rows = rows;
        }
    }
    return take_member(members, largest).node;
}

// NULL if the joins are better left to the engine, or if `run` has failed.
static Node *join_members(JoinRun *run, MemberList members) {
    Node *stream = take_largest(run, &members);
    FOR_EACH (member, members) {
        if (!take_in_hand(run, member->node))
            return NULL;
    }
    while (members.count) {
        if (join_harmless_member(run, &stream, &members))
            continue;
        Member branch = {.node =
                             run->failed ? NULL : join_members(run, take_branch(run, &members))};
        if (!branch.node || !take_in_hand(run, branch.node) ||
            (!key_count_between(run, stream, branch.node) &&
             branch.node->gathering.row_count > MOST_CROSSED_ROWS) ||
            !try_member(run, &stream, &branch, INFINITY))
            return NULL;
    }
    return stream;
}

bool order_joins(Executor *executor, Node *top) {
    JoinRun run = {.executor = executor, .wanted = top->plan->outputs};
    MemberList members = {0};
    flatten(&run, top->plan, &members);
    FOR_EACH (member, members) {
        const Node *node = member->node;
        if (!node->runs_here || node_is_paused(node) || members.count > MOST_MEMBERS)
            return true;
    }
    const Node *joined = join_members(&run, members);
    if (joined) {
        top->plan = joined->plan;
        top->join = joined->join;
        top->runs_here = true;
    }
    return !run.failed;
}
