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

static void groups_reserve(Groups *groups, size_t count) {
    size_t slot_count = max_size(groups->slot_count, FIRST_SLOT_COUNT);
    if (groups->slot_count >= 2 * (groups->count + count))
        return;
    do
        slot_count *= 2;
    while (slot_count < 2 * (groups->count + count));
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

Groups groups_create(Arena *arena, FieldList keys, size_t expected_count) {
    Groups groups = {
        .arena = arena, .key_count = keys.count, .keys = ARENA_ARRAY(arena, Column *, keys.count)};
    for (size_t i = 0; i < keys.count; i++) {
        bool is_flat = !type_is_nested(keys.items[i].type);
        groups.keys[i] = column_create(arena, keys.items[i].type, is_flat ? expected_count : 0);
        groups.keys[i]->count = 0;
    }
    groups_reserve(&groups, max_size(expected_count, 1));
    return groups;
}

static void add_keys(Groups *groups, const Batch *keys, Selection rows) {
    for (size_t i = 0; rows.count && i < groups->key_count; i++)
        column_append(groups->keys[i], keys->columns[i], rows);
}

// The first slot with the hash, or else the empty one where it would go.
static inline GroupSlot *slot_by_hash(GroupSlot *slots, size_t mask, const uint64_t *hashes,
                                      size_t row) {
    __builtin_prefetch(&slots[hashes[row + PREFETCH_ROWS] & mask]);
    uint32_t hash = (uint32_t)hashes[row];
    size_t place = hash & mask;
    while (slots[place].hash != hash && slots[place].number_plus_one)
        place = (place + 1) & mask;
    return &slots[place];
}

static void assign_by_hash(Groups *groups, const Batch *keys, const uint64_t *hashes,
                           uint32_t *numbers) {
    uint32_t new_rows[BATCH_ROWS];
    size_t new_count = 0;
    GroupSlot *slots = groups->slots;
    size_t mask = groups->slot_count - 1;
    for (size_t row = 0, row_count = keys->row_count; row < row_count; row++) {
        GroupSlot *slot = slot_by_hash(slots, mask, hashes, row);
        if (!slot->number_plus_one) {
            new_rows[new_count++] = (uint32_t)row;
            *slot = (GroupSlot){(uint32_t)hashes[row], (uint32_t)(groups->count + new_count)};
        }
        numbers[row] = slot->number_plus_one - 1;
    }
    groups->count += new_count;
    add_keys(groups, keys, (Selection){new_rows, new_count});
}

static inline bool rows_differ(const Column *column, size_t row, const Column *known,
                               uint32_t number, size_t plain_width, bool has_nulls) {
    if (has_nulls && (column_is_null(column, row) || column_is_null(known, number)))
        return column_is_null(column, row) != column_is_null(known, number);
    if (plain_width == 4)
        return ((const uint32_t *)column->values)[row] != ((const uint32_t *)known->values)[number];
    if (plain_width == 8)
        return ((const uint64_t *)column->values)[row] != ((const uint64_t *)known->values)[number];
    if (plain_width == 16)
        return !string_view_equal((const StringView *)column->values + row,
                                  (const StringView *)known->values + number);
    return compare_rows(column, row, known, number) != 0;
}

// Inlined for each width, which leaves a loop with no choices in it.
__attribute__((always_inline)) static inline size_t
add_differing(const Column *column, const Column *known, size_t row_count, const uint32_t *numbers,
              size_t plain_width, bool *differs) {
    bool has_nulls = column->validity || known->validity;
    size_t count = 0;
    for (size_t row = 0; row < row_count; row++) {
        if (numbers[row] == NO_GROUP ||
            __builtin_expect(!rows_differ(column, row, known, numbers[row], plain_width, has_nulls),
                             true))
            continue;
        differs[row] = true;
        count++;
    }
    return count;
}

// Marks the rows whose keys are not those of the group with their hash. False if there are none.
static bool find_differing(const Groups *groups, const Batch *keys, const uint32_t *numbers,
                           bool *differs) {
    size_t row_count = keys->row_count;
    size_t count = 0;
    memset(differs, 0, row_count);
    for (size_t i = 0; i < groups->key_count; i++) {
        // Copies, which the compiler knows that no mark can change.
        Column column = *keys->columns[i];
        Column known = *groups->keys[i];
        size_t width = column.type->layout == LAYOUT_INTEGER ? column.type->width_bytes : 0;
        if (width == 4)
            count += add_differing(&column, &known, row_count, numbers, 4, differs);
        else if (width == 8)
            count += add_differing(&column, &known, row_count, numbers, 8, differs);
        else if (column.type->layout == LAYOUT_STRING)
            count += add_differing(&column, &known, row_count, numbers, 16, differs);
        else
            count += add_differing(&column, &known, row_count, numbers, 0, differs);
    }
    return count > 0;
}

static bool has_key(const Groups *groups, uint32_t number, const Batch *keys, size_t row) {
    for (size_t i = 0; i < groups->key_count; i++) {
        if (compare_rows(keys->columns[i], row, groups->keys[i], number) != 0)
            return false;
    }
    return true;
}

// The slot with the row's keys, or else the empty one where they would go.
static GroupSlot *slot_by_key(const Groups *groups, const Batch *keys, size_t row, uint32_t hash) {
    for (size_t place = hash;; place++) {
        GroupSlot *slot = &groups->slots[place & (groups->slot_count - 1)];
        if (!slot->number_plus_one ||
            (slot->hash == hash && has_key(groups, slot->number_plus_one - 1, keys, row)))
            return slot;
    }
}

static void hash_keys(const Batch *keys, uint64_t *hashes) {
    memset(hashes, 0, (keys->row_count + PREFETCH_ROWS) * sizeof *hashes);
    for (size_t i = 0; i < keys->column_count; i++)
        hash_column(keys->columns[i], keys->row_count, hashes);
}

void groups_assign(Groups *groups, const Batch *keys, uint32_t *numbers) {
    uint64_t hashes[BATCH_ROWS + PREFETCH_ROWS];
    bool differs[BATCH_ROWS];
    hash_keys(keys, hashes);
    groups_reserve(groups, keys->row_count);
    assign_by_hash(groups, keys, hashes, numbers);
    if (!find_differing(groups, keys, numbers, differs))
        return;
    for (uint32_t row = 0; row < keys->row_count; row++) {
        if (!differs[row])
            continue;
        GroupSlot *slot = slot_by_key(groups, keys, row, (uint32_t)hashes[row]);
        if (!slot->number_plus_one) {
            *slot = (GroupSlot){(uint32_t)hashes[row], (uint32_t)++groups->count};
            add_keys(groups, keys, (Selection){&row, 1});
        }
        numbers[row] = slot->number_plus_one - 1;
    }
}

void groups_find(const Groups *groups, const Batch *keys, uint32_t *numbers) {
    uint64_t hashes[BATCH_ROWS + PREFETCH_ROWS];
    bool differs[BATCH_ROWS];
    hash_keys(keys, hashes);
    GroupSlot *slots = groups->slots;
    size_t mask = groups->slot_count - 1;
    for (size_t row = 0, row_count = keys->row_count; row < row_count; row++)
        numbers[row] = slot_by_hash(slots, mask, hashes, row)->number_plus_one - 1;
    if (!find_differing(groups, keys, numbers, differs))
        return;
    for (size_t row = 0; row < keys->row_count; row++) {
        if (differs[row])
            numbers[row] =
                slot_by_key(groups, keys, row, (uint32_t)hashes[row])->number_plus_one - 1;
    }
}
