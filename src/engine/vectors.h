// Columns to and from the engine's vectors, which have the same layout.
#pragma once

#include "engine/duckdb_api.h"
#include "types/column.h"

// The engine's name for the layout of a type: a DATE is an INTEGER, and a STRING is a BLOB.
void engine_append_type(Buffer *sql, const Type *type);
// The caller destroys it. NULL on failure.
duckdb_v2_logical_type_handle engine_type(duckdb_v2_context_handle context, const Type *type);

// The column shares the vector's memory.
const Column *vector_read(Arena *arena, duckdb_v2_vector_handle vector, const Type *type,
                          size_t row_count, Error *error);
// Copies the column to the vector's rows from `first_row` on, which the vector has room for.
MUST_CHECK bool vector_write(Arena *arena, duckdb_v2_vector_handle vector, size_t first_row,
                             const Column *column, Error *error);
