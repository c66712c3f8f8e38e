// The blocks that an HFile is made of: a header, contents that may be compressed, and checksums.
#pragma once

#include "base/wire.h"
#include "codec/codec.h"

#define DATA_MAGIC "DATABLK*"
#define ENCODED_DATA_MAGIC "DATABLKE"
#define LEAF_INDEX_MAGIC "IDXLEAF2"
#define ROOT_INDEX_MAGIC "IDXROOT2"
#define FILE_INFO_MAGIC "FILEINF2"
#define BLOOM_CHUNK_MAGIC "BLMFBLK2"
#define BLOOM_INDEX_MAGIC "BLMFMET2"
#define TRAILER_MAGIC "TRABLK\"$"

enum {
    MAGIC_BYTES = 8,
    BLOCK_HEADER_BYTES = 33,
    TRAILER_BYTES = 4096,
    VERSION_2_TRAILER_BYTES = 212,
};

// The fields of the trailer's message, and of the file's information.
enum {
    TRAILER_FILE_INFO_OFFSET = 1,
    TRAILER_ROOT_INDEX_OFFSET = 2,
    TRAILER_INDEX_BYTES = 3,
    TRAILER_PLAIN_BYTES = 4,
    TRAILER_ROOT_ENTRY_COUNT = 5,
    TRAILER_CELL_COUNT = 7,
    TRAILER_INDEX_LEVELS = 8,
    TRAILER_FIRST_BLOCK_OFFSET = 9,
    TRAILER_LAST_BLOCK_OFFSET = 10,
    TRAILER_COMPARATOR = 11,
    TRAILER_COMPRESSION = 12,
    TRAILER_ENCRYPTION_KEY = 13,
    FILE_INFO_ENTRY = 1,
};

// Zstandard has two forms, by the codec that a cluster has chosen: Hadoop's bare frames, and
// HBase's own, which have their sizes in front.
typedef struct BlockCoders {
    Coder usual;
    Coder sized_zstd;
} BlockCoders;

// By HBase's name for it. False if there is no such.
bool hfile_compression_find(const char *name, size_t *compression);
bool hfile_compression_is_zstd(size_t compression);
// `compression` is the trailer's number.
MUST_CHECK bool block_coders_open(BlockCoders *coders, size_t compression, Arena *arena,
                                  Error *error);

// The size of a block with this header, the header included.
size_t block_size(const char *header);
// Checks a whole block, and gives its contents: within it, or else in `plain`.
MUST_CHECK bool block_open(const BlockCoders *coders, Bytes block, Buffer *plain, Bytes *contents,
                           Error *error);
// Appends a block. `previous_offset` is that of the last with the same magic, or -1.
void block_append(Coder coder, const char *magic, Bytes contents, int64_t previous_offset,
                  Buffer *file);
