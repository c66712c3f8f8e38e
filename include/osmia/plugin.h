// The interfaces through which functions, storage handlers, file formats and SerDes are added.
// The built-in ones use exactly these.
#pragma once

#include "formats/format.h"
#include "functions/row.h"
#include "serde/serde.h"
#include "storage/handler.h"
#include "types/text_format.h"
#include "types/text_parse.h"

// Goes up whenever a structure in the headers above changes.
#define OSMIA_PLUGIN_VERSION 1

typedef struct OsmiaPlugin {
    int version; // OSMIA_PLUGIN_VERSION, as the plug-in was built; always the first member
    const char *name;
    // Calls registry_add for each thing that it brings. It runs once for each connection, and the
    // arena lasts as long as that does.
    void (*add_to)(Arena *arena, Registry *registry);
} OsmiaPlugin;

// What ADD PLUGIN looks for in a library.
extern __attribute__((visibility("default"))) const OsmiaPlugin osmia_plugin;
