#include "storage/hbase/queries.h"

#include "clients/hbase/filter.h"

// To pick cells by a filter, the server tries each of them on every cell.
enum {
    MOST_FILTERED_SLOTS = 16
};

SlotList all_slots(const Mapping *mapping) {
    return (SlotList){(const Slot **)mapping->stored.items, mapping->stored.count, 0};
}

Needs needs_of(Arena *arena, const HBaseTable *table, IndexList columns) {
    const Mapping *mapping = table->mapping;
    Needs needs = {.needs_all_cells = table->version_count > 0};
    bool *is_needed = ARENA_ARRAY(arena, bool, mapping->stored.count);
    FOR_EACH (column, columns) {
        const Slot *slot =
            *column < hbase_identity_column(table->table) ? mapping->by_column[*column] : NULL;
        needs.needs_identity |= !slot;
        if (!slot || slot->kind == SLOT_TIMESTAMP)
            needs.needs_all_cells = true;
        else if (slot->kind != SLOT_KEY)
            is_needed[slot->number] = true;
    }
    FOR_EACH (slot, mapping->stored) {
        if (is_needed[(*slot)->number])
            LIST_PUSH(arena, needs.slots, *slot);
    }
    return needs;
}

// Cuts the slots of the first family off the list.
static SlotList take_family(SlotList *slots) {
    SlotList family = {slots->items, 0, 0};
    while (family.count < slots->count &&
           bytes_equal(slots->items[family.count]->family, slots->items[0]->family))
        family.count++;
    slots->items += family.count;
    slots->count -= family.count;
    return family;
}

static bool has_map(SlotList slots) {
    FOR_EACH (slot, slots) {
        if ((*slot)->kind == SLOT_MAP)
            return true;
    }
    return false;
}

static Bytes filter_qualifiers(Arena *arena, SlotList family) {
    BytesList choices = {0};
    FOR_EACH (slot, family) {
        Bytes qualifier = (*slot)->qualifier;
        if ((*slot)->kind == SLOT_MAP && !qualifier.length)
            return (Bytes){0};
        LIST_PUSH(arena, choices,
                  ((*slot)->kind == SLOT_MAP ? filter_qualifier_prefix
                                             : filter_qualifier)(arena, qualifier));
    }
    return filter_any_of(arena, choices);
}

// With `only_maps`, it is for a query that names the qualifiers of the other families.
static Bytes filter_slots(Arena *arena, SlotList slots, bool only_maps, bool names_families) {
    BytesList choices = {0};
    bool narrows = !only_maps;
    while (slots.count) {
        SlotList family = take_family(&slots);
        Bytes qualifiers =
            only_maps && !has_map(family) ? (Bytes){0} : filter_qualifiers(arena, family);
        narrows |= qualifiers.length > 0;
        LIST_PUSH(arena, choices,
                  names_families ? filter_both(arena, filter_family(arena, family.items[0]->family),
                                               qualifiers)
                                 : qualifiers);
    }
    return narrows ? filter_any_of(arena, choices) : (Bytes){0};
}

HBaseQuery query_for_slots(Arena *arena, const HBaseTable *table, SlotList slots, Bytes filter) {
    HBaseQuery query = {.before_ms = table->before_ms,
                        .older_versions = table->version_count ? table->version_count - 1 : 0,
                        .caches_blocks = table->caches_blocks};
    for (SlotList rest = slots; rest.count;) {
        SlotList family = take_family(&rest);
        FamilyChoice choice = {.family = family.items[0]->family};
        for (size_t i = has_map(family) ? family.count : 0; i < family.count; i++)
            LIST_PUSH(arena, choice.qualifiers, family.items[i]->qualifier);
        LIST_PUSH(arena, query.columns, choice);
    }
    query.filter =
        has_map(slots)
            ? filter_both(arena, filter, filter_slots(arena, slots, true, query.columns.count > 1))
            : filter;
    return query;
}

HBaseQuery query_for_every_row(Arena *arena, const HBaseTable *table, Needs needs, Bytes filter) {
    SlotList all = all_slots(table->mapping);
    HBaseQuery query = query_for_slots(arena, table, all, filter);
    Bytes narrowing = {0};
    if (!needs.slots.count)
        narrowing =
            filter_both(arena, needs.needs_all_cells ? (Bytes){0} : filter_first_cell(arena),
                        filter_without_values(arena));
    else if (!needs.needs_all_cells && needs.slots.count <= MOST_FILTERED_SLOTS &&
             needs.slots.count < all.count && (has_map(all) || all.count / 2 > MOST_FILTERED_SLOTS))
        narrowing = filter_either(arena, filter_first_cell(arena),
                                  filter_slots(arena, needs.slots, false, query.columns.count > 1));
    query.filter = filter_both(arena, query.filter, narrowing);
    return query;
}

// The server only notices the rows of the families that it reads.
bool query_for_dense_rows(Arena *arena, const HBaseTable *table, Needs needs, Bytes filter,
                          HBaseQuery *query) {
    if (needs.needs_all_cells || !needs.slots.count || has_map(needs.slots))
        return false;
    SlotList slots = {0};
    SlotList needed = needs.slots;
    for (SlotList all = all_slots(table->mapping); all.count;) {
        SlotList family = take_family(&all);
        if (needed.count && bytes_equal(needed.items[0]->family, family.items[0]->family))
            family = take_family(&needed);
        else if (family.items[0]->kind == SLOT_CELL)
            family.count = 1;
        else
            return false;
        FOR_EACH (slot, family)
            LIST_PUSH(arena, slots, *slot);
    }
    *query = query_for_slots(arena, table, slots, filter);
    return slots.count < table->mapping->stored.count;
}
