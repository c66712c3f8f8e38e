// Counts distinct keys roughly, from their hashes: a HyperLogLog that is good to about 7%.
#pragma once

#include "base/common.h"

enum {
    SKETCH_REGISTERS = 256
};

// A zeroed one is empty.
typedef struct Sketch {
    uint8_t ranks[SKETCH_REGISTERS];
} Sketch;

static inline void sketch_add(Sketch *sketch, uint64_t hash) {
    uint8_t *rank = &sketch->ranks[hash % SKETCH_REGISTERS];
    *rank = (uint8_t)max_size(*rank, (size_t)__builtin_clzll(hash | 1) + 1);
}

void sketch_merge(Sketch *sketch, const Sketch *other);
double sketch_count(const Sketch *sketch);
