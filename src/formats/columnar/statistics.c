#include "formats/columnar/statistics.h"

#include "serde/convert.h"

#include <math.h>

// Whether converting keeps the order of values, and makes none NULL between two that are not.
static bool keeps_order(const Type *from, const Type *to) {
    return type_equal(from, to) || (type_is_numeric(from) && type_is_numeric(to)) ||
           (from->layout == LAYOUT_STRING && (to->kind == TYPE_STRING || to->kind == TYPE_BINARY));
}

static bool domain_allows(const Domain *domain, Statistics statistics, Arena *arena) {
    const Type *type = domain->type;
    if (!statistics.stored || (statistics.has_null && domain->has_null))
        return true;
    if (!statistics.has_value)
        return false;
    if (!statistics.extremes)
        return domain->ranges.count || !type_equal(statistics.stored, type);
    if (!keeps_order(statistics.stored, type))
        return true;
    const Column *extremes = column_convert(arena, NULL, statistics.extremes, type);
    if (column_is_null(extremes, 0) || column_is_null(extremes, 1) ||
        (statistics.may_have_nan &&
         (type->layout != LAYOUT_REAL || domain_contains(domain, (Scalar){.real = NAN}))))
        return true;
    Range range = {{BOUND_INCLUSIVE, scalar_at(arena, extremes, 0)},
                   {BOUND_INCLUSIVE, scalar_at(arena, extremes, 1)}};
    if (scalar_compare(type, range.low.value, range.high.value) > 0)
        return true;
    Domain present = domain_of_ranges(arena, type, (RangeList){&range, 1, 1}, false);
    return domain_intersect(arena, domain, &present).ranges.count > 0;
}

bool statistics_allow(const Predicate *predicate, const RowSchema *schema,
                      StatisticsSource *describe, void *reader, Arena *arena) {
    if (!predicate)
        return true;
    if (predicate->kind == PREDICATE_DOMAIN)
        return predicate->path.count || predicate->column >= schema->columns.count ||
               type_is_nested(predicate->domain.type) ||
               domain_allows(&predicate->domain, describe(reader, predicate->column, arena), arena);
    bool needs_all = predicate->kind == PREDICATE_AND;
    FOR_EACH (part, predicate->parts) {
        if (statistics_allow(*part, schema, describe, reader, arena) != needs_all)
            return !needs_all;
    }
    return needs_all;
}

bool predicate_names_column(const Predicate *predicate, size_t column) {
    if (!predicate)
        return false;
    FOR_EACH (part, predicate->parts) {
        if (predicate_names_column(*part, column))
            return true;
    }
    return predicate->kind == PREDICATE_DOMAIN && predicate->column == column &&
           !predicate->path.count;
}

Statistics statistics_of_nulls(const Type *type) {
    return (Statistics){.stored = type, .has_null = true};
}
