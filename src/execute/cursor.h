// Pulls a stream's rows in order, while its workers run ahead within a bound on memory.
#pragma once

#include "execute/execution.h"
#include "execute/stream.h"

typedef struct Cursor Cursor;

// The workers stop, and the stream is closed, when the arena is released.
Cursor *cursor_create(Arena *arena, Stream *stream, RowForm form);
// No rows are the end. The batch lasts until the next call.
MUST_CHECK bool cursor_next(Cursor *cursor, Batch *batch, Error *error);
