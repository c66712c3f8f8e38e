// Opening the warehouse, and looking things up in it.
#include "session/warehouse.h"

#include "base/suggest.h"
#include "catalog/overlay.h"
#include "clients/metastore/client.h"
#include "fs/fs.h"
#include "session/definition.h"
#include "session/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

static bool add_default_database(Run *run, const Warehouse *warehouse) {
    Catalog *catalog = warehouse->catalog;
    Database database = {.name = "default",
                         .location = warehouse->root,
                         .comment = "Default Hive database",
                         .owner = "public"};
    CatalogChange change = {.key = database_key(database.name), .after = &database};
    const void *found;
    return catalog->find(catalog, change.key, run->arena, &found, run->error) &&
           (found || catalog->apply(catalog, (CatalogChangeList){&change, 1, 1}, true, run->error));
}

// The state folder holds the catalog and the trash, so it is its owner's alone.
static bool make_folders(Run *run, Warehouse *warehouse, const char *state_name, Arena *arena) {
    const char *root =
        fs_normalize(setting_text(run->session, WAREHOUSE_SETTING), run->arena, run->error);
    if (root && fs_is_remote(root)) {
        error_format(run->error, "%s must be a local folder, since it holds the catalog",
                     WAREHOUSE_SETTING);
        return error_hint(run->error,
                          "give a database that LOCATION instead, and its tables go there.");
    }
    if (!root || !fs_make_folders(&run->context, root, run->error))
        return false;
    warehouse->root = fs_resolve(root, arena);
    warehouse->state_folder = fs_join(arena, warehouse->root, state_name);
    warehouse->staging_folder = fs_join(arena, warehouse->state_folder, "staging");
    warehouse->trash_folder = fs_join(arena, warehouse->state_folder, "trash");
    warehouse->journal = fs_join(arena, warehouse->state_folder, "journal");
    if (mkdir(warehouse->state_folder, 0700) != 0 && errno != EEXIST)
        return error_set_errno(run->error, "cannot make the folder %s", warehouse->state_folder);
    FileEntry state;
    if (!fs_status(&run->context, warehouse->state_folder, &state, run->error))
        return false;
    warehouse->identity = state.identity;
    warehouse->volume = state.volume;
    return true;
}

static void destroy_arena(void *arena) {
    arena_destroy(arena);
}

// A journal must be undone in the catalog that it was written for, so each has its own folder. The
// first address stands for a metastore, in whichever order they are listed.
static const char *state_name(const MetastoreOptions *options, Arena *arena) {
    TextList names = {0};
    FOR_EACH (address, options->addresses)
        LIST_PUSH(arena, names,
                  arena_format(
                      arena, ".osmia-%s",
                      folder_name(arena, arena_format(arena, "%s_%d", ADDRESS_FORMAT(*address)))));
    texts_sort_unique(&names);
    return names.count ? names.items[0] : ".osmia";
}

static bool open_catalog(Run *run, Warehouse *warehouse, Arena *arena) {
    MetastoreOptions *options = ARENA_NEW(arena, MetastoreOptions);
    if (!metastore_options_read(&run->context, options, arena, run->error) ||
        !make_folders(run, warehouse, state_name(options, arena), arena))
        return false;
    warehouse->catalog =
        sqlite_catalog_open(warehouse->state_folder, warehouse->root, arena, run->error);
    if (!warehouse->catalog || !options->addresses.count)
        return warehouse->catalog && add_default_database(run, warehouse);
    warehouse->catalog = metastore_catalog_open(
        options, warehouse->catalog,
        arena_format(arena, "osmia-%016" PRIx64 "-", warehouse->identity), arena);
    return true;
}

static bool open_once(Run *run) {
    Arena *arena = arena_create();
    Warehouse *warehouse = ARENA_NEW(arena, Warehouse);
    bool is_open = open_catalog(run, warehouse, arena);
    if (is_open && run->session->is_rehearsal)
        warehouse->catalog =
            overlay_catalog_open(warehouse->catalog, warehouse->root, arena, run->error);
    if (!is_open || !warehouse->catalog) {
        arena_destroy(arena);
        return error_prefix(run->error, "cannot open the warehouse");
    }
    arena_on_release(run->session->arena, destroy_arena, arena);
    run->session->warehouse = warehouse;
    return true;
}

Warehouse *warehouse_open(Run *run) {
    if (!run->session->warehouse && !run_housekeeping(run, open_once))
        return NULL;
    run->session->warehouse->catalog->context = &run->context;
    run->context.trash_folder = run->session->warehouse->trash_folder;
    return run->session->warehouse;
}

bool temporary_tables_open(Run *run) {
    Warehouse *warehouse = warehouse_open(run);
    if (!warehouse || warehouse->temporary_catalog)
        return warehouse != NULL;
    Arena *arena = run->session->arena;
    const char *name = staging_claim(run, arena);
    if (!name)
        return false;
    warehouse->temporary_folder = fs_join(arena, warehouse->staging_folder, name);
    warehouse->temporary_catalog = sqlite_catalog_open(NULL, warehouse->root, arena, run->error);
    return warehouse->temporary_catalog != NULL;
}

bool table_is_temporary(const Table *table) {
    return properties_find(&table->properties, TEMPORARY_PROPERTY) != NULL;
}

Catalog *table_catalog(Run *run, const Table *table) {
    Catalog *catalog = snapshot_take(run, LOCK_SHARED);
    return catalog && table_is_temporary(table) ? run->session->warehouse->temporary_catalog
                                                : catalog;
}

TableName table_name_in_full(const Run *run, TableName name) {
    if (!name.database)
        name.database = run->session->database;
    return name;
}

static void suggest_among(Run *run, const char *wanted, TextList names) {
    Suggestion suggestion = {.wanted = wanted};
    FOR_EACH (name, names)
        suggestion_consider(&suggestion, *name);
    if (suggestion.nearest)
        error_format_hint(run->error, "did you mean \"%s\"?", suggestion.nearest);
}

bool database_lookup(Run *run, const char *name, const Database **database) {
    Catalog *catalog = snapshot_take(run, LOCK_SHARED);
    const void *found = NULL;
    bool succeeded =
        catalog && catalog->find(catalog, database_key(name), run->arena, &found, run->error);
    *database = found;
    return succeeded;
}

const Database *database_find(Run *run, Mention name) {
    const Database *database;
    if (!database_lookup(run, name.text, &database))
        return NULL;
    Catalog *catalog = run->session->warehouse->catalog;
    TextList names = {0};
    if (database || !catalog->list_databases(catalog, run->arena, &names, run->error))
        return database;
    error_format(run->error, "database \"%s\" does not exist", name.text);
    suggest_among(run, name.text, names);
    if (name.position != SIZE_MAX)
        error_at(run->error, name.position);
    return NULL;
}

bool table_lookup(Run *run, TableName name, const Table **table) {
    EntryKey key = table_key(table_name_in_full(run, name).database, name.name);
    Catalog *catalog = snapshot_take(run, LOCK_SHARED);
    Catalog *temporary = catalog ? run->session->warehouse->temporary_catalog : NULL;
    const void *found = NULL;
    bool succeeded =
        catalog &&
        (!temporary || temporary->find(temporary, key, run->arena, &found, run->error)) &&
        (found || catalog->find(catalog, key, run->arena, &found, run->error));
    *table = found;
    return succeeded;
}

bool table_names(Run *run, const char *database, TextList *names) {
    Catalog *catalog = snapshot_take(run, LOCK_SHARED);
    Catalog *temporary = catalog ? run->session->warehouse->temporary_catalog : NULL;
    if (!catalog || !catalog->list_tables(catalog, database, run->arena, names, run->error) ||
        (temporary && !temporary->list_tables(temporary, database, run->arena, names, run->error)))
        return false;
    texts_sort_unique(names);
    return true;
}

const Table *table_find(Run *run, TableName name) {
    name = table_name_in_full(run, name);
    const Table *table;
    TextList names = {0};
    if (!table_lookup(run, name, &table))
        return NULL;
    if (table || !database_find(run, (Mention){name.database, name.position}) ||
        !table_names(run, name.database, &names))
        return table;
    error_format(run->error, "table \"%s\" does not exist in database \"%s\"", name.name,
                 name.database);
    suggest_among(run, name.name, names);
    if (name.position != SIZE_MAX)
        error_at(run->error, name.position);
    return NULL;
}

static bool check_usable(Run *run, const Table *table, const char *action) {
    return table_is_temporary(table) ||
           catalog_check_usable(run->session->warehouse->catalog, table, action, run->error);
}

const Table *table_find_stored(Run *run, TableName name, const char *action) {
    const Table *table = table_find(run, name);
    if (!table || table->kind != TABLE_VIEW)
        return table && check_usable(run, table, action) ? table : NULL;
    error_format(run->error, "cannot %s \"%s\": it is a view", action, table->name);
    error_at(run->error, name.position);
    return NULL;
}

static bool pass_error(const Run *run, Error *error) {
    if (error != run->error)
        *error = *run->error;
    return false;
}

static const Table *source_find_table(void *owner, const char *database, const char *name,
                                      Error *error) {
    Run *run = owner;
    const Table *table = map_get(&run->loaded_paths, bytes_of(name));
    if (table)
        return table;
    table = table_find(run, (TableName){database, name, SIZE_MAX});
    if (table && !check_usable(run, table, "read"))
        table = NULL;
    if (table)
        LIST_PUSH(run->arena, run->tables_read, table);
    else
        pass_error(run, error);
    return table;
}

static bool source_list_partitions(void *owner, const Table *table, PartitionList *partitions,
                                   Error *error) {
    Run *run = owner;
    Catalog *catalog = table_catalog(run, table);
    return catalog ? catalog->list_partitions(catalog, table, "", run->arena, partitions, error)
                   : pass_error(run, error);
}

bool partitions_load(Run *run, const Table *table, PartitionList partitions) {
    Catalog *catalog = table_catalog(run, table);
    return catalog && (!catalog->is_shared || catalog->load_partitions(catalog, table, partitions,
                                                                       run->arena, run->error));
}

static bool source_load_partitions(void *owner, const Table *table, PartitionList partitions,
                                   Error *error) {
    return partitions_load(owner, table, partitions) || pass_error(owner, error);
}

TableSource run_table_source(Run *run) {
    return (TableSource){run, source_find_table, source_list_partitions, source_load_partitions,
                         NULL};
}
