// Makes and deletes the HBase table behind a table.
#pragma once

#include "storage/hbase/table.h"

// Checks the properties that only CREATE reads, and warns of those that nothing does.
MUST_CHECK bool hbase_check_properties(const HBaseTable *table, Arena *arena, Error *error);
MUST_CHECK bool hbase_create(const Context *context, Table *table, Arena *arena, Error *error);
MUST_CHECK bool hbase_drop(const Context *context, const Table *table, bool undoes_create,
                           Arena *arena, Error *error);
// propose.c
MUST_CHECK bool hbase_propose_columns(const Context *context, Table *table, Arena *arena,
                                      Error *error);
