// Starts other programs.
#pragma once

#include "base/list.h"

#include <sys/types.h>

typedef struct Spawn {
    TextList words;       // the program, which is looked for on the PATH, and its arguments
    TextList environment; // NAME=value; with none, this process's own
    const char *folder;   // to run in, or NULL
    int streams[3];       // become its standard ones; it inherits no other descriptor
} Spawn;

// The program leads a process group of its own, so a terminal's Ctrl-C does not reach it. Sets
// errno, and returns 0, if it cannot be started.
pid_t spawn_start(Arena *arena, const Spawn *spawn);
// A name without a slash is looked for on the PATH. NULL if there is no such program.
const char *spawn_find_program(Arena *arena, const char *name);
// Cuts a command into words at the spaces that are outside quotes.
TextList spawn_split_words(Arena *arena, const char *command);
