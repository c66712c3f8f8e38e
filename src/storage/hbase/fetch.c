#include "storage/hbase/fetch.h"

#include "clients/hbase/filter.h"
#include "clients/hbase/getter.h"
#include "clients/hbase/scanner.h"
#include "storage/hbase/shortcut.h"

enum {
    // Each get carries its own copy.
    LONGEST_FILTER_OF_GET = 2048,
    // A skip takes two calls, which is worth it only for passing over more rows than this.
    PROBED_ROWS = 512,
    MOST_NEEDLESS_PROBES = 4,
    MOST_SKIP_RANGES = 20000,
    ROWS_BEFORE_SHORTCUT = 20000,
    SAMPLED_ROWS = 16,
};

typedef enum Way {
    WAY_DONE, // once the scanner or the getter is
    WAY_SKIPPING,
    WAY_FINDING_BY_TIME,
} Way;

struct Fetch {
    const HBaseTable *table;
    const ReadPlan *plan;
    Needs needs;
    Arena *arena;
    Arena *split_arena;
    Arena *step_arena;
    Split split; // its ranges are those that are left
    Way way;
    HBaseQuery query;
    HBaseQuery dense_query;
    bool tries_dense;
    HBaseQuery finding_query;
    int probe_credit;
    HBaseScanner *scanner;
    HBaseScanner *finder;
    HBaseGetter *getter;
    bool is_getting;
    bool may_take_shortcut;      // in this split
    size_t rows_before_shortcut; // 0 once it has been chosen
    Shortcut shortcut;
};

Fetch *fetch_create(const HBaseTable *table, const ReadPlan *plan, Needs needs, Arena *arena) {
    Fetch *fetch =
        ARENA_MAKE(arena, Fetch, table, plan, needs, .split_arena = arena_create_child(arena),
                   .step_arena = arena_create_child(arena), .arena = arena_create_child(arena),
                   .rows_before_shortcut = ROWS_BEFORE_SHORTCUT);
    fetch->scanner = hbase_scanner_create(table->client, arena);
    fetch->finder = hbase_scanner_create(table->client, arena);
    fetch->getter = hbase_getter_create(table->client, &fetch->query, arena);
    return fetch;
}

void fetch_stop(Fetch *fetch) {
    hbase_scanner_start(fetch->scanner, (ScanRequest){0});
    hbase_scanner_start(fetch->finder, (ScanRequest){0});
    hbase_getter_start(fetch->getter, (KeyRangeList){0});
    fetch->way = WAY_DONE;
}

static void start_scanner(Fetch *fetch, KeyRangeList ranges) {
    fetch->is_getting = false;
    hbase_scanner_start(
        fetch->scanner,
        (ScanRequest){.query = fetch->tries_dense ? &fetch->dense_query : &fetch->query,
                      .fallback = fetch->tries_dense ? &fetch->query : NULL,
                      .ranges = ranges,
                      .expected_rows = fetch->split.expected_rows,
                      .page_rows = fetch->table->page_rows});
}

static void narrow_time(HBaseQuery *query, int64_t from_ms, int64_t before_ms) {
    query->from_ms = from_ms;
    if (before_ms && (!query->before_ms || before_ms < query->before_ms))
        query->before_ms = before_ms;
}

static void choose_queries(Fetch *fetch, bool is_by_gets) {
    Arena *arena = fetch->split_arena;
    const HBaseTable *table = fetch->table;
    const ReadPlan *plan = fetch->plan;
    Bytes filter = filter_both(arena, plan->filter, fetch->split.filter);
    if (is_by_gets && filter.length > LONGEST_FILTER_OF_GET)
        filter = (Bytes){0};
    bool may_be_narrow = plan->needs_cell && !fetch->needs.needs_all_cells;
    fetch->query = may_be_narrow ? query_for_slots(arena, table, fetch->needs.slots, filter)
                                 : query_for_every_row(arena, table, fetch->needs, filter);
    fetch->tries_dense =
        !may_be_narrow && !is_by_gets && !filter.length &&
        query_for_dense_rows(arena, table, fetch->needs, filter, &fetch->dense_query);
    fetch->query.is_reversed = fetch->dense_query.is_reversed = fetch->split.is_reversed;
    // To hide a later version would bring one more of the earlier ones into the count.
    if (table->version_count)
        narrow_time(&fetch->query, plan->from_ms,
                    table->version_count == INT32_MAX ? plan->before_ms : 0);
}

// A time range hides a row's older cells, so it is only used to find the row.
static void start_finding_by_time(Fetch *fetch) {
    Needs needs = fetch->needs;
    needs.slots.count *= !fetch->plan->before_ms;
    fetch->way = WAY_FINDING_BY_TIME;
    fetch->finding_query = query_for_every_row(fetch->split_arena, fetch->table, needs, (Bytes){0});
    narrow_time(&fetch->finding_query, fetch->plan->from_ms, fetch->plan->before_ms);
    hbase_scanner_start(fetch->finder, (ScanRequest){.query = &fetch->finding_query,
                                                     .ranges = fetch->split.ranges,
                                                     .expected_rows = fetch->split.expected_rows,
                                                     .page_rows = fetch->table->page_rows});
}

static void start_skipping(Fetch *fetch) {
    Arena *arena = fetch->split_arena;
    fetch->way = WAY_SKIPPING;
    fetch->probe_credit = MOST_NEEDLESS_PROBES;
    fetch->finding_query = fetch->query;
    fetch->finding_query.columns =
        query_for_slots(arena, fetch->table, all_slots(fetch->table->mapping), (Bytes){0}).columns;
    fetch->finding_query.filter =
        filter_both(arena, filter_first_cell(arena), filter_without_values(arena));
}

static void take_shortcut(Fetch *fetch) {
    ShortcutKind kind = fetch->shortcut.kind;
    if (fetch->may_take_shortcut && kind != SHORTCUT_NONE)
        hbase_scanner_switch(fetch->scanner, &fetch->shortcut.query,
                             kind == SHORTCUT_ONE_CELL ? &fetch->query : NULL);
}

// Once a scan has proved long, it looks at a few rows from its last one on.
static bool look_for_shortcut(Fetch *fetch, BytesList rows, Error *error) {
    if (!fetch->may_take_shortcut || !fetch->rows_before_shortcut)
        return true;
    fetch->rows_before_shortcut -= min_size(rows.count, fetch->rows_before_shortcut);
    ShortcutKind kind =
        fetch->rows_before_shortcut ? SHORTCUT_NONE : shortcut_to_try(fetch->table, fetch->needs);
    if (kind == SHORTCUT_NONE)
        return true;
    fetch->finding_query = shortcut_sampling_query(fetch->split_arena, fetch->table);
    KeyRange rest = {cells_row(LIST_LAST(rows)), LIST_LAST(fetch->split.ranges).stop};
    hbase_scanner_start(fetch->finder, (ScanRequest){.query = &fetch->finding_query,
                                                     .ranges = {&rest, 1, 0},
                                                     .expected_rows = SAMPLED_ROWS});
    BytesList sample;
    bool is_sampled = hbase_scanner_next(fetch->finder, &sample, error);
    if (is_sampled)
        fetch->shortcut = shortcut_choose(fetch->arena, fetch->table, kind, sample);
    hbase_scanner_start(fetch->finder, (ScanRequest){0});
    take_shortcut(fetch);
    return is_sampled;
}

void fetch_start(Fetch *fetch, const Split *split) {
    const ReadPlan *plan = fetch->plan;
    fetch_stop(fetch);
    arena_reset(fetch->split_arena);
    fetch->split = *split;
    fetch->is_getting = key_ranges_are_points(split->ranges) && !split->is_reversed;
    choose_queries(fetch, fetch->is_getting);
    if (fetch->is_getting)
        hbase_getter_start(fetch->getter, split->ranges);
    else if ((plan->from_ms || plan->before_ms) && !fetch->table->version_count)
        start_finding_by_time(fetch);
    else if (plan->skip.free_part_count)
        start_skipping(fetch);
    else
        start_scanner(fetch, split->ranges);
    fetch->may_take_shortcut = !fetch->is_getting && fetch->way == WAY_DONE &&
                               !plan->filter.length && !split->filter.length &&
                               !split->is_reversed && !fetch->table->version_count;
    take_shortcut(fetch);
}

static bool has_all_cells(SlotList slots, Bytes row) {
    size_t found = 0;
    for (Cell cell; cells_next(&row, &cell);) {
        while (found < slots.count && slots.items[found]->kind == SLOT_CELL &&
               slot_holds(slots.items[found], &cell))
            found++;
    }
    return found == slots.count;
}

// Rows that prove to be whole are given as they are. Otherwise their keys go to the scanner.
static bool find_by_time(Fetch *fetch, BytesList *rows, Error *error) {
    if (!hbase_scanner_next(fetch->finder, rows, error))
        return false;
    if (!rows->count)
        fetch->way = WAY_DONE;
    bool are_whole = !fetch->plan->before_ms && !fetch->needs.needs_identity;
    FOR_EACH (row, *rows)
        are_whole = are_whole && has_all_cells(fetch->needs.slots, *row);
    if (are_whole)
        return true;
    KeyRangeList keys = {0};
    arena_reset(fetch->step_arena);
    FOR_EACH (row, *rows) {
        Bytes stop = key_successor(fetch->step_arena, cells_row(*row));
        LIST_PUSH(fetch->step_arena, keys, {{stop.data, stop.length - 1}, stop});
    }
    start_scanner(fetch, keys);
    rows->count = 0;
    return true;
}

// The key up to where its tail starts. Its `data` is NULL if it has no tail.
static Bytes free_parts_of(const Fetch *fetch, Bytes key) {
    const KeyShape *shape = &fetch->table->mapping->shape;
    Bytes rest = bytes_after(key, shape->salt_buckets > 0);
    for (size_t part = 0; part < fetch->plan->skip.free_part_count; part++)
        key_take_part(shape, part, &rest);
    return rest.data ? bytes_between(key.data, rest.data) : rest;
}

// Adds the tails of each group of keys that has one of the rows. Gives where the next group starts.
static Bytes add_tails(Fetch *fetch, BytesList rows, KeyRangeList *wanted, size_t *group_count) {
    Arena *arena = fetch->step_arena;
    Bytes next = {0};
    FOR_EACH (row, rows) {
        Bytes key = cells_row(*row);
        Bytes prefix = free_parts_of(fetch, key);
        if (next.data && (key_is_before(key, next) || wanted->count > MOST_SKIP_RANGES))
            continue;
        ++*group_count;
        next = prefix.data ? key_range_after(arena, prefix, (KeyRange){0}).stop
                           : key_successor(arena, key);
        next.data = next.data ? next.data : "";
        for (size_t i = 0; prefix.data && i < fetch->plan->skip.tails.count; i++) {
            KeyRangeList within =
                key_ranges_within(arena, fetch->split.ranges,
                                  key_range_after(arena, prefix, fetch->plan->skip.tails.items[i]));
            FOR_EACH (range, within)
                LIST_PUSH(
                    arena, *wanted,
                    {arena_copy_bytes(arena, range->start), arena_copy_bytes(arena, range->stop)});
        }
    }
    return next;
}

static void drop_ranges_before(Fetch *fetch, Bytes key) {
    KeyRangeList *ranges = &fetch->split.ranges;
    while (ranges->count && (!key.length || !key_is_before(key, ranges->items[0].stop))) {
        ranges->items++;
        ranges->count--;
    }
    if (ranges->count && bytes_compare(key, ranges->items[0].start) > 0)
        ranges->items[0].start = arena_copy_bytes(fetch->split_arena, key);
}

// Looks at the next few keys, scans the tails of their groups, and moves past those groups. Where
// the groups are small, a plain scan with the filter is quicker.
static bool skip(Fetch *fetch, Error *error) {
    if (!fetch->split.ranges.count || fetch->probe_credit <= 0) {
        fetch->way = WAY_DONE;
        start_scanner(fetch, fetch->split.ranges);
        return true;
    }
    BytesList rows;
    hbase_scanner_start(fetch->finder, (ScanRequest){.query = &fetch->finding_query,
                                                     .ranges = fetch->split.ranges,
                                                     .expected_rows = PROBED_ROWS});
    if (!hbase_scanner_next(fetch->finder, &rows, error))
        return false;
    arena_reset(fetch->step_arena);
    KeyRangeList wanted = {0};
    size_t group_count = 0;
    Bytes next = add_tails(fetch, rows, &wanted, &group_count);
    hbase_scanner_stop(fetch->finder);
    drop_ranges_before(fetch, next);
    fetch->probe_credit += group_count > 1 ? -1 : fetch->probe_credit < 4 * MOST_NEEDLESS_PROBES;
    start_scanner(fetch, wanted);
    return true;
}

bool fetch_next(Fetch *fetch, BytesList *rows, Error *error) {
    for (;;) {
        if (!(fetch->is_getting ? hbase_getter_next(fetch->getter, rows, error)
                                : hbase_scanner_next(fetch->scanner, rows, error)))
            return false;
        if (rows->count || fetch->way == WAY_DONE)
            return look_for_shortcut(fetch, *rows, error);
        if (!(fetch->way == WAY_SKIPPING ? skip(fetch, error) : find_by_time(fetch, rows, error)))
            return false;
        if (rows->count)
            return true;
    }
}
