// HDFS as a file system.
#include "fs/hdfs_client.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct Answer {
    Hdfs *hdfs;
    const JsonNode *root; // NULL if the call failed, or the file is absent
    bool is_absent;
    bool was_repeated; // after an attempt that may have worked
} Answer;

static Answer ask(const Context *context, const char *method, const char *location,
                  const char *query, Arena *arena, Error *error) {
    Hdfs *hdfs = hdfs_open(context, location, arena, error);
    if (!hdfs)
        return (Answer){0};
    RemoteCall *call = remote_call(&hdfs->remote, method, location, query);
    const JsonNode *root = hdfs_ask(hdfs, call, error);
    return (Answer){hdfs, root, call->is_absent, call->may_have_acted};
}

static bool is_true(const JsonNode *object, const char *key) {
    const JsonNode *member = json_member(object, key);
    return member && member->kind == JSON_TRUE;
}

static int64_t integer(const JsonNode *object, const char *key) {
    const JsonNode *member = json_member(object, key);
    return member && member->kind == JSON_INTEGER ? member->integer : 0;
}

// Files cannot move into or out of an encryption zone.
static FileEntry entry_of(const JsonNode *status, const char *location) {
    return (FileEntry){
        .location = location,
        .is_folder = bytes_equal(json_string(json_member(status, "type")), bytes_of("DIRECTORY")),
        .size = (uint64_t)integer(status, "length"),
        .identity = (uint64_t)integer(status, "fileId"),
        .volume = bytes_hash(location_authority(location)) + is_true(status, "encBit"),
        .modified_seconds = integer(status, "modificationTime") / 1000};
}

static const JsonNode *ask_status(const Context *context, const char *location, bool *is_absent,
                                  Arena *arena, Error *error) {
    Answer answer = ask(context, "GET", location, "op=GETFILESTATUS", arena, error);
    const JsonNode *status = json_member(answer.root, "FileStatus");
    *is_absent = answer.is_absent || (!answer.root && strstr(error->message, "is not a directory"));
    if (answer.root && !status)
        error_format(error, "the reply is not one of WebHDFS");
    if (!status)
        error_format_prefix(error, "cannot read %s", location);
    return status;
}

static bool hdfs_status(const Context *context, const char *location, FileEntry *entry,
                        Arena *arena, Error *error) {
    bool is_absent;
    const JsonNode *status = ask_status(context, location, &is_absent, arena, error);
    if (status)
        *entry = entry_of(status, location);
    return status || is_absent;
}

static bool hdfs_details(const Context *context, const char *location, FileDetails *details,
                         Arena *arena, Error *error) {
    const JsonNode *status = ask_status(context, location, &(bool){false}, arena, error);
    *details = (FileDetails){
        .mode = (unsigned)strtoul(
            arena_copy_text(arena, json_string(json_member(status, "permission"))), NULL, 8),
        .replica_count = (size_t)integer(status, "replication"),
        .owner = arena_copy_text(arena, json_string(json_member(status, "owner"))),
        .group = arena_copy_text(arena, json_string(json_member(status, "group")))};
    return status != NULL;
}

static bool hdfs_list_folder(const Context *context, const char *location, Arena *arena,
                             FileEntryList *entries, Error *error) {
    Arena *own = arena_create();
    Answer answer = ask(context, "GET", location, "op=LISTSTATUS", own, error);
    const JsonNode *statuses = json_member(json_member(answer.root, "FileStatuses"), "FileStatus");
    if (statuses)
        FOR_EACH_JSON_CHILD (status, statuses)
            LIST_PUSH(arena, *entries,
                      entry_of(status, fs_join(arena, location,
                                               arena_copy_text(own, json_string(json_member(
                                                                        status, "pathSuffix"))))));
    else if (answer.root)
        error_format(error, "the reply is not one of WebHDFS");
    arena_destroy(own);
    return statuses || answer.is_absent || error_prefix(error, "cannot list %s", location);
}

static bool hdfs_make_folders(const Context *context, const char *location, Arena *arena,
                              Error *error) {
    return ask(context, "PUT", location, "op=MKDIRS", arena, error).root ||
           error_prefix(error, "cannot make the folder %s", location);
}

static bool fetch_entry(Hdfs *hdfs, const char *location, FileEntry *entry, Error *error) {
    RemoteCall *call = remote_call(&hdfs->remote, "GET", location, "op=GETFILESTATUS");
    const JsonNode *status = json_member(hdfs_ask(hdfs, call, error), "FileStatus");
    *entry = status ? entry_of(status, location) : (FileEntry){0};
    return status || call->is_absent;
}

// By its number, a file is found wherever it is moved, and no other is found in its place. That
// does not work in a snapshot or behind a router, and then its name must do.
static bool hdfs_open_file(const Context *context, const FileEntry *entry, Arena *arena,
                           void **file, Error *error) {
    Hdfs *hdfs = hdfs_open(context, entry->location, arena, error);
    const char *by_number = arena_format(arena, "/.reserved/.inodes/%" PRIu64, entry->identity);
    FileEntry found;
    if (!hdfs)
        return false;
    if (fetch_entry(hdfs, by_number, &found, error) && found.location && !found.is_folder &&
        found.size == entry->size)
        hdfs->read_path = by_number;
    else if (!fetch_entry(hdfs, entry->location, &found, error))
        return error_prefix(error, "cannot open %s", entry->location);
    if (found.location && found.identity == entry->identity)
        *file = remote_input_create(&hdfs->remote, entry);
    return true;
}

// With options, a rename fails where a plain one would move into a folder or only return false.
static bool hdfs_rename(const Context *context, const char *from, const char *to, Arena *arena,
                        Error *error) {
    const char *query = arena_format(arena, "op=RENAME&renameoptions=NONE&destination=%s",
                                     url_escape(arena, bytes_of(location_path(to)), false));
    Answer answer = ask(context, "PUT", from, query, arena, error);
    FileEntry moved = {0};
    if (answer.is_absent && answer.was_repeated && hdfs_status(context, to, &moved, arena, error) &&
        moved.location)
        return true;
    // A gateway may ignore the options.
    if (json_member(answer.root, "boolean") && !is_true(answer.root, "boolean"))
        return error_set(error, "HDFS would not move %s to %s", from, to);
    return answer.root || error_prefix(error, "cannot move %s to %s", from, to);
}

static bool hdfs_remove(const Context *context, const char *location, Arena *arena, Error *error) {
    Answer answer = ask(context, "DELETE", location, "op=DELETE&recursive=true", arena, error);
    return answer.root || answer.is_absent || error_prefix(error, "cannot remove %s", location);
}

static bool hdfs_remove_empty_folder(const Context *context, const char *location, Arena *arena) {
    Error ignored;
    FileEntry entry = {0};
    return hdfs_status(context, location, &entry, arena, &ignored) && entry.is_folder &&
           is_true(
               ask(context, "DELETE", location, "op=DELETE&recursive=false", arena, &ignored).root,
               "boolean");
}

static bool hdfs_set_mode(const Context *context, const char *location, unsigned mode, Arena *arena,
                          Error *error) {
    return ask(context, "PUT", location,
               arena_format(arena, "op=SETPERMISSION&permission=%o", mode), arena, error)
               .root ||
           error_prefix(error, "cannot change the permissions of %s", location);
}

static bool hdfs_set_owner(const Context *context, const char *location, const char *owner,
                           const char *group, Arena *arena, Error *error) {
    const char *query = arena_format(arena, "op=SETOWNER&owner=%s&group=%s",
                                     url_escape(arena, bytes_of(owner), false),
                                     url_escape(arena, bytes_of(group), false));
    return ask(context, "PUT", location, query, arena, error).root ||
           error_prefix(error, "cannot change the owner of %s", location);
}

// Whether a folder has nothing that another in its place would lack.
static bool is_plain_folder(const Context *context, const char *location, Arena *arena) {
    Error ignored;
    const JsonNode *status = ask_status(context, location, &(bool){false}, arena, &ignored);
    const JsonNode *usage = json_member(
        ask(context, "GET", location, "op=GETQUOTAUSAGE", arena, &ignored).root, "QuotaUsage");
    return status && usage && integer(usage, "quota") < 0 && integer(usage, "spaceQuota") < 0 &&
           !integer(status, "storagePolicy") && !is_true(status, "aclBit") &&
           !is_true(status, "ecBit") && !is_true(status, "snapshotEnabled");
}

static bool hdfs_copy_permissions(const Context *context, const char *from, const char *to,
                                  Arena *arena) {
    Error ignored;
    FileDetails details;
    if (!hdfs_details(context, from, &details, arena, &ignored))
        return false;
    bool has_owner = hdfs_set_owner(context, to, details.owner, details.group, arena, &ignored);
    if (!has_owner)
        (void)hdfs_set_owner(context, to, "", details.group, arena, &ignored);
    // Its maker must still be able to fill it.
    return hdfs_set_mode(context, to, details.mode | 0700, arena, &ignored) && has_owner &&
           is_plain_folder(context, from, arena);
}

static bool hdfs_is_writable(const Context *context, const char *folder, Arena *arena) {
    Error ignored;
    return ask(context, "GET", folder, "op=CHECKACCESS&fsaction=-wx", arena, &ignored).root != NULL;
}

const FileSystem hdfs_file_system = {
    .schemes = {"hdfs", "webhdfs", "swebhdfs"},
    .normalize = remote_normalize,
    .status = hdfs_status,
    .details = hdfs_details,
    .list_folder = hdfs_list_folder,
    .make_folders = hdfs_make_folders,
    .open = hdfs_open_file,
    .expect = remote_input_expect,
    .read = remote_input_read,
    .create = hdfs_create,
    .write = hdfs_write,
    .finish = hdfs_finish,
    .rename = hdfs_rename,
    .remove = hdfs_remove,
    .remove_empty_folder = hdfs_remove_empty_folder,
    .set_mode = hdfs_set_mode,
    .set_owner = hdfs_set_owner,
    .copy_permissions = hdfs_copy_permissions,
    .is_writable = hdfs_is_writable,
};
