#include "session/plugins.h"

#include "functions/builtins.h"
#include "java/java.h"
#include "osmia/plugin.h"
#include "storage/arrow/frames.h"
#include "storage/cassandra/cassandra.h"
#include "storage/dynamodb/dynamodb.h"
#include "storage/files/files.h"
#include "storage/hbase/hbase.h"

#include <dlfcn.h>

static const OsmiaPlugin built_in[] = {
    {OSMIA_PLUGIN_VERSION, "functions", functions_register},
    {OSMIA_PLUGIN_VERSION, "files", files_register},
    {OSMIA_PLUGIN_VERSION, "frames", frames_register},
    {OSMIA_PLUGIN_VERSION, "cassandra", cassandra_register},
    {OSMIA_PLUGIN_VERSION, "java", java_register},
    {OSMIA_PLUGIN_VERSION, "dynamodb", dynamodb_register},
    {OSMIA_PLUGIN_VERSION, "hbase", hbase_register},
};

void plugins_add_built_in(Arena *arena, Registry *registry) {
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        built_in[i].add_to(arena, registry);
}

// A program such as Python loads libosmia in private, where a plug-in could not find it.
static void share_own_symbols(void) {
    Dl_info own;
    if (dladdr(built_in, &own))
        dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

static const OsmiaPlugin *open_plugin(const char *location, Error *error) {
    share_own_symbols();
    // Functions are bound when first called, so that a plug-in of another version gets this far.
    void *library = dlopen(location, RTLD_LAZY | RTLD_LOCAL);
    const OsmiaPlugin *plugin = library ? dlsym(library, "osmia_plugin") : NULL;
    if (!plugin) {
        error_format(error, "%s", library ? "it does not define osmia_plugin" : dlerror());
        return NULL;
    }
    if (plugin->version == OSMIA_PLUGIN_VERSION)
        return plugin;
    error_format(error,
                 "it was built for version %d of the interface, and this Osmia has version %d",
                 plugin->version, OSMIA_PLUGIN_VERSION);
    error_format_hint(error, "build it again with this Osmia's headers.");
    return NULL;
}

// Statements are analyzed in terms of the built-in functions, so nothing may take their place.
static bool add_plugin(Session *session, const OsmiaPlugin *plugin, Error *error) {
    Registry brought = {0};
    plugin->add_to(session->arena, &brought);
    for (RegistryKind kind = 0; kind < REGISTRY_KIND_COUNT; kind++) {
        FOR_EACH (name, brought.names[kind]) {
            if (registry_find(&session->registry, kind, *name))
                return error_set(error, "the name \"%s\" is taken", *name);
        }
    }
    for (RegistryKind kind = 0; kind < REGISTRY_KIND_COUNT; kind++) {
        FOR_EACH (name, brought.names[kind])
            registry_add(session->arena, &session->registry, kind, *name,
                         registry_find(&brought, kind, *name));
    }
    LIST_PUSH(session->arena, session->plugins, plugin);
    return true;
}

bool plugin_load(Run *run, const char *path) {
    const char *location = fs_normalize(path, run->arena, run->error);
    const OsmiaPlugin *plugin =
        location && context_allows(&run->context, ACCESS_COMMAND, location, run->error)
            ? open_plugin(location, run->error)
            : NULL;
    FOR_EACH (added, run->session->plugins) {
        if (*added == plugin)
            return true;
    }
    return plugin && add_plugin(run->session, plugin, run->error);
}
