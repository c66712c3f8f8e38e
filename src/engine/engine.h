// The embedded engine, DuckDB, which joins, groups, sorts and spills. It gives values no meaning:
// it sees integers, reals, bytes, lists and structs, and calls back for every function.
#pragma once

#include "algebra/plan.h"

typedef struct Engine Engine;
typedef struct EngineRun EngineRun;

// Making one costs nothing: the library is loaded when a statement first needs it.
Engine *engine_create(void);
void engine_destroy(Engine *engine);
// Ends the running query soon. Any thread may call it, but not a signal handler.
void engine_interrupt(Engine *engine);
// Starts to open the engine on another thread.
void engine_warm(Engine *engine, const Context *context);

// The rows of a part of the plan that runs outside the engine, with a column for each of its
// outputs.
typedef struct EngineInput {
    void *owner;
    size_t most_threads;
    uint64_t estimated_rows;
    // Several threads call it, each with a cursor of its own that starts as NULL. No rows end that
    // thread's share. The batch must last until the cursor's next call.
    bool (*next)(void *owner, void **cursor, Batch *batch, Error *error);
} EngineInput;

typedef struct EngineQuery {
    const Context *context;
    const Query *query;
    const Plan *root;
    void *owner;
    bool (*is_input)(void *owner, const Plan *plan); // else the engine is to run the node
    EngineInput (*open_input)(void *owner, const Plan *plan);
} EngineQuery;

// An engine has one run at a time. It ends when the arena is released.
EngineRun *engine_run(Engine *engine, const EngineQuery *query, Arena *arena, Error *error);
// The next rows, in the root's order, with a column for each of its outputs. They last until
// `arena` is released. No rows are the end. One thread calls it at a time.
MUST_CHECK bool engine_next(EngineRun *run, Arena *arena, Batch *batch, Error *error);
