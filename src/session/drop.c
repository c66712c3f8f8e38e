// DROP TABLE, DROP VIEW and TRUNCATE.
#include "session/definition.h"
#include "session/partitions.h"
#include "session/settings.h"
#include "session/statements.h"

bool table_drop_from_store(Run *run, const Table *table) {
    if (!table->handler || run->session->is_rehearsal)
        return true;
    snapshot_release(run);
    const Handler *handler = registry_find(run->context.registry, REGISTRY_HANDLER, table->handler);
    if (!handler)
        notices_add(run->context.notices,
                    "the data of table \"%s\" was kept, since its handler %s is not known",
                    table->name, table->handler);
    return !handler || !handler->drop ||
           handler->drop(&run->context, table, false, run->arena, run->error);
}

bool commit_drop_table(Commit *commit, const Table *table, PartitionList *partitions) {
    if (!partitions_list(commit->run, table, partitions))
        return false;
    FOR_EACH (partition, *partitions)
        commit_change_partition(commit, table, partition, NULL);
    commit_change(commit, table, table_key(table->database, table->name), table, NULL);
    return true;
}

bool commit_remove_table_files(Commit *commit, const Table *table, PartitionList partitions,
                               bool purges) {
    Run *run = commit->run;
    const char *location = table->storage.location;
    const Database *database;
    if (!table_owns_files(table))
        return true;
    if (!database_lookup(run, table->database, &database))
        return false;
    bool is_own = database && text_equal(location, default_location(run, database, table->name));
    if (!commit_remove_folder(commit, location, is_own,
                              purges || table_purges(table) || table_is_temporary(table)))
        return false;
    FOR_EACH (partition, partitions)
        if (!fs_is_within(partition->storage.location, location) &&
            !commit_remove_partition_files(commit, table, partition, purges))
            return false;
    return true;
}

bool run_drop_table(Run *run, const Statement *statement) {
    const Table *table;
    if (!lock_table(run, statement->table, LOCK_EXCLUSIVE) ||
        !table_lookup(run, statement->table, &table))
        return false;
    if (!table)
        return statement->if_exists ||
               setting_is_on(run->session, "hive.exec.drop.ignorenonexistent") ||
               table_find(run, statement->table);
    if (statement->is_view != (table->kind == TABLE_VIEW)) {
        if (statement->if_exists)
            return true;
        error_format(run->error, "\"%s\" is a %s", table->name,
                     statement->is_view ? "table, not a view" : "view, not a table");
        error_format_hint(run->error, "use DROP %s.", statement->is_view ? "TABLE" : "VIEW");
        return error_at(run->error, statement->table.position);
    }
    PartitionList partitions = {0};
    Commit *commit = table_drop_from_store(run, table) ? commit_create(run) : NULL;
    return commit && commit_begin(commit) && commit_drop_table(commit, table, &partitions) &&
           commit_remove_table_files(commit, table, partitions, statement->purges) &&
           commit_finish(commit);
}

static bool commit_empty_folder(Commit *commit, const Table *table, TextList values,
                                const char *location) {
    commit_rewrite(commit, table, values);
    Publication nothing = {.staged = workspace_stage(commit->workspace, location),
                           .target = location,
                           .overwrites = true,
                           .purges = table_purges(table)};
    return nothing.staged && commit_publish(commit, nothing);
}

bool run_truncate(Run *run, const Statement *statement) {
    const Table *table = lock_table(run, statement->table, LOCK_EXCLUSIVE)
                             ? table_find_of_files(run, statement->table, "truncate")
                             : NULL;
    PartitionList partitions = {0};
    if (!table)
        return false;
    if (!table_owns_files(table) && !statement->is_external) {
        error_format(run->error,
                     "cannot truncate table \"%s\": it is external, so its files are not its own",
                     table->name);
        return error_hint(run->error,
                          "add FORCE, or set its property external.table.purge to true.");
    }
    if (!partitions_select(run, table, &statement->partition, &partitions))
        return false;
    if (statement->partition.terms.count && !partitions.count)
        return fail_missing_partition(run, table, &statement->partition);
    Commit *commit = commit_create(run);
    if (!commit || !commit_begin(commit) ||
        (!table->partition_columns.count &&
         !commit_empty_folder(commit, table, (TextList){0}, table->storage.location)))
        return false;
    FOR_EACH (partition, partitions)
        if (!commit_empty_folder(commit, table, partition->values, partition->storage.location))
            return false;
    return commit_finish(commit);
}
