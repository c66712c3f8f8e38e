#include "execute/stream.h"

#include <pthread.h>

struct Worker {
    Step base; // the first step, which reads the source
    Stream *stream;
    Step *last_step;
    Arena *batch_arena;
    void *reader;
    size_t split;
    bool is_in_split;
    bool is_finished;
};

struct Stream {
    const Context *context;
    const Query *query;
    Source *source;
    StageList stages;
    IndexList outputs;
    ColumnSet slots;
    size_t *source_places; // by slot
    size_t worker_count;
    Worker *workers;
};

static void close_stream(void *stream) {
    stream_close(stream);
}

Stream *stream_create(Arena *arena, const Context *context, const Query *query, Source *source,
                      StageList stages, IndexList outputs) {
    Stream *stream = ARENA_MAKE(
        arena, Stream, .context = context, .query = query, .source = source, .stages = stages,
        .outputs = outputs, .slots = column_set_of(arena, source->columns),
        .worker_count = max_size(1, min_size(context->thread_count, source->most_threads)));
    FOR_EACH (stage, stages) {
        FOR_EACH (column, stage->defines)
            column_set_add(arena, &stream->slots, *column);
        if (stage->needs_all_rows)
            stream->worker_count = 1;
    }
    stream->source_places = ARENA_ARRAY(arena, size_t, stream->slots.count);
    for (size_t i = 0; i < source->columns.count; i++)
        stream->source_places[column_set_place(&stream->slots, source->columns.items[i])] = i;
    stream->workers = ARENA_ARRAY(arena, Worker, stream->worker_count);
    for (size_t i = 0; i < stream->worker_count; i++)
        stream->workers[i].stream = stream;
    arena_on_release(arena, close_stream, stream);
    return stream;
}

void stream_close(Stream *stream) {
    for (size_t i = 0; i < stream->worker_count; i++) {
        arena_destroy(stream->workers[i].base.arena);
        stream->workers[i] = (Worker){.is_finished = true};
    }
}

Source *stream_source(const Stream *stream) {
    return stream->source;
}

const Context *stream_context(const Stream *stream) {
    return stream->context;
}

size_t stream_worker_count(const Stream *stream) {
    return stream->worker_count;
}

Worker *stream_worker(Stream *stream, size_t number) {
    return &stream->workers[number];
}

bool worker_is_finished(const Worker *worker) {
    return worker->is_finished;
}

size_t worker_split(const Worker *worker) {
    return worker->split;
}

static const Column *load_from_source(void *owner, size_t slot, Selection rows, Arena *arena,
                                      Error *error) {
    const Worker *worker = owner;
    return worker->stream->source->read_column(worker->reader, worker->stream->source_places[slot],
                                               rows, arena, error);
}

static bool next_from_source(Step *base, Rows **rows, Error *error) {
    Worker *worker = (Worker *)base;
    const Source *source = worker->stream->source;
    arena_reset(worker->batch_arena);
    *rows = NULL;
    if (!worker->is_in_split) {
        size_t split;
        if (!source->start_split(worker->reader, &split, error))
            return false;
        if (split == NO_MORE_SPLITS)
            return true;
        worker->split = split;
    }
    size_t row_count;
    if (!source->next_batch(worker->reader, &row_count, error))
        return false;
    worker->is_in_split = row_count > 0;
    *rows = rows_create(worker->batch_arena, base->slots->count, row_count);
    (*rows)->load = load_from_source;
    (*rows)->owner = worker;
    return true;
}

static bool start_worker(Worker *worker, Error *error) {
    Stream *stream = worker->stream;
    Arena *arena = arena_create();
    worker->base = (Step){.next = next_from_source,
                          .context = stream->context,
                          .query = stream->query,
                          .slots = &stream->slots,
                          .source_rows = stream->source->row_count / stream->worker_count * 9 / 8,
                          .arena = arena};
    worker->reader = stream->source->open(stream->source, arena, error);
    worker->batch_arena = arena_create_child(arena);
    worker->last_step = &worker->base;
    FOR_EACH (stage, stream->stages) {
        Step base = worker->base;
        base.input = worker->last_step;
        worker->last_step = stage->make(base, stage->recipe);
    }
    return worker->reader != NULL;
}

bool worker_next(Worker *worker, Batch *batch, Error *error) {
    *batch = (Batch){0};
    if (worker->is_finished)
        return true;
    if (!context_continues(worker->stream->context, error) ||
        (!worker->last_step && !start_worker(worker, error)))
        return false;
    Rows *rows;
    if (!worker->last_step->next(worker->last_step, &rows, error))
        return false;
    worker->is_finished = !rows;
    return !rows || !rows->count ||
           step_read_batch(&worker->base, rows, worker->stream->outputs, batch, error);
}

typedef struct Team {
    Stream *stream;
    BatchTaker taker;
    atomic_bool failed;
    Error *error; // written by the first to fail
    atomic_size_t next_worker;
} Team;

static void fail_team(Team *team, const Error *error) {
    if (atomic_exchange(&team->failed, true))
        return;
    *team->error = *error;
    if (team->taker.abandon)
        team->taker.abandon(team->taker.owner);
}

static void run_worker(Team *team, size_t number) {
    Worker *worker = stream_worker(team->stream, number);
    Verdict verdict = VERDICT_GO_ON;
    Error error;
    while (verdict == VERDICT_GO_ON && !worker->is_finished &&
           !atomic_load_explicit(&team->failed, memory_order_relaxed)) {
        Batch batch;
        verdict = worker_next(worker, &batch, &error)
                      ? team->taker.take(team->taker.owner, number, &batch, &error)
                      : VERDICT_FAIL;
    }
    if (verdict == VERDICT_FAIL)
        fail_team(team, &error);
}

static void *run_thread(void *argument) {
    Team *team = argument;
    run_worker(team, atomic_fetch_add(&team->next_worker, 1));
    return NULL;
}

bool stream_run(Stream *stream, size_t worker_count, BatchTaker taker, Error *error) {
    Team team = {.stream = stream, .taker = taker, .error = error, .next_worker = 1};
    pthread_t threads[worker_count];
    size_t started = 0;
    while (started + 1 < worker_count &&
           pthread_create(&threads[started], NULL, run_thread, &team) == 0)
        started++;
    if (started + 1 < worker_count)
        fail_team(&team,
                  &(Error){.message = "cannot start more threads", .hint = "lower osmia.threads."});
    run_worker(&team, 0);
    while (started)
        pthread_join(threads[--started], NULL);
    return !atomic_load(&team.failed);
}
