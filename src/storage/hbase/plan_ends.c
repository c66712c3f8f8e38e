// ORDER BY the key with LIMIT, and its min and max.
#include "storage/hbase/plan.h"
#include "storage/hbase/spellings.h"

static bool applies(const ScanPlanner *planner) {
    const KeyShape *shape = &planner->table->mapping->shape;
    const KeyPart *first = shape->parts.items;
    const ScanOrder *order = &planner->scan->order;
    return order->has_column && planner->is_exact && !planner->table->version_count &&
           (shape->parts.count == 1 || shape->is_padded) && first->column == order->column &&
           !first->path.count && format_keeps_order(&first->format);
}

static void add_end(ScanPlanner *planner, Bytes prefix, KeyRange stretch, bool drops_null_keys) {
    KeyRangeList ranges = key_ranges_within(planner->arena, planner->cover.ranges,
                                            key_range_after(planner->arena, prefix, stretch));
    if (ranges.count)
        plan_add_split(planner,
                       (Split){ranges, .is_reversed = planner->scan->order.is_descending,
                               .drops_null_keys = drops_null_keys,
                               .expected_rows = planner->scan->limit, .stops_there = true});
}

static void add_null_keys(ScanPlanner *planner) {
    Arena *arena = planner->arena;
    const Mapping *mapping = planner->table->mapping;
    const Predicate *is_null = plan_null_test(planner, planner->scan->order.column, true);
    Split split = {key_cover(arena, mapping, is_null).ranges,
                   row_test_of(arena, mapping, (PredicateList){&is_null, 1, 0}, false).filter,
                   .expected_rows = 0};
    if (split.ranges.count)
        plan_add_split(planner, split);
}

// Keys are in order within a bucket, and among binary numbers of one sign. Each such stretch gives
// its own first rows, and the sort above picks from them.
bool plan_ends(ScanPlanner *planner) {
    if (!applies(planner))
        return false;
    const KeyShape *shape = &planner->table->mapping->shape;
    const ValueFormat *format = &shape->parts.items[0].format;
    bool takes_null = plan_takes_null_key(planner);
    bool seeks_null = takes_null && planner->scan->order.nulls_first;
    bool drops_null = !takes_null || seeks_null;
    Bytes negative = format->encoding == ENCODING_BINARY && type_is_integer(format->type)
                         ? bytes_of("\x80")
                         : bytes_of("");
    for (size_t bucket = 0; bucket < max_size(shape->salt_buckets, 1); bucket++) {
        Bytes salt = {&(char){(char)bucket}, shape->salt_buckets > 0};
        if (negative.length)
            add_end(planner, salt, (KeyRange){.stop = negative}, drops_null);
        add_end(planner, salt, (KeyRange){.start = negative}, drops_null);
    }
    if (seeks_null)
        add_null_keys(planner);
    EXPLAIN(planner, "limit: %zu, in the order of the key", planner->scan->limit);
    return true;
}
