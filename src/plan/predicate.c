// Turns conditions into the predicate that a handler gets. NOT is carried down to the leaves, where
// "is false" differs from "is not true" by the NULLs.
#include "plan/passes.h"

#include "types/calendar.h"

#include <math.h>

typedef struct Extraction {
    Arena *arena;
    const Plan *scan;
    bool is_exact;
} Extraction;

static const Predicate *combine(Arena *arena, PredicateKind kind, PredicateList parts) {
    PredicateList kept = {0};
    FOR_EACH (part, parts) {
        bool is_absolute = (*part)->kind != PREDICATE_DOMAIN && !(*part)->parts.count;
        if (is_absolute && (*part)->kind != kind)
            return *part;
        if (!is_absolute)
            LIST_PUSH(arena, kept, *part);
    }
    return kept.count == 1 ? kept.items[0]
                           : ARENA_MAKE(arena, Predicate, .kind = kind, .parts = kept);
}

static const Predicate *all_or_none(Arena *arena, bool is_all) {
    return combine(arena, is_all ? PREDICATE_AND : PREDICATE_OR, (PredicateList){0});
}

static const Predicate *unknown(Extraction *extraction) {
    extraction->is_exact = false;
    return all_or_none(extraction->arena, true);
}

// Finds the column, and the path into it, that an expression reads.
static bool locate(const Extraction *extraction, const Expression *value, Predicate *leaf) {
    if (value->kind == EXPRESSION_COLUMN) {
        ColumnSet defined = {extraction->scan->defines.items, extraction->scan->defines.count, 0};
        leaf->column =
            extraction->scan->scan->columns.items[column_set_place(&defined, value->column)];
        return true;
    }
    if (!value->operands.count)
        return false;
    const Expression *whole = value->operands.items[0];
    PathStep step = {.field = value->field};
    if (expression_is_call(value, "index") && whole->type->kind == TYPE_MAP)
        step.key = value->operands.items[1]->constant;
    bool is_step = step.key ? !column_is_null(step.key, 0)
                            : value->kind == EXPRESSION_FIELD && whole->type->kind == TYPE_STRUCT;
    if (!is_step || !locate(extraction, whole, leaf))
        return false;
    LIST_PUSH(extraction->arena, leaf->path, step);
    return true;
}

static int whole_digits(const Type *type) {
    static const int of_integers[] = {3, 5, 10, 19};
    return type_is_integer(type) ? of_integers[type->kind - TYPE_TINYINT]
                                 : type->precision - type->scale;
}

// For a cast between integer layouts that loses nothing, what it multiplies by. Otherwise 0.
static Int128 cast_factor(const Type *from, const Type *to) {
    if (from->kind == TYPE_DATE && to->kind == TYPE_TIMESTAMP)
        return NANOSECONDS_PER_DAY;
    if (type_is_integer(from) && type_is_integer(to))
        return to->kind >= from->kind;
    bool is_exact_number = type_is_integer(from) || from->kind == TYPE_DECIMAL;
    if (!is_exact_number || to->kind != TYPE_DECIMAL || to->scale < from->scale ||
        whole_digits(to) < whole_digits(from))
        return 0;
    Int128 factor = 1;
    for (int i = from->scale; i < to->scale; i++)
        factor *= 10;
    return factor;
}

static void divide_bound(Bound *bound, Int128 factor, bool is_low) {
    Int128 remainder = bound->value.integer % factor;
    bound->value.integer =
        bound->value.integer / factor + (is_low ? remainder > 0 : -(remainder < 0));
}

static bool round_bound(Bound *bound, bool is_low) {
    if (bound->kind == BOUND_NONE)
        return true;
    double value = bound->value.real;
    // Beyond this, several integers share one double.
    if (!(fabs(value) < 0x1p53))
        return false;
    double whole = is_low ? ceil(value) : floor(value);
    *bound = (Bound){whole == value ? bound->kind : BOUND_INCLUSIVE, {.integer = (int64_t)whole}};
    return true;
}

// Turns a domain of a cast's results into the domain of its argument, where the cast keeps order.
static bool undo_cast(Arena *arena, const Type *from, Domain *domain) {
    Int128 factor = cast_factor(from, domain->type);
    bool rounds = type_is_integer(from) && domain->type->kind == TYPE_DOUBLE;
    bool keeps_bytes = type_is_text(from) && domain->type->kind == TYPE_STRING;
    if (!factor && !rounds && !keeps_bytes)
        return false;
    FOR_EACH (range, domain->ranges) {
        if (rounds && !(round_bound(&range->low, true) && round_bound(&range->high, false)))
            return false;
        if (!factor)
            continue;
        divide_bound(&range->low, factor, true);
        divide_bound(&range->high, factor, false);
    }
    *domain = domain_of_ranges(arena, from, domain->ranges, domain->has_null);
    return true;
}

static const Predicate *leaf_of(Extraction *extraction, const Expression *value, Domain domain) {
    for (; expression_is_call(value, "cast"); value = value->operands.items[0]) {
        if (!undo_cast(extraction->arena, value->operands.items[0]->type, &domain))
            return unknown(extraction);
    }
    Predicate leaf = {.kind = PREDICATE_DOMAIN, .domain = domain};
    if (type_is_nested(value->type) || !locate(extraction, value, &leaf))
        return unknown(extraction);
    if (domain_is_empty(&domain) || domain_is_all(&domain))
        return all_or_none(extraction->arena, domain.has_null);
    return arena_copy(extraction->arena, &leaf, sizeof leaf);
}

// For a test that is true of the ranges, NULL of NULL, and false of the rest.
static const Predicate *test_ranges(Extraction *extraction, const Expression *value,
                                    RangeList ranges, bool outcome) {
    Domain domain = domain_of_ranges(extraction->arena, value->type, ranges, !outcome);
    return leaf_of(extraction, value,
                   outcome ? domain : domain_complement(extraction->arena, &domain));
}

static const Predicate *of_comparison(Extraction *extraction, const Expression *condition,
                                      bool outcome) {
    const char *name = condition->call->function->name;
    size_t constant_side = condition->operands.items[1]->constant != NULL;
    const Column *constant = condition->operands.items[constant_side]->constant;
    if (!constant || type_is_nested(constant->type))
        return unknown(extraction);
    if (column_is_null(constant, 0))
        return all_or_none(extraction->arena, false);
    Scalar value = scalar_at(extraction->arena, constant, 0);
    RangeList ranges = {0};
    if (strchr(name, constant_side ? '<' : '>'))
        LIST_PUSH(extraction->arena, ranges, {.high = {BOUND_EXCLUSIVE, value}});
    if (strchr(name, constant_side ? '>' : '<'))
        LIST_PUSH(extraction->arena, ranges, {.low = {BOUND_EXCLUSIVE, value}});
    if (strchr(name, '='))
        LIST_PUSH(extraction->arena, ranges, {{BOUND_INCLUSIVE, value}, {BOUND_INCLUSIVE, value}});
    return test_ranges(extraction, condition->operands.items[!constant_side], ranges, outcome);
}

static const Predicate *of_in(Extraction *extraction, const Expression *condition, bool outcome) {
    RangeList ranges = {0};
    for (size_t i = 1; i < condition->operands.count; i++) {
        const Column *constant = condition->operands.items[i]->constant;
        if (!constant || type_is_nested(constant->type))
            return unknown(extraction);
        if (column_is_null(constant, 0) && !outcome)
            return all_or_none(extraction->arena, false);
        if (column_is_null(constant, 0))
            continue;
        Bound point = {BOUND_INCLUSIVE, scalar_at(extraction->arena, constant, 0)};
        LIST_PUSH(extraction->arena, ranges, {point, point});
    }
    return test_ranges(extraction, condition->operands.items[0], ranges, outcome);
}

static const Predicate *of_like(Extraction *extraction, const Expression *condition, bool outcome) {
    const Column *constant = condition->operands.items[1]->constant;
    if (!constant || column_is_null(constant, 0))
        return unknown(extraction);
    Bytes pattern = scalar_at(extraction->arena, constant, 0).bytes;
    Bytes prefix = {pattern.data, strcspn(pattern.data, "%_\\")};
    bool is_only_prefix = bytes_equal(bytes_after(pattern, prefix.length), bytes_of("%"));
    if (!is_only_prefix && (!outcome || !prefix.length))
        return unknown(extraction);
    extraction->is_exact &= is_only_prefix;
    RangeList ranges = {0};
    LIST_PUSH(extraction->arena, ranges, range_of_prefix(extraction->arena, prefix));
    return test_ranges(extraction, condition->operands.items[0], ranges, outcome);
}

static const Predicate *of_null_test(Extraction *extraction, const Expression *value,
                                     bool is_null) {
    Domain domain = {.type = value->type, .has_null = true};
    return leaf_of(extraction, value,
                   is_null ? domain : domain_complement(extraction->arena, &domain));
}

// The rows for which the condition gives `outcome`.
static const Predicate *extract(Extraction *extraction, const Expression *condition, bool outcome) {
    Arena *arena = extraction->arena;
    const Expression *const *operands = condition->operands.items;
    if (condition->constant)
        return all_or_none(arena, !column_is_null(condition->constant, 0) &&
                                      expression_is_true(condition) == outcome);
    if (condition->kind == EXPRESSION_AND || condition->kind == EXPRESSION_OR) {
        PredicateList parts = {0};
        FOR_EACH (operand, condition->operands)
            LIST_PUSH(arena, parts, extract(extraction, *operand, outcome));
        return combine(
            arena, (condition->kind == EXPRESSION_AND) == outcome ? PREDICATE_AND : PREDICATE_OR,
            parts);
    }
    if (expression_is_call(condition, "not"))
        return extract(extraction, operands[0], !outcome);
    if (expression_is_call(condition, "isnull"))
        return of_null_test(extraction, operands[0], outcome);
    if (expression_is_call(condition, "isnotnull"))
        return of_null_test(extraction, operands[0], !outcome);
    if (expression_is_call(condition, "in"))
        return of_in(extraction, condition, outcome);
    if (expression_is_call(condition, "like"))
        return of_like(extraction, condition, outcome);
    if (expression_is_comparison(condition))
        return of_comparison(extraction, condition, outcome);
    RangeList truth = {0};
    LIST_PUSH(arena, truth, {.low = {BOUND_INCLUSIVE, {.integer = 1}}});
    return test_ranges(extraction, condition, truth, outcome);
}

const Predicate *predicate_of(Arena *arena, const Plan *scan, ExpressionList conditions,
                              bool *is_exact) {
    Extraction extraction = {arena, scan, true};
    const Predicate *predicate =
        extract(&extraction, expression_chain(arena, EXPRESSION_AND, conditions), true);
    *is_exact = extraction.is_exact;
    return predicate;
}

const Predicate *predicate_of_values(Arena *arena, const Plan *scan, const Expression *key,
                                     RangeList values) {
    return test_ranges(&(Extraction){arena, scan, true}, key, values, true);
}
