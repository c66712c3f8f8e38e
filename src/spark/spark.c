// The top of a plan: where its rows end, in this process or in writers.
#include "spark/cutter.h"

#include <strings.h>

enum {
    BROADCAST_BYTES = 32 << 20,
    TASK_BYTES = 1 << 30,
};

bool spark_is_chosen(const Properties *settings) {
    return strcasecmp(properties_get(settings, "hive.execution.engine", ""), "spark") == 0;
}

static bool is_volatile(const Plan *plan);

static bool is_steady_subquery(UNUSED void *owner, Subquery *subquery) {
    return !is_volatile(subquery->plan);
}

// Nothing is known of a script.
static bool is_volatile(const Plan *plan) {
    bool is_so = plan->script || !plan_visit_subqueries(plan, is_steady_subquery, NULL);
    FOR_EACH (expression, plan->expressions)
        is_so |= (*expression)->is_volatile;
    FOR_EACH (input, plan->inputs)
        is_so = is_so || is_volatile(*input);
    return is_so;
}

static Cutter *cutter_create(const SparkRequest *request) {
    const Properties *settings = request->context->settings;
    Arena *arena = request->arena;
    int64_t broadcast_bytes = BROADCAST_BYTES;
    int64_t task_bytes = TASK_BYTES;
    if (!properties_read_integer(settings, BROADCAST_SETTING, 0, INT64_MAX, &broadcast_bytes,
                                 request->error) ||
        !properties_read_integer(settings, TASK_BYTES_SETTING, 1, INT64_MAX, &task_bytes,
                                 request->error))
        return NULL;
    Cutter *cutter = ARENA_MAKE(arena, Cutter, *request, request->query, arena, request->error,
                                (uint64_t)broadcast_bytes, (uint64_t)task_bytes,
                                .is_volatile = is_volatile(request->query->root),
                                .spool = spool_create(request->context, arena), .slot_count = 1);
    LeafList leaves = plan_leaves(arena, request->query->root);
    FOR_EACH (leaf, leaves)
        cutter->scanned_bytes += (*leaf)->scan->stored_bytes;
    return cutter;
}

// Puts the rows in their order, task after task. After DISTRIBUTE BY, each task has its own.
static bool cut_root(Cutter *cutter, Fragment *fragment) {
    const Plan *root = cutter->query->root;
    SortKeyList order = plan_order(root);
    IndexList keys = {0};
    bool is_distributed = plan_distribution(root, &keys) && keys.count;
    if (!cut_plan(cutter, root, fragment) ||
        (order.count && !is_distributed && !fragment_range(cutter, fragment, order)))
        return false;
    fragment_sort(cutter, fragment, order);
    return true;
}

static bool bring_here(Cutter *cutter, Fragment *fragment) {
    const Plan *root = cutter->query->root;
    if (!fragment_is_local(cutter, fragment)) {
        Shuffle *shuffle = fragment_end(cutter, fragment, (ExpressionList){0});
        if (!shuffle || !cluster_fetch(cutter, shuffle) ||
            !receive_whole(cutter, shuffle, fragment))
            return false;
        // So that a write keeps the order that the rows come in.
        if (plan_order(root).count || plan_distribution(root, &(IndexList){0}))
            fragment->plan =
                plan_make(cutter->arena, (Plan){.kind = PLAN_EXCHANGE}, fragment->plan, NULL);
    }
    explain_fragment(cutter, fragment, "Result");
    fragment_attach(cutter, fragment);
    cutter->query->root = fragment->plan;
    return true;
}

bool spark_run_query(const SparkRequest *request) {
    Cutter *cutter = cutter_create(request);
    if (!cutter)
        return false;
    Fragment fragment;
    bool succeeded = cut_root(cutter, &fragment) && bring_here(cutter, &fragment);
    cluster_close(cutter);
    return succeeded;
}

// A task may run twice. That is harmless to a store only if it then writes the same rows.
static bool may_write_in_tasks(const Cutter *cutter, const Write *write) {
    return write->spreading.kind == SPREAD_STAGED ||
           (write->spreading.kind == SPREAD_DIRECT && !cutter->is_volatile &&
            !write->reads_its_target);
}

static bool write_in_tasks(Cutter *cutter, Fragment *fragment) {
    SparkWrite *spread = cutter->spread;
    IndexList columns = query_output_columns(cutter->query);
    size_t part_count = spread->write->spreading.part_count;
    if (part_count) {
        Route route = {ROUTE_BY_PART, part_count, .column_count = fragment->plan->outputs.count};
        const Shuffle *parted = stage_run(cutter, fragment, route, columns);
        if (!parted)
            return false;
        *fragment = receive_divided(cutter, parted, (ExpressionList){0});
    }
    spread->is_in_tasks = true;
    const Shuffle *written = stage_run(cutter, fragment, (Route){.kind = ROUTE_TO_WRITER}, columns);
    if (written)
        spread->receipts = written->receipts;
    return written != NULL;
}

static bool run_write(Cutter *cutter) {
    const Write *write = cutter->spread->write;
    SortKeyList order = plan_order(cutter->query->root);
    Fragment fragment;
    // In a store the last row with a key wins, which only one writer can see to.
    if (order.count && write->spreading.kind == SPREAD_DIRECT) {
        if (!cut_plan(cutter, cutter->query->root, &fragment) ||
            !fragment_gather(cutter, &fragment))
            return false;
        fragment_sort(cutter, &fragment, order);
    } else if (!cut_root(cutter, &fragment)) {
        return false;
    }
    return may_write_in_tasks(cutter, write) && !fragment_is_local(cutter, &fragment)
               ? write_in_tasks(cutter, &fragment)
               : bring_here(cutter, &fragment);
}

bool spark_run_write(const SparkRequest *request, SparkWrite *spread) {
    Cutter *cutter = cutter_create(request);
    if (!cutter)
        return false;
    cutter->spread = spread;
    bool succeeded = run_write(cutter);
    cluster_close(cutter);
    return succeeded;
}

static Plan *only_scan(Plan *plan) {
    while (
        (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_GENERATE) &&
        !plan_takes_rows_in_turn(plan))
        plan = plan_input(plan);
    return plan->kind == PLAN_SCAN ? plan : NULL;
}

bool spark_export(const SparkRequest *request, const Write *write, size_t slot_count,
                  BytesList *job_and_tasks) {
    Cutter *cutter = cutter_create(request);
    if (!cutter || !cluster_brief(cutter, NULL))
        return false;
    Arena *arena = cutter->arena;
    Fragment fragment = {.plan = request->query->root};
    if (!write && only_scan(fragment.plan))
        LIST_PUSH(arena, fragment.shares, {.scan = only_scan(fragment.plan)});
    Job job = {cutter->briefing, pack_query(cutter, &fragment, request->query),
               .route.kind = write ? ROUTE_TO_WRITER : ROUTE_BY_TASK,
               .write = write ? *write : (Write){0}};
    TaskList tasks = {0};
    cutter->slot_count = max_size(slot_count, 1);
    if (!plan_tasks(cutter, &fragment, &job, &tasks))
        return false;
    if (write)
        job.peer_count = cutter->slot_count - 1;
    LIST_PUSH(arena, *job_and_tasks, job_pack(&job, arena));
    FOR_EACH (planned, tasks)
        LIST_PUSH(arena, *job_and_tasks, task_pack(&planned->task, arena));
    return true;
}
