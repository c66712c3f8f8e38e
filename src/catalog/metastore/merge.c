// Changes an entry of the metastore part by part, so that what Osmia does not model is kept.
#include "catalog/metastore/entries.h"

static const ThriftValue *value_under(const ThriftValue *map, const ThriftValue *key) {
    for (size_t i = 0; i + 1 < thrift_count(map); i += 2)
        if (thrift_equal(thrift_item(map, i), key))
            return thrift_item(map, i + 1);
    return NULL;
}

// An absent value removes the key.
static ThriftValue with_entry(const ThriftValue *map, const ThriftValue *key, ThriftValue value,
                              Arena *arena) {
    ThriftValueList items = {0};
    for (size_t i = 0; i + 1 < map->count; i += 2) {
        if (!thrift_equal(&map->items[i], key)) {
            LIST_PUSH(arena, items, map->items[i]);
            LIST_PUSH(arena, items, map->items[i + 1]);
        }
    }
    if (value.type != THRIFT_STOP) {
        LIST_PUSH(arena, items, *key);
        LIST_PUSH(arena, items, value);
    }
    return thrift_of_items(map->id, THRIFT_MAP, items);
}

static ThriftValue merge_maps(Merge merge, bool *conflicts, Arena *arena) {
    const ThriftValue *sides[] = {merge.before, merge.after};
    ThriftValue merged = *merge.stored;
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        for (size_t i = 0; i < thrift_count(sides[side]); i += 2) {
            const ThriftValue *key = thrift_item(sides[side], i);
            Merge part = {value_under(merge.stored, key), value_under(merge.seen, key),
                          value_under(merge.before, key), value_under(merge.after, key)};
            if (!thrift_equal(part.before, part.after))
                merged = with_entry(&merged, key, entry_merge(part, conflicts, arena), arena);
        }
    }
    return merged;
}

static ThriftValue merge_structs(Merge merge, bool *conflicts, Arena *arena) {
    ThriftValue merged = *merge.stored;
    FOR_EACH_THRIFT_ITEM (field, merge.after) {
        Merge part = {thrift_field(merge.stored, field->id), thrift_field(merge.seen, field->id),
                      thrift_field(merge.before, field->id), field};
        if (!thrift_equal(part.before, part.after))
            merged = thrift_with_field(
                arena, &merged, thrift_with_id(field->id, entry_merge(part, conflicts, arena)));
    }
    return merged;
}

ThriftValue entry_merge(Merge merge, bool *conflicts, Arena *arena) {
    ThriftValue after = merge.after ? *merge.after : (ThriftValue){0};
    if (merge.stored && merge.stored->type == after.type &&
        (after.type == THRIFT_STRUCT || after.type == THRIFT_MAP))
        return (after.type == THRIFT_STRUCT ? merge_structs : merge_maps)(merge, conflicts, arena);
    *conflicts |= !thrift_equal(merge.seen, merge.before) && !thrift_equal(merge.seen, merge.after);
    return after;
}

bool entry_forget_statistics(EntryKind kind, ThriftValue *stored, Arena *arena) {
    // Without the last, the metastore sets the time of the change anew.
    static const char *const keys[] = {"COLUMN_STATS_ACCURATE",
                                       "numRows",
                                       "rawDataSize",
                                       "totalSize",
                                       "numFiles",
                                       "numFilesErasureCoded",
                                       "transient_lastDdlTime"};
    const ThriftValue *parameters =
        thrift_field(stored, kind == ENTRY_TABLE ? TABLE_PARAMETERS : PARTITION_PARAMETERS);
    if (!parameters || parameters->type != THRIFT_MAP)
        return false;
    ThriftValue kept = *parameters;
    bool had_some = false;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        ThriftValue key = thrift_of_text(0, keys[i]);
        had_some |= i + 1 < COUNT_OF(keys) && value_under(parameters, &key);
        kept = with_entry(&kept, &key, (ThriftValue){0}, arena);
    }
    *stored = thrift_with_field(arena, stored, kept);
    return had_some;
}
