#include "base/registry.h"

#include "base/suggest.h"

void registry_add(Arena *arena, Registry *registry, RegistryKind kind, const char *name,
                  const void *entry) {
    if (!registry_find(registry, kind, name))
        LIST_PUSH(arena, registry->names[kind], name);
    map_put(arena, &registry->entries[kind], bytes_of(name), entry);
}

void registry_remove(Arena *arena, Registry *registry, RegistryKind kind, const char *name) {
    Registry before = *registry;
    registry->entries[kind] = (Map){0};
    registry->names[kind] = (TextList){0};
    FOR_EACH (kept, before.names[kind]) {
        if (!text_equal(*kept, name))
            registry_add(arena, registry, kind, *kept, registry_find(&before, kind, *kept));
    }
}

const void *registry_find(const Registry *registry, RegistryKind kind, const char *name) {
    return map_get(&registry->entries[kind], bytes_of(name));
}

const char *registry_first_name(const Registry *registry, RegistryKind kind, const char *name) {
    FOR_EACH (other, registry->names[kind]) {
        if (registry_find(registry, kind, *other) == registry_find(registry, kind, name))
            return *other;
    }
    return name;
}

const char *registry_suggest(const Registry *registry, RegistryKind kind, const char *name) {
    Suggestion suggestion = {.wanted = name};
    FOR_EACH (candidate, registry->names[kind])
        suggestion_consider(&suggestion, *candidate);
    return suggestion.nearest;
}
