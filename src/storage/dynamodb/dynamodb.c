#include "storage/dynamodb/dynamodb.h"

#include "storage/dynamodb/export_serde.h"
#include "storage/dynamodb/table.h"

#define PACKAGE "org.apache.hadoop.hive.dynamodb."

static const char *const known_properties[] = {
    "table.name",
    "column.mapping",
    "type.mapping",
    "null.serialization",
    "endpoint",
    "region",
    "regionid",
    "awsAccessKeyId",
    "awsSecretAccessKey",
    "awsSessionToken",
    "throughput.read",
    "throughput.write",
    "throughput.read.percent",
    "throughput.write.percent",
    "scan.segments",
    "max.batch.items",
    "filter.pushdown",
    "deletion.mode",
    "replace.items",
    "global.indexes",
    "retry.seconds",
    NULL,
};

static bool check_table(const Context *context, const Table *table, Arena *arena, Error *error) {
    if (table->kind != TABLE_EXTERNAL) {
        error_format(error, "table \"%s\" must be external, as every DynamoDB table is",
                     table->name);
        return error_hint(error, "write CREATE EXTERNAL TABLE.");
    }
    if (table->partition_columns.count)
        return error_set(error, "a DynamoDB table cannot be partitioned");
    store_warn_of_unknown(context, table, "dynamodb.", known_properties, arena);
    return dynamo_table_read(context, table, arena, error) != NULL;
}

static bool create_table(const Context *context, Table *table, Arena *arena, Error *error) {
    store_pin(table, "dynamodb.table.name", table->name, arena);
    DynamoTable *stored = dynamo_table_read(context, table, arena, error);
    return stored && dynamo_table_describe(context, stored, arena, error);
}

static bool add_key(const ItemMapping *mapping, const char *attribute, bool *is_used,
                    Error *error) {
    const MappedColumn *column = item_mapping_find(mapping, attribute);
    if (!column)
        column = mapping->whole_item;
    if (!column)
        return error_set(error, "no column is mapped to the key %s", attribute);
    if (column->attribute && !column_is_exact(column)) {
        error_format(error, "the type of column \"%s\" may read two keys as one value",
                     column->name);
        return error_hint(error,
                          "declare it as STRING, BINARY, DECIMAL or an integer, as the key is.");
    }
    is_used[column - mapping->columns.items] = true;
    return true;
}

static bool find_key(const Context *context, const Table *table, Arena *arena, IndexList *key,
                     Error *error) {
    DynamoTable *stored = dynamo_table_read(context, table, arena, error);
    const Description *description =
        stored ? dynamo_table_describe(context, stored, arena, error) : NULL;
    if (!description)
        return false;
    const AccessPath *own = description->paths.items;
    bool *is_used = ARENA_ARRAY(arena, bool, table->storage.columns.count);
    if (!add_key(stored->mapping, own->hash.name, is_used, error) ||
        (own->range.name && !add_key(stored->mapping, own->range.name, is_used, error)))
        return error_prefix(error, "cannot change the rows of table \"%s\"", table->name);
    for (size_t i = 0; i < table->storage.columns.count; i++)
        if (is_used[i])
            LIST_PUSH(arena, *key, i);
    return true;
}

static const Handler handler = {
    .name = "DynamoDB",
    .check = check_table,
    .find_key = find_key,
    .create = create_table,
    .plan_scan = dynamodb_plan_scan,
    .reader = &dynamodb_reader,
    .writer = &dynamodb_writer,
};

void dynamodb_register(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_HANDLER, PACKAGE "DynamoDBStorageHandler", &handler);
    registry_add(arena, registry, REGISTRY_SERDE, PACKAGE "DynamoDBExportSerDe",
                 &dynamodb_export_serde);
}
