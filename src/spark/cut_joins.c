// Joins and subqueries. The side that seems smaller runs first. If it proves small, every task of
// the other gets all of it; if not, both are shuffled.
#include "execute/hash_join.h"
#include "execute/lookup.h"
#include "spark/cutter.h"

#include <math.h>

// A join that may multiply rows by more than this waits for others, which may give it more keys.
static const double FEW_PARTNERS = 4;

typedef struct Pairing {
    const Plan *join;
    Fragment sides[2];
    bool may_wait;
    // Set by join_sides. If the join waits, the side that ran is replaced by its rows.
    double partners; // rows of that side for each of its keys
    bool waits;
    Fragment joined;
} Pairing;

// Each task then needs only its own part of the other side.
static bool may_repeat(JoinKind kind, size_t side) {
    return kind == JOIN_INNER || (kind != JOIN_FULL && side == (kind != JOIN_RIGHT));
}

// If the fragment is already hashed by some of its keys, those are all that the join needs.
static bool keep_hashed_keys(Arena *arena, const Fragment *fragment, size_t side, JoinKeys *keys) {
    FOR_EACH (hashed, fragment->hashed_by) {
        JoinKeys kept = {0};
        FOR_EACH (key, *hashed) {
            size_t i = 0;
            while (i < keys->sides[side].count &&
                   !expression_equal(keys->sides[side].items[i], *key))
                i++;
            for (size_t each = 0; each < 2 && i < keys->sides[side].count; each++)
                LIST_PUSH(arena, kept.sides[each], keys->sides[each].items[i]);
        }
        if (kept.sides[0].count == hashed->count) {
            *keys = kept;
            return true;
        }
    }
    return false;
}

static bool read_batches(Cutter *cutter, const Shuffle *shuffle, BatchList *batches) {
    Arena *arena = cutter->arena;
    FOR_EACH (packet, shuffle->inbox.packets) {
        Bytes bytes;
        if (!inbox_read(&shuffle->inbox, packet, buffer_create(arena), &bytes, cutter->error))
            return false;
        const Column **columns = ARENA_ARRAY(arena, const Column *, shuffle->columns.count);
        for (size_t i = 0; i < shuffle->columns.count; i++)
            columns[i] = packet_column(
                bytes, i, query_column_type(cutter->query, shuffle->columns.items[i]), arena);
        LIST_PUSH(arena, *batches, {packet->header.row_count, shuffle->columns.count, columns});
    }
    return true;
}

// A task cannot plan its scan again, so a store is given the keys here.
static bool look_up(Cutter *cutter, const Shuffle *source, ExpressionList values,
                    const Fragment *target, ExpressionList keys) {
    BatchList batches = {0};
    for (size_t i = 0; !cutter->request.only_explains && i < keys.count; i++) {
        const Plan *scan = lookup_scan(cutter->request.context, cutter->arena, target->plan,
                                       keys.items[i], source->row_count);
        if (!scan || values.items[i]->has_subquery)
            continue;
        if ((!batches.count && !read_batches(cutter, source, &batches)) ||
            !lookup_narrow(cutter->arena, scan, keys.items[i], values.items[i], &source->columns,
                           batches, cutter->error))
            return false;
    }
    return true;
}

static void keep_hashes(Cutter *cutter, JoinKind kind, const Fragment sides[2], Fragment *joined) {
    joined->hashed_by.count = joined->hashed_by.capacity = 0;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; may_repeat(kind, !side) && i < sides[side].hashed_by.count; i++)
            LIST_PUSH(cutter->arena, joined->hashed_by, sides[side].hashed_by.items[i]);
    }
}

static bool decide_to_wait(const Cutter *cutter, Pairing *pairing, const Shuffle *shuffle) {
    pairing->partners = (double)shuffle->row_count / fmax(sketch_count(&shuffle->keys), 1);
    pairing->waits =
        pairing->may_wait && !cutter->request.only_explains && pairing->partners > FEW_PARTNERS;
    return pairing->waits;
}

static bool spread_sides(Cutter *cutter, Pairing *pairing, size_t small, JoinKeys keys) {
    const Plan *join = pairing->join;
    Fragment *sides = pairing->sides;
    Fragment *large = &sides[!small];
    bool is_hashed = keep_hashed_keys(cutter->arena, large, !small, &keys);
    Shuffle *shuffle = fragment_end(cutter, &sides[small], keys.sides[small]);
    if (shuffle && decide_to_wait(cutter, pairing, shuffle)) {
        sides[small] = receive_divided(cutter, shuffle, keys.sides[small]);
        return true;
    }
    if (!shuffle || !receive_whole(cutter, shuffle, &sides[small]))
        return false;
    bool is_small = shuffle->size_bytes <= cutter->broadcast_bytes;
    if (is_small && join_side_needs_match(join->join, !small) &&
        !look_up(cutter, shuffle, keys.sides[small], large, keys.sides[!small]))
        return false;
    if (!keys.sides[0].count ||
        (is_small && (may_repeat(join->join, small) || !large->shares.count)))
        return true;
    if (!is_hashed) {
        Shuffle *other = fragment_end(cutter, large, keys.sides[!small]);
        if (!other)
            return false;
        if (is_small && shuffle_is_tiny(cutter, other))
            return receive_whole(cutter, other, large);
        *large = receive_divided(cutter, other, keys.sides[!small]);
    }
    sides[small] = receive_divided(cutter, shuffle, keys.sides[small]);
    LIST_PUSH(cutter->arena, large->shares.items[0].stages, shuffle->number);
    return true;
}

static bool join_sides(Cutter *cutter, Pairing *pairing) {
    const Plan *join = pairing->join;
    Fragment *sides = pairing->sides;
    Fragment *joined = &pairing->joined;
    JoinKeys keys = join_keys(cutter->arena, plan_over(cutter, join, sides[0].plan, sides[1].plan));
    size_t small = sides[1].estimated_rows <= sides[0].estimated_rows;
    bool has_keys = keys.sides[0].count > 0;
    if (!has_keys && !may_repeat(join->join, small))
        small = !small;
    if (!has_keys && join->join == JOIN_FULL &&
        !(fragment_gather(cutter, &sides[0]) && fragment_gather(cutter, &sides[1])))
        return false;
    if ((sides[0].shares.count || sides[1].shares.count) &&
        !spread_sides(cutter, pairing, small, keys))
        return false;
    *joined = sides[!small];
    joined->plan = plan_over(cutter, join, sides[0].plan, sides[1].plan);
    joined->estimated_rows = max_size(sides[0].estimated_rows, sides[1].estimated_rows);
    keep_hashes(cutter, join->join, sides, joined);
    return true;
}

typedef struct Member {
    Fragment fragment;
    // As of when its join last had to wait.
    size_t key_count;
    double partners;
} Member;

// Inner joins, one on top of another.
typedef struct JoinRun {
    Fragment joined;           // so far
    LIST(Member) members;      // that are left
    ExpressionList conditions; // that no join has taken yet
    ColumnSet wanted;
} JoinRun;

static bool may_change_places(const Plan *plan) {
    if (plan->kind != PLAN_JOIN || plan->join != JOIN_INNER)
        return false;
    FOR_EACH (condition, plan->expressions) {
        if ((*condition)->is_volatile || (*condition)->has_subquery)
            return false;
    }
    return true;
}

static bool add_members(Cutter *cutter, const Plan *plan, JoinRun *run) {
    if (!may_change_places(plan)) {
        Fragment member;
        if (!cut_plan(cutter, plan, &member))
            return false;
        LIST_PUSH(cutter->arena, run->members, {.fragment = member});
        return true;
    }
    FOR_EACH (condition, plan->expressions)
        LIST_PUSH(cutter->arena, run->conditions, *condition);
    return add_members(cutter, plan->inputs.items[0], run) &&
           add_members(cutter, plan->inputs.items[1], run);
}

static const Plan *propose_join(const Cutter *cutter, const JoinRun *run, const Member *member,
                                ExpressionList *rest) {
    return join_on_conditions(cutter->arena, run->joined.plan, member->fragment.plan,
                              run->conditions, &run->wanted, rest);
}

static size_t count_keys(const Cutter *cutter, const JoinRun *run, const Member *member) {
    return join_keys(cutter->arena, propose_join(cutter, run, member, &(ExpressionList){0}))
        .sides[0]
        .count;
}

// The first that new keys lead to, so that tables listed with commas are not crossed. If all those
// have had to wait, the one that multiplies rows least.
static Member *choose_member(const Cutter *cutter, const JoinRun *run, bool *may_wait) {
    Member *fresh = NULL;
    Member *waiting = NULL;
    size_t linked_count = 0;
    FOR_EACH (member, run->members) {
        size_t key_count = count_keys(cutter, run, member);
        linked_count += key_count > 0;
        if (key_count > member->key_count)
            fresh = fresh ? fresh : member;
        else if (key_count && (!waiting || member->partners < waiting->partners))
            waiting = member;
    }
    *may_wait = fresh && linked_count > 1;
    return fresh ? fresh : waiting ? waiting : run->members.items;
}

static void remove_member(JoinRun *run, Member *member) {
    memmove(member, member + 1, (size_t)(&LIST_LAST(run->members) - member) * sizeof *member);
    run->members.count--;
}

static bool try_next_join(Cutter *cutter, JoinRun *run) {
    bool may_wait;
    ExpressionList rest;
    Member *member = choose_member(cutter, run, &may_wait);
    Pairing pairing = {propose_join(cutter, run, member, &rest),
                       {run->joined, member->fragment},
                       .may_wait = may_wait};
    if (!join_sides(cutter, &pairing))
        return false;
    if (pairing.waits) {
        *member = (Member){pairing.sides[1], count_keys(cutter, run, member), pairing.partners};
        run->joined = pairing.sides[0];
        return true;
    }
    run->joined = pairing.joined;
    run->conditions = rest;
    remove_member(run, member);
    return true;
}

static bool cut_join_run(Cutter *cutter, const Plan *top, Fragment *fragment) {
    JoinRun run = {.wanted = top->outputs};
    if (!add_members(cutter, top, &run))
        return false;
    run.joined = run.members.items[0].fragment;
    remove_member(&run, run.members.items);
    while (run.members.count) {
        if (!try_next_join(cutter, &run))
            return false;
    }
    *fragment = run.joined;
    return true;
}

bool cut_join(Cutter *cutter, const Plan *join, Fragment *fragment) {
    if (may_change_places(join))
        return cut_join_run(cutter, join, fragment);
    Pairing pairing = {.join = join};
    bool is_cut = cut_plan(cutter, join->inputs.items[0], &pairing.sides[0]) &&
                  cut_plan(cutter, join->inputs.items[1], &pairing.sides[1]) &&
                  cut_subqueries(cutter, join) && join_sides(cutter, &pairing);
    *fragment = pairing.joined;
    return is_cut;
}

// What does not depend on the outer row runs once. The rest runs where that row is.
static bool cut_below_correlation(Cutter *cutter, Plan **place) {
    Plan *plan = *place;
    if (plan_outer_columns(cutter->arena, plan).count) {
        FOR_EACH (input, plan->inputs) {
            if (!cut_below_correlation(cutter, input))
                return false;
        }
        return cut_subqueries(cutter, plan);
    }
    Fragment fragment;
    Shuffle *shuffle = cut_plan(cutter, plan, &fragment)
                           ? fragment_end(cutter, &fragment, (ExpressionList){0})
                           : NULL;
    if (!shuffle || !receive_whole(cutter, shuffle, &fragment))
        return false;
    SortKeyList order = plan_order(plan);
    if (order.count && column_set_has(&shuffle->columns, order.items[0].column))
        fragment_sort(cutter, &fragment, order);
    *place = fragment.plan;
    return true;
}

static bool cut_subquery(void *owner, Subquery *subquery) {
    Cutter *cutter = owner;
    Bytes key = {(const char *)&subquery, sizeof(Subquery *)};
    if (map_get(&cutter->cut_subqueries, key))
        return true;
    map_put(cutter->arena, &cutter->cut_subqueries, key, subquery);
    return cut_below_correlation(cutter, &subquery->plan);
}

bool cut_subqueries(Cutter *cutter, const Plan *plan) {
    return plan_visit_subqueries(plan, cut_subquery, cutter);
}
