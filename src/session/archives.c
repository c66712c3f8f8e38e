#include "session/archives.h"

#include "base/library.h"
#include "fs/fs.h"

#include <archive.h>
#include <archive_entry.h>

// clang-format off
#define ARCHIVE_FUNCTIONS(X) \
    X(archive_read_new) \
    X(archive_read_support_filter_all) \
    X(archive_read_support_format_all) \
    X(archive_read_open_filename) \
    X(archive_read_next_header) \
    X(archive_read_extract) \
    X(archive_read_free) \
    X(archive_error_string) \
    X(archive_entry_pathname) \
    X(archive_entry_set_pathname) \
    X(archive_entry_hardlink) \
    X(archive_entry_set_hardlink)
// clang-format on

static struct {
    ARCHIVE_FUNCTIONS(LIBRARY_POINTER)
} unpacker;

static LIBRARY library = {
    .file = "libarchive.so.13",
    .purpose = "unpacks archives",
    .hint = "install libarchive.",
    .names = (const char *[]){ARCHIVE_FUNCTIONS(LIBRARY_NAME) NULL},
    .pointers = &unpacker,
};

typedef struct Walk {
    Arena *arena;
    const char *folder; // to unpack into
    Map *names;         // or else to list into
} Walk;

// The flags keep an entry from reaching outside the folder, by ".." or through a link.
static int take_entry(Walk walk, struct archive *archive, struct archive_entry *entry) {
    const char *name = unpacker.archive_entry_pathname(entry);
    const char *link = unpacker.archive_entry_hardlink(entry);
    name = name ? name : "?";
    if (walk.names) {
        map_put(walk.arena, walk.names, bytes_of(name), "");
        return ARCHIVE_OK;
    }
    unpacker.archive_entry_set_pathname(entry, fs_join(walk.arena, walk.folder, name));
    if (link)
        unpacker.archive_entry_set_hardlink(entry, fs_join(walk.arena, walk.folder, link));
    return unpacker.archive_read_extract(
        archive, entry, ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_SYMLINKS);
}

static bool walk_entries(const char *file, Walk walk, Error *error) {
    if (!library_load(&library, error))
        return false;
    struct archive *archive = unpacker.archive_read_new();
    struct archive_entry *entry;
    unpacker.archive_read_support_filter_all(archive);
    unpacker.archive_read_support_format_all(archive);
    int status = unpacker.archive_read_open_filename(archive, file, 1 << 16);
    // A warning is about a name that the locale cannot show.
    while (status == ARCHIVE_OK &&
           ((status = unpacker.archive_read_next_header(archive, &entry)) == ARCHIVE_OK ||
            status == ARCHIVE_WARN))
        status = take_entry(walk, archive, entry);
    if (status != ARCHIVE_EOF)
        error_format(error, "cannot read %s: %s", fs_name(file),
                     unpacker.archive_error_string(archive));
    unpacker.archive_read_free(archive);
    return status == ARCHIVE_EOF;
}

bool archive_unpack(const char *file, const char *folder, Arena *arena, Error *error) {
    return walk_entries(file, (Walk){.arena = arena, .folder = folder}, error);
}

bool archive_list(const char *file, Arena *arena, Map *names, Error *error) {
    return walk_entries(file, (Walk){.arena = arena, .names = names}, error);
}
