// Decodes one column of an ORC file, or one part of a nested column, as a type of the table.
#pragma once

#include "formats/orc/stream.h"
#include "serde/stored_time.h"

// What the columns of a file share.
typedef struct OrcFile {
    OrcChunks chunks;
    const Zone *zone; // the session's
    bool has_hybrid_calendar;
    // Of the current stripe.
    WallClock *writer_clock;
    int64_t epoch_seconds;
} OrcFile;

typedef struct OrcColumn {
    const OrcFile *file;
    size_t id;
    const Type *type;
    const Type *stored; // a nested column's is its `type`
    struct OrcColumn *
        *children; // NULL for one that the file lacks; a map has its key and its value
    size_t child_count;
    OrcStream *streams[STREAM_KIND_COUNT]; // those that its kind can have

    // Of the current stripe.
    OrcEncoding encoding;
    size_t dictionary_size;
    const Column *dictionary; // NULL until it is needed
    Arena *stripe_arena;
    BytesList index; // an entry for each stride of rows, if they were read
} OrcColumn;

// Makes the streams, once the types are set.
void orc_column_open(OrcColumn *column, Arena *arena);
// Call it once the encoding is set, and the streams have their stored bytes.
void orc_column_start_stripe(OrcColumn *column, Arena *stripe_arena);
// Moves it and its children to the start of a stride. The index must have that entry.
void orc_column_seek(OrcColumn *column, size_t stride, Arena *arena);
// The result may be a dictionary.
const Column *orc_column_decode(OrcColumn *column, size_t count, Arena *arena, Error *error);
