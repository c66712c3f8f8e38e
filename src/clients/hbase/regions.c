#include "clients/hbase/regions.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "clients/hbase/query.h"
#include "clients/hbase/zookeeper.h"

enum {
    // The parent of a split stays in hbase:meta for a while, and may stand in the way.
    ROWS_BEHIND = 4,
    ROWS_AHEAD = 256,
    TABLE_DISABLED = 1,
};

// In order of their keys, and never overlapping. There may be gaps.
typedef LIST(Region *) RegionList;

// The functions from here to locate_by_node need the cluster's lock.

static RegionList *cached_regions(const HBaseClient *client) {
    Cluster *cluster = client->cluster;
    RegionList *regions = map_get(&cluster->regions_by_table, bytes_of(client->table));
    if (!regions) {
        regions = ARENA_NEW(cluster->arena, RegionList);
        map_put(cluster->arena, &cluster->regions_by_table, bytes_of(client->table), regions);
    }
    return regions;
}

// The place of the first region that ends after the key.
static size_t place_of(const RegionList *regions, Bytes key) {
    size_t low = 0;
    size_t high = regions->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (key_is_before(key, regions->items[middle]->keys.stop))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Gives back `known` if it is the same, so that retries take no memory.
static Region *renew(Cluster *cluster, Region *known, Bytes name, KeyRange keys,
                     const Address *address) {
    Server *server = cluster_server(cluster, address);
    Arena *arena = cluster->arena;
    if (!known || known->server != server || !bytes_equal(known->name, name))
        return ARENA_MAKE(
            arena, Region, .name = arena_copy_bytes(arena, name), .server = server,
            .keys = {arena_copy_bytes(arena, keys.start), arena_copy_bytes(arena, keys.stop)});
    atomic_store(&known->is_stale, false);
    return known;
}

// It takes the place of those that it overlaps.
static void remember(const HBaseClient *client, Bytes name, KeyRange keys, const Address *address) {
    RegionList *regions = cached_regions(client);
    size_t first = place_of(regions, keys.start);
    size_t end = first;
    while (end < regions->count && key_is_before(regions->items[end]->keys.start, keys.stop))
        end++;
    Region *region =
        renew(client->cluster, end > first ? regions->items[first] : NULL, name, keys, address);
    size_t later_count = regions->count - end;
    LIST_PUSH(client->cluster->arena, *regions, NULL);
    memmove(regions->items + first + 1, regions->items + end, later_count * sizeof(Region *));
    regions->items[first] = region;
    regions->count = first + 1 + later_count;
}

static Region *locate_by_node(HBaseClient *client, Region **known, const char *node,
                              Failure *failure) {
    Cluster *cluster = client->cluster;
    pthread_mutex_lock(&cluster->lock);
    Region *region = *known;
    pthread_mutex_unlock(&cluster->lock);
    if (region && !atomic_load(&region->is_stale))
        return region;
    Address address;
    if (!zookeeper_find_server(client->context, &client->config, node, &address, failure))
        return NULL;
    pthread_mutex_lock(&cluster->lock);
    region = *known = renew(cluster, region, bytes_of("hbase:meta,,1"), (KeyRange){0}, &address);
    pthread_mutex_unlock(&cluster->lock);
    return region;
}

Region *hbase_try_locate_master(HBaseClient *client, Failure *failure) {
    return locate_by_node(client, &client->cluster->master, "master", failure);
}

// Gives a stale one too.
static Region *find_cached(const HBaseClient *client, Bytes key) {
    pthread_mutex_lock(&client->cluster->lock);
    const RegionList *regions = cached_regions(client);
    size_t place = place_of(regions, key);
    Region *region = place < regions->count ? regions->items[place] : NULL;
    pthread_mutex_unlock(&client->cluster->lock);
    return region && bytes_compare(region->keys.start, key) <= 0 ? region : NULL;
}

Region *hbase_try_locate_meta(HBaseClient *client, Failure *failure) {
    return locate_by_node(client, &client->cluster->meta, "meta-region-server", failure);
}

// Reads a few rows of one family of hbase:meta, in a single call.
static bool read_meta(HBaseClient *client, const char *family, HBaseQuery query, KeyRange range,
                      size_t row_count, Arena *arena, BytesList *rows, Failure *failure) {
    Region *meta = hbase_try_locate_meta(client, failure);
    if (!meta)
        return false;
    LIST_PUSH(arena, query.columns, {.family = bytes_of(family)});
    query.caches_blocks = true;
    Buffer *message = buffer_create(arena);
    query_put_region(message, meta->name);
    query_put_scan(message, SCAN_REQUEST_SCAN, &query, (KeyRangeList){&range, 1, 0}, 0);
    protobuf_put_number(message, SCAN_REQUEST_ROWS, row_count);
    protobuf_put_number(message, SCAN_REQUEST_CLOSES, true);
    Request request = {.method = "Scan", .message = buffer_bytes(message)};
    Reply reply;
    if (!hbase_call(client, meta->server, request, buffer_create(arena), &reply, failure)) {
        atomic_store(&meta->is_stale, true);
        return false;
    }
    WireReader fields = {.bytes = reply.message};
    WireReader cells = {.bytes = reply.cells};
    for (ProtobufField count; protobuf_next_of(&fields, SCAN_RESPONSE_CELL_COUNT, &count);)
        LIST_PUSH(arena, *rows, cells_take(&cells, count.value));
    return !cells.failed || failure_of_bad_reply(failure, &meta->server->address);
}

static Bytes value_of(Bytes row, const char *qualifier) {
    for (Cell cell; cells_next(&row, &cell);) {
        if (bytes_equal(cell.qualifier, bytes_of(qualifier)))
            return cell.value;
    }
    return bytes_of("");
}

static void remember_row(const HBaseClient *client, Bytes row) {
    Bytes info = value_of(row, "regioninfo");
    Address address;
    if (!bytes_start_with(info, bytes_of("PBUF")) ||
        !address_parse(value_of(row, "server"), 0, &address, &(Error){0}))
        return;
    info = bytes_after(info, strlen("PBUF"));
    if (protobuf_number(info, REGION_INFO_IS_OFFLINE, false) ||
        protobuf_number(info, REGION_INFO_IS_SPLIT, false))
        return;
    KeyRange keys = {protobuf_bytes(info, REGION_INFO_START),
                     protobuf_bytes(info, REGION_INFO_END)};
    pthread_mutex_lock(&client->cluster->lock);
    remember(client, cells_row(row), keys, &address);
    pthread_mutex_unlock(&client->cluster->lock);
}

// A region's row is "table,start key,time of creation". This one comes after all with that start.
static Bytes meta_key(const HBaseClient *client, Bytes key, Arena *arena) {
    static const char latest[] = ",99999999999999";
    Buffer *row = buffer_create(arena);
    buffer_format(row, "%s,", client->table);
    size_t room = HBASE_MAX_KEY_BYTES - row->length - strlen(latest);
    buffer_append(row, (Bytes){key.data, min_size(key.length, room)});
    buffer_append_text(row, latest);
    return buffer_bytes(row);
}

// Looks back from the key for its region, and then ahead, since a scan will want those next.
static bool learn_regions(HBaseClient *client, Bytes key, Arena *arena, Failure *failure) {
    Bytes here = meta_key(client, key, arena);
    KeyRange behind = {bytes_of(arena_format(arena, "%s,,", client->table)), here};
    KeyRange ahead = {here, bytes_of(arena_format(arena, "%s ,,", client->table))};
    BytesList rows = {0};
    if (!read_meta(client, "info", (HBaseQuery){.is_reversed = true}, behind, ROWS_BEHIND, arena,
                   &rows, failure))
        return false;
    if (!rows.count) {
        error_format(failure->error, "HBase has no table \"%s\"", client->table);
        return failure_set(failure, REMEDY_NONE);
    }
    for (size_t i = rows.count; i-- > 0;)
        remember_row(client, rows.items[i]);
    const Region *found = find_cached(client, key);
    if (!found || !found->keys.stop.length)
        return true;
    rows.count = 0;
    if (!read_meta(client, "info", (HBaseQuery){0}, ahead, ROWS_AHEAD, arena, &rows, failure))
        return false;
    FOR_EACH (row, rows)
        remember_row(client, *row);
    return true;
}

// The regions of a disabled table look as if they were on their way somewhere.
static bool check_enabled(HBaseClient *client, Arena *arena, Failure *failure) {
    KeyRange range = {bytes_of(client->table), key_successor(arena, bytes_of(client->table))};
    BytesList rows = {0};
    if (!read_meta(client, "table", (HBaseQuery){0}, range, 1, arena, &rows, failure))
        return false;
    if (!rows.count ||
        protobuf_number(value_of(rows.items[0], "state"), TABLE_STATE_VALUE, 0) != TABLE_DISABLED)
        return true;
    error_format(failure->error, "the HBase table \"%s\" is disabled", client->table);
    return failure_set(failure, REMEDY_NONE);
}

Region *hbase_try_locate(HBaseClient *client, Bytes key, Failure *failure) {
    Region *region = find_cached(client, key);
    if (region && !atomic_load(&region->is_stale))
        return region;
    Arena *arena = arena_create();
    bool is_read = (!region || check_enabled(client, arena, failure)) &&
                   learn_regions(client, key, arena, failure);
    arena_destroy(arena);
    if (!is_read)
        return NULL;
    region = find_cached(client, key);
    if (region && !atomic_load(&region->is_stale))
        return region;
    error_format(failure->error, "a region of the HBase table \"%s\" has no server", client->table);
    failure_set(failure, REMEDY_LOCATE);
    return NULL;
}

Region *hbase_try_locate_last(HBaseClient *client, KeyRange range, Failure *failure) {
    Region *region = hbase_try_locate(client, range.start, failure);
    while (region && region->keys.stop.length && key_is_before(region->keys.stop, range.stop))
        region = hbase_try_locate(client, region->keys.stop, failure);
    return region;
}

const Region *hbase_locate(HBaseClient *client, Bytes key, Error *error) {
    Failure failure = {.error = error};
    Retry retry = hbase_retry_start(client);
    const Region *region;
    while (!(region = hbase_try_locate(client, key, &failure))) {
        if (!hbase_recover(client, &retry, NULL, &failure))
            return NULL;
    }
    return region;
}

void hbase_forget_regions(HBaseClient *client) {
    pthread_mutex_lock(&client->cluster->lock);
    cached_regions(client)->count = 0;
    pthread_mutex_unlock(&client->cluster->lock);
}
