#include "base/list.h"

#include <stdlib.h>

enum {
    LARGE_ITEM_BYTES = 64
};

void *list_grow(Arena *arena, const void *items, size_t count, size_t *capacity, size_t item_size) {
    // Most lists of large items, such as a domain's ranges, never get a second one.
    *capacity = max_size(item_size > LARGE_ITEM_BYTES ? 1 : 4, count * 2);
    void *grown = arena_allocate(arena, *capacity * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void texts_sort_unique(TextList *texts) {
    if (!texts->count)
        return;
    qsort(texts->items, texts->count, sizeof *texts->items, compare_texts);
    size_t kept = 1;
    for (size_t i = 1; i < texts->count; i++)
        if (!text_equal(texts->items[i], texts->items[kept - 1]))
            texts->items[kept++] = texts->items[i];
    texts->count = kept;
}
