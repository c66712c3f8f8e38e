// CREATE TABLE, with columns, LIKE or AS SELECT, and CREATE VIEW.
#include "base/resources.h"
#include "java/java.h"
#include "session/constraints.h"
#include "session/statements.h"
#include "session/view_text.h"
#include "session/writing.h"
#include "storage/files/files.h"

#include <inttypes.h>

static Table *new_table(Run *run, const Statement *statement, TableKind kind) {
    TableName name = table_name_in_full(run, statement->table);
    Table *table = ARENA_MAKE(run->arena, Table, .database = name.database, .name = name.name,
                              .kind = kind, .owner = run->session->user,
                              .created_seconds = run->context.moment.now_ms / 1000);
    properties_set_all(run->arena, &table->properties, &statement->properties);
    properties_remove(&table->properties, TEMPORARY_PROPERTY);
    if (statement->comment)
        properties_set(run->arena, &table->properties, "comment", bytes_of(statement->comment));
    if (statement->is_temporary)
        properties_set(run->arena, &table->properties, TEMPORARY_PROPERTY, bytes_of("true"));
    if (kind == TABLE_EXTERNAL)
        properties_set(run->arena, &table->properties, "EXTERNAL", bytes_of("TRUE"));
    return table;
}

// Locks the name. A temporary table may take that of a stored one.
static const Database *claim_name(Run *run, const Statement *statement, const Table **existing) {
    TableName name = table_name_in_full(run, statement->table);
    const Database *database = check_name(run, "table", name.name, name.position)
                                   ? database_find(run, (Mention){name.database, name.position})
                                   : NULL;
    // Looking first keeps IF NOT EXISTS from waiting for the statements that write to the table.
    if (!database || !table_lookup(run, name, existing))
        return NULL;
    if (!*existing || statement->or_replace) {
        database = lock_table(run, name, LOCK_EXCLUSIVE)
                       ? database_find(run, (Mention){name.database, name.position})
                       : NULL;
        if (!database || !table_lookup(run, name, existing))
            return NULL;
    }
    if (*existing && statement->is_temporary && !table_is_temporary(*existing))
        *existing = NULL;
    return database;
}

static bool fail_existing(Run *run, const Statement *statement, const Table *existing) {
    error_format(run->error, "%s \"%s\" already exists",
                 existing->kind == TABLE_VIEW ? "view" : "table", existing->name);
    return error_at(run->error, statement->table.position);
}

// The properties that say how to read the files go with the layout. Those that say whose they are
// or where a store keeps them do not, or dropping the copy would drop the original's rows.
static bool is_inherited(const char *key) {
    return strstr(key, "skip.") == key || strstr(key, "serialization.") == key ||
           strstr(key, ".delim") || text_equal(key, "timestamp.formats") ||
           strstr(key, "avro.schema.") == key || text_equal(key, "bucketing_version");
}

static bool copy_layout(Run *run, TableName name, Table *table) {
    const Table *model = table_find(run, name);
    if (!model)
        return false;
    table->storage = model->handler ? (Storage){.columns = model->storage.columns}
                                    : storage_copy(run, &model->storage);
    table->partition_columns = model->partition_columns;
    FOR_EACH (property, model->properties)
        if (is_inherited(property->key) && !text_equal(property->key, "skip.trash") &&
            !properties_find(&table->properties, property->key))
            properties_set(run->arena, &table->properties, property->key, property->value);
    return true;
}

static bool is_partition_name(const Statement *statement, const char *name) {
    return fields_find(&statement->partition_columns, name, &(size_t){0});
}

// As in Hive, a second column "a" becomes "a_1".
static FieldList with_distinct_names(Run *run, FieldList fields) {
    FieldList distinct = {0};
    Map repeats = {0};
    FOR_EACH (field, fields) {
        const char *name = field->name;
        size_t *count = map_get(&repeats, bytes_of(name));
        while (count && map_get(&repeats, bytes_of(name)))
            name = arena_format(run->arena, "%s_%zu", field->name, ++*count);
        map_put(run->arena, &repeats, bytes_of(name), ARENA_NEW(run->arena, size_t));
        LIST_PUSH(run->arena, distinct, {name, field->type, NULL});
    }
    return distinct;
}

// The query's columns, with those that the table is partitioned by moved to the end.
static bool take_query_columns(Run *run, const Statement *statement, Table *table, Target *target) {
    TableSource tables = run_table_source(run);
    const Query *query =
        analyze_query(&run->context, &tables, statement->query, NULL, run->arena, run->error);
    if (!query)
        return false;
    FieldList fields = with_distinct_names(run, query_fields(query));
    *target =
        (Target){.name = arena_format(run->arena, "table \"%s\"", table->name),
                 .position = statement->table.position,
                 .bucketed = statement->storage.handler.text ? NULL : table_if_bucketed(table)};
    table->partition_columns = (FieldList){0};
    for (size_t i = 0; i < fields.count; i++) {
        if (is_partition_name(statement, fields.items[i].name))
            continue;
        LIST_PUSH(run->arena, table->storage.columns, fields.items[i]);
        LIST_PUSH(run->arena, target->columns, {fields.items[i], i, NULL});
    }
    FOR_EACH (column, statement->partition_columns) {
        size_t source;
        if (!fields_find(&fields, column->name, &source))
            return error_set(run->error, "the query has no column \"%s\" to partition the table by",
                             column->name);
        Field field = {column->name, column->type ? column->type : fields.items[source].type,
                       column->comment};
        LIST_PUSH(run->arena, table->partition_columns, field);
        LIST_PUSH(run->arena, target->columns, {field, source, NULL});
    }
    return true;
}

static bool define_columns(Run *run, const Statement *statement, Table *table, Target *target) {
    if (statement->other_table.name)
        return copy_layout(run, statement->other_table, table);
    table->storage = statement->buckets;
    if (statement->query)
        return take_query_columns(run, statement, table, target);
    table->storage.columns = statement->columns;
    table->partition_columns = statement->partition_columns;
    FOR_EACH (column, table->partition_columns)
        if (!column->type)
            return error_set(run->error, "partition column \"%s\" needs a type", column->name);
    return true;
}

static bool define_storage(Run *run, const Statement *statement, const Database *database,
                           Table *table) {
    Storage *storage = &table->storage;
    table->handler = statement->storage.handler.text;
    // A handler may also have a name for STORED AS, or stand for an output format.
    const char *format = statement->storage.format.text ? statement->storage.format.text
                                                        : statement->storage.output_format;
    if (!table->handler && format && registry_find(run->context.registry, REGISTRY_HANDLER, format))
        table->handler = registry_first_name(run->context.registry, REGISTRY_HANDLER, format);
    if (table->handler && statement->is_temporary && table->kind == TABLE_MANAGED)
        return error_set(run->error, "a temporary table with a storage handler must be EXTERNAL, "
                                     "since nothing would drop its data");
    if (table->handler) {
        storage->location = storage->input_format = storage->output_format = NULL;
        storage->serde = statement->storage.serde.text;
        properties_set_all(run->arena, &storage->serde_properties,
                           &statement->storage.serde_properties);
        return handler_find(&run->context, table, run->error) ||
               error_at(run->error, statement->storage.handler.position);
    }
    if (statement->location.text)
        storage->location = location_of(run, statement->location, false, ACCESS_READ_PATH);
    else if (statement->is_temporary)
        storage->location =
            arena_format(run->arena, "%s/%016" PRIx64, run->session->warehouse->temporary_folder,
                         random_number());
    else
        storage->location = default_location(run, database, table->name);
    return storage->location && storage_apply(run, &statement->storage, storage);
}

static bool propose_columns(Run *run, Table *table) {
    if (!table->handler)
        return java_define_thrift_table(&run->context, table, run->arena, run->error) &&
               files_derive_columns(&run->context, table, run->arena, run->error);
    const Handler *handler = handler_find(&run->context, table, run->error);
    if (!handler || table->storage.columns.count || !handler->propose_columns)
        return handler != NULL;
    snapshot_release(run);
    return handler->propose_columns(&run->context, table, run->arena, run->error);
}

// Hive lets a table take over the files that are in its folder. That is wrong where they would be
// mixed with a query's rows, or where they are another table's and would later be dropped.
static bool check_folder(Commit *commit, const Statement *statement, const Table *table) {
    Run *run = commit->run;
    const char *location = table->storage.location;
    FileEntryList entries = {0};
    const Occupant *sharer = NULL;
    bool is_claimed = !statement->location.text && table_owns_files(table);
    if (!location || (!statement->query && !is_claimed))
        return true;
    if (!fs_list(&run->context, location, run->arena, &entries, run->error))
        return false;
    bool has_rows = false;
    FOR_EACH (entry, entries)
        has_rows |= !fs_is_hidden(entry->location);
    if (has_rows && !commit_find_sharer(commit, location, &sharer))
        return false;
    if (!has_rows || (!statement->query && !sharer))
        return true;
    error_format(run->error, "the folder %s of the new table already has %s%s", location,
                 sharer ? "the files of " : "files",
                 sharer ? entry_describe(run->arena, sharer->key) : "");
    return error_hint(run->error, "move them away, or give the table another LOCATION.");
}

// An external table may be over one file.
static bool make_table_folder(Commit *commit, const Table *table) {
    FileEntry entry = {0};
    const char *location = table->storage.location;
    if (location && !fs_status(&commit->run->context, location, &entry, commit->run->error))
        return false;
    return (entry.location && table->kind == TABLE_EXTERNAL) ||
           commit_make_folder(commit, location);
}

static bool fill_and_commit(Commit *commit, const Statement *statement, const Table *table,
                            const Target *target) {
    Run *run = commit->run;
    TableSource tables = run_table_source(run);
    size_t count = table->partition_columns.count;
    Writing writing = {.table = table,
                       .partition = {ARENA_ARRAY(run->arena, const char *, count), count, count}};
    WritingList writings = {&writing, statement->query != NULL, 1};
    if (statement->query) {
        writing.query =
            analyze_query(&run->context, &tables, statement->query, target, run->arena, run->error);
        if (!writing.query || !writings_run(commit, writings))
            return false;
    }
    if (!commit_begin(commit))
        return false;
    commit_change(commit, table, table_key(table->database, table->name), NULL, table);
    return writings_publish(commit, writings) &&
           ((statement->query && !count) || make_table_folder(commit, table)) &&
           commit_finish(commit);
}

// The undoing must run even though the statement was cancelled.
static void undo_create(Run *run, const Handler *handler, const Table *table) {
    const Context *context = context_without_cancellation(&run->context, run->arena);
    Error failure;
    snapshot_release(run);
    if (handler->drop && !handler->drop(context, table, true, run->arena, &failure))
        notices_add(run->context.notices, "what was made for table \"%s\" is still in %s: %s",
                    table->name, handler->name, failure.message);
}

bool run_create_table(Run *run, const Statement *statement) {
    const Table *existing;
    const Database *database = claim_name(run, statement, &existing);
    if (!database || existing)
        return database && (statement->if_not_exists || fail_existing(run, statement, existing));
    Table *table =
        new_table(run, statement, statement->is_external ? TABLE_EXTERNAL : TABLE_MANAGED);
    if (table_has_flag(table, "EXTERNAL"))
        table->kind = TABLE_EXTERNAL;
    Target target = {0};
    Commit *commit = commit_create(run);
    if (!commit || (statement->is_temporary && !temporary_tables_open(run)) ||
        !define_columns(run, statement, table, &target) ||
        !define_storage(run, statement, database, table) || !propose_columns(run, table) ||
        !constraints_add(run, table, statement->constraints) || !table_check(run, table) ||
        !check_folder(commit, statement, table))
        return false;
    const Handler *handler = handler_find(&run->context, table, run->error);
    snapshot_release(run);
    if (handler->create && !handler->create(&run->context, table, run->arena, run->error))
        return false;
    if (fill_and_commit(commit, statement, table, &target))
        return true;
    if (handler->create)
        undo_create(run, handler, table);
    return false;
}

static bool check_view_sources(Run *run, const Table *view) {
    if (run_reads_table(run, view))
        return error_set(run->error, "view \"%s\" would be defined by itself", view->name);
    FOR_EACH (read, run->tables_read)
        if (table_is_temporary(*read))
            return error_set(run->error, "a view cannot read the temporary table \"%s\"",
                             (*read)->name);
    return true;
}

static bool define_view(Run *run, const Statement *statement, Table *view) {
    IndexList unqualified = {0};
    TableSource tables = run_table_source(run);
    tables.unqualified = &unqualified;
    const Query *query =
        analyze_query(&run->context, &tables, statement->query, NULL, run->arena, run->error);
    if (!query || !check_view_sources(run, view))
        return false;
    FieldList fields = query_fields(query);
    FieldList named = statement->columns;
    if (named.count && named.count != fields.count)
        return error_set(run->error, "view \"%s\" lists %zu columns, but its query has %zu",
                         view->name, named.count, fields.count);
    for (size_t i = 0; i < fields.count; i++)
        LIST_PUSH(run->arena, view->storage.columns,
                  {named.count ? named.items[i].name : fields.items[i].name, fields.items[i].type,
                   named.count ? named.items[i].comment : NULL});
    view->view_text = arena_copy_text(run->arena, statement->query_text);
    view->view_database = run->session->database;
    if (strlen(view->view_text) != statement->query_text.length)
        return error_set(run->error,
                         "the query of a view cannot hold a NUL byte; write it as \\000");
    if (run->session->warehouse->catalog->is_shared)
        view->view_text = view_text_for_hive(run, statement->query_text, unqualified, fields, view);
    return table_check(run, view);
}

bool run_create_view(Run *run, const Statement *statement) {
    const Table *existing;
    if (!claim_name(run, statement, &existing) ||
        (statement->must_exist && !table_find(run, statement->table)))
        return false;
    if (existing && (!statement->or_replace || existing->kind != TABLE_VIEW))
        return statement->if_not_exists || fail_existing(run, statement, existing);
    Table *view = new_table(run, statement, TABLE_VIEW);
    if (existing && statement->must_exist)
        view->properties = existing->properties;
    Commit *commit = define_view(run, statement, view) ? commit_create(run) : NULL;
    if (!commit || !commit_begin(commit))
        return false;
    commit_change(commit, view, table_key(view->database, view->name), existing, view);
    return commit_finish(commit);
}
