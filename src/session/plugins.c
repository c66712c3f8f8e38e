#include "session/plugins.h"

#include "functions/builtins.h"
#include "storage/cassandra/cassandra.h"
#include "storage/dynamodb/dynamodb.h"
#include "storage/files/files.h"

static const OsmiaPlugin built_in[] = {
    {OSMIA_PLUGIN_VERSION, "functions", functions_register},
    {OSMIA_PLUGIN_VERSION, "files", files_register},
    {OSMIA_PLUGIN_VERSION, "cassandra", cassandra_register},
    {OSMIA_PLUGIN_VERSION, "dynamodb", dynamodb_register},
};

bool plugin_add(const OsmiaPlugin *plugin, Arena *arena, Registry *registry, Error *error) {
    if (plugin->version != OSMIA_PLUGIN_VERSION) {
        error_format(
            error,
            "the plug-in was built for version %d of the interface, and this Osmia has version %d",
            plugin->version, OSMIA_PLUGIN_VERSION);
        return error_hint(error, "build it again with this Osmia's headers.");
    }
    plugin->add_to(arena, registry);
    return true;
}

void plugins_add_built_in(Arena *arena, Registry *registry) {
    Error impossible;
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        (void)!plugin_add(&built_in[i], arena, registry, &impossible);
}
