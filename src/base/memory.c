#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

void *memory_resize(void *memory, size_t size) {
    void *resized = realloc(memory, max_size(size, 1));
    if (!resized) {
        fputs("FAILED: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return resized;
}

void *memory_allocate(size_t size) {
    return memory_resize(NULL, size);
}
