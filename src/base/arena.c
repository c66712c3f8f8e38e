#include "base/arena.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

enum {
    ALIGNMENT = 16,
    FIRST_BLOCK_BYTES = 4096,
    LARGEST_STEP_BYTES = 16 << 20
};

typedef struct Block {
    struct Block *next;
    size_t size;
    char data[];
} Block;

typedef struct Cleanup {
    struct Cleanup *next;
    void (*release)(void *);
    void *resource;
} Cleanup;

struct Arena {
    Block *blocks; // the one being filled comes first
    size_t used_in_block;
    size_t used;
    Cleanup *cleanups;
};

Arena *arena_create(void) {
    Arena *arena = memory_allocate(sizeof *arena);
    *arena = (Arena){0};
    return arena;
}

static void destroy_child(void *child) {
    arena_destroy(child);
}

Arena *arena_create_child(Arena *parent) {
    Arena *child = arena_create();
    arena_on_release(parent, destroy_child, child);
    return child;
}

static void run_cleanups(Arena *arena) {
    while (arena->cleanups) {
        Cleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->next;
        cleanup->release(cleanup->resource);
    }
}

static void free_blocks(Arena *arena) {
    while (arena->blocks) {
        Block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}

static void add_block(Arena *arena, size_t size) {
    Block *block = memory_allocate(sizeof *block + size);
    block->next = arena->blocks;
    block->size = size;
    ASAN_POISON_MEMORY_REGION(block->data, size);
    arena->blocks = block;
    arena->used_in_block = 0;
}

void arena_destroy(Arena *arena) {
    if (!arena)
        return;
    run_cleanups(arena);
    free_blocks(arena);
    free(arena);
}

void arena_reset(Arena *arena) {
    run_cleanups(arena);
    if (arena->blocks && arena->blocks->next) {
        // One block that holds what this round needed spares the next rounds any allocation.
        free_blocks(arena);
        add_block(arena, arena->used + arena->used / 4);
    } else if (arena->blocks) {
        ASAN_POISON_MEMORY_REGION(arena->blocks->data, arena->used_in_block);
    }
    arena->used_in_block = 0;
    arena->used = 0;
}

size_t arena_size(const Arena *arena) {
    return arena->used;
}

void arena_on_release(Arena *arena, void (*release)(void *), void *resource) {
    arena->cleanups = ARENA_MAKE(arena, Cleanup, arena->cleanups, release, resource);
}

void *arena_allocate(Arena *arena, size_t size) {
    size_t rounded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->blocks || rounded > arena->blocks->size - arena->used_in_block) {
        size_t step = min_size(max_size(arena->used, FIRST_BLOCK_BYTES), LARGEST_STEP_BYTES);
        add_block(arena, max_size(rounded, step));
    }
    char *memory = arena->blocks->data + arena->used_in_block;
    arena->used_in_block += rounded;
    arena->used += rounded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_allocate_zeroed(Arena *arena, size_t size) {
    return memset(arena_allocate(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *memory, size_t size) {
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, memory, size) : copy;
}

char *arena_copy_text(Arena *arena, Bytes bytes) {
    char *copy = arena_allocate(arena, bytes.length + 1);
    if (bytes.length)
        memcpy(copy, bytes.data, bytes.length);
    copy[bytes.length] = '\0';
    return copy;
}

Bytes arena_copy_bytes(Arena *arena, Bytes bytes) {
    return (Bytes){arena_copy_text(arena, bytes), bytes.length};
}

char *arena_copy_lower(Arena *arena, Bytes bytes) {
    char *copy = arena_copy_text(arena, bytes);
    for (size_t i = 0; i < bytes.length; i++)
        copy[i] = ascii_lower(copy[i]);
    return copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
