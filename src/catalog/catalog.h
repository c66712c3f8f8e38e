// Where databases, tables and partitions are kept. It offers no more than Hive's metastore does:
// lookups, named locks, and compare-and-set. Names are in lower case. One thread uses it at a time.
#pragma once

#include "base/context.h"
#include "storage/table.h"

typedef struct Database {
    const char *name;
    const char *location;
    const char *comment; // or NULL
    const char *owner;
    Properties properties;
} Database;

// A Java class, by the name that CREATE FUNCTION gave it.
typedef struct StoredFunction {
    const char *database;
    const char *name;
    const char *class_name;
    const char *owner;
    Properties resources; // "jar", "file" or "archive", by their locations
} StoredFunction;

typedef enum EntryKind {
    ENTRY_DATABASE,
    ENTRY_TABLE,
    ENTRY_PARTITION,
    ENTRY_FUNCTION,
} EntryKind;

typedef struct EntryKey {
    EntryKind kind;
    const char *database;
    const char *table;     // "" for a database, and a function's name for a function
    const char *partition; // its name; "" for a database or a table
} EntryKey;

// Sets an entry to `after` if it is `before`. Both are a Database, a Table, a Partition or a
// StoredFunction, by the key's kind, and NULL is no entry.
typedef struct CatalogChange {
    EntryKey key;
    const void *before;
    const void *after;
} CatalogChange;

typedef LIST(CatalogChange) CatalogChangeList;

// An entry, and its location with links followed.
typedef struct Occupant {
    EntryKey key;
    const char *place;
} Occupant;

typedef LIST(Occupant) OccupantList;

typedef enum LockMode {
    LOCK_NONE,
    LOCK_SHARED,
    LOCK_EXCLUSIVE
} LockMode;

typedef LIST(EntryKey) EntryKeyList;

typedef struct EntryLock {
    EntryKey key;
    LockMode mode;
} EntryLock;

typedef LIST(EntryLock) EntryLockList;

typedef struct Catalog Catalog;

// What is found lives in `arena`. Lists are in the order of their names.
struct Catalog {
    // Sets `entry` to NULL if there is none.
    bool (*find)(Catalog *catalog, EntryKey key, Arena *arena, const void **entry, Error *error);
    bool (*list_databases)(Catalog *catalog, Arena *arena, TextList *names, Error *error);
    bool (*list_tables)(Catalog *catalog, const char *database, Arena *arena, TextList *names,
                        Error *error);
    bool (*list_functions)(Catalog *catalog, const char *database, Arena *arena, TextList *names,
                           Error *error);
    // Those whose names start with `prefix`. With load_partitions, they have only their values.
    bool (*list_partitions)(Catalog *catalog, const Table *table, const char *prefix, Arena *arena,
                            PartitionList *partitions, Error *error);
    // The entries whose files are at or below a resolved folder, as far as the catalog can tell.
    // One that `is_shared` takes NULL for all its tables and databases, which is slow.
    bool (*list_occupants)(Catalog *catalog, const char *folder, Arena *arena,
                           OccupantList *occupants, Error *error);
    // Makes the changes in order, and durably. It fails at one whose entry is not as expected, and
    // those before it may have been made. With `skips_unexpected` it passes over that one.
    bool (*apply)(Catalog *catalog, CatalogChangeList changes, bool skips_unexpected, Error *error);
    // Takes a lock, or with LOCK_NONE gives it back, without waiting. A lock ends with its process.
    bool (*try_lock)(Catalog *catalog, const char *name, LockMode mode, bool *is_held,
                     Error *error);

    // The rest is only for a catalog that `is_shared` with Hive.
    bool (*load_partitions)(Catalog *catalog, const Table *table, PartitionList partitions,
                            Arena *arena, Error *error);
    // Adds those that Hive enforces, by name, each as constraint_read takes it.
    bool (*list_constraints)(Catalog *catalog, const Table *table, Arena *arena,
                             Properties *constraints, Error *error);
    // Waits for the lock that other programs respect, on all of these at once.
    bool (*lock_entries)(Catalog *catalog, EntryLockList locks, int64_t timeout_ms, Error *error);
    void (*unlock_entries)(Catalog *catalog);
    // Comes before a commit moves any file. `rewritten` are the tables and partitions whose rows
    // change.
    bool (*prepare)(Catalog *catalog, CatalogChangeList changes, EntryKeyList rewritten,
                    Error *error);
    // With its folder and its partitions, as Hive does it.
    bool (*rename_table)(Catalog *catalog, EntryKey from, EntryKey to, Error *error);
    bool is_shared;
    const Context *context; // of the statement that is using it
};

// A catalog in the files "catalog.db" and "locks" of `folder`, which are made if missing. Locations
// under `root` are kept relative to it, so a warehouse can be moved or copied. Without a folder the
// catalog is in memory. It is closed when the arena is released.
Catalog *sqlite_catalog_open(const char *folder, const char *root, Arena *arena, Error *error);

// Hive's metastore, which is not contacted yet. `local` supplies try_lock, and `agent_prefix` is
// the same for all who share that.
struct MetastoreOptions;
Catalog *metastore_catalog_open(const struct MetastoreOptions *options, Catalog *local,
                                const char *agent_prefix, Arena *arena);
// Fails for one of Hive's transactional tables. `action` is like "write to".
MUST_CHECK bool catalog_check_usable(const Catalog *catalog, const Table *table, const char *action,
                                     Error *error);

static inline EntryKey database_key(const char *database) {
    return (EntryKey){ENTRY_DATABASE, database, "", ""};
}

static inline EntryKey table_key(const char *database, const char *table) {
    return (EntryKey){ENTRY_TABLE, database, table, ""};
}

static inline EntryKey function_key(const char *database, const char *function) {
    return (EntryKey){ENTRY_FUNCTION, database, function, ""};
}

static inline EntryKey partition_key(const Table *table, const char *partition) {
    return (EntryKey){ENTRY_PARTITION, table->database, table->name, partition};
}

// For messages: table "db.t".
const char *entry_describe(Arena *arena, EntryKey key);
// NULL for one that has no files of its own.
const char *entry_location(EntryKind kind, const void *entry);
