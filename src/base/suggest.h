// Finds the real name that is nearest to a misspelt one.
#pragma once

#include "base/bytes.h"

// Start with only `wanted` set. `nearest` stays NULL unless a candidate is near enough to be meant.
typedef struct Suggestion {
    const char *wanted;
    const char *nearest;
    size_t distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *candidate);
