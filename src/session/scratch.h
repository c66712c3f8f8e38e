// A connection's folder for spilling. It is in a folder that only the user can enter, under TMPDIR,
// and is locked while its process lives, so the next one can remove what a killed one left.
#pragma once

#include "base/arena.h"

typedef struct Scratch {
    const char *parent;
    const char *folder;
    bool is_made;
    int lock; // once it is made
} Scratch;

// Only chooses the names.
Scratch scratch_create(Arena *arena, const char *temporary_folder, uint64_t unique_number);
// Cannot fail: a statement that spills finds out that there is no folder, and others do not care.
void scratch_make(Scratch *scratch, Arena *arena);
void scratch_remove(Scratch *scratch);
