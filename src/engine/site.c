#include "engine/run.h"

static bool add_parameter(duckdb_v2_factory_handle factory,
                          duckdb_v2_function_signature_handle signature, const char *name,
                          DUCKDB_V2_LOGICAL_TYPE_ID id, DUCKDB_V2_FUNCTION_PARAMETER_KIND kind) {
    duckdb_v2_logical_type_handle type = NULL;
    bool failed = duckdb.factory_create_type_from_id(factory, id, NULL, NULL, 0, &type, NULL) ||
                  duckdb.function_signature_add_parameter(signature, DUCKDB_TEXT(name), type, NULL,
                                                          kind, NULL);
    // The true result type is set when a call is bound.
    if (!failed && id == DUCKDB_V2_LOGICAL_TYPE_ID_ANY)
        failed = duckdb.function_signature_set_return_type(signature, type, NULL);
    duckdb.logical_type_destroy(&type);
    return !failed;
}

bool site_declare(duckdb_v2_factory_handle factory, duckdb_v2_function_signature_handle signature,
                  bool is_table) {
    return add_parameter(factory, signature, "site", DUCKDB_V2_LOGICAL_TYPE_ID_INTEGER,
                         DUCKDB_V2_FUNCTION_PARAMETER_KIND_POSITIONAL_ONLY) &&
           (is_table ||
            add_parameter(factory, signature, "arguments", DUCKDB_V2_LOGICAL_TYPE_ID_ANY,
                          DUCKDB_V2_FUNCTION_PARAMETER_KIND_POSITIONAL_VARIADIC));
}

Site *site_of_call(duckdb_v2_function_bind_info_handle info) {
    void *current = NULL;
    duckdb_v2_value_handle value = NULL;
    int32_t number = 0;
    duckdb.function_bind_get_user_data(info, &current, NULL);
    duckdb.function_bind_get_arg_value(info, 0, &value, NULL);
    duckdb.value_get_int(value, &number, NULL);
    duckdb.value_destroy(&value);
    return (*(EngineRun **)current)->sites.items[number];
}

static bool is_same_site(void *left, void *right) {
    return left == right;
}

duckdb_v2_opaque site_opaque(Site *site) {
    return (duckdb_v2_opaque){.ptr = site, .equals = is_same_site};
}

Bench *site_borrow(Site *site) {
    pthread_mutex_lock(&site->run->lock);
    Bench *bench = site->idle_benches;
    if (bench) {
        site->idle_benches = bench->next;
    } else {
        Arena *arena = arena_create_child(site->run->bench_arena);
        bench = ARENA_MAKE(arena, Bench, .arena = arena, .batch_arena = arena_create_child(arena));
    }
    pthread_mutex_unlock(&site->run->lock);
    return bench;
}

void site_return(Site *site, Bench *bench) {
    arena_reset(bench->batch_arena);
    pthread_mutex_lock(&site->run->lock);
    bench->next = site->idle_benches;
    site->idle_benches = bench;
    pthread_mutex_unlock(&site->run->lock);
}

void site_fail(Site *site, const Error *error, duckdb_v2_error_info_handle *slot) {
    EngineRun *run = site->run;
    pthread_mutex_lock(&run->lock);
    if (!run->failed)
        run->error = *error;
    run->failed = true;
    pthread_mutex_unlock(&run->lock);
    duckdb.error_info_set_code(*slot, DUCKDB_V2_ERROR_IO_GENERAL);
    duckdb.error_info_set_text(*slot, DUCKDB_TEXT("a callback failed"));
}
