// Which cells to ask for. A row exists if it has any mapped cell, whatever the query selects.
#pragma once

#include "clients/hbase/query.h"
#include "storage/hbase/table.h"

typedef LIST(const Slot *) SlotList;

typedef struct Needs {
    SlotList slots;       // whose values are read, in HBase's order
    bool needs_all_cells; // for their timestamps or qualifiers
    bool needs_identity;
} Needs;

Needs needs_of(Arena *arena, const HBaseTable *table, IndexList columns);

// The cells of these slots, in the rows that pass the filter.
HBaseQuery query_for_slots(Arena *arena, const HBaseTable *table, SlotList slots, Bytes filter);
// Something of every row that exists and passes, and all that is needed of it.
HBaseQuery query_for_every_row(Arena *arena, const HBaseTable *table, Needs needs, Bytes filter);
// Asks for less than that, and is right for as long as the server passes over no row. False if it
// would save nothing.
bool query_for_dense_rows(Arena *arena, const HBaseTable *table, Needs needs, Bytes filter,
                          HBaseQuery *query);
SlotList all_slots(const Mapping *mapping);
