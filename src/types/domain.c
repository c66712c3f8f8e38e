#include "types/domain.h"

#include "types/compare.h"

#include <stdlib.h>

Scalar scalar_at(Arena *arena, const Column *column, size_t row) {
    if (column->type->layout == LAYOUT_STRING)
        return (Scalar){.bytes = arena_copy_bytes(arena, column_bytes(column, row))};
    if (column->type->layout == LAYOUT_REAL)
        return (Scalar){.real = column_real(column, row)};
    return (Scalar){.integer = column_integer(column, row)};
}

int scalar_compare(const Type *type, Scalar left, Scalar right) {
    if (type->layout == LAYOUT_STRING)
        return bytes_compare(left.bytes, right.bytes);
    if (type->layout == LAYOUT_REAL)
        return compare_reals(left.real, right.real);
    return (left.integer > right.integer) - (left.integer < right.integer);
}

// A bound is a cut in the order of values: just before its value, just after it, or at one end.
typedef enum Side {
    LOW = -1,
    HIGH = 1
} Side;

static int compare_cuts(const Type *type, Bound left, Side left_side, Bound right,
                        Side right_side) {
    if (left.kind == BOUND_NONE || right.kind == BOUND_NONE)
        return (left.kind == BOUND_NONE ? left_side : 0) -
               (right.kind == BOUND_NONE ? right_side : 0);
    int order = scalar_compare(type, left.value, right.value);
    if (order)
        return order;
    return (left.kind == BOUND_INCLUSIVE ? left_side : -left_side) -
           (right.kind == BOUND_INCLUSIVE ? right_side : -right_side);
}

// Makes the bound inclusive, or absent if the type has no value past it. False if it admits none.
static bool close_integer_bound(const Type *type, Bound *bound, Side side) {
    if (bound->kind == BOUND_NONE)
        return true;
    Int128 most =
        type->kind == TYPE_BOOLEAN ? 1 : (Int128)(~(UInt128)0 >> (129 - 8 * type->width_bytes));
    Int128 least = type->kind == TYPE_BOOLEAN ? 0 : -most - 1;
    Int128 value = bound->value.integer - (bound->kind == BOUND_EXCLUSIVE ? side : 0);
    bool is_open = side == LOW ? value <= least : value >= most;
    *bound = (Bound){is_open ? BOUND_NONE : BOUND_INCLUSIVE, {.integer = value}};
    return side == LOW ? value <= most : value >= least;
}

static bool tidy_range(const Type *type, Range *range) {
    if (type->layout == LAYOUT_INTEGER && !(close_integer_bound(type, &range->low, LOW) &&
                                            close_integer_bound(type, &range->high, HIGH)))
        return false;
    return compare_cuts(type, range->low, LOW, range->high, HIGH) < 0;
}

static int compare_ranges(const void *left, const void *right, void *type) {
    return compare_cuts(type, ((const Range *)left)->low, LOW, ((const Range *)right)->low, LOW);
}

static bool touches(const Type *type, const Range *earlier, const Range *later) {
    if (compare_cuts(type, later->low, LOW, earlier->high, HIGH) <= 0)
        return true;
    return type->layout == LAYOUT_INTEGER &&
           later->low.value.integer - 1 == earlier->high.value.integer;
}

Domain domain_of_ranges(Arena *arena, const Type *type, RangeList ranges, bool has_null) {
    Domain domain = {.type = type, .has_null = has_null};
    FOR_EACH (given, ranges) {
        Range range = *given;
        if (tidy_range(type, &range))
            LIST_PUSH(arena, domain.ranges, range);
    }
    if (!domain.ranges.count)
        return domain;
    qsort_r(domain.ranges.items, domain.ranges.count, sizeof(Range), compare_ranges, (void *)type);
    Range *last = domain.ranges.items;
    for (const Range *next = last + 1; next < domain.ranges.items + domain.ranges.count; next++) {
        if (!touches(type, last, next))
            *++last = *next;
        else if (compare_cuts(type, next->high, HIGH, last->high, HIGH) > 0)
            last->high = next->high;
    }
    domain.ranges.count = (size_t)(last - domain.ranges.items) + 1;
    return domain;
}

Domain domain_all(Arena *arena, const Type *type) {
    Domain domain = {.type = type, .has_null = true};
    LIST_PUSH(arena, domain.ranges, {.low.kind = BOUND_NONE, .high.kind = BOUND_NONE});
    return domain;
}

static Domain unite_all(Arena *arena, const Type *type, const Domain *domains, size_t count) {
    RangeList ranges = {0};
    bool has_null = false;
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (range, domains[i].ranges)
            LIST_PUSH(arena, ranges, *range);
        has_null |= domains[i].has_null;
    }
    return domain_of_ranges(arena, type, ranges, has_null);
}

static Domain intersect_all(Arena *arena, const Type *type, Domain *domains, size_t count) {
    for (size_t i = 0; i < count; i++)
        domains[i] = domain_complement(arena, &domains[i]);
    Domain outside = unite_all(arena, type, domains, count);
    return domain_complement(arena, &outside);
}

Domain domain_unite(Arena *arena, const Domain *left, const Domain *right) {
    return unite_all(arena, left->type, (Domain[]){*left, *right}, 2);
}

Domain domain_intersect(Arena *arena, const Domain *left, const Domain *right) {
    return intersect_all(arena, left->type, (Domain[]){*left, *right}, 2);
}

static Bound other_side(Bound bound) {
    return (Bound){bound.kind == BOUND_INCLUSIVE ? BOUND_EXCLUSIVE : BOUND_INCLUSIVE, bound.value};
}

Domain domain_complement(Arena *arena, const Domain *domain) {
    RangeList gaps = {0};
    Bound low = {.kind = BOUND_NONE};
    FOR_EACH (range, domain->ranges) {
        if (range->low.kind != BOUND_NONE)
            LIST_PUSH(arena, gaps, {low, other_side(range->low)});
        low = other_side(range->high);
    }
    if (!domain->ranges.count || LIST_LAST(domain->ranges).high.kind != BOUND_NONE)
        LIST_PUSH(arena, gaps, {low, {.kind = BOUND_NONE}});
    return domain_of_ranges(arena, domain->type, gaps, !domain->has_null);
}

bool domain_is_all(const Domain *domain) {
    return domain->has_null && domain->ranges.count == 1 &&
           domain->ranges.items[0].low.kind == BOUND_NONE &&
           domain->ranges.items[0].high.kind == BOUND_NONE;
}

bool domain_is_empty(const Domain *domain) {
    return !domain->has_null && !domain->ranges.count;
}

bool domain_contains(const Domain *domain, Scalar value) {
    Bound point = {BOUND_INCLUSIVE, value};
    size_t low = 0;
    size_t high = domain->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const Range *range = &domain->ranges.items[middle];
        if (compare_cuts(domain->type, point, LOW, range->low, LOW) < 0)
            high = middle;
        else if (compare_cuts(domain->type, point, HIGH, range->high, HIGH) > 0)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

bool range_is_point(const Type *type, const Range *range) {
    return range->low.kind == BOUND_INCLUSIVE && range->high.kind == BOUND_INCLUSIVE &&
           scalar_compare(type, range->low.value, range->high.value) == 0;
}

Range range_of_prefix(Arena *arena, Bytes prefix) {
    Range range = {.low = {BOUND_INCLUSIVE, {.bytes = prefix}}};
    while (prefix.length && (uint8_t)prefix.data[prefix.length - 1] == 0xFF)
        prefix.length--;
    if (!prefix.length)
        return range;
    char *end = arena_copy_text(arena, prefix);
    end[prefix.length - 1] = (char)((uint8_t)end[prefix.length - 1] + 1);
    range.high = (Bound){BOUND_EXCLUSIVE, {.bytes = {end, prefix.length}}};
    return range;
}

static bool paths_equal(Path left, Path right) {
    for (size_t i = 0; i < left.count && left.count == right.count; i++) {
        const PathStep *step = &left.items[i];
        if (step->field != right.items[i].field ||
            (step->key && compare_rows(step->key, 0, right.items[i].key, 0) != 0))
            return false;
    }
    return left.count == right.count;
}

Domain predicate_domain(Arena *arena, const Predicate *predicate, size_t column, Path path,
                        const Type *type) {
    if (predicate->kind == PREDICATE_DOMAIN) {
        if (predicate->column == column && paths_equal(predicate->path, path))
            return predicate->domain;
        return domain_is_empty(&predicate->domain) ? (Domain){.type = type}
                                                   : domain_all(arena, type);
    }
    Arena *scratch = arena_create();
    Domain *parts = ARENA_ARRAY(scratch, Domain, predicate->parts.count);
    for (size_t i = 0; i < predicate->parts.count; i++)
        parts[i] = predicate_domain(scratch, predicate->parts.items[i], column, path, type);
    Domain whole = predicate->kind == PREDICATE_AND
                       ? intersect_all(scratch, type, parts, predicate->parts.count)
                       : unite_all(scratch, type, parts, predicate->parts.count);
    whole.ranges.items = arena_copy(arena, whole.ranges.items, whole.ranges.count * sizeof(Range));
    whole.ranges.capacity = whole.ranges.count;
    arena_destroy(scratch);
    return whole;
}
