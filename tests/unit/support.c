#include "support.h"

int arena_test_setup(void **state) {
    *state = arena_create();
    return 0;
}

int arena_test_teardown(void **state) {
    arena_destroy(*state);
    return 0;
}

Context *test_context(Arena *arena, const Registry *registry) {
    return ARENA_MAKE(
        arena, Context, .settings = ARENA_NEW(arena, Properties), .registry = registry,
        .resources = ARENA_MAKE(arena, Resources, .arena = arena), .notices = notices_create(arena),
        .moment = {.now_ms = 1600000000000,
                   .zone_name = "UTC",
                   .database = "default",
                   .user = "tester"},
        .cancelled = ARENA_NEW(arena, atomic_bool), .thread_count = 2,
        .memory_limit_bytes = (size_t)1 << 30, .scratch_folder = "/tmp");
}

uint64_t test_random(uint64_t *seed) {
    *seed += 1;
    return bytes_hash((Bytes){(const char *)seed, sizeof *seed});
}
