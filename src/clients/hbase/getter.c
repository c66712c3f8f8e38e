#include "clients/hbase/getter.h"

#include "clients/hbase/batch.h"

// A server works through one batch on one thread.
enum {
    MOST_BATCHES = 4,
    FEWEST_KEYS = 64,
    MOST_KEYS = 1024,
};

struct HBaseGetter {
    HBaseClient *client;
    const HBaseQuery *query;
    Arena *arena;
    KeyRangeList keys; // that are not yet in a batch
    size_t batch_size;
    // A ring. The batches from `given_count` up to `sent_count` are under way.
    HBaseBatch *batches[MOST_BATCHES];
    size_t sent_count;
    size_t given_count;
};

HBaseGetter *hbase_getter_create(HBaseClient *client, const HBaseQuery *query, Arena *arena) {
    return ARENA_MAKE(arena, HBaseGetter, client, query, .arena = arena_create_child(arena));
}

void hbase_getter_start(HBaseGetter *getter, KeyRangeList keys) {
    for (; getter->given_count < getter->sent_count; getter->given_count++)
        hbase_batch_clear(getter->batches[getter->given_count % MOST_BATCHES]);
    getter->keys = keys;
    getter->batch_size = min_size(max_size(keys.count / MOST_BATCHES + 1, FEWEST_KEYS), MOST_KEYS);
}

static void send_batch(HBaseGetter *getter) {
    HBaseBatch **batch = &getter->batches[getter->sent_count++ % MOST_BATCHES];
    if (!*batch)
        *batch = hbase_batch_create(getter->client, getter->query, getter->arena);
    hbase_batch_clear(*batch);
    size_t count = min_size(getter->batch_size, getter->keys.count);
    for (size_t i = 0; i < count; i++)
        hbase_batch_add(*batch, (RowChange){.row = getter->keys.items[i].start});
    getter->keys.items += count;
    getter->keys.count -= count;
    hbase_batch_start(*batch);
}

bool hbase_getter_next(HBaseGetter *getter, BytesList *rows, Error *error) {
    const HBaseConfig *config = &getter->client->config;
    size_t most =
        config->bytes_per_second ? 1 : min_size(MOST_BATCHES, (size_t)config->scanners_per_server);
    *rows = (BytesList){0};
    while (!rows->count && (getter->keys.count || getter->given_count < getter->sent_count)) {
        while (getter->keys.count && getter->sent_count - getter->given_count < most)
            send_batch(getter);
        HBaseBatch *batch = getter->batches[getter->given_count++ % MOST_BATCHES];
        if (!hbase_batch_finish(batch, error))
            return false;
        FOR_EACH (entry, batch->entries) {
            if (entry->result.length)
                LIST_PUSH(batch->arena, *rows, entry->result);
        }
    }
    return true;
}
