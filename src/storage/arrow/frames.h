// Tables whose rows are Arrow arrays in the memory of the program that uses the library.
#pragma once

#include "storage/handler.h"
#include "types/arrow.h"

#define FRAME_HANDLER_CLASS "osmia.Arrow"

void frames_register(Arena *arena, Registry *registry);
// Reads the stream to its end, and gives the table its columns and handler. The arrays are kept
// until the table is dropped or the connection closes.
MUST_CHECK bool frame_keep(const Context *context, struct ArrowArrayStream *stream, Table *table,
                           Arena *arena, Error *error);
