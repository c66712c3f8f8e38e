// LOAD DATA: copies local files into a table, or moves others there.
#include "parse/synthesis.h"
#include "session/statements.h"
#include "session/writing.h"

static bool add_source(Run *run, const FileEntry *entry, FileEntryList *files) {
    if (fs_is_hidden(entry->location))
        return true;
    if (entry->is_folder) {
        error_format(run->error, "cannot load %s: it is a folder inside the one that is loaded",
                     entry->location);
        return error_hint(run->error, "name the files with a pattern, such as '/data/*/*'.");
    }
    LIST_PUSH(run->arena, *files, *entry);
    return true;
}

static bool list_sources(Run *run, const Statement *statement, FileEntryList *files) {
    const char *pattern = location_of(run, statement->location, statement->is_local,
                                      statement->is_local ? ACCESS_READ_PATH : ACCESS_WRITE_PATH);
    FileEntryList matches = {0};
    if (!pattern || !fs_glob(&run->context, pattern, run->arena, &matches, run->error))
        return false;
    FOR_EACH (match, matches) {
        FileEntryList entries = {0};
        bool is_skipped = fs_is_hidden(match->location) && !text_equal(match->location, pattern);
        if (!is_skipped &&
            !fs_list(&run->context, match->location, run->arena, &entries, run->error))
            return false;
        FOR_EACH (entry, entries)
            if (!add_source(run, entry, files))
                return false;
    }
    if (files->count)
        return true;
    error_format(run->error, "there is no file to load at %s", pattern);
    return matches.count &&
           error_hint(run->error, "files whose names start with \".\" or \"_\" hold no rows.");
}

typedef struct Loading {
    Commit *commit;
    Publication publication;
    const char *place; // the target, with links followed
    uint64_t volume;
    FileEntryList copied; // to remove, as they could not be moved
} Loading;

static bool load_file(Loading *loading, const FileEntry *file, bool keeps_source) {
    Run *run = loading->commit->run;
    const char *folder = fs_resolve(fs_parent(run->arena, file->location), run->arena);
    bool is_replaced = loading->publication.overwrites && fs_is_within(folder, loading->place);
    bool moves = !keeps_source && !is_replaced && !file->is_link;
    if (moves && text_equal(folder, loading->place))
        return true;
    if (moves && file->volume == loading->volume) {
        LIST_PUSH(run->arena, loading->publication.taken, *file);
        return true;
    }
    if (moves)
        LIST_PUSH(run->arena, loading->copied, *file);
    return stage_copy(run, file, loading->publication.staged);
}

// The file is stored as the table is, with the dynamic partition columns after the others.
static const QuerySyntax *select_file(Run *run, const Statement *statement, const Table *table,
                                      TextList values, const FileEntry *file) {
    Table *source = table_copy(run, table);
    source->name = source->storage.location = file->location;
    source->partition_columns = (FieldList){0};
    for (size_t i = 0; i < values.count; i++)
        if (!values.items[i])
            LIST_PUSH(run->arena, source->storage.columns, table->partition_columns.items[i]);
    map_put(run->arena, &run->loaded_paths, bytes_of(source->name), source);
    Synthesis synthesis = {run->arena, statement->location.position};
    QuerySyntax *query = synthesize_select(
        synthesis,
        ARENA_MAKE(run->arena, SourceSyntax, .kind = SOURCE_TABLE, .position = synthesis.position,
                   .table = {.name = source->name}),
        NULL);
    synthesize_item(synthesis, query, SYNTAX(synthesis, SYNTAX_STAR, NULL), NULL);
    return query;
}

// Where a partition column has no value, the rows give it, so they are inserted and the files stay.
static bool load_rows(Run *run, const Statement *statement, const Table *table, TextList values) {
    FileEntryList files = {0};
    if (!list_sources(run, statement, &files))
        return error_at(run->error, statement->location.position);
    QuerySyntax *all = ARENA_MAKE(run->arena, QuerySyntax, .kind = QUERY_UNION,
                                  .position = statement->position, .keeps_duplicates = true);
    FOR_EACH (file, files)
        LIST_PUSH(run->arena, all->operands, select_file(run, statement, table, values, file));
    Statement insert = {.kind = STATEMENT_INSERT, .position = statement->position};
    LIST_PUSH(run->arena, insert.inserts,
              {.position = statement->position,
               .overwrites = statement->overwrites,
               .table = statement->table,
               .partition = statement->partition,
               .query = files.count > 1 ? all : all->operands.items[0]});
    return run_insert(run, &insert);
}

static bool load_files(Run *run, const Statement *statement, const Table *table, TextList values) {

    Storage destination;
    FileEntry nearest;
    FileEntryList files = {0};
    if (!find_destination(run, table, values, &destination) ||
        !nearest_existing(run, destination.location, &nearest))
        return false;
    if (!list_sources(run, statement, &files))
        return error_at(run->error, statement->location.position);
    snapshot_release(run);
    Commit *commit = commit_create(run);
    Loading loading = {
        .commit = commit,
        .place = fs_resolve(destination.location, run->arena),
        .volume = nearest.volume,
        .publication = {.staged = commit ? workspace_stage(commit->workspace, destination.location)
                                         : NULL,
                        .overwrites = statement->overwrites}};
    if (!loading.publication.staged)
        return false;
    FOR_EACH (file, files)
        if (!run->session->is_rehearsal && !load_file(&loading, file, statement->is_local))
            return false;
    if (!commit_begin(commit) ||
        !publish_in_table(commit, table, values, NULL, loading.publication, &(Map){0}))
        return false;
    FOR_EACH (file, loading.copied)
        if (!commit_remove_file(commit, file, true))
            return false;
    return commit_finish(commit);
}

bool run_load(Run *run, const Statement *statement) {
    const Table *table = lock_table(run, statement->table, LOCK_SHARED)
                             ? table_find_of_files(run, statement->table, "load files into")
                             : NULL;
    TextList values;
    if (!table || !partition_read_values(run, table, &statement->partition, &values))
        return false;
    FOR_EACH (value, values)
        if (!*value)
            return load_rows(run, statement, table, values);
    return load_files(run, statement, table, values);
}
