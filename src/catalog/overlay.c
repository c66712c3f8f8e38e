#include "catalog/overlay.h"

#include "base/map.h"
#include "storage/partition.h"

typedef struct Overlay {
    Catalog methods;
    Catalog *lower;
    Catalog *upper;
    Arena *arena;
    Map changed; // the entries that the lower catalog no longer speaks for, by their descriptions
} Overlay;

static Catalog *lower_of(const Overlay *overlay) {
    overlay->lower->context = overlay->methods.context;
    return overlay->lower;
}

static bool is_changed(const Overlay *overlay, EntryKey key, Arena *arena) {
    return map_get(&overlay->changed, bytes_of(entry_describe(arena, key)));
}

static bool find(Catalog *methods, EntryKey key, Arena *arena, const void **entry, Error *error) {
    const Overlay *overlay = (Overlay *)methods;
    Catalog *layer = is_changed(overlay, key, arena) ? overlay->upper : lower_of(overlay);
    return layer->find(layer, key, arena, entry, error);
}

static bool list_layer(Catalog *layer, EntryKey parent, Arena *arena, TextList *names,
                       Error *error) {
    if (parent.kind == ENTRY_DATABASE)
        return layer->list_databases(layer, arena, names, error);
    return (parent.kind == ENTRY_TABLE ? layer->list_tables : layer->list_functions)(
        layer, parent.database, arena, names, error);
}

static bool list_names(Catalog *methods, EntryKey key, Arena *arena, TextList *names,
                       Error *error) {
    const Overlay *overlay = (Overlay *)methods;
    TextList lower = {0};
    if (!list_layer(lower_of(overlay), key, arena, &lower, error) ||
        !list_layer(overlay->upper, key, arena, names, error))
        return false;
    FOR_EACH (name, lower) {
        *(key.kind == ENTRY_DATABASE ? &key.database : &key.table) = *name;
        if (!is_changed(overlay, key, arena))
            LIST_PUSH(arena, *names, *name);
    }
    texts_sort_unique(names);
    return true;
}

static bool list_databases(Catalog *methods, Arena *arena, TextList *names, Error *error) {
    return list_names(methods, database_key(""), arena, names, error);
}

static bool list_tables(Catalog *methods, const char *database, Arena *arena, TextList *names,
                        Error *error) {
    return list_names(methods, table_key(database, ""), arena, names, error);
}

static bool list_functions(Catalog *methods, const char *database, Arena *arena, TextList *names,
                           Error *error) {
    return list_names(methods, function_key(database, ""), arena, names, error);
}

static bool list_partitions(Catalog *methods, const Table *table, const char *prefix, Arena *arena,
                            PartitionList *partitions, Error *error) {
    const Overlay *overlay = (Overlay *)methods;
    Catalog *lower = lower_of(overlay);
    const Table *stored;
    PartitionList kept = {0};
    if (!lower->find(lower, table_key(table->database, table->name), arena, (const void **)&stored,
                     error) ||
        (stored && !lower->list_partitions(lower, stored, prefix, arena, &kept, error)) ||
        (stored && lower->is_shared && !lower->load_partitions(lower, stored, kept, arena, error)))
        return false;
    for (size_t i = 0; stored && i < kept.count; i++) {
        const char *name = partition_name(arena, &stored->partition_columns, kept.items[i].values);
        if (!is_changed(overlay, partition_key(table, name), arena))
            LIST_PUSH(arena, *partitions, kept.items[i]);
    }
    return overlay->upper->list_partitions(overlay->upper, table, prefix, arena, partitions, error);
}

static bool list_occupants(Catalog *methods, const char *folder, Arena *arena,
                           OccupantList *occupants, Error *error) {
    const Overlay *overlay = (Overlay *)methods;
    OccupantList lower = {0};
    if (!lower_of(overlay)->list_occupants(overlay->lower, folder, arena, &lower, error))
        return false;
    FOR_EACH (occupant, lower) {
        if (!is_changed(overlay, occupant->key, arena))
            LIST_PUSH(arena, *occupants, *occupant);
    }
    return overlay->upper->list_occupants(overlay->upper, folder, arena, occupants, error);
}

static bool apply(Catalog *methods, CatalogChangeList changes, UNUSED bool skips_unexpected,
                  Error *error) {
    Overlay *overlay = (Overlay *)methods;
    Catalog *upper = overlay->upper;
    FOR_EACH (given, changes) {
        CatalogChange change = *given;
        map_put(overlay->arena, &overlay->changed,
                bytes_of(entry_describe(overlay->arena, change.key)), overlay);
        if (!upper->find(upper, change.key, overlay->arena, &change.before, error) ||
            !upper->apply(upper, (CatalogChangeList){&change, 1, 1}, false, error))
            return false;
    }
    return true;
}

// Nothing that others can see is changed, so no one has to wait.
static bool try_lock(UNUSED Catalog *methods, UNUSED const char *name, UNUSED LockMode mode,
                     bool *is_held, UNUSED Error *error) {
    *is_held = true;
    return true;
}

Catalog *overlay_catalog_open(Catalog *lower, const char *root, Arena *arena, Error *error) {
    Overlay *overlay = ARENA_MAKE(
        arena, Overlay,
        .methods = {.find = find,
                    .list_databases = list_databases,
                    .list_tables = list_tables,
                    .list_functions = list_functions,
                    .list_partitions = list_partitions,
                    .list_occupants = list_occupants,
                    .apply = apply,
                    .try_lock = try_lock},
        .lower = lower, .upper = sqlite_catalog_open(NULL, root, arena, error), .arena = arena);
    return overlay->upper ? &overlay->methods : NULL;
}
