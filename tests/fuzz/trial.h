// The targets that messages.c runs.
#pragma once

#include "base/context.h"

typedef struct Trial {
    Bytes input;
    const Context *context;
    Arena *arena;
    Error *error;
} Trial;

// Each gives whether all of the input made sense.
bool try_hiveql(Trial *trial);
bool try_cql(Trial *trial);
bool try_cql_value(Trial *trial);
bool try_hbase(Trial *trial);
bool try_metastore(Trial *trial);
bool try_compact_metastore(Trial *trial);
bool try_server(Trial *trial);
