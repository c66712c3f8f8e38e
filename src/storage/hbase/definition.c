#include "storage/hbase/definition.h"

#include "clients/hbase/admin.h"
#include "storage/hbase/snapshot/manifest.h"
#include "storage/store.h"
#include "types/text_parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

// Both tables get the same random mark, so no ALTER can make DROP delete another's table.
#define MARK_PROPERTY "hbase.table.creation.mark"
#define MARK_ATTRIBUTE "OSMIA_CREATION_MARK"

// Each is hbase.family.NAME for all families, or hbase.family.FAMILY.NAME for one.
static const struct {
    const char *name;
    const char *attribute;
    const char *choices; // NULL for a number
} family_options[] = {
    {"compression", "COMPRESSION", "NONE, GZ, SNAPPY, LZ4, ZSTD, BZIP2, LZO"},
    {"encoding", "DATA_BLOCK_ENCODING", "NONE, PREFIX, DIFF, FAST_DIFF, ROW_INDEX_V1"},
    {"bloomfilter", "BLOOMFILTER", "NONE, ROW, ROWCOL"},
    {"versions", "VERSIONS", NULL},
    {"ttl", "TTL", NULL},
    {"blocksize", "BLOCKSIZE", NULL},
};

static const char *const known_properties[] = {
    "columns.mapping",
    "columns.mapping.prefix.hide",
    "columns.mapping.regex.matching",
    "composite.key.class",
    "composite.key.factory",
    "composite.key.types",
    "mapred.output.outputtable",
    "put.timestamp",

    "salt.buckets",
    "scan.as.of",
    "scan.batch",
    "scan.cache",
    "scan.cacheblock",
    "scan.versions",
    "struct.autogenerate",
    "struct.serialization.class",
    "table.creation.mark",
    "table.default.storage.type",
    "table.name",
    "table.splits",
};

static const char *family_key(Arena *arena, const char *family, size_t option) {
    return arena_format(arena, "hbase.family.%s%s%s", family, *family ? "." : "",
                        family_options[option].name);
}

static bool read_family_option(const HBaseTable *table, size_t option, FamilySchema *family,
                               Arena *arena, Error *error) {
    const char *key = family_key(arena, family->name, option);
    key = properties_find(&table->options, key) ? key : family_key(arena, "", option);
    const char *value = properties_get(&table->options, key, NULL);
    const char *choices = family_options[option].choices;
    int64_t number;
    if (!value)
        return true;
    if (!choices && !properties_read_integer(&table->options, key, 1, INT32_MAX, &number, error))
        return false;
    const char *chosen = choices ? NULL : arena_format(arena, "%" PRId64, number);
    TextList all = store_entries(arena, choices ? choices : "");
    FOR_EACH (choice, all)
        chosen = strcasecmp(*choice, value) == 0 ? *choice : chosen;
    if (!chosen)
        return error_set(error, "%s is \"%s\", but must be one of %s", key, value, choices);
    properties_set(arena, &family->attributes, family_options[option].attribute, bytes_of(chosen));
    return true;
}

static bool read_schema(const HBaseTable *table, Arena *arena, TableSchema *schema, Error *error) {
    TextList families = mapping_families(table->mapping, arena);
    *schema = (TableSchema){0};
    FOR_EACH (name, families) {
        FamilySchema family = {.name = *name};
        for (size_t option = 0; option < COUNT_OF(family_options); option++) {
            if (!read_family_option(table, option, &family, arena, error))
                return false;
        }
        LIST_PUSH(arena, schema->families, family);
    }
    return true;
}

// As HBase prints bytes: \x2C is a comma.
static Bytes unescape(Arena *arena, const char *text) {
    Buffer *bytes = buffer_create(arena);
    while (*text) {
        bool is_escape = text[0] == '\\' && text[1] == 'x' && isxdigit((uint8_t)text[2]) &&
                         isxdigit((uint8_t)text[3]);
        long code = is_escape ? strtol((char[]){text[2], text[3], 0}, NULL, 16) : *text;
        buffer_append_byte(bytes, (char)code);
        text += is_escape ? 4 : 1;
    }
    return buffer_bytes(bytes);
}

// A value of the key, or of its first part, if that is not kept as text.
static bool read_split_key(const KeyShape *shape, const char *text, Arena *arena, Bytes *key,
                           Error *error) {
    *key = unescape(arena, text);
    const ValueFormat *format = shape->parts.count ? &shape->parts.items[0].format : NULL;
    if (!format || format->encoding == ENCODING_TEXT || format->type->layout == LAYOUT_STRING ||
        strstr(text, "\\x"))
        return true;
    Column *value = column_create(arena, format->type, 1);
    Buffer *encoded = buffer_create(arena);
    if (!text_parse_field(*key, NULL, value, 0))
        return error_set(error, "hbase.table.splits has \"%s\", which is not a %s", text,
                         type_name(arena, format->type));
    if (!value_encode(format, value, 0, encoded, error))
        return error_prefix(error, "hbase.table.splits");
    *key = buffer_bytes(encoded);
    return true;
}

static int compare_keys(const void *left, const void *right) {
    return bytes_compare(*(const Bytes *)left, *(const Bytes *)right);
}

static bool read_split_keys(const HBaseTable *table, Arena *arena, BytesList *keys, Error *error) {
    const KeyShape *shape = &table->mapping->shape;
    TextList entries =
        store_entries(arena, properties_get(&table->options, "hbase.table.splits", ""));
    if (entries.count && shape->salt_buckets)
        return error_set(error, "a table with hbase.salt.buckets is split by them, so it takes no "
                                "hbase.table.splits");
    for (size_t bucket = 1; bucket < shape->salt_buckets; bucket++)
        LIST_PUSH(arena, *keys, arena_copy_bytes(arena, (Bytes){&(char){(char)bucket}, 1}));
    FOR_EACH (entry, entries) {
        Bytes key;
        if (!read_split_key(shape, *entry, arena, &key, error))
            return false;
        LIST_PUSH(arena, *keys, key);
    }
    if (keys->count)
        qsort(keys->items, keys->count, sizeof(Bytes), compare_keys);
    for (size_t i = 1; i < keys->count; i++) {
        if (bytes_equal(keys->items[i - 1], keys->items[i]))
            return error_set(error, "hbase.table.splits has a key twice");
    }
    return true;
}

static void warn_of_unknown(const HBaseTable *table, Arena *arena) {
    static const char prefix[] = "hbase.";
    TextList known = {0};
    for (size_t i = 0; i < COUNT_OF(known_properties); i++)
        LIST_PUSH(arena, known, known_properties[i]);
    for (size_t i = 0; hbase_config_key(i); i++) {
        if (bytes_start_with(bytes_of(hbase_config_key(i)), bytes_of(prefix)))
            LIST_PUSH(arena, known, hbase_config_key(i) + strlen(prefix));
    }
    TextList families = mapping_families(table->mapping, arena);
    LIST_PUSH(arena, families, "");
    FOR_EACH (family, families) {
        for (size_t option = 0; option < COUNT_OF(family_options); option++)
            LIST_PUSH(arena, known, family_key(arena, *family, option) + strlen(prefix));
    }
    LIST_PUSH(arena, known, NULL);
    store_warn_of_unknown(table->context, table->table, prefix, known.items, arena);
}

bool hbase_check_properties(const HBaseTable *table, Arena *arena, Error *error) {
    warn_of_unknown(table, arena);
    return read_schema(table, arena, &(TableSchema){0}, error) &&
           read_split_keys(table, arena, &(BytesList){0}, error);
}

static bool check_existing(const HBaseTable *table, const TableSchema *existing, Arena *arena,
                           Error *error) {
    const char *name = table->client->table;
    if (table->table->kind != TABLE_EXTERNAL) {
        error_format(error, "HBase already has a table \"%s\"", name);
        return error_hint(error, "to use it, write CREATE EXTERNAL TABLE.");
    }
    TextList families = mapping_families(table->mapping, arena);
    FOR_EACH (family, families) {
        if (!schema_family(existing, *family))
            return error_set(error, "the HBase table \"%s\" has no column family \"%s\"", name,
                             *family);
    }
    return true;
}

static bool make_table(const HBaseTable *stored, Table *table, Arena *arena, Error *error) {
    TableSchema schema;
    BytesList split_keys = {0};
    if (!read_schema(stored, arena, &schema, error) ||
        !read_split_keys(stored, arena, &split_keys, error))
        return false;
    Bytes mark = bytes_of(arena_format(arena, "%016" PRIx64, stored->context->moment.random_seed));
    properties_set(arena, &schema.attributes, MARK_ATTRIBUTE, mark);
    if (!hbase_create_table(stored->client, &schema, split_keys, arena, error))
        return false;
    properties_set(arena, &table->properties, MARK_PROPERTY, mark);
    if (table->kind == TABLE_EXTERNAL)
        notices_add(stored->context->notices, "HBase had no table \"%s\", so it was created",
                    stored->client->table);
    return true;
}

// Its cluster may be gone, or out of reach.
static bool is_over_snapshot(const HBaseTable *stored, Arena *arena) {
    bool is_named;
    return stored->table->kind == TABLE_EXTERNAL &&
           *properties_get(&stored->options, "hbase.rootdir", "") &&
           snapshot_is_named(stored, arena, &is_named, &(Error){0}) && is_named;
}

bool hbase_create(const Context *context, Table *table, Arena *arena, Error *error) {
    properties_remove(&table->properties, MARK_PROPERTY);
    const HBaseTable *stored = hbase_table_open(context, table, arena, error);
    if (!stored)
        return false;
    store_pin(table, HBASE_NAME_PROPERTY, stored->client->table, arena);
    if (is_over_snapshot(stored, arena))
        return true;
    TableSchema existing;
    return (hbase_describe_table(stored->client, arena, &existing, error) &&
            (existing.families.count ? check_existing(stored, &existing, arena, error)
                                     : make_table(stored, table, arena, error))) ||
           error_prefix(error, "cannot create table \"%s\"", table->name);
}

bool hbase_drop(const Context *context, const Table *table, bool undoes_create, Arena *arena,
                Error *error) {
    const char *mark = properties_get(&table->properties, MARK_PROPERTY, NULL);
    bool purges =
        !undoes_create &&
        strcasecmp(properties_get(&table->properties, "external.table.purge", ""), "true") == 0;
    if (undoes_create ? !mark : table->kind == TABLE_EXTERNAL && !purges)
        return true;
    const HBaseTable *stored = hbase_table_find(context, table, arena, error);
    TableSchema schema;
    if (!stored || !hbase_describe_table(stored->client, arena, &schema, error))
        return error_prefix(error, "cannot drop table \"%s\"", table->name);
    if (!schema.families.count)
        return true;
    if (purges ||
        (mark && text_equal(mark, properties_get(&schema.attributes, MARK_ATTRIBUTE, ""))))
        return hbase_delete_table(stored->client, arena, error) ||
               error_prefix(error, "cannot drop table \"%s\"", table->name);
    notices_add(context->notices,
                "the HBase table \"%s\" was kept, since table \"%s\" did not create it",
                stored->client->table, table->name);
    return true;
}
