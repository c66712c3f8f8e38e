// INSERT, into tables and directories, one or several from one FROM.
#include "session/constraints.h"
#include "session/settings.h"
#include "session/statements.h"
#include "session/writing.h"
#include "storage/partition.h"

static bool fail_at(Run *run, size_t position, const char *hint) {
    error_format_hint(run->error, "%s", hint);
    return error_at(run->error, position);
}

static bool check_names_all(Run *run, const Table *table, const PartitionSyntax *syntax) {
    if (!syntax->terms.count || syntax->terms.count == table->partition_columns.count)
        return true;
    error_format(run->error, "table \"%s\" has %zu partition columns, but PARTITION names %zu",
                 table->name, table->partition_columns.count, syntax->terms.count);
    return fail_at(run, syntax->position, "name each one, with its value or without.");
}

static bool check_dynamic_settings(Run *run, const Writing *writing, size_t position) {
    bool has_static = false;
    FOR_EACH (value, writing->partition)
        has_static |= *value != NULL;
    if (!setting_is_on(run->session, "hive.exec.dynamic.partition")) {
        error_format(run->error,
                     "a partition column has no value, and dynamic partitions are turned off");
        return fail_at(run, position, "SET hive.exec.dynamic.partition=true.");
    }
    if (!has_static &&
        bytes_equal_ignoring_case(
            bytes_of(setting_text(run->session, "hive.exec.dynamic.partition.mode")), "strict")) {
        error_format(run->error, "in strict mode at least one partition column needs a value");
        return fail_at(run, position, "SET hive.exec.dynamic.partition.mode=nonstrict.");
    }
    return true;
}

static const ExpressionSyntax *constant_of(Run *run, const char *value, size_t position) {
    if (is_default_partition(&run->context, value))
        return NULL;
    return ARENA_MAKE(run->arena, ExpressionSyntax, .kind = SYNTAX_STRING, .position = position,
                      .text = bytes_of(value));
}

// Gives each listed column the query's column in the same place.
static bool place_listed_columns(Run *run, const InsertSyntax *insert, const Writing *writing,
                                 Target *target) {
    size_t own_count = writing->table->storage.columns.count;
    Map by_name = {0};
    for (size_t i = 0; i < target->columns.count; i++)
        if (i < own_count || !writing->partition.items[i - own_count])
            map_put(run->arena, &by_name, bytes_of(target->columns.items[i].field.name),
                    &target->columns.items[i]);
    for (size_t i = 0; i < insert->columns.count; i++) {
        const char *name = insert->columns.items[i];
        TargetColumn *column = map_get(&by_name, bytes_of(name));
        if (!column)
            return fail_missing_column(run, writing->table,
                                       (Mention){name, insert->table.position});
        if (column->source != SIZE_MAX) {
            error_format(run->error, "column \"%s\" is listed twice", name);
            return error_at(run->error, insert->table.position);
        }
        column->source = i;
    }
    return true;
}

static bool make_target(Run *run, const InsertSyntax *insert, const Writing *writing,
                        Target *target) {
    const Table *table = writing->table;
    size_t next_source = 0;
    *target = (Target){.name = arena_format(run->arena, "table \"%s\"", table->name),
                       .position = insert->table.position,
                       .bucketed = table_if_bucketed(table)};
    FOR_EACH (column, table->storage.columns)
        LIST_PUSH(run->arena, target->columns,
                  {*column, insert->columns.count ? SIZE_MAX : next_source++, NULL});
    for (size_t i = 0; writing_is_dynamic(writing) && i < writing->partition.count; i++) {
        const char *value = writing->partition.items[i];
        LIST_PUSH(run->arena, target->columns,
                  {table->partition_columns.items[i], SIZE_MAX,
                   value ? constant_of(run, value, insert->partition.position) : NULL});
    }
    if (!place_listed_columns(run, insert, writing, target))
        return false;
    next_source += insert->columns.count;
    bool lists_all = insert->columns.count && writing->kind == WRITE_INSERT;
    for (size_t i = table->storage.columns.count; !lists_all && i < target->columns.count; i++)
        if (!writing->partition.items[i - table->storage.columns.count] &&
            target->columns.items[i].source == SIZE_MAX)
            target->columns.items[i].source = next_source++;
    if (writing->kind == WRITE_INSERT)
        return constraints_apply(run, table, target);
    // The other kinds of write have only some of a row's values.
    const Handler *handler = handler_find(&run->context, table, run->error);
    if (handler && handler->identity)
        LIST_PUSH(run->arena, target->columns, {*handler->identity, next_source, NULL});
    return handler != NULL;
}

bool analyze_table_insert(Run *run, const InsertSyntax *insert, Writing *writing) {
    TableSource tables = run_table_source(run);
    const Partition *existing = NULL;
    Target target;
    const Table *table = writing->table = table_find_stored(run, insert->table, "write to");
    if (!table || !partition_read_values(run, table, &insert->partition, &writing->partition) ||
        !check_names_all(run, table, &insert->partition))
        return false;
    bool is_dynamic = writing_is_dynamic(writing);
    if (insert->if_not_exists && (is_dynamic || !writing->partition.count)) {
        error_format(run->error,
                     "IF NOT EXISTS needs a partition with a value for each of its columns");
        return error_at(run->error, insert->table.position);
    }
    if ((is_dynamic && !check_dynamic_settings(run, writing, insert->table.position)) ||
        (insert->if_not_exists && !partition_lookup(run, table, writing->partition, &existing)) ||
        !make_target(run, insert, writing, &target))
        return false;
    Query *query =
        analyze_query(&run->context, &tables, insert->query, &target, run->arena, run->error);
    writing->query = existing ? NULL : query;
    return query != NULL;
}

// The folder is the user's to name, and a slip there would otherwise take much with it.
static bool check_directory(Commit *commit, const char *folder) {
    Run *run = commit->run;
    OccupantList tenants = {0};
    FileEntry entry;
    if (!check_replaceable(run, folder) ||
        !commit_list_occupants(commit, folder, &(OccupantList){0}, &tenants) ||
        !fs_status(&run->context, folder, &entry, run->error))
        return false;
    const char *place = fs_resolve(folder, run->arena);
    const char *current = fs_normalize(".", run->arena, &(Error){0});
    const char *held = tenants.count ? entry_describe(run->arena, tenants.items[0].key)
                       : current && fs_is_within(current, place) ? "the current folder"
                                                                 : NULL;
    if (entry.location && !entry.is_folder)
        return error_set(run->error, "%s is a file, where a folder is needed", folder);
    if (!held)
        return true;
    error_format(run->error, "cannot replace what is in %s: it is or holds %s", folder, held);
    return error_hint(run->error, "name a folder that is only for this output.");
}

static bool analyze_directory_insert(Commit *commit, const InsertSyntax *insert, Writing *writing) {
    Run *run = commit->run;
    TableSource tables = run_table_source(run);
    const char *location = location_of(run, insert->directory, insert->is_local, ACCESS_WRITE_PATH);
    if (!location || !check_directory(commit, location))
        return error_at(run->error, insert->directory.position);
    if (insert->storage.handler.text)
        return error_set(run->error, "a directory cannot be written through a storage handler");
    Table *table =
        ARENA_MAKE(run->arena, Table, .database = "", .name = location, .kind = TABLE_EXTERNAL,
                   .storage.location = location, .owner = run->session->user);
    writing->table = table;
    writing->query =
        analyze_query(&run->context, &tables, insert->query, NULL, run->arena, run->error);
    if (!writing->query || !storage_apply(run, &insert->storage, &table->storage))
        return false;
    table->storage.columns = query_fields(writing->query);
    const Handler *handler = handler_find(&run->context, table, run->error);
    return handler && handler->check(&run->context, table, run->arena, run->error);
}

static bool is_same_partition(const Writing *one, const Writing *other) {
    for (size_t i = 0; i < min_size(one->partition.count, other->partition.count); i++) {
        const char *left = one->partition.items[i];
        const char *right = other->partition.items[i];
        if (!left || !right || !text_equal(left, right))
            return false;
    }
    return true;
}

static bool check_distinct(Run *run, WritingList earlier, const Writing *writing, size_t position) {
    const char *location = writing->table->storage.location;
    bool is_directory = !*writing->table->database;
    FOR_EACH (other, earlier) {
        const char *other_location = other->table->storage.location;
        if (!location || !other_location || !(other->overwrites || writing->overwrites))
            continue;
        bool overlaps =
            is_directory || !*other->table->database
                ? fs_is_within(location, other_location) || fs_is_within(other_location, location)
                : text_equal(location, other_location) && is_same_partition(other, writing);
        if (overlaps) {
            error_format(
                run->error,
                "this INSERT and an earlier one both write \"%s\", and one of them overwrites it",
                writing->table->name);
            return error_at(run->error, position);
        }
    }
    return true;
}

static bool analyze_inserts(Commit *commit, const Statement *statement, WritingList *writings) {
    Run *run = commit->run;
    *writings = (WritingList){0};
    FOR_EACH (insert, statement->inserts) {
        Writing writing = {.overwrites = insert->overwrites};
        if (!(insert->directory.text ? analyze_directory_insert(commit, insert, &writing)
                                     : analyze_table_insert(run, insert, &writing)) ||
            !check_distinct(run, *writings, &writing, insert->position))
            return false;
        if (writing.query)
            LIST_PUSH(run->arena, *writings, writing);
    }
    return true;
}

// Writers share a table unless what one writes depends on what is there. That is known only once
// the queries have been analyzed, so they may be analyzed twice.
static bool lock_targets(Run *run, const Statement *statement, LockMode mode) {
    LockList locks = {0};
    FOR_EACH (insert, statement->inserts)
        if (insert->table.name)
            locks_add_table(run, &locks, insert->table,
                            insert->if_not_exists ? LOCK_EXCLUSIVE : mode);
    run->tables_read.count = 0;
    return locks_take(run, locks);
}

bool run_insert(Run *run, const Statement *statement) {
    WritingList writings;
    Commit *commit = commit_create(run);
    if (!commit || !lock_targets(run, statement, LOCK_SHARED) ||
        !analyze_inserts(commit, statement, &writings))
        return false;
    bool reads_a_target = false;
    FOR_EACH (writing, writings)
        reads_a_target |= run_reads_table(run, writing->table);
    if (reads_a_target && (!lock_targets(run, statement, LOCK_EXCLUSIVE) ||
                           !analyze_inserts(commit, statement, &writings)))
        return false;
    return writings_run(commit, writings) && commit_begin(commit) &&
           writings_publish(commit, writings) && commit_finish(commit);
}

bool insert_writings(Run *run, const Statement *statement, WritingList *writings) {
    Commit *commit = commit_create(run);
    return commit && analyze_inserts(commit, statement, writings);
}
