#include "catalog/metastore/entries.h"
#include "fs/fs.h"

const char *const function_resource_kinds[3] = {"jar", "file", "archive"};

typedef struct Decoder {
    Arena *arena;
    Error *error;
    bool failed;
} Decoder;

const char *decode_text(const ThriftValue *structure, int id, Arena *arena) {
    return thrift_field(structure, id) ? arena_copy_text(arena, thrift_bytes(structure, id)) : NULL;
}

static const char *decode_name(const ThriftValue *structure, int id, Arena *arena) {
    return arena_copy_lower(arena, thrift_bytes(structure, id));
}

static Bytes bytes_in(const ThriftValue *value) {
    return value && value->type == THRIFT_STRING ? value->bytes : bytes_of("");
}

// One on a file system that is not supported fails only when it is used.
const char *decode_location(const ThriftValue *structure, int id, Arena *arena) {
    const char *location =
        thrift_bytes(structure, id).length ? decode_text(structure, id, arena) : NULL;
    const char *normal = location ? fs_normalize(location, arena, &(Error){0}) : NULL;
    return normal ? normal : location;
}

static TextList decode_texts(const ThriftValue *list, Arena *arena) {
    TextList texts = {0};
    FOR_EACH_THRIFT_ITEM (item, list)
        LIST_PUSH(arena, texts, arena_copy_text(arena, bytes_in(item)));
    return texts;
}

// A map's order is not kept by the metastore.
static Properties decode_properties(const ThriftValue *map, Arena *arena) {
    Properties properties = {0};
    for (size_t i = 0; i + 1 < thrift_count(map); i += 2)
        LIST_PUSH(arena, properties,
                  {arena_copy_text(arena, bytes_in(thrift_item(map, i))),
                   arena_copy_bytes(arena, bytes_in(thrift_item(map, i + 1)))});
    return properties_sorted(arena, &properties);
}

static void decode_fields(Decoder *decoder, const ThriftValue *list, FieldList *fields) {
    Arena *arena = decoder->arena;
    FOR_EACH_THRIFT_ITEM (item, list) {
        Field field = {decode_name(item, 1, arena), type_parse(arena, decode_name(item, 2, arena)),
                       decode_text(item, 3, arena)};
        if (!field.type)
            decoder->failed =
                !error_set(decoder->error, "column \"%s\" has the type %s, which is not known",
                           field.name, decode_name(item, 2, arena));
        LIST_PUSH(arena, *fields, field);
    }
}

static Storage decode_storage(Decoder *decoder, const ThriftValue *stored) {
    Arena *arena = decoder->arena;
    const ThriftValue *serde = thrift_field(stored, STORAGE_SERDE);
    int64_t bucket_count = thrift_integer(stored, STORAGE_BUCKET_COUNT, 0);
    Storage storage = {.location = decode_location(stored, STORAGE_LOCATION, arena),
                       .input_format = decode_text(stored, STORAGE_INPUT_FORMAT, arena),
                       .output_format = decode_text(stored, STORAGE_OUTPUT_FORMAT, arena),
                       .serde = decode_text(serde, 2, arena),
                       .serde_properties = decode_properties(thrift_field(serde, 3), arena),
                       .bucket_columns =
                           decode_texts(thrift_field(stored, STORAGE_BUCKET_COLUMNS), arena)};
    storage.bucket_count =
        bucket_count > 0 && storage.bucket_columns.count ? (size_t)bucket_count : 0;
    decode_fields(decoder, thrift_field(stored, STORAGE_COLUMNS), &storage.columns);
    FOR_EACH_THRIFT_ITEM (order, thrift_field(stored, STORAGE_SORT_COLUMNS))
        LIST_PUSH(arena, storage.bucket_order,
                  {decode_name(order, 1, arena), !thrift_integer(order, 2, 1)});
    return storage;
}

static void require_files(Decoder *decoder, const Storage *storage) {
    if (!storage->location || !storage->input_format || !storage->output_format || !storage->serde)
        decoder->failed = !error_set(decoder->error, "it lacks a location, a format or a SerDe");
}

// A view's partition columns are the last of its query's.
static void decode_view(Decoder *decoder, const ThriftValue *stored, Table *table) {
    table->kind = TABLE_VIEW;
    table->view_text = arena_copy_text(decoder->arena, thrift_bytes(stored, TABLE_EXPANDED_TEXT));
    table->view_database = table->database;
    table->storage = (Storage){.columns = table->storage.columns};
    decode_fields(decoder, thrift_field(stored, TABLE_PARTITION_KEYS), &table->storage.columns);
}

static const Table *decode_table(Decoder *decoder, const ThriftValue *stored) {
    Arena *arena = decoder->arena;
    const char *type = decode_name(stored, TABLE_TYPE, arena);
    Table *table =
        ARENA_MAKE(arena, Table, decode_name(stored, TABLE_DATABASE, arena),
                   decode_name(stored, TABLE_NAME, arena),
                   text_equal(type, "managed_table") ? TABLE_MANAGED : TABLE_EXTERNAL,
                   decode_storage(decoder, thrift_field(stored, TABLE_STORAGE)),
                   .properties = decode_properties(thrift_field(stored, TABLE_PARAMETERS), arena),
                   .owner = arena_copy_text(arena, thrift_bytes(stored, TABLE_OWNER)),
                   .created_seconds = thrift_integer(stored, TABLE_CREATED, 0));
    if (text_equal(type, "virtual_view")) {
        decode_view(decoder, stored, table);
        return table;
    }
    decode_fields(decoder, thrift_field(stored, TABLE_PARTITION_KEYS), &table->partition_columns);
    table->handler = properties_get(&table->properties, "storage_handler", NULL);
    properties_remove(&table->properties, "storage_handler");
    if (table->handler)
        table->storage.location = table->storage.input_format = table->storage.output_format = NULL;
    else
        require_files(decoder, &table->storage);
    // Tables from before Hive 3 do not say how their rows were hashed.
    if (table->storage.bucket_count && !properties_find(&table->properties, "bucketing_version"))
        properties_set(arena, &table->properties, "bucketing_version", bytes_of("1"));
    return table;
}

static const Partition *decode_partition(Decoder *decoder, const ThriftValue *stored) {
    Partition *partition =
        ARENA_MAKE(decoder->arena, Partition,
                   decode_texts(thrift_field(stored, PARTITION_VALUES), decoder->arena),
                   decode_storage(decoder, thrift_field(stored, PARTITION_STORAGE)));
    require_files(decoder, &partition->storage);
    return partition;
}

static const Database *decode_database(Decoder *decoder, const ThriftValue *stored) {
    Arena *arena = decoder->arena;
    const char *location = decode_location(stored, DATABASE_LOCATION, arena);
    return ARENA_MAKE(arena, Database, decode_name(stored, DATABASE_NAME, arena),
                      location ? location : "", decode_text(stored, DATABASE_COMMENT, arena),
                      arena_copy_text(arena, thrift_bytes(stored, DATABASE_OWNER)),
                      decode_properties(thrift_field(stored, DATABASE_PARAMETERS), arena));
}

static const StoredFunction *decode_function(Decoder *decoder, const ThriftValue *stored) {
    Arena *arena = decoder->arena;
    StoredFunction *function =
        ARENA_MAKE(arena, StoredFunction, decode_name(stored, FUNCTION_DATABASE, arena),
                   decode_name(stored, FUNCTION_NAME, arena),
                   arena_copy_text(arena, thrift_bytes(stored, FUNCTION_CLASS)),
                   .owner = arena_copy_text(arena, thrift_bytes(stored, FUNCTION_OWNER)));
    FOR_EACH_THRIFT_ITEM (resource, thrift_field(stored, FUNCTION_RESOURCES)) {
        const char *location = decode_location(resource, 2, arena);
        size_t kind = (size_t)thrift_integer(resource, 1, 1) - 1;
        if (location && kind < COUNT_OF(function_resource_kinds))
            properties_set(arena, &function->resources, location,
                           bytes_of(function_resource_kinds[kind]));
    }
    return function;
}

const void *entry_decode(EntryKind kind, const ThriftValue *stored, Arena *arena, Error *error) {
    Decoder decoder = {arena, error, false};
    const void *entry = kind == ENTRY_DATABASE    ? (const void *)decode_database(&decoder, stored)
                        : kind == ENTRY_TABLE     ? (const void *)decode_table(&decoder, stored)
                        : kind == ENTRY_PARTITION ? (const void *)decode_partition(&decoder, stored)
                                                  : (const void *)decode_function(&decoder, stored);
    return decoder.failed ? NULL : entry;
}
