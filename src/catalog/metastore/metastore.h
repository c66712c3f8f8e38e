// Hive's metastore as a catalog: what the files of this folder share.
#pragma once

#include "catalog/metastore/entries.h"
#include "clients/metastore/client.h"

enum {
    ENTRIES_PER_CALL = 300 // as Hive's own client asks for
};

typedef struct Metastore {
    Catalog methods;
    Catalog *local; // only for its locks
    MetastoreClient client;
    struct Lease *lease;
} Metastore;

// One of the catalog's methods, while it runs.
typedef struct Visit {
    Metastore *metastore;
    Arena *arena;
    Error *error;
    const ThriftValue *result; // of the last call
} Visit;

MUST_CHECK bool visit_call(Visit *visit, MetastoreCall call);
// `absence` is as in a MetastoreCall, and the rest are the arguments.
#define CALL(visit, method, absence, ...)                                                        \
    visit_call(visit,                                                                            \
               (MetastoreCall){method, THRIFT_OF((visit)->arena, 0, THRIFT_STRUCT, __VA_ARGS__), \
                               absence})

// These leave the metastore's struct, or the list of those that exist, as the result.
MUST_CHECK bool visit_fetch(Visit *visit, EntryKey key);
MUST_CHECK bool visit_fetch_partitions(Visit *visit, EntryKey table, TextList names);

// In constraints.c.
bool metastore_list_constraints(Catalog *catalog, const Table *table, Arena *arena,
                                Properties *constraints, Error *error);

// In changes.c.
bool metastore_prepare(Catalog *catalog, CatalogChangeList changes, EntryKeyList rewritten,
                       Error *error);
bool metastore_apply(Catalog *catalog, CatalogChangeList changes, bool skips_unexpected,
                     Error *error);
bool metastore_rename_table(Catalog *catalog, EntryKey from, EntryKey to, Error *error);

// In lease.c.
struct Lease *lease_create(Metastore *metastore, const char *agent_prefix, Arena *arena);
bool metastore_lock_entries(Catalog *catalog, EntryLockList locks, int64_t timeout_ms,
                            Error *error);
void metastore_unlock_entries(Catalog *catalog);
// Fails if the metastore has taken the lock away.
MUST_CHECK bool lease_confirm(Visit *visit);
