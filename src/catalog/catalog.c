#include "catalog/catalog.h"

const char *entry_describe(Arena *arena, EntryKey key) {
    if (key.kind == ENTRY_DATABASE)
        return arena_format(arena, "database \"%s\"", key.database);
    if (key.kind != ENTRY_PARTITION)
        return arena_format(arena, "%s \"%s.%s\"", key.kind == ENTRY_TABLE ? "table" : "function",
                            key.database, key.table);
    return arena_format(arena, "partition %s of table \"%s.%s\"", key.partition, key.database,
                        key.table);
}

const char *entry_location(EntryKind kind, const void *entry) {
    if (kind == ENTRY_DATABASE)
        return ((const Database *)entry)->location;
    if (kind == ENTRY_TABLE)
        return ((const Table *)entry)->storage.location;
    return kind == ENTRY_PARTITION ? ((const Partition *)entry)->storage.location : NULL;
}

bool catalog_check_usable(const Catalog *catalog, const Table *table, const char *action,
                          Error *error) {
    if (!catalog->is_shared || !properties_flag(&table->properties, "transactional", false))
        return true;
    error_format(
        error, "cannot %s the transactional table \"%s\": only Hive knows which of its files count",
        action, table->name);
    return error_hint(error, "use Hive for it, or an external table.");
}
