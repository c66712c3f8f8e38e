// Chooses how to find a scan's items: by key, by queries of the table or an index, or all of them.
#include "base/wire.h"
#include "storage/dynamodb/conditions.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_LOOKUPS = 100000,
    LEAST_JOIN_LOOKUPS = 1000,
    MOST_BATCH_GETS = 100,
    VALUES_PER_RANGE = 2,
    MOST_PROJECTED_COLUMNS = 500, // so that the expression stays under 4096 bytes
    SEGMENTS_PER_THREAD = 4,
    UNITS_PER_SEGMENT = 100, // a second; fewer would only make each wait its turn
    SEGMENT_BYTES = 256 << 20,
    REQUESTS_PER_SPLIT = 16,
    GUESSED_ITEM_BYTES = 1024,
};

const char *const lookup_operations[LOOKUP_COUNT] = {"Scan", "Query", "GetItem", "BatchGetItem"};

typedef struct Planner {
    Scan *scan;
    Arena *arena;
    const DynamoTable *table;
    const Description *description;
    const Predicate *predicate;
    Placeholders placeholders;
    double item_bytes;

    const AccessPath *path;
    TextList hashes; // wrapped values
    TextList ranges;
    Lookup lookup;
    const char *filter;
    const char *key_condition; // the last Query's
    BytesList requests;
} Planner;

static const MappedColumn *column_of(const Planner *planner, KeyAttribute key) {
    const MappedColumn *column = item_mapping_find(planner->table->mapping, key.name);
    return column && column->kind == key.kind ? column : NULL;
}

static size_t number_of(const Planner *planner, const MappedColumn *column) {
    return (size_t)(column - planner->table->mapping->columns.items);
}

static Domain domain_of(const Planner *planner, KeyAttribute key) {
    const MappedColumn *column = column_of(planner, key);
    return column ? predicate_domain(planner->arena, planner->predicate, number_of(planner, column),
                                     (Path){0}, column->type)
                  : domain_all(planner->arena, type_of(TYPE_STRING));
}

static bool is_key_of(const AccessPath *path, const char *attribute) {
    return text_equal(attribute, path->hash.name) ||
           (path->range.name && text_equal(attribute, path->range.name));
}

static bool holds_attribute(const Planner *planner, const AccessPath *path, const char *attribute) {
    if (path->has_all_attributes || !attribute)
        return path->has_all_attributes;
    FOR_EACH (included, path->attributes)
        if (text_equal(*included, attribute))
            return true;
    return is_key_of(path, attribute) || is_key_of(planner->description->paths.items, attribute);
}

// An index lacks the items that lack its keys, and perhaps some attributes of the others.
static bool holds_all_wanted(const Planner *planner, const AccessPath *path) {
    if (path->is_global && !planner->table->reads_global_indexes)
        return false;
    FOR_EACH (column, planner->scan->columns)
        if (!holds_attribute(planner, path,
                             planner->table->mapping->columns.items[*column].attribute))
            return false;
    return !path->range.name || is_key_of(planner->description->paths.items, path->range.name) ||
           !domain_of(planner, path->range).has_null;
}

// Looking up costs a unit a key, and scanning a unit for 4096 bytes.
static size_t most_lookups(const Planner *planner) {
    return (size_t)fmin(
        MOST_LOOKUPS, fmax(LEAST_JOIN_LOOKUPS, planner->description->size_bytes / READ_UNIT_BYTES));
}

// Higher is better. The table beats an index that does no more, and one that may be stale.
static int merit(Planner *planner, const AccessPath *path, TextList *hashes, TextList *ranges) {
    Domain hash = domain_of(planner, path->hash);
    Domain range = domain_of(planner, path->range);
    if (!holds_all_wanted(planner, path) ||
        !key_values(&planner->placeholders, column_of(planner, path->hash), &hash, true,
                    max_size(most_lookups(planner), min_size(hash.ranges.count, MOST_LOOKUPS)),
                    hashes))
        return 0;
    // A run of range keys is cheaper to query than to get one by one.
    size_t most_ranges =
        min_size(range.ranges.count * VALUES_PER_RANGE, MOST_LOOKUPS / max_size(hashes->count, 1));
    if (!path->index &&
        (!path->range.name || key_values(&planner->placeholders, column_of(planner, path->range),
                                         &range, false, most_ranges, ranges)))
        return INT32_MAX;
    return (path->is_global ? 1 : 3) + !range.has_null;
}

static void choose_path(Planner *planner) {
    int best = 0;
    FOR_EACH (path, planner->description->paths) {
        TextList hashes = {0};
        TextList ranges = {0};
        int found = merit(planner, path, &hashes, &ranges);
        if (found <= best)
            continue;
        best = found;
        planner->path = path;
        planner->hashes = hashes;
        planner->ranges = ranges;
        planner->lookup = found == INT32_MAX ? LOOKUP_BATCH_GET : LOOKUP_QUERY;
    }
}

// The members that every request has, each after a comma but the first.
static const char *common_members(Planner *planner) {
    const Scan *scan = planner->scan;
    const ItemMapping *mapping = planner->table->mapping;
    Buffer *json = buffer_create(planner->arena);
    bool is_projected = scan->columns.count && scan->columns.count <= MOST_PROJECTED_COLUMNS;
    buffer_format(json, "\"ConsistentRead\":%s", planner->path->is_global ? "false" : "true");
    FOR_EACH (column, scan->columns)
        is_projected &= mapping->columns.items[*column].attribute != NULL;
    for (size_t i = 0; is_projected && i < scan->columns.count; i++)
        buffer_format(json, "%s%s", i ? "," : ",\"ProjectionExpression\":\"",
                      placeholders_name(&planner->placeholders,
                                        &mapping->columns.items[scan->columns.items[i]]));
    buffer_append_text(json, is_projected ? "\"" : "");
    if (planner->lookup > LOOKUP_QUERY)
        return buffer_text(json);
    buffer_append_text(json, scan->columns.count ? "" : ",\"Select\":\"COUNT\"");
    planner->filter = condition_of_filter(&planner->placeholders, planner->predicate,
                                          planner->lookup == LOOKUP_QUERY ? planner->path : NULL);
    if (planner->filter)
        buffer_format(json, ",\"FilterExpression\":\"%s\"", planner->filter);
    if (planner->path->index) {
        buffer_append_text(json, ",\"IndexName\":");
        json_append_quoted(json, bytes_of(planner->path->index));
    }
    return buffer_text(json);
}

static void add_request(Planner *planner, Buffer *request) {
    buffer_append_text(request, ",\"ReturnConsumedCapacity\":\"TOTAL\"");
    LIST_PUSH(planner->arena, planner->requests,
              arena_copy_bytes(planner->arena, buffer_bytes(request)));
    request->length = 0;
}

static void append_key(const Planner *planner, size_t number, Buffer *json) {
    size_t range_count = planner->path->range.name ? planner->ranges.count : 1;
    buffer_append_byte(json, '{');
    json_append_quoted(json, bytes_of(planner->path->hash.name));
    buffer_format(json, ":%s", planner->hashes.items[number / range_count]);
    if (planner->path->range.name) {
        buffer_append_byte(json, ',');
        json_append_quoted(json, bytes_of(planner->path->range.name));
        buffer_format(json, ":%s", planner->ranges.items[number % range_count]);
    }
    buffer_append_byte(json, '}');
}

static size_t plan_gets(Planner *planner, const char *members, double rate) {
    size_t key_count =
        planner->hashes.count * (planner->path->range.name ? planner->ranges.count : 1);
    size_t batch_size = (size_t)fmax(1, fmin(rate, MOST_BATCH_GETS));
    Buffer *json = buffer_create(planner->arena);
    if (key_count == 1) {
        planner->lookup = LOOKUP_GET;
        buffer_format(json, "{\"TableName\":%s,%s,\"Key\":", planner->table->quoted_name, members);
        append_key(planner, 0, json);
        placeholders_append(&planner->placeholders, json);
        add_request(planner, json);
        return 1;
    }
    for (size_t first = 0; first < key_count; first += batch_size) {
        buffer_format(json, "{\"RequestItems\":{%s:{%s", planner->table->quoted_name, members);
        placeholders_append(&planner->placeholders, json);
        for (size_t key = first; key < min_size(first + batch_size, key_count); key++) {
            buffer_append_text(json, key == first ? ",\"Keys\":[" : ",");
            append_key(planner, key, json);
        }
        buffer_append_text(json, "]}}");
        add_request(planner, json);
    }
    return key_count;
}

static size_t plan_queries(Planner *planner, const char *members) {
    Domain domain = domain_of(planner, planner->path->range);
    const char *range = condition_of_range_key(&planner->placeholders,
                                               column_of(planner, planner->path->range), &domain);
    Buffer *json = buffer_create(planner->arena);
    Arena *arena = arena_create_child(planner->arena);
    FOR_EACH (hash, planner->hashes) {
        arena_reset(arena);
        Placeholders own = placeholders_copy(&planner->placeholders, arena);
        const char *equality =
            condition_of_equality(&own, column_of(planner, planner->path->hash), *hash);
        planner->key_condition =
            range ? arena_format(arena, "%s AND %s", equality, range) : equality;
        buffer_format(json, "{\"TableName\":%s,%s,\"KeyConditionExpression\":\"%s\"",
                      planner->table->quoted_name, members, planner->key_condition);
        placeholders_append(&own, json);
        add_request(planner, json);
    }
    return planner->hashes.count;
}

static size_t count_segments(const Planner *planner, double rate) {
    const Scan *scan = planner->scan;
    if (planner->table->segment_count)
        return (size_t)planner->table->segment_count;
    if (scan->limit <= BATCH_ROWS && !scan->order.has_column && !planner->filter)
        return 1;
    double wanted = fmax((double)(scan->context->thread_count * SEGMENTS_PER_THREAD),
                         planner->description->size_bytes / SEGMENT_BYTES);
    return (size_t)fmax(1, fmin(fmin(wanted, rate / UNITS_PER_SEGMENT), MOST_LOOKUPS));
}

static size_t plan_segments(Planner *planner, const char *members, double rate) {
    size_t count = count_segments(planner, rate);
    Buffer *json = buffer_create(planner->arena);
    for (size_t i = 0; i < count; i++) {
        buffer_format(json, "{\"TableName\":%s,%s", planner->table->quoted_name, members);
        if (count > 1)
            buffer_format(json, ",\"Segment\":%zu,\"TotalSegments\":%zu", i, count);
        placeholders_append(&planner->placeholders, json);
        add_request(planner, json);
    }
    return count;
}

// A reader has several of its split's requests in flight.
static void make_splits(Planner *planner) {
    Scan *scan = planner->scan;
    size_t count = planner->requests.count;
    size_t threads = scan->context->thread_count;
    size_t per_split = (count + threads - 1) / threads;
    if (planner->lookup == LOOKUP_SCAN)
        per_split = min_size(per_split, SEGMENTS_PER_THREAD);
    else
        per_split = max_size(per_split, REQUESTS_PER_SPLIT);
    for (size_t first = 0; first < count; first += per_split) {
        Buffer *split = buffer_create(planner->arena);
        for (size_t i = first; i < min_size(first + per_split, count); i++) {
            wire_write_varint(split, planner->lookup);
            wire_write_sized(split, planner->requests.items[i]);
        }
        LIST_PUSH(planner->arena, scan->splits, buffer_bytes(split));
    }
}

// With the attributes' names in place of their placeholders, and "?" for each value.
static const char *readable(const Planner *planner, const char *expression) {
    Buffer *text = buffer_create(planner->arena);
    for (char *next = (char *)expression; *next;) {
        char mark = *next++;
        size_t number = mark == '#' || mark == ':' ? strtoul(next, &next, 10) : 0;
        if (mark == '#')
            buffer_append_text(text, planner->table->mapping->columns.items[number].attribute);
        else
            buffer_append_byte(text, (char)(mark == ':' ? '?' : mark));
    }
    return buffer_text(text);
}

static void explain(Planner *planner, size_t count, double rate) {
    static const char *const counted[] = {"segments", "keys", "keys", "keys"};
    Scan *scan = planner->scan;
    Arena *arena = planner->arena;
    const Description *description = planner->description;
    const AccessPath *path = planner->path;
    LIST_PUSH(arena, scan->explanation,
              arena_format(arena, "%s of %s%s%s, %s: %zu", lookup_operations[planner->lookup],
                           planner->table->name,
                           !path->index      ? ""
                           : path->is_global ? " by global index "
                                             : " by local index ",
                           path->index ? path->index : "", counted[planner->lookup], count));
    if (planner->key_condition)
        LIST_PUSH(
            arena, scan->explanation,
            arena_format(arena, "key condition: %s", readable(planner, planner->key_condition)));
    if (planner->filter)
        LIST_PUSH(arena, scan->explanation,
                  arena_format(arena, "filter sent: %s", readable(planner, planner->filter)));
    double units =
        (double)count * ceil(planner->item_bytes / READ_UNIT_BYTES) * (path->is_global ? 0.5 : 1);
    if (planner->lookup == LOOKUP_SCAN) {
        units = fmax((double)count, ceil(description->size_bytes / READ_UNIT_BYTES));
        LIST_PUSH(arena, scan->explanation,
                  arena_format(arena, "items: %.0f, bytes: %.0f", description->item_count,
                               description->size_bytes));
    }
    LIST_PUSH(arena, scan->explanation,
              arena_format(arena, "read capacity: %s %.0f units, at up to %g a second",
                           planner->lookup == LOOKUP_QUERY ? "at least" : "about", ceil(units),
                           rate));
}

static void offer_lookups(Planner *planner) {
    Scan *scan = planner->scan;
    if (planner->lookup != LOOKUP_SCAN || !planner->table->pushes_filters)
        return;
    FOR_EACH (path, planner->description->paths) {
        const MappedColumn *column = column_of(planner, path->hash);
        if (column && column_is_exact(column) && holds_all_wanted(planner, path))
            LIST_PUSH(planner->arena, scan->lookup_columns, number_of(planner, column));
    }
    scan->lookup_limit = most_lookups(planner);
}

static void share_plan(const Planner *planner, double rate) {
    Scan *scan = planner->scan;
    const AccessPath *path = planner->path;
    ReadPlan plan = {.pace_name = arena_format(planner->arena, "read %s %s", planner->table->name,
                                               path->is_global ? path->index : ""),
                     .units_per_second = rate,
                     .item_bytes = planner->item_bytes,
                     .limit = scan->order.has_column ? SIZE_MAX : scan->limit,
                     .has_filter = planner->filter != NULL};
    FOR_EACH (column, planner->table->mapping->columns)
        if (column->is_key)
            LIST_PUSH(planner->arena, plan.key_columns, number_of(planner, column));
    scan->shared = read_plan_write(&plan, planner->arena);
}

bool dynamodb_plan_scan(Scan *scan, Error *error) {
    static const Predicate any_row = {.kind = PREDICATE_AND};
    DynamoTable *table = dynamo_table_read(scan->context, scan->table, scan->arena, error);
    const Description *description =
        table ? dynamo_table_describe(scan->context, table, scan->arena, error) : NULL;
    if (!description)
        return false;
    Planner planner = {
        scan,
        scan->arena,
        table,
        description,
        .predicate = table->pushes_filters ? scan->predicate : &any_row,
        .placeholders = placeholders_create(scan->context, table->mapping, scan->arena),
        .item_bytes = description->item_count > 0
                          ? fmax(1, description->size_bytes / description->item_count)
                          : GUESSED_ITEM_BYTES,
        .path = description->paths.items};
    choose_path(&planner);
    double rate = dynamo_table_rate(table, planner.path, DIRECTION_READ);
    const char *members = common_members(&planner);
    size_t count = planner.lookup == LOOKUP_SCAN    ? plan_segments(&planner, members, rate)
                   : planner.lookup == LOOKUP_QUERY ? plan_queries(&planner, members)
                                                    : plan_gets(&planner, members, rate);
    scan->estimated_rows =
        planner.lookup == LOOKUP_SCAN ? (uint64_t)description->item_count : count;
    make_splits(&planner);
    explain(&planner, count, rate);
    offer_lookups(&planner);
    share_plan(&planner, rate);
    scan->is_paced = true;
    return true;
}
