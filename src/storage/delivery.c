#include "storage/delivery.h"

#include "storage/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Courier {
    const Write *write;
    const SenderMethods *methods;
    void *sender;
    Buffer *record;
    FILE *held; // records after their lengths, if they must wait
} Courier;

void delivery_begin(Write *write, const SenderMethods *methods, const void *plan) {
    write->shared = ARENA_MAKE(write->arena, Delivery, .methods = methods, .plan = plan);
    write->spreading.kind = SPREAD_DIRECT;
}

static void close_file(void *file) {
    fclose(file);
}

static bool fail_to_hold(const Courier *courier, Error *error) {
    return error_set_errno(error, "cannot keep the changed rows in %s",
                           courier->write->context->scratch_folder);
}

static bool start_holding(Courier *courier, Arena *arena, Error *error) {
    int descriptor = scratch_file_open(courier->write->context, arena);
    if (descriptor < 0)
        return fail_to_hold(courier, error);
    courier->held = fdopen(descriptor, "w+");
    if (!courier->held) {
        close(descriptor);
        return fail_to_hold(courier, error);
    }
    arena_on_release(arena, close_file, courier->held);
    return true;
}

// Writers are opened one at a time.
void *delivery_open(const Write *write, UNUSED size_t number, Arena *arena, Error *error) {
    Delivery *delivery = write->shared;
    Courier *courier = ARENA_MAKE(arena, Courier, write, delivery->methods,
                                  delivery->methods->open(write, delivery, arena, error),
                                  .record = buffer_create(arena));
    if (!courier->sender || (write->reads_its_target && !start_holding(courier, arena, error)))
        return NULL;
    LIST_PUSH(arena, delivery->couriers, courier);
    return courier;
}

static bool pass_on(Courier *courier, Bytes record, Error *error) {
    if (!courier->held)
        return courier->methods->send(courier->sender, record, error);
    return (fwrite(&record.length, sizeof record.length, 1, courier->held) == 1 &&
            fwrite(record.data, record.length, 1, courier->held) == 1) ||
           fail_to_hold(courier, error);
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
    if (courier->held)
        return fseek(courier->held, 0, SEEK_SET) == 0 || fail_to_hold(courier, error);
    return courier->methods->flush(courier->sender, error);
}

static bool send_held(Courier *courier, Error *error) {
    size_t length;
    while (fread(&length, sizeof length, 1, courier->held) == 1) {
        courier->record->length = 0;
        char *record = buffer_reserve(courier->record, length);
        if (fread(record, length, 1, courier->held) != 1)
            return fail_to_hold(courier, error);
        if (!courier->methods->send(courier->sender, (Bytes){record, length}, error))
            return false;
    }
    return ferror(courier->held) ? fail_to_hold(courier, error)
                                 : courier->methods->flush(courier->sender, error);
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
