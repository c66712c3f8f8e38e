#include "engine/duckdb_api.h"

#include "base/library.h"

Duckdb duckdb;

#define PREFIXED_NAME(name) "duckdb_v2_" #name,

static LIBRARY library = {
    .file = "libduckdb.so",
    .purpose = "joins and sorts",
    .hint = "Osmia needs libduckdb.so of version 2.0, which `make install` puts in place.",
    .names = (const char *[]){DUCKDB_FUNCTIONS(PREFIXED_NAME) NULL},
    .pointers = &duckdb,
};

bool duckdb_load(Error *error) {
    return library_load(&library, error);
}
