// What the engine's files share about a running query.
#pragma once

#include "engine/duckdb_api.h"
#include "engine/engine.h"
#include "expression/evaluate.h"

#include <pthread.h>

// What one thread needs to run a site. The engine moves work between threads, so a callback
// borrows a bench for each call.
typedef struct Bench {
    struct Bench *next;
    Arena *arena; // as long as the run
    Arena *batch_arena;
    Evaluator *evaluator;
    void *scratch;
} Bench;

// A place in the SQL that calls back: osmia_evaluate, osmia_aggregate or osmia_input, whose first
// argument is the site's number.
typedef struct Site {
    EngineRun *run;
    const Expression *expression;
    ColumnSet columns;        // the other arguments, or an input's columns
    LIST(const Type *) types; // of those
    EngineInput input;
    atomic_bool has_started;
    Bench *idle_benches; // under the run's lock
} Site;

struct EngineRun {
    EngineQuery query;
    Arena *arena;
    LIST(Site *) sites;
    duckdb_v2_result_handle result;

    pthread_mutex_t lock; // guards the rest
    Arena *bench_arena;
    bool failed;
    Error error; // the first that a callback met
};

// The SQL for the run's plan. It holds no name or value of the user's. Adds the run's sites.
const char *lower_query(EngineRun *run);

// Registers the functions that sites call. `current` is where they find the run.
MUST_CHECK bool register_evaluate(duckdb_v2_connection_handle connection, EngineRun **current);
MUST_CHECK bool register_aggregate(duckdb_v2_connection_handle connection, EngineRun **current);
MUST_CHECK bool register_input(duckdb_v2_connection_handle connection, EngineRun **current);

// site.c

// Gives a function its parameters: a site's number and, unless it is a table, any others.
MUST_CHECK bool site_declare(duckdb_v2_factory_handle factory,
                             duckdb_v2_function_signature_handle signature, bool is_table);
// The site that a call being bound names.
Site *site_of_call(duckdb_v2_function_bind_info_handle info);
// Two calls are the same to the engine if they have the same site.
duckdb_v2_opaque site_opaque(Site *site);
Bench *site_borrow(Site *site);
void site_return(Site *site, Bench *bench);
// Keeps the error for the user, and makes the engine stop.
void site_fail(Site *site, const Error *error, duckdb_v2_error_info_handle *slot);
