#include "engine/run.h"

#include "base/memory.h"
#include "engine/vectors.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    OPTION_BYTES = 32
};

typedef struct Limits {
    char threads[OPTION_BYTES];
    char memory[OPTION_BYTES];
} Limits;

struct Engine {
    pthread_t opener;
    bool is_opening;        // the opener has yet to be joined
    atomic_bool is_settled; // the opener is done with the fields below
    Limits limits;
    char *scratch_folder;
    Error open_error;
    duckdb_v2_environment_handle environment;
    duckdb_v2_instance_handle instance;
    duckdb_v2_connection_handle connection;
    EngineRun *run;
};

Engine *engine_create(void) {
    return memset(memory_allocate(sizeof(Engine)), 0, sizeof(Engine));
}

static void finish_opening(Engine *engine) {
    if (engine->is_opening)
        pthread_join(engine->opener, NULL);
    engine->is_opening = false;
}

void engine_destroy(Engine *engine) {
    finish_opening(engine);
    if (engine->environment) {
        duckdb.connection_destroy(&engine->connection);
        duckdb.instance_destroy(&engine->instance);
        duckdb.environment_destroy(&engine->environment);
    }
    free(engine->scratch_folder);
    free(engine);
}

void engine_interrupt(Engine *engine) {
    if (atomic_load(&engine->is_settled) && engine->connection)
        duckdb.connection_interrupt(engine->connection, NULL);
}

// Says what went wrong in our terms, and destroys the engine's report.
static bool translate_failure(duckdb_v2_error_info_handle *failure, Error *error) {
    DUCKDB_V2_ERROR code = DUCKDB_V2_ERROR_API;
    duckdb_v2_str text = duckdb_text("no cause was given");
    duckdb.error_info_get_code(*failure, &code);
    duckdb.error_info_get_raw_text(*failure, &text);
    Bytes line;
    bytes_next_part(&(Bytes){text.ptr, text.len}, '\n', &line);
    if (code == DUCKDB_V2_ERROR_RUNTIME_INTERRUPT) {
        error_set(error, "the statement was cancelled");
    } else if (code == DUCKDB_V2_ERROR_RESOURCE_OUT_OF_MEMORY) {
        error_set(error, "the query needs more memory, or more room to spill, than it has");
        error_hint(error, "raise osmia.memory.limit, lower osmia.threads, or free some disk.");
    } else if (bytes_start_with(line, bytes_of("More than one row"))) {
        error_set(error, "a subquery that stands for a value gave more than one row");
    } else {
        error_set(error,
                  code / 1000 == 1 ? "cannot spill to disk: %.*s" : "cannot run this query: %.*s",
                  BYTES_FORMAT(line));
    }
    duckdb.error_info_destroy(failure);
    return false;
}

static bool open_instance(Engine *engine, Error *error) {
    const char *const options[][2] = {
        {"threads", engine->limits.threads},
        {"memory_limit", engine->limits.memory},
        {"temp_directory", engine->scratch_folder},
        {"async_threads", "0"},
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        {"disable_database_invalidation", "true"},
        {"max_expression_depth", "100000"},
        // These may read an input twice, or look for equal inputs, which ours never are.
        {"disabled_optimizers", "window_self_join,late_materialization,common_subplan"},
    };
    duckdb_v2_str names[COUNT_OF(options)];
    duckdb_v2_str values[COUNT_OF(options)];
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        names[i] = duckdb_text(options[i][0]);
        values[i] = duckdb_text(options[i][1]);
    }
    duckdb_v2_error_info_handle failure = NULL;
    bool failed =
        duckdb.environment_create(&engine->environment, &failure) ||
        duckdb.instance_create_with_options(engine->environment, names, values, COUNT_OF(options),
                                            &engine->instance, &failure) ||
        duckdb.instance_attach(engine->instance, NULL, DUCKDB_TEXT(":memory:"), NULL, true,
                               &failure) ||
        duckdb.connection_create(engine->instance, &engine->connection, &failure);
    return !failed || translate_failure(&failure, error);
}

static void *open_engine(void *argument) {
    Engine *engine = argument;
    Error *error = &engine->open_error;
    bool is_open = duckdb_load(error) && open_instance(engine, error);
    if (is_open && !(register_evaluate(engine->connection, &engine->run) &&
                     register_aggregate(engine->connection, &engine->run) &&
                     register_input(engine->connection, &engine->run)))
        error_set(error, "libduckdb.so refused Osmia's functions: it is not version 2.0");
    atomic_store(&engine->is_settled, true);
    return NULL;
}

static Limits limits_of(const Context *context) {
    Limits limits = {0};
    snprintf(limits.threads, OPTION_BYTES, "%zu", context->thread_count);
    // The rest is for what runs outside the engine.
    snprintf(limits.memory, OPTION_BYTES, "%zuB", context->memory_limit_bytes / 4 * 3);
    return limits;
}

void engine_warm(Engine *engine, const Context *context) {
    if (engine->scratch_folder)
        return;
    engine->limits = limits_of(context);
    size_t size = strlen(context->scratch_folder) + 1;
    engine->scratch_folder = memcpy(memory_allocate(size), context->scratch_folder, size);
    engine->is_opening = pthread_create(&engine->opener, NULL, open_engine, engine) == 0;
    if (!engine->is_opening)
        open_engine(engine);
}

static bool apply_limits(Engine *engine, Limits limits, Error *error) {
    if (memcmp(&limits, &engine->limits, sizeof limits) == 0)
        return true;
    duckdb_v2_config_handle config;
    duckdb_v2_error_info_handle failure = NULL;
    if (duckdb.connection_get_config(engine->connection, &config, &failure) ||
        duckdb.config_set_option_text(config, DUCKDB_TEXT("threads"), DUCKDB_TEXT(limits.threads),
                                      DUCKDB_V2_SETTING_SCOPE_GLOBAL, &failure) ||
        duckdb.config_set_option_text(config, DUCKDB_TEXT("memory_limit"),
                                      DUCKDB_TEXT(limits.memory), DUCKDB_V2_SETTING_SCOPE_GLOBAL,
                                      &failure))
        return translate_failure(&failure, error);
    engine->limits = limits;
    return true;
}

static bool report_failure(EngineRun *run, duckdb_v2_error_info_handle *failure, Error *error) {
    translate_failure(failure, error);
    pthread_mutex_lock(&run->lock);
    if (run->failed)
        *error = run->error;
    pthread_mutex_unlock(&run->lock);
    return false;
}

static bool execute_sql(Engine *engine, const char *sql, Error *error) {
    duckdb_v2_error_info_handle failure = NULL;
    duckdb_v2_statement_iterator_handle statements = NULL;
    duckdb_v2_sql_statement_handle statement = NULL;
    bool failed = duckdb.parse_sql(engine->connection, sql, &statements, &failure) ||
                  duckdb.statement_iterator_next(statements, &statement, &failure) ||
                  duckdb.statement_execute(engine->connection, statement, NULL, NULL, 0,
                                           &engine->run->result, &failure);
    duckdb.sql_statement_destroy(&statement);
    duckdb.statement_iterator_destroy(&statements);
    return !failed || report_failure(engine->run, &failure, error);
}

static void end_run(void *run) {
    duckdb.result_destroy(&((EngineRun *)run)->result);
}

EngineRun *engine_run(Engine *engine, const EngineQuery *query, Arena *arena, Error *error) {
    engine_warm(engine, query->context);
    EngineRun *run =
        ARENA_MAKE(arena, EngineRun, .query = *query, .arena = arena,
                   .lock = PTHREAD_MUTEX_INITIALIZER, .bench_arena = arena_create_child(arena));
    const char *sql = lower_query(run);
    finish_opening(engine);
    *error = engine->open_error;
    if (error->message[0] || !context_continues(query->context, error) ||
        !apply_limits(engine, limits_of(query->context), error))
        return NULL;
    // Added after the inputs, so that the engine's threads have stopped when those are released.
    arena_on_release(arena, end_run, run);
    engine->run = run;
    return execute_sql(engine, sql, error) ? run : NULL;
}

static void destroy_chunk(void *chunk) {
    duckdb_v2_data_chunk_handle handle = chunk;
    duckdb.data_chunk_destroy(&handle);
}

bool engine_next(EngineRun *run, Arena *arena, Batch *batch, Error *error) {
    const ColumnSet *outputs = &run->query.root->outputs;
    duckdb_v2_data_chunk_handle chunk = NULL;
    idx_t row_count = 0;
    *batch = (Batch){0};
    while (!row_count) {
        duckdb_v2_error_info_handle failure = NULL;
        if (duckdb.result_fetch_chunk(run->result, &chunk, &failure))
            return report_failure(run, &failure, error);
        if (!chunk)
            return true;
        arena_on_release(arena, destroy_chunk, chunk);
        duckdb.data_chunk_get_size(chunk, &row_count, NULL);
    }
    *batch = (Batch){row_count, outputs->count, ARENA_ARRAY(arena, const Column *, outputs->count)};
    for (size_t i = 0; i < outputs->count; i++) {
        duckdb_v2_vector_handle vector = NULL;
        duckdb.data_chunk_get_vector(chunk, i, &vector, NULL);
        batch->columns[i] =
            vector_read(arena, vector, query_column_type(run->query.query, outputs->items[i]),
                        row_count, error);
        if (!batch->columns[i])
            return false;
    }
    return true;
}
