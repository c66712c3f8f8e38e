// Writes the pages of one flat part of a column, with the types that Hive gives it.
#pragma once

#include "formats/parquet/parquet.h"

typedef struct ParquetLayout {
    ParquetPhysical physical;
    ParquetConverted converted;
    size_t length; // of a decimal, in bytes
} ParquetLayout;

// False if Parquet cannot hold the type.
bool parquet_layout_of(const Type *type, ParquetLayout *layout);

// The entries of a leaf in a group of rows, as leaf.h describes them.
typedef struct Entries {
    size_t count;
    uint32_t *definitions; // NULL if all are the top one
    uint32_t *repetitions; // NULL if the leaf is in no list
    uint32_t top_definition;
    uint32_t top_repetition;
} Entries;

typedef struct ChunkWriter {
    size_t codec; // its number
    Compressor *compressor;
    Coder framing;
    Arena *scratch;
    Buffer *page;
    Buffer *compressed;
    FormatFile *file;
    ThriftWriter *footer; // in the group's list of chunks
    TextList path;
    uint64_t plain_size; // of all the chunks so far
} ChunkWriter;

// `values` are those of the entries that have one.
MUST_CHECK bool parquet_write_chunk(ChunkWriter *writer, const Entries *entries,
                                    const Column *values, Error *error);
