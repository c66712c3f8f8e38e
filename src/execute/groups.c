// An open hash table, used a column at a time: first each row takes the group with its hash, then
// the keys are compared in tight loops, and the rare row that differs is looked up again with care.
#include "execute/groups.h"

#include "types/compare.h"

enum {
    FIRST_SLOT_COUNT = 64,
    PREFETCH_ROWS = 16
};

typedef struct GroupSlot {
    uint32_t hash;
    uint32_t number_plus_one;
} GroupSlot;

Groups groups_create(Arena *arena, FieldList keys) {
    Groups groups = {
        .arena = arena, .key_count = keys.count, .keys = ARENA_ARRAY(arena, Column *, keys.count)};
    for (size_t i = 0; i < keys.count; i++)
        groups.keys[i] = column_create(arena, keys.items[i].type, 0);
    return groups;
}

static void make_room(Groups *groups, size_t row_count) {
    size_t slot_count = max_size(groups->slot_count, FIRST_SLOT_COUNT);
    while (slot_count < 2 * (groups->count + row_count))
        slot_count *= 4;
    if (slot_count == groups->slot_count)
        return;
    GroupSlot *slots = ARENA_ARRAY(groups->arena, GroupSlot, slot_count);
    for (size_t i = 0; i < groups->slot_count; i++) {
        if (!groups->slots[i].number_plus_one)
            continue;
        size_t place = groups->slots[i].hash & (slot_count - 1);
        while (slots[place].number_plus_one)
            place = (place + 1) & (slot_count - 1);
        slots[place] = groups->slots[i];
    }
    groups->slots = slots;
    groups->slot_count = slot_count;
}

static void add_keys(Groups *groups, const Batch *keys, Selection rows) {
    for (size_t i = 0; rows.count && i < groups->key_count; i++)
        column_append(groups->keys[i], keys->columns[i], rows);
}

static void assign_by_hash(Groups *groups, const Batch *keys, const uint64_t *hashes,
                           uint32_t *numbers) {
    uint32_t new_rows[BATCH_ROWS];
    size_t new_count = 0;
    GroupSlot *slots = groups->slots;
    size_t mask = groups->slot_count - 1;
    for (size_t row = 0, row_count = keys->row_count; row < row_count; row++) {
        __builtin_prefetch(&slots[hashes[row + PREFETCH_ROWS] & mask]);
        uint32_t hash = (uint32_t)hashes[row];
        size_t place = hash & mask;
        while (slots[place].hash != hash && slots[place].number_plus_one)
            place = (place + 1) & mask;
        if (!slots[place].number_plus_one) {
            new_rows[new_count++] = (uint32_t)row;
            slots[place] = (GroupSlot){hash, (uint32_t)(groups->count + new_count)};
        }
        numbers[row] = slots[place].number_plus_one - 1;
    }
    groups->count += new_count;
    add_keys(groups, keys, (Selection){new_rows, new_count});
}

#define FIND_DIFFERENCES(Value)                                      \
    for (size_t row = 0; row < row_count; row++)                     \
    differences |= (uint64_t)(((const Value *)column->values)[row] ^ \
                              ((const Value *)known->values)[numbers[row]])

static bool all_match(const Column *column, const Column *known, size_t row_count,
                      const uint32_t *numbers) {
    const Type *type = column->type;
    bool has_nulls = column->validity || known->validity;
    uint64_t differences = 0;
    if (!has_nulls && type->layout == LAYOUT_INTEGER && type->width_bytes == 4) {
        FIND_DIFFERENCES(uint32_t);
    } else if (!has_nulls && type->layout == LAYOUT_INTEGER && type->width_bytes == 8) {
        FIND_DIFFERENCES(uint64_t);
    } else if (type->layout == LAYOUT_STRING) {
        for (size_t row = 0; row < row_count; row++) {
            if (has_nulls && (column_is_null(column, row) || column_is_null(known, numbers[row])))
                differences |= column_is_null(column, row) != column_is_null(known, numbers[row]);
            else
                differences |= !string_view_equal((const StringView *)column->values + row,
                                                  (const StringView *)known->values + numbers[row]);
        }
    } else {
        for (size_t row = 0; row < row_count; row++)
            differences |= compare_rows(column, row, known, numbers[row]) != 0;
    }
    return !differences;
}

static bool has_key(const Groups *groups, uint32_t number, const Batch *keys, size_t row) {
    for (size_t i = 0; i < groups->key_count; i++) {
        if (compare_rows(keys->columns[i], row, groups->keys[i], number) != 0)
            return false;
    }
    return true;
}

static uint32_t assign_by_key(Groups *groups, const Batch *keys, uint32_t row, uint32_t hash) {
    for (size_t place = hash;; place++) {
        GroupSlot *slot = &groups->slots[place & (groups->slot_count - 1)];
        if (!slot->number_plus_one) {
            *slot = (GroupSlot){hash, (uint32_t)++groups->count};
            add_keys(groups, keys, (Selection){&row, 1});
        }
        if (slot->hash == hash && has_key(groups, slot->number_plus_one - 1, keys, row))
            return slot->number_plus_one - 1;
    }
}

void groups_assign(Groups *groups, const Batch *keys, uint32_t *numbers) {
    size_t row_count = keys->row_count;
    uint64_t hashes[BATCH_ROWS + PREFETCH_ROWS];
    memset(hashes, 0, (row_count + PREFETCH_ROWS) * sizeof *hashes);
    for (size_t i = 0; i < groups->key_count; i++)
        hash_column(keys->columns[i], row_count, hashes);
    make_room(groups, row_count);
    assign_by_hash(groups, keys, hashes, numbers);
    bool is_right = true;
    for (size_t i = 0; is_right && i < groups->key_count; i++)
        is_right = all_match(keys->columns[i], groups->keys[i], row_count, numbers);
    for (uint32_t row = 0; !is_right && row < row_count; row++) {
        if (!has_key(groups, numbers[row], keys, row))
            numbers[row] = assign_by_key(groups, keys, row, (uint32_t)hashes[row]);
    }
}
