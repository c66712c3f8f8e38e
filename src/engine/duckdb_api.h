// DuckDB's C interface, loaded when it is first needed: linking it would cost every start 9 ms.
#pragma once

#include "base/error.h"

// Version 2.0.0 marks all of this interface as unstable, which is why the version is pinned.
#define DUCKDB_V2_API_ALLOW_UNSTABLE 1
#include <duckdb_v2.h>

// clang-format off
#define DUCKDB_FUNCTIONS(X) \
    X(environment_create) \
    X(environment_destroy) \
    X(instance_create_with_options) \
    X(instance_destroy) \
    X(instance_attach) \
    X(connection_create) \
    X(connection_destroy) \
    X(connection_interrupt) \
    X(connection_get_factory) \
    X(connection_get_config) \
    X(config_set_option_text) \
    X(context_get_factory) \
    X(error_info_get_code) \
    X(error_info_get_raw_text) \
    X(error_info_set_code) \
    X(error_info_set_text) \
    X(error_info_destroy) \
    X(parse_sql) \
    X(statement_iterator_next) \
    X(statement_iterator_destroy) \
    X(sql_statement_destroy) \
    X(statement_execute) \
    X(result_fetch_chunk) \
    X(result_destroy) \
    X(data_chunk_get_size) \
    X(data_chunk_get_vector) \
    X(data_chunk_destroy) \
    X(vector_flatten) \
    X(vector_get_view) \
    X(vector_get_size) \
    X(vector_set_size) \
    X(vector_get_child) \
    X(vector_get_data_mutable) \
    X(vector_flat_get_validity_mutable) \
    X(vector_get_arena) \
    X(arena_allocate) \
    X(factory_create_type_from_id) \
    X(factory_create_type_from_text) \
    X(logical_type_destroy) \
    X(value_get_int) \
    X(value_destroy) \
    X(function_signature_add_parameter) \
    X(function_signature_set_return_type) \
    X(function_bind_get_user_data) \
    X(function_bind_get_arg_value) \
    X(function_bind_set_bind_data) \
    X(scalar_function_create) \
    X(scalar_function_destroy) \
    X(scalar_function_set_name) \
    X(scalar_function_get_signature) \
    X(scalar_function_set_user_data) \
    X(scalar_function_set_property) \
    X(scalar_function_set_resolve_types_callback) \
    X(scalar_function_set_bind_callback) \
    X(scalar_function_set_exec_callback) \
    X(scalar_function_resolve_types_set_return_type) \
    X(scalar_function_bind_set_bind_data) \
    X(scalar_function_exec_get_bind_data) \
    X(scalar_function_exec_get_row_count) \
    X(scalar_function_exec_get_arg) \
    X(scalar_function_exec_get_result) \
    X(connection_register_scalar_function) \
    X(aggregate_function_create) \
    X(aggregate_function_destroy) \
    X(aggregate_function_set_name) \
    X(aggregate_function_get_signature) \
    X(aggregate_function_set_user_data) \
    X(aggregate_function_set_property) \
    X(aggregate_function_set_bind_callback) \
    X(aggregate_function_set_size_callback) \
    X(aggregate_function_set_init_callback) \
    X(aggregate_function_set_update_callback) \
    X(aggregate_function_set_combine_callback) \
    X(aggregate_function_set_finalize_callback) \
    X(aggregate_function_bind_set_return_type) \
    X(aggregate_function_size_get_bind_data) \
    X(aggregate_function_size_set_state_size) \
    X(aggregate_function_init_get_bind_data) \
    X(aggregate_function_init_get_state_count) \
    X(aggregate_function_init_get_states) \
    X(aggregate_function_update_get_bind_data) \
    X(aggregate_function_update_get_row_count) \
    X(aggregate_function_update_get_arg) \
    X(aggregate_function_update_get_states) \
    X(aggregate_function_combine_get_bind_data) \
    X(aggregate_function_combine_get_state_count) \
    X(aggregate_function_combine_get_sources) \
    X(aggregate_function_combine_get_targets) \
    X(aggregate_function_finalize_get_bind_data) \
    X(aggregate_function_finalize_get_state_count) \
    X(aggregate_function_finalize_get_states) \
    X(aggregate_function_finalize_get_result) \
    X(aggregate_function_finalize_get_result_offset) \
    X(connection_register_aggregate_function) \
    X(table_function_create) \
    X(table_function_destroy) \
    X(table_function_set_name) \
    X(table_function_get_signature) \
    X(table_function_set_user_data) \
    X(table_function_set_bind_callback) \
    X(table_function_set_init_global_callback) \
    X(table_function_set_init_local_callback) \
    X(table_function_set_exec_callback) \
    X(table_function_bind_add_result_column) \
    X(table_function_bind_set_cardinality) \
    X(table_function_bind_set_order_preservation) \
    X(table_function_init_global_get_bind_data) \
    X(table_function_init_global_set_max_threads) \
    X(table_function_init_local_set_local_state) \
    X(table_function_exec_get_bind_data) \
    X(table_function_exec_get_local_state) \
    X(table_function_exec_get_output_chunk) \
    X(connection_register_table_function)
// clang-format on

typedef struct Duckdb {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define X(name) __typeof__(duckdb_v2_##name) *name;
    DUCKDB_FUNCTIONS(X)
#undef X
} Duckdb;

// The library stays loaded until the process ends, so every call gives the same addresses.
// Callbacks, which are given nothing else to find them by, use `duckdb` as this leaves it.
MUST_CHECK bool duckdb_load(Error *error);
extern Duckdb duckdb;

static inline duckdb_v2_str duckdb_text(const char *text) {
    return (duckdb_v2_str){text, __builtin_strlen(text)};
}

// For an argument that is a pointer to a string.
#define DUCKDB_TEXT(text) ((duckdb_v2_str[]){duckdb_text(text)})
