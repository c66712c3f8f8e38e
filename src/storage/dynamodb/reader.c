// Runs a split's requests, several at once, and gives their pages in the order they were asked for.
#include "base/wire.h"
#include "storage/dynamodb/table.h"

#include <math.h>

enum {
    CALLS_IN_FLIGHT = 16,
    PAGES_PER_SECOND = 4, // at least, so that a slow pace is also an even one
};

static void write_real(Buffer *buffer, double value) {
    buffer_append(buffer, (Bytes){(const char *)&value, sizeof value});
}

static double read_real(WireReader *wire) {
    double value = 0;
    Bytes bytes = wire_read_bytes(wire, sizeof value);
    memcpy(&value, bytes.data, bytes.length);
    return value;
}

Bytes read_plan_write(const ReadPlan *plan, Arena *arena) {
    Buffer *bytes = buffer_create(arena);
    wire_write_sized(bytes, bytes_of(plan->pace_name));
    write_real(bytes, plan->units_per_second);
    write_real(bytes, plan->item_bytes);
    wire_write_varint(bytes, plan->limit);
    wire_write_varint(bytes, plan->has_filter);
    FOR_EACH (column, plan->key_columns)
        wire_write_varint(bytes, *column);
    return buffer_bytes(bytes);
}

static ReadPlan read_plan(Bytes bytes, Arena *arena) {
    WireReader wire = {.bytes = bytes};
    ReadPlan plan = {.pace_name = arena_copy_text(arena, wire_read_sized(&wire))};
    plan.units_per_second = read_real(&wire);
    plan.item_bytes = read_real(&wire);
    plan.limit = wire_read_varint(&wire);
    plan.has_filter = wire_read_varint(&wire);
    while (wire_remaining(&wire))
        LIST_PUSH(arena, plan.key_columns, wire_read_varint(&wire));
    return plan;
}

typedef struct Task {
    DynamoCall *call;
    Lookup lookup;
    Bytes request;
    size_t page_count;
} Task;

typedef struct Reader {
    const Scan *scan;
    ReadPlan plan;
    const char *table_name;
    DynamoClient *client;
    ItemBatch *batch;
    WireReader split;
    Task tasks[CALLS_IN_FLIGHT]; // a ring, of which `queued_count` from `first` are under way
    size_t first;
    size_t queued_count;
    size_t row_count;          // of all the pages so far
    const JsonNode *next_item; // NULL when items were only counted
    size_t items_left;
} Reader;

static void *open_reader(const Scan *scan, Arena *arena, Error *error) {
    DynamoTable *table = dynamo_table_read(scan->context, scan->table, arena, error);
    DynamoClient *client = table ? dynamo_table_connect(scan->context, table, arena, error) : NULL;
    if (!client)
        return NULL;
    Reader *reader = ARENA_MAKE(
        arena, Reader, scan, read_plan(scan->shared, arena), table->name, client,
        .batch = item_batch_create(scan->context, scan->table->name, table->mapping, arena));
    FOR_EACH (column, reader->plan.key_columns)
        table->mapping->columns.items[*column].is_key = true;
    dynamo_set_pace(client, reader->plan.pace_name, reader->plan.units_per_second);
    for (size_t i = 0; i < CALLS_IN_FLIGHT; i++)
        reader->tasks[i].call = dynamo_call_create(client, NULL);
    return reader;
}

// A Limit counts the items that are looked at, before any filter.
static void limit_page(const Reader *reader, Task *task) {
    const ReadPlan *plan = &reader->plan;
    double units = fmin(fmax(1, plan->units_per_second / PAGES_PER_SECOND), PAGE_UNITS);
    double items =
        units < PAGE_UNITS ? fmax(1, units * READ_UNIT_BYTES / plan->item_bytes) : INFINITY;
    if (plan->limit != SIZE_MAX && !plan->has_filter)
        items = fmin(items, ldexp((double)plan->limit, (int)min_size(2 * task->page_count, 64)));
    if (items < INT32_MAX)
        buffer_format(task->call->request, ",\"Limit\":%d", (int)items);
    bool may_be_small = task->lookup == LOOKUP_QUERY && !task->page_count;
    task->call->units =
        may_be_small ? 1 : fmin(units, ceil(items * plan->item_bytes / READ_UNIT_BYTES));
}

static size_t count_keys(Bytes request) {
    size_t count = 1;
    for (const char *next = request.data, *end = next + request.length;
         (next = memmem(next, (size_t)(end - next), "}},{", 4)); next++)
        count++;
    return count;
}

static void write_request(const Reader *reader, Task *task, const JsonNode *last_key) {
    DynamoCall *call = task->call;
    call->operation = lookup_operations[task->lookup];
    call->request->length = 0;
    buffer_append(call->request, task->request);
    if (task->lookup <= LOOKUP_QUERY)
        limit_page(reader, task);
    else
        call->units = (double)count_keys(task->request);
    if (last_key) {
        buffer_append_text(call->request, ",\"ExclusiveStartKey\":");
        dynamo_append_json(call->request, last_key);
    }
    buffer_append_byte(call->request, '}');
}

static Task *queued(Reader *reader, size_t place) {
    return &reader->tasks[(reader->first + place) % CALLS_IN_FLIGHT];
}

// Once a LIMIT may be met, nothing more is fetched until it is asked for.
static bool fill_queue(Reader *reader, bool is_needed, Error *error) {
    if (!is_needed && reader->row_count >= reader->plan.limit)
        return true;
    while (reader->queued_count < CALLS_IN_FLIGHT && wire_remaining(&reader->split)) {
        Task *task = queued(reader, reader->queued_count++);
        *task = (Task){.call = task->call,
                       .lookup = (Lookup)(wire_read_varint(&reader->split) % LOOKUP_COUNT)};
        task->request = wire_read_sized(&reader->split);
        write_request(reader, task, NULL);
    }
    for (size_t i = 0; i < reader->queued_count; i++) {
        DynamoCall *call = queued(reader, i)->call;
        if (call->state == DYNAMO_IDLE && !dynamo_start(reader->client, call, error))
            return false;
    }
    return true;
}

static bool start_split(void *self, Bytes split, UNUSED Error *error) {
    Reader *reader = self;
    for (size_t i = 0; i < reader->queued_count; i++)
        dynamo_abandon(reader->client, queued(reader, i)->call);
    reader->queued_count = reader->items_left = 0;
    reader->split = (WireReader){.bytes = split};
    return true;
}

static bool find_items(Reader *reader, Lookup lookup, const JsonNode *root, Error *error) {
    if (lookup == LOOKUP_GET) {
        reader->next_item = json_member(root, "Item");
        reader->items_left = reader->next_item != NULL;
        return true;
    }
    const JsonNode *responses = json_member(root, "Responses");
    const JsonNode *items = lookup != LOOKUP_BATCH_GET    ? json_member(root, "Items")
                            : json_child_count(responses) ? responses + 1
                                                          : NULL;
    const JsonNode *count = json_member(root, "Count");
    reader->next_item = items ? items + 1 : NULL;
    reader->items_left =
        items ? json_child_count(items) : (size_t)fmax(0, fmin(json_number(count), INT32_MAX));
    return items || responses || (count && !reader->scan->columns.count) ||
           error_set(error, "DynamoDB's reply to a %s has no items", lookup_operations[lookup]);
}

// Takes the first task off the queue, and puts it at the end if it has more to fetch.
static bool continue_task(Reader *reader, const DynamoReply *reply, Error *error) {
    const JsonNode *last_key = json_member(reply->root, "LastEvaluatedKey");
    const JsonNode *unprocessed = json_member(reply->root, "UnprocessedKeys");
    Task task = *queued(reader, 0);
    *queued(reader, 0) = *queued(reader, reader->queued_count);
    *queued(reader, reader->queued_count) = task;
    reader->first++;
    Task *last = queued(reader, reader->queued_count - 1);
    last->page_count++;
    if (json_child_count(last_key)) {
        write_request(reader, last, last_key);
        return true;
    }
    if (!json_child_count(unprocessed)) {
        reader->queued_count--;
        return true;
    }
    task.call->request->length = 0;
    buffer_append_text(task.call->request,
                       "{\"ReturnConsumedCapacity\":\"TOTAL\",\"RequestItems\":");
    dynamo_append_json(task.call->request, unprocessed);
    buffer_append_byte(task.call->request, '}');
    return dynamo_start_again(reader->client, task.call, reader->items_left, error);
}

static bool next_page(Reader *reader, Error *error) {
    Task *task = queued(reader, 0);
    DynamoReply reply;
    if (!dynamo_wait(reader->client, task->call, &reply, error) ||
        !find_items(reader, task->lookup, reply.root, error))
        return false;
    double scanned = json_number(json_member(reply.root, "ScannedCount"));
    if (scanned > 0 && json_member(reply.root, "LastEvaluatedKey"))
        reader->plan.item_bytes = fmax(1, reply.units * READ_UNIT_BYTES / scanned);
    reader->row_count += reader->items_left;
    reader->scan->traffic->calls++;
    reader->scan->traffic->rows += reader->items_left;
    reader->scan->traffic->bytes += task->call->http->body.length;
    return continue_task(reader, &reply, error) && fill_queue(reader, false, error);
}

static bool next_batch(void *self, size_t *row_count, Error *error) {
    Reader *reader = self;
    while (!reader->items_left && (reader->queued_count || wire_remaining(&reader->split)))
        if (!fill_queue(reader, true, error) || !next_page(reader, error))
            return error_prefix(error, "cannot read DynamoDB table %s", reader->table_name);
    *row_count = min_size(reader->items_left, BATCH_ROWS);
    reader->items_left -= *row_count;
    reader->batch->count = 0;
    for (size_t i = 0; reader->next_item && i < *row_count; i++) {
        item_batch_add(reader->batch, reader->next_item);
        reader->next_item += reader->next_item->size;
    }
    http_advance(reader->client->http);
    return true;
}

static const Column *read_column(void *self, size_t column, Selection rows, Arena *arena,
                                 UNUSED Error *error) {
    return item_batch_column(((Reader *)self)->batch, column, rows, arena);
}

const ReaderMethods dynamodb_reader = {open_reader, start_split, next_batch, read_column};
