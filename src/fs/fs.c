// Chooses the file system, asks the policy, and does what is the same on every file system.
#include "fs/remote.h"

#include <stdlib.h>

static const FileSystem *const file_systems[] = {&local_file_system, &hdfs_file_system,
                                                 &s3_file_system};

const FileSystem *file_system_of(const char *location, Error *error) {
    Bytes scheme = location_scheme(location);
    if (!scheme.length)
        return &local_file_system;
    for (size_t i = 0; i < COUNT_OF(file_systems); i++)
        for (size_t j = 0; j < COUNT_OF(file_systems[i]->schemes); j++)
            if (file_systems[i]->schemes[j] &&
                bytes_equal_ignoring_case(scheme, file_systems[i]->schemes[j]))
                return file_systems[i];
    // The rest of the location is left out, since it may hold a key.
    error_format(error, "the file system \"%.*s\" is not supported", BYTES_FORMAT(scheme));
    error_format_hint(error, "use a local path, or a file:, hdfs:, webhdfs: or s3: URI.");
    return NULL;
}

const FileSystem *file_system_reach(const Context *context, Access access, const char *location,
                                    Error *error) {
    const FileSystem *system = file_system_of(location, error);
    return system && context_allows(context, access, location, error) ? system : NULL;
}

static const FileSystem *reach_to_write(const Context *context, const char *location,
                                        Error *error) {
    return file_system_reach(context, ACCESS_WRITE_PATH, location, error);
}

static const FileSystem *reach_both(const Context *context, const char *one, const char *other,
                                    Error *error) {
    const FileSystem *first = reach_to_write(context, one, error);
    const FileSystem *second = first ? reach_to_write(context, other, error) : NULL;
    if (!second ||
        (first == second &&
         (!fs_is_remote(one) || bytes_equal(location_authority(one), location_authority(other)))))
        return second;
    error_format(error, "%s and %s are on different file systems", one, other);
    return NULL;
}

// Ends a call that was given a scratch arena.
static bool finish(Arena *scratch, bool outcome) {
    arena_destroy(scratch);
    return outcome;
}

const char *fs_normalize(const char *location, Arena *arena, Error *error) {
    if (!*location) {
        error_format(error, "a location cannot be empty");
        return NULL;
    }
    const FileSystem *system = file_system_of(location, error);
    return system ? system->normalize(location, arena, error) : NULL;
}

// As in Hadoop, a relative path starts from the user's folder.
const char *fs_locate(const Context *context, const char *location, Arena *arena, Error *error) {
    const Properties *site = hadoop_site(context, error);
    if (!site)
        return NULL;
    const char *older = properties_get(context->settings, "fs.default.name", NULL);
    const char *base = properties_get(
        context->settings, "fs.defaultFS",
        older ? older
              : properties_get(site, "fs.defaultFS", properties_get(site, "fs.default.name", "")));
    Bytes scheme = location_scheme(location);
    bool takes_base = !scheme.length || (bytes_equal(scheme, location_scheme(base)) &&
                                         !location_authority(location).length);
    if (!*location || !takes_base || !fs_is_remote(base))
        return fs_normalize(location, arena, error);
    const char *path = location_path(location);

    if (*path != '/')
        path = arena_format(arena, "/user/%s/%s", context->moment.user, path);
    return fs_normalize(
        arena_format(arena, "%.*s%s", BYTES_FORMAT(bytes_between(base, location_path(base))), path),
        arena, error);
}

bool fs_holds_objects(const char *location) {
    const FileSystem *system =
        fs_is_remote(location) ? file_system_of(location, &(Error){0}) : NULL;
    return system && system->holds_objects;
}

const char *fs_resolve(const char *location, Arena *arena) {
    Error ignored;
    const FileSystem *system = file_system_of(location, &ignored);
    return system && system->resolve ? system->resolve(location, arena)
                                     : arena_copy_text(arena, bytes_of(location));
}

bool fs_status(const Context *context, const char *location, FileEntry *entry, Error *error) {
    const FileSystem *system = file_system_reach(context, ACCESS_READ_PATH, location, error);
    Arena *scratch = arena_create();
    *entry = (FileEntry){0};
    return finish(scratch, system && system->status(context, location, entry, scratch, error));
}

static int compare_locations(const void *left, const void *right) {
    return strcmp(((const FileEntry *)left)->location, ((const FileEntry *)right)->location);
}

void file_entries_sort(FileEntry *entries, size_t count) {
    if (count)
        qsort(entries, count, sizeof *entries, compare_locations);
}

// Most of what is listed are folders with files, so the status is asked only if that shows nothing.
bool fs_list(const Context *context, const char *location, Arena *arena, FileEntryList *entries,
             Error *error) {
    const FileSystem *system = file_system_reach(context, ACCESS_READ_PATH, location, error);
    size_t first = entries->count;
    FileEntry itself;
    if (!system || !system->list_folder(context, location, arena, entries, error))
        return false;
    if (entries->count > first) {
        file_entries_sort(entries->items + first, entries->count - first);
        return true;
    }
    if (!fs_status(context, location, &itself, error))
        return false;
    if (itself.location && !itself.is_folder)
        LIST_PUSH(arena, *entries, itself);
    return true;
}

bool fs_make_folders(const Context *context, const char *location, Error *error) {
    const FileSystem *system = reach_to_write(context, location, error);
    Arena *scratch = arena_create();
    return finish(scratch, system && system->make_folders(context, location, scratch, error));
}

bool fs_rename(const Context *context, const char *from, const char *to, Error *error) {
    const FileSystem *system = reach_both(context, from, to, error);
    Arena *scratch = arena_create();
    return finish(scratch, system && system->rename(context, from, to, scratch, error));
}

bool fs_exchange(const Context *context, const char *one, const char *other, bool *exchanged,
                 Error *error) {
    const FileSystem *system = reach_both(context, one, other, error);
    *exchanged = false;
    return system && (!system->exchange || system->exchange(one, other, exchanged, error));
}

bool fs_remove(const Context *context, const char *location, Error *error) {
    const FileSystem *system = reach_to_write(context, location, error);
    Arena *scratch = arena_create();
    return finish(scratch, system && system->remove(context, location, scratch, error));
}

bool fs_remove_empty_folder(const Context *context, const char *location) {
    Error ignored;
    const FileSystem *system = reach_to_write(context, location, &ignored);
    Arena *scratch = arena_create();
    return finish(scratch, system && system->remove_empty_folder(context, location, scratch));
}

bool fs_sync_folder(UNUSED const Context *context, const char *location, Error *error) {
    const FileSystem *system = file_system_of(location, error);
    return system && (!system->sync_folder || system->sync_folder(location, error));
}

bool fs_details(const Context *context, const FileEntry *entry, FileDetails *details, Arena *arena,
                Error *error) {
    const FileSystem *system = file_system_reach(context, ACCESS_READ_PATH, entry->location, error);
    *details = (FileDetails){entry->is_folder ? 0777 : 0666, 1, context->moment.user,
                             context->moment.user};
    return system &&
           (!system->details || system->details(context, entry->location, details, arena, error));
}

bool fs_set_mode(const Context *context, const char *location, unsigned mode, Error *error) {
    const FileSystem *system = reach_to_write(context, location, error);
    Arena *scratch = arena_create();
    return finish(scratch, system && (!system->set_mode ||
                                      system->set_mode(context, location, mode, scratch, error)));
}

bool fs_set_owner(const Context *context, const char *location, const char *owner,
                  const char *group, Error *error) {
    const FileSystem *system = reach_to_write(context, location, error);
    Arena *scratch = arena_create();
    return finish(scratch,
                  system && (!system->set_owner ||
                             system->set_owner(context, location, owner, group, scratch, error)));
}

bool fs_copy_permissions(const Context *context, const char *from, const char *to) {
    Error ignored;
    const FileSystem *system = reach_both(context, from, to, &ignored);
    Arena *scratch = arena_create();
    return finish(scratch, system && system->copy_permissions &&
                               system->copy_permissions(context, from, to, scratch));
}

bool fs_is_writable(const Context *context, const char *folder) {
    Error ignored;
    const FileSystem *system = reach_to_write(context, folder, &ignored);
    Arena *scratch = arena_create();
    return finish(scratch, system && system->is_writable(context, folder, scratch));
}
