#include "base/resources.h"

#include <pthread.h>

void *context_resource(const Context *context, const char *name, void *(*create)(Arena *arena)) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Resources *resources = context->resources;
    pthread_mutex_lock(&lock);
    void *resource = map_get(&resources->by_name, bytes_of(name));
    if (!resource) {
        resource = create(arena_create_child(resources->arena));
        map_put(resources->arena, &resources->by_name, bytes_of(name), resource);
    }
    pthread_mutex_unlock(&lock);
    return resource;
}

const Context *context_without_cancellation(const Context *context, Arena *arena) {
    static const atomic_bool never = false;
    Context *copy = arena_copy(arena, context, sizeof *context);
    copy->cancelled = &never;
    return copy;
}

const Context *context_with_scratch(const Context *context, Arena *arena) {
    Context *copy = arena_copy(arena, context, sizeof *context);
    copy->scratch_folder = context->services.make_scratch_folder(context->services.owner);
    return copy;
}
