// What stands behind the public API's connection.
#pragma once

#include "osmia/osmia.h"
#include "session/session.h"
#include "types/zone.h"

// How far the result has been read.
typedef struct Cursor {
    Execution *execution;
    RowForm form;
    const Zone *zone; // once it has been needed
    Batch batch;
    size_t batch_row; // the next one to give as text
    size_t row_count;
    bool has_ended;
    bool has_failed;
} Cursor;

struct OsmiaConnection {
    Session *session;
    Arena *arena; // the current statement's
    Arena *execution_arena;
    Run *run;
    Error error;
    TextList notices;
    Cursor cursor;
    Buffer text; // the rows that were last fetched
};
