// osmia_evaluate: a whole expression as one of the engine's scalar functions.
#include "engine/run.h"
#include "engine/vectors.h"

static void resolve_type(duckdb_v2_function_bind_info_handle info,
                         duckdb_v2_scalar_function_resolve_types_info_handle result,
                         duckdb_v2_context_handle context, duckdb_v2_error_info_handle *slot) {
    duckdb_v2_logical_type_handle type = engine_type(context, site_of_call(info)->expression->type);
    duckdb.scalar_function_resolve_types_set_return_type(result, type, slot);
    duckdb.logical_type_destroy(&type);
}

static void bind_site(duckdb_v2_function_bind_info_handle info,
                      duckdb_v2_scalar_function_bind_info_handle result,
                      UNUSED duckdb_v2_context_handle context, duckdb_v2_error_info_handle *slot) {
    duckdb_v2_opaque site = site_opaque(site_of_call(info));
    duckdb.scalar_function_bind_set_bind_data(result, &site, slot);
}

static bool evaluate_site(const Site *site, Bench *bench,
                          duckdb_v2_scalar_function_exec_info_handle info, Error *error) {
    idx_t row_count = 0;
    duckdb_v2_vector_handle vector = NULL;
    duckdb.scalar_function_exec_get_row_count(info, &row_count, NULL);
    if (!row_count)
        return true;
    Rows *rows = rows_create(bench->batch_arena, site->types.count, row_count);
    for (size_t i = 0; i < site->types.count; i++) {
        duckdb.scalar_function_exec_get_arg(info, i + 1, &vector, NULL);
        rows->columns[i] = vector_read(rows->arena, vector, site->types.items[i], row_count, error);
        if (!rows->columns[i])
            return false;
    }
    if (!bench->evaluator)
        bench->evaluator = evaluator_create(bench->arena, site->expression, &site->columns);
    const Column *result = evaluate(bench->evaluator, rows, error);
    duckdb.scalar_function_exec_get_result(info, &vector, NULL);
    return result && vector_write(rows->arena, vector, 0, result, error);
}

static void execute(duckdb_v2_scalar_function_exec_info_handle info,
                    UNUSED duckdb_v2_context_handle context, duckdb_v2_error_info_handle *slot) {
    void *site = NULL;
    duckdb.scalar_function_exec_get_bind_data(info, &site, NULL);
    Bench *bench = site_borrow(site);
    Error error;
    if (!evaluate_site(site, bench, info, &error))
        site_fail(site, &error, slot);
    site_return(site, bench);
}

static bool register_named(duckdb_v2_connection_handle connection, EngineRun **current,
                           const char *name, DUCKDB_V2_FUNCTION_PROPERTY_VALUE stability) {
    duckdb_v2_factory_handle factory;
    duckdb_v2_scalar_function_handle function = NULL;
    duckdb_v2_function_signature_handle signature;
    bool failed =
        duckdb.connection_get_factory(connection, &factory, NULL) ||
        duckdb.scalar_function_create(factory, &function, NULL) ||
        duckdb.scalar_function_set_name(function, DUCKDB_TEXT(name), NULL) ||
        duckdb.scalar_function_get_signature(function, &signature, NULL) ||
        !site_declare(factory, signature, false) ||
        duckdb.scalar_function_set_user_data(function, &(duckdb_v2_opaque){.ptr = current}, NULL) ||
        duckdb.scalar_function_set_property(function, DUCKDB_V2_FUNCTION_PROPERTY_STABILITY,
                                            stability, NULL) ||
        duckdb.scalar_function_set_property(function, DUCKDB_V2_FUNCTION_PROPERTY_NULL_HANDLING,
                                            DUCKDB_V2_FUNCTION_PROPERTY_NULL_HANDLING_SPECIAL,
                                            NULL) ||
        duckdb.scalar_function_set_resolve_types_callback(function, resolve_type, NULL) ||
        duckdb.scalar_function_set_bind_callback(function, bind_site, NULL) ||
        duckdb.scalar_function_set_exec_callback(function, execute, NULL) ||
        duckdb.connection_register_scalar_function(connection, function, NULL);
    duckdb.scalar_function_destroy(&function);
    return !failed;
}

bool register_evaluate(duckdb_v2_connection_handle connection, EngineRun **current) {
    return register_named(connection, current, "osmia_evaluate",
                          DUCKDB_V2_FUNCTION_PROPERTY_STABILITY_CONSISTENT) &&
           register_named(connection, current, "osmia_evaluate_volatile",
                          DUCKDB_V2_FUNCTION_PROPERTY_STABILITY_VOLATILE);
}
