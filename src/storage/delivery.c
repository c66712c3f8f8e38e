#include "storage/delivery.h"

#include "base/wire.h"
#include "storage/scratch_file.h"

#include <stdio.h>

enum {
    PORTION_BYTES = 256 << 10
};

typedef struct Courier {
    const Write *write;
    const SenderMethods *methods;
    void *sender;
    Buffer *record;
    // If the records must wait, they collect here, each after its length, and then go to the file.
    Buffer *portion;
    ScratchFile *held;
    Buffer *portion_sizes;
} Courier;

void delivery_begin(Write *write, const SenderMethods *methods, const void *plan) {
    write->shared = ARENA_MAKE(write->arena, Delivery, .methods = methods, .plan = plan);
    write->spreading.kind = SPREAD_DIRECT;
}

// Writers are opened one at a time.
void *delivery_open(const Write *write, UNUSED size_t number, Arena *arena, Error *error) {
    Delivery *delivery = write->shared;
    Courier *courier = ARENA_MAKE(arena, Courier, write, delivery->methods,
                                  delivery->methods->open(write, delivery, arena, error),
                                  .record = buffer_create(arena), .portion = buffer_create(arena),
                                  .portion_sizes = buffer_create(arena));
    if (!courier->sender)
        return NULL;
    courier->held = write->reads_its_target ? scratch_file_create(write->context, arena) : NULL;
    LIST_PUSH(arena, delivery->couriers, courier);
    return courier;
}

static bool hold_portion(Courier *courier, Error *error) {
    Bytes portion = buffer_bytes(courier->portion);
    courier->portion->length = 0;
    wire_write_varint(courier->portion_sizes, portion.length);
    return scratch_file_append(courier->held, portion, error);
}

static bool pass_on(Courier *courier, Bytes record, Error *error) {
    if (!courier->held)
        return courier->methods->send(courier->sender, record, error);
    wire_write_sized(courier->portion, record);
    return courier->portion->length < PORTION_BYTES || hold_portion(courier, error);
}

bool delivery_write(void *writer, const Batch *batch, Error *error) {
    Courier *courier = writer;
    for (size_t row = 0; row < batch->row_count; row++) {
        courier->record->length = 0;
        if (!courier->methods->encode(courier->sender, batch, row, courier->record, error))
            return error_prefix(error, "cannot write to table \"%s\"", courier->write->table->name);
        if (courier->record->length && !pass_on(courier, buffer_bytes(courier->record), error))
            return false;
    }
    return true;
}

bool delivery_close(void *writer, UNUSED Bytes *commit_message, Error *error) {
    Courier *courier = writer;
    return courier->held ? hold_portion(courier, error)
                         : courier->methods->flush(courier->sender, error);
}

static bool send_held(Courier *courier, Error *error) {
    Buffer *portion = courier->portion;
    WireReader sizes = {.bytes = buffer_bytes(courier->portion_sizes)};
    for (uint64_t offset = 0; wire_remaining(&sizes); offset += portion->length) {
        portion->length = 0;
        if (!scratch_file_read(courier->held, offset, wire_read_varint(&sizes), portion, error))
            return false;
        for (WireReader records = {.bytes = buffer_bytes(portion)}; wire_remaining(&records);) {
            if (!courier->methods->send(courier->sender, wire_read_sized(&records), error))
                return false;
        }
    }
    return courier->methods->flush(courier->sender, error);
}

bool delivery_commit(Write *write, UNUSED BytesList commit_messages, Error *error) {
    const Delivery *delivery = write->shared;
    FOR_EACH (courier, delivery->couriers) {
        if ((*courier)->held && !send_held(*courier, error)) {
            delivery_abort(write, error);
            return false;
        }
    }
    return true;
}

void delivery_account(const Table *table, size_t written_count, size_t doubtful_count,
                      Error *cause) {
    size_t length = strlen(cause->message);
    snprintf(cause->message + length, sizeof cause->message - length,
             "; of the rows for table \"%s\", %zu were written, %zu may have been, and the rest "
             "were not",
             table->name, written_count, doubtful_count);
}

void delivery_abort(Write *write, Error *cause) {
    const Delivery *delivery = write->shared;
    delivery_account(write->table, delivery->written_count, delivery->doubtful_count, cause);
}
