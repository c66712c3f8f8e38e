// A user's script, with a pipe on each of its three streams. One thread drives all three, so
// neither side can wait for the other for ever.
#pragma once

#include "base/buffer.h"
#include "base/context.h"

typedef struct Process Process;

// The command is cut into words at spaces outside quotes, and no shell sees it. The script, and
// whatever it started, is killed when the arena is released.
Process *process_start(const Context *context, const char *command, Arena *arena, Error *error);
// Sends some of `input`, moving its start, or reads some output, waiting a short while for either.
// `has_ended` says that the script has exited with success, and that all its output has been read.
MUST_CHECK bool process_exchange(Process *process, Bytes *input, char *output, size_t capacity,
                                 size_t *length, bool *has_ended, Error *error);
void process_close_input(Process *process);
