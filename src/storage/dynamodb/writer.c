// Rows become UpdateItem calls, which keep an item's other attributes, or else batches of puts or
// deletes. A record is the hash of its item's key, then its JSON.
#include "base/wire.h"
#include "storage/delivery.h"
#include "storage/dynamodb/table.h"

#include <math.h>

enum {
    CALLS_IN_FLIGHT = 32,
    LARGEST_BATCH_BYTES = 4 << 20, // with one more item, well below DynamoDB's 16 MB
};

typedef enum Method {
    METHOD_UPDATE,
    METHOD_PUT,
    METHOD_DELETE,
} Method;

typedef struct WritePlan {
    const DynamoTable *table;
    const AccessPath *path;
    Method method;
    const bool *wanted; // columns; NULL for all
    double rate;
} WritePlan;

typedef struct Parcel {
    DynamoCall *call;
    size_t row_count; // not yet written
    uint64_t keys[MOST_BATCH_WRITES];
    size_t key_count;
} Parcel;

typedef struct Sender {
    const Write *write;
    const WritePlan *plan;
    Delivery *delivery;
    DynamoClient *client;
    ItemEncoder *encoder;
    Buffer *clauses[4]; // by Clause
    Parcel parcels[CALLS_IN_FLIGHT];
    Parcel *filling; // or NULL
    size_t sent_count;
} Sender;

typedef enum Clause {
    CLAUSE_SET,
    CLAUSE_REMOVE,
    CLAUSE_NAMES,
    CLAUSE_VALUES,
} Clause;

static void *open_sender(const Write *write, Delivery *delivery, Arena *arena, Error *error) {
    const WritePlan *plan = delivery->plan;
    DynamoClient *client = dynamo_table_connect(write->context, plan->table, arena, error);
    if (!client)
        return NULL;
    dynamo_set_pace(client, arena_format(arena, "write %s", plan->table->name), plan->rate);
    Sender *sender = ARENA_MAKE(arena, Sender, write, plan, delivery, client,
                                .encoder = item_encoder_create(write->context, plan->table->mapping,
                                                               SPELLING_DYNAMODB, arena));
    for (size_t i = 0; i < COUNT_OF(sender->clauses); i++)
        sender->clauses[i] = buffer_create(arena);
    for (size_t i = 0; i < CALLS_IN_FLIGHT; i++)
        sender->parcels[i].call = dynamo_call_create(client, &sender->parcels[i]);
    return sender;
}

static bool is_named(const Attribute *attribute, const char *name) {
    return name && bytes_equal(attribute->name, bytes_of(name));
}

static void append_member(Buffer *json, const Attribute *attribute) {
    if (json->length && json->data[json->length - 1] != '{')
        buffer_append_byte(json, ',');
    json_append_quoted(json, attribute->name);
    buffer_append_byte(json, ':');
    buffer_append(json, attribute->value);
}

static bool append_key_part(Buffer *json, AttributeList attributes, const char *name,
                            Error *error) {
    FOR_EACH (attribute, attributes) {
        if (is_named(attribute, name) && attribute->value.length) {
            append_member(json, attribute);
            return true;
        }
    }
    return !name || error_set(error, "the key %s is NULL or missing", name);
}

static bool is_key(const Sender *sender, const Attribute *attribute) {
    return is_named(attribute, sender->plan->path->hash.name) ||
           is_named(attribute, sender->plan->path->range.name);
}

static Buffer *next_in(Sender *sender, Clause clause) {
    Buffer *text = sender->clauses[clause];
    if (text->length)
        buffer_append_byte(text, ',');
    return text;
}

// In an UPDATE, the whole item is there only for its key.
static void collect_changes(Sender *sender, AttributeList attributes) {
    bool is_update = sender->write->kind == WRITE_UPDATE;
    for (size_t i = 0; i < COUNT_OF(sender->clauses); i++)
        sender->clauses[i]->length = 0;
    for (size_t i = 0; i < attributes.count; i++) {
        const Attribute *attribute = &attributes.items[i];
        if (is_key(sender, attribute) ||
            (is_update ? !attribute->column : !attribute->value.length))
            continue;
        buffer_format(next_in(sender, CLAUSE_NAMES), "\"#%zu\":", i);
        json_append_quoted(sender->clauses[CLAUSE_NAMES], attribute->name);
        if (!attribute->value.length) {
            buffer_format(next_in(sender, CLAUSE_REMOVE), "#%zu", i);
            continue;
        }
        buffer_format(next_in(sender, CLAUSE_SET), "#%zu=:%zu", i, i);
        buffer_format(next_in(sender, CLAUSE_VALUES), "\":%zu\":%s", i, attribute->value.data);
    }
}

// What follows the key. An UPDATE does not bring back an item that was deleted since it was read.
static void append_changes(Sender *sender, AttributeList attributes, Buffer *json) {
    Buffer *const *clauses = sender->clauses;
    collect_changes(sender, attributes);
    if (clauses[CLAUSE_NAMES]->length)
        buffer_format(json, ",\"UpdateExpression\":\"%s%s%s%s\"",
                      clauses[CLAUSE_SET]->length ? "SET " : "", buffer_text(clauses[CLAUSE_SET]),
                      clauses[CLAUSE_REMOVE]->length ? " REMOVE " : "",
                      buffer_text(clauses[CLAUSE_REMOVE]));
    if (sender->write->kind == WRITE_UPDATE) {
        buffer_append_text(json, ",\"ConditionExpression\":\"attribute_exists(#key)\"");
        buffer_append_text(next_in(sender, CLAUSE_NAMES), "\"#key\":");
        json_append_quoted(clauses[CLAUSE_NAMES], bytes_of(sender->plan->path->hash.name));
    }
    if (clauses[CLAUSE_NAMES]->length)
        buffer_format(json, ",\"ExpressionAttributeNames\":{%s}",
                      buffer_text(clauses[CLAUSE_NAMES]));
    if (clauses[CLAUSE_VALUES]->length)
        buffer_format(json, ",\"ExpressionAttributeValues\":{%s}",
                      buffer_text(clauses[CLAUSE_VALUES]));
}

static bool encode_row(void *self, const Batch *batch, size_t row, Buffer *record, Error *error) {
    static const char *const openings[] = {"\"Key\":{", "{\"PutRequest\":{\"Item\":{",
                                           "{\"DeleteRequest\":{\"Key\":{"};
    Sender *sender = self;
    const WritePlan *plan = sender->plan;
    AttributeList attributes;
    uint64_t key = 0;
    buffer_append(record, (Bytes){(const char *)&key, sizeof key});
    buffer_append_text(record, openings[plan->method]);
    if (!item_encode_row(sender->encoder, batch, row, plan->wanted, &attributes, error) ||
        !append_key_part(record, attributes, plan->path->hash.name, error) ||
        !append_key_part(record, attributes, plan->path->range.name, error))
        return false;
    key = bytes_hash(buffer_bytes(record));
    memcpy(record->data, &key, sizeof key);
    FOR_EACH (attribute, attributes)
        if (plan->method == METHOD_PUT && attribute->value.length && !is_key(sender, attribute))
            append_member(record, attribute);
    buffer_append_text(record, plan->method == METHOD_UPDATE ? "}" : "}}}");
    if (plan->method == METHOD_UPDATE)
        append_changes(sender, attributes, record);
    return true;
}

static bool fail(const Sender *sender, Error *error) {
    return error_prefix(error, "cannot write to DynamoDB table %s", sender->plan->table->name);
}

static bool resend_unprocessed(Sender *sender, Parcel *parcel, const JsonNode *unprocessed,
                               bool progressed, Error *error) {
    Buffer *request = parcel->call->request;
    request->length = 0;
    buffer_append_text(request, "{\"ReturnConsumedCapacity\":\"INDEXES\",\"RequestItems\":");
    dynamo_append_json(request, unprocessed);
    buffer_append_byte(request, '}');
    parcel->call->units = (double)parcel->row_count;
    return dynamo_start_again(sender->client, parcel->call, progressed, error) ||
           fail(sender, error);
}

static bool receive(Sender *sender, Error *error) {
    DynamoReply reply;
    bool is_done = dynamo_wait(sender->client, NULL, &reply, error);
    Parcel *parcel = reply.call ? reply.call->owner : NULL;
    if (!parcel)
        return fail(sender, error);
    const JsonNode *unprocessed = json_member(reply.root, "UnprocessedItems");
    size_t left = json_child_count(unprocessed)
                      ? min_size(json_child_count(unprocessed + 1), parcel->row_count)
                      : 0;
    size_t settled = parcel->row_count - left;
    if (is_done || !reply.call->may_have_acted)
        delivery_settle(sender->delivery, settled, is_done);
    parcel->row_count = left;
    if (left)
        return resend_unprocessed(sender, parcel, unprocessed, settled, error);
    parcel->key_count = 0;
    sender->sent_count--;
    return is_done || bytes_equal(reply.refusal, bytes_of("ConditionalCheckFailedException")) ||
           fail(sender, error);
}

static bool dispatch(Sender *sender, Error *error) {
    Parcel *parcel = sender->filling;
    if (!parcel)
        return true;
    buffer_append_text(parcel->call->request, sender->plan->method == METHOD_UPDATE ? "}" : "]}}");
    sender->filling = NULL;
    sender->sent_count++;
    sender->delivery->doubtful_count += parcel->row_count;
    return dynamo_start(sender->client, parcel->call, error) || fail(sender, error);
}

static const Parcel *holder_of(const Sender *sender, uint64_t key) {
    for (const Parcel *parcel = sender->parcels; parcel < sender->parcels + CALLS_IN_FLIGHT;
         parcel++)
        for (size_t i = 0; i < parcel->key_count; i++)
            if (parcel->keys[i] == key)
                return parcel;
    return NULL;
}

// Two writes of one item go in their order, and DynamoDB refuses them in one batch.
static bool make_way(Sender *sender, uint64_t key, Error *error) {
    const Parcel *holder = holder_of(sender, key);
    if (holder && holder == sender->filling && !dispatch(sender, error))
        return false;
    while ((holder && holder->key_count) || sender->sent_count == CALLS_IN_FLIGHT)
        if (!receive(sender, error))
            return false;
    return true;
}

static void start_parcel(Sender *sender) {
    bool is_batch = sender->plan->method != METHOD_UPDATE;
    Parcel *parcel = sender->parcels;
    while (parcel->key_count)
        parcel++;
    DynamoCall *call = parcel->call;
    call->operation = is_batch ? "BatchWriteItem" : "UpdateItem";
    call->units = 0;
    call->request->length = 0;
    buffer_format(call->request, "{\"ReturnConsumedCapacity\":\"INDEXES\",%s%s%s",
                  is_batch ? "\"RequestItems\":{" : "\"TableName\":",
                  sender->plan->table->quoted_name, is_batch ? ":[" : ",");
    sender->filling = parcel;
}

static bool send_record(void *self, Bytes record, Error *error) {
    Sender *sender = self;
    const WritePlan *plan = sender->plan;
    uint64_t key;
    memcpy(&key, record.data, sizeof key);
    if (!make_way(sender, key, error))
        return false;
    if (sender->filling)
        buffer_append_byte(sender->filling->call->request, ',');
    else
        start_parcel(sender);
    Parcel *parcel = sender->filling;
    buffer_append(parcel->call->request, bytes_after(record, sizeof key));
    parcel->call->units += ceil((double)record.length / WRITE_UNIT_BYTES);
    parcel->keys[parcel->key_count++] = key;
    parcel->row_count++;
    bool has_room =
        plan->method != METHOD_UPDATE && parcel->row_count < (size_t)plan->table->batch_items &&
        parcel->call->units < plan->rate / 2 && parcel->call->request->length < LARGEST_BATCH_BYTES;
    return has_room || dispatch(sender, error);
}

static bool flush(void *self, Error *error) {
    Sender *sender = self;
    if (!dispatch(sender, error))
        return false;
    while (sender->sent_count)
        if (!receive(sender, error))
            return false;
    return true;
}

static const SenderMethods sender_methods = {open_sender, encode_row, send_record, flush};

static bool check_key(const DynamoTable *table, const char *attribute, Error *error) {
    return !attribute || table->mapping->whole_item ||
           item_mapping_find(table->mapping, attribute) ||
           error_set(error, "cannot write to DynamoDB table %s: no column is mapped to its key %s",
                     table->name, attribute);
}

static const bool *changed_columns(const Write *write, const ItemMapping *mapping) {
    bool *wanted = ARENA_ARRAY(write->arena, bool, mapping->columns.count);
    for (size_t i = 0; i < mapping->columns.count; i++)
        wanted[i] = mapping->columns.items[i].is_key || !mapping->columns.items[i].attribute;
    FOR_EACH (column, write->assigned)
        wanted[*column] = true;
    return wanted;
}

static bool begin(Write *write, Error *error) {
    DynamoTable *table = dynamo_table_read(write->context, write->table, write->arena, error);
    const Description *description =
        table ? dynamo_table_describe(write->context, table, write->arena, error) : NULL;
    const AccessPath *path = description ? description->paths.items : NULL;
    if (!path || !check_key(table, path->hash.name, error) ||
        !check_key(table, path->range.name, error))
        return false;
    FOR_EACH (column, write->assigned)
        if (!table->mapping->columns.items[*column].attribute)
            return error_set(error, "UPDATE cannot set column \"%s\", which is the whole item",
                             table->mapping->whole_item->name);
    WritePlan *plan = ARENA_MAKE(write->arena, WritePlan, table, path,
                                 .rate = dynamo_table_rate(table, path, DIRECTION_WRITE));
    if (write->kind == WRITE_DELETE || (write->kind == WRITE_INSERT && table->deletes))
        plan->method = METHOD_DELETE;
    else if (write->kind == WRITE_INSERT && (table->replaces_items || table->mapping->whole_item))
        plan->method = METHOD_PUT;
    if (write->kind == WRITE_UPDATE || plan->method == METHOD_DELETE)
        plan->wanted = changed_columns(write, table->mapping);
    delivery_begin(write, &sender_methods, plan);
    write->spreading.is_paced = true;
    return true;
}

const WriterMethods dynamodb_writer = DELIVERY_METHODS(begin);
