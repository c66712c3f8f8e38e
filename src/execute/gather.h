// Runs a stream into memory, for as long as its rows stay few. If they do, what comes next needs no
// engine, or knows their number and keys. If not, nothing is lost: the engine takes over both the
// rows and the paused stream.
#pragma once

#include "engine/engine.h"
#include "execute/stream.h"

typedef struct Gathering {
    Stream *stream;
    BatchList batches; // in order
    size_t row_count;
    size_t size_bytes;
    bool is_complete;
} Gathering;

typedef struct GatherLimits {
    size_t most_rows;
    size_t most_bytes;

} GatherLimits;

MUST_CHECK bool gather(Arena *arena, Stream *stream, GatherLimits limits, Gathering *gathering,
                       Error *error);
// Gives the gathered rows, and then the rest of the stream.
EngineInput gathering_input(Arena *arena, Gathering gathering, uint64_t estimated_rows);
