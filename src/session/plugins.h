// Adds what plug-ins bring to a connection. The built-in functions and handlers are plug-ins too.
#pragma once

#include "session/session.h"

// ADD PLUGIN. The library stays loaded until the process ends.
MUST_CHECK bool plugin_load(Run *run, const char *path);
void plugins_add_built_in(Arena *arena, Registry *registry);
