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

Groups groups_create(Arena *arena, FieldList keys);
// Gives each row the number of its group, and adds the groups that are new.
void groups_assign(Groups *groups, const Batch *keys, uint32_t *numbers);
// Makes room for that many more groups at once.
void groups_reserve(Groups *groups, size_t count);

#define NO_GROUP UINT32_MAX

// Gives each row the number of its group, or NO_GROUP. Many threads may call it at once.
void groups_find(const Groups *groups, const Batch *keys, uint32_t *numbers);
