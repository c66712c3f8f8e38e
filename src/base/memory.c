#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

void *memory_resize(void *memory, size_t size) {
    void *resized = realloc(memory, max_size(size, 1));
    if (!resized) {
        fputs("FAILED: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return resized;
}

void *memory_allocate(size_t size) {
    char *memory = memory_resize(NULL, size);
    // Taking a large block page by page would cost more than filling it.
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE_BYTES;
    if (size >= 2 * (size_t)HUGE_PAGE_BYTES)
        madvise(memory + skipped, (size - skipped) & -(size_t)HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    return memory;
}
