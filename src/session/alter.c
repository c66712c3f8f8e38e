// ALTER TABLE and ALTER VIEW, but for adding, dropping and renaming partitions.
#include "session/constraints.h"
#include "session/partitions.h"
#include "session/settings.h"
#include "session/statements.h"
#include "storage/files/files.h"

// Whether Hive's metastore lets what was stored as `from` be read as `to`.
static bool is_compatible(const Type *from, const Type *to) {
    if (type_is_nested(from) || type_is_nested(to))
        return type_equal(from, to);
    if (from->kind == to->kind || (type_is_text(from) && to->kind == TYPE_DOUBLE))
        return true;
    if (type_is_text(to))
        return type_is_text(from) || type_is_numeric(from) || from->kind == TYPE_DATE ||
               from->kind == TYPE_TIMESTAMP;
    return type_is_numeric(from) && type_is_numeric(to) && from->kind < to->kind;
}

// `retypes_files` says that the files there are will be read with the new columns.
static bool check_compatible(Run *run, const Storage *storage, FieldList after,
                             bool retypes_files) {
    static const char setting[] = "hive.metastore.disallow.incompatible.col.type.changes";
    FieldList before = storage->columns;
    if (retypes_files && setting_is_on(run->session, setting) &&
        !files_check_retyping(&run->context, storage, after, run->error))
        return false;
    for (size_t i = 0;
         setting_is_on(run->session, setting) && i < min_size(before.count, after.count); i++) {
        const Field *old = &before.items[i];
        if (is_compatible(old->type, after.items[i].type))
            continue;
        error_format(run->error, "column \"%s\" would read as %s what column \"%s\" stored as %s",
                     after.items[i].name, type_name(run->arena, after.items[i].type), old->name,
                     type_name(run->arena, old->type));
        return error_hint(run->error, "to allow that, SET %s=false.", setting);
    }
    return true;
}

static void rename_in_buckets(Run *run, Storage *storage, const char *from, const char *to) {
    Storage renamed = {0};
    FOR_EACH (name, storage->bucket_columns)
        LIST_PUSH(run->arena, renamed.bucket_columns, text_equal(*name, from) ? to : *name);
    FOR_EACH (order, storage->bucket_order)
        LIST_PUSH(run->arena, renamed.bucket_order,
                  {text_equal(order->column, from) ? to : order->column, order->is_descending});
    storage->bucket_columns = renamed.bucket_columns;
    storage->bucket_order = renamed.bucket_order;
}

static bool change_column(Run *run, const Table *table, const Statement *statement,
                          Storage *storage) {
    FieldList *columns = &storage->columns;
    Field changed = statement->columns.items[0];
    size_t from;
    if (!fields_find(columns, statement->name.text, &from))
        return fail_missing_column(run, table, statement->name);
    if (!changed.comment)
        changed.comment = columns->items[from].comment;
    columns->count--;
    memmove(columns->items + from, columns->items + from + 1,
            (columns->count - from) * sizeof(Field));
    size_t to = statement->is_first ? 0 : from;
    if (statement->after_column.text && !fields_find(columns, statement->after_column.text, &to))
        return fail_missing_column(run, table, statement->after_column);
    to += statement->after_column.text != NULL;
    memmove(columns->items + to + 1, columns->items + to, (columns->count - to) * sizeof(Field));
    columns->items[to] = changed;
    columns->count++;
    rename_in_buckets(run, storage, statement->name.text, changed.name);
    return true;
}

// `storage` is a copy of the table's, or of one of its partitions'.
static bool alter_storage(Run *run, const Table *table, const Statement *statement,
                          Storage *storage) {
    switch (statement->alteration) {
    case ALTER_ADD_COLUMNS:
        FOR_EACH (column, statement->columns)
            LIST_PUSH(run->arena, storage->columns, *column);
        return true;
    case ALTER_REPLACE_COLUMNS:
        storage->columns = statement->columns;
        return true;
    case ALTER_CHANGE_COLUMN:
        return change_column(run, table, statement, storage);
    case ALTER_UPDATE_COLUMNS:
        storage->columns = table->storage.columns;
        return true;
    case ALTER_SET_STORAGE:
        if (!table->handler)
            return storage_apply(run, &statement->storage, storage);
        properties_set_all(run->arena, &storage->serde_properties,
                           &statement->storage.serde_properties);
        return true;
    case ALTER_UNSET_SERDE_PROPERTIES:
        FOR_EACH (property, statement->properties)
            properties_remove(&storage->serde_properties, property->key);
        return true;
    case ALTER_SET_LOCATION:
        if (table->handler)
            return error_set(run->error,
                             "table \"%s\" has a storage handler, so it has no location",
                             table->name);
        storage->location = location_of(run, statement->location, false, ACCESS_READ_PATH);
        return storage->location != NULL;
    case ALTER_SET_BUCKETS:
        storage->bucket_count = statement->buckets.bucket_count;
        storage->bucket_columns = statement->buckets.bucket_columns;
        storage->bucket_order = statement->buckets.bucket_order;
        return true;
    default:
        return true;
    }
}

static bool alter_properties(Run *run, const Statement *statement, Table *table) {
    bool may_be_missing =
        statement->if_exists || setting_is_on(run->session, "hive.exec.drop.ignorenonexistent");
    if (statement->alteration == ALTER_SET_OWNER)
        table->owner = statement->name.text;
    FOR_EACH (property, statement->properties) {
        if (text_equal(property->key, TEMPORARY_PROPERTY))
            return error_set(run->error, "the property %s is reserved", property->key);
        if (statement->alteration == ALTER_SET_PROPERTIES)
            properties_set(run->arena, &table->properties, property->key, property->value);
        else if (!properties_remove(&table->properties, property->key) && !may_be_missing)
            return error_set(run->error, "table \"%s\" has no property %s", table->name,
                             property->key);
    }
    if (table->kind != TABLE_VIEW)
        table->kind = table_has_flag(table, "EXTERNAL") ? TABLE_EXTERNAL : TABLE_MANAGED;
    return true;
}

static bool alter_partitions(Commit *commit, const Table *table, const Statement *statement) {
    Run *run = commit->run;
    PartitionList partitions;
    if ((statement->alteration == ALTER_SET_LOCATION &&
         !partition_find(run, table, &statement->partition)) ||
        !partitions_select(run, table, &statement->partition, &partitions))
        return false;
    if (!partitions.count)
        return fail_missing_partition(run, table, &statement->partition);
    FOR_EACH (before, partitions) {
        Partition *after =
            ARENA_MAKE(run->arena, Partition, before->values, storage_copy(run, &before->storage));
        Table as_table = *table;
        if (!alter_storage(run, table, statement, &after->storage))
            return false;
        as_table.storage = after->storage;
        if (!table_check(run, &as_table))
            return false;
        commit_change_partition(commit, table, before, after);
    }
    return true;
}

static bool cascade_columns(Commit *commit, const Table *table) {
    Run *run = commit->run;
    PartitionList partitions = {0};
    if (!partitions_list(run, table, &partitions))
        return false;
    FOR_EACH (before, partitions) {
        Partition *after = arena_copy(run->arena, before, sizeof *before);
        after->storage.columns = table->storage.columns;
        commit_change_partition(commit, table, before, after);
    }
    return true;
}

static bool is_of_properties(const Statement *statement) {
    return statement->alteration <= ALTER_SET_OWNER;
}

static bool alter_constraints(Run *run, const Statement *statement, Table *table) {
    if (statement->alteration == ALTER_DROP_CONSTRAINT)
        return constraint_drop(run, table, statement->name);
    if (statement->alteration == ALTER_CHANGE_COLUMN)
        constraints_rename_column(run, table, statement->name.text,
                                  statement->columns.items[0].name);
    return constraints_add(run, table, statement->constraints);
}

// Every partition must have a value of the new type, or its rows would read as NULL's.
static bool change_partition_column(Run *run, const Statement *statement, Table *table) {
    FieldList *columns = &table->partition_columns;
    size_t column;
    PartitionList partitions = {0};
    if (!fields_find(columns, statement->name.text, &column)) {
        error_format(run->error, "\"%s\" is not a partition column of table \"%s\"",
                     statement->name.text, table->name);
        return error_at(run->error, statement->name.position);
    }
    if (!partitions_list(run, table, &partitions))
        return false;
    columns->items = arena_copy(run->arena, columns->items, columns->count * sizeof(Field));
    columns->items[column] = statement->columns.items[0];
    FOR_EACH (partition, partitions)
        if (!partition_normal_value(run, table, column, partition->values.items[column]))
            return error_at(run->error, statement->name.position);
    return true;
}

static bool alter_whole_table(Commit *commit, const Table *before, const Statement *statement) {
    Run *run = commit->run;
    Table *after = table_copy(run, before);
    if (statement->alteration == ALTER_PARTITION_COLUMN &&
        !change_partition_column(run, statement, after))
        return false;
    if (!(is_of_properties(statement) ? alter_properties(run, statement, after)
                                      : alter_storage(run, before, statement, &after->storage)) ||
        (after->storage.location &&
         !files_derive_columns(&run->context, after, run->arena, run->error)) ||
        !alter_constraints(run, statement, after) || !table_check(run, after) ||
        (!is_of_properties(statement) &&
         !check_compatible(run, &before->storage, after->storage.columns,
                           statement->cascades || !before->partition_columns.count)))
        return false;
    commit_change(commit, before, table_key(before->database, before->name), before, after);
    return !statement->cascades || cascade_columns(commit, after);
}

static const Table *find_altered(Run *run, const Statement *statement) {
    const Table *table = table_find(run, statement->table);
    if (!table || statement->is_view == (table->kind == TABLE_VIEW))
        return table;
    error_format(run->error, "\"%s\" is a %s", table->name,
                 statement->is_view ? "table, not a view" : "view, not a table");
    error_format_hint(run->error, "use ALTER %s.", statement->is_view ? "TABLE" : "VIEW");
    error_at(run->error, statement->table.position);
    return NULL;
}

bool run_alter_table(Run *run, const Statement *statement) {
    const Table *table =
        lock_table(run, statement->table, LOCK_EXCLUSIVE) ? find_altered(run, statement) : NULL;
    bool is_of_partitions = statement->partition.terms.count > 0;
    if (!table)
        return false;
    if (table->kind == TABLE_VIEW && !is_of_properties(statement))
        return error_set(run->error,
                         "only the name, the properties and the query of a view can be altered");
    if (is_of_partitions && is_of_properties(statement))
        return error_set(run->error, "a partition has no owner or table properties of its own");
    Commit *commit = commit_create(run);
    return commit && commit_begin(commit) &&
           (is_of_partitions ? alter_partitions(commit, table, statement)
                             : alter_whole_table(commit, table, statement)) &&
           commit_finish(commit);
}

static bool rename_table(Commit *commit, const Table *before, Table *after,
                         const Database *database) {
    Run *run = commit->run;
    const char *old_location = before->storage.location;
    const Database *old_database;
    PartitionList partitions = {0};
    if (!database_lookup(run, before->database, &old_database) ||
        !commit_drop_table(commit, before, &partitions))
        return false;
    bool is_own = table_owns_files(before) && old_database &&
                  text_equal(old_location, default_location(run, old_database, before->name));
    if (is_own && !commit_rename_folder(commit, &after->storage.location,
                                        default_location(run, database, after->name)))
        return false;
    commit_change(commit, after, table_key(after->database, after->name), NULL, after);
    FOR_EACH (old, partitions) {
        Partition *partition = arena_copy(run->arena, old, sizeof *old);
        if (fs_is_within(old->storage.location, old_location))
            partition->storage.location =
                arena_format(run->arena, "%s%s", after->storage.location,
                             old->storage.location + strlen(old_location));
        commit_change_partition(commit, after, NULL, partition);
    }
    return true;
}

bool run_rename_table(Run *run, const Statement *statement) {
    TableName name = table_name_in_full(run, statement->other_table);
    LockList locks = {0};
    locks_add_table(run, &locks, statement->table, LOCK_EXCLUSIVE);
    locks_add_table(run, &locks, name, LOCK_EXCLUSIVE);
    const Table *before =
        check_name(run, "table", name.name, name.position) && locks_take(run, locks)
            ? find_altered(run, statement)
            : NULL;
    const Database *database =
        before ? database_find(run, (Mention){name.database, name.position}) : NULL;
    const Table *existing;
    if (!database || !table_lookup(run, name, &existing))
        return false;
    // A temporary table may come to hide a stored one.
    if (existing && (!table_is_temporary(before) || table_is_temporary(existing))) {
        error_format(run->error, "table \"%s\" already exists", name.name);
        return error_at(run->error, name.position);
    }
    Catalog *catalog = table_catalog(run, before);
    if (catalog && catalog->is_shared)
        return catalog_check_usable(catalog, before, "rename", run->error) &&
               catalog->rename_table(catalog, table_key(before->database, before->name),
                                     table_key(name.database, name.name), run->error);
    Table *after = table_copy(run, before);
    after->database = name.database;
    after->name = name.name;
    Commit *commit = commit_create(run);
    return commit && commit_begin(commit) && rename_table(commit, before, after, database) &&
           commit_finish(commit);
}
