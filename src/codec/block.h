// Compression of single blocks whose size is known or bounded, as ORC, Parquet and Avro have them.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum {
    // No block, record or group of a file may be larger, compressed or not.
    BLOCK_MAX_BYTES = 1 << 30
};

typedef enum Compression {
    COMPRESSION_NONE,
    COMPRESSION_DEFLATE, // with no wrapping
    COMPRESSION_ZLIB,
    COMPRESSION_GZIP,
    COMPRESSION_SNAPPY,
    COMPRESSION_LZ4,
    COMPRESSION_ZSTD,
    COMPRESSION_LZO,
} Compression;

// One thread uses it at a time.
typedef struct Compressor Compressor;

// Fails if the library is not installed.
Compressor *compressor_create(Compression compression, Arena *arena, Error *error);
// Appends the compressed form of at most BLOCK_MAX_BYTES.
void block_compress(Compressor *compressor, Bytes input, Buffer *output);
// Fails if the block is corrupt, or holds more than `capacity` bytes.
MUST_CHECK bool block_decompress(Compressor *compressor, Bytes input, char *output, size_t capacity,
                                 size_t *length, Error *error);
// Whether a block is long enough to hold so much, which a caller asks before it makes room.
bool block_may_hold(const Compressor *compressor, Bytes input, size_t size);
// Appends the contents of a block that claims to hold `size` bytes, and fails unless it does.
MUST_CHECK bool block_decompress_exactly(Compressor *compressor, Bytes input, size_t size,
                                         Buffer *output, Error *error);
// CRC-32 as gzip has it.
uint32_t block_checksum(Bytes bytes);
