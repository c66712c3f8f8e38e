// Growable arrays in an arena. A zeroed list is empty.
#pragma once

#include "base/arena.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and names.
#define LIST(Item)       \
    struct {             \
        Item *items;     \
        size_t count;    \
        size_t capacity; \
    }

// Runs the body with `item` pointing at each element. The list must not grow meanwhile.
#define FOR_EACH(item, list)                             \
    for (__typeof__(*(list).items) *item = (list).items; \
         item && item < (list).items + (list).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

// The value is worked out first, so it may itself add to the list.
#define LIST_PUSH(arena, list, ...)                                                       \
    do {                                                                                  \
        __typeof__(*(list).items) pushed_item = __VA_ARGS__;                              \
        if ((list).count >= (list).capacity)                                              \
            (list).items = list_grow(arena, (list).items, (list).count, &(list).capacity, \
                                     sizeof pushed_item);                                 \
        (list).items[(list).count++] = pushed_item;                                       \
    } while (0)

#define LIST_LAST(list) ((list).items[(list).count - 1])

__attribute__((returns_nonnull)) void *list_grow(Arena *arena, const void *items, size_t count,
                                                 size_t *capacity, size_t item_size);

typedef LIST(const char *) TextList;
typedef LIST(Bytes) BytesList;
typedef LIST(size_t) IndexList;

// Puts texts in the order of their bytes, and drops repeats.
void texts_sort_unique(TextList *texts);
