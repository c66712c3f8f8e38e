// Writes an HFile of version 3, for HBase to load.
#pragma once

#include "formats/hfile/bloom.h"
#include "formats/hfile/encodings.h"
#include "fs/fs.h"

typedef struct HFileOptions {
    size_t compression; // from hfile_compression_find
    bool has_sized_zstd;
    BlockEncoding encoding;
    BloomKind bloom;
    size_t block_bytes;
} HFileOptions;

typedef struct HFileWriter HFileWriter;

HFileWriter *hfile_create(const Context *context, const char *location, const HFileOptions *options,
                          Arena *arena, Error *error);
// Puts of one family, in HBase's order.
MUST_CHECK bool hfile_add(HFileWriter *writer, const Cell *cell, Error *error);
// It has at least one cell.
MUST_CHECK bool hfile_finish(HFileWriter *writer, Error *error);
