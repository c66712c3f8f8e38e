// A quicker query for a long scan, chosen from a look at a few rows. What a server spends its time
// on is picking cells, far more than sending them.
#pragma once

#include "storage/hbase/queries.h"

typedef enum ShortcutKind {
    SHORTCUT_NONE,
    SHORTCUT_WHOLE_FAMILIES, // for a scan that needs most of their cells
    SHORTCUT_ONE_CELL,       // for one that needs none; it is right while no row is passed over
} ShortcutKind;

typedef struct Shortcut {
    ShortcutKind kind;
    HBaseQuery query;
} Shortcut;

// The one that might suit a scan without a filter.
ShortcutKind shortcut_to_try(const HBaseTable *table, Needs needs);
// For the rows to look at.
HBaseQuery shortcut_sampling_query(Arena *arena, const HBaseTable *table);
Shortcut shortcut_choose(Arena *arena, const HBaseTable *table, ShortcutKind kind,
                         BytesList sample);
