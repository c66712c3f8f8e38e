// Sets of a query's columns. A query numbers every column that it makes, so a number means the
// same thing anywhere in its plan.
#pragma once

#include "base/list.h"

typedef size_t ColumnId;

// In rising order, without repeats. A zeroed set is empty.
typedef LIST(ColumnId) ColumnSet;

// The place of the column in the set or, if it is missing, where it would go.
size_t column_set_place(const ColumnSet *set, ColumnId column);
bool column_set_has(const ColumnSet *set, ColumnId column);
bool column_set_has_all(const ColumnSet *set, const ColumnSet *subset);
bool column_set_has_any(const ColumnSet *set, const ColumnSet *other);
// A set may share its memory with a copy of it, so only its maker adds to it.
void column_set_add(Arena *arena, ColumnSet *set, ColumnId column);
ColumnSet column_set_union(Arena *arena, const ColumnSet *left, const ColumnSet *right);
ColumnSet column_set_intersection(Arena *arena, const ColumnSet *left, const ColumnSet *right);
ColumnSet column_set_difference(Arena *arena, const ColumnSet *left, const ColumnSet *right);
ColumnSet column_set_of(Arena *arena, IndexList columns);

static inline IndexList columns_in_order(ColumnSet set) {
    return (IndexList){set.items, set.count, 0};
}
