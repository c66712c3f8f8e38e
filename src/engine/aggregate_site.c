// osmia_aggregate: any of our aggregates as one of the engine's. What a state points to belongs to
// the run, since the engine does not destroy every state when a query fails.
#include "engine/run.h"
#include "engine/vectors.h"

static const Aggregate *aggregate_of(const Site *site) {
    return site->expression->call->aggregate;
}

static Invocation invocation_of(const Site *site, Bench *bench, size_t row_count) {
    return (Invocation){.call = site->expression->call,
                        .row_count = row_count,
                        .arena = bench->batch_arena,
                        .scratch = &bench->scratch,
                        .scratch_arena = bench->arena};
}

static void bind_site(duckdb_v2_function_bind_info_handle info,
                      duckdb_v2_aggregate_function_bind_info_handle result,
                      duckdb_v2_context_handle context, duckdb_v2_error_info_handle *slot) {
    Site *site = site_of_call(info);
    duckdb_v2_opaque opaque = site_opaque(site);
    duckdb_v2_logical_type_handle type = engine_type(context, site->expression->type);
    if (!duckdb.aggregate_function_bind_set_return_type(result, type, slot))
        duckdb.function_bind_set_bind_data(info, &opaque, slot);
    duckdb.logical_type_destroy(&type);
}

static void give_size(duckdb_v2_aggregate_function_size_info_handle info,
                      duckdb_v2_error_info_handle *slot) {
    void *site = NULL;
    duckdb.aggregate_function_size_get_bind_data(info, &site, NULL);
    duckdb.aggregate_function_size_set_state_size(info, aggregate_state_stride(aggregate_of(site)),
                                                  slot);
}

static void initialize(duckdb_v2_aggregate_function_init_info_handle info,
                       UNUSED duckdb_v2_error_info_handle *slot) {
    void *site = NULL;
    idx_t count = 0;
    void **states = NULL;
    duckdb.aggregate_function_init_get_bind_data(info, &site, NULL);
    duckdb.aggregate_function_init_get_state_count(info, &count, NULL);
    duckdb.aggregate_function_init_get_states(info, &states, NULL);
    for (size_t i = 0; i < count; i++)
        memset(states[i], 0, aggregate_of(site)->state_size);
}

static bool update_states(const Site *site, Bench *bench,
                          duckdb_v2_aggregate_function_update_info_handle info, Error *error) {
    idx_t row_count = 0;
    void **states = NULL;
    duckdb.aggregate_function_update_get_row_count(info, &row_count, NULL);
    duckdb.aggregate_function_update_get_states(info, &states, NULL);
    Invocation invocation = invocation_of(site, bench, row_count);
    ExpressionList operands = site->expression->operands;
    const Column **arguments = ARENA_ARRAY(invocation.arena, const Column *, operands.count);
    for (size_t i = 0; i < operands.count; i++) {
        duckdb_v2_vector_handle vector = NULL;
        duckdb.aggregate_function_update_get_arg(info, i + 1, &vector, NULL);
        arguments[i] =
            vector_read(invocation.arena, vector, operands.items[i]->type, row_count, error);
        if (!arguments[i])
            return false;
    }
    invocation.arguments = arguments;
    return !row_count || aggregate_of(site)->update(&invocation, states, error);
}

static void update(duckdb_v2_aggregate_function_update_info_handle info,
                   duckdb_v2_error_info_handle *slot) {
    void *site = NULL;
    duckdb.aggregate_function_update_get_bind_data(info, &site, NULL);
    Bench *bench = site_borrow(site);
    Error error;
    if (!update_states(site, bench, info, &error))
        site_fail(site, &error, slot);
    site_return(site, bench);
}

static void combine(duckdb_v2_aggregate_function_combine_info_handle info,
                    UNUSED duckdb_v2_error_info_handle *slot) {
    void *site = NULL;
    idx_t count = 0;
    void **sources = NULL;
    void **targets = NULL;
    duckdb.aggregate_function_combine_get_bind_data(info, &site, NULL);
    duckdb.aggregate_function_combine_get_state_count(info, &count, NULL);
    duckdb.aggregate_function_combine_get_sources(info, &sources, NULL);
    duckdb.aggregate_function_combine_get_targets(info, &targets, NULL);
    Bench *bench = site_borrow(site);
    Invocation invocation = invocation_of(site, bench, count);
    aggregate_of(site)->combine(&invocation, sources, targets);
    site_return(site, bench);
}

static bool finish_states(const Site *site, Bench *bench,
                          duckdb_v2_aggregate_function_finalize_info_handle info, Error *error) {
    idx_t count = 0;
    idx_t first_row = 0;
    void **states = NULL;
    duckdb_v2_vector_handle vector = NULL;
    duckdb.aggregate_function_finalize_get_state_count(info, &count, NULL);
    duckdb.aggregate_function_finalize_get_result_offset(info, &first_row, NULL);
    duckdb.aggregate_function_finalize_get_states(info, &states, NULL);
    duckdb.aggregate_function_finalize_get_result(info, &vector, NULL);
    Invocation invocation = invocation_of(site, bench, count);
    Column *result = column_create(invocation.arena, site->expression->type, count);
    return aggregate_of(site)->finish(&invocation, states, result, error) &&
           vector_write(invocation.arena, vector, first_row, result, error);
}

static void finish(duckdb_v2_aggregate_function_finalize_info_handle info,
                   duckdb_v2_error_info_handle *slot) {
    void *site = NULL;
    duckdb.aggregate_function_finalize_get_bind_data(info, &site, NULL);
    Bench *bench = site_borrow(site);
    Error error;
    if (!finish_states(site, bench, info, &error))
        site_fail(site, &error, slot);
    site_return(site, bench);
}

bool register_aggregate(duckdb_v2_connection_handle connection, EngineRun **current) {
    duckdb_v2_factory_handle factory;
    duckdb_v2_aggregate_function_handle function = NULL;
    duckdb_v2_function_signature_handle signature;
    bool failed =
        duckdb.connection_get_factory(connection, &factory, NULL) ||
        duckdb.aggregate_function_create(factory, &function, NULL) ||
        duckdb.aggregate_function_set_name(function, DUCKDB_TEXT("osmia_aggregate"), NULL) ||
        duckdb.aggregate_function_get_signature(function, &signature, NULL) ||
        !site_declare(factory, signature, false) ||
        duckdb.aggregate_function_set_user_data(function, &(duckdb_v2_opaque){.ptr = current},
                                                NULL) ||
        duckdb.aggregate_function_set_property(function, DUCKDB_V2_FUNCTION_PROPERTY_NULL_HANDLING,
                                               DUCKDB_V2_FUNCTION_PROPERTY_NULL_HANDLING_SPECIAL,
                                               NULL) ||
        duckdb.aggregate_function_set_bind_callback(function, bind_site, NULL) ||
        duckdb.aggregate_function_set_size_callback(function, give_size, NULL) ||
        duckdb.aggregate_function_set_init_callback(function, initialize, NULL) ||
        duckdb.aggregate_function_set_update_callback(function, update, NULL) ||
        duckdb.aggregate_function_set_combine_callback(function, combine, NULL) ||
        duckdb.aggregate_function_set_finalize_callback(function, finish, NULL) ||
        duckdb.connection_register_aggregate_function(connection, function, NULL);
    duckdb.aggregate_function_destroy(&function);
    return !failed;
}
