#include "base/list.h"

void *list_grow(Arena *arena, const void *items, size_t count, size_t *capacity, size_t item_size) {
    *capacity = max_size(4, count * 2);
    void *grown = arena_allocate(arena, *capacity * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}
