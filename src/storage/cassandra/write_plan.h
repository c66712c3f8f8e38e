// The statements of a write, and where each of their variables comes from.
#pragma once

#include "storage/cassandra/table.h"

typedef enum SlotKind {
    SLOT_KEY,
    SLOT_VALUE,
    SLOT_CELL, // of the stored column, if the row names it
    SLOT_TTL,
    SLOT_WRITE_TIME,
} SlotKind;

typedef struct Slot {
    SlotKind kind;
    const Binding *binding; // NULL for a time that no column gives
    const StoredColumn *column;
} Slot;

typedef struct RowStatement {
    const char *text; // NULL if there is none
    LIST(Slot) slots;
} RowStatement;

enum {
    FOR_ROW,
    FOR_STATIC_CELLS, // of a partition that has no rows, which reads as one with NULL clustering
                      // columns
    STATEMENT_COUNT,
};

typedef struct WritePlan {
    const Mapping *mapping;
    RowStatement statements[STATEMENT_COUNT];
    bool writes_nulls;
    bool is_users_own; // cql3.output.query
} WritePlan;

WritePlan *write_plan_create(const Write *write, Error *error);
