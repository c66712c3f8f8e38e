#include "clients/hbase/query.h"

#include "base/protobuf.h"
#include "clients/hbase/filter.h"
#include "clients/hbase/messages.h"

enum {
    SPECIFIED_BY_NAME = 1
};

// A get and a scan have these parts under different numbers.
typedef struct QueryFields {
    int column;
    int filter;
    int time_range;
    int versions;
    int loads_on_demand;
} QueryFields;

void query_put_table(Buffer *message, int field, const char *table) {
    const char *colon = strchr(table, ':');
    size_t name = protobuf_open(message, field);
    protobuf_put_bytes(message, TABLE_NAME_NAMESPACE,
                       colon ? bytes_between(table, colon) : bytes_of("default"));
    protobuf_put_text(message, TABLE_NAME_QUALIFIER, colon ? colon + 1 : table);
    protobuf_close(message, name);
}

void query_put_region_as(Buffer *message, int field, Bytes region_name) {
    size_t specifier = protobuf_open(message, field);
    protobuf_put_number(message, SPECIFIER_TYPE, SPECIFIED_BY_NAME);
    protobuf_put_bytes(message, SPECIFIER_VALUE, region_name);
    protobuf_close(message, specifier);
}

void query_put_region(Buffer *message, Bytes region_name) {
    query_put_region_as(message, TO_REGION_SPECIFIER, region_name);
}

static void put_query(Buffer *message, QueryFields fields, const HBaseQuery *query, Bytes filter) {
    FOR_EACH (choice, query->columns) {
        size_t column = protobuf_open(message, fields.column);
        protobuf_put_bytes(message, COLUMN_FAMILY, choice->family);
        FOR_EACH (qualifier, choice->qualifiers)
            protobuf_put_bytes(message, COLUMN_QUALIFIER, *qualifier);
        protobuf_close(message, column);
    }
    if (filter.length) {
        protobuf_put_bytes(message, fields.filter, filter);
        // Families that are loaded after the filter has run may be newer than the rest of the row.
        protobuf_put_number(message, fields.loads_on_demand, false);
    }
    if (query->from_ms || query->before_ms) {
        size_t range = protobuf_open(message, fields.time_range);
        protobuf_put_number(message, TIME_RANGE_FROM, (uint64_t)query->from_ms);
        protobuf_put_number(message, TIME_RANGE_TO,
                            (uint64_t)(query->before_ms ? query->before_ms : INT64_MAX));
        protobuf_close(message, range);
    }
    if (query->older_versions)
        protobuf_put_number(message, fields.versions, query->older_versions + 1);
}

void query_put_get(Buffer *message, int field, const HBaseQuery *query, Bytes row) {
    size_t get = protobuf_open(message, field);
    protobuf_put_bytes(message, GET_ROW, row);
    put_query(
        message,
        (QueryFields){GET_COLUMN, GET_FILTER, GET_TIME_RANGE, GET_VERSIONS, GET_LOADS_ON_DEMAND},
        query, query->filter);
    protobuf_close(message, get);
}

// The successor of a key is sent as that key, which keeps it within the longest length.
static void put_bound(Buffer *message, Bytes key, bool is_included, bool comes_first) {
    if (key.length > 1 && !key.data[key.length - 1]) {
        key.length--;
        is_included = !is_included;
    }
    if (!key.length)
        return;
    protobuf_put_bytes(message, comes_first ? SCAN_START : SCAN_STOP, key);
    protobuf_put_number(message, comes_first ? SCAN_INCLUDES_START : SCAN_INCLUDES_STOP,
                        is_included);
}

void query_put_scan(Buffer *message, int field, const HBaseQuery *query, KeyRangeList ranges,
                    size_t reply_bytes) {
    Arena *arena = arena_create();
    Bytes filter = query->filter;
    if (ranges.count > 1)
        filter = filter_both(arena, filter_row_ranges(arena, ranges), filter);
    size_t scan = protobuf_open(message, field);
    put_query(message,
              (QueryFields){SCAN_COLUMN, SCAN_FILTER, SCAN_TIME_RANGE, SCAN_VERSIONS,
                            SCAN_LOADS_ON_DEMAND},
              query, filter);
    put_bound(message, ranges.items[0].start, true, !query->is_reversed);
    put_bound(message, LIST_LAST(ranges).stop, false, query->is_reversed);
    protobuf_put_number(message, SCAN_IS_REVERSED, query->is_reversed);
    protobuf_put_number(message, SCAN_CACHES_BLOCKS, query->caches_blocks);
    if (reply_bytes)
        protobuf_put_number(message, SCAN_RESULT_BYTES, reply_bytes);
    protobuf_close(message, scan);
    arena_destroy(arena);
}
