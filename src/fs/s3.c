// S3 as a file system. A folder is there while any key starts with its name and a slash, and an
// empty one is kept by an object of just that name, as Hadoop's S3A does.
#include "codec/base64.h"
#include "fs/s3_client.h"

#include <md5.h>
#include <stdlib.h>
#include <time.h>

// The schemes differ only in which of Hadoop's clients they choose.
static const char *s3_resolve(const char *location, Arena *arena) {
    return arena_format(arena, "s3%s", location + location_scheme(location).length);
}

static const char *marker_of(const char *folder, Arena *arena) {
    return arena_format(arena, "%s/", folder);
}

static bool read_object(S3 *s3, const char *location, FileEntry *entry, Error *error) {
    RemoteCall *call = remote_call(&s3->remote, "HEAD", location, NULL);
    struct tm time = {0};
    *entry = (FileEntry){0};
    if (!remote_perform(&s3->remote, call, error))
        return false;
    if (call->is_absent)
        return true;
    const char *modified = arena_copy_text(call->attempt, http_header(call->http, "last-modified"));
    *entry = (FileEntry){
        .location = location,
        .size = strtoull(http_header(call->http, "content-length").data, NULL, 10),
        .identity = s3_identity(http_header(call->http, "etag")),
        .volume = bytes_hash(bytes_of(s3->bucket)),
        .modified_seconds = strptime(modified, "%a, %d %b %Y %H:%M:%S", &time) ? timegm(&time) : 0};
    return true;
}

// A page may be empty and still not the last.
static bool list_some(S3 *s3, const char *folder, size_t count, FileEntryList *entries,
                      Error *error) {
    S3Listing listing = {folder, .is_deep = true, .most_count = count};
    while (!listing.is_finished && entries->count < count)
        if (!s3_list_page(s3, &listing, s3->remote.arena, entries, error))
            return false;
    return true;
}

// The listing comes first, since its refusals give their cause.
static bool s3_status(const Context *context, const char *location, FileEntry *entry, Arena *arena,
                      Error *error) {
    S3 *s3 = s3_open(context, location, arena, error);
    FileEntryList inside = {0};
    Error refusal;
    if (!s3)
        return error_prefix(error, "cannot read %s", location);
    bool is_listed = list_some(s3, location, 1, &inside, &refusal);
    if (is_listed && (inside.count || !*s3_key(location))) {
        *entry = (FileEntry){
            .location = location, .is_folder = true, .volume = bytes_hash(bytes_of(s3->bucket))};
        return true;
    }
    // A user may be allowed to read an object and not to list.
    if (*s3_key(location) && *s3->remote.has_answered && read_object(s3, location, entry, error) &&
        (is_listed || entry->location))
        return true;
    if (!is_listed)
        *error = refusal;
    return error_prefix(error, "cannot read %s", location);
}

// EMR marks a folder with an empty object beside it. Hadoop cannot name a key with "//" or "/./".
static bool is_file_or_folder(const FileEntry *entry) {
    const char *name = fs_name(entry->location);
    const char *mark = strstr(name, "_$folder$");
    return *name && !text_equal(name, ".") && !text_equal(name, "..") &&
           !(mark && text_equal(mark, "_$folder$") && !entry->size);
}

static bool s3_list_folder(const Context *context, const char *location, Arena *arena,
                           FileEntryList *entries, Error *error) {
    Arena *own = arena_create();
    S3 *s3 = s3_open(context, location, own, error);
    S3Listing listing = {.folder = location};
    FileEntryList all = {0};
    bool is_listed = s3 != NULL;
    while (is_listed && !listing.is_finished)
        is_listed = s3_list_page(s3, &listing, arena, &all, error);
    FOR_EACH (entry, all)
        if (is_file_or_folder(entry))
            LIST_PUSH(arena, *entries, *entry);
    arena_destroy(own);
    return is_listed || error_prefix(error, "cannot list %s", location);
}

static bool perform(S3 *s3, const char *method, const char *location, Error *error) {
    RemoteCall *call = remote_call(&s3->remote, method, location, NULL);
    if (text_equal(method, "PUT"))
        s3_add_encryption(s3, call);
    return remote_perform(&s3->remote, call, error);
}

static bool s3_make_folders(const Context *context, const char *location, Arena *arena,
                            Error *error) {
    S3 *s3 = s3_open(context, location, arena, error);
    return (s3 && (!*s3_key(location) || perform(s3, "PUT", marker_of(location, arena), error))) ||
           error_prefix(error, "cannot make the folder %s", location);
}

// Each reply's tag is checked instead, which saves a call.
static bool s3_open_file(const Context *context, const FileEntry *entry, Arena *arena, void **file,
                         Error *error) {
    S3 *s3 = s3_open(context, entry->location, arena, error);
    if (!s3)
        return false;
    s3->file = arena_copy(arena, entry, sizeof *entry);
    *file = remote_input_create(&s3->remote, entry);
    return true;
}

static bool move_object(S3 *s3, const char *from, const char *to, Error *error) {
    FileEntry source;
    FileEntry target;
    if (!read_object(s3, from, &source, error) || !read_object(s3, to, &target, error))
        return false;
    if (!source.location || target.location)
        return error_set(error,
                         source.location ? "a file is already there" : "there is no such file");
    return s3_copy(s3, &source, to, error) && perform(s3, "DELETE", from, error);
}

static bool s3_rename(const Context *context, const char *from, const char *to, Arena *arena,
                      Error *error) {
    S3 *s3 = s3_open(context, from, arena, error);
    return (s3 && move_object(s3, from, to, error)) ||
           error_prefix(error, "cannot move %s to %s", from, to);
}

static bool delete_objects(S3 *s3, FileEntryList objects, Error *error) {
    Arena *arena = s3->remote.arena;
    Buffer *body = buffer_create(arena);
    buffer_append_text(body, "<Delete><Quiet>true</Quiet>");
    FOR_EACH (object, objects) {
        buffer_append_text(body, "<Object>");
        xml_append_element(body, "Key", s3_key(object->location));
        buffer_append_text(body, "</Object>");
    }
    buffer_append_text(body, "</Delete>");
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_CTX state;
    MD5Init(&state);
    MD5Update(&state, (const uint8_t *)body->data, body->length);
    MD5Final(digest, &state);
    Buffer *header = buffer_create(arena);
    buffer_append_text(header, "content-md5:");
    base64_append(header, (Bytes){(const char *)digest, sizeof digest}, true);
    RemoteCall *call = remote_call(&s3->remote, "POST", s3->root, "delete=");
    call->body = buffer_bytes(body);
    LIST_PUSH(arena, call->headers, buffer_text(header));
    return s3_ask(s3, call, error) != NULL;
}

static bool s3_remove(const Context *context, const char *location, Arena *arena, Error *error) {
    S3 *s3 = s3_open(context, location, arena, error);
    S3Listing listing = {location, .is_deep = true};
    bool is_folder = !*s3_key(location);
    bool is_removed = s3 != NULL;
    while (is_removed && !listing.is_finished) {
        FileEntryList objects = {0};
        is_removed = s3_list_page(s3, &listing, arena, &objects, error) &&
                     (!objects.count || delete_objects(s3, objects, error));
        is_folder |= objects.count > 0;
    }
    return (is_removed && (is_folder || perform(s3, "DELETE", location, error))) ||
           error_prefix(error, "cannot remove %s", location);
}

static bool s3_remove_empty_folder(const Context *context, const char *location, Arena *arena) {
    Error ignored;
    S3 *s3 = s3_open(context, location, arena, &ignored);
    const char *marker = marker_of(location, arena);
    FileEntryList inside = {0};
    return s3 && list_some(s3, location, 2, &inside, &ignored) &&
           (!inside.count || (inside.count == 1 && text_equal(inside.items[0].location, marker) &&
                              perform(s3, "DELETE", marker, &ignored)));
}

// Only a write can tell what a policy allows.
static bool s3_is_writable(const Context *context, const char *folder, Arena *arena) {
    Error ignored;
    S3 *s3 = s3_open(context, folder, arena, &ignored);
    const char *probe = marker_of(fs_join(arena, folder, ".osmia-probe"), arena);
    return s3 && perform(s3, "PUT", probe, &ignored) && perform(s3, "DELETE", probe, &ignored);
}

const FileSystem s3_file_system = {
    .schemes = {"s3", "s3a", "s3n"},
    .holds_objects = true,
    .normalize = remote_normalize,
    .resolve = s3_resolve,
    .status = s3_status,
    .list_folder = s3_list_folder,
    .make_folders = s3_make_folders,
    .open = s3_open_file,
    .expect = remote_input_expect,
    .read = remote_input_read,
    .create = s3_create,
    .write = s3_write,
    .finish = s3_finish,
    .rename = s3_rename,
    .remove = s3_remove,
    .remove_empty_folder = s3_remove_empty_folder,
    .is_writable = s3_is_writable,
};
