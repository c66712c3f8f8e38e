#include "execute/cursor.h"

#include "types/text_format.h"

#include <pthread.h>

// The first worker runs alone for this many batches, which is all that a small result takes.
enum {
    BATCHES_BEFORE_THREADS = 4
};

// A batch on its way from a worker. Parcels are used again, since fresh memory is slow.
typedef struct Parcel {
    struct Parcel *next;
    size_t split;
    size_t size_bytes;
    Arena *arena;
    Buffer *text;
    Batch batch;
} Parcel;

typedef struct Lane {
    Parcel *first;
    Parcel *last;
    size_t size_bytes;
    size_t split; // the worker has no more rows from any before it
} Lane;

struct Cursor {
    Stream *stream;
    RowForm form;
    const Zone *zone;
    size_t most_lane_bytes;
    size_t batches_alone;
    Parcel *given;
    pthread_t runner;
    bool is_running;

    pthread_mutex_t lock;    // guards the rest
    pthread_cond_t has_news; // for the reader
    pthread_cond_t has_room; // for the workers
    Arena *parcel_arena;
    Parcel *spare;
    Lane *lanes;
    bool is_stopping;
    bool is_done;
    bool failed;
    Error error;
};

static Parcel *take_spare(Cursor *cursor) {
    pthread_mutex_lock(&cursor->lock);
    Parcel *parcel = cursor->spare;
    Arena *arena = cursor->parcel_arena;
    if (parcel)
        cursor->spare = parcel->next;
    else
        parcel = ARENA_MAKE(arena, Parcel, .arena = arena_create_child(arena),
                            .text = buffer_create(arena));
    pthread_mutex_unlock(&cursor->lock);
    return parcel;
}

static Batch batch_of_text(Arena *arena, Bytes text) {
    Column *column = column_create(arena, type_of(TYPE_STRING), 0);
    while (text.length) {
        Bytes piece = {text.data, min_size(text.length, STRING_MAX_BYTES)};
        column_set_bytes(column, column_extend(column, 1), piece);
        text = bytes_after(text, piece.length);
    }
    return (Batch){column->count, 1, arena_copy(arena, &column, sizeof column)};
}

static Parcel *wrap(Cursor *cursor, const Batch *batch) {
    Parcel *parcel = take_spare(cursor);
    arena_reset(parcel->arena);
    parcel->text->length = 0;
    if (cursor->form == ROWS_AS_TEXT)
        text_append_rows(parcel->text, batch, cursor->zone);
    parcel->batch = cursor->form == ROWS_AS_TEXT
                        ? batch_of_text(parcel->arena, buffer_bytes(parcel->text))
                        : batch_copy(parcel->arena, batch);
    parcel->size_bytes = parcel->text->capacity + max_size(arena_size(parcel->arena), 4096);
    parcel->next = NULL;
    return parcel;
}

static Verdict send_batch(void *owner, size_t number, const Batch *batch, UNUSED Error *error) {
    Cursor *cursor = owner;
    const Worker *worker = stream_worker(cursor->stream, number);
    Parcel *parcel = batch->row_count ? wrap(cursor, batch) : NULL;
    size_t split = worker_is_finished(worker) ? NO_MORE_SPLITS : worker_split(worker);
    Lane *lane = &cursor->lanes[number];
    pthread_mutex_lock(&cursor->lock);
    if ((parcel || split != lane->split) && !lane->first)
        pthread_cond_signal(&cursor->has_news);
    lane->split = split;
    if (parcel) {
        parcel->split = split;
        *(lane->first ? &lane->last->next : &lane->first) = parcel;
        lane->last = parcel;
        lane->size_bytes += parcel->size_bytes;
    }
    while (lane->size_bytes > cursor->most_lane_bytes && !cursor->is_stopping)
        pthread_cond_wait(&cursor->has_room, &cursor->lock);
    bool is_stopping = cursor->is_stopping;
    pthread_mutex_unlock(&cursor->lock);
    return is_stopping ? VERDICT_PAUSE : VERDICT_GO_ON;
}

// Lets go of the workers that wait for room, which a failed one would otherwise leave waiting.
static void stop_workers(void *owner) {
    Cursor *cursor = owner;
    pthread_mutex_lock(&cursor->lock);
    cursor->is_stopping = true;
    pthread_cond_broadcast(&cursor->has_room);
    pthread_mutex_unlock(&cursor->lock);
}

static void *run_workers(void *argument) {
    Cursor *cursor = argument;
    bool succeeded = stream_run(cursor->stream, stream_worker_count(cursor->stream),
                                (BatchTaker){cursor, send_batch, stop_workers}, &cursor->error);
    pthread_mutex_lock(&cursor->lock);
    cursor->failed = !succeeded;
    cursor->is_done = true;
    pthread_cond_signal(&cursor->has_news);
    pthread_mutex_unlock(&cursor->lock);
    return NULL;
}

static void close_cursor(void *argument) {
    Cursor *cursor = argument;
    if (cursor->is_running) {
        Source *source = stream_source(cursor->stream);
        stop_workers(cursor);
        pthread_mutex_lock(&cursor->lock);
        if (!cursor->is_done && source->interrupt)
            source->interrupt(source);
        pthread_mutex_unlock(&cursor->lock);
        pthread_join(cursor->runner, NULL);
    }
    stream_close(cursor->stream);
}

Cursor *cursor_create(Arena *arena, Stream *stream, RowForm form) {
    const Context *context = stream_context(stream);
    size_t lane_count = stream_worker_count(stream);
    Cursor *cursor = ARENA_MAKE(
        arena, Cursor, .stream = stream, .form = form,
        .zone = form == ROWS_AS_TEXT ? zone_find(arena, bytes_of(context->moment.zone_name)) : NULL,
        .most_lane_bytes =
            min_size((size_t)128 << 20, context->memory_limit_bytes / 16) / lane_count,
        .lock = PTHREAD_MUTEX_INITIALIZER, .has_news = PTHREAD_COND_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER, .parcel_arena = arena_create_child(arena),
        .lanes = ARENA_ARRAY(arena, Lane, lane_count));
    arena_on_release(arena, close_cursor, cursor);
    return cursor;
}

// The lane whose rows come next, which may have yet to get them.
static Lane *earliest_lane(const Cursor *cursor) {
    Lane *earliest = NULL;
    size_t earliest_split = NO_MORE_SPLITS;
    for (Lane *lane = cursor->lanes; lane < cursor->lanes + stream_worker_count(cursor->stream);
         lane++) {
        size_t split = lane->first ? lane->first->split : lane->split;
        if (split < earliest_split || (split == earliest_split && lane->first)) {
            earliest = lane;
            earliest_split = split;
        }
    }
    return earliest;
}

static bool receive_batch(Cursor *cursor, Batch *batch, Error *error) {
    pthread_mutex_lock(&cursor->lock);
    Lane *lane = earliest_lane(cursor);
    while (!(lane && lane->first) && !cursor->is_done) {
        pthread_cond_wait(&cursor->has_news, &cursor->lock);
        lane = earliest_lane(cursor);
    }
    bool failed = cursor->failed;
    if (failed)
        *error = cursor->error;
    if (!failed && lane && lane->first) {
        cursor->given = lane->first;
        lane->first = lane->first->next;
        if (lane->size_bytes > cursor->most_lane_bytes)
            pthread_cond_broadcast(&cursor->has_room);
        lane->size_bytes -= cursor->given->size_bytes;
        *batch = cursor->given->batch;
    }
    pthread_mutex_unlock(&cursor->lock);
    return !failed;
}

static void take_back_given(Cursor *cursor) {
    if (!cursor->given)
        return;
    pthread_mutex_lock(&cursor->lock);
    cursor->given->next = cursor->spare;
    cursor->spare = cursor->given;
    cursor->given = NULL;
    pthread_mutex_unlock(&cursor->lock);
}

bool cursor_next(Cursor *cursor, Batch *batch, Error *error) {
    take_back_given(cursor);
    *batch = (Batch){0};
    Worker *first = stream_worker(cursor->stream, 0);
    while (!cursor->is_running) {
        if (worker_is_finished(first))
            return true;
        if (stream_worker_count(cursor->stream) > 1 &&
            cursor->batches_alone++ >= BATCHES_BEFORE_THREADS)
            cursor->is_running = pthread_create(&cursor->runner, NULL, run_workers, cursor) == 0;
        if (cursor->is_running)
            break;
        if (!worker_next(first, batch, error))
            return false;
        if (!batch->row_count)
            continue;
        if (cursor->form == ROWS_AS_COLUMNS)
            return true;
        cursor->given = wrap(cursor, batch);
        *batch = cursor->given->batch;
        return true;
    }
    return context_continues(stream_context(cursor->stream), error) &&
           receive_batch(cursor, batch, error);
}
