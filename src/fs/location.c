// Locations as text.
#include "base/buffer.h"
#include "fs/file_system.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

Bytes location_scheme(const char *location) {
    size_t length = strspn(location, LETTERS "0123456789+-.");
    bool has_scheme = strspn(location, LETTERS) > 0 && strncmp(location + length, ":/", 2) == 0;
    return (Bytes){location, has_scheme ? length : 0};
}

Bytes location_authority(const char *location) {
    const char *path = location_path(location);
    const char *slashes = strstr(location, "://");
    return slashes && slashes < path ? bytes_between(slashes + strlen("://"), path) : bytes_of("");
}

bool fs_is_remote(const char *location) {
    Bytes scheme = location_scheme(location);
    return scheme.length && !bytes_equal_ignoring_case(scheme, "file");
}

const char *location_path(const char *location) {
    Bytes scheme = location_scheme(location);
    if (!scheme.length)
        return location;
    const char *rest = location + scheme.length + 1;
    return rest[1] == '/' ? strchrnul(rest + 2, '/') : rest;
}

const char *path_simplify(Arena *arena, const char *path) {
    Buffer *simple = buffer_create(arena);
    Bytes rest = bytes_of(path);
    Bytes part;
    while (bytes_next_part(&rest, '/', &part)) {
        if (bytes_equal(part, bytes_of(".."))) {
            const char *slash = simple->length ? memrchr(simple->data, '/', simple->length) : NULL;
            simple->length = slash ? (size_t)(slash - simple->data) : 0;
        } else if (part.length && !bytes_equal(part, bytes_of("."))) {
            buffer_append_byte(simple, '/');
            buffer_append(simple, part);
        }
    }
    return simple->length ? buffer_text(simple) : "/";
}

const char *fs_join(Arena *arena, const char *folder, const char *name) {
    size_t length = strlen(folder);
    if (!*name)
        return arena_copy_text(arena, (Bytes){folder, length});
    return arena_format(arena, "%s%s%s", folder, length && folder[length - 1] == '/' ? "" : "/",
                        name);
}

const char *fs_name(const char *location) {
    const char *slash = strrchr(location, '/');
    return slash ? slash + 1 : location;
}

const char *fs_parent(Arena *arena, const char *location) {
    const char *path = location_path(location);
    const char *slash = strrchr(path, '/');
    if (!slash || text_equal(path, "/"))
        return NULL;
    return arena_copy_text(arena, bytes_between(location, slash == path ? slash + 1 : slash));
}

bool fs_is_within(const char *location, const char *folder) {
    size_t length = strlen(folder);
    if (!length || strncmp(location, folder, length) != 0)
        return false;
    return !location[length] || location[length] == '/' || folder[length - 1] == '/';
}

bool fs_is_hidden(const char *location) {
    char first = *fs_name(location);
    return first == '.' || first == '_';
}

const char *fs_uri(Arena *arena, const char *location) {
    return location_scheme(location).length ? location : arena_format(arena, "file:%s", location);
}
