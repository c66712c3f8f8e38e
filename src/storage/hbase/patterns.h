// Regular expressions, in Java's syntax, for conditions on stored bytes that no comparison can say.
#pragma once

#include "storage/hbase/values.h"
#include "types/domain.h"

enum {
    NO_DELIMITER = -1
};

// It is tried at the start of a value, which runs to its delimiter or to the end.
typedef struct Pattern {
    const char *text; // NULL if there is none to be had
    bool rejects;     // it matches the values that are not wanted
    bool is_exact;
} Pattern;

// For a value that is there. What to do about a missing one is up to the caller.
Pattern pattern_of(Arena *arena, const ValueFormat *format, const Domain *domain, int delimiter);
