#include "storage/hbase/shortcut.h"

#include "clients/hbase/filter.h"

// Such a value adds little to the key that must come with it.
enum {
    LONGEST_SHORT_VALUE = 16
};

ShortcutKind shortcut_to_try(const HBaseTable *table, Needs needs) {
    SlotList all = all_slots(table->mapping);
    FOR_EACH (slot, all) {
        if ((*slot)->kind == SLOT_MAP)
            return SHORTCUT_NONE;
    }
    if (3 * needs.slots.count > 2 * all.count)
        return all.count > 1 ? SHORTCUT_WHOLE_FAMILIES : SHORTCUT_NONE;
    bool has_one_family = bytes_equal(all.items[0]->family, LIST_LAST(all)->family);
    return !needs.slots.count && !needs.needs_all_cells && has_one_family ? SHORTCUT_ONE_CELL
                                                                          : SHORTCUT_NONE;
}

static HBaseQuery whole_families(Arena *arena, const HBaseTable *table, Bytes filter) {
    HBaseQuery query = query_for_slots(arena, table, all_slots(table->mapping), filter);
    FOR_EACH (choice, query.columns)
        choice->qualifiers.count = 0;
    return query;
}

HBaseQuery shortcut_sampling_query(Arena *arena, const HBaseTable *table) {
    return whole_families(arena, table, filter_value_lengths(arena));
}

static size_t count_cells(const Slot *slot, BytesList rows, size_t longest) {
    size_t count = 0;
    FOR_EACH (row, rows) {
        Bytes rest = *row;
        for (Cell cell; cells_next(&rest, &cell);)
            count += (!slot || slot_holds(slot, &cell)) &&
                     wire_read_big_endian(&(WireReader){.bytes = cell.value}, 4) <= longest;
    }
    return count;
}

Shortcut shortcut_choose(Arena *arena, const HBaseTable *table, ShortcutKind kind,
                         BytesList sample) {
    SlotList all = all_slots(table->mapping);
    size_t mapped_count = 0;
    FOR_EACH (slot, all) {
        mapped_count += count_cells(*slot, sample, SIZE_MAX);
        if (kind == SHORTCUT_ONE_CELL &&
            count_cells(*slot, sample, LONGEST_SHORT_VALUE) == sample.count)
            return (Shortcut){kind,
                              query_for_slots(arena, table, (SlotList){slot, 1, 0}, (Bytes){0})};
    }
    if (kind == SHORTCUT_WHOLE_FAMILIES && mapped_count >= count_cells(NULL, sample, SIZE_MAX))
        return (Shortcut){kind, whole_families(arena, table, (Bytes){0})};
    return (Shortcut){.kind = SHORTCUT_NONE};
}
