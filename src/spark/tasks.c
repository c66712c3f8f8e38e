// Divides a fragment's work into tasks.
#include "algebra/serialize.h"
#include "spark/cutter.h"

enum {
    // A task gets at least this fraction of what it may, if there is that much.
    LEAST_TASK_FRACTION = 64,
    // A shuffled byte is of a column that is used, and is held in memory, so it counts for more.
    SHUFFLED_BYTE_WEIGHT = 8,
    TASKS_PER_SLOT = 4, // for a store, whose splits have no known size
};

static size_t divide_up(uint64_t number, uint64_t divisor) {
    return (number + divisor - 1) / divisor;
}

// Whole waves of tasks keep every slot busy to the end.
static size_t count_tasks(const Cutter *cutter, uint64_t size_bytes) {
    size_t waves = divide_up(divide_up(size_bytes, cutter->task_bytes), cutter->slot_count);
    return min_size(waves * cutter->slot_count,
                    divide_up(size_bytes, divide_up(cutter->task_bytes, LEAST_TASK_FRACTION)));
}

static size_t count_pieces(const Cutter *cutter, const Share *share) {
    return share->scan ? share->scan->scan->splits.count
                       : cutter_shuffle(cutter, share->stages.items[0])->route.bucket_count;
}

static size_t count_share_tasks(const Cutter *cutter, const Share *share) {
    if (share->scan)
        return share->scan->scan->stored_bytes
                   ? count_tasks(cutter, share->scan->scan->stored_bytes)
                   : cutter->slot_count * TASKS_PER_SLOT;
    uint64_t size_bytes = 0;
    FOR_EACH (stage, share->stages)
        size_bytes += cutter_shuffle(cutter, *stage)->size_bytes;
    return count_tasks(cutter, size_bytes * SHUFFLED_BYTE_WEIGHT);
}

static bool enclose(Cutter *cutter, BucketRange range, EnclosureList *enclosures) {
    const Inbox *inbox = &cutter_shuffle(cutter, range.stage)->inbox;
    Enclosure enclosure = {.stage = range.stage};
    FOR_EACH (packet, inbox->packets) {
        Bytes bytes;
        if (packet->header.bucket < range.first || packet->header.bucket >= range.end)
            continue;
        if (!inbox_read(inbox, packet, buffer_create(cutter->arena), &bytes, cutter->error))
            return false;
        LIST_PUSH(cutter->arena, enclosure.packets, bytes);
    }
    LIST_PUSH(cutter->arena, *enclosures, enclosure);
    return true;
}

static bool assign_buckets(Cutter *cutter, const Share *share, size_t first, size_t end,
                           PlannedTask *planned) {
    FOR_EACH (stage, share->stages) {
        BucketRange range = {*stage, first, end};
        if (cutter_shuffle(cutter, *stage)->is_in_spark)
            LIST_PUSH(cutter->arena, planned->inputs, range);
        else if (!enclose(cutter, range, &planned->task.enclosures))
            return false;
    }
    return true;
}

static bool add_tasks(Cutter *cutter, const Share *share, LeafList leaves, size_t most_tasks,
                      TaskList *tasks) {
    size_t piece_count = count_pieces(cutter, share);
    size_t count = min_size(min_size(count_share_tasks(cutter, share), most_tasks), piece_count);
    size_t leaf = 0;
    while (leaf < leaves.count && leaves.items[leaf] != share->scan)
        leaf++;
    for (size_t i = 0; i < count; i++) {
        size_t first = piece_count * i / count;
        size_t end = piece_count * (i + 1) / count;
        PlannedTask planned = {.task = {tasks->count, leaf, .whole_split_count = piece_count}};
        if (share->scan)
            planned.task.splits =
                (BytesList){share->scan->scan->splits.items + first, end - first, 0};
        if (!assign_buckets(cutter, share, first, end, &planned))
            return false;
        LIST_PUSH(cutter->arena, *tasks, planned);
    }
    return true;
}

static bool add_whole_inputs(Cutter *cutter, const Fragment *fragment, LeafList leaves, Job *job,
                             TaskList tasks) {
    bool *is_given = ARENA_ARRAY(cutter->arena, bool, cutter->shuffles.count + 1);
    FOR_EACH (share, fragment->shares) {
        FOR_EACH (stage, share->stages)
            is_given[*stage] = true;
    }
    FOR_EACH (leaf, leaves) {
        if ((*leaf)->kind != PLAN_RECEIVE || is_given[(*leaf)->stage])
            continue;
        const Shuffle *shuffle = cutter_shuffle(cutter, (*leaf)->stage);
        BucketRange all = {shuffle->number, 0, shuffle->route.bucket_count};
        is_given[shuffle->number] = true;
        if (shuffle->is_in_hand && !enclose(cutter, all, &job->enclosures))
            return false;
        for (size_t i = 0; !shuffle->is_in_hand && i < tasks.count; i++)
            LIST_PUSH(cutter->arena, tasks.items[i].inputs, all);
    }
    return true;
}

// Tasks that share a rate all run at once, so that each can have an equal part of it.
bool plan_tasks(Cutter *cutter, const Fragment *fragment, Job *job, TaskList *tasks) {
    LeafList leaves = plan_leaves(cutter->arena, fragment->plan);
    bool is_paced = job->route.kind == ROUTE_TO_WRITER && job->write.spreading.is_paced;
    FOR_EACH (share, fragment->shares)
        is_paced |= share->scan && share->scan->scan->is_paced;
    FOR_EACH (share, fragment->shares) {
        size_t most =
            is_paced ? max_size(cutter->slot_count / fragment->shares.count, 1) : SIZE_MAX;
        if (!add_tasks(cutter, share, leaves, most, tasks))
            return false;
    }
    if (!tasks->count)
        LIST_PUSH(cutter->arena, *tasks, {0});
    job->peer_count = tasks->count - 1;
    return add_whole_inputs(cutter, fragment, leaves, job, *tasks);
}

Bytes pack_query(const Cutter *cutter, const Fragment *fragment, const Query *query) {
    Buffer *bytes = buffer_create(cutter->arena);
    size_t *counts = ARENA_ARRAY(cutter->arena, size_t, fragment->shares.count);
    for (size_t i = 0; i < fragment->shares.count; i++) {
        Plan *scan = fragment->shares.items[i].scan;
        counts[i] = scan ? scan->scan->splits.count : 0;
        if (scan)
            scan->scan->splits.count = 0;
    }
    query_serialize(query, bytes);
    for (size_t i = 0; i < fragment->shares.count; i++) {
        if (fragment->shares.items[i].scan)
            fragment->shares.items[i].scan->scan->splits.count = counts[i];
    }
    return buffer_bytes(bytes);
}
