// What a file system implements. Each method is as its fs_ namesake in fs.h, which chooses the file
// system by scheme and has already asked the policy.
#pragma once

#include "fs/fs.h"

typedef struct FileSystem {
    const char *scheme;
    const char *(*normalize)(const char *location, Arena *arena, Error *error);
    const char *(*resolve)(const char *location, Arena *arena);
    bool (*status)(const Context *context, const char *location, FileEntry *entry, Error *error);
    // In any order.
    bool (*list_folder)(const Context *context, const char *location, Arena *arena,
                        FileEntryList *entries, Error *error);
    bool (*make_folders)(const Context *context, const char *location, Error *error);
    // Leaves `file` NULL if the location no longer holds the file of that identity.
    bool (*open)(const Context *context, const FileEntry *entry, Arena *arena, void **file,
                 Error *error);
    bool (*read)(void *file, uint64_t offset, void *bytes, size_t length, Error *error);
    void *(*create)(const Context *context, const char *location, Arena *arena, Error *error);
    bool (*write)(void *file, Bytes bytes, Error *error);
    bool (*finish)(void *file, Error *error);
    bool (*rename)(const Context *context, const char *from, const char *to, Error *error);
    bool (*exchange)(const Context *context, const char *one, const char *other, bool *exchanged,
                     Error *error);
    bool (*remove)(const Context *context, const char *location, Error *error);
    bool (*remove_empty_folder)(const Context *context, const char *location);
    bool (*sync_folder)(const Context *context, const char *location, Error *error);
    bool (*copy_permissions)(const Context *context, const char *from, const char *to);
    bool (*is_writable)(const Context *context, const char *folder);
} FileSystem;

extern const FileSystem local_file_system;

// Empty for a plain path.
Bytes location_scheme(const char *location);
// What follows the scheme and the host.
const char *location_path(const char *location);
// An absolute path without ".", "..", doubled slashes or a last slash.
const char *path_simplify(Arena *arena, const char *path);
