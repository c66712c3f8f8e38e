// Finding the partitions that a statement names, and changing them.
#pragma once

#include "session/definition.h"
#include "storage/partition.h"

// The one spelling of a value of a partition column: "7" for "007". NULL if it is no such value.
const char *partition_normal_value(Run *run, const Table *table, size_t column, const char *text);
// One value for each partition column, which is NULL where the clause gives none.
MUST_CHECK bool partition_read_values(Run *run, const Table *table, const PartitionSyntax *syntax,
                                      TextList *values);
// As that, but every column must have a value.
MUST_CHECK bool partition_read_all_values(Run *run, const Table *table,
                                          const PartitionSyntax *syntax, TextList *values);

// Sets `partition` to NULL if there is none.
MUST_CHECK bool partition_lookup(Run *run, const Table *table, TextList values,
                                 const Partition **partition);
const Partition *partition_find(Run *run, const Table *table, const PartitionSyntax *syntax);
MUST_CHECK bool partitions_list(Run *run, const Table *table, PartitionList *partitions);
// Those that meet every condition of the clause.
MUST_CHECK bool partitions_select(Run *run, const Table *table, const PartitionSyntax *syntax,
                                  PartitionList *selected);
MUST_CHECK bool fail_missing_partition(Run *run, const Table *table, const PartitionSyntax *syntax);

// Stored as the table is, in a folder below the table's.
Partition *partition_create(Run *run, const Table *table, TextList values);
// One of the two may be NULL. They must last as long as the run.
void commit_change_partition(Commit *commit, const Table *table, const Partition *before,
                             const Partition *after);
// If they are the table's.
MUST_CHECK bool commit_remove_partition_files(Commit *commit, const Table *table,
                                              const Partition *partition, bool purges);
// As partitions_select, but the partitions may lack their storage.
MUST_CHECK bool partitions_select_values(Run *run, const Table *table,
                                         const PartitionSyntax *syntax, PartitionList *selected);
// Tells the commit that the rows of a partition change, or with no values those of the table.
void commit_rewrite(Commit *commit, const Table *table, TextList values);
