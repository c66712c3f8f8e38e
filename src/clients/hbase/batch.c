#include "clients/hbase/batch.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "clients/hbase/regions.h"

#include <stdlib.h>

enum {
    MUTATION_IS_PUT = 2,
    MUTATION_IS_DELETE = 3,
    DURABILITY_SKIP_LOG = 1,
};

typedef struct Routed {
    Region *region;
    BatchEntry *entry;
    bool was_in_doubt; // before this round
} Routed;

// Entries that go to a region as one action.
typedef struct Group {
    Routed *first;
    size_t count;
} Group;

typedef struct Parcel {
    LIST(Group) groups;
    size_t byte_count;
    PendingCall call;
} Parcel;

// One attempt at all the entries that are not done.
typedef struct Round {
    Arena *arena;
    bool is_started;
    LIST(Parcel) parcels;
    Buffer *message;
    Buffer *cells;
    Buffer *frame;
    size_t done_count;
    bool has_failed;
    Failure failure; // the gravest so far
    Error error;
} Round;

static void note_failure(Round *round, Region *region, const Failure *failure) {
    if (region && failure->remedy != REMEDY_SEND_AGAIN)
        atomic_store(&region->is_stale, true);
    if (round->has_failed &&
        (round->failure.remedy == REMEDY_NONE || failure->remedy != REMEDY_NONE))
        return;
    round->has_failed = true;
    round->failure = *failure;
    round->error = *failure->error;
}

// A put and a delete are two actions, which only a group of their own makes one.
static bool is_mixed(const BatchEntry *entry) {
    return entry->change.puts.count && entry->change.deletes.count;
}

static int compare_addresses(const void *left, const void *right) {
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

// A region's entries stay in their order.
static int compare_routes(const void *left_route, const void *right_route) {
    const Routed *left = left_route;
    const Routed *right = right_route;
    if (left->region->server != right->region->server)
        return compare_addresses(left->region->server, right->region->server);
    return left->region != right->region ? compare_addresses(left->region, right->region)
                                         : compare_addresses(left->entry, right->entry);
}

static bool holds(const Region *region, Bytes row) {
    return region && bytes_compare(region->keys.start, row) <= 0 &&
           key_is_before(row, region->keys.stop);
}

static bool pack_parcels(HBaseBatch *batch, Failure *failure) {
    Round *round = batch->round;
    LIST(Routed) routes = {0};
    Region *region = NULL;
    FOR_EACH (entry, batch->entries) {
        if (entry->is_done)
            continue;
        if (!holds(region, entry->change.row))
            region = hbase_try_locate(batch->client, entry->change.row, failure);
        if (!region)
            return false;
        LIST_PUSH(round->arena, routes, {region, entry, entry->is_in_doubt});
    }
    if (routes.count)
        qsort(routes.items, routes.count, sizeof(Routed), compare_routes);
    FOR_EACH (route, routes) {
        if (route == routes.items || route[-1].region->server != route->region->server)
            LIST_PUSH(round->arena, round->parcels, {.call.server = route->region->server});
        Parcel *parcel = &LIST_LAST(round->parcels);
        if (!parcel->groups.count || route[-1].region != route->region || is_mixed(route->entry) ||
            is_mixed(route[-1].entry))
            LIST_PUSH(round->arena, parcel->groups, {route, 0});
        LIST_LAST(parcel->groups).count++;
    }
    return true;
}

static size_t open_action(Buffer *message, size_t index) {
    size_t action = protobuf_open(message, REGION_ACTION_ACTION);
    protobuf_put_number(message, ACTION_INDEX, index);
    return action;
}

static void put_mutation(const HBaseBatch *batch, const RowChange *change, int type, size_t index) {
    Buffer *message = batch->round->message;
    Cells cells = type == MUTATION_IS_PUT ? change->puts : change->deletes;
    size_t action = open_action(message, index);
    size_t mutation = protobuf_open(message, ACTION_MUTATION);
    protobuf_put_bytes(message, MUTATION_ROW, change->row);
    protobuf_put_number(message, MUTATION_TYPE, (uint64_t)type);
    if (cells.count)
        protobuf_put_number(message, MUTATION_CELL_COUNT, cells.count);
    else
        protobuf_put_number(message, MUTATION_TIMESTAMP, (uint64_t)change->timestamp);
    if (batch->skips_log)
        protobuf_put_number(message, MUTATION_DURABILITY, DURABILITY_SKIP_LOG);
    protobuf_close(message, mutation);
    protobuf_close(message, action);
    buffer_append(batch->round->cells, cells.bytes);
}

static void put_entry(const HBaseBatch *batch, const RowChange *change, size_t index) {
    Buffer *message = batch->round->message;
    if (batch->query) {
        size_t action = open_action(message, index);
        query_put_get(message, ACTION_GET, batch->query, change->row);
        protobuf_close(message, action);
        return;
    }
    if (change->deletes.count || !change->puts.count)
        put_mutation(batch, change, MUTATION_IS_DELETE, index);
    if (change->puts.count)
        put_mutation(batch, change, MUTATION_IS_PUT, index);
}

static void put_group(const HBaseBatch *batch, const Group *group) {
    Buffer *message = batch->round->message;
    size_t region_action = protobuf_open(message, MULTI_REGION_ACTION);
    hbase_count_region(batch->client, group->first->region);
    query_put_region(message, group->first->region->name);
    if (is_mixed(group->first->entry))
        protobuf_put_number(message, REGION_ACTION_IS_ATOMIC, true);
    for (size_t i = 0; i < group->count; i++)
        put_entry(batch, &group->first[i].entry->change, i);
    protobuf_close(message, region_action);
}

static void set_doubt(const Parcel *parcel, bool is_unanswered) {
    FOR_EACH (group, parcel->groups) {
        for (Routed *route = group->first; route < group->first + group->count; route++)
            route->entry->is_in_doubt = is_unanswered || route->was_in_doubt;
    }
}

static void fail_parcel(Round *round, const Parcel *parcel, const Failure *failure) {
    FOR_EACH (group, parcel->groups)
        note_failure(round, group->first->region, failure);
}

static void send_parcel(HBaseBatch *batch, Parcel *parcel, Failure *failure) {
    Round *round = batch->round;
    round->message->length = round->cells->length = 0;
    FOR_EACH (group, parcel->groups)
        put_group(batch, group);
    parcel->byte_count = round->message->length + round->cells->length;
    Request request = {.method = "Multi",
                       .message = buffer_bytes(round->message),
                       .cells = buffer_bytes(round->cells)};
    if (hbase_send(batch->client, parcel->call.server, request, &parcel->call, failure))
        set_doubt(parcel, true);
    else
        fail_parcel(round, parcel, failure);
}

static void end_round(void *self) {
    Round *round = self;
    FOR_EACH (parcel, round->parcels)
        hbase_abandon(&parcel->call);
    arena_reset(round->arena);
    round->parcels = (__typeof__(round->parcels)){0};
    round->is_started = round->has_failed = false;
    round->done_count = 0;
}

void hbase_batch_start(HBaseBatch *batch) {
    Round *round = batch->round;
    Error error;
    Failure failure = {.error = &error};
    end_round(round);
    round->is_started = true;
    if (!pack_parcels(batch, &failure))
        note_failure(round, NULL, &failure);
    FOR_EACH (parcel, round->parcels)
        send_parcel(batch, parcel, &failure);
}

static bool is_refusal(Round *round, const Group *group, Bytes exception, Failure *failure) {
    if (!exception.data)
        return false;
    Region *region = group->first->region;
    failure_of_exception(failure, &region->server->address, protobuf_bytes(exception, PAIR_NAME),
                         protobuf_bytes(exception, PAIR_VALUE), false);
    note_failure(round, region, failure);
    return true;
}

static void mark_done(HBaseBatch *batch, BatchEntry *entry, Bytes result) {
    batch->round->done_count += !entry->is_done;
    entry->is_done = true;
    if (result.length)
        entry->result = arena_copy_bytes(batch->arena, result);
}

static void read_group(HBaseBatch *batch, const Group *group, Bytes results, WireReader *cells,
                       Failure *failure) {
    Round *round = batch->round;
    bool is_atomic = is_mixed(group->first->entry);
    bool is_refused =
        is_refusal(round, group, protobuf_bytes(results, REGION_RESULT_EXCEPTION), failure);
    WireReader outcomes = {.bytes = results};
    for (ProtobufField outcome; protobuf_next_of(&outcomes, REGION_RESULT_OUTCOME, &outcome);) {
        Bytes result = protobuf_bytes(outcome.bytes, OUTCOME_RESULT);
        Bytes row = cells_take(cells, protobuf_number(result, RESULT_CELL_COUNT, 0));
        size_t index = protobuf_number(outcome.bytes, OUTCOME_INDEX, 0);
        if (is_refusal(round, group, protobuf_bytes(outcome.bytes, OUTCOME_EXCEPTION), failure))
            is_refused = true;
        else if (!is_atomic && index < group->count && !cells->failed)
            mark_done(batch, group->first[index].entry, row);
    }
    if (is_atomic && !is_refused)
        mark_done(batch, group->first->entry, (Bytes){0});
}

static void receive_parcel(HBaseBatch *batch, Parcel *parcel) {
    Round *round = batch->round;
    Error error;
    Failure failure = {.error = &error};
    Reply reply;
    if (!hbase_receive(batch->client, &parcel->call, round->frame, &reply, &failure)) {
        set_doubt(parcel, failure.remedy != REMEDY_SEND_AGAIN);
        fail_parcel(round, parcel, &failure);
        return;
    }
    set_doubt(parcel, false);
    WireReader results = {.bytes = reply.message};
    WireReader cells = {.bytes = reply.cells};
    FOR_EACH (group, parcel->groups) {
        ProtobufField result;
        if (protobuf_next_of(&results, MULTI_RESPONSE_REGION_RESULT, &result))
            read_group(batch, group, result.bytes, &cells, &failure);
    }
    if (!hbase_account(batch->client, parcel->byte_count + round->frame->length, &failure))
        note_failure(round, NULL, &failure);
}

static bool finish_round(HBaseBatch *batch, Failure *failure) {
    Round *round = batch->round;
    if (!round->is_started)
        hbase_batch_start(batch);
    round->is_started = false;
    FOR_EACH (parcel, round->parcels) {
        if (parcel->call.channel)
            receive_parcel(batch, parcel);
    }
    if (round->has_failed) {
        *failure->error = round->error;
        round->failure.error = failure->error;
        *failure = round->failure;
        return false;
    }
    FOR_EACH (entry, batch->entries) {
        if (!entry->is_done)
            return failure_of_bad_reply(failure, &round->parcels.items[0].call.server->address);
    }
    return true;
}

bool hbase_batch_finish(HBaseBatch *batch, Error *error) {
    Failure failure = {.error = error};
    Retry retry = hbase_retry_start(batch->client);
    while (!finish_round(batch, &failure)) {
        if (batch->round->done_count)
            retry = hbase_retry_start(batch->client);
        if (!hbase_recover(batch->client, &retry, NULL, &failure))
            return false;
    }
    return true;
}

void hbase_batch_add(HBaseBatch *batch, RowChange change) {
    Bytes *parts[] = {&change.row, &change.puts.bytes, &change.deletes.bytes};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i]->length)
            *parts[i] = arena_copy_bytes(batch->arena, *parts[i]);
        batch->byte_count += parts[i]->length;
    }
    LIST_PUSH(batch->arena, batch->entries, {.change = change});
}

void hbase_batch_clear(HBaseBatch *batch) {
    end_round(batch->round);
    arena_reset(batch->arena);
    batch->entries = (__typeof__(batch->entries)){0};
    batch->byte_count = 0;
}

HBaseBatch *hbase_batch_create(HBaseClient *client, const HBaseQuery *query, Arena *arena) {
    Round *round = ARENA_MAKE(arena, Round, .arena = arena_create_child(arena),
                              .message = buffer_create(arena), .cells = buffer_create(arena),
                              .frame = buffer_create(arena));
    arena_on_release(arena, end_round, round);
    return ARENA_MAKE(arena, HBaseBatch, .client = client, .query = query,
                      .arena = arena_create_child(arena), .round = round);
}
