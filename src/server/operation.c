#include "server/operation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    ENOUGH_REPLY_BYTES = 16 << 20,
    SLICE_MS = 20,
    THREAD_STACK_BYTES = 8 << 20,
};

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

Operation *operation_create(int type) {
    Arena *arena = arena_create();
    Operation *operation =
        ARENA_MAKE(arena, Operation, .arena = arena, .type = type, .started_ms = now_ms(),
                   .ended_ms = now_ms(), .state = OPERATION_FINISHED, .has_columns = true);
    getentropy(operation->guid, sizeof operation->guid);
    rowset_add_column(&operation->log, "operation_log", "string", arena);
    return operation;
}

const char *describe_failure(OsmiaConnection *connection, Arena *arena) {
    OsmiaError error = osmia_error(connection);
    Buffer *text = buffer_create(arena);
    buffer_append_text(text, error.message);
    if (error.line)
        buffer_format(text, "\nAt line %zu:\n  %s\n  %*s^", error.line, error.excerpt,
                      (int)error.caret, "");
    if (*error.hint)
        buffer_format(text, "\nHint: %s", error.hint);
    return buffer_text(text);
}

static void add_log(Operation *operation, const char *level, const char *text) {
    rowset_add_row(&operation->log,
                   &(const char *){arena_format(operation->arena, "%s  : %s", level, text)});
}

static void give_up_connection(Operation *operation, bool succeeded) {
    OsmiaConnection *connection = operation->connection;
    if (!succeeded) {
        operation->failure = describe_failure(connection, operation->arena);
        operation->state = OPERATION_FAILED;
    }
    const char *notice;
    for (size_t i = 0; (notice = osmia_notice(connection, i)); i++)
        add_log(operation, "WARN", notice);
    osmia_finish(connection);
    operation->has_more = false;
}

static void fetch_batch(Operation *operation) {
    struct ArrowArray rows;
    bool succeeded = osmia_fetch_arrow(operation->connection, OSMIA_NUMBERS_AND_STRINGS, &rows);
    if (!succeeded || !rows.release) {
        give_up_connection(operation, succeeded);
        return;
    }
    rowset_add_arrow(&operation->rows, &rows);
    rows.release(&rows);
}

static void *run(void *argument) {
    Operation *operation = argument;
    OsmiaConnection *connection = operation->connection;
    bool succeeded = osmia_execute(
        connection, (OsmiaText){operation->statement.data, operation->statement.length});
    size_t count = osmia_column_count(connection);

    for (size_t i = 0; i < count; i++) {
        OsmiaColumn column = osmia_column(connection, i);
        rowset_add_column(&operation->rows, column.heading, column.type, operation->arena);
    }
    operation->has_columns = count > 0;
    operation->is_compiled = true;
    operation->state = OPERATION_FINISHED;
    if (count)
        fetch_batch(operation);
    else
        give_up_connection(operation, succeeded);
    operation->ended_ms = now_ms();
    add_log(operation, "INFO",
            arena_format(operation->arena, "Time taken: %.3f seconds",
                         (double)(operation->ended_ms - operation->started_ms) / 1000));
    return NULL;
}

static bool start_thread(Operation *operation, void *(*work)(void *)) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    operation->has_thread = pthread_create(&operation->thread, &attributes, work, operation) == 0;
    pthread_attr_destroy(&attributes);
    return operation->has_thread;
}

void operation_start(Operation *operation, OsmiaConnection *connection, Bytes statement) {
    operation->connection = connection;
    operation->statement = arena_copy_bytes(operation->arena, statement);
    operation->has_columns = false;
    operation->has_more = true;
    if (!start_thread(operation, run))
        run(operation);
}

static bool join_within(Operation *operation, int64_t wait_ms) {
    int64_t end_ms = now_ms() + wait_ms;
    struct timespec end = {end_ms / 1000, end_ms % 1000 * 1000000};
    if (operation->has_thread && pthread_timedjoin_np(operation->thread, NULL, &end) == 0)
        operation->has_thread = false;
    return !operation->has_thread;
}

// Cancelling is repeated, since the statement may not have begun. One that commits meanwhile stays
// finished.
static void stop(Operation *operation, OperationState state, const char *cause) {
    bool was_running = operation->has_thread;
    while (operation->has_thread) {
        osmia_cancel(operation->connection);
        join_within(operation, SLICE_MS);
    }
    if (!operation->has_more && !(was_running && operation->failure))
        return;
    if (operation->has_more)
        give_up_connection(operation, true);
    operation->state = state;
    operation->failure = cause;
}

void operation_cancel(Operation *operation) {
    stop(operation, OPERATION_CANCELLED, "the statement was cancelled");
}

bool operation_await(Operation *operation, int64_t wait_ms) {
    int64_t end_ms = wait_ms < 0 ? INT64_MAX : now_ms() + wait_ms;
    while (!join_within(operation, wait_ms >= 0 && wait_ms < SLICE_MS ? wait_ms : SLICE_MS)) {
        if (operation->timeout_ms && now_ms() > operation->started_ms + operation->timeout_ms)
            stop(operation, OPERATION_TIMED_OUT, "the statement ran past its time limit");
        else if (now_ms() >= end_ms)
            return false;
    }
    return true;
}

void operation_await_columns(Operation *operation) {
    while (!operation_await(operation, 2) && !operation->is_compiled &&
           !osmia_progress(operation->connection).changes_data)
        continue;
}

static void fail_with_errno(Operation *operation) {
    operation->failure = arena_format(
        operation->arena, "cannot keep the rows that were not yet fetched in a file: %s",
        strerror(errno));
    operation->state = OPERATION_FAILED;
}

static void load_saved(Operation *operation) {
    operation->saved_count--;
    if (!rowset_load(&operation->rows, operation->file))
        fail_with_errno(operation);
}

static bool wants_rows(const Operation *operation) {
    return !operation->failure && (operation->has_more || operation->saved_count) &&
           rowset_waiting(&operation->rows) < operation->wanted_count &&
           rowset_waiting_bytes(&operation->rows) < ENOUGH_REPLY_BYTES;
}

static void *gather_rows(void *argument) {
    Operation *operation = argument;
    while (wants_rows(operation))
        (operation->has_more ? fetch_batch : load_saved)(operation);
    return NULL;
}

bool operation_prepare_rows(Operation *operation, size_t count) {
    operation_await(operation, -1);
    operation->wanted_count = count;
    gather_rows(operation);
    return !operation->failure;
}

void operation_work_ahead(Operation *operation, size_t count) {
    // The time limit is for the first rows.
    operation->timeout_ms = 0;
    operation->wanted_count = count;
    if (operation->has_more && wants_rows(operation))
        start_thread(operation, gather_rows);
}

static FILE *open_nameless_file(void) {
    const char *folder = getenv("TMPDIR");
    int file = open(folder && *folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return file < 0 ? NULL : fdopen(file, "w+");
}

void operation_yield(Operation *operation) {
    operation_await(operation, -1);
    if (!operation->has_more || !operation_prepare_rows(operation, SIZE_MAX) ||
        !operation->has_more)
        return;
    operation->file = open_nameless_file();
    bool is_saved = operation->file != NULL;
    while (is_saved && (operation->has_more || rowset_waiting(&operation->rows))) {
        is_saved = rowset_save(&operation->rows, operation->file);
        operation->saved_count++;
        if (is_saved && operation->has_more)
            fetch_batch(operation);
    }
    if (!is_saved || fseek(operation->file, 0, SEEK_SET) != 0)
        fail_with_errno(operation);
    if (operation->has_more)
        give_up_connection(operation, true);
}

bool operation_has_more_rows(const Operation *operation) {
    return !operation->failure &&
           (operation->has_more || operation->saved_count || rowset_waiting(&operation->rows));
}

void operation_destroy(Operation *operation) {
    operation_cancel(operation);
    if (operation->file)
        fclose(operation->file);
    arena_destroy(operation->arena);
}
