// Files by location: a path, or a URI whose scheme chooses the file system.
#pragma once

#include "base/context.h"

typedef struct FileEntry {
    const char *location;
    bool is_folder;
    uint64_t size;
    uint64_t identity; // tells this file from one that later takes its name
} FileEntry;

typedef LIST(FileEntry) FileEntryList;
typedef struct InputFile InputFile;
typedef struct OutputFile OutputFile;

const char *fs_join(Arena *arena, const char *folder, const char *name);

// Adds a folder's entries in the order of their names. A file lists itself, and a location that
// does not exist lists nothing.
MUST_CHECK bool fs_list(const Context *context, const char *location, Arena *arena,
                        FileEntryList *entries, Error *error);
MUST_CHECK bool fs_make_folders(const Context *context, const char *location, Error *error);

// Opens the very file that was listed, even if a commit has replaced it since, or else fails.
// It is closed when the arena is released.
InputFile *fs_open(const Context *context, const FileEntry *entry, Arena *arena, Error *error);
// Reads exactly `length` bytes. A file that has become shorter is an error.
MUST_CHECK bool fs_read(InputFile *file, uint64_t offset, void *bytes, size_t length, Error *error);

// The file must not exist. If the arena is released before fs_finish, it is closed as it is.
OutputFile *fs_create(const Context *context, const char *location, Arena *arena, Error *error);
MUST_CHECK bool fs_write(OutputFile *file, Bytes bytes, Error *error);
// Makes the contents durable, and closes the file.
MUST_CHECK bool fs_finish(OutputFile *file, Error *error);
