#include "spark/task.h"

#include "algebra/serialize.h"
#include "fs/fs.h"

#include <inttypes.h>

Inbox *attempt_inbox(Attempt *attempt, size_t stage) {
    Bytes key = {(const char *)&stage, sizeof stage};
    if (!map_get(&attempt->inboxes, key))
        map_put(attempt->arena, &attempt->inboxes, key,
                ARENA_MAKE(attempt->arena, Inbox, .spool = attempt->spool));
    return map_get(&attempt->inboxes, key);
}

static bool open_enclosures(Attempt *attempt, EnclosureList enclosures, Error *error) {
    FOR_EACH (enclosure, enclosures) {
        FOR_EACH (packet, enclosure->packets) {
            if (!inbox_add(attempt_inbox(attempt, enclosure->stage), *packet, error))
                return false;
        }
    }
    return true;
}

static uint64_t share_of(uint64_t whole, const Task *task) {
    return (uint64_t)((UInt128)whole * task->splits.count / task->whole_split_count);
}

static bool take_splits(Attempt *attempt, const Task *task, Error *error) {
    LeafList leaves = plan_leaves(attempt->arena, attempt->query->root);
    if (!task->splits.count)
        return true;
    if (task->scan >= leaves.count || !leaves.items[task->scan]->scan)
        return error_set(error, "the task belongs to another job");
    attempt->scan = leaves.items[task->scan];
    Scan *scan = attempt->scan->scan;
    scan->splits = task->splits;
    scan->estimated_rows = share_of(scan->estimated_rows, task);
    scan->stored_bytes = share_of(scan->stored_bytes, task);
    return true;
}

Attempt *attempt_create(Context *context, Engine *engine, const Job *job, const Task *task,
                        uint64_t seed, Arena *arena, Error *error) {
    context->peer_count = job->peer_count;
    Attempt *attempt =
        ARENA_MAKE(arena, Attempt, context, engine, arena, job,
                   query_deserialize(context, job->query, arena, error),
                   .spool = spool_create(context, arena), .receipt.task = task->number);
    context->moment.random_seed = seed;
    return attempt->query && take_splits(attempt, task, error) &&
                   open_enclosures(attempt, job->enclosures, error) &&
                   open_enclosures(attempt, task->enclosures, error)
               ? attempt
               : NULL;
}

typedef bool BatchEater(void *owner, const Batch *batch, Error *error);

static bool feed(const Context *context, Engine *engine, Query *query, BatchEater *eat, void *owner,
                 Error *error) {
    Arena *arena = arena_create();
    Execution *execution = execution_start(context, engine, query, ROWS_AS_COLUMNS, arena, error);
    Batch batch = {.row_count = 1};
    bool succeeded = execution != NULL;
    while (succeeded && batch.row_count)
        succeeded = execution_next(execution, &batch, error) &&
                    (!batch.row_count || eat(owner, &batch, error));
    arena_destroy(arena);
    return succeeded;
}

static bool add_to_router(void *router, const Batch *batch, Error *error) {
    return router_add(router, batch, error);
}

bool route_query(const Context *context, Engine *engine, Query *query, Router *router,
                 Error *error) {
    return feed(context, engine, query, add_to_router, router, error) &&
           router_finish(router, error);
}

// Making the folder on a disk that the driver does not see would only hide the rows there.
static bool choose_staging_folder(Attempt *attempt, Write *write, Error *error) {
    const char *parent = write->staging_folder;
    FileEntry entry;
    if (!fs_is_remote(parent)) {
        if (!fs_status(attempt->context, parent, &entry, error))
            return false;
        if (!entry.location)
            return error_set(error, "the folder %s is not to be found on this worker", parent);
    }
    write->staging_folder =
        arena_format(attempt->arena, "%s/%zu-%016" PRIx64, parent, attempt->receipt.task,
                     attempt->context->moment.random_seed);
    attempt->receipt.staging_folder = write->staging_folder;
    return true;
}

static bool open_writer(Attempt *attempt, PartFinder *opened, Error *error) {
    Write *write = arena_copy(attempt->arena, &attempt->job->write, sizeof *write);
    write->context = attempt->context;
    write->arena = arena_create_child(attempt->arena);
    write->spreading.is_task = true;
    const Handler *handler = handler_find(attempt->context, write->table, error);
    if (!handler || (write->staging_folder && !choose_staging_folder(attempt, write, error)))
        return false;
    opened->methods = handler_writer(handler, write);
    if (!opened->methods->begin(write, error))
        return false;
    opened->writer = opened->methods->open(write, attempt->receipt.task,
                                           arena_create_child(write->arena), error);
    return opened->writer != NULL;
}

typedef struct Writing {
    PartFinder opened;
    Receipt *receipt;
} Writing;

static bool write_batch(void *owner, const Batch *batch, Error *error) {
    const Writing *writing = owner;
    writing->receipt->row_count += batch->row_count;
    return writing->opened.methods->write(writing->opened.writer, batch, error);
}

typedef struct Copying {
    Attempt *attempt;
    PacketTaker taker;
} Copying;

static bool copy_packet(void *owner, Bytes packet, Error *error) {
    const Copying *copying = owner;
    Attempt *attempt = copying->attempt;
    Receipt *receipt = &attempt->receipt;
    if (receipt->size_bytes <= attempt->job->most_returned_bytes)
        LIST_PUSH(attempt->arena, receipt->packets, arena_copy_bytes(attempt->arena, packet));
    else
        receipt->packets.count = 0;
    return copying->taker.take(copying->taker.owner, packet, error);
}

static bool give_rows(Attempt *attempt, PacketTaker taker, Error *error) {
    const Route *route = &attempt->job->route;
    Receipt *receipt = &attempt->receipt;
    PartFinder opened = {0};
    if (attempt->job->write.table && !open_writer(attempt, &opened, error))
        return false;
    if (route->kind == ROUTE_TO_WRITER && opened.methods)
        return feed(attempt->context, attempt->engine, attempt->query, write_batch,
                    &(Writing){opened, receipt}, error) &&
               opened.methods->close(opened.writer, &receipt->commit_message, error);
    Copying copying = {attempt, taker};
    Router *router = router_create(attempt->query, route, opened,
                                   (PacketTaker){&copying, copy_packet}, receipt, attempt->arena);
    return route_query(attempt->context, attempt->engine, attempt->query, router, error);
}

bool attempt_run(Attempt *attempt, PacketTaker taker, Error *error) {
    LeafList leaves = plan_leaves(attempt->arena, attempt->query->root);
    FOR_EACH (leaf, leaves) {
        if ((*leaf)->kind == PLAN_RECEIVE)
            inbox_attach(attempt_inbox(attempt, (*leaf)->stage), attempt->query, *leaf);
    }
    if (!give_rows(attempt, taker, error))
        return false;
    Receipt *receipt = &attempt->receipt;
    receipt->read_rows = attempt->context->progress->read_rows;
    receipt->read_bytes = attempt->context->progress->read_bytes;
    receipt->notices = notices_pack(attempt->context->notices, attempt->arena);
    for (size_t i = 0; attempt->scan && i < TRAFFIC_COUNTERS; i++)
        receipt->traffic[i] = *traffic_counter(attempt->scan->scan->traffic, i);
    return true;
}
