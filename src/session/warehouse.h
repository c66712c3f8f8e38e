// The warehouse as statements use it: its catalog, its locks, and lookups that explain a failure.
//
// There are two levels of lock. A statement that changes a table or a database locks its name for
// as long as it runs. Below that is the snapshot lock, which is held briefly: shared to read the
// catalog and list files, and exclusive to commit. Names come first, so nothing can deadlock.
#pragma once

#include "catalog/table_source.h"
#include "parse/statement.h"
#include "session/session.h"

struct Warehouse {
    const char *root; // with links followed
    const char *state_folder;
    const char *staging_folder;
    const char *trash_folder;
    const char *journal;
    uint64_t identity; // these two are the state folder's
    uint64_t volume;
    Catalog *catalog;
    Catalog *temporary_catalog; // this connection's, once it has made a temporary table
    const char *temporary_folder;
};

// Opens it, and makes it, if need be.
Warehouse *warehouse_open(Run *run);
// A name for a staging folder, which no one sweeps away until staging_release or the process's end.
const char *staging_claim(Run *run, Arena *arena);
void staging_release(Warehouse *warehouse, const char *name);
// Whether this warehouse claimed the name, and the claim has ended.
bool staging_is_abandoned(Run *run, const char *name);

typedef struct Lock {
    const char *name;
    LockMode mode;
    EntryKey key;
} Lock;

typedef LIST(Lock) LockList;

// Adds a table's lock, and the shared one on its database.
void locks_add_table(Run *run, LockList *locks, TableName name, LockMode mode);
// Gives back what the run holds, then waits for all of these.
MUST_CHECK bool locks_take(Run *run, LockList locks);
MUST_CHECK bool lock_table(Run *run, TableName name, LockMode mode);
MUST_CHECK bool lock_database(Run *run, const char *name);
void locks_release(Run *run);

// Takes the snapshot lock unless the run has it in this mode or a stronger one, and undoes any
// commit that was cut short. The lookups below do this themselves.
Catalog *snapshot_take(Run *run, LockMode mode);
void snapshot_release(Run *run);

// With the current database filled in.
TableName table_name_in_full(const Run *run, TableName name);
// The lookups set their result to NULL if there is none; the finds fail then.
MUST_CHECK bool database_lookup(Run *run, const char *name, const Database **database);
const Database *database_find(Run *run, Mention name);
// A temporary table hides a stored one.
MUST_CHECK bool table_lookup(Run *run, TableName name, const Table **table);
const Table *table_find(Run *run, TableName name);
// Refuses a view. `action` is like "write to".
const Table *table_find_stored(Run *run, TableName name, const char *action);
// Gives partitions that the catalog has listed their storage.
MUST_CHECK bool partitions_load(Run *run, const Table *table, PartitionList partitions);
// Temporary ones too.
MUST_CHECK bool table_names(Run *run, const char *database, TextList *names);

// A temporary table carries this property, which is never shown or stored in the warehouse.
#define TEMPORARY_PROPERTY "osmia.temporary"
bool table_is_temporary(const Table *table);
Catalog *table_catalog(Run *run, const Table *table);
MUST_CHECK bool temporary_tables_open(Run *run);

// For the analyzer and the planner. It adds each table that it finds to the run's `tables_read`.
TableSource run_table_source(Run *run);
