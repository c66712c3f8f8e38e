// A source and the steps after it. Workers run it, each over the splits that it claims. A worker
// is not tied to a thread, so a stream can be paused here and carried on by the engine's threads.
#pragma once

#include "execute/source.h"
#include "execute/step.h"

typedef struct Stream Stream;
typedef struct Worker Worker;

typedef struct Stage {
    StepMaker *make;
    const void *recipe;
    IndexList defines;
    bool needs_all_rows; // so the stream has one worker
} Stage;

typedef LIST(Stage) StageList;

Stream *stream_create(Arena *arena, const Context *context, const Query *query, Source *source,
                      StageList stages, IndexList outputs);
// Frees the workers, without waiting for the arena. Nothing may be using them.
void stream_close(Stream *stream);
Source *stream_source(const Stream *stream);
const Context *stream_context(const Stream *stream);

size_t stream_worker_count(const Stream *stream);
Worker *stream_worker(Stream *stream, size_t number);
// Gives the next batch, which may have no rows, and lasts until the next call.
MUST_CHECK bool worker_next(Worker *worker, Batch *batch, Error *error);
bool worker_is_finished(const Worker *worker);
// The split that the last batch came from. It never goes down.
size_t worker_split(const Worker *worker);

typedef enum Verdict {
    VERDICT_GO_ON,
    VERDICT_PAUSE, // this worker
    VERDICT_FAIL,
} Verdict;

typedef struct BatchTaker {
    void *owner;
    // Gets each of a worker's batches, on that worker's thread.
    Verdict (*take)(void *owner, size_t worker_number, const Batch *batch, Error *error);
    // Optional. Told when a worker has failed, so that `take` stops waiting on the others' threads.
    void (*abandon)(void *owner);
} BatchTaker;

// Runs the first `worker_count` workers at once, one of them on this thread, until each has
// finished or paused, or one has failed.
MUST_CHECK bool stream_run(Stream *stream, size_t worker_count, BatchTaker taker, Error *error);
