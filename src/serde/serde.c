#include "serde/serde.h"

#include "serde/lazy_simple.h"

void serdes_register(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_SERDE, LAZY_SIMPLE_SERDE_CLASS, &lazy_simple_serde);
}

const Serde *serde_find(const RowSchema *schema, Error *error) {
    const Registry *registry = schema->context->registry;
    const Serde *serde = registry_find(registry, REGISTRY_SERDE, schema->serde);
    if (serde)
        return serde;
    error_set(error, "the SerDe %s is not supported", schema->serde);
    const char *nearest = registry_suggest(registry, REGISTRY_SERDE, schema->serde);
    if (nearest)
        error_hint(error, "did you mean %s?", nearest);
    return NULL;
}
