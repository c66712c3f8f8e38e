// Reads the pages of one flat part of a Parquet column.
//
// Each entry has a definition level, which counts the optional and repeated parts above it that
// are there, and a repetition level, which says at what depth of list it starts a new element.
#pragma once

#include "formats/file_ranges.h"
#include "formats/parquet/encodings.h"
#include "formats/parquet/values.h"

// Some entries of a leaf. Only those with the greatest definition level have a value.
typedef struct LeafRun {
    size_t count;
    const uint8_t *definitions; // NULL if all are the greatest
    const uint8_t *repetitions; // NULL if the leaf is in no list
    const Column *values;       // of the table's type; perhaps a dictionary
} LeafRun;

// Memory that one page after another uses. It comes from the group's arena, whose large blocks
// cost far fewer page faults than a buffer for each column would.
typedef struct Room {
    char *memory;
    size_t size;
} Room;

typedef struct ParquetLeaf {
    size_t ordinal; // of its chunk in each group
    ParquetMeaning meaning;
    const Type *type; // the table's
    const Zone *zone;
    uint32_t top_definition;
    uint32_t top_repetition;
    Arena *page_arena;
    Buffer *unframed; // a page that was in Hadoop's framing

    // The chunk.
    FileRange pages;
    uint64_t pages_used; // in bytes
    FileWindow *window;
    uint64_t entries_left;  // after the page
    Compressor *compressor; // NULL if it is not compressed
    Coder framing;
    Arena *group_arena;
    const Column *dictionary;
    Room plain;

    // The page has no `values`. They stay in `indexes` or `encoded` until a batch takes them, which
    // keeps the work in the cache.
    LeafRun page;
    bool has_indexes; // into the dictionary
    RunReader indexes;
    WireReader encoded;
    bool is_undone; // `encoded` is as parquet_read_values gives it, and not PLAIN
    size_t entries_used;

    LeafRun run; // the last that was read
} ParquetLeaf;

// Sets `run` to the entries of the next rows. They last until the arena is reset or the next call.
MUST_CHECK bool parquet_leaf_read(ParquetLeaf *leaf, size_t row_count, Arena *arena, Error *error);
MUST_CHECK bool parquet_leaf_skip(ParquetLeaf *leaf, uint64_t row_count, Error *error);
