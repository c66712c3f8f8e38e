// Reads one stream of an ORC stripe, decompressing a chunk at a time. A stream that is corrupt or
// too short gives zeros and fails its reader, so a caller checks once, after its last read.
#pragma once

#include "formats/file_ranges.h"
#include "formats/orc/orc.h"

typedef struct OrcChunks {
    Compressor *compressor; // NULL if the file is not compressed
    size_t block_bytes;
    FileWindow *window;  // for the chunks that are left in the file
    Error *read_failure; // has a message once the file could not be read
} OrcChunks;

typedef struct OrcStream {
    const OrcChunks *chunks;
    FileRange stored; // zeroed if the stripe lacks the stream
    size_t stored_used;
    Buffer *plain;
    WireReader wire; // over what has been decompressed, which is padded too
    bool is_version_2;

    size_t run_length;
    size_t run_used;
    uint8_t bits; // what is left of a byte of booleans, at its top
    size_t bit_count;
    int64_t run[LONGEST_RUN + 8];
} OrcStream;

OrcStream *orc_stream_create(Arena *arena, const OrcChunks *chunks);
// Goes to a chunk, and some bytes into its contents. Without compression `chunk` is 0.
void orc_stream_seek(OrcStream *stream, uint64_t chunk, uint64_t offset);
// These two give padded bytes that last until the stream is next used.
Bytes orc_stream_bytes(OrcStream *stream, size_t length);
Bytes orc_stream_rest(OrcStream *stream);

void orc_stream_integers(OrcStream *stream, bool is_signed, int64_t *values, size_t count);
void orc_stream_small_integers(OrcStream *stream, uint8_t *values, size_t count);
// Sets the first `count` bits, lowest first, and clears the rest of their last word.
void orc_stream_bits(OrcStream *stream, uint64_t *words, size_t count);
// The unscaled values of decimals.
void orc_stream_wide_integers(OrcStream *stream, Int128 *values, size_t count);
