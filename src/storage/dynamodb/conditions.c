#include "storage/dynamodb/conditions.h"

#include "types/decimal.h"

#include <math.h>

enum {
    LONGEST_HASH_KEY_BYTES = 2048,
    LONGEST_RANGE_KEY_BYTES = 1024,
    MOST_IN_VALUES = 100,
    MOST_RANGES = 8,
    // An expression may have 4096 bytes and 300 operators, and each operator takes over ten bytes.
    LONGEST_FILTER_BYTES = 2800,
};

Placeholders placeholders_create(const Context *context, const ItemMapping *mapping, Arena *arena) {
    return (Placeholders){.arena = arena,
                          .encoder =
                              item_encoder_create(context, mapping, SPELLING_DYNAMODB, arena),
                          .is_named = ARENA_ARRAY(arena, bool, mapping->columns.count)};
}

Placeholders placeholders_copy(const Placeholders *source, Arena *arena) {
    Placeholders copy = *source;
    copy.arena = arena;
    copy.is_named = arena_copy(arena, source->is_named, source->encoder->mapping->columns.count);
    copy.values.capacity = copy.values.count;
    return copy;
}

const char *placeholders_name(Placeholders *placeholders, const MappedColumn *column) {
    size_t number = (size_t)(column - placeholders->encoder->mapping->columns.items);
    placeholders->is_named[number] = true;
    return arena_format(placeholders->arena, "#%zu", number);
}

static const char *place_value(Placeholders *placeholders, const char *value) {
    LIST_PUSH(placeholders->arena, placeholders->values, value);
    return arena_format(placeholders->arena, ":%zu", placeholders->values.count - 1);
}

void placeholders_append(const Placeholders *placeholders, Buffer *request) {
    const ItemMapping *mapping = placeholders->encoder->mapping;
    size_t name_count = 0;
    for (size_t i = 0; i < mapping->columns.count; i++) {
        if (!placeholders->is_named[i])
            continue;
        buffer_format(request,
                      "%s\"#%zu\":", name_count++ ? "," : ",\"ExpressionAttributeNames\":{", i);
        json_append_quoted(request, bytes_of(mapping->columns.items[i].attribute));
    }
    buffer_append_text(request, name_count ? "}" : "");
    for (size_t i = 0; i < placeholders->values.count; i++)
        buffer_format(request, "%s\":%zu\":%s", i ? "," : ",\"ExpressionAttributeValues\":{", i,
                      placeholders->values.items[i]);
    buffer_append_text(request, placeholders->values.count ? "}" : "");
}

// NULL for text that is not UTF-8.
static const char *wrap(Placeholders *placeholders, const MappedColumn *column, Scalar scalar) {
    Bytes value;
    Error ignored;
    return item_encode_value(placeholders->encoder, column,
                             scalar_column(placeholders->arena, column->type, scalar), 0, &value,
                             &ignored)
               ? value.data
               : NULL;
}

bool key_values(Placeholders *placeholders, const MappedColumn *column, const Domain *domain,
                bool is_hash, size_t most, TextList *values) {
    ScalarList points = {0};
    if (!column || !column_is_exact(column) ||
        !domain_list_values(placeholders->arena, domain, most, &points))
        return false;
    size_t longest = is_hash ? LONGEST_HASH_KEY_BYTES : LONGEST_RANGE_KEY_BYTES;
    FOR_EACH (each, points) {
        Scalar point = *each;
        bool is_possible = column->type->layout != LAYOUT_STRING ||
                           (point.bytes.length && point.bytes.length <= longest);
        const char *value = is_possible ? wrap(placeholders, column, point) : NULL;
        if (value)
            LIST_PUSH(placeholders->arena, *values, value);
    }
    return true;
}

const char *condition_of_equality(Placeholders *placeholders, const MappedColumn *column,
                                  const char *value) {
    const char *name = placeholders_name(placeholders, column);
    return arena_format(placeholders->arena, "%s = %s", name, place_value(placeholders, value));
}

// A stored number has more digits than a FLOAT or DOUBLE, so the bound moves out past all that
// round to it.
static const char *wrap_real_bound(Arena *arena, const Type *type, double value, int outward) {
    double margin = fmax(fabs(value) * (type->kind == TYPE_FLOAT ? 0x1p-22 : 0x1p-51), 1e-44);
    return fabs(value) < 1e125 ? arena_format(arena, "{\"N\":\"%.17g\"}", value + outward * margin)
                               : NULL;
}

// NULL if the bound is absent or cannot be said. `outward` is -1 for a low bound and 1 for a high.
static const char *wrap_bound(Placeholders *placeholders, const MappedColumn *column, Bound *bound,
                              int outward) {
    const Type *type = column->type;
    if (bound->kind == BOUND_NONE || column->kind != attribute_kind_of(type))
        return NULL;
    if (type->layout == LAYOUT_STRING) {
        Bytes text = bound->value.bytes;
        bool can_say = text.length && text.length <= LONGEST_RANGE_KEY_BYTES &&
                       (column_is_exact(column) || bound_orders_stored_text(type, text));
        return can_say ? wrap(placeholders, column, bound->value) : NULL;
    }
    if (!type_is_numeric(type))
        return NULL;
    bound->kind = BOUND_INCLUSIVE;
    if (type->layout == LAYOUT_REAL)
        return wrap_real_bound(placeholders->arena, type, bound->value.real, outward);
    bound->value.integer += column_is_exact(column) ? 0 : outward;
    return type->kind != TYPE_DECIMAL || decimal_fits(bound->value.integer, type->precision)
               ? wrap(placeholders, column, bound->value)
               : NULL;
}

static const char *compare_with_range(Placeholders *placeholders, const MappedColumn *column,
                                      Range range) {
    Arena *arena = placeholders->arena;
    const char *low = wrap_bound(placeholders, column, &range.low, -1);
    const char *high = wrap_bound(placeholders, column, &range.high, 1);
    if (!low && !high)
        return NULL;
    if (low && high && text_equal(low, high))
        return condition_of_equality(placeholders, column, low);
    const char *name = placeholders_name(placeholders, column);
    const char *first = place_value(placeholders, low ? low : high);
    if (low && high)
        return arena_format(arena, "%s BETWEEN %s AND %s", name, first,
                            place_value(placeholders, high));
    bool is_inclusive = (low ? range.low : range.high).kind == BOUND_INCLUSIVE;
    return arena_format(arena, "%s %s%s %s", name, low ? ">" : "<", is_inclusive ? "=" : "", first);
}

const char *condition_of_range_key(Placeholders *placeholders, const MappedColumn *column,
                                   const Domain *domain) {
    return column && !domain->has_null && domain->ranges.count
               ? compare_with_range(placeholders, column, domain_hull(domain))
               : NULL;
}

// DynamoDB refuses doubled parentheses, so only a list of several gets them.
static const char *join(Arena *arena, TextList parts, const char *separator) {
    if (parts.count < 2)
        return parts.count ? parts.items[0] : NULL;
    Buffer *text = buffer_create(arena);
    FOR_EACH (part, parts)
        buffer_format(text, "%s%s", part == parts.items ? "(" : separator, *part);
    buffer_append_byte(text, ')');
    return buffer_text(text);
}

static const char *compare_with_list(Placeholders *placeholders, const MappedColumn *column,
                                     ScalarList points) {
    TextList places = {0};
    FOR_EACH (point, points) {
        const char *value = wrap_bound(placeholders, column, &(Bound){BOUND_INCLUSIVE, *point}, 0);
        if (!value)
            return NULL;
        LIST_PUSH(placeholders->arena, places, place_value(placeholders, value));
    }
    const char *name = placeholders_name(placeholders, column);
    return arena_format(placeholders->arena, "%s IN %s", name,
                        join(placeholders->arena, places, ","));
}

static const char *compare_with_domain(Placeholders *placeholders, const MappedColumn *column,
                                       const Domain *domain) {
    size_t count = domain->ranges.count;
    if (column->type->kind == TYPE_BOOLEAN) {
        bool has_true = domain_contains(domain, (Scalar){.integer = 1});
        return has_true == domain_contains(domain, (Scalar){.integer = 0})
                   ? NULL
                   : condition_of_equality(placeholders, column,
                                           has_true ? "{\"BOOL\":true}" : "{\"BOOL\":false}");
    }
    ScalarList points = {0};
    if (count > 1 && column_is_exact(column) &&
        domain_list_values(placeholders->arena, domain, MOST_IN_VALUES, &points))
        return compare_with_list(placeholders, column, points);
    if (count > MOST_RANGES)
        return compare_with_range(placeholders, column, domain_hull(domain));
    TextList parts = {0};
    FOR_EACH (range, domain->ranges) {
        LIST_PUSH(placeholders->arena, parts, compare_with_range(placeholders, column, *range));
        if (!LIST_LAST(parts))
            return NULL;
    }
    return join(placeholders->arena, parts, " OR ");
}

// An attribute of the wrong kind reads as NULL, so nothing is said of a test that NULL passes.
static const char *filter_leaf(Placeholders *placeholders, const Predicate *leaf,
                               const AccessPath *path) {
    const ItemMapping *mapping = placeholders->encoder->mapping;
    const MappedColumn *column = &mapping->columns.items[leaf->column];
    if (!column->attribute || leaf->domain.has_null ||
        (path && (column == item_mapping_find(mapping, path->hash.name) ||
                  column == item_mapping_find(mapping, path->range.name))))
        return NULL;
    Placeholders trial = placeholders_copy(placeholders, placeholders->arena);
    const char *condition =
        leaf->path.count ? NULL : compare_with_domain(&trial, column, &leaf->domain);
    if (!condition)
        return arena_format(placeholders->arena, "attribute_exists(%s)",
                            placeholders_name(placeholders, column));
    *placeholders = trial;
    return condition;
}

const char *condition_of_filter(Placeholders *placeholders, const Predicate *predicate,
                                const AccessPath *path) {
    if (predicate->kind == PREDICATE_DOMAIN)
        return filter_leaf(placeholders, predicate, path);
    Placeholders whole = placeholders_copy(placeholders, placeholders->arena);
    TextList parts = {0};
    size_t length = 0;
    FOR_EACH (part, predicate->parts) {
        Placeholders trial = placeholders_copy(&whole, whole.arena);
        const char *condition = condition_of_filter(&trial, *part, path);
        size_t added = condition ? strlen(condition) + strlen(" AND ") : 0;
        if (condition && length + added <= LONGEST_FILTER_BYTES) {
            LIST_PUSH(whole.arena, parts, condition);
            length += added;
            whole = trial;
        } else if (predicate->kind == PREDICATE_OR) {
            return NULL;
        }
    }
    *placeholders = whole;
    return join(whole.arena, parts, predicate->kind == PREDICATE_AND ? " AND " : " OR ");
}
