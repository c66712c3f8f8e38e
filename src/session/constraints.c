#include "session/constraints.h"

#include "parse/synthesis.h"
#include "session/definition.h"
#include "session/warehouse.h"

static const char *key_of(Run *run, const char *name) {
    return arena_format(run->arena, CONSTRAINT_PREFIX "%s", name);
}

static bool is_constraint(const Property *property) {
    return bytes_start_with(bytes_of(property->key), bytes_of(CONSTRAINT_PREFIX));
}

static const char *make_name(Run *run, const Table *table, const Constraint *constraint) {
    static const char *const kinds[] = {"key", "not_null", "check", "default"};
    const char *stem =
        arena_format(run->arena, "%s_%s", constraint->column ? constraint->column : table->name,
                     kinds[constraint->kind]);
    const char *name = stem;
    for (size_t number = 2; properties_find(&table->properties, key_of(run, name)); number++)
        name = arena_format(run->arena, "%s_%zu", stem, number);
    return name;
}

bool constraints_add(Run *run, Table *table, ConstraintList constraints) {
    FOR_EACH (constraint, constraints) {
        const char *name = constraint->name ? constraint->name : make_name(run, table, constraint);
        if (properties_find(&table->properties, key_of(run, name)))
            return error_set(run->error, "table \"%s\" already has a constraint \"%s\"",
                             table->name, name);
        properties_set(run->arena, &table->properties, key_of(run, name),
                       bytes_of(constraint->text));
    }
    return true;
}

bool constraint_drop(Run *run, Table *table, Mention name) {
    if (properties_remove(&table->properties, key_of(run, name.text)))
        return true;
    error_set(run->error, "table \"%s\" has no constraint \"%s\"", table->name, name.text);
    return error_at(run->error, name.position);
}

void constraints_rename_column(Run *run, Table *table, const char *from, const char *to) {
    FOR_EACH (property, table->properties) {
        if (is_constraint(property))
            property->value =
                bytes_of(constraint_rename_column(run->arena, property->value.data, from, to));
    }
}

static bool check_names_column(Run *run, const Table *table, const char *name) {
    return fields_find(&table->storage.columns, name, &(size_t){0}) ||
           fields_find(&table->partition_columns, name, &(size_t){0}) ||
           error_set(run->error, "there is no column \"%s\"", name);
}

static bool apply(Run *run, const Table *table, const Constraint *constraint, Target *target) {
    if (constraint->column && !check_names_column(run, table, constraint->column))
        return false;
    FOR_EACH (column, constraint->key_columns) {
        if (!check_names_column(run, table, *column))
            return false;
    }
    if (!constraint->is_enforced)
        return true;
    size_t place = 0;
    if (constraint->column && !fields_find(&table->storage.columns, constraint->column, &place))
        return error_set(run->error, "it cannot be enforced on a partition column");
    if (constraint->kind == CONSTRAINT_DEFAULT)
        target->columns.items[place].constant = constraint->expression;
    else
        LIST_PUSH(
            run->arena, target->checks,
            {constraint->expression,
             arena_format(run->arena, "a row breaks the constraint \"%s\" of table \"%s\": %s",
                          constraint->name, table->name, constraint->text)});
    return true;
}

// The error's position is in the constraint's text, which the statement does not have.
static bool fail_in(Run *run, const Table *table, const Property *property) {
    run->error->has_position = false;
    return error_prefix(run->error, "the constraint \"%s\" of table \"%s\"",
                        property->key + strlen(CONSTRAINT_PREFIX), table->name);
}

static bool apply_property(Run *run, const Table *table, const Property *property, Target *target) {
    Constraint constraint;
    if (!constraint_read(run->arena, property->value.data, &constraint, run->error))
        return false;
    constraint.name = property->key + strlen(CONSTRAINT_PREFIX);
    return apply(run, table, &constraint, target);
}

static bool add_shared_constraints(Run *run, const Table *table, Properties *properties) {
    Catalog *catalog = table_catalog(run, table);
    Properties shared = {0};
    if (!catalog || (catalog->is_shared &&
                     !catalog->list_constraints(catalog, table, run->arena, &shared, run->error)))
        return false;
    FOR_EACH (constraint, shared)
        LIST_PUSH(run->arena, *properties, {key_of(run, constraint->key), constraint->value});
    return true;
}

bool constraints_apply(Run *run, const Table *table, Target *target) {
    Properties properties = table_copy(run, table)->properties;
    if (!add_shared_constraints(run, table, &properties))
        return false;
    FOR_EACH (property, properties) {
        if (is_constraint(property) && !apply_property(run, table, property, target))
            return fail_in(run, table, property);
    }
    return true;
}

// Analyzes an INSERT of one row that is all defaults.
static bool check_property(Run *run, const Table *table, const Property *property) {
    Target target = {.name = "the table"};
    FOR_EACH (column, table->storage.columns)
        LIST_PUSH(run->arena, target.columns, {*column, SIZE_MAX, NULL});
    const QuerySyntax *one_row = synthesize_select((Synthesis){run->arena, 0}, NULL, NULL);
    return apply_property(run, table, property, &target) &&
           analyze_query(&run->context, NULL, one_row, &target, run->arena, run->error);
}

bool constraints_check(Run *run, const Table *table) {
    FOR_EACH (property, table->properties) {
        if (is_constraint(property) && !check_property(run, table, property))
            return fail_in(run, table, property);
    }
    return true;
}
