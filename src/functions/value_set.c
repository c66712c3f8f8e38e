#include "functions/value_set.h"

#include "types/compare.h"

ValueSet value_set_create(Arena *arena, const Type *type) {
    return (ValueSet){.values = column_create(arena, type, 0)};
}

static inline bool holds_at(const Column *values, size_t place, const Column *column, size_t row) {
    Layout layout = values->type->layout;
    bool has_null = column_is_null(values, place) || column_is_null(column, row);
    if (!has_null && layout == LAYOUT_INTEGER)
        return column_integer(values, place) == column_integer(column, row);
    if (!has_null && layout == LAYOUT_STRING)
        return string_view_equal((const StringView *)values->values + place,
                                 (const StringView *)column->values + row);
    return compare_rows(values, place, column, row) == 0;
}

// The slot that has the value, or the free one where it belongs.
static inline uint32_t *find_slot(const ValueSet *set, const Column *column, size_t row,
                                  uint64_t hash) {
    size_t slot = hash & (set->slot_count - 1);
    while (set->slots[slot] && !holds_at(set->values, set->slots[slot] - 1, column, row))
        slot = (slot + 1) & (set->slot_count - 1);
    return &set->slots[slot];
}

size_t value_set_find(const ValueSet *set, const Column *column, size_t row, uint64_t hash) {
    return set->slot_count ? (size_t)*find_slot(set, column, row, hash) - 1 : VALUE_MISSING;
}

static void grow(ValueSet *set) {
    set->slot_count = max_size(set->slot_count * 4, 8);
    set->slots = ARENA_ARRAY(set->values->arena, uint32_t, set->slot_count);
    for (size_t place = 0; place < set->values->count; place++)
        *find_slot(set, set->values, place, hash_row(set->values, place)) = (uint32_t)place + 1;
}

size_t value_set_add(ValueSet *set, const Column *column, size_t row) {
    if (set->values->count * 2 >= set->slot_count)
        grow(set);
    uint32_t *slot = find_slot(set, column, row, hash_row(column, row));
    if (!*slot) {
        column_set_from(set->values, column_extend(set->values, 1), column, row);
        *slot = (uint32_t)set->values->count;
    }
    return *slot - 1;
}
