#include "expression/column_set.h"

size_t column_set_place(const ColumnSet *set, ColumnId column) {
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->items[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool column_set_has(const ColumnSet *set, ColumnId column) {
    size_t place = column_set_place(set, column);
    return place < set->count && set->items[place] == column;
}

bool column_set_has_all(const ColumnSet *set, const ColumnSet *subset) {
    FOR_EACH (column, *subset) {
        if (!column_set_has(set, *column))
            return false;
    }
    return true;
}

bool column_set_has_any(const ColumnSet *set, const ColumnSet *other) {
    FOR_EACH (column, *other) {
        if (column_set_has(set, *column))
            return true;
    }
    return false;
}

void column_set_add(Arena *arena, ColumnSet *set, ColumnId column) {
    if (column_set_has(set, column))
        return;
    size_t place = column_set_place(set, column);
    LIST_PUSH(arena, *set, column);
    memmove(set->items + place + 1, set->items + place, (set->count - 1 - place) * sizeof column);
    set->items[place] = column;
}

ColumnSet column_set_union(Arena *arena, const ColumnSet *left, const ColumnSet *right) {
    ColumnSet both = {.capacity = left->count + right->count};
    both.items = arena_allocate(arena, both.capacity * sizeof(ColumnId));
    for (size_t i = 0, j = 0; i < left->count || j < right->count;) {
        ColumnId from_left = i < left->count ? left->items[i] : SIZE_MAX;
        ColumnId from_right = j < right->count ? right->items[j] : SIZE_MAX;
        both.items[both.count++] = min_size(from_left, from_right);
        i += from_left <= from_right;
        j += from_right <= from_left;
    }
    return both;
}

static ColumnSet filter(Arena *arena, const ColumnSet *set, const ColumnSet *other,
                        bool keeps_shared) {
    ColumnSet kept = {0};
    FOR_EACH (column, *set) {
        if (column_set_has(other, *column) == keeps_shared)
            LIST_PUSH(arena, kept, *column);
    }
    return kept;
}

ColumnSet column_set_intersection(Arena *arena, const ColumnSet *left, const ColumnSet *right) {
    return filter(arena, left, right, true);
}

ColumnSet column_set_difference(Arena *arena, const ColumnSet *left, const ColumnSet *right) {
    return filter(arena, left, right, false);
}

ColumnSet column_set_of(Arena *arena, IndexList columns) {
    ColumnSet set = {0};
    FOR_EACH (column, columns)
        column_set_add(arena, &set, *column);
    return set;
}
