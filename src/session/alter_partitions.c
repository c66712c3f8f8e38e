// ALTER TABLE's ADD PARTITION, DROP PARTITION, RENAME TO PARTITION and EXCHANGE PARTITION.
#include "session/partitions.h"
#include "session/settings.h"
#include "session/statements.h"

static Commit *begin_altering(Run *run, const Statement *statement, LockMode mode,
                              const Table **table) {
    *table = lock_table(run, statement->table, mode)
                 ? table_find_of_files(run, statement->table, "change the partitions of")
                 : NULL;
    Commit *commit = *table ? commit_create(run) : NULL;
    return commit && commit_begin(commit) ? commit : NULL;
}

static bool fail_existing(Run *run, const Table *table, const PartitionSyntax *syntax,
                          const char *name) {
    error_format(run->error, "table \"%s\" already has the partition %s", table->name, name);
    return error_at(run->error, syntax->position);
}

// Hive takes a relative location to be below the table's.
static const char *partition_location(Run *run, const Table *table, Mention location) {
    if (*location.text && *location.text != '/' && !strstr(location.text, ":/"))
        location.text = fs_join(run->arena, table->storage.location, location.text);
    return location_of(run, location, false, ACCESS_READ_PATH);
}

static bool add_partition(Commit *commit, const Table *table, const PartitionSyntax *syntax,
                          bool if_not_exists, Map *added) {
    Run *run = commit->run;
    TextList values;
    const Partition *existing;
    if (!partition_read_all_values(run, table, syntax, &values) ||
        !partition_lookup(run, table, values, &existing))
        return false;
    const char *name = partition_name(run->arena, &table->partition_columns, values);
    if (existing || map_get(added, bytes_of(name)))
        return if_not_exists || fail_existing(run, table, syntax, name);
    map_put(run->arena, added, bytes_of(name), name);
    Partition *partition = partition_create(run, table, values);
    if (syntax->location.text)
        partition->storage.location = partition_location(run, table, syntax->location);
    if (!partition->storage.location)
        return false;
    commit_change_partition(commit, table, NULL, partition);
    return commit_make_folder(commit, partition->storage.location);
}

bool run_add_partitions(Run *run, const Statement *statement) {
    const Table *table;
    Map added = {0};
    Commit *commit = begin_altering(run, statement, LOCK_SHARED, &table);
    if (!commit)
        return false;
    FOR_EACH (syntax, statement->partitions)
        if (!add_partition(commit, table, syntax, statement->if_not_exists, &added))
            return false;
    return commit_finish(commit);
}

// A column without a value would quietly match every partition.
static bool check_has_values(Run *run, const PartitionSyntax *syntax) {
    FOR_EACH (term, syntax->terms) {
        if (term->comparison)
            continue;
        error_format(run->error, "partition column \"%s\" needs a value here", term->column.text);
        return error_at(run->error, term->column.position);
    }
    return true;
}

static bool select_dropped(Run *run, const Table *table, const Statement *statement,
                           PartitionList *dropped) {
    bool may_be_missing =
        statement->if_exists || setting_is_on(run->session, "hive.exec.drop.ignorenonexistent");
    Map seen = {0};
    FOR_EACH (syntax, statement->partitions) {
        PartitionList selected;
        if (!check_has_values(run, syntax) || !partitions_select(run, table, syntax, &selected))
            return false;
        if (!selected.count && !may_be_missing)
            return fail_missing_partition(run, table, syntax);
        FOR_EACH (partition, selected) {
            Bytes name =
                bytes_of(partition_name(run->arena, &table->partition_columns, partition->values));
            if (!map_get(&seen, name))
                LIST_PUSH(run->arena, *dropped, *partition);
            map_put(run->arena, &seen, name, partition);
        }
    }
    return true;
}

bool run_drop_partitions(Run *run, const Statement *statement) {
    const Table *table;
    PartitionList dropped = {0};
    Commit *commit = begin_altering(run, statement, LOCK_SHARED, &table);
    if (!commit || !select_dropped(run, table, statement, &dropped))
        return false;
    FOR_EACH (partition, dropped)
        commit_change_partition(commit, table, partition, NULL);
    FOR_EACH (partition, dropped)
        if (!commit_remove_partition_files(commit, table, partition, statement->purges))
            return false;
    return commit_finish(commit);
}

bool run_rename_partition(Run *run, const Statement *statement) {
    const Table *table;
    const PartitionSyntax *syntax = &statement->partitions.items[0];
    const Partition *existing;
    TextList values;
    Commit *commit = begin_altering(run, statement, LOCK_EXCLUSIVE, &table);
    const Partition *before = commit ? partition_find(run, table, &statement->partition) : NULL;
    if (!before || !partition_read_all_values(run, table, syntax, &values) ||
        !partition_lookup(run, table, values, &existing))
        return false;
    if (existing)
        return fail_existing(run, table, syntax,
                             partition_name(run->arena, &table->partition_columns, values));
    Partition *after = ARENA_MAKE(run->arena, Partition, values, before->storage);
    commit_change_partition(commit, table, before, NULL);
    bool is_own = table_owns_files(table) &&
                  text_equal(before->storage.location,
                             partition_create(run, table, before->values)->storage.location);
    if (is_own && !commit_rename_folder(commit, &after->storage.location,
                                        partition_create(run, table, values)->storage.location))
        return false;
    commit_change_partition(commit, table, NULL, after);
    return commit_finish(commit);
}

static bool has_same_columns(Run *run, FieldList left, FieldList right) {
    return text_equal(type_name(run->arena, type_struct(run->arena, left)),
                      type_name(run->arena, type_struct(run->arena, right)));
}

static bool move_partition(Commit *commit, const Table *source, const Partition *before,
                           const Table *target, const PartitionSyntax *syntax) {
    Run *run = commit->run;
    const char *name = partition_name(run->arena, &target->partition_columns, before->values);
    const char *wanted = partition_create(run, target, before->values)->storage.location;
    const Partition *existing;
    if (!partition_lookup(run, target, before->values, &existing))
        return false;
    if (existing)
        return fail_existing(run, target, syntax, name);
    Partition *after = ARENA_MAKE(run->arena, Partition, before->values, before->storage);
    commit_change_partition(commit, source, before, NULL);
    if (!commit_rename_folder(commit, &after->storage.location, wanted))
        return false;
    if (!text_equal(after->storage.location, wanted))
        return error_set(run->error, "the folder of partition %s cannot be renamed to %s", name,
                         wanted);
    commit_change_partition(commit, target, NULL, after);
    return true;
}

bool run_exchange_partitions(Run *run, const Statement *statement) {
    static const char action[] = "exchange the partitions of";
    LockList locks = {0};
    locks_add_table(run, &locks, statement->table, LOCK_EXCLUSIVE);
    locks_add_table(run, &locks, statement->other_table, LOCK_EXCLUSIVE);
    const Table *target =
        locks_take(run, locks) ? table_find_of_files(run, statement->table, action) : NULL;
    const Table *source = target ? table_find_of_files(run, statement->other_table, action) : NULL;
    if (!source)
        return false;
    if (!has_same_columns(run, source->storage.columns, target->storage.columns) ||
        !has_same_columns(run, source->partition_columns, target->partition_columns))
        return error_set(run->error, "tables \"%s\" and \"%s\" have different columns",
                         target->name, source->name);
    PartitionList moved;
    Commit *commit = commit_create(run);
    if (!commit || !commit_begin(commit) || !check_has_values(run, &statement->partition) ||
        !partitions_select(run, source, &statement->partition, &moved))
        return false;
    if (!moved.count)
        return fail_missing_partition(run, source, &statement->partition);
    FOR_EACH (partition, moved)
        if (!move_partition(commit, source, partition, target, &statement->partition))
            return false;
    return commit_finish(commit);
}
