// Reads and writes the contents of files, on any file system.
#include "fs/file_system.h"

#include <pthread.h>

enum {
    COPY_BLOCK_BYTES = 1 << 20
};

struct InputFile {
    const FileSystem *system;
    void *_Atomic file;
    const Context *context;
    FileEntry entry;
    pthread_mutex_t lock; // guards the arena, and finding the file again
    Arena *arena;
};

struct OutputFile {
    const FileSystem *system;
    void *file;
};

// Looks below `folder`, last name first, for a file that keeps its identity when it moves.
static void *open_below(const InputFile *input, const char *folder) {
    Arena *listing = arena_create();
    FileEntryList entries = {0};
    Error ignored; // a trash may be emptied, or be another user's
    void *file = NULL;
    (void)input->system->list_folder(input->context, folder, listing, &entries, &ignored);
    file_entries_sort(entries.items, entries.count);
    for (size_t i = entries.count; i-- > 0 && !file;) {
        const FileEntry *entry = &entries.items[i];
        if (entry->is_folder && !entry->is_link)
            file = open_below(input, entry->location);
        else if (entry->identity == input->entry.identity && entry->size >= input->entry.size)
            (void)input->system->open(input->context, entry, input->arena, &file, &ignored);
    }
    arena_destroy(listing);
    return file;
}

static bool open_in_trash(InputFile *input, Error *error) {
    const char *trash = input->context->trash_folder;
    const char *folder = fs_resolve(input->entry.location, input->arena);
    void *file = NULL;
    while (!file && (folder = fs_parent(input->arena, folder)))
        file = open_below(input, fs_join(input->arena, folder, NEARBY_TRASH_NAME));
    if (!file && trash && input->system == &local_file_system)
        file = open_below(input, trash);
    if (file) {
        input->file = file;
        return true;
    }
    error_format(error, "%s was removed or replaced while the statement ran",
                 input->entry.location);
    return error_hint(error, "run the statement again.");
}

InputFile *fs_open(const Context *context, const FileEntry *entry, Arena *arena, Error *error) {
    const FileSystem *system = file_system_reach(context, ACCESS_READ_PATH, entry->location, error);
    void *file = NULL;
    if (!system || !system->open(context, entry, arena, &file, error))
        return NULL;
    InputFile *input =
        ARENA_MAKE(arena, InputFile, system, file, context, *entry, PTHREAD_MUTEX_INITIALIZER,
                   system->expect ? arena_create_child(arena) : arena);
    input->entry.location = arena_copy_text(arena, bytes_of(entry->location));
    return file || open_in_trash(input, error) ? input : NULL;
}

void fs_expect_end(InputFile *file, uint64_t end) {
    if (file->system->expect)
        file->system->expect(file->file, end);
}

bool fs_read(InputFile *file, uint64_t offset, void *bytes, size_t length, Error *error) {
    bool is_gone = false;
    void *tried = file->file;
    if (file->system->read(tried, offset, bytes, length, &is_gone, error))
        return true;
    pthread_mutex_lock(&file->lock);
    bool is_found = is_gone && (file->file != tried || open_in_trash(file, error));
    pthread_mutex_unlock(&file->lock);
    return is_found && file->system->read(file->file, offset, bytes, length, &is_gone, error);
}

OutputFile *fs_create(const Context *context, const char *location, Arena *arena, Error *error) {
    const FileSystem *system = file_system_reach(context, ACCESS_WRITE_PATH, location, error);
    void *file = system ? system->create(context, location, arena, error) : NULL;
    return file ? ARENA_MAKE(arena, OutputFile, system, file) : NULL;
}

bool fs_write(OutputFile *file, Bytes bytes, Error *error) {
    return file->system->write(file->file, bytes, error);
}

bool fs_finish(OutputFile *file, Error *error) {
    return file->system->finish(file->file, error);
}

static bool append_file(const Context *context, const FileEntry *from, OutputFile *output,
                        Arena *arena, Error *error) {
    InputFile *input = fs_open(context, from, arena, error);
    char *block = arena_allocate(arena, min_size(from->size, COPY_BLOCK_BYTES));
    for (uint64_t offset = 0; input && offset < from->size; offset += COPY_BLOCK_BYTES) {
        size_t length = min_size(from->size - offset, COPY_BLOCK_BYTES);
        if (!context_continues(context, error) || !fs_read(input, offset, block, length, error) ||
            !fs_write(output, (Bytes){block, length}, error))
            return false;
    }
    return input != NULL;
}

bool fs_append(const Context *context, const FileEntry *from, OutputFile *output, Error *error) {
    Arena *arena = arena_create();
    bool is_appended = append_file(context, from, output, arena, error);
    arena_destroy(arena);
    return is_appended;
}

bool fs_copy(const Context *context, const FileEntry *from, const char *to, Error *error) {
    Arena *arena = arena_create();
    OutputFile *output = fs_create(context, to, arena, error);
    bool is_copied = output && fs_append(context, from, output, error) && fs_finish(output, error);
    arena_destroy(arena);
    return is_copied;
}
