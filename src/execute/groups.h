// Numbers the distinct keys among rows, from 0 in the order that they first come.
#pragma once

#include "types/column.h"

typedef struct Groups {
    Arena *arena;
    size_t count;
    size_t key_count;
    Column **keys; // a row for each group
    struct GroupSlot *slots;
    size_t slot_count;
} Groups;

// Starts with room for `expected_count` groups.
Groups groups_create(Arena *arena, FieldList keys, size_t expected_count);
// Gives each row the number of its group, and adds the groups that are new.
void groups_assign(Groups *groups, const Batch *keys, uint32_t *numbers);

#define NO_GROUP UINT32_MAX

// Gives each row the number of its group, or NO_GROUP. Many threads may call it at once.
void groups_find(const Groups *groups, const Batch *keys, uint32_t *numbers);
