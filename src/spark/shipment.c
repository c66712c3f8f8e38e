#include "spark/shipment.h"

#include "base/library.h"
#include "fs/fs.h"
#include "java/classes.h"
#include "java/java.h"

#include <dlfcn.h>

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define ZONE_FOLDER "/usr/share/zoneinfo"
// Spark would unpack a file that ends in ".tar" by itself, and lose the modes in it.
#define SUFFIX ".osmia"

// These files are Osmia's own, or were allowed when they were added.
static const Context unrestricted = {0};

typedef struct Shipper {
    Application *application;
    const Context *context;
    Briefing *briefing;
    Arena *arena;
    Error *error;
} Shipper;

// The contents are paths by the names that they get. A shipment is named for what is in it.
static const char *name_shipment(const Shipper *shipper, Properties contents) {
    Buffer *marks = buffer_create(shipper->arena);
    FOR_EACH (item, contents) {
        FileEntry entry = {0};
        (void)!fs_status(&unrestricted, item->value.data, &entry, &(Error){0});
        buffer_format(marks, "%s %" PRIu64 " %" PRIu64 " %" PRId64 "\n", item->key, entry.identity,
                      entry.size, entry.is_folder ? 0 : entry.modified_seconds);
    }
    return arena_format(shipper->arena, "%016" PRIx64 SUFFIX, bytes_hash(buffer_bytes(marks)));
}

static const char *in_scratch(const Shipper *shipper, const char *name) {
    return fs_resolve(fs_join(shipper->arena, shipper->context->scratch_folder, name),
                      shipper->arena);
}

static bool ship_folder(const Shipper *shipper, const char *name, const char *folder,
                        bool follows_links) {
    const char *path = in_scratch(shipper, name);
    const char *words[] = {"tar", follows_links ? "-chf" : "-cf", path, "-C", folder, "."};
    if (!tool_run((TextList){words, COUNT_OF(words), 0}, shipper->arena, NULL, shipper->error) ||
        !application_ask(shipper->application, shipper->context,
                         (Message){MESSAGE_SHIP, bytes_of(path)}, (ReplyTaker){0}, shipper->error))
        return error_prefix(shipper->error, "cannot send files to Spark");
    map_put(shipper->application->arena, &shipper->application->shipped, bytes_of(name), shipper);
    return true;
}

static bool is_shipped(const Shipper *shipper, const char *name) {
    return map_get(&shipper->application->shipped, bytes_of(name)) != NULL;
}

static bool ship_contents(const Shipper *shipper, const char *name, Properties contents) {
    Arena *arena = shipper->arena;
    const char *folder = in_scratch(shipper, "shipment");
    if (!fs_remove(&unrestricted, folder, shipper->error))
        return false;
    FOR_EACH (item, contents) {
        const char *link = fs_join(arena, folder, item->key);
        if (!fs_make_folders(&unrestricted, fs_parent(arena, link), shipper->error))
            return false;
        if (symlink(fs_resolve(item->value.data, arena), link) != 0)
            return error_set_errno(shipper->error, "cannot make %s", link);
    }
    return ship_folder(shipper, name, folder, true);
}

// Gives its name.
static const char *ship(const Shipper *shipper, Properties contents) {
    const char *name = name_shipment(shipper, contents);
    return is_shipped(shipper, name) || ship_contents(shipper, name, contents) ? name : NULL;
}

// The library is installed, and built, with the program beside it.
static const char *find_program(Arena *arena, Error *error) {
    Dl_info own = {0};
    dladdr(&unrestricted, &own);
    if (!own.dli_fname || !bytes_start_with(bytes_of(fs_name(own.dli_fname)), bytes_of("libosmia")))
        return fs_resolve("/proc/self/exe", arena);
    const char *folder = fs_parent(arena, fs_resolve(own.dli_fname, arena));
    const char *places[] = {fs_join(arena, folder, "../bin/osmia"),
                            fs_join(arena, folder, "osmia")};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (access(places[i], X_OK) == 0)
            return fs_resolve(places[i], arena);
    }
    error_format(error, "Spark's tasks need the osmia program, which is not at %s", places[0]);
    return NULL;
}

// It must match the worker's loader and its name services, so each worker uses its own.
static bool is_of_c_library(const char *name) {
    static const char *const names[] = {"libc.so",       "libm.so",  "libdl.so",
                                        "libpthread.so", "librt.so", "libresolv.so"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (bytes_start_with(bytes_of(name), bytes_of(names[i])))
            return true;
    }
    return false;
}

// The loader lists them, as it does for ldd, in lines of "name => path (address)".
static bool add_libraries(const Shipper *shipper, const char *program, Properties *contents) {
    Arena *arena = shipper->arena;
    Buffer *preloads = buffer_create(arena);
    TextList files = library_files(arena);
    buffer_append_text(preloads, "LD_PRELOAD=");
    FOR_EACH (file, files)
        buffer_format(preloads, "%s ", *file);
    const char *words[] = {"env", "LD_TRACE_LOADED_OBJECTS=1", buffer_text(preloads), program};
    Bytes listing;
    if (!tool_read((TextList){words, COUNT_OF(words), 0}, arena, &listing, shipper->error))
        return false;
    for (Bytes line; bytes_next_part(&listing, '\n', &line);) {
        const char *text = arena_copy_text(arena, bytes_trim(line));
        const char *arrow = strstr(text, " => /");
        const char *end = arrow ? strrchr(arrow, ' ') : NULL;
        if (arrow && !is_of_c_library(text))
            properties_set(arena, contents, arena_copy_text(arena, bytes_between(text, arrow)),
                           bytes_between(arrow + strlen(" => "), end));
    }
    return true;
}

static const char *ship_runtime(const Shipper *shipper) {
    static const char name[] = "program" SUFFIX;
    Arena *arena = shipper->arena;
    if (is_shipped(shipper, name))
        return name;
    const char *program = find_program(arena, shipper->error);
    Properties contents = {0};
    if (!program || !add_libraries(shipper, program, &contents))
        return NULL;
    properties_set(arena, &contents, "osmia", bytes_of(program));
    return ship_contents(shipper, name, contents) ? name : NULL;
}

// Added files keep their links, as they do where scripts run here.
static bool ship_resources(const Shipper *shipper) {
    const char *folder = in_scratch(shipper, RESOURCE_FOLDER_NAME);
    FileEntryList entries = {0};
    Properties contents = {0};
    if (!fs_list(&unrestricted, folder, shipper->arena, &entries, shipper->error))
        return false;
    FOR_EACH (entry, entries)
        properties_set(shipper->arena, &contents, fs_name(entry->location),
                       bytes_of(entry->location));
    if (!contents.count)
        return true;
    const char *name = shipper->briefing->resource_folder = name_shipment(shipper, contents);
    return is_shipped(shipper, name) || ship_folder(shipper, name, folder, false);
}

static bool ship_zones(const Shipper *shipper) {
    static const char name[] = "zones" SUFFIX;
    const char *chosen = getenv("TZDIR");
    const char *folder = chosen ? chosen : ZONE_FOLDER;
    if (access(folder, X_OK) != 0)
        return true;
    properties_set(shipper->arena, &shipper->briefing->variables, "TZDIR", bytes_of(name));
    return is_shipped(shipper, name) || ship_folder(shipper, name, folder, false);
}

// Only the XML files, since such a folder may also hold keytabs.
static bool ship_site(const Shipper *shipper, const char *variable) {
    Arena *arena = shipper->arena;
    const char *given = getenv(variable);
    const char *folder = given && *given ? fs_normalize(given, arena, &(Error){0}) : NULL;
    FileEntryList files = {0};
    Properties contents = {0};
    if (folder && !fs_list(&unrestricted, folder, arena, &files, shipper->error))
        return false;
    FOR_EACH (file, files) {
        const char *suffix = strrchr(file->location, '.');
        if (suffix && text_equal(suffix, ".xml") && access(file->location, R_OK) == 0)
            properties_set(arena, &contents, fs_name(file->location), bytes_of(file->location));
    }
    const char *name = contents.count ? ship(shipper, contents) : "";
    if (name)
        properties_set(arena, &shipper->briefing->variables, variable, bytes_of(name));
    return name != NULL;
}

// Gives the files' paths on a worker.
static bool ship_files(const Shipper *shipper, TextList paths, TextList *places) {
    Arena *arena = shipper->arena;
    Properties contents = {0};
    FOR_EACH (path, paths)
        properties_set(arena, &contents,
                       arena_format(arena, "%zu-%s", contents.count, fs_name(*path)),
                       bytes_of(*path));
    const char *name = contents.count ? ship(shipper, contents) : "";
    for (size_t i = 0; name && i < contents.count; i++)
        LIST_PUSH(arena, *places, fs_join(arena, name, contents.items[i].key));
    return name != NULL;
}

static bool ship_list(const Shipper *shipper, TextList paths, const char *setting, char separator) {
    TextList places = {0};
    if (!ship_files(shipper, paths, &places))
        return false;
    Buffer *joined = buffer_create(shipper->arena);
    FOR_EACH (place, places)
        buffer_format(joined, "%.*s%s", joined->length > 0, &separator, *place);
    properties_set(shipper->arena, &shipper->briefing->settings, setting, buffer_bytes(joined));
    return true;
}

// Hive's classes go too once a statement has needed them here, with the glue compiled. Of the other
// folders on the class path, workers have what they need.
static bool ship_java(const Shipper *shipper) {
    Arena *arena = shipper->arena;
    TextList jars = {0};
    TextList user_paths = java_user_jars(shipper->context, arena);
    FOR_EACH (path, user_paths) {
        if (access(fs_join(arena, *path, "."), F_OK) != 0 && access(*path, F_OK) == 0)
            LIST_PUSH(arena, jars, *path);
    }
    properties_remove(&shipper->briefing->settings, "hive.aux.jars.path");
    if (!ship_list(shipper, jars, ADDED_JARS_SETTING, ','))
        return false;
    if (!map_get(&shipper->context->resources->by_name, bytes_of("java")))
        return true;
    const char *class_path = java_class_path(shipper->context, arena, &(Error){0});
    Bytes rest = bytes_of(class_path ? class_path : "");
    TextList classes = {0};
    for (Bytes part; class_path && bytes_next_part(&rest, ':', &part);) {
        const char *path = arena_copy_text(arena, part);
        if (!classes.count || access(fs_join(arena, path, "."), F_OK) != 0)
            LIST_PUSH(arena, classes, path);
    }
    return !class_path || ship_list(shipper, classes, CLASS_PATH_SETTING, ':');
}

bool ship_all(Application *application, const Context *context, TextList plugins,
              Briefing *briefing, const char **runtime, Arena *arena, Error *error) {
    Shipper shipper = {application, context, briefing, arena, error};
    *runtime = ship_runtime(&shipper);
    return *runtime && ship_zones(&shipper) && ship_resources(&shipper) &&
           ship_site(&shipper, "HADOOP_CONF_DIR") && ship_site(&shipper, "HBASE_CONF_DIR") &&
           ship_files(&shipper, plugins, &briefing->plugins) && ship_java(&shipper);
}
