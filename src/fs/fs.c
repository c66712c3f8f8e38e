// Chooses the file system, asks the policy, and does what is the same on every file system.
#include "fs/file_system.h"

#include <stdlib.h>

enum {
    COPY_BLOCK_BYTES = 1 << 20
};

static const FileSystem *const file_systems[] = {&local_file_system};

struct InputFile {
    const FileSystem *system;
    void *file;
};

struct OutputFile {
    const FileSystem *system;
    void *file;
};

static const FileSystem *system_of(const char *location, Error *error) {
    Bytes scheme = location_scheme(location);
    if (!scheme.length)
        return &local_file_system;
    for (size_t i = 0; i < COUNT_OF(file_systems); i++)
        if (bytes_equal_ignoring_case(scheme, file_systems[i]->scheme))
            return file_systems[i];
    // The rest of the location is left out, since it may hold a key.
    error_format(error, "the file system \"%.*s\" is not supported", BYTES_FORMAT(scheme));
    error_format_hint(error, "use a local path or a file: URI.");
    return NULL;
}

static const FileSystem *reach(const Context *context, Access access, const char *location,
                               Error *error) {
    const FileSystem *system = system_of(location, error);
    return system && context_allows(context, access, location, error) ? system : NULL;
}

static const FileSystem *reach_both(const Context *context, const char *one, const char *other,
                                    Error *error) {
    const FileSystem *first = reach(context, ACCESS_WRITE_PATH, one, error);
    const FileSystem *second = first ? reach(context, ACCESS_WRITE_PATH, other, error) : NULL;
    if (!second || first == second)
        return second;
    error_format(error, "%s and %s are on different file systems", one, other);
    return NULL;
}

const char *fs_normalize(const char *location, Arena *arena, Error *error) {
    if (!*location) {
        error_format(error, "a location cannot be empty");
        return NULL;
    }
    const FileSystem *system = system_of(location, error);
    return system ? system->normalize(location, arena, error) : NULL;
}

const char *fs_resolve(const char *location, Arena *arena) {
    Error ignored;
    const FileSystem *system = system_of(location, &ignored);
    return system ? system->resolve(location, arena) : location;
}

bool fs_status(const Context *context, const char *location, FileEntry *entry, Error *error) {
    const FileSystem *system = reach(context, ACCESS_READ_PATH, location, error);
    *entry = (FileEntry){0};
    return system && system->status(context, location, entry, error);
}

static int compare_locations(const void *left, const void *right) {
    return strcmp(((const FileEntry *)left)->location, ((const FileEntry *)right)->location);
}

bool fs_list(const Context *context, const char *location, Arena *arena, FileEntryList *entries,
             Error *error) {
    FileEntry itself;
    if (!fs_status(context, location, &itself, error))
        return false;
    if (!itself.is_folder) {
        if (itself.location)
            LIST_PUSH(arena, *entries, itself);
        return true;
    }
    size_t first = entries->count;
    if (!system_of(location, error)->list_folder(context, location, arena, entries, error))
        return false;
    if (entries->count > first)
        qsort(entries->items + first, entries->count - first, sizeof(FileEntry), compare_locations);
    return true;
}

bool fs_make_folders(const Context *context, const char *location, Error *error) {
    const FileSystem *system = reach(context, ACCESS_WRITE_PATH, location, error);
    return system && system->make_folders(context, location, error);
}

// Looks below `folder`, last name first, for a file that keeps its name and identity when it moves.
static void *open_below(const Context *context, const FileSystem *system, const FileEntry *wanted,
                        const char *folder, Arena *arena) {
    Arena *listing = arena_create();
    FileEntryList entries = {0};
    Error ignored; // a trash may be emptied, or be another user's
    void *file = NULL;
    (void)system->list_folder(context, folder, listing, &entries, &ignored);
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(FileEntry), compare_locations);
    for (size_t i = entries.count; i-- > 0 && !file;) {
        const FileEntry *entry = &entries.items[i];
        if (entry->is_folder && !entry->is_link)
            file = open_below(context, system, wanted, entry->location, arena);
        else if (entry->identity == wanted->identity && entry->size >= wanted->size)
            (void)system->open(context, entry, arena, &file, &ignored);
    }
    arena_destroy(listing);
    return file;
}

static void *open_in_trash(const Context *context, const FileSystem *system, const FileEntry *entry,
                           Arena *arena) {
    void *file = NULL;
    const char *folder = system->resolve(entry->location, arena);
    while (!file && (folder = fs_parent(arena, folder)))
        file = open_below(context, system, entry, fs_join(arena, folder, NEARBY_TRASH_NAME), arena);
    if (!file && context->trash_folder && system == &local_file_system)
        file = open_below(context, system, entry, context->trash_folder, arena);
    return file;
}

InputFile *fs_open(const Context *context, const FileEntry *entry, Arena *arena, Error *error) {
    const FileSystem *system = reach(context, ACCESS_READ_PATH, entry->location, error);
    void *file = NULL;
    if (!system || !system->open(context, entry, arena, &file, error))
        return NULL;
    if (!file)
        file = open_in_trash(context, system, entry, arena);
    if (file)
        return ARENA_MAKE(arena, InputFile, system, file);
    error_format(error, "%s was removed or replaced while the statement ran", entry->location);
    error_format_hint(error, "run the statement again.");
    return NULL;
}

bool fs_read(InputFile *file, uint64_t offset, void *bytes, size_t length, Error *error) {
    return file->system->read(file->file, offset, bytes, length, error);
}

OutputFile *fs_create(const Context *context, const char *location, Arena *arena, Error *error) {
    const FileSystem *system = reach(context, ACCESS_WRITE_PATH, location, error);
    void *file = system ? system->create(context, location, arena, error) : NULL;
    return file ? ARENA_MAKE(arena, OutputFile, system, file) : NULL;
}

bool fs_write(OutputFile *file, Bytes bytes, Error *error) {
    return file->system->write(file->file, bytes, error);
}

bool fs_finish(OutputFile *file, Error *error) {
    return file->system->finish(file->file, error);
}

bool fs_rename(const Context *context, const char *from, const char *to, Error *error) {
    const FileSystem *system = reach_both(context, from, to, error);
    return system && system->rename(context, from, to, error);
}

bool fs_exchange(const Context *context, const char *one, const char *other, bool *exchanged,
                 Error *error) {
    const FileSystem *system = reach_both(context, one, other, error);
    return system && system->exchange(context, one, other, exchanged, error);
}

bool fs_remove(const Context *context, const char *location, Error *error) {
    const FileSystem *system = reach(context, ACCESS_WRITE_PATH, location, error);
    return system && system->remove(context, location, error);
}

bool fs_remove_empty_folder(const Context *context, const char *location) {
    Error ignored;
    const FileSystem *system = reach(context, ACCESS_WRITE_PATH, location, &ignored);
    return system && system->remove_empty_folder(context, location);
}

bool fs_sync_folder(const Context *context, const char *location, Error *error) {
    const FileSystem *system = system_of(location, error);
    return system && system->sync_folder(context, location, error);
}

bool fs_copy_permissions(const Context *context, const char *from, const char *to) {
    Error ignored;
    const FileSystem *system = reach_both(context, from, to, &ignored);
    return system && system->copy_permissions(context, from, to);
}

bool fs_is_writable(const Context *context, const char *folder) {
    Error ignored;
    const FileSystem *system = reach(context, ACCESS_WRITE_PATH, folder, &ignored);
    return system && system->is_writable(context, folder);
}

static bool copy_file(const Context *context, const FileEntry *from, const char *to, Arena *arena,
                      Error *error) {
    InputFile *input = fs_open(context, from, arena, error);
    OutputFile *output = input ? fs_create(context, to, arena, error) : NULL;
    if (!output)
        return false;
    char *block = arena_allocate(arena, min_size(from->size, COPY_BLOCK_BYTES));
    for (uint64_t offset = 0; offset < from->size; offset += COPY_BLOCK_BYTES) {
        size_t length = min_size(from->size - offset, COPY_BLOCK_BYTES);
        if (!context_continues(context, error) || !fs_read(input, offset, block, length, error) ||
            !fs_write(output, (Bytes){block, length}, error))
            return false;
    }
    return fs_finish(output, error);
}

bool fs_copy(const Context *context, const FileEntry *from, const char *to, Error *error) {
    Arena *arena = arena_create();
    bool copied = copy_file(context, from, to, arena, error);
    arena_destroy(arena);
    return copied;
}
