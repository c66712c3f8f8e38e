// UPDATE, DELETE and MERGE. A store is sent the rows that change. A table of files has the files
// that hold such rows written again, and swapped for the old ones in one commit.
#include "plan/planner.h"
#include "session/change_queries.h"
#include "session/constraints.h"
#include "session/spark.h"
#include "session/statements.h"
#include "session/writing.h"

#include <inttypes.h>

typedef struct Changing {
    Run *run;
    Commit *commit;
    Change change;
    IndexList key; // of a store
    IndexList assigned;
    WritingList writings;
    TextList files; // that are rewritten
} Changing;

static bool find_key(Changing *changing) {
    Run *run = changing->run;
    const Table *table = changing->change.table;
    const Handler *handler = handler_find(&run->context, table, run->error);
    if (!handler)
        return false;
    changing->change.identity = handler->identity;
    if (handler->find_key)
        return handler->find_key(&run->context, table, run->arena, &changing->key, run->error);
    if (table->handler)
        return handler_refuse(handler, table, "change the rows of", run->error);
    if (table_owns_files(table))
        return true;
    error_set(run->error,
              "cannot change the rows of the external table \"%s\", whose files are not its own to "
              "replace",
              table->name);
    return error_hint(run->error, "if they are, set its property external.table.purge to true.");
}

static bool place_assignment(Changing *changing, const Assignment *assignment) {
    Run *run = changing->run;
    const Table *table = changing->change.table;
    size_t place;
    if (!fields_find(&table->storage.columns, assignment->column.text, &place))
        return fail_missing_column(run, table, assignment->column);
    const char *fault = changing->change.new_values[place] ? "is assigned twice" : NULL;
    FOR_EACH (column, changing->key)
        fault = *column == place ? "is part of the key, so it cannot be assigned" : fault;
    changing->change.new_values[place] = assignment->value;
    if (!fault)
        return true;
    error_set(run->error, "column \"%s\" %s", assignment->column.text, fault);
    return error_at(run->error, assignment->column.position);
}

static bool place_assignments(Changing *changing) {
    Run *run = changing->run;
    Change *change = &changing->change;
    Target defaults = {0};
    FOR_EACH (column, change->table->storage.columns)
        LIST_PUSH(run->arena, defaults.columns, {.field = *column});
    change->new_values = ARENA_ARRAY(run->arena, const ExpressionSyntax *, defaults.columns.count);
    FOR_EACH (assignment, change->syntax->assignments) {
        if (!place_assignment(changing, assignment))
            return false;
    }
    if (!constraints_apply(run, change->table, &defaults))
        return false;
    for (size_t i = 0; i < defaults.columns.count; i++) {
        if (!change->new_values[i])
            continue;
        LIST_PUSH(run->arena, changing->assigned, i);
        change->new_values[i] =
            target_resolve_default(run->arena, &defaults.columns.items[i], change->new_values[i]);
    }
    return true;
}

static bool add_writing(Changing *changing, WriteKind kind, const QuerySyntax *query,
                        TextList columns) {
    const SourceSyntax *target = changing->change.syntax->target;
    InsertSyntax insert = {
        .position = target->position, .table = target->table, .columns = columns, .query = query};
    Writing writing = {.kind = kind,
                       .assigned = kind == WRITE_UPDATE ? changing->assigned : (IndexList){0}};
    if (!analyze_table_insert(changing->run, &insert, &writing))
        return false;
    LIST_PUSH(changing->run->arena, changing->writings, writing);
    return true;
}

// Runs a query from change_count_query. With `files`, it adds their names.
static bool count_rows(Changing *changing, bool counts_pairs, TextList *files, int64_t *count) {
    Run *run = changing->run;
    Query *query =
        prepare_query(run, change_count_query(&changing->change, counts_pairs, files != NULL));
    if (!query)
        return false;
    snapshot_release(run);
    Arena *arena = arena_create_child(run->arena);
    Execution *execution = run_start_query(run, query, ROWS_AS_COLUMNS, arena);
    Batch batch = {0};
    bool succeeded = execution != NULL;
    while (succeeded && (succeeded = execution_next(execution, &batch, run->error)) &&
           batch.row_count) {
        for (size_t row = 0; row < batch.row_count; row++) {
            *count += (int64_t)column_integer(batch.columns[0], row);
            if (files)
                LIST_PUSH(run->arena, *files,
                          arena_copy_text(run->arena, column_bytes(batch.columns[1], row)));
        }
    }
    arena_reset(arena);
    return succeeded;
}

// Finds the files that change, and makes sure that no row has two fates.
static bool survey(Changing *changing) {
    const Change *change = &changing->change;
    TextList *files = change->table->handler ? NULL : &changing->files;
    int64_t rows = 0;
    int64_t pairs = 0;
    if ((files || change->syntax->source) && !count_rows(changing, false, files, &rows))
        return false;
    if (!change->syntax->source || !rows)
        return true;
    if (!count_rows(changing, true, NULL, &pairs))
        return false;
    if (pairs == rows)
        return true;
    error_set(changing->run->error,
              "a row of table \"%s\" matches more than one row of the source: %" PRId64
              " rows have %" PRId64 " matches",
              change->table->name, rows, pairs);
    return error_hint(changing->run->error, "make the source's rows unique on the columns in ON.");
}

static bool add_matched_writings(Changing *changing) {
    const Change *change = &changing->change;
    if (!change->table->handler)
        return add_writing(changing, WRITE_INSERT, change_rewrite_query(change, changing->files),
                           (TextList){0});
    FOR_EACH (match, change->syntax->matches) {
        if (!add_writing(changing, match->deletes ? WRITE_DELETE : WRITE_UPDATE,
                         change_match_query(change, match, changing->key), (TextList){0}))
            return false;
    }
    return true;
}

static bool add_writings(Changing *changing, bool has_matches) {
    const Change *change = &changing->change;
    changing->writings = (WritingList){0};
    return (!has_matches || add_matched_writings(changing)) &&
           (!change->syntax->insert_values.count ||
            add_writing(changing, WRITE_INSERT, change_insert_query(change),
                        change->syntax->insert_columns));
}

static bool analyze_change(Run *run, const Statement *statement, Changing *changing) {
    *changing = (Changing){.run = run,
                           .change = {.synthesis = {run->arena, statement->table.position},
                                      .syntax = &statement->change,
                                      .table = table_find_stored(run, statement->table, "change")}};
    bool has_matches = statement->change.matches.count > 0;
    return changing->change.table && (!has_matches || find_key(changing)) &&
           place_assignments(changing) && add_writings(changing, has_matches);
}

// A partition may lose rows and gain no file.
static bool note_rewritten_partitions(Changing *changing, const Map *folders) {
    Run *run = changing->run;
    const Table *table = changing->change.table;
    PartitionList partitions = {0};
    if (folders->count && run->session->warehouse->catalog->is_shared &&
        !partitions_list(run, table, &partitions))
        return false;
    FOR_EACH (partition, partitions)
        if (map_get(folders, bytes_of(partition->storage.location)))
            commit_rewrite(changing->commit, table, partition->values);
    return true;
}

// The folders of the table and its partitions, by their locations.
static bool list_homes(Run *run, const Table *table, Map *homes) {
    PartitionList partitions = {0};
    map_put(run->arena, homes, bytes_of(table->storage.location), table);
    if (!partitions_list(run, table, &partitions))
        return false;
    FOR_EACH (partition, partitions)
        map_put(run->arena, homes, bytes_of(partition->storage.location), table);
    return true;
}

// A table's folder may be a link. One inside that leads to files that are only lent to the table.
static bool check_is_own(Run *run, const Map *homes, const char *location) {
    for (const char *above = fs_parent(run->arena, location);
         above && !map_get(homes, bytes_of(above)); above = fs_parent(run->arena, above)) {
        FileEntry folder;
        if (!fs_status(&run->context, above, &folder, run->error))
            return false;
        if (folder.is_link) {
            error_format(run->error, "cannot change the rows in %s, since %s is a link", location,
                         above);
            return error_hint(run->error, "INSERT OVERWRITE the table with its own rows first.");
        }
    }
    return true;
}

static bool remove_rewritten_files(Changing *changing) {
    Run *run = changing->run;
    const Table *table = changing->change.table;
    if (changing->files.count && notices_has_unreadable(run->context.notices, table->name)) {
        error_set(run->error,
                  "table \"%s\" has values that cannot be read as their column's type, and "
                  "rewriting its files would lose them",
                  table->name);
        return error_hint(
            run->error, "change the column to STRING, or accept the NULLs with INSERT OVERWRITE.");
    }
    Map folders = {0};
    Map homes = {0};
    if (changing->files.count && !list_homes(run, table, &homes))
        return false;
    FOR_EACH (name, changing->files) {
        FileEntry file;
        const char *location = fs_normalize(*name, run->arena, run->error);
        if (!location || !fs_status(&run->context, location, &file, run->error))
            return false;
        if (!file.location)
            return error_set(run->error, "%s was removed while the statement ran", location);
        if (!check_is_own(run, &homes, location) ||
            !commit_remove_file(changing->commit, &file, table_purges(table)))
            return false;
        for (const char *above = location; above; above = fs_parent(run->arena, above))
            map_put(run->arena, &folders, bytes_of(above), above);
    }
    return note_rewritten_partitions(changing, &folders);
}

bool run_change(Run *run, const Statement *statement) {
    Changing changing;
    Commit *commit = commit_create(run);
    if (!commit || !lock_table(run, statement->table, LOCK_EXCLUSIVE) ||
        !analyze_change(run, statement, &changing))
        return false;
    changing.commit = commit;
    bool has_matches = statement->change.matches.count > 0;
    if (has_matches && !survey(&changing))
        return false;
    if (!changing.change.table->handler && !add_writings(&changing, changing.files.count > 0))
        return false;
    return writings_run(commit, changing.writings) && commit_begin(commit) &&
           remove_rewritten_files(&changing) && writings_publish(commit, changing.writings) &&
           commit_finish(commit);
}

bool change_writings(Run *run, const Statement *statement, WritingList *writings) {
    Changing changing;
    bool succeeded = analyze_change(run, statement, &changing);
    *writings = changing.writings;
    return succeeded;
}
