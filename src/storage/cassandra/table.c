#include "storage/cassandra/table.h"

enum {
    NATIVE_PORT = 9042,
    THRIFT_PORT = 9160,
    MOST_BATCH_ROWS = 65535,
    LONGEST_TTL_SECONDS = 630720000,
};

static bool read_choice(const Properties *options, const char *key, const char *const *names,
                        size_t *choice, Error *error) {
    const char *text = properties_get(options, key, NULL);
    Buffer all = {0};
    for (size_t i = 0; text && names[i]; i++) {
        if (*names[i] && bytes_equal_ignoring_case(bytes_trim(bytes_of(text)), names[i])) {
            *choice = i;
            text = NULL;
        }
        buffer_format(&all, "%s%s", i && *names[i] ? ", " : "", names[i]);
    }
    if (text)
        error_format(error, "%s must be one of %s, not \"%s\"", key, buffer_text(&all), text);
    buffer_free(&all);
    return !text;
}

static bool read_contacts(const Context *context, const Properties *options, CqlOptions *cql,
                          Arena *arena, Error *error) {
    int64_t port = NATIVE_PORT;
    if (!properties_read_integer(options, "cassandra.port", 1, UINT16_MAX, &port, error) ||
        !properties_read_integer(options, "cassandra.input.native.port", 1, UINT16_MAX, &port,
                                 error))
        return false;
    if (port == THRIFT_PORT) {
        port = NATIVE_PORT;
        notices_add(
            context->notices,
            "cassandra.port is %d, the port of Thrift, which Cassandra has dropped; using %d",
            THRIFT_PORT, NATIVE_PORT);
    }
    TextList hosts = store_entries(arena, properties_get(options, "cassandra.host", "localhost"));
    FOR_EACH (host, hosts) {
        LIST_PUSH(arena, cql->contacts, {.port = 0});
        if (!address_parse(bytes_of(*host), (uint16_t)port, &LIST_LAST(cql->contacts), error))
            return error_prefix(error, "cassandra.host");
    }
    return hosts.count || error_set(error, "cassandra.host names no host");
}

static bool read_file_name(const Context *context, const Properties *options, const char *key,
                           const char **path, Error *error) {
    *path = properties_get(options, key, NULL);
    return !*path || context_allows(context, ACCESS_READ_PATH, *path, error);
}

// DataStax's tables name a Java key store. Going on without TLS would send the password in the
// clear.
static bool read_tls(const Context *context, const Properties *options, CqlOptions *cql,
                     Error *error) {
    TlsOptions *tls = &cql->tls;
    tls->server_name = properties_get(options, "cassandra.ssl.server.name", NULL);
    if (!read_file_name(context, options, "cassandra.ssl.ca.file", &tls->authorities_file, error) ||
        !read_file_name(context, options, "cassandra.ssl.certificate.file", &tls->certificate_file,
                        error) ||
        !read_file_name(context, options, "cassandra.ssl.key.file", &tls->key_file, error))
        return false;
    FOR_EACH (option, *options)
        cql->uses_tls |=
            strstr(option->key, "cassandra.") == option->key && strstr(option->key, ".ssl.");
    return properties_read_boolean(options, "cassandra.ssl", &cql->uses_tls, error);
}

static bool read_connection(const Context *context, const Properties *options, CqlOptions *cql,
                            Arena *arena, Error *error) {
    static const char *const compressions[] = {"auto", "lz4", "none", NULL};
    size_t compression = CQL_COMPRESS_REMOTE;
    int64_t timeout_seconds = 30;
    int64_t patience_seconds = 120;
    if (!read_contacts(context, options, cql, arena, error) ||
        !read_tls(context, options, cql, error) ||
        !read_choice(options, "cassandra.compression", compressions, &compression, error) ||
        !properties_read_integer(options, "cassandra.timeout.seconds", 1, INT32_MAX,
                                 &timeout_seconds, error) ||
        !properties_read_integer(options, "cassandra.retry.seconds", 0, INT32_MAX,
                                 &patience_seconds, error))
        return false;
    cql->user = properties_get(options, "cassandra.username", NULL);
    cql->password = properties_get(options, "cassandra.password", "");
    cql->compression = (CqlCompression)compression;
    cql->timeout_ms = timeout_seconds * 1000;
    cql->patience_ms = patience_seconds * 1000;
    return true;
}

static bool read_tuning(CassandraTable *table, const Properties *options, Error *error) {
    // In the order of their codes. The serial levels are not for writes.
    static const char *const levels[] = {"ANY",    "ONE", "TWO",          "THREE",
                                         "QUORUM", "ALL", "LOCAL_QUORUM", "EACH_QUORUM",
                                         "",       "",    "LOCAL_ONE",    NULL};
    const char *thrift_page = cassandra_table_has_entry(table, ":column")
                                  ? "cassandra.slice.predicate.size"
                                  : "cassandra.range.size";
    size_t level = CQL_CONSISTENCY_LOCAL_QUORUM;
    bool is_read = read_choice(options, "cassandra.consistency.level", levels, &level, error);
    table->consistency = (uint16_t)level;
    return is_read &&
           properties_read_integer(options, thrift_page, 1, INT32_MAX, &table->page_rows, error) &&
           properties_read_integer(options, "cassandra.page.size", 1, INT32_MAX, &table->page_rows,
                                   error) &&
           properties_read_integer(options, "cassandra.input.split.size", 1, INT64_MAX,
                                   &table->split_rows, error) &&
           properties_read_integer(options, "cassandra.batchmutate.size", 1, MOST_BATCH_ROWS,
                                   &table->batch_rows, error) &&
           properties_read_integer(options, "cassandra.output.ttl", 0, LONGEST_TTL_SECONDS,
                                   &table->ttl_seconds, error) &&
           properties_read_integer(options, "cassandra.output.timestamp", NOT_STATED + 1, INT64_MAX,
                                   &table->write_time_us, error) &&
           properties_read_boolean(options, "cassandra.output.nulls", &table->writes_nulls,
                                   error) &&
           properties_read_boolean(options, "cql3.pushdown.enable", &table->pushes_filters, error);
}

// Brisk takes columns of these names for a transposed mapping.
static bool read_implied_transposition(CassandraTable *table, Arena *arena) {
    static const char *const pairs[][2] = {{"row_key", ":key"},
                                           {"column_name", ":column"},
                                           {"value", ":value"},
                                           {"sub_column_name", ":subcolumn"}};
    const FieldList *fields = &table->hive->storage.columns;
    if (!text_equal(table->hive->handler, CASSANDRA_PACKAGE "CassandraStorageHandler") ||
        fields->count < 3 || fields->count > COUNT_OF(pairs))
        return false;
    const char **entries = ARENA_ARRAY(arena, const char *, fields->count);
    for (size_t i = 0; i < fields->count; i++) {
        size_t place;
        if (!fields_find(fields, pairs[i][0], &place))
            return false;
        entries[place] = pairs[i][1];
    }
    table->entries = (TextList){entries, fields->count, fields->count};
    return true;
}

bool cassandra_table_has_entry(const CassandraTable *table, const char *entry) {
    FOR_EACH (each, table->entries)
        if (text_equal(*each, entry))
            return true;
    return false;
}

static bool check_entry(const CassandraTable *table, const char *const *entry, Error *error) {
    static const char *const marks[] = {":key", ":column", ":subcolumn", ":value"};
    bool is_mark = false;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        is_mark |= text_equal(*entry, marks[i]);
    for (const char *const *earlier = table->entries.items; earlier < entry; earlier++)
        if (text_equal(*earlier, *entry))
            return error_set(error, "cassandra.columns.mapping has the entry \"%s\" twice", *entry);
    if (is_mark || mapping_entry_origin(*entry, &(Bytes){0}) != ORIGIN_COLUMN)
        return true;
    if (**entry == ':')
        return error_set(error,
                         "the entry \"%s\" of cassandra.columns.mapping is none of :key, :column, "
                         ":subcolumn, :value, :ttl and :writetime",
                         *entry);
    return !cassandra_table_has_entry(table, ":column") ||
           error_set(error, "a transposed mapping has no place for the named column \"%s\"",
                     *entry);
}

static bool check_entries(const CassandraTable *table, Error *error) {
    const FieldList *fields = &table->hive->storage.columns;
    size_t count = table->entries.count;
    if (count != fields->count) {
        error_format(error,
                     "table \"%s\" has %zu columns, but cassandra.columns.mapping has %zu entries",
                     table->hive->name, fields->count, count);
        if (count < fields->count)
            return error_hint(error, "add an entry for column \"%s\".", fields->items[count].name);
        return error_hint(error, "each entry needs a column, :key too; \"%s\" is left over.",
                          table->entries.items[fields->count]);
    }
    FOR_EACH (entry, table->entries)
        if (!check_entry(table, entry, error))
            return false;
    bool has_column = cassandra_table_has_entry(table, ":column");
    return (has_column == cassandra_table_has_entry(table, ":value") &&
            (has_column || !cassandra_table_has_entry(table, ":subcolumn"))) ||
           error_set(error, "a transposed mapping needs both :column and :value");
}

static bool read_entries(CassandraTable *table, Arena *arena, Error *error) {
    const char *mapping = properties_get(&table->own, "cassandra.columns.mapping", NULL);
    if (!mapping) {
        table->maps_by_name = !read_implied_transposition(table, arena);
        for (size_t i = 0; table->maps_by_name && i < table->hive->storage.columns.count; i++)
            LIST_PUSH(arena, table->entries, table->hive->storage.columns.items[i].name);
        return true;
    }
    table->entries = store_entries(arena, mapping);
    // As in Brisk, the first column is the key if the mapping has none and is one short.
    if (table->entries.count + 1 == table->hive->storage.columns.count &&
        !cassandra_table_has_entry(table, ":key"))
        table->entries = store_entries(arena, arena_format(arena, ":key,%s", mapping));
    return check_entries(table, error);
}

CassandraTable *cassandra_table_read(const Context *context, const Table *table, Arena *arena,
                                     Error *error) {
    Properties own = table_options(arena, table, &table->storage);
    Properties options = store_options(context, table, "cassandra.", arena);
    CassandraTable *result =
        ARENA_MAKE(arena, CassandraTable, table, own,
                   properties_get(&own, "cassandra.ks.name", table->database),
                   properties_get(&own, "cassandra.cf.name", table->name), .split_rows = 65536,
                   .batch_rows = 500, .ttl_seconds = NOT_STATED, .write_time_us = NOT_STATED,
                   .pushes_filters = true);
    bool is_read = read_entries(result, arena, error) &&
                   read_connection(context, &options, &result->cql, arena, error) &&
                   read_tuning(result, &options, error);
    return is_read ? result : NULL;
}

CqlClient *cassandra_table_connect(const Context *context, const CassandraTable *table,
                                   Arena *arena, Error *error) {
    CqlClient *client = cql_client_open(context, &table->cql, arena, error);
    if (client)
        return client;
    error_format_prefix(error, "cannot reach Cassandra for table \"%s\"", table->hive->name);
    if (!*error->hint)
        error_format_hint(error, "check cassandra.host, cassandra.port and cassandra.ssl.");
    return NULL;
}
