// A join of which one side is in memory. The other streams past it, on the threads that scan, so
// its columns are decoded only for the rows that have a partner.
#pragma once

#include "execute/groups.h"
#include "execute/step.h"

// How a join's conditions divide.
typedef struct JoinKeys {
    ExpressionList sides[2]; // that must be equal, pair by pair
    ExpressionList rest;
} JoinKeys;

JoinKeys join_keys(Arena *arena, const Plan *join);

typedef struct HashJoin {
    const Plan *plan;
    size_t held_side;
    JoinKeys keys;
    Groups groups;
    // For one key of integers close together: each one's group, from `least_key` on.
    uint32_t *group_of_key;
    int64_t least_key;
    uint64_t key_span;
    // A group's rows are together, from starts[group] on. NULL if each group has one row.
    uint32_t *starts;
    size_t row_count;  // for an outer join, a row of NULLs follows these
    IndexList columns; // that the held side adds
    Column **values;
} HashJoin;

// `batches` are all the rows of the held side, which must be one whose rows need a partner.
HashJoin *hash_join_build(Arena *arena, const Query *query, const Plan *plan, size_t held_side,
                          BatchList batches, Error *error);

// Its recipe is a HashJoin. It leaves `keys.rest` to a filter after it.
StepMaker hash_join_step;
