// Memory that is freed by lifetime: a connection's, a statement's or a batch's.
// An arena belongs to one thread at a time.
#pragma once

#include "base/bytes.h"

typedef struct Arena Arena;

Arena *arena_create(void);
// An arena that is destroyed with its parent, or when the parent is reset.
Arena *arena_create_child(Arena *parent);
void arena_destroy(Arena *arena);
// Frees everything in the arena, and keeps its blocks for the next use.
void arena_reset(Arena *arena);
// The bytes in use.
size_t arena_size(const Arena *arena);
// Calls `release` when the arena is reset or destroyed. The last one added runs first.
void arena_on_release(Arena *arena, void (*release)(void *), void *resource);

// Both are aligned to 16 bytes.
__attribute__((returns_nonnull)) void *arena_allocate(Arena *arena, size_t size);
__attribute__((returns_nonnull)) void *arena_allocate_zeroed(Arena *arena, size_t size);

// The copy has a NUL after its last byte.
Bytes arena_copy_bytes(Arena *arena, Bytes bytes);
char *arena_copy_text(Arena *arena, Bytes bytes);
char *arena_copy_lower(Arena *arena, Bytes bytes);
void *arena_copy(Arena *arena, const void *memory, size_t size);
PRINTF_LIKE(2, 3) char *arena_format(Arena *arena, const char *format, ...);

// Zeroed values of a type.
#define ARENA_ARRAY(arena, Type, count) \
    ((Type *)arena_allocate_zeroed(arena, (count) * sizeof(Type)))
#define ARENA_NEW(arena, Type) ARENA_ARRAY(arena, Type, 1)
// A value with the given initialisers: ARENA_MAKE(arena, Point, .x = 1).
#define ARENA_MAKE(arena, Type, ...) ((Type *)arena_copy(arena, &(Type){__VA_ARGS__}, sizeof(Type)))
