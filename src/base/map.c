#include "base/map.h"

typedef struct MapEntry {
    Bytes key;
    uint64_t hash;
    const void *value;
} MapEntry;

static MapEntry *find_entry(const Map *map, Bytes key, uint64_t hash) {
    for (size_t index = hash;; index++) {
        MapEntry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->value || (entry->hash == hash && bytes_equal(entry->key, key)))
            return entry;
    }
}

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = max_size(16, old.capacity * 4);
    map->entries = ARENA_ARRAY(arena, MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].value)
            *find_entry(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
    }
}

void *map_get(const Map *map, Bytes key) {
    return map->count ? (void *)find_entry(map, key, bytes_hash(key))->value : NULL;
}

void map_put(Arena *arena, Map *map, Bytes key, const void *value) {
    if (map->count * 2 >= map->capacity)
        grow(arena, map);
    uint64_t hash = bytes_hash(key);
    MapEntry *entry = find_entry(map, key, hash);
    if (!entry->value) {
        entry->key = arena_copy_bytes(arena, key);
        entry->hash = hash;
        map->count++;
    }
    entry->value = value;
}
