// Ends a fragment as a stage: runs it, here or in tasks, and explains it.
#include "base/retry.h"
#include "plan/planner.h"
#include "spark/cutter.h"
#include "spark/task.h"

#include <inttypes.h>

enum {
    GUESSED_VALUE_BYTES = 16
};

bool fragment_is_local(const Cutter *cutter, const Fragment *fragment) {
    LeafList leaves = plan_leaves(cutter->arena, fragment->plan);
    FOR_EACH (leaf, leaves) {
        if ((*leaf)->kind == PLAN_RECEIVE && !cutter_shuffle(cutter, (*leaf)->stage)->is_in_hand)
            return false;
    }
    return !fragment->shares.count;
}

void fragment_attach(const Cutter *cutter, const Fragment *fragment) {
    LeafList leaves = plan_leaves(cutter->arena, fragment->plan);
    FOR_EACH (leaf, leaves) {
        if ((*leaf)->kind == PLAN_RECEIVE)
            inbox_attach(&cutter_shuffle(cutter, (*leaf)->stage)->inbox, cutter->query, *leaf);
    }
}

static bool is_divided(const Fragment *fragment, size_t stage) {
    FOR_EACH (share, fragment->shares) {
        FOR_EACH (each, share->stages) {
            if (*each == stage)
                return true;
        }
    }
    return false;
}

static void explain_line(const Cutter *cutter, const char *line) {
    LIST_PUSH(cutter->arena, *cutter->request.explanation, line);
}

void explain_fragment(const Cutter *cutter, const Fragment *fragment, const char *heading) {
    Arena *arena = cutter->arena;
    if (!cutter->request.explanation)
        return;
    explain_line(cutter, arena_format(arena, "%s, %s", heading,
                                      fragment->shares.count                ? "in tasks"
                                      : fragment_is_local(cutter, fragment) ? "here"
                                                                            : "in one task"));
    LeafList leaves = plan_leaves(arena, fragment->plan);
    FOR_EACH (leaf, leaves) {
        if ((*leaf)->kind == PLAN_RECEIVE && fragment->shares.count &&
            !is_divided(fragment, (*leaf)->stage))
            explain_line(cutter, arena_format(arena, "  broadcast: stage %zu", (*leaf)->stage));
    }
    Query view = *cutter->query;
    view.root = fragment->plan;
    TextList lines = plan_explain(&view, arena);
    FOR_EACH (line, lines)
        explain_line(cutter, arena_format(arena, "  %s", *line));
}

static void explain_stage(const Cutter *cutter, const Fragment *fragment, const Shuffle *shuffle,
                          IndexList keys, int64_t duration_ms) {
    static const char *const routes[] = {[ROUTE_BY_TASK] = "",
                                         [ROUTE_BY_HASH] = ", shuffled by hash",
                                         [ROUTE_BY_RANGE] = ", shuffled by range",
                                         [ROUTE_BY_PART] = ", shuffled by region",
                                         [ROUTE_TO_WRITER] = ", written"};
    Arena *arena = cutter->arena;
    Fragment shown = *fragment;
    if (!cutter->request.explanation)
        return;
    if (shuffle->route.kind != ROUTE_BY_TASK)
        shown.plan =
            plan_make(arena, (Plan){.kind = PLAN_EXCHANGE, .keys = keys}, shown.plan, NULL);
    explain_fragment(
        cutter, &shown,
        arena_format(arena, "Stage %zu%s", shuffle->number, routes[shuffle->route.kind]));
    if (!cutter->request.only_explains)
        explain_line(cutter, arena_format(arena,
                                          "  tasks: %zu, rows: %" PRIu64 ", bytes: %" PRIu64
                                          ", time: %" PRId64 " ms",
                                          shuffle->is_in_spark ? shuffle->receipts.count : 0,
                                          shuffle->row_count, shuffle->size_bytes, duration_ms));
}

static bool keep_packet(void *inbox, Bytes packet, Error *error) {
    return inbox_add(inbox, packet, error);
}

static bool run_here(Cutter *cutter, const Fragment *fragment, Query *query, Shuffle *shuffle) {
    Arena *arena = arena_create();
    Receipt receipt = {0};
    if (shuffle->route.kind == ROUTE_BY_TASK)
        shuffle->route.bucket_count = 1;
    fragment_attach(cutter, fragment);
    Router *router = router_create(query, &shuffle->route, (PartFinder){0},
                                   (PacketTaker){&shuffle->inbox, keep_packet}, &receipt, arena);
    shuffle->is_in_hand =
        route_query(cutter->request.context, cutter->request.engine, query, router, cutter->error);
    shuffle->row_count = receipt.row_count;
    shuffle->size_bytes = receipt.size_bytes;
    shuffle->keys = receipt.keys;
    arena_destroy(arena);
    return shuffle->is_in_hand;
}

// A table whose rows are in this process is read here, and sent.
static bool send_own_tables(Cutter *cutter, const Fragment *fragment) {
    LeafList leaves = plan_leaves(cutter->arena, fragment->plan);
    FOR_EACH (leaf, leaves) {
        if ((*leaf)->kind != PLAN_SCAN || !(*leaf)->handler->reads_here)
            continue;
        Fragment own = {.plan = arena_copy(cutter->arena, *leaf, sizeof(Plan))};
        Shuffle *shuffle = fragment_end(cutter, &own, (ExpressionList){0});
        if (!shuffle || !receive_whole(cutter, shuffle, &own))
            return false;
        **leaf = *own.plan;
    }
    return true;
}

static Query *query_of(const Cutter *cutter, const Fragment *fragment, const Shuffle *shuffle,
                       IndexList keys) {
    Query *query = arena_copy(cutter->arena, cutter->query, sizeof *query);
    query->root = fragment->plan;
    query->outputs.count = query->outputs.capacity = 0;
    FOR_EACH (column, shuffle->columns)
        LIST_PUSH(cutter->arena, query->outputs, {.column = *column});
    FOR_EACH (key, keys)
        LIST_PUSH(cutter->arena, query->outputs, {.column = *key});
    return query;
}

Shuffle *stage_run(Cutter *cutter, const Fragment *fragment, Route route, IndexList keys) {
    bool is_local = fragment_is_local(cutter, fragment) && route.kind < ROUTE_BY_PART;
    if ((!is_local && !send_own_tables(cutter, fragment)) ||
        ((!is_local || route.kind != ROUTE_BY_TASK) && !cluster_open(cutter)))
        return NULL;
    if (!route.bucket_count)
        route.bucket_count = cutter->bucket_count;
    // Columns that were added for keys have the highest numbers.
    Shuffle *shuffle = ARENA_MAKE(cutter->arena, Shuffle, cutter->shuffles.count + 1, route,
                                  {fragment->plan->outputs.items, route.column_count, 0},
                                  .inbox.spool = cutter->spool);
    LIST_PUSH(cutter->arena, cutter->shuffles, shuffle);
    int64_t start_ms = monotonic_ms();
    Query *query = query_of(cutter, fragment, shuffle, keys);
    if (cutter->request.only_explains) {
        shuffle->row_count = fragment->estimated_rows;
        shuffle->size_bytes =
            shuffle->row_count * max_size(route.column_count, 1) * GUESSED_VALUE_BYTES;
        shuffle->is_in_hand = is_local;
    } else if (!(is_local ? run_here(cutter, fragment, query, shuffle)
                          : cluster_run(cutter, fragment, query, shuffle))) {
        return NULL;
    }
    explain_stage(cutter, fragment, shuffle, keys, monotonic_ms() - start_ms);
    return shuffle;
}
