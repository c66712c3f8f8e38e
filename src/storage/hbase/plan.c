#include "storage/hbase/plan.h"

#include "clients/hbase/regions.h"
#include "storage/hbase/queries.h"
#include "storage/hbase/spellings.h"
#include "storage/store.h"

#include <inttypes.h>

enum {
    GETS_PER_SPLIT = 8192,
    MOST_LOOKED_UP_KEYS = 50000,
    MOST_LOOKED_UP_NUMBERS = 2500, // as text, where each takes a range for every spelling
    ROWS_IN_A_RANGE = 10000,       // a guess, to order joins by
    MOST_SHOWN_ITEMS = 10,
};

void plan_add_split(ScanPlanner *planner, Split split) {
    LIST_PUSH(planner->arena, planner->scan->splits, split_pack(planner->arena, &split));
}

bool plan_split_by_region(ScanPlanner *planner) {
    KeyRangeList ranges = planner->cover.ranges;
    size_t limit = planner->scan->order.has_column ? SIZE_MAX : planner->scan->limit;
    size_t region_count = 0;
    for (Bytes position = ranges.items[0].start; ranges.count; region_count++) {
        const Region *region = hbase_locate(planner->table->client, position, planner->error);
        if (!region)
            return false;
        Bytes stop = region->keys.stop;
        plan_add_split(
            planner, (Split){key_ranges_within(planner->arena, ranges, (KeyRange){position, stop}),
                             .expected_rows = limit == SIZE_MAX ? 0 : limit});
        while (ranges.count && (!stop.length || !key_is_before(stop, ranges.items[0].stop))) {
            ranges.items++;
            ranges.count--;
        }
        if (ranges.count)
            position = key_range_intersect(ranges.items[0], (KeyRange){.start = stop}).start;
    }
    EXPLAIN(planner, "regions: %zu", region_count);
    return true;
}

static void split_gets(ScanPlanner *planner) {
    KeyRangeList keys = planner->cover.ranges;
    for (size_t first = 0; first < keys.count; first += GETS_PER_SPLIT)
        plan_add_split(planner,
                       (Split){.ranges = {keys.items + first,
                                          min_size(GETS_PER_SPLIT, keys.count - first), 0}});
}

const Predicate *plan_null_test(const ScanPlanner *planner, size_t column, bool is_null) {
    Domain null = {.type = planner->scan->table->storage.columns.items[column].type,
                   .has_null = true};
    return ARENA_MAKE(planner->arena, Predicate, .kind = PREDICATE_DOMAIN, .column = column,
                      .domain = is_null ? null : domain_complement(planner->arena, &null));
}

bool plan_takes_null_key(const ScanPlanner *planner) {
    const KeyPart *key = planner->table->mapping->shape.parts.items;
    return predicate_domain(planner->arena, planner->scan->predicate, key->column, key->path,
                            key->format.type)
        .has_null;
}

static void append_range(Arena *arena, Buffer *line, KeyRange range) {
    if (key_range_is_point(range))
        buffer_append_text(line, quote_bytes(arena, range.start));
    else
        buffer_format(line, "[%s, %s)",
                      range.start.length ? quote_bytes(arena, range.start) : "start",
                      range.stop.length ? quote_bytes(arena, range.stop) : "end");
}

static void explain_ranges(ScanPlanner *planner, const char *label, KeyRangeList ranges) {
    Buffer *line = buffer_create(planner->arena);
    for (size_t i = 0; i < ranges.count && i < MOST_SHOWN_ITEMS; i++) {
        buffer_append_text(line, i ? ", " : "");
        append_range(planner->arena, line, ranges.items[i]);
    }
    if (ranges.count > MOST_SHOWN_ITEMS)
        buffer_format(line, " and %zu more", ranges.count - MOST_SHOWN_ITEMS);
    EXPLAIN(planner, "%s: %s", label, ranges.count ? buffer_text(line) : "none");
}

static void explain_cells(ScanPlanner *planner) {
    Needs needs = needs_of(planner->arena, planner->table, planner->scan->columns);
    SlotList slots = needs.needs_all_cells ? all_slots(planner->table->mapping) : needs.slots;
    Buffer *line = buffer_create(planner->arena);
    FOR_EACH (slot, slots) {
        buffer_format(line, "%s%.*s:", line->length ? ", " : "", BYTES_FORMAT((*slot)->family));
        buffer_append_visible(line, (*slot)->qualifier);
        buffer_append_text(line, (*slot)->kind == SLOT_MAP ? "*" : "");
    }
    EXPLAIN(planner, "cells: %s%s", slots.count ? buffer_text(line) : "the first of each row",
            needs.slots.count ? "" : ", without values");
}

static int64_t milliseconds_of(const Type *type, Bound bound) {
    Int128 value =
        type->kind == TYPE_TIMESTAMP ? bound.value.integer / 1000000 : bound.value.integer;
    return (int64_t)(value > 0 ? value : 0);
}

static void plan_time_range(ScanPlanner *planner) {
    const Slot *slot = planner->table->mapping->timestamp;
    if (!slot)
        return;
    Domain domain = predicate_domain(planner->arena, planner->scan->predicate,
                                     slot->columns.items[0], (Path){0}, slot->value.type);
    if (!domain.ranges.count) {
        planner->cover.ranges.count *= domain.has_null && domain.type->kind == TYPE_TIMESTAMP;
        return;
    }
    Range hull = domain_hull(&domain);
    ReadPlan *plan = &planner->plan;
    plan->from_ms = hull.low.kind == BOUND_NONE ? 0 : milliseconds_of(domain.type, hull.low);
    // A timestamp that is too late for a TIMESTAMP is NULL.
    if (hull.high.kind != BOUND_NONE && !(domain.has_null && domain.type->kind == TYPE_TIMESTAMP))
        plan->before_ms = milliseconds_of(domain.type, hull.high) + 1;
    if (domain.has_null && domain.type->kind == TYPE_TIMESTAMP)
        plan->from_ms = 0;
    if (plan->before_ms)
        EXPLAIN(planner, "time range: [%" PRId64 ", %" PRId64 ")", plan->from_ms, plan->before_ms);
    else if (plan->from_ms)
        EXPLAIN(planner, "time range: [%" PRId64 ", end)", plan->from_ms);
    if (planner->table->before_ms && plan->from_ms >= planner->table->before_ms)
        planner->cover.ranges.count = 0;
}

static void plan_filter(ScanPlanner *planner, bool is_by_gets) {
    const Mapping *mapping = planner->table->mapping;
    PredicateList conjuncts = predicate_conjuncts(planner->arena, planner->scan->predicate);
    FOR_EACH (conjunct, conjuncts) {
        if (!(planner->cover.is_exact || is_by_gets) || !predicate_is_on_key(mapping, *conjunct))
            LIST_PUSH(planner->arena, planner->conjuncts, *conjunct);
    }
    RowTest test =
        row_test_of(planner->arena, mapping, planner->conjuncts, !planner->table->version_count);
    planner->plan.filter = test.filter;
    planner->plan.needs_cell = predicate_needs_cell(mapping, planner->scan->predicate);
    planner->is_exact = test.is_exact && !is_by_gets;
    if (test.filter.length)
        EXPLAIN(planner, "filter: %s", test.text);
}

static void offer_lookups(ScanPlanner *planner) {
    const KeyShape *shape = &planner->table->mapping->shape;
    Scan *scan = planner->scan;
    scan->lookup_limit = MOST_LOOKED_UP_KEYS;
    FOR_EACH (part, shape->parts) {
        LIST_PUSH(planner->arena, scan->lookup_columns, part->column);
        if (part->format.encoding == ENCODING_TEXT && !type_is_text(part->format.type))
            scan->lookup_limit = MOST_LOOKED_UP_NUMBERS;
    }
}

static void estimate(ScanPlanner *planner, bool is_by_gets) {
    KeyRangeList ranges = planner->cover.ranges;
    if (is_by_gets)
        planner->scan->estimated_rows = ranges.count;
    else if (ranges.count && ranges.items[0].start.length && LIST_LAST(ranges).stop.length)
        planner->scan->estimated_rows = ROWS_IN_A_RANGE;
}

static bool plan_splits(ScanPlanner *planner, bool is_by_gets) {
    if (is_by_gets) {
        split_gets(planner);
        return true;
    }
    if (!plan_totals(planner))
        return false;
    if (planner->scan->gives_totals)
        return plan_split_by_region(planner);
    explain_cells(planner);
    if (plan_ends(planner))
        return true;
    SkipScan skip = planner->plan.skip = planner->cover.skip;
    if (skip.free_part_count)
        explain_ranges(
            planner,
            arena_format(planner->arena, "skips, after %zu parts, to", skip.free_part_count),
            skip.tails);
    bool has_limit = planner->scan->limit != SIZE_MAX && !planner->scan->order.has_column;
    if (has_limit)
        EXPLAIN(planner, "limit: %zu", planner->scan->limit);
    if (!has_limit || !planner->is_exact || planner->plan.filter.length)
        return plan_split_by_region(planner);
    // The first rows are enough, so other threads would only read what is thrown away.
    plan_add_split(planner, (Split){planner->cover.ranges, .expected_rows = planner->scan->limit});
    return true;
}

static bool plan_calls(ScanPlanner *planner, bool is_by_gets) {
    plan_time_range(planner);
    is_by_gets |= !planner->cover.ranges.count;
    if (is_by_gets)
        explain_cells(planner);
    plan_filter(planner, is_by_gets);
    return plan_splits(planner, is_by_gets);
}

bool hbase_plan_scan(Scan *scan, Error *error) {
    ScanPlanner planner = {scan, scan->arena,
                           hbase_table_open(scan->context, scan->table, scan->arena, error),
                           .error = error};
    if (!planner.table)
        return false;
    planner.cover = key_cover(scan->arena, planner.table->mapping, scan->predicate);
    bool is_by_gets = key_ranges_are_points(planner.cover.ranges);
    explain_ranges(&planner, is_by_gets ? "gets" : "ranges", planner.cover.ranges);
    offer_lookups(&planner);
    estimate(&planner, is_by_gets);
    if (!plan_snapshot(&planner) ||
        (!planner.plan.snapshot_root.length && !plan_calls(&planner, is_by_gets)))
        return error_prefix(error, "cannot read table \"%s\"", scan->table->name);
    scan->is_paced = planner.table->client->config.bytes_per_second > 0;
    scan->shared = read_plan_pack(scan->arena, &planner.plan);
    return true;
}
