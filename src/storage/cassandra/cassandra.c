#include "storage/cassandra/cassandra.h"

#include "storage/cassandra/table.h"

// The id of the stored table, if this table's CREATE made it.
#define CREATED_PROPERTY "cassandra.created.id"

static const char *const known_properties[] = {
    "columns.mapping",
    "ks.name",
    "cf.name",
    "host",
    "port",
    "input.native.port",
    "username",
    "password",
    "ssl",
    "ssl.ca.file",
    "ssl.certificate.file",
    "ssl.key.file",
    "ssl.server.name",
    "compression",
    "timeout.seconds",
    "retry.seconds",
    "consistency.level",
    "partitioner",
    "ks.repfactor",
    "ks.strategy",
    "ks.stratOptions",
    "cql3.type",
    "cf.validatorType",
    "enable.widerow.iterator",
    "input.split.size",
    "range.size",
    "slice.predicate.size",
    "page.size",
    "batchmutate.size",
    "output.ttl",
    "output.timestamp",
    "output.nulls",
    "created.id",
    NULL,
};

// Ignoring one of these would give more rows than the table is meant to have.
static bool check_no_slice(const CassandraTable *table, Error *error) {
    FOR_EACH (option, table->own) {
        if (strstr(option->key, "cassandra.slice.predicate.") != option->key ||
            text_equal(option->key, "cassandra.slice.predicate.size"))
            continue;
        error_format(error, "%s is not supported", option->key);
        return error_hint(
            error, "put the condition in a WHERE clause or a view; it is sent to Cassandra.");
    }
    return true;
}

static bool check_table(const Context *context, const Table *table, Arena *arena, Error *error) {
    if (table->partition_columns.count)
        return error_set(error, "a Cassandra table cannot be partitioned");
    const CassandraTable *stored = cassandra_table_read(context, table, arena, error);
    if (!stored || !check_no_slice(stored, error))
        return false;
    store_warn_of_unknown(context, table, "cassandra.", known_properties, arena);
    return true;
}

static CqlClient *open_client(const Context *context, const Table *table,
                              const CassandraTable **stored, Arena *arena, Error *error) {
    *stored = cassandra_table_read(context, table, arena, error);
    return *stored ? cassandra_table_connect(context, *stored, arena, error) : NULL;
}

static bool propose_columns(const Context *context, Table *table, Arena *arena, Error *error) {
    const CassandraTable *stored;
    CqlClient *client = open_client(context, table, &stored, arena, error);
    const Schema *schema = client ? schema_require(client, stored, error) : NULL;
    if (!schema)
        return false;
    FOR_EACH (column, schema->columns)
        LIST_PUSH(arena, table->storage.columns,
                  {arena_copy_lower(arena, bytes_of(column->name)),
                   natural_type(column->type, arena), NULL});
    return true;
}

static bool drop_table(const Context *context, const Table *table, bool undoes_create, Arena *arena,
                       Error *error) {
    const char *created = properties_get(&table->properties, CREATED_PROPERTY, NULL);
    bool purges =
        !undoes_create && properties_flag(&table->properties, "external.table.purge", false);
    if (!purges && (!created || (table->kind == TABLE_EXTERNAL && !undoes_create)))
        return true;
    const CassandraTable *stored;
    CqlClient *client = open_client(context, table, &stored, arena, error);
    const Schema *schema = client ? schema_find(client, stored, error) : NULL;
    if (!schema || !schema->name)
        return schema != NULL;
    const char *id = schema_read_id(client, schema, error);
    if (!id)
        return false;
    if (purges || text_equal(id, created))
        return cql_change_schema(
            client, arena_format(arena, "DROP TABLE IF EXISTS %s", schema->quoted_name), error);
    notices_add(context->notices,
                "Cassandra's table %s was kept, since it was not made for table \"%s\"",
                schema->quoted_name, table->name);
    return true;
}

static bool make_stored_table(CqlClient *client, const CassandraTable *stored,
                              const Schema *missing, Table *table, Error *error) {
    if (!cassandra_create_table(client, stored, missing, error))
        return error_prefix(error, "cannot create Cassandra's table %s.%s", stored->keyspace,
                            stored->name);
    const Schema *schema = schema_require(client, stored, error);
    const char *id = schema ? schema_read_id(client, schema, error) : NULL;
    if (!id)
        return false;
    properties_set(client->arena, &table->properties, CREATED_PROPERTY, bytes_of(id));
    if (table->kind == TABLE_EXTERNAL)
        notices_add(client->context->notices, "Cassandra had no table %s, so it was created",
                    schema->quoted_name);
    return true;
}

static bool create_table(const Context *context, Table *table, Arena *arena, Error *error) {
    store_pin(table, "cassandra.ks.name", table->database, arena);
    store_pin(table, "cassandra.cf.name", table->name, arena);
    properties_remove(&table->properties, CREATED_PROPERTY);
    const CassandraTable *stored;
    CqlClient *client = open_client(context, table, &stored, arena, error);
    const Schema *schema = client ? schema_find(client, stored, error) : NULL;
    if (!schema || (!schema->name && !make_stored_table(client, stored, schema, table, error)))
        return false;
    if (schema->name && table->kind != TABLE_EXTERNAL) {
        error_format(error, "Cassandra already has the table %s", schema->quoted_name);
        return error_hint(error, "write CREATE EXTERNAL TABLE to use it.");
    }
    cql_client_rest(client);
    if (mapping_open(context, table, arena, error))
        return true;
    drop_table(context, table, true, arena, &(Error){0});
    return false;
}

static bool find_key(const Context *context, const Table *table, Arena *arena, IndexList *key,
                     Error *error) {
    const Mapping *mapping = mapping_open(context, table, arena, error);
    if (!mapping || !mapping_check_key(mapping, mapping->schema->key_count, error))
        return false;
    FOR_EACH (binding, mapping->bindings) {
        bool is_key = binding->origin == ORIGIN_COLUMN && binding->column->role <= ROLE_CLUSTERING;
        if (is_key && !pair_is_exact(binding->column->type, binding->field->type)) {
            error_format(error,
                         "cannot change the rows of table \"%s\": the type of column \"%s\" may "
                         "read two keys as one value",
                         table->name, binding->field->name);
            return error_hint(error, "declare it as STRING.");
        }
        if (is_key || binding->origin == ORIGIN_CELL_NAME)
            LIST_PUSH(arena, *key, mapping_place(mapping, binding));
    }
    return true;
}

static const Handler handler = {
    .name = "Cassandra",
    .check = check_table,
    .propose_columns = propose_columns,
    .find_key = find_key,
    .create = create_table,
    .drop = drop_table,
    .plan_scan = cassandra_plan_scan,
    .reader = &cassandra_reader,
    .writer = &cassandra_writer,
};

void cassandra_register(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_HANDLER, CASSANDRA_PACKAGE "CassandraStorageHandler",
                 &handler);
    registry_add(arena, registry, REGISTRY_HANDLER, CASSANDRA_PACKAGE "cql.CqlStorageHandler",
                 &handler);
    registry_add(arena, registry, REGISTRY_HANDLER, CASSANDRA_PACKAGE "cql3.CqlStorageHandler",
                 &handler);
}
