// The DDL for a keyspace and a table that are missing.
#include "storage/cassandra/table.h"

#include <strings.h>

typedef struct NewColumn {
    const char *name;
    const char *hive_name;
    const char *type;
} NewColumn;

typedef struct Draft {
    Arena *arena;
    const CassandraTable *table;
    LIST(NewColumn) columns;
    Error *error;
} Draft;

static void append_literal(Buffer *query, Bytes text) {
    buffer_append_byte(query, '\'');
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '\'')
            buffer_append_byte(query, '\'');
        buffer_append_byte(query, text.data[i]);
    }
    buffer_append_byte(query, '\'');
}

static bool append_replication(Draft *draft, Buffer *query) {
    const Properties *own = &draft->table->own;
    TextList options =
        store_entries(draft->arena, properties_get(own, "cassandra.ks.stratOptions", ""));
    int64_t factor = 1;
    if (!properties_read_integer(own, "cassandra.ks.repfactor", 1, INT32_MAX, &factor,
                                 draft->error))
        return false;
    buffer_append_text(query, "{'class': ");
    append_literal(query, bytes_of(properties_get(own, "cassandra.ks.strategy", "SimpleStrategy")));
    if (!options.count)
        buffer_format(query, ", 'replication_factor': %d", (int)factor);
    FOR_EACH (option, options) {
        const char *colon = strrchr(*option, ':');
        if (!colon)
            return error_set(draft->error,
                             "the entry \"%s\" of cassandra.ks.stratOptions is not like \"DC1:3\"",
                             *option);
        buffer_append_text(query, ", ");
        append_literal(query, bytes_trim(bytes_between(*option, colon)));
        buffer_append_text(query, ": ");
        append_literal(query, bytes_trim(bytes_of(colon + 1)));
    }
    buffer_append_byte(query, '}');
    return true;
}

// The entries of cassandra.cql3.type, whose commas inside angle brackets separate nothing.
static bool read_stated_types(Draft *draft, TextList *types) {
    const char *text = properties_get(&draft->table->own, "cassandra.cql3.type", "");
    int depth = 0;
    for (const char *start = text, *next = text; *text && depth >= 0; next++) {
        depth += (*next == '<') - (*next == '>');
        if (*next && !strchr("<>,_ \t\r\n0123456789abcdefghijklmnopqrstuvwxyz", ascii_lower(*next)))
            depth = -1;
        if (!depth && (!*next || *next == ',')) {
            LIST_PUSH(draft->arena, *types,
                      arena_copy_text(draft->arena, bytes_trim(bytes_between(start, next))));
            start = next + 1;
        }
        if (!*next)
            break;
    }
    return !*text || (!depth && types->count == draft->table->entries.count) ||
           error_set(draft->error,
                     "cassandra.cql3.type must list a CQL type for each of the %zu columns",
                     draft->table->entries.count);
}

// The names that Cassandra gives to the parts of a table from the days of Thrift.
static const char *stored_name(const char *entry) {
    static const char *const pairs[][2] = {
        {":key", "key"}, {":column", "column1"}, {":subcolumn", "column2"}, {":value", "value"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (text_equal(entry, pairs[i][0]))
            return pairs[i][1];
    return entry;
}

static bool draft_columns(Draft *draft) {
    const CassandraTable *table = draft->table;
    TextList stated = {0};
    if (!read_stated_types(draft, &stated))
        return false;
    for (size_t i = 0; i < table->entries.count; i++) {
        const Field *field = &table->hive->storage.columns.items[i];
        const char *type =
            stated.count ? stated.items[i] : stored_type_for(field->type, draft->arena);
        if (!type)
            return error_set(draft->error,
                             "column \"%s\" has a UNIONTYPE, which Cassandra cannot hold",
                             field->name);
        if (mapping_entry_origin(table->entries.items[i], &(Bytes){0}) == ORIGIN_COLUMN)
            LIST_PUSH(draft->arena, draft->columns,
                      {stored_name(table->entries.items[i]), field->name, type});
    }
    return draft->columns.count ||
           error_set(draft->error, "cassandra.columns.mapping has no column to store");
}

static const char *stated_key(const Draft *draft) {
    const CassandraTable *table = draft->table;
    const char *partition = properties_get(&table->own, "cql3.partition.key", NULL);
    const char *usual = cassandra_table_has_entry(table, ":subcolumn") ? "key,column1,column2"
                        : cassandra_table_has_entry(table, ":column")  ? "key,column1"
                        : cassandra_table_has_entry(table, ":key")     ? "key"
                                                                   : draft->columns.items[0].name;
    return properties_get(&table->own, "cql.primarykey",
                          partition ? arena_format(draft->arena, "(%s)", partition) : usual);
}

static bool append_key_column(Draft *draft, Bytes name, Buffer *key) {
    FOR_EACH (column, draft->columns) {
        if (!bytes_equal_ignoring_case(name, column->name) &&
            !bytes_equal_ignoring_case(name, column->hive_name))
            continue;
        if (strchr(column->type, '<') && strncasecmp(column->type, "frozen", strlen("frozen")) != 0)
            column->type = arena_format(draft->arena, "frozen<%s>", column->type);
        buffer_append_text(key, cql_quote(draft->arena, column->name));
        return true;
    }
    return error_set(draft->error,
                     "the primary key names \"%.*s\", which is not a column of the table",
                     BYTES_FORMAT(name));
}

// As in CQL: "a, b", or "(a, b), c" for a partition key of two columns.
static bool draft_key(Draft *draft, Buffer *key) {
    TextList parts = store_entries(draft->arena, stated_key(draft));
    bool is_open = false;
    FOR_EACH (part, parts) {
        bool opens = part == parts.items && **part == '(';
        Bytes name = bytes_of(*part + opens);
        is_open |= opens;
        bool closes = is_open && name.length && name.data[name.length - 1] == ')';
        is_open &= !closes;
        buffer_append_text(key, opens ? "(" : key->length ? ", " : "");
        if (!append_key_column(draft, bytes_trim((Bytes){name.data, name.length - closes}), key))
            return false;
        buffer_append_text(key, closes ? ")" : "");
    }
    return (parts.count && !is_open) ||
           error_set(draft->error, "cql.primarykey is not like \"a, b\" or \"(a, b), c\"");
}

bool cassandra_create_table(CqlClient *client, const CassandraTable *table, const Schema *schema,
                            Error *error) {
    Arena *arena = client->arena;
    Draft draft = {arena, table, .error = error};
    const char *keyspace = cql_quote(arena, schema->keyspace ? schema->keyspace : table->keyspace);
    Buffer *key = buffer_create(arena);
    Buffer *query = buffer_create(arena);
    buffer_format(query, "CREATE KEYSPACE IF NOT EXISTS %s WITH replication = ", keyspace);
    if (!draft_columns(&draft) || !draft_key(&draft, key) || !append_replication(&draft, query) ||
        (!schema->keyspace && !cql_change_schema(client, buffer_text(query), error)))
        return false;
    query->length = 0;
    buffer_format(query, "CREATE TABLE %s.%s (", keyspace, cql_quote(arena, table->name));
    FOR_EACH (column, draft.columns)
        buffer_format(query, "%s %s, ", cql_quote(arena, column->name), column->type);
    buffer_format(query, "PRIMARY KEY (%s))", buffer_text(key));
    return cql_change_schema(client, buffer_text(query), error);
}
