#include "execute/execution.h"

#include "execute/cursor.h"
#include "execute/executor.h"

#include <pthread.h>

// A write goes to one writer until its stream has run this long, so a small table gets one file.
enum {
    BATCHES_BEFORE_MORE_WRITERS = 64
};

static Stream *start_stream(const Context *context, Engine *engine, const Query *query,
                            Arena *arena, Error *error) {
    Executor executor = {.context = context,
                         .engine = engine,
                         .query = query,
                         .arena = arena,
                         .error = error,
                         .may_gather =
                             properties_flag(context->settings, "osmia.execution.direct", true),
                         .spare_bytes = context->memory_limit_bytes / 8};
    return place_plan(&executor, query->root)
               ? assemble_stream(&executor, query->root, query_output_columns(query))
               : NULL;
}

Execution *execution_start(const Context *context, Engine *engine, Query *query, RowForm form,
                           Arena *arena, Error *error) {
    Stream *stream = start_stream(context, engine, query, arena, error);
    return stream ? (Execution *)cursor_create(arena, stream, form) : NULL;
}

bool execution_next(Execution *execution, Batch *batch, Error *error) {
    return cursor_next((Cursor *)execution, batch, error);
}

typedef struct Drain {
    const Sink *sink;
    void **writers;       // for each worker, once it has had rows
    size_t batches_alone; // that are left; SIZE_MAX when all the workers run
    pthread_mutex_t lock; // guards opening a writer
    size_t writer_count;
} Drain;

static bool write_batch(Drain *drain, size_t number, const Batch *batch, Error *error) {
    if (!batch->row_count)
        return true;
    if (!drain->writers[number]) {
        pthread_mutex_lock(&drain->lock);
        drain->writers[number] =
            drain->sink->open_writer(drain->sink->owner, drain->writer_count++, error);
        pthread_mutex_unlock(&drain->lock);
    }
    return drain->writers[number] && drain->sink->write(drain->writers[number], batch, error);
}

static Verdict take_batch(void *owner, size_t number, const Batch *batch, Error *error) {
    Drain *drain = owner;
    if (!write_batch(drain, number, batch, error))
        return VERDICT_FAIL;
    if (drain->batches_alone != SIZE_MAX)
        drain->batches_alone--;
    return drain->batches_alone ? VERDICT_GO_ON : VERDICT_PAUSE;
}

static bool drain_in_parallel(Drain *drain, Stream *stream, Error *error) {
    BatchTaker taker = {.owner = drain, .take = take_batch};
    drain->batches_alone = BATCHES_BEFORE_MORE_WRITERS;
    if (!stream_run(stream, 1, taker, error))
        return false;
    drain->batches_alone = SIZE_MAX;
    return worker_is_finished(stream_worker(stream, 0)) ||
           stream_run(stream, stream_worker_count(stream), taker, error);
}

static bool drain_in_order(Drain *drain, Cursor *cursor, Error *error) {
    Batch batch;
    do {
        if (!cursor_next(cursor, &batch, error) || !write_batch(drain, 0, &batch, error))
            return false;
    } while (batch.row_count);
    return true;
}

bool execution_drain(const Context *context, Engine *engine, Query *query, const Sink *sink,
                     Error *error) {
    Arena *arena = arena_create();
    Stream *stream = start_stream(context, engine, query, arena, error);
    Drain drain = {.sink = sink,
                   .writers = ARENA_ARRAY(arena, void *, context->thread_count),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    IndexList keys;
    bool is_arranged = plan_order(query->root).count || plan_distribution(query->root, &keys);
    bool succeeded =
        stream &&
        (is_arranged ? drain_in_order(&drain, cursor_create(arena, stream, ROWS_AS_COLUMNS), error)
                     : drain_in_parallel(&drain, stream, error));
    arena_destroy(arena);
    return succeeded;
}
