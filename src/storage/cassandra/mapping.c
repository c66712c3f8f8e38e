// Which stored column each entry of the mapping means.
#include "base/suggest.h"
#include "storage/cassandra/table.h"

Origin mapping_entry_origin(const char *entry, Bytes *name) {
    static const char *const functions[] = {
        [ORIGIN_TTL] = "ttl", [ORIGIN_WRITE_TIME] = "writetime"};
    Bytes whole = bytes_of(entry);
    const char *opening = strchr(entry, '(');
    bool is_call = opening && entry[whole.length - 1] == ')';
    for (Origin origin = ORIGIN_TTL; origin <= ORIGIN_WRITE_TIME; origin++) {
        *name = is_call ? bytes_trim(bytes_between(opening + 1, entry + whole.length - 1))
                        : bytes_of("");
        if (is_call ? bytes_equal_ignoring_case(bytes_trim(bytes_between(entry, opening)),
                                                functions[origin])
                    : *entry == ':' && text_equal(entry + 1, functions[origin]))
            return origin;
    }
    *name = whole;
    return ORIGIN_COLUMN;
}

const Binding *mapping_find(const Mapping *mapping, Origin origin, const StoredColumn *column) {
    FOR_EACH (binding, mapping->bindings)
        if (binding->origin == origin && (!column || binding->column == column))
            return binding;
    return NULL;
}

bool mapping_check_key(const Mapping *mapping, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++)
        if (!mapping_find(mapping, ORIGIN_COLUMN, &mapping->schema->columns.items[i]))
            return error_set(
                error, "no column of table \"%s\" is mapped to %s, which is part of the key",
                mapping->table->hive->name, mapping->schema->columns.items[i].quoted_name);
    return true;
}

static bool bind_key(const Schema *schema, Binding *binding, Error *error) {
    binding->column = schema->columns.items;
    if (schema->partition_count == 1)
        return true;
    error_format(error, ":key is one column, but the partition key of %s has %zu",
                 schema->quoted_name, schema->partition_count);
    return error_hint(error, "name each of them in cassandra.columns.mapping.");
}

// :column and :subcolumn are the clustering columns, as Thrift's tables appear in CQL. If the table
// has one too few, the last is the name of a cell.
static bool bind_transposed(const Mapping *mapping, const char *entry, Binding *binding,
                            Error *error) {
    const Schema *schema = mapping->schema;
    size_t name_count = cassandra_table_has_entry(mapping->table, ":subcolumn") ? 2 : 1;
    size_t clustering_count = schema->key_count - schema->partition_count;
    size_t place = text_equal(entry, ":value") ? name_count : text_equal(entry, ":subcolumn");
    bool is_wide = clustering_count == name_count && schema->columns.count == schema->key_count + 1;
    if (!is_wide && clustering_count + 1 != name_count) {
        error_format(error,
                     "the transposed mapping does not fit %s, which has %zu clustering columns and "
                     "%zu outside its key",
                     schema->quoted_name, clustering_count,
                     schema->columns.count - schema->key_count);
        return error_hint(error, "%s",
                          clustering_count == 1 ? "add :subcolumn, or name the columns."
                                                : "name the columns in cassandra.columns.mapping.");
    }
    if (is_wide || place < clustering_count)
        binding->column = &schema->columns.items[schema->partition_count + place];
    else
        binding->origin = place < name_count ? ORIGIN_CELL_NAME : ORIGIN_CELL_VALUE;
    return true;
}

static bool is_named_key(const Mapping *mapping) {
    FOR_EACH (entry, mapping->table->entries)
        if (schema_column(mapping->schema, *entry) == mapping->schema->columns.items)
            return true;
    return false;
}

static bool bind_name(const Mapping *mapping, const char *name, Binding *binding, Error *error) {
    const Schema *schema = mapping->schema;
    binding->column = schema_column(schema, name);
    if (binding->column)
        return true;
    if (mapping->table->maps_by_name && !mapping->bindings.count && schema->partition_count == 1 &&
        !is_named_key(mapping))
        return bind_key(schema, binding, error);
    Suggestion suggestion = {.wanted = name};
    FOR_EACH (column, schema->columns)
        suggestion_consider(&suggestion, column->name);
    error_format(error, "Cassandra's table %s has no column \"%s\"", schema->quoted_name, name);
    return suggestion.nearest && error_hint(error, "did you mean %s?", suggestion.nearest);
}

static bool bind_entry(const Mapping *mapping, const char *entry, Binding *binding, Error *error) {
    Bytes name = bytes_of(entry);
    if (mapping->table->maps_by_name)
        return bind_name(mapping, entry, binding, error);
    binding->origin = mapping_entry_origin(entry, &name);
    if (binding->origin != ORIGIN_COLUMN || *entry != ':')
        return !name.length ||
               bind_name(mapping, arena_copy_text(mapping->client->arena, name), binding, error);
    return text_equal(entry, ":key") ? bind_key(mapping->schema, binding, error)
                                     : bind_transposed(mapping, entry, binding, error);
}

static bool has_own_time(const StoredColumn *column) {
    return column->role >= ROLE_STATIC && !cql_is_nested(column->type) &&
           column->type->kind != CQL_COUNTER;
}

// :ttl and :writetime are those of the first mapped column that has them.
static bool check_time(const Mapping *mapping, Binding *time, Error *error) {
    FOR_EACH (binding, mapping->bindings)
        if (!time->column && binding->origin == ORIGIN_COLUMN && has_own_time(binding->column))
            time->column = binding->column;
    if (!time->column || !has_own_time(time->column))
        return error_set(error, "a TTL or a write time must be that of a named column which is not "
                                "nested, a counter or part of the key");
    return type_is_integer(time->field->type) ||
           error_set(error,
                     "a TTL is an INT of seconds, and a write time a BIGINT of microseconds");
}

static bool check_binding(const Mapping *mapping, Binding *binding, Error *error) {
    Arena *arena = mapping->client->arena;
    const Type *type = binding->field->type;
    if (binding->origin == ORIGIN_TTL || binding->origin == ORIGIN_WRITE_TIME)
        return check_time(mapping, binding, error);
    if (binding->origin != ORIGIN_COLUMN)
        return true;
    if (mapping_find(mapping, ORIGIN_COLUMN, binding->column) != binding)
        return error_set(error, "an earlier column is mapped to %s too",
                         binding->column->quoted_name);
    if (pair_can_be_read(binding->column->type, type))
        return true;
    error_format(error, "%s cannot hold Cassandra's %s %s", type_name(arena, type),
                 cql_kind_name(binding->column->type->kind), binding->column->quoted_name);
    return error_hint(error, "declare it as %s.",
                      type_name(arena, natural_type(binding->column->type, arena)));
}

static bool bind_all(Mapping *mapping, Error *error) {
    const CassandraTable *table = mapping->table;
    for (size_t i = 0; i < table->entries.count; i++) {
        Binding binding = {.field = &table->hive->storage.columns.items[i]};
        if (!bind_entry(mapping, table->entries.items[i], &binding, error))
            return error_prefix(error, "column \"%s\" of table \"%s\"", binding.field->name,
                                table->hive->name);
        LIST_PUSH(mapping->client->arena, mapping->bindings, binding);
    }
    FOR_EACH (binding, mapping->bindings)
        if (!check_binding(mapping, binding, error))
            return error_prefix(error, "column \"%s\" of table \"%s\"", binding->field->name,
                                table->hive->name);
    return true;
}

Mapping *mapping_open(const Context *context, const Table *table, Arena *arena, Error *error) {
    Mapping *mapping =
        ARENA_MAKE(arena, Mapping, .table = cassandra_table_read(context, table, arena, error));
    mapping->client =
        mapping->table ? cassandra_table_connect(context, mapping->table, arena, error) : NULL;
    mapping->schema =
        mapping->client ? schema_require(mapping->client, mapping->table, error) : NULL;
    if (!mapping->schema)
        return NULL;
    cql_client_rest(mapping->client);
    return bind_all(mapping, error) ? mapping : NULL;
}
