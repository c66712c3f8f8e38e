// A session's statements. One at a time has the connection: it runs on a thread of its own until it
// has its first rows, and the rest are made one fetch ahead of the client. When the next statement
// comes, the rows that are left go to a file.
#pragma once

#include "base/properties.h"
#include "server/protocol.h"
#include "server/rowset.h"
#include "server/server.h"

#include <pthread.h>
#include <stdatomic.h>

// As TOperationState numbers them.
typedef enum OperationState {
    OPERATION_RUNNING = 1,
    OPERATION_FINISHED = 2,
    OPERATION_CANCELLED = 3,
    OPERATION_FAILED = 5,
    OPERATION_TIMED_OUT = 8,
} OperationState;

typedef struct Operation {
    Arena *arena;
    char guid[HANDLE_PART_BYTES];
    int type;           // a TOperationType
    int64_t started_ms; // since the epoch
    int64_t timeout_ms; // or 0
    bool has_given_rows;

    // While `has_thread`, the thread has all that follows, but for the two atomic fields.
    OsmiaConnection *connection;
    Bytes statement;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_compiled;
    atomic_bool has_columns;
    bool has_more; // the connection is still at its statement
    OperationState state;
    const char *failure;
    int64_t ended_ms;
    Rowset rows;
    size_t wanted_count; // of waiting rows
    Rowset log;
    FILE *file;
    size_t saved_count; // of the pieces in the file
} Operation;

// With no rows to come but those that the caller adds.
Operation *operation_create(int type);
void operation_start(Operation *operation, OsmiaConnection *connection, Bytes statement);
// Waits until it is known whether it has columns.
void operation_await_columns(Operation *operation);
// Whether it has stopped running, after waiting at most so long. Without a limit, `wait_ms` is -1.
bool operation_await(Operation *operation, int64_t wait_ms);
// Makes sure that so many rows are waiting, or as many as one reply should hold. False if it fails.
MUST_CHECK bool operation_prepare_rows(Operation *operation, size_t count);
// Does the same on its thread, while the client reads the rows that it was given.
void operation_work_ahead(Operation *operation, size_t count);
// Lets another statement have the connection.
void operation_yield(Operation *operation);
void operation_cancel(Operation *operation);
void operation_destroy(Operation *operation);
bool operation_has_more_rows(const Operation *operation);

// The connection's error, with its place and hint.
const char *describe_failure(OsmiaConnection *connection, Arena *arena);
