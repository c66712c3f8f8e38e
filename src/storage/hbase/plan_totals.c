// Aggregates that the stock coprocessor gets exactly right: counts, and the sum, min and max of
// BIGINT cells in binary.
#include "storage/hbase/plan.h"
#include "storage/hbase/queries.h"

// The server reads the rows again for each.
enum {
    MOST_TOTALS = 4
};

static bool ranges_hold(KeyRangeList ranges, Bytes key) {
    FOR_EACH (range, ranges) {
        if (bytes_compare(range->start, key) <= 0 && key_is_before(key, range->stop))
            return true;
    }
    return false;
}

// Whether the ranges may hold a key that is NULL, which the conditions that they settle refuse.
static bool must_drop_null_keys(const ScanPlanner *planner) {
    const KeyShape *shape = &planner->table->mapping->shape;
    if (shape->parts.count != 1 || shape->is_padded || plan_takes_null_key(planner))
        return false;
    const ValueFormat *format = &shape->parts.items[0].format;
    return !format_is_verbatim(format) || shape->salt_buckets ||
           ranges_hold(planner->cover.ranges, format->text->null_text);
}

static void add_columns(Arena *arena, const Predicate *predicate, IndexList *columns) {
    if (predicate->kind == PREDICATE_DOMAIN)
        LIST_PUSH(arena, *columns, predicate->column);
    FOR_EACH (part, predicate->parts)
        add_columns(arena, *part, columns);
}

static bool is_binary_long(const ScanPlanner *planner, size_t column) {
    const Slot *slot = planner->table->mapping->by_column[column];
    return slot->kind == SLOT_CELL && !slot->packing && slot->value.encoding == ENCODING_BINARY &&
           slot->value.type->kind == TYPE_BIGINT;
}

static bool plan_task(ScanPlanner *planner, Total total, SummaryTask *task) {
    static const Summary summaries[] = {[TOTAL_ROWS] = SUMMARY_ROW_COUNT,
                                        [TOTAL_COUNT] = SUMMARY_ROW_COUNT,
                                        [TOTAL_SUM] = SUMMARY_SUM,
                                        [TOTAL_MIN] = SUMMARY_MIN,
                                        [TOTAL_MAX] = SUMMARY_MAX};
    Arena *arena = planner->arena;
    const Mapping *mapping = planner->table->mapping;
    if (total.kind != TOTAL_ROWS &&
        (total.column == hbase_identity_column(mapping->table) ||
         type_is_nested(mapping->table->storage.columns.items[total.column].type)))
        return false;
    PredicateList conjuncts = planner->conjuncts;
    conjuncts.capacity = 0;
    if (must_drop_null_keys(planner))
        LIST_PUSH(arena, conjuncts, plan_null_test(planner, mapping->key->columns.items[0], false));
    if (total.kind == TOTAL_COUNT)
        LIST_PUSH(arena, conjuncts, plan_null_test(planner, total.column, false));
    RowTest test = row_test_of(arena, mapping, conjuncts, true);
    *task = (SummaryTask){summaries[total.kind], test.filter, {0}};
    FOR_EACH (conjunct, conjuncts)
        add_columns(arena, *conjunct, &task->columns);
    if (task->summary == SUMMARY_ROW_COUNT)
        return test.is_exact;
    // It takes in every cell that the scan reads, so the filter can read no other.
    LIST_PUSH(arena, task->columns, total.column);
    return test.is_exact && is_binary_long(planner, total.column) &&
           needs_of(arena, planner->table, task->columns).slots.count == 1;
}

bool plan_totals(ScanPlanner *planner) {
    Scan *scan = planner->scan;
    const HBaseTable *table = planner->table;
    ReadPlan plan = planner->plan;
    HBaseQuery all = query_for_slots(planner->arena, table, all_slots(table->mapping), (Bytes){0});
    if (!scan->totals.count || scan->totals.count > MOST_TOTALS || !planner->is_exact ||
        table->version_count || table->client->config.bytes_per_second || !hbase_can_count(&all))
        return true;
    FOR_EACH (total, scan->totals) {
        SummaryTask task;
        if (!plan_task(planner, *total, &task))
            return true;
        LIST_PUSH(planner->arena, plan.summaries, task);
    }
    if (!hbase_has_coprocessor(table->client, planner->cover.ranges.items[0].start,
                               &scan->gives_totals, planner->error))
        return false;
    if (scan->gives_totals) {
        planner->plan = plan;
        EXPLAIN(planner, "aggregated by the coprocessor");
    }
    return true;
}
