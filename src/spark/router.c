#include "spark/router.h"

#include "spark/packet.h"
#include "spark/ranges.h"

enum {
    PACKET_BYTES = 1 << 20,       // a bucket is sent when it has this many, or a batch's rows
    MOST_PACKET_BYTES = 64 << 20, // unless it has only one row
    MOST_HELD_BYTES = 128 << 20,
};

// So that the rows of one bucket do not crowd into one part of a hash table.
#define BUCKET_SEED UINT64_C(0x6275636B65747321)

typedef struct Bucket {
    Arena *arena;
    Column **columns; // NULL while it is empty
    size_t row_count;
    uint32_t batch_rows; // how many of the batch's rows it gets
    uint32_t next;       // while they are sorted, where the next one goes
} Bucket;

struct Router {
    const Route *route;
    PartFinder parts;
    PacketTaker taker;
    Receipt *receipt;
    Arena *arena;
    Bucket *buckets; // by task, only the task's own
    size_t bucket_count;
    size_t held_bytes;
    Buffer *packet;
    Bounds *bounds;
    Sampler *sampler;
};

Router *router_create(const Query *query, const Route *route, PartFinder parts, PacketTaker taker,
                      Receipt *receipt, Arena *arena) {
    size_t count = route->kind == ROUTE_BY_TASK ? 1 : route->bucket_count;
    Router *router =
        ARENA_MAKE(arena, Router, route, parts, taker, receipt, arena,
                   ARENA_ARRAY(arena, Bucket, count), count, .packet = buffer_create(arena));
    if (route->kind == ROUTE_BY_RANGE)
        router->bounds = bounds_read(query, route->order, route->bounds, arena);
    else if (route->order.count)
        router->sampler = sampler_create(query, route->order, arena);
    return router;
}

static bool send_rows(Router *router, size_t number, size_t first, size_t count, Error *error) {
    const Bucket *bucket = &router->buckets[number];
    Receipt *receipt = router->receipt;
    size_t column_count = router->route->column_count;
    const Column **columns = ARENA_ARRAY(bucket->arena, const Column *, column_count);
    uint32_t indexes[BATCH_ROWS];
    for (size_t i = 0; first && i < count; i++)
        indexes[i] = (uint32_t)(first + i);
    for (size_t i = 0; i < column_count; i++)
        columns[i] = column_gather(bucket->arena, bucket->columns[i],
                                   (Selection){first ? indexes : NULL, count});
    PacketHeader header = {router->route->kind == ROUTE_BY_TASK ? receipt->task : number,
                           receipt->task, count};
    router->packet->length = 0;
    packet_write(router->packet, header, columns, column_count, bucket->arena);
    Bytes packet = buffer_bytes(router->packet);
    if (packet.length > MOST_PACKET_BYTES && count > 1)
        return send_rows(router, number, first, count / 2, error) &&
               send_rows(router, number, first + count / 2, count - count / 2, error);
    receipt->row_count += count;
    receipt->size_bytes += packet.length;
    receipt->packet_count++;
    receipt->checksum += bytes_hash(packet);
    return router->taker.take(router->taker.owner, packet, error);
}

static bool send_bucket(Router *router, size_t number, Error *error) {
    Bucket *bucket = &router->buckets[number];
    if (!bucket->row_count)
        return true;
    router->held_bytes -= arena_size(bucket->arena);
    bool is_sent = send_rows(router, number, 0, bucket->row_count, error);
    arena_reset(bucket->arena);
    bucket->columns = NULL;
    bucket->row_count = 0;
    return is_sent;
}

static bool send_all(Router *router, Error *error) {
    for (size_t number = 0; number < router->bucket_count; number++) {
        if (!send_bucket(router, number, error))
            return false;
    }
    return true;
}

static bool add_to_bucket(Router *router, size_t number, const Batch *batch, Selection rows,
                          Error *error) {
    Bucket *bucket = &router->buckets[number];
    size_t column_count = router->route->column_count;
    if (bucket->row_count + rows.count > BATCH_ROWS && !send_bucket(router, number, error))
        return false;
    if (!bucket->arena)
        bucket->arena = arena_create_child(router->arena);
    size_t size_before = bucket->columns ? arena_size(bucket->arena) : 0;
    if (!bucket->columns) {
        bucket->columns = ARENA_ARRAY(bucket->arena, Column *, column_count);
        for (size_t i = 0; i < column_count; i++)
            bucket->columns[i] = column_create(bucket->arena, batch->columns[i]->type, 0);
    }
    for (size_t i = 0; i < column_count; i++)
        column_append(bucket->columns[i], batch->columns[i], rows);
    bucket->row_count += rows.count;
    router->held_bytes += arena_size(bucket->arena) - size_before;
    return arena_size(bucket->arena) < PACKET_BYTES || send_bucket(router, number, error);
}

static void find_by_hash(const Router *router, const Batch *keys, uint32_t *numbers) {
    uint64_t hashes[BATCH_ROWS];
    for (size_t row = 0; row < keys->row_count; row++)
        hashes[row] = BUCKET_SEED;
    for (size_t i = 0; i < keys->column_count; i++)
        hash_column(keys->columns[i], keys->row_count, hashes);
    for (size_t row = 0; row < keys->row_count; row++) {
        numbers[row] = (uint32_t)((UInt128)hashes[row] * router->bucket_count >> 64);
        sketch_add(&router->receipt->keys, hashes[row]);
    }
}

// A counting sort gives each bucket its rows in one call, in their order.
static bool deal(Router *router, const Batch *batch, const uint32_t *numbers, Error *error) {
    uint32_t touched[BATCH_ROWS];
    uint32_t sorted[BATCH_ROWS];
    size_t touched_count = 0;
    for (size_t row = 0; row < batch->row_count; row++) {
        if (!router->buckets[numbers[row]].batch_rows++)
            touched[touched_count++] = numbers[row];
    }
    for (uint32_t i = 0, first = 0; i < touched_count; i++) {
        router->buckets[touched[i]].next = first;
        first += router->buckets[touched[i]].batch_rows;
    }
    for (uint32_t row = 0; row < batch->row_count; row++)
        sorted[router->buckets[numbers[row]].next++] = row;
    for (size_t i = 0; i < touched_count; i++) {
        Bucket *bucket = &router->buckets[touched[i]];
        Selection rows = {sorted + bucket->next - bucket->batch_rows, bucket->batch_rows};
        bucket->batch_rows = 0;
        if (!add_to_bucket(router, touched[i], batch, rows, error))
            return false;
    }
    return router->held_bytes < MOST_HELD_BYTES || send_all(router, error);
}

bool router_add(Router *router, const Batch *batch, Error *error) {
    const Route *route = router->route;
    Batch keys = {batch->row_count, batch->column_count - route->column_count,
                  batch->columns + route->column_count};
    uint32_t numbers[BATCH_ROWS];
    if (router->sampler)
        sampler_add(router->sampler, &keys);
    if (route->kind == ROUTE_BY_TASK)
        return add_to_bucket(router, 0, batch, (Selection){.count = batch->row_count}, error);
    if (route->kind == ROUTE_BY_HASH)
        find_by_hash(router, &keys, numbers);
    else if (route->kind == ROUTE_BY_RANGE)
        bounds_find(router->bounds, &keys, numbers);
    else
        router->parts.methods->find_parts(router->parts.writer, &keys, numbers);
    return deal(router, batch, numbers, error);
}

bool router_finish(Router *router, Error *error) {
    if (router->sampler)
        router->receipt->sample = sampler_finish(router->sampler);
    return send_all(router, error);
}
