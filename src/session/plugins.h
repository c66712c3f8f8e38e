// Adds what plug-ins bring to a connection. The built-in functions and handlers are plug-ins too.
#pragma once

#include "osmia/plugin.h"

// Fails if the plug-in was built against another version of the interface.
MUST_CHECK bool plugin_add(const OsmiaPlugin *plugin, Arena *arena, Registry *registry,
                           Error *error);
void plugins_add_built_in(Arena *arena, Registry *registry);
