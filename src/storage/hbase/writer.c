#include "storage/hbase/writer.h"

#include "clients/hbase/batch.h"
#include "storage/delivery.h"
#include "storage/hbase/bulk/bulk.h"
#include "storage/hbase/encoder.h"

enum {
    BATCH_BYTES = 2 << 20,
    BATCH_CHANGES = 4000, // HBase warns of more than 5,000
};

// One batch fills while the other is under way. It is sent only once that one is done, so the
// later of two rows with one key wins.
typedef struct Sender {
    Delivery *delivery;
    HBaseTable *table;
    RowEncoder *encoder;
    HBaseBatch *filling;
    HBaseBatch *sent;
    Buffer *puts;
    Buffer *deletes;
} Sender;

static void *open_sender(const Write *write, Delivery *delivery, Arena *arena, Error *error) {
    HBaseTable *table = hbase_table_open(write->context, write->table, arena, error);
    RowEncoder *encoder =
        table ? row_encoder_create(table, write, *(const int64_t *)delivery->plan, arena, error)
              : NULL;
    if (!encoder)
        return NULL;
    Sender *sender = ARENA_MAKE(
        arena, Sender, delivery, table, encoder, hbase_batch_create(table->client, NULL, arena),
        hbase_batch_create(table->client, NULL, arena), buffer_create(arena), buffer_create(arena));
    sender->filling->skips_log = sender->sent->skips_log =
        !properties_flag(write->context->settings, "hive.hbase.wal.enabled", true);
    return sender;
}

static bool encode(void *sender, const Batch *batch, size_t row, Buffer *record, Error *error) {
    return row_encode(((Sender *)sender)->encoder, batch, row, record, error);
}

static bool settle(Sender *sender, Error *error) {
    HBaseBatch *batch = sender->sent;
    bool is_written = !batch->entries.count || hbase_batch_finish(batch, error);
    size_t written_count = 0;
    size_t refused_count = 0;
    FOR_EACH (entry, batch->entries) {
        written_count += entry->is_done;
        refused_count += !entry->is_done && !entry->is_in_doubt;
    }
    delivery_settle(sender->delivery, written_count, true);
    delivery_settle(sender->delivery, refused_count, false);
    hbase_batch_clear(batch);
    return is_written ||
           error_prefix(error, "cannot write to table \"%s\"", sender->table->table->name);
}

static bool send_filled(Sender *sender, Error *error) {
    if (!settle(sender, error))
        return false;
    HBaseBatch *filled = sender->filling;
    sender->filling = sender->sent;
    sender->sent = filled;
    sender->delivery->doubtful_count += filled->entries.count;
    hbase_batch_start(filled);
    return true;
}

static bool send(void *self, Bytes record, Error *error) {
    Sender *sender = self;
    Cell cell;
    WireReader reader = record_open(record, &cell);
    RowChange change = {.row = cell.row, .timestamp = cell.timestamp};
    sender->puts->length = sender->deletes->length = 0;
    while (record_next(sender->table->mapping, &reader, &cell)) {
        cell_append(cell.kind == CELL_PUT ? sender->puts : sender->deletes, &cell);
        (cell.kind == CELL_PUT ? &change.puts : &change.deletes)->count++;
    }
    change.puts.bytes = buffer_bytes(sender->puts);
    change.deletes.bytes = buffer_bytes(sender->deletes);
    HBaseBatch *batch = sender->filling;
    hbase_batch_add(batch, change);
    return (batch->entries.count < BATCH_CHANGES &&
            batch->byte_count < hbase_portion(sender->table->client, BATCH_BYTES)) ||
           send_filled(sender, error);
}

static bool flush(void *sender, Error *error) {
    return send_filled(sender, error) && settle(sender, error);
}

// All cells get one timestamp, wherever and however often they are written.
static bool begin_puts(Write *write, Error *error) {
    static const SenderMethods methods = {open_sender, encode, send, flush};
    const HBaseTable *table = hbase_table_open(write->context, write->table, write->arena, error);
    if (!table)
        return false;
    Spreading *spreading = &write->spreading;
    if (!spreading->is_task)
        spreading->ticket = (Bytes){
            (const char *)ARENA_MAKE(write->arena, int64_t, cluster_stamp(table->client->cluster)),
            sizeof(int64_t)};
    spreading->is_paced = table->client->config.bytes_per_second > 0;
    delivery_begin(write, &methods,
                   arena_copy(write->arena, spreading->ticket.data, sizeof(int64_t)));
    return true;
}

const WriterMethods *hbase_choose_writer(const Write *write) {
    static const WriterMethods by_puts = DELIVERY_METHODS(begin_puts);
    return bulk_is_wanted(write) ? &bulk_writer : &by_puts;
}
