#include "catalog/metastore/entries.h"
#include "fs/fs.h"

enum {
    PRINCIPAL_USER = 1,
    FUNCTION_JAVA = 1,
};

#define HIVE "org.apache.hadoop.hive."

// Hive reads a store's table through the SerDe that the metastore names.
static const char *serde_of_handler(const char *handler) {
    static const char *const pairs[][2] = {
        {HIVE "hbase.HBaseStorageHandler", HIVE "hbase.HBaseSerDe"},
        {HIVE "dynamodb.DynamoDBStorageHandler", HIVE "dynamodb.DynamoDBSerDe"},
        {HIVE "cassandra.CassandraStorageHandler", HIVE "cassandra.serde.CassandraColumnSerDe"},
        {HIVE "cassandra.cql.CqlStorageHandler", HIVE "cassandra.serde.cql.CqlSerDe"},
        {HIVE "cassandra.cql3.CqlStorageHandler", HIVE "cassandra.cql3.serde.CqlColumnSerDe"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (text_equal(handler, pairs[i][0]))
            return pairs[i][1];
    return NULL;
}

static ThriftValue encode_location(int id, const char *location, Arena *arena) {
    return thrift_of_text(id, location ? fs_uri(arena, location) : NULL);
}

static ThriftValue encode_properties(int id, const Properties *properties, Arena *arena) {
    Properties sorted = properties_sorted(arena, properties);
    ThriftValueList items = {0};
    FOR_EACH (property, sorted) {
        LIST_PUSH(arena, items, thrift_of_text(0, property->key));
        LIST_PUSH(arena, items, thrift_of_bytes(0, property->value));
    }
    return thrift_of_items(id, THRIFT_MAP, items);
}

static ThriftValue encode_fields(int id, FieldList fields, Arena *arena) {
    ThriftValueList items = {0};
    FOR_EACH (field, fields)
        LIST_PUSH(arena, items,
                  THRIFT_OF(arena, 0, THRIFT_STRUCT, thrift_of_text(1, field->name),
                            thrift_of_text(2, type_name(arena, field->type)),
                            thrift_of_text(3, field->comment)));
    return thrift_of_items(id, THRIFT_LIST, items);
}

static ThriftValue encode_storage(int id, const Storage *storage, Arena *arena) {
    ThriftValueList orders = {0};
    FOR_EACH (order, storage->bucket_order)
        LIST_PUSH(arena, orders,
                  THRIFT_OF(arena, 0, THRIFT_STRUCT, thrift_of_text(1, order->column),
                            thrift_of_integer(2, THRIFT_I32, !order->is_descending)));
    ThriftValue serde =
        THRIFT_OF(arena, STORAGE_SERDE, THRIFT_STRUCT, thrift_of_text(2, storage->serde),
                  encode_properties(3, &storage->serde_properties, arena));
    return THRIFT_OF(arena, id, THRIFT_STRUCT,
                     encode_fields(STORAGE_COLUMNS, storage->columns, arena),
                     encode_location(STORAGE_LOCATION, storage->location, arena),
                     thrift_of_text(STORAGE_INPUT_FORMAT, storage->input_format),
                     thrift_of_text(STORAGE_OUTPUT_FORMAT, storage->output_format),
                     thrift_of_integer(STORAGE_BUCKET_COUNT, THRIFT_I32,
                                       storage->bucket_count ? (int64_t)storage->bucket_count : -1),
                     serde, thrift_of_texts(arena, STORAGE_BUCKET_COLUMNS, storage->bucket_columns),
                     thrift_of_items(STORAGE_SORT_COLUMNS, THRIFT_LIST, orders),
                     encode_properties(STORAGE_PARAMETERS, &(Properties){0}, arena));
}

static ThriftValue encode_table(const Table *table, Arena *arena) {
    static const char *const types[] = {[TABLE_MANAGED] = "MANAGED_TABLE",
                                        [TABLE_EXTERNAL] = "EXTERNAL_TABLE",
                                        [TABLE_VIEW] = "VIRTUAL_VIEW"};
    Storage storage = table->storage;
    Properties parameters = {0};
    properties_set(arena, &parameters, "bucketing_version", bytes_of("2"));
    properties_set_all(arena, &parameters, &table->properties);
    if (table->handler) {
        properties_set(arena, &parameters, "storage_handler", bytes_of(table->handler));
        storage.serde = storage.serde ? storage.serde : serde_of_handler(table->handler);
    }
    if (table->kind == TABLE_VIEW) {
        storage.input_format = "org.apache.hadoop.mapred.TextInputFormat";
        storage.output_format = HIVE "ql.io.HiveIgnoreKeyTextOutputFormat";
    }
    return THRIFT_OF(arena, 0, THRIFT_STRUCT, thrift_of_text(TABLE_NAME, table->name),
                     thrift_of_text(TABLE_DATABASE, table->database),
                     thrift_of_text(TABLE_OWNER, table->owner),
                     encode_storage(TABLE_STORAGE, &storage, arena),
                     encode_fields(TABLE_PARTITION_KEYS, table->partition_columns, arena),
                     encode_properties(TABLE_PARAMETERS, &parameters, arena),
                     thrift_of_text(TABLE_ORIGINAL_TEXT, table->view_text),
                     thrift_of_text(TABLE_EXPANDED_TEXT, table->view_text),
                     thrift_of_text(TABLE_TYPE, types[table->kind]));
}

static ThriftValue encode_partition(EntryKey key, const Partition *partition, Arena *arena) {
    return THRIFT_OF(arena, 0, THRIFT_STRUCT,
                     thrift_of_texts(arena, PARTITION_VALUES, partition->values),
                     thrift_of_text(PARTITION_DATABASE, key.database),
                     thrift_of_text(PARTITION_TABLE, key.table),
                     encode_storage(PARTITION_STORAGE, &partition->storage, arena),
                     encode_properties(PARTITION_PARAMETERS, &(Properties){0}, arena));
}

static ThriftValue encode_database(const Database *database, Arena *arena) {
    return THRIFT_OF(arena, 0, THRIFT_STRUCT, thrift_of_text(DATABASE_NAME, database->name),
                     thrift_of_text(DATABASE_COMMENT, database->comment),
                     encode_location(DATABASE_LOCATION, database->location, arena),
                     encode_properties(DATABASE_PARAMETERS, &database->properties, arena),
                     thrift_of_text(DATABASE_OWNER, database->owner),
                     thrift_of_integer(DATABASE_OWNER_TYPE, THRIFT_I32, PRINCIPAL_USER));
}

static ThriftValue encode_function(const StoredFunction *function, Arena *arena) {
    ThriftValueList resources = {0};
    FOR_EACH (resource, function->resources)
        for (size_t kind = 0; kind < COUNT_OF(function_resource_kinds); kind++)
            if (text_equal(resource->value.data, function_resource_kinds[kind]))
                LIST_PUSH(arena, resources,
                          THRIFT_OF(arena, 0, THRIFT_STRUCT,
                                    thrift_of_integer(1, THRIFT_I32, (int64_t)kind + 1),
                                    encode_location(2, resource->key, arena)));
    return THRIFT_OF(arena, 0, THRIFT_STRUCT, thrift_of_text(FUNCTION_NAME, function->name),
                     thrift_of_text(FUNCTION_DATABASE, function->database),
                     thrift_of_text(FUNCTION_CLASS, function->class_name),
                     thrift_of_text(FUNCTION_OWNER, function->owner),
                     thrift_of_integer(FUNCTION_OWNER_TYPE, THRIFT_I32, PRINCIPAL_USER),
                     thrift_of_integer(FUNCTION_TYPE, THRIFT_I32, FUNCTION_JAVA),
                     thrift_of_items(FUNCTION_RESOURCES, THRIFT_LIST, resources));
}

ThriftValue entry_encode(EntryKey key, const void *entry, Arena *arena) {
    if (key.kind == ENTRY_DATABASE)
        return encode_database(entry, arena);
    if (key.kind == ENTRY_TABLE)
        return encode_table(entry, arena);
    return key.kind == ENTRY_PARTITION ? encode_partition(key, entry, arena)
                                       : encode_function(entry, arena);
}
