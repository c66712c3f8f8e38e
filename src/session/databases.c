// USE, and CREATE, ALTER and DROP DATABASE.
#include "session/definition.h"
#include "session/statements.h"

bool run_use(Run *run, const Statement *statement) {
    const char *name = statement->database.text;
    if (!database_find(run, statement->database))
        return false;
    if (!text_equal(name, run->session->database))
        run->session->database = arena_copy_text(run->session->arena, bytes_of(name));
    return true;
}

static bool store_database(Run *run, const Database *before, const Database *after) {
    Commit *commit = commit_create(run);
    if (!commit || !commit_begin(commit))
        return false;
    commit_change(commit, NULL, database_key(after->name), before, after);
    return commit_make_folder(commit, after->location) && commit_finish(commit);
}

// The default database of Hive's metastore is at the root of its warehouse.
static const char *usual_location(Run *run, const char *name) {
    const Warehouse *warehouse = run->session->warehouse;
    const Database *root = warehouse->catalog->is_shared
                               ? database_find(run, (Mention){"default", SIZE_MAX})
                               : &(Database){.location = warehouse->root};
    return root ? fs_join(run->arena, root->location,
                          arena_format(run->arena, "%s.db", folder_name(run->arena, name)))
                : NULL;
}

bool run_create_database(Run *run, const Statement *statement) {
    Mention name = statement->database;
    const Database *existing;
    // Looking first keeps IF NOT EXISTS from waiting for the statements that use the database.
    if (!check_name(run, "database", name.text, name.position) ||
        !database_lookup(run, name.text, &existing) ||
        (!existing &&
         (!lock_database(run, name.text) || !database_lookup(run, name.text, &existing))))
        return false;
    if (existing && statement->if_not_exists)
        return true;
    if (existing) {
        error_format(run->error, "database \"%s\" already exists", name.text);
        return error_at(run->error, name.position);
    }

    Database *database =
        ARENA_MAKE(run->arena, Database, .name = name.text, .comment = statement->comment,
                   .owner = run->session->user, .properties = statement->properties,
                   .location = statement->location.text
                                   ? location_of(run, statement->location, false, ACCESS_WRITE_PATH)
                                   : usual_location(run, name.text));
    return database->location && store_database(run, NULL, database);
}

bool run_alter_database(Run *run, const Statement *statement) {
    const Database *before = lock_database(run, statement->database.text)
                                 ? database_find(run, statement->database)
                                 : NULL;
    if (!before)
        return false;
    Database *after = arena_copy(run->arena, before, sizeof *before);
    after->properties = (Properties){0};
    properties_set_all(run->arena, &after->properties, &before->properties);
    properties_set_all(run->arena, &after->properties, &statement->properties);
    if (statement->name.text)
        after->owner = statement->name.text;
    if (statement->location.text)
        after->location = location_of(run, statement->location, false, ACCESS_WRITE_PATH);
    return after->location && store_database(run, before, after);
}

typedef struct DroppedTable {
    const Table *table;
    PartitionList partitions;
} DroppedTable;

typedef LIST(DroppedTable) DroppedTableList;

static bool add_tables_of(Run *run, Catalog *catalog, const char *database,
                          DroppedTableList *tables) {
    TextList names = {0};
    if (catalog && !catalog->list_tables(catalog, database, run->arena, &names, run->error))
        return false;
    FOR_EACH (name, names) {
        const void *table;
        if (!catalog->find(catalog, table_key(database, *name), run->arena, &table, run->error))
            return false;
        LIST_PUSH(run->arena, *tables, {.table = table});
    }
    return true;
}

static bool drop_functions(Commit *commit, const char *database) {
    Run *run = commit->run;
    Catalog *catalog = run->session->warehouse->catalog;
    TextList names = {0};
    if (!catalog->list_functions(catalog, database, run->arena, &names, run->error))
        return false;
    FOR_EACH (name, names) {
        const void *function;
        if (!catalog->find(catalog, function_key(database, *name), run->arena, &function,
                           run->error))
            return false;
        commit_change(commit, NULL, function_key(database, *name), function, NULL);
    }
    return true;
}

static bool drop_with_tables(Run *run, const Database *database, DroppedTableList tables) {
    snapshot_release(run);
    FOR_EACH (dropped, tables)
        if (!table_drop_from_store(run, dropped->table))
            return false;
    Commit *commit = commit_create(run);
    if (!commit || !commit_begin(commit) || !drop_functions(commit, database->name))
        return false;
    FOR_EACH (dropped, tables)
        if (!commit_drop_table(commit, dropped->table, &dropped->partitions))
            return false;
    FOR_EACH (dropped, tables)
        if (!commit_remove_table_files(commit, dropped->table, dropped->partitions, false))
            return false;
    // What is left in its folder, such as an external table's files, is not the database's.
    LIST_PUSH(run->arena, commit->emptied_folders, database->location);
    commit_change(commit, NULL, database_key(database->name), database, NULL);
    return commit_finish(commit);
}

bool run_drop_database(Run *run, const Statement *statement) {
    const char *name = statement->database.text;
    const Database *database;
    DroppedTableList tables = {0};
    if (text_equal(name, "default"))
        return error_set(run->error, "the default database cannot be dropped");
    if (!lock_database(run, name) || !database_lookup(run, name, &database))
        return false;
    if (!database)
        return statement->if_exists || database_find(run, statement->database);
    const Warehouse *warehouse = run->session->warehouse;
    if (!add_tables_of(run, warehouse->catalog, name, &tables) ||
        !add_tables_of(run, warehouse->temporary_catalog, name, &tables))
        return false;
    TextList functions = {0};
    if (!warehouse->catalog->list_functions(warehouse->catalog, name, run->arena, &functions,
                                            run->error))
        return false;
    if ((tables.count || functions.count) && !statement->cascades) {
        error_format(run->error, "database \"%s\" still has %s, such as \"%s\"", name,
                     tables.count ? "tables" : "functions",
                     tables.count ? tables.items[0].table->name : functions.items[0]);
        return error_hint(run->error, "add CASCADE to drop them too.");
    }
    return drop_with_tables(run, database, tables);
}
