// The writer of a store that takes rows one by one. The store turns a row into a record and sends
// records. This holds them back while the statement still reads its target, and says what became
// of the rows when the statement fails.
#pragma once

#include "storage/handler.h"

typedef struct Delivery Delivery;

typedef struct SenderMethods {
    void *(*open)(const Write *write, Delivery *delivery, Arena *arena, Error *error);
    // A row that changes nothing leaves the record empty.
    bool (*encode)(void *sender, const Batch *batch, size_t row, Buffer *record, Error *error);
    // May return before the store has the record.
    bool (*send)(void *sender, Bytes record, Error *error);
    // Waits until the store has all of them.
    bool (*flush)(void *sender, Error *error);
} SenderMethods;

struct Delivery {
    const SenderMethods *methods;
    const void *plan; // the store's own, for all its senders
    // Senders keep these. A row is in doubt from when it is sent until the store has said that it
    // is written, or has refused it every time.
    atomic_size_t written_count;
    atomic_size_t doubtful_count;
    LIST(struct Courier *) couriers;
};

// For the handler's `begin`. The other four are its WriterMethods.
void delivery_begin(Write *write, const SenderMethods *methods, const void *plan);
void *delivery_open(const Write *write, size_t number, Arena *arena, Error *error);
bool delivery_write(void *writer, const Batch *batch, Error *error);
bool delivery_close(void *writer, Bytes *commit_message, Error *error);
bool delivery_commit(Write *write, BytesList commit_messages, Error *error);
void delivery_abort(Write *write, Error *cause);

// Adds what became of the rows to the cause of a failure.
void delivery_account(const Table *table, size_t written_count, size_t doubtful_count,
                      Error *cause);

#define DELIVERY_METHODS(begin) \
    {begin, delivery_open, delivery_write, delivery_close, delivery_commit, delivery_abort, NULL}

// The number of rows that a reply settles, and how.
static inline void delivery_settle(Delivery *delivery, size_t count, bool are_written) {
    delivery->doubtful_count -= count;
    delivery->written_count += are_written ? count : 0;
}
