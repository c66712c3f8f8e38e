// The steps that take old files to the trash, and what they must leave alone.
#include "session/commit.h"
#include "session/warehouse.h"

// What holds on in a folder that is being cleared. Places have their links followed.
typedef struct Clearing {
    Commit *commit;
    Map kept_places;    // other entries' folders
    Map passed_folders; // those on the way to one
    bool keeps_hidden;
} Clearing;

static const char *precious_thing_in(Run *run, const char *folder) {
    if (fs_is_within(run->session->warehouse->state_folder, folder))
        return "the warehouse";
    if (fs_is_within(fs_resolve(run->session->temporary_folder, run->arena), folder))
        return "the folder of temporary files";
    return fs_is_within(fs_resolve(run->session->home, run->arena), folder) ? "your home folder"
                                                                            : NULL;
}

bool check_replaceable(Run *run, const char *folder) {
    const char *precious = precious_thing_in(run, fs_resolve(folder, run->arena));
    return !precious || error_set(run->error, "cannot replace what is in %s: it is or holds %s",
                                  folder, precious);
}

static bool is_dropped(const Commit *commit, const Occupant *occupant) {
    return map_get(&commit->dropped_entries,
                   bytes_of(entry_describe(commit->run->arena, occupant->key)));
}

bool commit_list_occupants(Commit *commit, const char *folder, OccupantList *sharers,
                           OccupantList *tenants) {
    Run *run = commit->run;
    const char *place = fs_resolve(folder, run->arena);
    Catalog *catalog = snapshot_take(run, LOCK_SHARED);
    OccupantList all = {0};
    if (!catalog || !catalog->list_occupants(catalog, place, run->arena, &all, run->error))
        return false;
    FOR_EACH (occupant, all) {
        OccupantList *list = text_equal(occupant->place, place) ? sharers : tenants;
        if (!is_dropped(commit, occupant))
            LIST_PUSH(run->arena, *list, *occupant);
    }
    return true;
}

// A metastore cannot be searched by location, so all its tables are listed, once.
static bool list_shared_places(Commit *commit) {
    Run *run = commit->run;
    Catalog *catalog = run->session->warehouse->catalog;
    OccupantList all = {0};
    if (commit->shared_places.count || !catalog->is_shared || run->session->is_rehearsal)
        return true;
    if (!catalog->list_occupants(catalog, NULL, run->arena, &all, run->error))
        return false;
    FOR_EACH (occupant, all)
        if (!is_dropped(commit, occupant))
            map_put(run->arena, &commit->shared_places, bytes_of(occupant->place), occupant);
    return true;
}

bool commit_find_sharer(Commit *commit, const char *folder, const Occupant **sharer) {
    OccupantList sharers = {0};
    if (!commit_list_occupants(commit, folder, &sharers, &(OccupantList){0}) ||
        !list_shared_places(commit))
        return false;
    *sharer = sharers.count ? sharers.items
                            : map_get(&commit->shared_places,
                                      bytes_of(fs_resolve(folder, commit->run->arena)));
    return true;
}

static Clearing start_clearing(Commit *commit, const char *place, OccupantList tenants) {
    Arena *arena = commit->run->arena;
    Clearing clearing = {.commit = commit};
    FOR_EACH (tenant, tenants) {
        map_put(arena, &clearing.kept_places, bytes_of(tenant->place), tenant);
        for (const char *above = fs_parent(arena, tenant->place);
             above && fs_is_within(above, place); above = fs_parent(arena, above))
            map_put(arena, &clearing.passed_folders, bytes_of(above), tenant);
    }
    return clearing;
}

// Hidden files hold no rows and may be anyone's, but for Hadoop's notes about the files that go.
static bool is_foreign_hidden(const FileEntry *entry) {
    const char *name = fs_name(entry->location);
    const char *extension = strrchr(name, '.');
    return fs_is_hidden(name) && !text_equal(name, "_SUCCESS") &&
           !(extension && text_equal(extension, ".crc"));
}

static bool stays(const Clearing *clearing, const FileEntry *entry) {
    const char *name = fs_name(entry->location);
    return map_get(&clearing->kept_places, bytes_of(entry->location)) ||
           (clearing->keeps_hidden && is_foreign_hidden(entry)) ||
           bytes_start_with(bytes_of(name), bytes_of(".osmia"));
}

// Moves what may go from `folder` to the new folder `trash`, entry by entry.
static bool clear_entries(const Clearing *clearing, const char *folder, const char *trash) {
    Run *run = clearing->commit->run;
    FileEntryList entries = {0};
    if (!fs_list(&run->context, folder, run->arena, &entries, run->error) ||
        !fs_make_folders(&run->context, trash, run->error))
        return false;
    fs_copy_permissions(&run->context, folder, trash);
    FOR_EACH (entry, entries) {
        const char *destination = fs_join(run->arena, trash, fs_name(entry->location));
        if (stays(clearing, entry))
            continue;
        bool is_passed = map_get(&clearing->passed_folders, bytes_of(entry->location));
        if (!(is_passed ? clear_entries(clearing, entry->location, destination)
                        : commit_move(clearing->commit, entry, destination)))
            return false;
    }
    return true;
}

// Whether the folder itself may be moved, rather than only what is in it.
static bool is_movable(const Clearing *clearing, const FileEntry *folder, FileEntryList entries) {
    Run *run = clearing->commit->run;
    const char *parent = fs_parent(run->arena, folder->location);
    const char *current = fs_normalize(".", run->arena, &(Error){0});
    FileEntry above;
    if (clearing->kept_places.count || !parent ||
        (current && text_equal(current, folder->location)) ||
        workspace_is_inside(clearing->commit->workspace, folder->location))
        return false;
    FOR_EACH (entry, entries)
        if (stays(clearing, entry))
            return false;
    return fs_status(&run->context, parent, &above, &(Error){0}) &&
           above.volume == folder->volume && fs_is_writable(&run->context, parent);
}

// A trial exchange with an empty folder shows whether the file system can, and leaves the new
// files in the trash, so that the real one puts the old files straight there.
static bool swap(Commit *commit, const Publication *publication, const FileEntry *target,
                 const char *trash) {
    Run *run = commit->run;
    const Context *context = &run->context;
    FileEntry staged;
    bool can_exchange;
    if (!fs_status(context, publication->staged, &staged, run->error) ||
        !fs_make_folders(context, trash, run->error) ||
        !fs_exchange(context, publication->staged, trash, &can_exchange, run->error) ||
        !commit_gather(commit, publication, can_exchange ? trash : publication->staged))
        return false;
    if (can_exchange) {
        LIST_PUSH(run->arena, commit->journal.steps,
                  {STEP_EXCHANGE, trash, target->location, staged.identity});
        return true;
    }
    fs_remove_empty_folder(context, trash);
    return commit_move(commit, target, trash) && commit_move(commit, &staged, target->location);
}

bool commit_replace_folder(Commit *commit, const Publication *publication, const FileEntry *target,
                           bool *is_swapped) {
    Run *run = commit->run;
    OccupantList tenants = {0};
    FileEntryList entries = {0};
    if (!check_replaceable(run, target->location) ||
        !commit_list_occupants(commit, target->location, &(OccupantList){0}, &tenants) ||
        !fs_list(&run->context, target->location, run->arena, &entries, run->error))
        return false;
    const char *trash =
        workspace_trash(commit->workspace, target->location, publication->purges || !entries.count);
    if (!trash)
        return false;
    Clearing clearing = start_clearing(commit, target->location, tenants);
    clearing.keeps_hidden = true;
    *is_swapped = !fs_holds_objects(target->location) && is_movable(&clearing, target, entries) &&
                  fs_is_writable(&run->context, target->location) &&
                  fs_copy_permissions(&run->context, target->location, publication->staged);
    return *is_swapped ? swap(commit, publication, target, trash)
                       : clear_entries(&clearing, target->location, trash);
}

static bool is_already_removed(const Commit *commit, const char *place) {
    for (; place; place = fs_parent(commit->run->arena, place))
        if (map_get(&commit->removed_folders, bytes_of(place)))
            return true;
    return false;
}

static bool remove_contents(Commit *commit, const FileEntry *folder, OccupantList tenants,
                            bool is_linked, bool purges) {
    Run *run = commit->run;
    FileEntryList entries = {0};
    if (!fs_list(&run->context, folder->location, run->arena, &entries, run->error))
        return false;
    map_put(run->arena, &commit->removed_folders, bytes_of(folder->location), folder->location);
    if (!entries.count) {
        if (!is_linked && !tenants.count)
            LIST_PUSH(run->arena, commit->emptied_folders, folder->location);
        return true;
    }
    const char *trash = workspace_trash(commit->workspace, folder->location, purges);
    if (!trash)
        return false;
    Clearing clearing = start_clearing(commit, folder->location, tenants);
    if (!is_linked && is_movable(&clearing, folder, entries))
        return commit_move(commit, folder, trash);
    return clear_entries(&clearing, folder->location, trash);
}

bool commit_remove_folder(Commit *commit, const char *location, bool is_own, bool purges) {
    Run *run = commit->run;
    const char *place = fs_resolve(location, run->arena);
    FileEntry folder;
    const Occupant *sharer = NULL;
    OccupantList tenants = {0};
    if (is_already_removed(commit, place))
        return true;
    if (!fs_status(&run->context, location, &folder, run->error) ||
        !commit_list_occupants(commit, place, &(OccupantList){0}, &tenants) ||
        (!is_own && folder.is_folder && !commit_find_sharer(commit, place, &sharer)))
        return false;
    if (!folder.is_folder)
        return true;
    const char *keeper = precious_thing_in(run, place);
    if (!keeper && sharer)
        keeper = entry_describe(run->arena, sharer->key);
    if (keeper) {
        notices_add(run->context.notices, "the files in %s were kept, since %s is there too",
                    location, keeper);
        return true;
    }
    folder.location = place;
    bool is_linked = folder.is_link;
    folder.is_link = false;
    return remove_contents(commit, &folder, tenants, is_linked, purges);
}

bool commit_remove_file(Commit *commit, const FileEntry *file, bool purges) {
    const char *trash = workspace_trash(commit->workspace, file->location, purges);
    return trash && commit_move(commit, file, trash);
}

bool commit_rename_folder(Commit *commit, const char **location, const char *wanted) {
    Run *run = commit->run;
    FileEntry folder;
    FileEntry nearest;
    OccupantList tenants = {0};
    if (!fs_status(&run->context, *location, &folder, run->error) ||
        !nearest_existing(run, wanted, &nearest) ||
        !commit_list_occupants(commit, *location, &(OccupantList){0}, &tenants))
        return false;
    if (folder.location && (tenants.count || fs_holds_objects(wanted) || folder.is_link ||
                            folder.volume != nearest.volume))
        return true;
    if (text_equal(nearest.location, wanted) && !fs_remove_empty_folder(&run->context, wanted))
        return error_set(run->error, "cannot move the files to %s, which is already there", wanted);
    *location = wanted;
    return !folder.location || commit_move(commit, &folder, wanted);
}
