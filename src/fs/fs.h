// Files by location: a path, or a URI whose scheme chooses the file system.
#pragma once

#include "base/context.h"

// A trash is a folder of folders whose names sort by age. Files that cannot reach the warehouse's
// trash by being renamed go to one of this name in a folder above them.
#define NEARBY_TRASH_NAME ".osmia-trash"

typedef struct FileEntry {
    const char *location;
    bool is_folder;
    bool is_link; // then the other fields describe what it links to
    uint64_t size;
    uint64_t identity; // tells this file from one that later takes its name
    uint64_t volume;   // files can be renamed only within one
    int64_t modified_seconds;
} FileEntry;

typedef struct FileDetails {
    unsigned mode;
    size_t replica_count;
    const char *owner;
    const char *group;
} FileDetails;

typedef LIST(FileEntry) FileEntryList;
typedef struct InputFile InputFile;
typedef struct OutputFile OutputFile;

const char *fs_join(Arena *arena, const char *folder, const char *name);
// The last part of a location.
const char *fs_name(const char *location);
// NULL at the root.
const char *fs_parent(Arena *arena, const char *location);
// Whether `location` is `folder` or is somewhere below it. Compares text only.
bool fs_is_within(const char *location, const char *folder);
// Hadoop's rule for files that hold no rows: the name starts with "." or "_".
bool fs_is_hidden(const char *location);
// As Hive shows a location: a plain path gets "file:".
const char *fs_uri(Arena *arena, const char *location);

// The one spelling of a location that a user wrote: absolute, and without ".", ".." or a last
// slash. A local one becomes a plain path. Fails if the scheme is not supported.
const char *fs_normalize(const char *location, Arena *arena, Error *error);
// The same, but one that names no file system or no host takes those of fs.defaultFS.
const char *fs_locate(const Context *context, const char *location, Arena *arena, Error *error);
// Of a normal location.
bool fs_is_remote(const char *location);
// Whether it is in a store such as S3. There only files move, each by a copy and then a removal,
// and a file may not keep its identity.
bool fs_holds_objects(const char *location);
// A normal location with its links followed, as far as it exists.
const char *fs_resolve(const char *location, Arena *arena);

// Sets `entry->location` to NULL if there is nothing at the location.
MUST_CHECK bool fs_status(const Context *context, const char *location, FileEntry *entry,
                          Error *error);
// Adds what matches a normal location that may hold *, ?, [a-z] and {one,other}.
MUST_CHECK bool fs_glob(const Context *context, const char *pattern, Arena *arena,
                        FileEntryList *entries, Error *error);
// Adds a folder's entries in the order of their names. A file lists itself, and a location that
// does not exist lists nothing.
MUST_CHECK bool fs_list(const Context *context, const char *location, Arena *arena,
                        FileEntryList *entries, Error *error);
MUST_CHECK bool fs_make_folders(const Context *context, const char *location, Error *error);

// Opens the very file that was listed, even if a commit has replaced it since, or else fails.
// It is closed when the arena is released.
InputFile *fs_open(const Context *context, const FileEntry *entry, Arena *arena, Error *error);
// Says where a reader that goes straight on will stop, or about, so that no more is fetched ahead.
void fs_expect_end(InputFile *file, uint64_t end);
// Reads exactly `length` bytes. A file that has become shorter is an error.
MUST_CHECK bool fs_read(InputFile *file, uint64_t offset, void *bytes, size_t length, Error *error);

// The file must not exist. If the arena is released before fs_finish, it is closed as it is.
OutputFile *fs_create(const Context *context, const char *location, Arena *arena, Error *error);
MUST_CHECK bool fs_write(OutputFile *file, Bytes bytes, Error *error);
// Makes the contents durable, and closes the file.
MUST_CHECK bool fs_finish(OutputFile *file, Error *error);

// Fails if something is at `to`.
MUST_CHECK bool fs_rename(const Context *context, const char *from, const char *to, Error *error);
// Swaps two folders in one step. If the file system cannot, `exchanged` is false and nothing moves.
MUST_CHECK bool fs_exchange(const Context *context, const char *one, const char *other,
                            bool *exchanged, Error *error);
// Removes a file, or a folder with all that is in it, without following links. It need not exist.
MUST_CHECK bool fs_remove(const Context *context, const char *location, Error *error);
// Removes a folder if nothing at all is in it, and says whether it did.
bool fs_remove_empty_folder(const Context *context, const char *location);
// Makes the names in a folder durable.
MUST_CHECK bool fs_sync_folder(const Context *context, const char *location, Error *error);
// Gives `to` the group and permissions of `from`, and says whether it now has the same owner too.
bool fs_copy_permissions(const Context *context, const char *from, const char *to);
MUST_CHECK bool fs_details(const Context *context, const FileEntry *entry, FileDetails *details,
                           Arena *arena, Error *error);
// These two do nothing where files have no permissions. An empty name stays as it is.
MUST_CHECK bool fs_set_mode(const Context *context, const char *location, unsigned mode,
                            Error *error);
MUST_CHECK bool fs_set_owner(const Context *context, const char *location, const char *owner,
                             const char *group, Error *error);
// Whether names can be added to a folder and taken from it.
bool fs_is_writable(const Context *context, const char *folder);
MUST_CHECK bool fs_append(const Context *context, const FileEntry *from, OutputFile *output,
                          Error *error);
// Copies a file, durably, to a location that must not exist.
MUST_CHECK bool fs_copy(const Context *context, const FileEntry *from, const char *to,
                        Error *error);
