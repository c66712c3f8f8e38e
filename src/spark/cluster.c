// A statement's dealings with the Spark application: running a stage's tasks, and fetching its
// rows.
#include "base/delegation.h"
#include "base/resources.h"
#include "java/java.h"
#include "spark/cutter.h"
#include "spark/shipment.h"

#include <stdlib.h>

enum {
    BUCKET_BYTES = 512 << 20, // of the tables that are scanned
    BUCKETS_PER_SLOT = 2,
    MOST_BUCKETS = 8192,
    MOST_RETURNED_BYTES = 8 << 20, // in all of a stage's receipts
    FETCH_BYTES = 64 << 20,
};

// As glue/Stage.java reads them.
enum {
    RUN_IS_VOLATILE = 1,
    RUN_IS_EXCLUSIVE = 2,
};

static bool count_buckets(Cutter *cutter) {
    const Properties *settings = cutter->request.context->settings;
    int64_t chosen = -1;
    if (!properties_read_integer(settings, "mapred.reduce.tasks", -1, INT32_MAX, &chosen,
                                 cutter->error) ||
        !properties_read_integer(settings, "mapreduce.job.reduces", -1, INT32_MAX, &chosen,
                                 cutter->error))
        return false;
    size_t usual =
        max_size(cutter->scanned_bytes / BUCKET_BYTES, cutter->slot_count * BUCKETS_PER_SLOT);
    cutter->bucket_count = min_size(chosen > 0 ? (size_t)chosen : usual, MOST_BUCKETS);
    return true;
}

bool cluster_brief(Cutter *cutter, Arena *revoker) {
    const Context *context = cutter->request.context;

    Grants grants = {.arena = cutter->arena, .revoker = revoker};
    FOR_EACH (setting, *context->settings) {
        if (!bytes_start_with(bytes_of(setting->key), bytes_of("spark.")))
            LIST_PUSH(cutter->arena, grants.settings, *setting);
    }
    properties_set(cutter->arena, &grants.settings, "osmia.threads", bytes_of("1"));
    properties_set(
        cutter->arena, &grants.settings, "osmia.memory.limit",
        bytes_of(properties_get(context->settings, TASK_MEMORY_SETTING, TASK_MEMORY_DEFAULT)));
    if (!delegations_issue(context, &grants, cutter->error))
        return false;
    cutter->briefing.settings = grants.settings;

    return true;
}

bool cluster_open(Cutter *cutter) {
    const Context *context = cutter->request.context;
    if (cutter->bucket_count)
        return true;
    if (cutter->request.only_explains)
        return count_buckets(cutter);
    cutter->application = application_find(context, cutter->error);
    cutter->application_arena = arena_create_child(cutter->arena);
    if (!cutter->application || !cluster_brief(cutter, cutter->application_arena) ||
        !ship_all(cutter->application, context, cutter->request.plugins, &cutter->briefing,
                  &cutter->runtime, cutter->arena, cutter->error))
        return false;
    cutter->slot_count = cutter->application->slot_count;
    return count_buckets(cutter);
}

void cluster_close(Cutter *cutter) {
    Application *application = cutter->application;
    if (!application)
        return;
    const Context *context = context_without_cancellation(cutter->request.context, cutter->arena);
    if (!application->is_broken)
        (void)!application_ask(application, context, (Message){MESSAGE_RELEASE, {"", 0}},
                               (ReplyTaker){0}, &(Error){0});
    arena_reset(cutter->application_arena);
}

// A worker can take the next task only if it would have been set up in the same way.
static size_t worker_kind(const Cutter *cutter) {
    Job setup = {.briefing = cutter->briefing};
    setup.briefing.settings = (Properties){0};
    properties_set(cutter->arena, &setup.briefing.settings, "",
                   bytes_of(properties_get(&cutter->briefing.settings, ADDED_JARS_SETTING, "")));
    return (uint32_t)bytes_hash(job_pack(&setup, cutter->arena));
}

static Bytes run_request(const Cutter *cutter, const Shuffle *shuffle, Job *job, TaskList tasks) {
    Buffer *body = buffer_create(cutter->arena);
    bool writes = job->route.kind == ROUTE_TO_WRITER;
    message_add_number(body, shuffle->number);
    message_add_bytes(body, bytes_of(cutter->request.description));
    message_add_bytes(body, bytes_of(cutter->runtime));
    message_add_number(body, worker_kind(cutter));
    message_add_number(
        body, (cutter->is_volatile ? RUN_IS_VOLATILE : 0) |
                  (writes && job->write.spreading.kind == SPREAD_DIRECT ? RUN_IS_EXCLUSIVE : 0));
    // Only a stage with a shuffle can be begun again as a whole, which a volatile one may need.
    message_add_number(body, writes ? cutter->is_volatile : job->route.bucket_count);
    message_add_bytes(body, job_pack(job, cutter->arena));
    message_add_number(body, tasks.count);
    FOR_EACH (planned, tasks) {
        message_add_bytes(body, task_pack(&planned->task, cutter->arena));
        message_add_number(body, planned->inputs.count);
        FOR_EACH (input, planned->inputs) {
            message_add_number(body, input->stage);
            message_add_number(body, input->first);
            message_add_number(body, input->end);
        }
    }
    return buffer_bytes(body);
}

typedef struct Running {
    Cutter *cutter;
    Shuffle *shuffle;
    TaskList tasks;
    bool *has_finished;
} Running;

// A task that ran again sends another, which takes the place of the first.
static bool take_receipt(void *owner, Bytes body, Error *error) {
    const Running *running = owner;
    const Cutter *cutter = running->cutter;
    Progress *progress = cutter->request.context->progress;
    Receipt receipt;
    if (!receipt_unpack(body, cutter->arena, &receipt, error))
        return false;
    running->shuffle->receipts.items[receipt.task] = receipt;
    if (running->has_finished[receipt.task])
        return true;
    running->has_finished[receipt.task] = true;
    progress->read_splits += running->tasks.items[receipt.task].task.splits.count;
    progress->read_rows += receipt.read_rows;
    progress->read_bytes += receipt.read_bytes;
    if (running->shuffle->route.kind == ROUTE_TO_WRITER)
        cutter->spread->written_rows += receipt.row_count;
    return true;
}

static bool add_up_receipts(const Running *running, LeafList leaves) {
    const Cutter *cutter = running->cutter;
    Shuffle *shuffle = running->shuffle;
    bool has_all_packets = true;
    for (size_t i = 0; i < running->tasks.count; i++) {
        const Receipt *receipt = &shuffle->receipts.items[i];
        const Task *task = &running->tasks.items[i].task;
        if (!running->has_finished[i])
            return error_set(cutter->error, "Spark gave no result for task %zu of stage %zu", i,
                             shuffle->number);
        shuffle->row_count += receipt->row_count;
        shuffle->size_bytes += receipt->size_bytes;
        sketch_merge(&shuffle->keys, &receipt->keys);
        has_all_packets &= receipt->packets.count == receipt->packet_count;
        notices_merge(cutter->request.context->notices, receipt->notices);
        for (size_t k = 0; task->splits.count && k < TRAFFIC_COUNTERS; k++)
            *traffic_counter(leaves.items[task->scan]->scan->traffic, k) += receipt->traffic[k];
    }
    for (size_t i = 0; has_all_packets && i < shuffle->receipts.count; i++) {
        FOR_EACH (packet, shuffle->receipts.items[i].packets) {
            if (!inbox_add(&shuffle->inbox, *packet, cutter->error))
                return false;
        }
    }
    shuffle->is_in_hand = has_all_packets;
    return true;
}

bool cluster_run(Cutter *cutter, const Fragment *fragment, const Query *query, Shuffle *shuffle) {
    Arena *arena = cutter->arena;
    const Context *context = cutter->request.context;
    Job job = {cutter->briefing, pack_query(cutter, fragment, query), .route = shuffle->route};
    if (job.route.kind >= ROUTE_BY_PART) {
        job.write = *cutter->spread->write;
        job.write.staging_folder = cutter->spread->attempts_folder;
    }
    TaskList tasks = {0};
    cutter->slot_count = cutter->application->slot_count;
    if (!plan_tasks(cutter, fragment, &job, &tasks))
        return false;
    if (job.route.kind == ROUTE_BY_TASK)
        job.route.bucket_count = shuffle->route.bucket_count = tasks.count;
    job.most_returned_bytes = min_size(cutter->broadcast_bytes, MOST_RETURNED_BYTES) / tasks.count;
    FOR_EACH (planned, tasks)
        context->progress->planned_splits += planned->task.splits.count;
    shuffle->receipts = (ReceiptList){ARENA_ARRAY(arena, Receipt, tasks.count), tasks.count, 0};
    shuffle->is_in_spark = true;
    Running running = {cutter, shuffle, tasks, ARENA_ARRAY(arena, bool, tasks.count)};
    return application_ask(cutter->application, context,
                           (Message){MESSAGE_RUN, run_request(cutter, shuffle, &job, tasks)},
                           (ReplyTaker){&running, take_receipt}, cutter->error) &&
           add_up_receipts(&running, plan_leaves(arena, fragment->plan));
}

typedef struct Fetching {
    Cutter *cutter;
    Shuffle *shuffle;
    size_t packet_count;
    uint64_t checksum;
} Fetching;

static bool take_packet(void *owner, Bytes packet, Error *error) {
    Fetching *fetching = owner;
    fetching->packet_count++;
    fetching->checksum += bytes_hash(packet);
    return inbox_add(&fetching->shuffle->inbox, packet, error);
}

// Of each bucket, the packets after those that are skipped, until they pass `most_bytes`.
static bool fetch(Fetching *fetching, BucketRange range, size_t skipped_count, size_t most_bytes) {
    const Cutter *cutter = fetching->cutter;
    Buffer *body = buffer_create(cutter->arena);
    size_t numbers[] = {range.stage, range.first, range.end, skipped_count, most_bytes};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        message_add_number(body, numbers[i]);
    return application_ask(cutter->application, cutter->request.context,
                           (Message){MESSAGE_FETCH, buffer_bytes(body)},
                           (ReplyTaker){fetching, take_packet}, cutter->error);
}

static bool fetch_in_slices(Fetching *fetching, size_t bucket) {
    const Shuffle *shuffle = fetching->shuffle;
    size_t first = fetching->packet_count;
    size_t end = first + shuffle->receipts.items[bucket].packet_count;
    for (size_t before = SIZE_MAX;
         fetching->packet_count < end && fetching->packet_count != before;) {
        before = fetching->packet_count;
        if (!fetch(fetching, (BucketRange){shuffle->number, bucket, bucket + 1}, before - first,
                   FETCH_BYTES))
            return false;
    }
    return true;
}

// The driver's JVM holds each request's rows, so a large result comes a part at a time.
static bool fetch_by_task(Fetching *fetching) {
    ReceiptList receipts = fetching->shuffle->receipts;
    for (size_t first = 0, end = 0; first < receipts.count; first = end) {
        size_t size_bytes = receipts.items[end++].size_bytes;
        while (end < receipts.count && size_bytes + receipts.items[end].size_bytes <= FETCH_BYTES)
            size_bytes += receipts.items[end++].size_bytes;
        if (!(size_bytes > FETCH_BYTES
                  ? fetch_in_slices(fetching, first)
                  : !size_bytes ||
                        fetch(fetching, (BucketRange){fetching->shuffle->number, first, end}, 0,
                              INT32_MAX)))
            return false;
    }
    return true;
}

bool cluster_fetch(Cutter *cutter, Shuffle *shuffle) {
    if (shuffle->is_in_hand || cutter->request.only_explains)
        return shuffle->is_in_hand = true;
    Fetching fetching = {cutter, shuffle, 0, 0};
    BucketRange all = {shuffle->number, 0, shuffle->route.bucket_count};
    if (!(shuffle->route.kind == ROUTE_BY_TASK ? fetch_by_task(&fetching)
                                               : fetch(&fetching, all, 0, INT32_MAX)))
        return false;
    FOR_EACH (receipt, shuffle->receipts)
        fetching.checksum -= receipt->checksum;
    shuffle->is_in_hand = true;
    if (!fetching.checksum)
        return true;
    error_format(cutter->error,
                 "Spark lost rows of stage %zu, which came out otherwise when they "
                 "were made again",
                 shuffle->number);
    return error_hint(cutter->error, "run the statement again.");
}
