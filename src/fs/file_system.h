// What a file system implements. Each method is as its fs_ namesake in fs.h, which chooses the file
// system by scheme and has already asked the policy. `scratch` lasts only for the call.
#pragma once

#include "fs/fs.h"

typedef struct FileSystem {
    const char *schemes[3];
    bool holds_objects;
    const char *(*normalize)(const char *location, Arena *arena, Error *error);
    bool (*status)(const Context *context, const char *location, FileEntry *entry, Arena *scratch,
                   Error *error);
    // In any order.
    bool (*list_folder)(const Context *context, const char *location, Arena *arena,
                        FileEntryList *entries, Error *error);
    bool (*make_folders)(const Context *context, const char *location, Arena *scratch,
                         Error *error);
    // Leaves `file` NULL if the location no longer holds the file of that identity. A file system
    // that finds that out later fails a read with `is_gone`.
    bool (*open)(const Context *context, const FileEntry *entry, Arena *arena, void **file,
                 Error *error);
    bool (*read)(void *file, uint64_t offset, void *bytes, size_t length, bool *is_gone,
                 Error *error);
    void *(*create)(const Context *context, const char *location, Arena *arena, Error *error);
    bool (*write)(void *file, Bytes bytes, Error *error);
    bool (*finish)(void *file, Error *error);
    bool (*rename)(const Context *context, const char *from, const char *to, Arena *scratch,
                   Error *error);
    bool (*remove)(const Context *context, const char *location, Arena *scratch, Error *error);
    bool (*remove_empty_folder)(const Context *context, const char *location, Arena *scratch);
    bool (*is_writable)(const Context *context, const char *folder, Arena *scratch);

    // The rest are optional.
    const char *(*resolve)(const char *location, Arena *arena);
    void (*expect)(void *file, uint64_t end);
    bool (*exchange)(const char *one, const char *other, bool *exchanged, Error *error);
    bool (*sync_folder)(const char *location, Error *error);
    bool (*details)(const Context *context, const char *location, FileDetails *details,
                    Arena *arena, Error *error);
    bool (*set_mode)(const Context *context, const char *location, unsigned mode, Arena *scratch,
                     Error *error);
    bool (*set_owner)(const Context *context, const char *location, const char *owner,
                      const char *group, Arena *scratch, Error *error);
    bool (*copy_permissions)(const Context *context, const char *from, const char *to,
                             Arena *scratch);
} FileSystem;

extern const FileSystem local_file_system;
extern const FileSystem hdfs_file_system;
extern const FileSystem s3_file_system;

const FileSystem *file_system_of(const char *location, Error *error);
// The same, if the policy allows it.
const FileSystem *file_system_reach(const Context *context, Access access, const char *location,
                                    Error *error);

// Empty for a plain path.
Bytes location_scheme(const char *location);
// The host and port, or the bucket. Empty if there is none.
Bytes location_authority(const char *location);
// What follows the scheme and the host.
const char *location_path(const char *location);
// An absolute path without ".", "..", doubled slashes or a last slash.
const char *path_simplify(Arena *arena, const char *path);
void file_entries_sort(FileEntry *entries, size_t count);
