// What the cluster's system tables say of a table.
#include "storage/cassandra/table.h"

#include <math.h>
#include <strings.h>

#define OF_TABLE " WHERE keyspace_name = ? AND table_name = ?"

static bool ask_about(CqlClient *client, const Schema *schema, const char *query, CqlRows *rows,
                      Error *error) {
    return cql_query(client, query, (const char *[]){schema->keyspace, schema->name, NULL}, rows,
                     error);
}

// Hive folds names to lower case, and Thrift did not. NULL unless one name, or the very one, fits.
static const char *find_spelling(const CqlRows *names, const char *wanted) {
    const char *found = NULL;
    size_t count = 0;
    FOR_EACH (name, names->values) {
        if (text_equal(name->data, wanted))
            return name->data;
        if (!strcasecmp(name->data, wanted)) {
            found = name->data;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static bool find_spellings(CqlClient *client, Schema *schema, Error *error) {
    const char *wanted = schema->name;
    CqlRows names;
    if (!cql_query(client, "SELECT keyspace_name FROM system_schema.keyspaces", NULL, &names,
                   error))
        return false;
    schema->keyspace = find_spelling(&names, schema->keyspace);
    schema->name = NULL;
    if (!schema->keyspace)
        return true;
    if (!ask_about(client, schema,
                   "SELECT table_name FROM system_schema.columns WHERE keyspace_name = ? GROUP BY "
                   "keyspace_name, table_name",
                   &names, error))
        return false;
    schema->name = find_spelling(&names, wanted);
    return true;
}

static ColumnRole role_of(const CqlRows *kinds, const char *name) {
    static const char *const roles[] = {"partition_key", "clustering", "static"};
    for (size_t row = 0; row < kinds->count; row++)
        for (ColumnRole role = 0;
             role < ROLE_REGULAR && text_equal(cql_rows_value(kinds, row, 0).data, name); role++)
            if (text_equal(cql_rows_value(kinds, row, 1).data, roles[role]))
                return role;
    return ROLE_REGULAR;
}

// SELECT * has the key's columns first and in their order, and describes user types in full.
static bool read_columns(CqlClient *client, Schema *schema, const CqlRows *kinds, Error *error) {
    Arena *arena = client->arena;
    schema->quoted_name = arena_format(arena, "%s.%s", cql_quote(arena, schema->keyspace),
                                       cql_quote(arena, schema->name));
    const CqlStatement *all =
        cql_prepare(client, arena_format(arena, "SELECT * FROM %s", schema->quoted_name), error);
    if (!all)
        return false;
    FOR_EACH (column, all->columns) {
        ColumnRole role = role_of(kinds, column->name);
        LIST_PUSH(arena, schema->columns,
                  {column->name, cql_quote(arena, column->name), column->type, role, INDEX_NONE});
        schema->partition_count += role == ROLE_PARTITION;
        schema->key_count += role <= ROLE_CLUSTERING;
        schema->has_static |= role == ROLE_STATIC;
        schema->has_counter |= column->type->kind == CQL_COUNTER;
    }
    return schema->partition_count || cql_fail_malformed(error);
}

Schema *schema_find(CqlClient *client, const CassandraTable *table, Error *error) {
    const char *query = "SELECT column_name, kind FROM system_schema.columns" OF_TABLE;
    Schema *schema = ARENA_MAKE(client->arena, Schema, table->keyspace, .name = table->name);
    CqlRows kinds;
    if (!ask_about(client, schema, query, &kinds, error))
        return NULL;
    if (!kinds.count && (!find_spellings(client, schema, error) ||
                         (schema->name && !ask_about(client, schema, query, &kinds, error))))
        return NULL;
    return !schema->name || read_columns(client, schema, &kinds, error) ? schema : NULL;
}

Schema *schema_require(CqlClient *client, const CassandraTable *table, Error *error) {
    Schema *schema = schema_find(client, table, error);
    if (!schema || schema->name)
        return schema;
    error_format(error, "Cassandra has no table %s.%s", table->keyspace, table->name);
    error_format_hint(error, "set cassandra.ks.name and cassandra.cf.name.");
    return NULL;
}

StoredColumn *schema_column(const Schema *schema, const char *name) {
    StoredColumn *found = NULL;
    size_t count = 0;
    FOR_EACH (column, schema->columns) {
        if (text_equal(column->name, name))
            return column;
        if (!strcasecmp(column->name, name)) {
            found = column;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

// An index with more options than these may match by words or without case, and one of another
// class in ways unknown.
static void add_index(Schema *schema, BytesList options) {
    Bytes target = bytes_of("");
    IndexKind kind = INDEX_OF_VALUES;
    for (size_t i = 0; i + 1 < options.count; i += 2) {
        Bytes value = options.items[i + 1];
        if (bytes_equal(options.items[i], bytes_of("target")))
            target = value;
        else if (bytes_equal(options.items[i], bytes_of("class_name")) &&
                 (bytes_equal_ignoring_case(value, "sai") ||
                  memmem(value.data, value.length, "StorageAttachedIndex",
                         strlen("StorageAttachedIndex"))))
            kind = INDEX_OF_RANGES;
        else
            return;
    }
    FOR_EACH (column, schema->columns) {
        bool is_text = column->type->kind <= CQL_BOOLEAN;
        if (bytes_equal(target, bytes_of(column->name)) ||
            bytes_equal(target, bytes_of(column->quoted_name)))
            column->index = is_text ? INDEX_OF_VALUES : kind;
    }
}

// One that is still being built refuses queries. Not every user may ask which those are.
static bool is_built(CqlClient *client, const Schema *schema, const char *index) {
    CqlRows rows;
    return !cql_query(client,
                      "SELECT index_name FROM system.\"IndexInfo\" WHERE table_name = ? AND "
                      "index_name = ?",
                      (const char *[]){schema->keyspace, index, NULL}, &rows, &(Error){0}) ||
           rows.count;
}

bool schema_read_indexes(CqlClient *client, Schema *schema, Error *error) {
    CqlRows indexes;
    if (!ask_about(client, schema, "SELECT index_name, options FROM system_schema.indexes" OF_TABLE,
                   &indexes, error))
        return false;
    for (size_t row = 0; row < indexes.count; row++)
        if (is_built(client, schema, cql_rows_value(&indexes, row, 0).data))
            add_index(schema, cql_elements(cql_rows_value(&indexes, row, 1), client->arena));
    return true;
}

// A node has estimates for its own ranges, and renews them every few minutes.
uint64_t schema_estimate_partitions(CqlClient *client, const Schema *schema) {
    CqlRows ranges;
    double total = 0;
    if (!ask_about(client, schema, "SELECT partitions_count FROM system.size_estimates" OF_TABLE,
                   &ranges, &(Error){0}) ||
        !ranges.count)
        return 0;
    for (size_t row = 0; row < ranges.count; row++)
        total += (double)cql_rows_integer(&ranges, row, 0);
    return (uint64_t)fmax(
        0, fmin(total * fmax(1, (double)client->ring.entries.count / (double)ranges.count), 1e18));
}

const char *schema_read_id(CqlClient *client, const Schema *schema, Error *error) {
    CqlRows rows;
    Buffer *text = buffer_create(client->arena);
    if (!ask_about(client, schema, "SELECT id FROM system_schema.tables" OF_TABLE, &rows, error))
        return NULL;
    return rows.count && notation_format(CQL_UUID, cql_rows_value(&rows, 0, 0), text)
               ? buffer_text(text)
               : "";
}
