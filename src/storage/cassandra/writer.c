// Rows go in small unlogged batches, each to the node that holds them all. Every row has a
// timestamp of its own, so later rows win in whatever order they arrive, and sending one again
// changes nothing. A record is the row's place on the ring, then its entry in a batch.
#include "base/resources.h"
#include "storage/cassandra/write_plan.h"
#include "storage/delivery.h"

#include <time.h>

enum {
    MOST_CALLS_IN_FLIGHT = 64,
    // Cassandra logs a warning for a batch of several partitions that has more than 5 KB, by
    // its own count, in which each cell has a header.
    BATCH_BYTES = 5000,
    CELL_HEADER_BYTES = 14,
    UNLOGGED = 1,
    PREPARED_ENTRY = 1,
    WITH_TIMESTAMP = 0x20,
};

typedef struct Parcel {
    CqlCall *call;
    size_t row_count;
} Parcel;

typedef LIST(Parcel *) ParcelList;

typedef struct Sender {
    const Write *write;
    const WritePlan *plan;
    Delivery *delivery;
    CqlClient *client;
    Converter *converter;
    _Atomic int64_t *last_time_us;
    const CqlStatement *statements[STATEMENT_COUNT];
    size_t *starts; // of the values in the record
    Bytes *key_parts;
    Buffer *key;
    ParcelList filling; // by the node's number
    ParcelList free;
    size_t sent_count;
    double window; // of calls that may be in flight
    size_t seen_setbacks;
} Sender;

static void *create_clock(Arena *arena) {
    return arena_allocate_zeroed(arena, sizeof(_Atomic int64_t));
}

// Never the same twice in a connection.
static int64_t next_time_us(const Sender *sender) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t now_us = now.tv_sec * 1000000 + now.tv_nsec / 1000;
    int64_t last_us = *sender->last_time_us;
    while (!atomic_compare_exchange_weak(sender->last_time_us, &last_us,
                                         now_us > last_us ? now_us : last_us + 1)) {
    }
    return now_us > last_us ? now_us : last_us + 1;
}

static bool fail(const Sender *sender, Error *error) {
    return error_prefix(error, "cannot write to table \"%s\"", sender->write->table->name);
}

static bool prepare_all(Sender *sender, Error *error) {
    for (size_t i = 0; i < STATEMENT_COUNT && sender->plan->statements[i].text; i++) {
        const RowStatement *planned = &sender->plan->statements[i];
        sender->statements[i] = cql_prepare(sender->client, planned->text, error);
        if (!sender->statements[i])
            return fail(sender, error);
        if (sender->statements[i]->variables.count != planned->slots.count)
            return error_set(
                error,
                "cql3.output.query needs a \"?\" for each of the %zu columns of table \"%s\"",
                planned->slots.count, sender->write->table->name);
    }
    return true;
}

static void *open_sender(const Write *write, Delivery *delivery, Arena *arena, Error *error) {
    const WritePlan *plan = delivery->plan;
    CqlClient *client = cassandra_table_connect(write->context, plan->mapping->table, arena, error);
    if (!client)
        return NULL;
    size_t slot_count = plan->statements[FOR_ROW].slots.count;
    Sender *sender = ARENA_MAKE(arena, Sender, write, plan, delivery, client,
                                converter_create(write->context, arena),
                                context_resource(write->context, "cassandra clock", create_clock),
                                .starts = ARENA_ARRAY(arena, size_t, slot_count + 1),
                                .key_parts = ARENA_ARRAY(arena, Bytes, slot_count),
                                .key = buffer_create(arena), .window = MOST_CALLS_IN_FLIGHT);
    return prepare_all(sender, error) ? sender : NULL;
}

typedef struct Row {
    const Batch *batch;
    size_t number;
    const StoredColumn *cell; // that it names, if it is one
} Row;

static const Column *column_of(const Sender *sender, const Row *row, const Binding *binding) {
    return row->batch->columns[mapping_place(sender->plan->mapping, binding)];
}

static bool is_null(const Sender *sender, const Row *row, const Binding *binding) {
    return !binding || column_is_null(column_of(sender, row, binding), row->number);
}

static void append_absence(Buffer *record, int32_t kind) {
    wire_write_big_endian(record, (uint32_t)kind, 4);
}

// An unset TTL is the table's default.
static void append_default_time(const Sender *sender, SlotKind kind, Buffer *record) {
    const CassandraTable *table = sender->plan->mapping->table;
    int64_t stated = kind == SLOT_TTL ? table->ttl_seconds : table->write_time_us;
    size_t width = kind == SLOT_TTL ? 4 : 8;
    if (kind == SLOT_TTL && stated == NOT_STATED) {
        append_absence(record, CQL_UNSET);
        return;
    }
    wire_write_big_endian(record, width, 4);
    wire_write_big_endian(record, (uint64_t)(stated == NOT_STATED ? next_time_us(sender) : stated),
                          width);
}

static bool append_value(Sender *sender, const Row *row, const Slot *slot, const CqlType *type,
                         Buffer *record, Error *error) {
    Converter *converter = sender->converter;
    converter->cut_timestamp = false;
    if (!convert_to_cql(converter, type, column_of(sender, row, slot->binding), row->number, record,
                        error))
        return false;
    if (converter->cut_timestamp && slot->kind == SLOT_KEY) {
        error_format(
            error,
            "Cassandra keeps milliseconds, so timestamps with more digits could become one key");
        return error_hint(error, "round them, or store them as text.");
    }
    if (converter->cut_timestamp)
        notices_add(sender->write->context->notices,
                    "timestamps in column \"%s\" were cut to the milliseconds that Cassandra keeps",
                    slot->binding->field->name);
    return true;
}

static bool append_slot(Sender *sender, const Row *row, const Slot *slot, const CqlType *type,
                        Buffer *record, Error *error) {
    bool is_named = slot->kind != SLOT_CELL || slot->column == row->cell;
    if (is_named && !is_null(sender, row, slot->binding))
        return append_value(sender, row, slot, type, record, error) ||
               error_prefix(error, "column \"%s\"", slot->binding->field->name);
    if (slot->kind == SLOT_KEY)
        return error_set(error, "the key column \"%s\" is NULL", slot->binding->field->name);
    if (slot->kind >= SLOT_TTL)
        append_default_time(sender, slot->kind, record);
    else
        append_absence(record, is_named && sender->plan->writes_nulls ? CQL_NULL : CQL_UNSET);
    return true;
}

static bool find_cell(Sender *sender, Row *row, Error *error) {
    const Mapping *mapping = sender->plan->mapping;
    const Binding *name =
        sender->plan->is_users_own ? NULL : mapping_find(mapping, ORIGIN_CELL_NAME, NULL);
    if (!name)
        return true;
    if (is_null(sender, row, name))
        return error_set(error, "the key column \"%s\" is NULL", name->field->name);
    sender->key->length = 0;
    value_append_text(sender->key, column_of(sender, row, name), row->number,
                      sender->converter->reader.zone);
    row->cell = schema_column(mapping->schema, buffer_text(sender->key));
    return (row->cell && row->cell->role == ROLE_REGULAR) ||
           error_set(error, "%s has no column \"%.100s\" outside its key",
                     mapping->schema->quoted_name, buffer_text(sender->key));
}

static size_t choose_statement(const Sender *sender, const Row *row) {
    if (!sender->statements[FOR_STATIC_CELLS])
        return FOR_ROW;
    FOR_EACH (slot, sender->plan->statements[FOR_ROW].slots)
        if (slot->column &&
            (slot->column->role == ROLE_CLUSTERING || slot->column->role == ROLE_REGULAR) &&
            !is_null(sender, row, slot->binding))
            return FOR_ROW;
    return FOR_STATIC_CELLS;
}

static size_t place_on_ring(Sender *sender, const CqlStatement *statement, const Buffer *record) {
    const Ring *ring = &sender->client->ring;
    size_t count = statement->key_variables.count;
    for (size_t i = 0; i < count; i++) {
        const size_t *start = &sender->starts[statement->key_variables.items[i]];
        sender->key_parts[i] = bytes_between(record->data + start[0] + 4, record->data + start[1]);
    }
    return ring_find(ring, token_of_key(ring->partitioner, sender->key_parts, count, sender->key));
}

static bool encode_row(void *self, const Batch *batch, size_t number, Buffer *record,
                       Error *error) {
    Sender *sender = self;
    Row row = {batch, number, NULL};
    size_t choice = choose_statement(sender, &row);
    const CqlStatement *statement = sender->statements[choice];
    const Slot *slots = sender->plan->statements[choice].slots.items;
    if (!find_cell(sender, &row, error))
        return false;
    wire_write_big_endian(record, 0, 4);
    buffer_append_byte(record, PREPARED_ENTRY);
    cql_write_string(record, statement->id);
    wire_write_big_endian(record, statement->variables.count, 2);
    for (size_t i = 0; i < statement->variables.count; i++) {
        sender->starts[i] = record->length;
        if (!append_slot(sender, &row, &slots[i], statement->variables.items[i].type, record,
                         error))
            return false;
    }
    sender->starts[statement->variables.count] = record->length;
    cql_patch(record, 0, place_on_ring(sender, statement, record), 4);
    return true;
}

// A batch that was refused for good, and only ever refused, is known not to be written.
static bool give_up(Sender *sender, Error *error) {
    FOR_EACH (call, sender->client->calls)
        if ((*call)->owner && (*call)->is_refused && !(*call)->may_have_acted)
            delivery_settle(sender->delivery, ((const Parcel *)(*call)->owner)->row_count, false);
    return fail(sender, error);
}

// The window halves when the cluster is in trouble, and grows back by one call a round.
static bool receive(Sender *sender, Error *error) {
    CqlCall *call = NULL;
    if (!cql_wait(sender->client, &call, error))
        return give_up(sender, error);
    Parcel *parcel = call->owner;
    delivery_settle(sender->delivery, parcel->row_count, true);
    LIST_PUSH(sender->client->arena, sender->free, parcel);
    sender->sent_count--;
    if (sender->seen_setbacks != sender->client->setback_count)
        sender->window = sender->window / 2 + 0.5;
    else if (sender->window < MOST_CALLS_IN_FLIGHT)
        sender->window += 1 / sender->window;
    sender->seen_setbacks = sender->client->setback_count;
    return true;
}

static bool dispatch(Sender *sender, Parcel **filling, Error *error) {
    Parcel *parcel = *filling;
    Buffer *request = parcel->call->request;
    *filling = NULL;
    cql_patch(request, 1, parcel->row_count, 2);
    wire_write_big_endian(request, sender->plan->mapping->table->consistency, 2);
    buffer_append_byte(request, sender->plan->is_users_own ? WITH_TIMESTAMP : 0);
    if (sender->plan->is_users_own)
        wire_write_big_endian(request, (uint64_t)next_time_us(sender), 8);
    while (sender->sent_count >= (size_t)sender->window)
        if (!receive(sender, error))
            return false;
    sender->sent_count++;
    sender->delivery->doubtful_count += parcel->row_count;
    cql_start(sender->client, parcel->call);
    return cql_advance(sender->client, error) || give_up(sender, error);
}

// Only a user's own statement can add to a list, which must not happen twice.
static Parcel *start_parcel(Sender *sender, size_t ring_place) {
    Parcel *parcel = sender->free.count ? sender->free.items[--sender->free.count]
                                        : ARENA_NEW(sender->client->arena, Parcel);
    if (!parcel->call)
        parcel->call = cql_call_create(sender->client, parcel);
    CqlCall *call = parcel->call;
    parcel->row_count = 0;
    call->opcode = CQL_BATCH;
    call->ring_place = ring_place;
    call->acts_twice =
        sender->plan->is_users_own && strchr(sender->plan->statements[FOR_ROW].text, '+');
    call->request->length = 0;
    buffer_append_byte(call->request, UNLOGGED);
    wire_write_big_endian(call->request, 0, 2);
    return parcel;
}

static bool send_record(void *self, Bytes record, Error *error) {
    Sender *sender = self;
    size_t ring_place = wire_read_big_endian(&(WireReader){.bytes = record}, 4);
    size_t node = sender->client->ring.entries.items[ring_place].node->number;
    while (sender->filling.count <= node)
        LIST_PUSH(sender->client->arena, sender->filling, NULL);
    Parcel **filling = &sender->filling.items[node];
    size_t header_bytes = CELL_HEADER_BYTES * sender->statements[FOR_ROW]->variables.count;
    if (*filling &&
        (*filling)->call->request->length + record.length +
                ((*filling)->row_count + 1) * header_bytes >
            BATCH_BYTES &&
        !dispatch(sender, filling, error))
        return false;
    if (!*filling)
        *filling = start_parcel(sender, ring_place);
    buffer_append((*filling)->call->request, bytes_after(record, 4));
    size_t most_rows =
        sender->plan->is_users_own ? 1 : (size_t)sender->plan->mapping->table->batch_rows;
    return ++(*filling)->row_count < most_rows || dispatch(sender, filling, error);
}

static bool flush(void *self, Error *error) {
    Sender *sender = self;
    FOR_EACH (filling, sender->filling)
        if (*filling && !dispatch(sender, filling, error))
            return false;
    while (sender->sent_count)
        if (!receive(sender, error))
            return false;
    return true;
}

static const SenderMethods sender_methods = {open_sender, encode_row, send_record, flush};

static bool begin(Write *write, Error *error) {
    const WritePlan *plan = write_plan_create(write, error);
    if (!plan)
        return false;
    delivery_begin(write, &sender_methods, plan);
    // It may add to a counter or a list.
    if (plan->is_users_own)
        write->spreading.kind = SPREAD_NEVER;
    return true;
}

const WriterMethods cassandra_writer = DELIVERY_METHODS(begin);
