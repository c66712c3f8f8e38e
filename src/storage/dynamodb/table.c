#include "storage/dynamodb/table.h"

#include "types/text_parse.h"

enum {
    ON_DEMAND_UNITS = 40000,
    MOST_SEGMENTS = 100000,
    FIRST_CONTACT_PATIENCE_MS = 3000,
};

static const char *first_set(const Properties *options, const char *key, const char *other) {
    return properties_get(options, key, properties_get(options, other, NULL));
}

// A key and its secret come from one place.
static AwsKeys read_keys(const Context *context, const Properties *options) {
    AwsKeys keys = {properties_get(options, "dynamodb.awsAccessKeyId", NULL),
                    properties_get(options, "dynamodb.awsSecretAccessKey", NULL),
                    properties_get(options, "dynamodb.awsSessionToken", NULL)};
    if (keys.id || keys.secret)
        return keys;
    return (AwsKeys){.id = properties_get(context->settings, "fs.s3.awsAccessKeyId", NULL),
                     .secret = properties_get(context->settings, "fs.s3.awsSecretAccessKey", NULL)};
}

static bool read_positive(const Properties *options, const char *key, double *value, Error *error) {
    const char *text = properties_get(options, key, NULL);
    return !text ||
           (text_parse_double(bytes_of(text), value) && *value >= 1e-3 && *value <= 1e12) ||
           error_set(error, "%s must be a number of at least 0.001, not \"%s\"", key, text);
}

static bool read_tuning(DynamoTable *table, const Properties *options, Error *error) {
    return read_positive(options, "dynamodb.throughput.read.percent",
                         &table->shares[DIRECTION_READ], error) &&
           read_positive(options, "dynamodb.throughput.write.percent",
                         &table->shares[DIRECTION_WRITE], error) &&
           read_positive(options, "dynamodb.throughput.read", &table->capacities[DIRECTION_READ],
                         error) &&
           read_positive(options, "dynamodb.throughput.write", &table->capacities[DIRECTION_WRITE],
                         error) &&
           properties_read_integer(options, "dynamodb.scan.segments", 1, MOST_SEGMENTS,
                                   &table->segment_count, error) &&
           properties_read_integer(options, "dynamodb.max.batch.items", 1, MOST_BATCH_WRITES,
                                   &table->batch_items, error) &&
           properties_read_integer(options, "dynamodb.retry.seconds", 0, INT32_MAX,
                                   &table->patience_seconds, error) &&
           properties_read_boolean(options, "dynamodb.filter.pushdown", &table->pushes_filters,
                                   error) &&
           properties_read_boolean(options, "dynamodb.global.indexes", &table->reads_global_indexes,
                                   error) &&
           properties_read_boolean(options, "dynamodb.replace.items", &table->replaces_items,
                                   error) &&
           properties_read_boolean(options, "dynamodb.deletion.mode", &table->deletes, error);
}

DynamoTable *dynamo_table_read(const Context *context, const Table *table, Arena *arena,
                               Error *error) {
    Properties own = table_options(arena, table, &table->storage);
    Properties options = store_options(context, table, "dynamodb.", arena);
    DynamoTable *result = ARENA_MAKE(
        arena, DynamoTable, .name = properties_get(&own, "dynamodb.table.name", table->name),
        .mapping = item_mapping_read(table->storage.columns, &own, arena, error),
        .aws = {.endpoint = properties_get(&options, "dynamodb.endpoint", NULL),
                .region = first_set(&options, "dynamodb.region", "dynamodb.regionid"),
                .keys = read_keys(context, &options)},
        .shares = {0.5, 0.5}, .batch_items = MOST_BATCH_WRITES, .patience_seconds = 120,
        .pushes_filters = true, .reads_global_indexes = true);
    Buffer *quoted = buffer_create(arena);
    json_append_quoted(quoted, bytes_of(result->name));
    result->quoted_name = buffer_text(quoted);
    return result->mapping && read_tuning(result, &options, error) ? result : NULL;
}

DynamoClient *dynamo_table_connect(const Context *context, const DynamoTable *table, Arena *arena,
                                   Error *error) {
    return dynamo_client_create(context, table->aws, table->patience_seconds * 1000, arena, error);
}

static bool has_text(const JsonNode *object, const char *key, const char *text) {
    return bytes_equal(json_string(json_member(object, key)), bytes_of(text));
}

// The first of an array's objects that has this text under the key.
static const JsonNode *find_object(const JsonNode *array, const char *key, const char *text) {
    if (array)
        FOR_EACH_JSON_CHILD (object, array)
            if (has_text(object, key, text))
                return object;
    return NULL;
}

static KeyAttribute read_key(const JsonNode *table, const JsonNode *path, const char *role,
                             Arena *arena) {
    const JsonNode *key = find_object(json_member(path, "KeySchema"), "KeyType", role);
    if (!key)
        return (KeyAttribute){0};
    const char *name = arena_copy_text(arena, json_string(json_member(key, "AttributeName")));
    const JsonNode *definition =
        find_object(json_member(table, "AttributeDefinitions"), "AttributeName", name);
    return (KeyAttribute){
        name, attribute_kind_named(json_string(json_member(definition, "AttributeType")))};
}

// An on-demand table reports a provisioned capacity of zero, and -1 where it has no ceiling.
static double read_capacity(const JsonNode *path, const char *provisioned, const char *ceiling) {
    double units =
        json_number(json_member(json_member(path, "ProvisionedThroughput"), provisioned));
    if (units <= 0)
        units = json_number(json_member(json_member(path, "OnDemandThroughput"), ceiling));
    return units > 0 ? units : ON_DEMAND_UNITS;
}

static AccessPath read_path(const JsonNode *table, const JsonNode *node, bool is_global,
                            Arena *arena) {
    const JsonNode *projection = json_member(node, "Projection");
    const JsonNode *included = json_member(projection, "NonKeyAttributes");
    const JsonNode *payer = is_global ? node : table;
    AccessPath path = {
        .index = node == table
                     ? NULL
                     : arena_copy_text(arena, json_string(json_member(node, "IndexName"))),
        .is_global = is_global,
        .hash = read_key(table, node, "HASH", arena),
        .range = read_key(table, node, "RANGE", arena),
        .has_all_attributes = node == table || has_text(projection, "ProjectionType", "ALL"),
        .capacities = {read_capacity(payer, "ReadCapacityUnits", "MaxReadRequestUnits"),
                       read_capacity(payer, "WriteCapacityUnits", "MaxWriteRequestUnits")}};
    if (included)
        FOR_EACH_JSON_CHILD (name, included)
            LIST_PUSH(arena, path.attributes, arena_copy_text(arena, json_string(name)));
    return path;
}

// An index that is still being built lacks items. One with more than two keys is queried otherwise.
static void add_indexes(Description *description, const JsonNode *table, bool is_global,
                        Arena *arena) {
    const JsonNode *indexes =
        json_member(table, is_global ? "GlobalSecondaryIndexes" : "LocalSecondaryIndexes");
    if (!indexes)
        return;
    FOR_EACH_JSON_CHILD (index, indexes) {
        AccessPath path = read_path(table, index, is_global, arena);
        size_t key_count = json_child_count(json_member(index, "KeySchema"));
        if (path.hash.name && key_count == (path.range.name ? 2 : 1) &&
            (!is_global || has_text(index, "IndexStatus", "ACTIVE")))
            LIST_PUSH(arena, description->paths, path);
    }
}

static bool mark_key(DynamoTable *table, KeyAttribute key, Error *error) {
    MappedColumn *column = item_mapping_find(table->mapping, key.name);
    if (!column)
        return true;
    column->is_key = true;
    if (column->kind == key.kind)
        return true;
    const char *kind = attribute_kind_name(key.kind, SPELLING_DYNAMODB);
    error_format(error,
                 "column \"%s\" is stored as %s, but the key %s of DynamoDB table %s is of type %s",
                 column->name, attribute_kind_name(column->kind, SPELLING_DYNAMODB), key.name,
                 table->name, kind);
    return error_hint(error, "declare it as %s.",
                      key.kind == ATTRIBUTE_NUMBER   ? "BIGINT or DECIMAL"
                      : key.kind == ATTRIBUTE_BINARY ? "BINARY"
                                                     : "STRING");
}

static const JsonNode *ask_description(const Context *context, const DynamoTable *table,
                                       Arena *arena, Error *error) {
    DynamoClient *client = dynamo_table_connect(context, table, arena, error);
    if (!client)
        return NULL;
    if (client->patience_ms > FIRST_CONTACT_PATIENCE_MS)
        client->patience_ms = FIRST_CONTACT_PATIENCE_MS;
    DynamoCall *call = dynamo_call_create(client, NULL);
    DynamoReply reply = {0};
    call->operation = "DescribeTable";
    buffer_format(call->request, "{\"TableName\":%s}", table->quoted_name);
    if (dynamo_start(client, call, error) && dynamo_wait(client, call, &reply, error))
        return reply.root;
    if (bytes_equal(reply.refusal, bytes_of("ResourceNotFoundException"))) {
        error_format(error, "there is no DynamoDB table %s at %s", table->name,
                     client->service->endpoint);
        error_format_hint(
            error, "create it in DynamoDB first, or set dynamodb.table.name and dynamodb.region.");
    }
    return NULL;
}

static Description *read_description(const JsonNode *node, Arena *arena) {
    Description *description =
        ARENA_MAKE(arena, Description, .item_count = json_number(json_member(node, "ItemCount")),
                   .size_bytes = json_number(json_member(node, "TableSizeBytes")));
    LIST_PUSH(arena, description->paths, read_path(node, node, false, arena));
    add_indexes(description, node, false, arena);
    add_indexes(description, node, true, arena);
    return description;
}

Description *dynamo_table_describe(const Context *context, DynamoTable *table, Arena *arena,
                                   Error *error) {
    // With an arena of its own, the connection is free again for the readers.
    Arena *asking = arena_create();
    const JsonNode *reply = ask_description(context, table, asking, error);
    Description *description = reply ? read_description(json_member(reply, "Table"), arena) : NULL;
    arena_destroy(asking);
    if (!description)
        return NULL;
    const AccessPath *own = description->paths.items;
    if (!own->hash.name) {
        error_format(error, "the description of DynamoDB table %s has no key", table->name);
        return NULL;
    }
    return mark_key(table, own->hash, error) && mark_key(table, own->range, error) ? description
                                                                                   : NULL;
}

double dynamo_table_rate(const DynamoTable *table, const AccessPath *path, Direction direction) {
    double stated = table->capacities[direction];
    return (stated > 0 ? stated : path->capacities[direction]) * table->shares[direction];
}

bool column_is_exact(const MappedColumn *column) {
    TypeKind kind = column->type->kind;
    if (column->kind != attribute_kind_of(column->type))
        return false;
    return type_is_integer(column->type) || kind == TYPE_STRING || kind == TYPE_BINARY ||
           (column->is_key && (kind == TYPE_DECIMAL || kind == TYPE_VARCHAR));
}
