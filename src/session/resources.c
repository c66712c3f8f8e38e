// ADD, LIST and DELETE of the files, archives and jars that scripts use. Each has its place, under
// its bare name, in the folder where scripts run.
#include "session/resources.h"

#include "execute/process.h"
#include "fs/fs.h"
#include "java/java.h"
#include "session/archives.h"
#include "session/plugins.h"

#include <sys/stat.h>
#include <unistd.h>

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
           archive_unpack(packed, place, run->arena, run->error) &&
           fs_remove(context, packed, run->error);
}

// A path may end in "#name", to be known by that name.
static bool copy_resource(Run *run, ResourceKind kind, const char *path) {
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

static void publish_jars(Run *run) {
    Session *session = run->session;
    Buffer *jars = buffer_create(run->arena);
    FOR_EACH (jar, session->added[RESOURCE_JAR])
        buffer_format(jars, "%s%s", jars->length ? "," : "", jar->value.data);
    properties_set(session->arena, &session->settings, ADDED_JARS_SETTING, buffer_bytes(jars));
    properties_set(session->arena, &session->starting_settings, ADDED_JARS_SETTING,
                   buffer_bytes(jars));
    session->jar_classes = (Map){0};
}

bool resource_add(Run *run, ResourceKind kind, const char *path) {
    if (!copy_resource(run, kind, path))
        return error_prefix(run->error, "cannot add %s", path);
    if (kind == RESOURCE_JAR)
        publish_jars(run);
    return true;
}

bool added_jars_have(Run *run, const char *class_name, bool *is_found) {
    Session *session = run->session;
    bool is_listed = session->jar_classes.count;
    for (size_t i = 0; !is_listed && i < session->added[RESOURCE_JAR].count; i++) {
        if (!archive_list(session->added[RESOURCE_JAR].items[i].value.data, session->arena,
                          &session->jar_classes, run->error))
            return false;
    }
    char *file = arena_format(run->arena, "%s.class", class_name);
    for (size_t i = 0; class_name[i]; i++)
        file[i] = (char)(file[i] == '.' ? '/' : file[i]);
    *is_found = map_get(&session->jar_classes, bytes_of(file));
    return true;
}

static bool delete_resource(Run *run, ResourceKind kind, const char *path) {
    Properties *added = &run->session->added[kind];
    const char *place = properties_get(added, path, NULL);
    properties_remove(added, path);
    if (kind == RESOURCE_JAR)
        publish_jars(run);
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

ResourceKind resource_kind_of(const char *word) {
    static const char *const words[RESOURCE_KIND_COUNT][2] = {
        {"file", "files"}, {"jar", "jars"}, {"archive", "archives"}};
    ResourceKind kind = 0;
    while (kind < RESOURCE_KIND_COUNT && strcasecmp(word, words[kind][0]) != 0 &&
           strcasecmp(word, words[kind][1]) != 0)
        kind++;
    return kind;
}

// Takes FILE, JAR or ARCHIVE, singular or plural, and leaves the paths.
static bool read_kind(const char *argument, Arena *arena, ResourceKind *kind, TextList *paths) {
    TextList all = split_words(arena, argument);
    if (!all.count)
        return false;
    *kind = resource_kind_of(all.items[0]);
    *paths = (TextList){all.items + 1, all.count - 1, 0};
    return *kind < RESOURCE_KIND_COUNT;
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
    TextList words = split_words(run->arena, argument);
    if (words.count == 2 && strcasecmp(words.items[0], "plugin") == 0)
        return plugin_load(run, words.items[1]) ||
               error_prefix(run->error, "cannot add %s", words.items[1]);
    ResourceKind kind;
    TextList paths;
    if (!read_arguments(run, argument, &kind, &paths))
        return false;
    FOR_EACH (path, paths) {
        if (!resource_add(run, kind, *path))
            return false;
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
