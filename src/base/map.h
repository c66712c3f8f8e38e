// A hash map from bytes to pointers, in an arena. A zeroed map is empty.
#pragma once

#include "base/arena.h"

typedef struct Map {
    struct MapEntry *entries;
    size_t count;
    size_t capacity;
} Map;

// NULL if the key is missing.
void *map_get(const Map *map, Bytes key);
// Copies the key. The value must not be NULL.
void map_put(Arena *arena, Map *map, Bytes key, const void *value);
