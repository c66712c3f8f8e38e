// The vector types of kernels_parse.h, for the LANE_COUNT that the including file defines.
#pragma once

#include "serde/kernels.h"

typedef uint64_t Lanes __attribute__((vector_size(LANE_COUNT * 8)));
typedef uint8_t LaneBytes __attribute__((vector_size(LANE_COUNT * 8)));
typedef double LaneReals __attribute__((vector_size(LANE_COUNT * 8)));
typedef int32_t LaneDays __attribute__((vector_size(LANE_COUNT * 4)));

static inline uint64_t load_word(const char *data, uint32_t offset) {
    uint64_t word;
    memcpy(&word, data + offset, sizeof word);
    return word;
}
