#include "storage/cassandra/conditions.h"

#include <math.h>

enum {
    MOST_IN_VALUES = 100, // over all clustering columns, multiplied; some clusters allow no more
    MOST_RANGES = 8,
    MOST_INDEX_VALUES = 8,
    LONGEST_KEY_BYTES = 65535,
    NANOSECONDS_PER_MS = 1000000,
};

static const Condition any_row = {.text = "", .values = {"", 0}};

Condition condition_both(Arena *arena, Condition first, Condition second) {
    if (!*first.text || !*second.text)
        return *first.text ? first : second;
    char *values = arena_allocate(arena, first.values.length + second.values.length);
    memcpy(values, first.values.data, first.values.length);
    memcpy(values + first.values.length, second.values.data, second.values.length);
    return (Condition){arena_format(arena, "%s AND %s", first.text, second.text),
                       first.value_count + second.value_count,
                       {values, first.values.length + second.values.length}};
}

static Condition comparison(Arena *arena, const StoredColumn *column, const char *sign,
                            Bytes value) {
    Buffer values = {0};
    cql_write_value(&values, value);
    Condition condition = {arena_format(arena, "%s %s ?", column->quoted_name, sign), 1,
                           arena_copy_bytes(arena, buffer_bytes(&values))};
    buffer_free(&values);
    return condition;
}

// A value that cannot be read is NULL, so nothing follows from a domain that has NULL.
static bool find_domain(Pushdown *pushdown, const StoredColumn *column, Domain *domain) {
    const Binding *binding = mapping_find(pushdown->mapping, ORIGIN_COLUMN, column);
    if (!binding || cql_is_nested(column->type) ||
        !pair_is_exact(column->type, binding->field->type))
        return false;
    *domain = predicate_domain(pushdown->arena, pushdown->predicate,
                               mapping_place(pushdown->mapping, binding), (Path){0},
                               binding->field->type);
    return !domain->has_null;
}

// No `data` if no key can have the value.
static Bytes encode(Pushdown *pushdown, const StoredColumn *column, const Type *type,
                    Scalar scalar) {
    Buffer value = {0};
    Error ignored;
    bool is_possible =
        convert_to_cql(pushdown->converter, column->type,
                       scalar_column(pushdown->arena, type, scalar), 0, &value, &ignored) &&
        value.length <= LONGEST_KEY_BYTES;
    Bytes encoded = is_possible
                        ? arena_copy_bytes(pushdown->arena, bytes_after(buffer_bytes(&value), 4))
                        : (Bytes){0};
    buffer_free(&value);
    return encoded;
}

bool pushdown_values(Pushdown *pushdown, const StoredColumn *column, size_t most,
                     BytesList *values) {
    Domain domain;
    ScalarList points = {0};
    if (!find_domain(pushdown, column, &domain) ||
        !domain_list_values(pushdown->arena, &domain, most, &points))
        return false;
    Map seen = {0};
    FOR_EACH (point, points) {
        // Each of these is equal to several stored values.
        if (domain.type->layout == LAYOUT_REAL && (point->real == 0 || isnan(point->real)))
            return false;
        Bytes value = encode(pushdown, column, domain.type, *point);
        if (!value.data || map_get(&seen, value))
            continue;
        map_put(pushdown->arena, &seen, value, column);
        LIST_PUSH(pushdown->arena, *values, value);
    }
    return true;
}

// Moves the bound to the stored value that cuts the order in the same place. Timestamps are whole
// milliseconds there, and -0.0 is below 0.0.
static Scalar stored_bound(const Type *type, Bound bound, bool is_low) {
    if (type->layout == LAYOUT_REAL && bound.value.real == 0)
        return (Scalar){.real = is_low == (bound.kind == BOUND_INCLUSIVE) ? -0.0 : 0.0};
    if (is_low && (type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_LOCAL))
        bound.value.integer += NANOSECONDS_PER_MS - 1;
    return bound.value;
}

// A bound that cannot be said is left out, and then this is false.
static bool add_bound(Pushdown *pushdown, const StoredColumn *column, const Type *type, Bound bound,
                      bool is_low, Condition *condition) {
    static const char *const signs[2][2] = {{"<", "<="}, {">", ">="}};
    if (bound.kind == BOUND_NONE)
        return true;
    Bytes value = encode(pushdown, column, type, stored_bound(type, bound, is_low));
    if (value.length)
        *condition =
            condition_both(pushdown->arena, *condition,
                           comparison(pushdown->arena, column,
                                      signs[is_low][bound.kind == BOUND_INCLUSIVE], value));
    return value.length;
}

static bool add_range(Pushdown *pushdown, const StoredColumn *column, const Type *type, Range range,
                      ConditionList *alternatives) {
    Condition condition = any_row;
    bool has_low = add_bound(pushdown, column, type, range.low, true, &condition);
    bool has_high = add_bound(pushdown, column, type, range.high, false, &condition);
    LIST_PUSH(pushdown->arena, *alternatives, condition);
    return has_low && has_high;
}

static ConditionList only(Arena *arena, Condition condition) {
    ConditionList alternatives = {0};
    LIST_PUSH(arena, alternatives, condition);
    return alternatives;
}

static ConditionList ranges_of(Pushdown *pushdown, const StoredColumn *column, size_t most) {
    Domain domain;
    if (!find_domain(pushdown, column, &domain) || !pair_keeps_order(column->type, domain.type))
        return only(pushdown->arena, any_row);
    ConditionList alternatives = {0};
    bool are_apart = domain.ranges.count <= most;
    for (size_t i = 0; are_apart && i < domain.ranges.count; i++)
        are_apart = add_range(pushdown, column, domain.type, domain.ranges.items[i], &alternatives);
    if (!are_apart) {
        alternatives.count = 0;
        add_range(pushdown, column, domain.type, domain_hull(&domain), &alternatives);
    }
    return alternatives;
}

static Condition membership(Arena *arena, const StoredColumn *column, BytesList values) {
    if (values.count == 1)
        return comparison(arena, column, "=", values.items[0]);
    Buffer *list = buffer_create(arena);
    wire_write_big_endian(list, values.count, 4);
    FOR_EACH (value, values)
        cql_write_value(list, *value);
    return comparison(arena, column, "IN", buffer_bytes(list));
}

// A run of integers is said as a range, unless listing it lets the next column be restricted too.
static bool is_better_as_range(Pushdown *pushdown, const StoredColumn *column) {
    const Schema *schema = pushdown->mapping->schema;
    Domain domain;
    return find_domain(pushdown, column, &domain) && domain.ranges.count == 1 &&
           !range_is_point(domain.type, domain.ranges.items) &&
           (column + 1 == schema->columns.items + schema->key_count ||
            !find_domain(pushdown, column + 1, &domain));
}

ConditionList pushdown_clustering(Pushdown *pushdown, bool is_one_range) {
    const Schema *schema = pushdown->mapping->schema;
    const StoredColumn *column = schema->columns.items + schema->partition_count;
    const StoredColumn *end = schema->columns.items + schema->key_count;
    Condition prefix = any_row;
    for (size_t most = is_one_range ? 1 : MOST_IN_VALUES; column < end; column++) {
        BytesList values = {0};
        if (is_better_as_range(pushdown, column) ||
            !pushdown_values(pushdown, column, most, &values))
            break;
        if (!values.count)
            return (ConditionList){0};
        prefix =
            condition_both(pushdown->arena, prefix, membership(pushdown->arena, column, values));
        most /= values.count;
    }
    ConditionList alternatives = column < end
                                     ? ranges_of(pushdown, column, is_one_range ? 1 : MOST_RANGES)
                                     : only(pushdown->arena, any_row);
    FOR_EACH (alternative, alternatives)
        *alternative = condition_both(pushdown->arena, prefix, *alternative);
    return alternatives;
}

static bool add_equalities(Pushdown *pushdown, const StoredColumn *column,
                           ConditionList *alternatives) {
    BytesList values = {0};
    // Two spellings of one decimal would find the same rows.
    bool takes_one = column->index == INDEX_OF_RANGES || column->type->kind == CQL_DECIMAL;
    if (!pushdown_values(pushdown, column, takes_one ? 1 : MOST_INDEX_VALUES, &values))
        return false;
    // An index may leave out empty values, and long ones.
    FOR_EACH (value, values) {
        if (!value->length || value->length > UINT8_MAX)
            return false;
        LIST_PUSH(pushdown->arena, *alternatives, comparison(pushdown->arena, column, "=", *value));
    }
    return values.count;
}

ConditionList pushdown_index(Pushdown *pushdown) {
    ConditionList best = only(pushdown->arena, any_row);
    FOR_EACH (column, pushdown->mapping->schema->columns) {
        ConditionList equalities = {0};
        if (!column->index || column->role != ROLE_REGULAR)
            continue;
        if (add_equalities(pushdown, column, &equalities))
            return equalities;
        if (column->index == INDEX_OF_RANGES && best.count && !*best.items[0].text)
            best = ranges_of(pushdown, column, 1);
    }
    return best;
}
