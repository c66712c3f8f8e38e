// Runs a plan. Scans, filters, projections and small aggregates and sorts run here; the rest goes
// to the engine, which is opened only then.
#pragma once

#include "engine/engine.h"

typedef struct Execution Execution;

typedef enum RowForm {
    ROWS_AS_COLUMNS,
    // One STRING column whose values, end to end, are the rows as the command line prints them.
    // The threads that make the rows also print them.
    ROWS_AS_TEXT,
} RowForm;

// Pulls a query's rows in order. Its threads stop, and its memory goes, when `arena` is released.
Execution *execution_start(const Context *context, Engine *engine, Query *query, RowForm form,
                           Arena *arena, Error *error);
// A batch of no rows is the end. The batch is valid until the next call.
MUST_CHECK bool execution_next(Execution *execution, Batch *batch, Error *error);

// Takes a query's rows on several threads.
typedef struct Sink {
    void *owner;
    // Called when there are rows for one more writer, by one thread at a time. Rows whose order
    // matters all go to writer 0.
    void *(*open_writer)(void *owner, size_t number, Error *error);
    // One thread uses a writer at a time.
    bool (*write)(void *writer, const Batch *batch, Error *error);
} Sink;

// Returns when every row has been written and no thread uses a writer any more.
MUST_CHECK bool execution_drain(const Context *context, Engine *engine, Query *query,
                                const Sink *sink, Error *error);
