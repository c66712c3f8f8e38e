// The rules that every statement which defines or removes a table follows.
#pragma once

#include "session/commit.h"
#include "session/warehouse.h"
#include "storage/handler.h"

// For a new database or table. `what` is "database" or "table".
MUST_CHECK bool check_name(Run *run, const char *what, const char *name, size_t position);
// A name as the name of its folder.
const char *folder_name(Arena *arena, const char *name);
const char *default_location(Run *run, const Database *database, const char *table_name);
// A location that the statement names, in its normal form.
const char *location_of(Run *run, Mention location, bool is_local, Access access);

// A copy whose columns and properties can be changed.
Table *table_copy(Run *run, const Table *table);
Storage storage_copy(Run *run, const Storage *storage);
// Sets the classes and SerDe properties that the syntax has, and the defaults for what is missing.
MUST_CHECK bool storage_apply(Run *run, const StorageSyntax *syntax, Storage *storage);
// Checks the columns, and has the handler check the rest.
MUST_CHECK bool table_check(Run *run, const Table *table);
MUST_CHECK bool fail_missing_column(Run *run, const Table *table, Mention column);

// As the metastore has it: MANAGED_TABLE and so on.
const char *table_type_name(const Table *table);
bool table_has_flag(const Table *table, const char *property);
// For Target.bucketed.
const Table *table_if_bucketed(const Table *table);
// Whether its data goes when it, or one of its partitions, is dropped.
bool table_owns_files(const Table *table);
// Whether its old files skip the trash.
bool table_purges(const Table *table);
// Refuses a view and a table with a storage handler. `action` is like "truncate".
const Table *table_find_of_files(Run *run, TableName name, const char *action);

// Has the handler drop its data. This may wait for a store, so it is for before commit_begin.
MUST_CHECK bool table_drop_from_store(Run *run, const Table *table);
// The first takes the table and its partitions from the catalog, and lists the partitions. The
// second, for after all such changes, removes the files if they are the table's.
MUST_CHECK bool commit_drop_table(Commit *commit, const Table *table, PartitionList *partitions);
MUST_CHECK bool commit_remove_table_files(Commit *commit, const Table *table,
                                          PartitionList partitions, bool purges);
