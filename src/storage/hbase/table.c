#include "storage/hbase/table.h"

#include "storage/store.h"
#include "types/text_parse.h"

#include <ctype.h>

static const char *name_in_hbase(const Table *table, Arena *arena) {
    const char *name =
        properties_get(&table->properties, HBASE_NAME_PROPERTY,
                       properties_get(&table->storage.serde_properties, HBASE_NAME_PROPERTY, NULL));
    if (!name)
        return text_equal(table->database, "default")
                   ? table->name
                   : arena_format(arena, "%s.%s", table->database, table->name);
    return name + (bytes_start_with(bytes_of(name), bytes_of("default:")) ? strlen("default:") : 0);
}

static bool check_name(const char *name, Error *error) {
    const char *colon = strchr(name, ':');
    const char *own = colon ? colon + 1 : name;
    bool is_valid = colon != name && *own && *own != '.' && *own != '-';
    for (const char *next = name; *next; next++)
        is_valid &= *next & 0x80 || isalnum(*next) || strchr("_.-", *next) || next == colon;
    if (is_valid)
        return true;
    error_format(error, "\"%s\" cannot be the name of an HBase table", name);
    return error_hint(error, "set " HBASE_NAME_PROPERTY " to letters, digits, \"_\", \".\" and "
                             "\"-\", after any \"namespace:\".");
}

HBaseTable *hbase_table_find(const Context *context, const Table *table, Arena *arena,
                             Error *error) {
    HBaseTable *stored = ARENA_MAKE(arena, HBaseTable, context, table,
                                    store_options(context, table, "hbase.", arena), .put_ms = -1);
    const char *name = name_in_hbase(table, arena);
    if (check_name(name, error))
        stored->client = hbase_client_create(context, &stored->options, name, arena, error);
    return stored->client ? stored : NULL;
}

static bool read_versions(HBaseTable *stored, Error *error) {
    static const char key[] = "hbase.scan.versions";
    int64_t count = 0;
    if (bytes_equal_ignoring_case(bytes_of(properties_get(&stored->options, key, "")), "all"))
        count = INT32_MAX;
    else if (!properties_read_integer(&stored->options, key, 0, INT32_MAX, &count, error))
        return error_hint(error, "give a number of versions, or all.");
    stored->version_count = (size_t)count;
    return true;
}

// A TIMESTAMP is in UTC, as the one that :timestamp gives is.
static bool read_moment(HBaseTable *stored, Arena *arena, Error *error) {
    Bytes text = bytes_trim(bytes_of(properties_get(&stored->options, "hbase.scan.as.of", "")));
    int64_t moment_ms = -1;
    Int128 nanoseconds;
    if (!text.length)
        return true;
    if (!text_parse_integer(text, 0, INT64_MAX - 1, &moment_ms))
        moment_ms =
            text_parse_timestamp_local(text, zone_find(arena, bytes_of("UTC")), &nanoseconds)
                ? (int64_t)(nanoseconds / 1000000)
                : -1;
    stored->before_ms = moment_ms + 1;
    return moment_ms >= 0 ||
           error_set(error,
                     "hbase.scan.as.of is \"%.*s\", but must be a timestamp since 1970, or a "
                     "number of milliseconds",
                     BYTES_FORMAT(text));
}

HBaseTable *hbase_table_open(const Context *context, const Table *table, Arena *arena,
                             Error *error) {
    HBaseTable *stored = hbase_table_find(context, table, arena, error);
    if (!stored)
        return NULL;
    const Properties *options = &stored->options;
    int64_t page_rows = 0;
    stored->mapping = mapping_read(context, table, arena, error);
    if (!stored->mapping || !read_versions(stored, error) || !read_moment(stored, arena, error) ||
        !properties_read_integer(options, "hbase.scan.cache", -1, INT32_MAX, &page_rows, error) ||
        !properties_read_boolean(options, "hbase.scan.cacheblock", &stored->caches_blocks, error) ||
        !properties_read_integer(options, "hbase.put.timestamp", -1, INT64_MAX - 1, &stored->put_ms,
                                 error))
        return NULL;
    stored->page_rows = page_rows > 0 ? (size_t)page_rows : 0;
    return stored;
}
