// Changes the metastore's entries. Osmia moves and removes the files itself, so the metastore is
// always told to leave them.
#include "catalog/metastore/metastore.h"

static ThriftValue flag(int id, bool value) {
    return thrift_of_integer(id, THRIFT_BOOL, value);
}

// The metastore would otherwise measure the files, which are about to change.
static ThriftValue without_measuring(Arena *arena) {
    return THRIFT_OF(arena, 4, THRIFT_STRUCT,
                     THRIFT_OF(arena, 1, THRIFT_MAP, thrift_of_text(0, "DO_NOT_UPDATE_STATS"),
                               thrift_of_text(0, "true")));
}

static bool alter_partitions(Visit *visit, EntryKey table, ThriftValueList partitions) {
    return CALL(visit, "alter_partitions_with_environment_context", 0,
                thrift_of_text(1, table.database), thrift_of_text(2, table.table),
                thrift_of_items(3, THRIFT_LIST, partitions), without_measuring(visit->arena));
}

static bool alter(Visit *visit, EntryKey key, ThriftValue stored) {
    ThriftValue database = thrift_of_text(1, key.database);
    ThriftValue name = thrift_of_text(2, key.table);
    if (key.kind == ENTRY_DATABASE)
        return CALL(visit, "alter_database", 0, database, thrift_with_id(2, stored));
    if (key.kind == ENTRY_FUNCTION)
        return CALL(visit, "alter_function", 0, database, name, thrift_with_id(3, stored));
    if (key.kind == ENTRY_PARTITION)
        return alter_partitions(visit, key, (ThriftValueList){&stored, 1, 1});
    return CALL(visit, "alter_table_with_environment_context", 0, database, name,
                thrift_with_id(3, stored), without_measuring(visit->arena));
}

static bool drop(Visit *visit, EntryKey key) {
    ThriftValue database = thrift_of_text(1, key.database);
    ThriftValue name = thrift_of_text(2, key.table);
    if (key.kind == ENTRY_DATABASE)
        return CALL(visit, "drop_database", 0, database, flag(2, false), flag(3, false));
    if (key.kind == ENTRY_FUNCTION)
        return CALL(visit, "drop_function", 0, database, name);
    if (key.kind == ENTRY_PARTITION)
        return CALL(visit, "drop_partition_by_name", 0, database, name,
                    thrift_of_text(3, key.partition), flag(4, false));
    return CALL(visit, "drop_table", 0, database, name, flag(3, false));
}

static bool create(Visit *visit, EntryKind kind, ThriftValue stored) {
    static const char *const methods[] = {[ENTRY_DATABASE] = "create_database",
                                          [ENTRY_TABLE] = "create_table",
                                          [ENTRY_PARTITION] = "add_partition",
                                          [ENTRY_FUNCTION] = "create_function"};
    // Properties that were copied from another table say nothing of this one's rows.
    if (kind == ENTRY_TABLE)
        entry_forget_statistics(kind, &stored, visit->arena);
    return CALL(visit, methods[kind], 0, thrift_with_id(1, stored));
}

static bool is_same_place(EntryKind kind, const void *one, const void *other) {
    const char *locations[] = {entry_location(kind, one), entry_location(kind, other)};
    return !locations[0] || !locations[1] || text_equal(locations[0], locations[1]);
}

// Hive adds properties to an entry, and may make it external, so only what it leaves alone tells
// whether this is the same one.
static bool is_same_entry(EntryKind kind, const void *one, const void *other) {
    if (!is_same_place(kind, one, other))
        return false;
    return kind != ENTRY_TABLE ||
           text_equal(((const Table *)one)->owner, ((const Table *)other)->owner);
}

static bool change_existing(Visit *visit, const CatalogChange *change, const ThriftValue *stored,
                            bool *conflicts) {
    Arena *arena = visit->arena;
    EntryKey key = change->key;
    const void *current = entry_decode(key.kind, stored, arena, visit->error);
    if (!current)
        return false;
    if (!change->after) {
        *conflicts = !is_same_entry(key.kind, current, change->before);
        return *conflicts || drop(visit, key);
    }
    ThriftValue sides[] = {entry_encode(key, current, arena),
                           entry_encode(key, change->before, arena),
                           entry_encode(key, change->after, arena)};
    ThriftValue merged =
        entry_merge((Merge){stored, &sides[0], &sides[1], &sides[2]}, conflicts, arena);
    if (key.kind != ENTRY_DATABASE && !is_same_place(key.kind, change->before, change->after))
        entry_forget_statistics(key.kind, &merged, arena);
    return *conflicts || alter(visit, key, merged);
}

static bool apply_change(Visit *visit, const CatalogChange *change, bool skips_unexpected) {
    if (!visit_fetch(visit, change->key))
        return false;
    const ThriftValue *stored = visit->result;
    bool conflicts = !stored != !change->before;
    if (!conflicts && !(stored ? change_existing(visit, change, stored, &conflicts)
                               : create(visit, change->key.kind,
                                        entry_encode(change->key, change->after, visit->arena))))
        return false;
    return !conflicts || skips_unexpected ||
           error_set(visit->error, "%s %s", entry_describe(visit->arena, change->key),
                     change->before ? "was changed by another statement" : "already exists");
}

static bool is_of_same_table(EntryKey one, EntryKey other) {
    return text_equal(one.database, other.database) && text_equal(one.table, other.table);
}

// How many changes from the first all add, or all drop, partitions of one table.
static size_t count_alike(const CatalogChange *first, const CatalogChange *end) {
    const CatalogChange *next = first;
    while (next < end && next->key.kind == ENTRY_PARTITION &&
           is_of_same_table(next->key, first->key) && !(first->before ? next->after : next->before))
        next++;
    return (size_t)(next - first);
}

static bool add_partitions(Visit *visit, const CatalogChange *changes, size_t count) {
    ThriftValueList partitions = {0};
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(visit->arena, partitions,
                  entry_encode(changes[i].key, changes[i].after, visit->arena));
    return CALL(visit, "add_partitions", 0, thrift_of_items(1, THRIFT_LIST, partitions));
}

// Makes as many changes as one call can, and counts them. A table takes its partitions with it.
static bool apply_some(Visit *visit, const CatalogChange *next, const CatalogChange *end,
                       bool skips_unexpected, size_t *count) {
    *count = skips_unexpected
                 ? 0
                 : count_alike(next, next->before
                                         ? end
                                         : next + min_size((size_t)(end - next), ENTRIES_PER_CALL));
    const CatalogChange *following = next + *count;
    if (*count && !next->before)
        return add_partitions(visit, next, *count);
    if (*count && following < end && following->key.kind == ENTRY_TABLE && !following->after &&
        is_of_same_table(following->key, next->key))
        return true;
    *count = max_size(*count, 1);
    for (size_t i = 0; i < *count; i++) {
        if (!apply_change(visit, &next[i], skips_unexpected))
            return false;
        arena_reset(visit->arena);
    }
    return true;
}

bool metastore_apply(Catalog *catalog, CatalogChangeList changes, bool skips_unexpected,
                     Error *error) {
    Visit visit = {(Metastore *)catalog, arena_create(), error, NULL};
    bool is_applied = true;
    for (size_t done = 0, count; is_applied && done < changes.count; done += count) {
        is_applied = apply_some(&visit, changes.items + done, changes.items + changes.count,
                                skips_unexpected, &count);
        arena_reset(visit.arena);
    }
    arena_destroy(visit.arena);
    return is_applied;
}

static bool forget_of_table(Visit *visit, EntryKey key) {
    if (!visit_fetch(visit, key))
        return false;
    ThriftValue table = visit->result ? *visit->result : (ThriftValue){0};
    return !entry_forget_statistics(ENTRY_TABLE, &table, visit->arena) || alter(visit, key, table);
}

static bool forget_of_partitions(Visit *visit, EntryKey table, TextList names) {
    ThriftValueList changed = {0};
    if (!visit_fetch_partitions(visit, table, names))
        return false;
    FOR_EACH_THRIFT_ITEM (stored, visit->result) {
        ThriftValue partition = *stored;
        if (entry_forget_statistics(ENTRY_PARTITION, &partition, visit->arena))
            LIST_PUSH(visit->arena, changed, partition);
    }
    return !changed.count || alter_partitions(visit, table, changed);
}

static bool forget_statistics(Visit *visit, EntryKeyList keys) {
    for (size_t next = 0; next < keys.count; arena_reset(visit->arena)) {
        EntryKey first = keys.items[next];
        TextList names = {0};
        while (next < keys.count && names.count < ENTRIES_PER_CALL &&
               keys.items[next].kind == ENTRY_PARTITION &&
               is_of_same_table(keys.items[next], first))
            LIST_PUSH(visit->arena, names, keys.items[next++].partition);
        next += !names.count;
        if (!(names.count ? forget_of_partitions(visit, first, names)
                          : forget_of_table(visit, first)))
            return false;
    }
    return true;
}

static EntryKeyList without_new_entries(EntryKeyList keys, CatalogChangeList changes,
                                        Arena *arena) {
    EntryKeyList old = {0};
    Map made = {0};
    FOR_EACH (change, changes)
        if (!change->before)
            map_put(arena, &made, bytes_of(entry_describe(arena, change->key)), change);
    FOR_EACH (key, keys)
        if (!map_get(&made, bytes_of(entry_describe(arena, *key))))
            LIST_PUSH(arena, old, *key);
    return old;
}

static bool check_change(const Catalog *catalog, const CatalogChange *change, Error *error) {
    return change->key.kind != ENTRY_TABLE ||
           ((!change->before || catalog_check_usable(catalog, change->before, "change", error)) &&
            (!change->after || catalog_check_usable(catalog, change->after, "make", error)));
}

bool metastore_prepare(Catalog *catalog, CatalogChangeList changes, EntryKeyList rewritten,
                       Error *error) {
    FOR_EACH (change, changes)
        if (!check_change(catalog, change, error))
            return false;
    Arena *arena = arena_create();
    Visit visit = {(Metastore *)catalog, arena_create_child(arena), error, NULL};
    bool is_ready = lease_confirm(&visit) &&
                    forget_statistics(&visit, without_new_entries(rewritten, changes, arena));
    arena_destroy(arena);
    return is_ready;
}

bool metastore_rename_table(Catalog *catalog, EntryKey from, EntryKey to, Error *error) {
    Arena *arena = arena_create();
    Visit visit = {(Metastore *)catalog, arena, error, NULL};
    bool is_renamed = visit_fetch(&visit, from) &&
                      (visit.result || error_set(error, "%s was dropped by another statement",
                                                 entry_describe(arena, from)));
    if (is_renamed) {
        ThriftValue moved =
            thrift_with_field(arena, visit.result, thrift_of_text(TABLE_DATABASE, to.database));
        is_renamed = alter(&visit, from,
                           thrift_with_field(arena, &moved, thrift_of_text(TABLE_NAME, to.table)));
    }
    arena_destroy(arena);
    return is_renamed;
}
