// What a connection knows by name: functions, storage handlers, file formats and SerDes.
// Built-in ones are added just as a plug-in's are. A zeroed registry is empty.
#pragma once

#include "base/list.h"
#include "base/map.h"

typedef enum RegistryKind {
    REGISTRY_FUNCTION, // a Function, by its name in lower case
    REGISTRY_HANDLER,  // a Handler, by its Hive class name
    REGISTRY_FORMAT,   // a Format, by its STORED AS name in lower case and by its class names
    REGISTRY_SERDE,    // a Serde, by its class names
    REGISTRY_KIND_COUNT,
} RegistryKind;

typedef struct Registry {
    Map entries[REGISTRY_KIND_COUNT];
    TextList names[REGISTRY_KIND_COUNT];
} Registry;

// The name and the entry must outlive the registry.
void registry_add(Arena *arena, Registry *registry, RegistryKind kind, const char *name,
                  const void *entry);
void registry_remove(Arena *arena, Registry *registry, RegistryKind kind, const char *name);
// NULL if there is none.
const void *registry_find(const Registry *registry, RegistryKind kind, const char *name);
// The earliest name of the entry that has this one.
const char *registry_first_name(const Registry *registry, RegistryKind kind, const char *name);
// The name that a misspelt one was likely meant to be, or NULL.
const char *registry_suggest(const Registry *registry, RegistryKind kind, const char *name);
