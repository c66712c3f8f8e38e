// Domains as CQL conditions. They may accept too many rows and never too few, and no row meets two
// alternatives.
#pragma once

#include "storage/cassandra/table.h"

// A part of a WHERE clause.
typedef struct Condition {
    const char *text; // empty for any row
    size_t value_count;
    Bytes values; // each after its length
} Condition;

typedef LIST(Condition) ConditionList;

typedef struct Pushdown {
    Arena *arena;
    const Mapping *mapping;
    const Predicate *predicate;
    Converter *converter;
} Pushdown;

Condition condition_both(Arena *arena, Condition first, Condition second);

// The stored values that the predicate leaves for a column, without their lengths. False if they
// cannot be listed, or are more than `most`.
bool pushdown_values(Pushdown *pushdown, const StoredColumn *column, size_t most,
                     BytesList *values);
// Alternatives on the clustering columns. There is only one if `is_one_range`.
ConditionList pushdown_clustering(Pushdown *pushdown, bool is_one_range);
// Alternatives on the indexed column that is most restricted, or the one that takes any row.
ConditionList pushdown_index(Pushdown *pushdown);
