// Narrows a planned scan to the keys that the other side of a join turned out to have.
#include "plan/lookup.h"

#include "plan/passes.h"

static bool is_lookup_column(const Scan *scan, size_t column) {
    FOR_EACH (each, scan->lookup_columns) {
        if (*each == column)
            return true;
    }
    return false;
}

static const Predicate *both(Arena *arena, const Predicate *first, const Predicate *second) {
    PredicateList parts = {0};
    if (first->kind != PREDICATE_AND || first->parts.count)
        LIST_PUSH(arena, parts, first);
    LIST_PUSH(arena, parts, second);
    return parts.count == 1 ? second
                            : ARENA_MAKE(arena, Predicate, .kind = PREDICATE_AND, .parts = parts);
}

bool plan_lookup(const Plan *plan, const Expression *key, RangeList values, Error *error) {
    Scan *scan = plan->scan;
    const Predicate *wanted = predicate_of_values(scan->arena, plan, key, values);
    if (wanted->kind == PREDICATE_OR && !wanted->parts.count)
        scan->splits = (BytesList){0};
    if (wanted->kind != PREDICATE_DOMAIN || !is_lookup_column(scan, wanted->column))
        return true;
    Scan narrow = scan_unplanned(scan);
    narrow.predicate = both(scan->arena, scan->predicate, wanted);
    Scan wide = *scan;
    *scan = narrow;
    if (!plan->handler->plan_scan(scan, error))
        return false;
    // The conditions that the handler took over are no longer in the plan.
    bool had_conditions = narrow.predicate != wanted;
    if (had_conditions && wide.absorbed_predicate && !scan->absorbed_predicate)
        *scan = wide;
    else
        LIST_PUSH(scan->arena, scan->explanation,
                  arena_format(scan->arena, "looked up by %zu keys of a join", values.count));
    return true;
}

void plan_bounds(const Plan *plan, const Expression *key, Range range) {
    Scan *scan = plan->scan;
    RangeList ranges = {0};
    LIST_PUSH(scan->arena, ranges, range);
    const Predicate *wanted = predicate_of_values(scan->arena, plan, key, ranges);
    if (wanted->kind == PREDICATE_DOMAIN && wanted->column < scan->table->storage.columns.count)
        scan->predicate = both(scan->arena, scan->predicate, wanted);
}
