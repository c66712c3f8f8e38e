// Turns what a statement wants into the steps of a journal.
#include "session/commit.h"

#include "catalog/record.h"
#include "session/definition.h"
#include "session/warehouse.h"

Commit *commit_create(Run *run) {
    Workspace *workspace = workspace_create(run);
    return workspace ? ARENA_MAKE(run->arena, Commit, .run = run, .workspace = workspace) : NULL;
}

bool commit_begin(Commit *commit) {
    return snapshot_take(commit->run, LOCK_EXCLUSIVE) != NULL;
}

static bool are_equal(EntryKind kind, const void *one, const void *other) {
    Buffer records[2] = {0};
    record_write_entry(&(RecordWriter){&records[0], ""}, kind, one);
    record_write_entry(&(RecordWriter){&records[1], ""}, kind, other);
    bool is_equal = bytes_equal(buffer_bytes(&records[0]), buffer_bytes(&records[1]));
    buffer_free(&records[0]);
    buffer_free(&records[1]);
    return is_equal;
}

void commit_change(Commit *commit, const Table *table, EntryKey key, const void *before,
                   const void *after) {
    Arena *arena = commit->run->arena;
    if (before && after && are_equal(key.kind, before, after))
        return;
    if (table && table_is_temporary(table)) {
        LIST_PUSH(arena, commit->journal.temporary_changes, {key, before, after});
        return;
    }
    LIST_PUSH(arena, commit->journal.changes, {key, before, after});
    if (!after && (!table || table_owns_files(table)))
        map_put(arena, &commit->dropped_entries, bytes_of(entry_describe(arena, key)), before);
}

bool commit_make_folder(Commit *commit, const char *location) {
    Run *run = commit->run;
    FileEntry entry;
    if (!location || map_get(&commit->made_folders, bytes_of(location)))
        return true;
    if (!fs_status(&run->context, location, &entry, run->error))
        return false;
    if (entry.location && !entry.is_folder)
        return error_set(run->error, "%s is a file, where a folder is needed", location);
    if (!entry.location) {
        if (!commit_make_folder(commit, fs_parent(run->arena, location)))
            return false;
        LIST_PUSH(run->arena, commit->journal.steps, {.kind = STEP_MAKE_FOLDER, .to = location});
    }
    map_put(run->arena, &commit->made_folders, bytes_of(location), location);
    return true;
}

static bool move_objects(Commit *commit, const FileEntry *folder, const char *to) {
    Run *run = commit->run;
    FileEntryList entries = {0};
    if (!commit_make_folder(commit, to) ||
        !fs_list(&run->context, folder->location, run->arena, &entries, run->error))
        return false;
    FOR_EACH (entry, entries)
        if (!commit_move(commit, entry, fs_join(run->arena, to, fs_name(entry->location))))
            return false;
    LIST_PUSH(run->arena, commit->emptied_folders, folder->location);
    return true;
}

bool commit_move(Commit *commit, const FileEntry *from, const char *to) {
    Arena *arena = commit->run->arena;
    bool is_object = fs_holds_objects(to);
    if (is_object && from->is_folder)
        return move_objects(commit, from, to);
    if (!commit_make_folder(commit, fs_parent(arena, to)))
        return false;
    LIST_PUSH(arena, commit->journal.steps,
              {STEP_MOVE, from->location, to,
               is_object       ? from->size
               : from->is_link ? 0
                               : from->identity});
    return true;
}

// As Hive names them: "000000_0_copy_2", "log_copy_1.gz".
static const char *copy_name(Arena *arena, const char *name, size_t number) {
    const char *dot = strrchr(name, '.');
    const char *extension = dot ? dot : name + strlen(name);
    return number ? arena_format(arena, "%.*s_copy_%zu%s", (int)(extension - name), name, number,
                                 extension)
                  : name;
}

// The names in one folder: those that are there, unless it `starts_empty`, and those given out.
typedef struct Namer {
    Run *run;
    const char *folder;
    bool starts_empty;
    Map given;
    bool failed;
} Namer;

static bool is_taken(Namer *namer, const char *name, size_t number) {
    Run *run = namer->run;
    FileEntry entry = {0};
    name = copy_name(run->arena, name, number);
    if (map_get(&namer->given, bytes_of(name)))
        return true;
    if (!namer->starts_empty &&
        !fs_status(&run->context, fs_join(run->arena, namer->folder, name), &entry, run->error))
        namer->failed = true;
    return entry.location != NULL;
}

// Doubles and then halves the number, so that a folder of many copies takes few looks.
static const char *free_location(Namer *namer, const char *name) {
    size_t taken = 0;
    size_t untaken = 0;
    while (is_taken(namer, name, untaken)) {
        taken = untaken;
        untaken = max_size(untaken * 2, 1);
    }
    while (untaken - taken > 1) {
        size_t middle = (taken + untaken) / 2;
        *(is_taken(namer, name, middle) ? &taken : &untaken) = middle;
    }
    name = copy_name(namer->run->arena, name, untaken);
    map_put(namer->run->arena, &namer->given, bytes_of(name), name);
    return namer->failed ? NULL : fs_join(namer->run->arena, namer->folder, name);
}

bool stage_copy(Run *run, const FileEntry *file, const char *staged) {
    const char *location =
        free_location(&(Namer){.run = run, .folder = staged}, fs_name(file->location));
    return location && fs_copy(&run->context, file, location, run->error);
}

bool stage_move(Run *run, const char *location, const char *staged) {
    const char *target = free_location(&(Namer){.run = run, .folder = staged}, fs_name(location));
    return target && fs_rename(&run->context, location, target, run->error);
}

// Between two staged folders, so outside the journal.
static bool transfer_files(Run *run, const char *from, const char *to) {
    Namer namer = {.run = run, .folder = to};
    FileEntryList files = {0};
    FileEntry folder;
    if (!fs_list(&run->context, from, run->arena, &files, run->error) ||
        !fs_status(&run->context, to, &folder, run->error))
        return false;
    FOR_EACH (file, files) {
        const char *location = free_location(&namer, fs_name(file->location));
        if (!location || !(file->volume == folder.volume
                               ? fs_rename(&run->context, file->location, location, run->error)
                               : fs_copy(&run->context, file, location, run->error)))
            return false;
    }
    return true;
}

// A dynamic partition may have a location of its own, on another volume than its table.
static bool bring_to_volume(Commit *commit, Publication *publication) {
    Run *run = commit->run;
    FileEntry staged;
    FileEntry target;
    if (!nearest_existing(run, publication->staged, &staged) ||
        !nearest_existing(run, publication->target, &target))
        return false;
    if (staged.volume == target.volume)
        return true;
    publication->staged = workspace_stage(commit->workspace, publication->target);
    return publication->staged && transfer_files(run, staged.location, publication->staged);
}

bool commit_publish(Commit *commit, Publication publication) {
    Run *run = commit->run;
    if (!context_allows(&run->context, ACCESS_WRITE_PATH, publication.target, run->error))
        return false;
    if (run->session->is_rehearsal)
        return true;
    publication.target = fs_resolve(publication.target, run->arena);
    Publication *earlier = map_get(&commit->publication_by_target, bytes_of(publication.target));
    if (earlier) {
        earlier->overwrites |= publication.overwrites;
        return transfer_files(run, publication.staged, earlier->staged);
    }
    Publication *kept = arena_copy(run->arena, &publication, sizeof publication);
    LIST_PUSH(run->arena, commit->publications, kept);
    map_put(run->arena, &commit->publication_by_target, bytes_of(publication.target), kept);
    return bring_to_volume(commit, kept);
}

static bool move_files(Commit *commit, FileEntryList files, Namer *namer) {
    FOR_EACH (file, files) {
        const char *location = free_location(namer, fs_name(file->location));
        if (!location || !commit_move(commit, file, location))
            return false;
    }
    return true;
}

bool commit_gather(Commit *commit, const Publication *publication, const char *folder) {
    Run *run = commit->run;
    LIST_PUSH(run->arena, commit->filled_folders, folder);
    return move_files(commit, publication->taken, &(Namer){.run = run, .folder = folder});
}

static bool plan_publication(Commit *commit, const Publication *publication) {
    Run *run = commit->run;
    FileEntry target;
    FileEntry staged;
    if (!fs_status(&run->context, publication->target, &target, run->error) ||
        !fs_status(&run->context, publication->staged, &staged, run->error))
        return false;
    if (!staged.location)
        return error_set(run->error, "the staged files in %s have gone", publication->staged);
    if (!target.location && !fs_holds_objects(publication->target) &&
        !map_get(&commit->made_folders, bytes_of(publication->target))) {
        map_put(run->arena, &commit->made_folders, bytes_of(publication->target), publication);
        return commit_gather(commit, publication, staged.location) &&
               commit_move(commit, &staged, publication->target);
    }
    bool is_swapped = false;
    if (!commit_make_folder(commit, publication->target) ||
        (target.location && publication->overwrites &&
         !commit_replace_folder(commit, publication, &target, &is_swapped)))
        return false;
    if (is_swapped)
        return true;
    FileEntryList files = {0};
    Namer namer = {.run = run,
                   .folder = publication->target,
                   .starts_empty = publication->overwrites ||
                                   (!target.location && fs_holds_objects(publication->target))};
    return fs_list(&run->context, staged.location, run->arena, &files, run->error) &&
           move_files(commit, files, &namer) && move_files(commit, publication->taken, &namer);
}

static bool change_only_catalogs(Commit *commit) {
    Run *run = commit->run;
    Catalog *stored = run->session->warehouse->catalog;
    Catalog *temporary = run->session->warehouse->temporary_catalog;
    return stored->apply(stored, commit->journal.changes, false, run->error) &&
           (!temporary ||
            temporary->apply(temporary, commit->journal.temporary_changes, false, run->error));
}

bool commit_finish(Commit *commit) {
    Run *run = commit->run;
    if (run->session->is_rehearsal)
        return change_only_catalogs(commit);
    // The statement's own paths were checked as it named them. What is left is staging and trash.
    run->is_housekeeping = true;
    FOR_EACH (publication, commit->publications)
        if (!context_continues(&run->context, run->error) ||
            !plan_publication(commit, *publication))
            return false;
    // Syncing them together, with no change in between, lets the disk do most of it at once.
    FOR_EACH (folder, commit->filled_folders)
        if (!context_continues(&run->context, run->error) ||
            !fs_sync_folder(&run->context, *folder, run->error))
            return false;
    Catalog *catalog = run->session->warehouse->catalog;
    if (catalog->is_shared &&
        !catalog->prepare(catalog, commit->journal.changes, commit->rewritten, run->error))
        return false;
    if (!context_continues(&run->context, run->error) || !journal_apply(run, &commit->journal))
        return false;
    FOR_EACH (folder, commit->emptied_folders)
        fs_remove_empty_folder(&run->context, *folder);
    workspace_find_litter(commit->workspace);
    locks_release(run);
    workspace_remove_litter(commit->workspace);
    return true;
}
