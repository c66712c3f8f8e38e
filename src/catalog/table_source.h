// The catalog as one statement sees it. A table that has been looked up does not change, in the
// catalog or in its files, until the session has had the statement's scans planned.
#pragma once

#include "storage/table.h"

typedef struct TableSource {
    void *owner;
    // A missing table is an error that suggests the nearest name.
    const Table *(*find_table)(void *owner, const char *database, const char *name, Error *error);
    // In the order of their names.
    bool (*list_partitions)(void *owner, const Table *table, PartitionList *partitions,
                            Error *error);
    // Gives the storage of those that are left after pruning, which they may lack until then.
    bool (*load_partitions)(void *owner, const Table *table, PartitionList partitions,
                            Error *error);
    // If set, gets the position of each table in the statement that is named without its database.
    IndexList *unqualified;
} TableSource;
