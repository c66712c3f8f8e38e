// osmia_input: the rows of a part of the plan that runs outside the engine, as one of its tables.
#include "engine/run.h"
#include "engine/vectors.h"

#include <stdio.h>

// One of the engine's readers of the input.
typedef struct Share {
    Arena *arena;
    Arena *batch_arena;
    void *cursor;
    Batch waiting; // did not fit in the last chunk
    bool is_finished;
} Share;

static void add_column(duckdb_v2_table_function_bind_info_handle result,
                       duckdb_v2_context_handle context, const char *name, const Type *type,
                       duckdb_v2_error_info_handle *slot) {
    duckdb_v2_logical_type_handle logical = engine_type(context, type);
    duckdb.table_function_bind_add_result_column(result, DUCKDB_TEXT(name), logical, slot);
    duckdb.logical_type_destroy(&logical);
}

static void bind_site(duckdb_v2_function_bind_info_handle info,
                      duckdb_v2_table_function_bind_info_handle result,
                      duckdb_v2_context_handle context, duckdb_v2_error_info_handle *slot) {
    Site *site = site_of_call(info);
    duckdb_v2_opaque opaque = site_opaque(site);
    duckdb.function_bind_set_bind_data(info, &opaque, NULL);
    duckdb.table_function_bind_set_cardinality(result, site->input.estimated_rows, false, NULL);
    // Otherwise the engine would read it on one thread.
    if (site->input.most_threads > 1)
        duckdb.table_function_bind_set_order_preservation(
            result, DUCKDB_V2_ORDER_PRESERVATION_NO_ORDER, NULL);
    for (size_t i = 0; i < site->columns.count; i++) {
        char name[32];
        snprintf(name, sizeof name, "c%zu", site->columns.items[i]);
        add_column(result, context, name, site->types.items[i], slot);
    }
    if (!site->columns.count)
        add_column(result, context, "nothing", type_of(TYPE_BOOLEAN), slot);
}

static void start(duckdb_v2_table_function_init_global_info_handle info,
                  UNUSED duckdb_v2_context_handle context, duckdb_v2_error_info_handle *slot) {
    void *data = NULL;
    duckdb.table_function_init_global_get_bind_data(info, &data, NULL);
    Site *site = data;
    duckdb.table_function_init_global_set_max_threads(info, site->input.most_threads, NULL);
    // A second reading would find no rows. The optimizers that could ask for one are off.
    if (atomic_exchange(&site->has_started, true))
        site_fail(site, &(Error){.message = "internal error: the engine reads an input twice"},
                  slot);
}

static void destroy_share(void *share) {
    arena_destroy(((Share *)share)->arena);
}

static void start_share(duckdb_v2_table_function_init_local_info_handle info,
                        UNUSED duckdb_v2_context_handle context,
                        duckdb_v2_error_info_handle *slot) {
    Arena *arena = arena_create();
    Share *share =
        ARENA_MAKE(arena, Share, .arena = arena, .batch_arena = arena_create_child(arena));
    duckdb.table_function_init_local_set_local_state(
        info, &(duckdb_v2_opaque){.ptr = share, .destroy = destroy_share}, slot);
}

static bool add_batch(Share *share, duckdb_v2_data_chunk_handle chunk, size_t first_row,
                      Error *error) {
    const Batch *batch = &share->waiting;
    arena_reset(share->batch_arena);
    for (size_t i = 0; i < max_size(batch->column_count, 1); i++) {
        duckdb_v2_vector_handle vector = NULL;
        duckdb.data_chunk_get_vector(chunk, i, &vector, NULL);
        duckdb.vector_set_size(vector, first_row + batch->row_count, NULL);
        const Column *column =
            batch->column_count
                ? batch->columns[i]
                : column_of_nulls(share->batch_arena, type_of(TYPE_BOOLEAN), batch->row_count);
        if (!vector_write(share->batch_arena, vector, first_row, column, error))
            return false;
    }
    return true;
}

// A filter leaves small batches, and the engine is quicker with full ones.
static bool fill_chunk(const EngineInput *input, Share *share, duckdb_v2_data_chunk_handle chunk,
                       Error *error) {
    for (size_t filled = 0; filled <= BATCH_ROWS / 2 && !share->is_finished;) {
        if (!share->waiting.row_count &&
            !input->next(input->owner, &share->cursor, &share->waiting, error))
            return false;
        share->is_finished = !share->waiting.row_count;
        if (share->is_finished || filled + share->waiting.row_count > BATCH_ROWS)
            break;
        if (!add_batch(share, chunk, filled, error))
            return false;
        filled += share->waiting.row_count;
        share->waiting.row_count = 0;
    }
    return true;
}

static void execute(duckdb_v2_table_function_exec_info_handle info,
                    UNUSED duckdb_v2_context_handle context, duckdb_v2_error_info_handle *slot) {
    void *site = NULL;
    void *share = NULL;
    duckdb_v2_data_chunk_handle chunk = NULL;
    duckdb.table_function_exec_get_bind_data(info, &site, NULL);
    duckdb.table_function_exec_get_local_state(info, &share, NULL);
    duckdb.table_function_exec_get_output_chunk(info, &chunk, NULL);
    Error error;
    if (!fill_chunk(&((Site *)site)->input, share, chunk, &error))
        site_fail(site, &error, slot);
}

bool register_input(duckdb_v2_connection_handle connection, EngineRun **current) {
    duckdb_v2_factory_handle factory;
    duckdb_v2_table_function_handle function = NULL;
    duckdb_v2_function_signature_handle signature;
    bool failed =
        duckdb.connection_get_factory(connection, &factory, NULL) ||
        duckdb.table_function_create(factory, &function, NULL) ||
        duckdb.table_function_set_name(function, DUCKDB_TEXT("osmia_input"), NULL) ||
        duckdb.table_function_get_signature(function, &signature, NULL) ||
        !site_declare(factory, signature, true) ||
        duckdb.table_function_set_user_data(function, &(duckdb_v2_opaque){.ptr = current}, NULL) ||
        duckdb.table_function_set_bind_callback(function, bind_site, NULL) ||
        duckdb.table_function_set_init_global_callback(function, start, NULL) ||
        duckdb.table_function_set_init_local_callback(function, start_share, NULL) ||
        duckdb.table_function_set_exec_callback(function, execute, NULL) ||
        duckdb.connection_register_table_function(connection, function, NULL);
    duckdb.table_function_destroy(&function);
    return !failed;
}
