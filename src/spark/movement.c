// The ways that rows change places between stages.
#include "spark/cutter.h"
#include "spark/ranges.h"

// This process is through with so few before a task would have started.
enum {
    TINY_BYTES = 4 << 20
};

ExpressionList columns_as_keys(const Cutter *cutter, IndexList columns) {
    ExpressionList keys = {0};
    FOR_EACH (column, columns)
        LIST_PUSH(cutter->arena, keys, query_column(cutter->query, *column));
    return keys;
}

bool shuffle_is_tiny(const Cutter *cutter, const Shuffle *shuffle) {
    return shuffle->size_bytes <= min_size(cutter->broadcast_bytes, TINY_BYTES);
}

static Fragment receive(Cutter *cutter, const Shuffle *shuffle) {
    Plan parts = {.kind = PLAN_RECEIVE,
                  .stage = shuffle->number,
                  .defines = columns_in_order(shuffle->columns)};
    return (Fragment){.plan = plan_make(cutter->arena, parts, NULL, NULL),
                      .estimated_rows = shuffle->row_count};
}

bool receive_whole(Cutter *cutter, Shuffle *shuffle, Fragment *fragment) {
    *fragment = receive(cutter, shuffle);
    return shuffle->size_bytes > cutter->broadcast_bytes || cluster_fetch(cutter, shuffle);
}

Fragment receive_divided(Cutter *cutter, const Shuffle *shuffle, ExpressionList keys) {
    Fragment fragment = receive(cutter, shuffle);
    LIST_PUSH(cutter->arena, fragment.shares, {0});
    LIST_PUSH(cutter->arena, fragment.shares.items[0].stages, shuffle->number);
    if (keys.count)
        LIST_PUSH(cutter->arena, fragment.hashed_by, keys);
    return fragment;
}

Shuffle *fragment_end(Cutter *cutter, const Fragment *fragment, ExpressionList keys) {
    Arena *arena = cutter->arena;
    Plan project = {.kind = PLAN_PROJECT};
    IndexList columns = {0};
    FOR_EACH (key, keys) {
        bool is_column = (*key)->kind == EXPRESSION_COLUMN;
        LIST_PUSH(arena, columns,
                  is_column ? (*key)->column : query_add_column(cutter->query, NULL, (*key)->type));
        if (is_column)
            continue;
        LIST_PUSH(arena, project.expressions, *key);
        LIST_PUSH(arena, project.defines, LIST_LAST(columns));
    }
    Route route = {.kind = keys.count ? ROUTE_BY_HASH : ROUTE_BY_TASK,
                   .column_count = fragment->plan->outputs.count};
    Fragment keyed = *fragment;
    if (project.defines.count)
        keyed.plan = plan_make(arena, project, fragment->plan, NULL);
    return stage_run(cutter, &keyed, route, columns);
}

bool fragment_gather(Cutter *cutter, Fragment *fragment) {
    if (!fragment->shares.count)
        return true;
    Shuffle *shuffle = fragment_end(cutter, fragment, (ExpressionList){0});
    return shuffle && receive_whole(cutter, shuffle, fragment);
}

static bool is_among(const Expression *wanted, ExpressionList keys) {
    FOR_EACH (key, keys) {
        if (expression_equal(*key, wanted))
            return true;
    }
    return false;
}

static bool is_grouped(const Fragment *fragment, ExpressionList keys) {
    FOR_EACH (hashed, fragment->hashed_by) {
        size_t count = 0;
        FOR_EACH (key, *hashed)
            count += is_among(*key, keys);
        if (count == hashed->count)
            return true;
    }
    return !fragment->shares.count;
}

bool fragment_group(Cutter *cutter, Fragment *fragment, ExpressionList keys) {
    if (is_grouped(fragment, keys))
        return true;
    Shuffle *shuffle = fragment_end(cutter, fragment, keys);
    if (!shuffle || !keys.count || shuffle_is_tiny(cutter, shuffle))
        return shuffle && receive_whole(cutter, shuffle, fragment);
    *fragment = receive_divided(cutter, shuffle, keys);
    return true;
}

// The rows are kept while the bounds are chosen, so that they are worked out only once.
bool fragment_range(Cutter *cutter, Fragment *fragment, SortKeyList order) {
    if (!fragment->shares.count)
        return true;
    IndexList keys = {0};
    FOR_EACH (key, order)
        LIST_PUSH(cutter->arena, keys, key->column);
    Route route = {ROUTE_BY_TASK, .column_count = fragment->plan->outputs.count, .order = order};
    Shuffle *sampled = stage_run(cutter, fragment, route, keys);
    if (!sampled || sampled->size_bytes <= cutter->broadcast_bytes)
        return sampled && receive_whole(cutter, sampled, fragment);
    *fragment = receive_divided(cutter, sampled, (ExpressionList){0});
    route.kind = ROUTE_BY_RANGE;
    route.bounds =
        bounds_choose(cutter->query, order, sampled->receipts, cutter->bucket_count, cutter->arena);
    const Shuffle *ranged = stage_run(cutter, fragment, route, keys);
    if (ranged)
        *fragment = receive_divided(cutter, ranged, (ExpressionList){0});
    return ranged != NULL;
}
