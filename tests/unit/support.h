// What the unit tests share.
#pragma once

#include "base/context.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// A test whose state is an arena that is destroyed afterwards.
#define ARENA_TEST(test) \
    cmocka_unit_test_setup_teardown(test, arena_test_setup, arena_test_teardown)
int arena_test_setup(void **state);
int arena_test_teardown(void **state);

// A context in UTC with two threads, no settings and the given registry.
Context *test_context(Arena *arena, const Registry *registry);

// The next of a seeded sequence.
uint64_t test_random(uint64_t *seed);
