// Reads what is typed, with libedit's editing, history and completion.
#pragma once

#include "base/buffer.h"
#include "cli/interrupts.h"

typedef struct Editor Editor;

// NULL if libedit is missing. It is closed when the arena is released.
Editor *editor_open(OsmiaConnection *connection, const Interrupts *interrupts, Arena *arena);
// A line with its end. It is empty at the end of the input, and after a signal.
Bytes editor_read(Editor *editor, const char *prompt, bool continues_statement);
