#include "engine/duckdb_api.h"

#include <dlfcn.h>
#include <pthread.h>

Duckdb duckdb;

static pthread_once_t loading = PTHREAD_ONCE_INIT;
static Error load_error;

static void load(void) {
    static const struct {
        const char *name;
        void *slot;
    } functions[] = {
#define X(name) {"duckdb_v2_" #name, &duckdb.name},
        DUCKDB_FUNCTIONS(X)
#undef X
    };
    void *library = dlopen("libduckdb.so", RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = library ? dlsym(library, functions[i].name) : NULL;
        if (!function) {
            error_set(&load_error, "cannot load the library that joins and sorts: %s", dlerror());
            error_hint(
                &load_error,
                "Osmia needs libduckdb.so of version 2.0, which `make install` puts in place.");
            return;
        }
        *(void **)functions[i].slot = function;
    }
}

bool duckdb_load(Error *error) {
    pthread_once(&loading, load);
    *error = load_error;
    return !load_error.message[0];
}
