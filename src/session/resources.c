// ADD, LIST and DELETE of the files, archives and jars that scripts use. Each has its place, under
// its bare name, in the folder where scripts run.
#include "session/resources.h"

#include "base/library.h"
#include "execute/process.h"
#include "fs/fs.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#include <unistd.h>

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

static Library library = {
    .file = "libarchive.so.13",
    .purpose = "unpacks archives",
    .hint = "install libarchive.",
    .names = (const char *[]){ARCHIVE_FUNCTIONS(LIBRARY_NAME) NULL},
    .pointers = &unpacker,
};

// The flags keep an entry from reaching outside the folder, by ".." or through a link.
static int extract_entry(Arena *arena, struct archive *archive, struct archive_entry *entry,
                         const char *folder) {
    const char *name = unpacker.archive_entry_pathname(entry);
    const char *link = unpacker.archive_entry_hardlink(entry);
    unpacker.archive_entry_set_pathname(entry, fs_join(arena, folder, name ? name : "?"));
    if (link)
        unpacker.archive_entry_set_hardlink(entry, fs_join(arena, folder, link));
    return unpacker.archive_read_extract(
        archive, entry, ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_SYMLINKS);
}

static bool unpack(Run *run, const char *file, const char *folder) {
    if (!library_load(&library, run->error))
        return false;
    struct archive *archive = unpacker.archive_read_new();
    struct archive_entry *entry;
    unpacker.archive_read_support_filter_all(archive);
    unpacker.archive_read_support_format_all(archive);
    int status = unpacker.archive_read_open_filename(archive, file, 1 << 16);
    while (status == ARCHIVE_OK &&
           (status = unpacker.archive_read_next_header(archive, &entry)) == ARCHIVE_OK)
        status = extract_entry(run->arena, archive, entry, folder);
    if (status != ARCHIVE_EOF)
        error_format(run->error, "%s", unpacker.archive_error_string(archive));
    unpacker.archive_read_free(archive);
    return status == ARCHIVE_EOF;
}

static bool copy_tree(Run *run, const FileEntry *from, const char *to, size_t depth) {
    if (!from->is_folder)
        return fs_copy(&run->context, from, to, run->error) &&
               (chmod(to, S_IRWXU) == 0 ||
                error_set_errno(run->error, "cannot make %s executable", to));
    FileEntryList entries = {0};
    if (depth > 32)
        return error_set(run->error, "folders nest more than 32 deep, perhaps through a link");
    if (!fs_make_folders(&run->context, to, run->error) ||
        !fs_list(&run->context, from->location, run->arena, &entries, run->error))
        return false;
    FOR_EACH (entry, entries) {
        if (!copy_tree(run, entry, fs_join(run->arena, to, fs_name(entry->location)), depth + 1))
            return false;
    }
    return true;
}

static const char *resource_folder(Run *run) {
    return fs_resolve(
        fs_join(run->arena, run_execution_context(run)->scratch_folder, RESOURCE_FOLDER_NAME),
        run->arena);
}

static bool place_resource(Run *run, ResourceKind kind, const FileEntry *file, const char *place) {
    const Context *context = &run->context;
    if (!fs_make_folders(context, fs_parent(run->arena, place), run->error) ||
        !fs_remove(context, place, run->error))
        return false;
    if (kind != RESOURCE_ARCHIVE)
        return copy_tree(run, file, place, 0);
    const char *packed = arena_format(run->arena, "%s.osmia-packed", place);
    return fs_remove(context, packed, run->error) && copy_tree(run, file, packed, 0) &&
           unpack(run, packed, place) && fs_remove(context, packed, run->error);
}

// A path may end in "#name", to be known by that name.
static bool add_resource(Run *run, ResourceKind kind, const char *path) {
    const char *mark = strchrnul(path, '#');
    const char *location = fs_normalize(arena_copy_text(run->arena, bytes_between(path, mark)),
                                        run->arena, run->error);
    FileEntry file;
    if (!location || !context_allows(&run->context, ACCESS_COMMAND, location, run->error) ||
        !fs_status(&run->context, location, &file, run->error))
        return false;
    const char *name = *mark ? mark + 1 : fs_name(location);
    if (!file.location)
        return error_set(run->error, "it does not exist");
    if (!name[strspn(name, ".")] || strchr(name, '/'))
        return error_set(run->error, "\"%s\" cannot be the name of a file", name);
    const char *place = fs_join(run->arena, resource_folder(run), name);
    if (!place_resource(run, kind, &file, place))
        return false;
    properties_set(run->session->arena, &run->session->added[kind], path, bytes_of(place));
    return true;
}

static bool delete_resource(Run *run, ResourceKind kind, const char *path) {
    Properties *added = &run->session->added[kind];
    const char *place = properties_get(added, path, NULL);
    properties_remove(added, path);
    return !place || fs_remove(&run->context, place, run->error);
}

static TextList split_words(Arena *arena, const char *text) {
    static const char blanks[] = " \t\r\n";
    TextList words = {0};
    while (*(text += strspn(text, blanks))) {
        bool is_quoted = *text == '\'' || *text == '"';
        const char *end = is_quoted ? strchrnul(text + 1, *text) : text + strcspn(text, blanks);
        LIST_PUSH(arena, words, arena_copy_text(arena, bytes_between(text + is_quoted, end)));
        text = end + (is_quoted && *end);
    }
    return words;
}

// Takes FILE, JAR or ARCHIVE, singular or plural, and leaves the paths.
static bool read_kind(const char *argument, Arena *arena, ResourceKind *kind, TextList *paths) {
    static const char *const words[RESOURCE_KIND_COUNT][2] = {
        {"file", "files"}, {"jar", "jars"}, {"archive", "archives"}};
    TextList all = split_words(arena, argument);
    for (*kind = 0; all.count && *kind < RESOURCE_KIND_COUNT; ++*kind) {
        *paths = (TextList){all.items + 1, all.count - 1, 0};
        if (!strcasecmp(all.items[0], words[*kind][0]) ||
            !strcasecmp(all.items[0], words[*kind][1]))
            return true;
    }
    return false;
}

bool names_resources(Bytes argument) {
    Arena *arena = arena_create();
    argument = bytes_trim(argument);
    const char *text = arena_copy_text(arena, argument);
    bool names = read_kind(arena_copy_text(arena, (Bytes){text, strcspn(text, "; \t\r\n")}), arena,
                           &(ResourceKind){0}, &(TextList){0});
    arena_destroy(arena);
    return names;
}

static bool read_arguments(Run *run, const char *argument, ResourceKind *kind, TextList *paths) {
    return read_kind(argument, run->arena, kind, paths) ||
           error_set(run->error, "expected FILE, JAR or ARCHIVE");
}

bool run_add(Run *run, const char *argument) {
    ResourceKind kind;
    TextList paths;
    if (!read_arguments(run, argument, &kind, &paths))
        return false;
    FOR_EACH (path, paths) {
        if (!add_resource(run, kind, *path))
            return error_prefix(run->error, "cannot add %s", *path);
    }
    return paths.count || error_set(run->error, "expected a path to add");
}

bool run_list(Run *run, const char *argument) {
    ResourceKind kind;
    TextList paths;
    if (!read_arguments(run, argument, &kind, &paths))
        return false;
    result_begin(run, "resource");
    FOR_EACH (resource, run->session->added[kind])
        RESULT_ROW(run, resource->key);
    return true;
}

bool run_delete(Run *run, const char *argument) {
    ResourceKind kind;
    TextList paths;
    if (!read_arguments(run, argument, &kind, &paths))
        return false;
    bool deletes_all = !paths.count;
    for (size_t i = 0; deletes_all && i < run->session->added[kind].count; i++)
        LIST_PUSH(run->arena, paths, run->session->added[kind].items[i].key);
    FOR_EACH (path, paths) {
        if (!delete_resource(run, kind, *path))
            return false;
    }
    return true;
}
