// Bytes that are read in order: a file, a compressed file's contents, or a pipe.
#pragma once

#include "codec/codec.h"
#include "fs/fs.h"
#include "serde/coding.h"

typedef struct ByteStream {
    // Gives up to `capacity` bytes, and none only at the end.
    bool (*read)(void *owner, char *bytes, size_t capacity, size_t *length, Error *error);
    void *owner;
} ByteStream;

// From `offset` to `size`.
ByteStream byte_stream_of_file(Arena *arena, InputFile *file, uint64_t offset, uint64_t size);
// Fails with the offset if the data is corrupt or ends too soon.
ByteStream byte_stream_decompress(Arena *arena, ByteStream source, Coder coder);
// To UTF-8. The schema's user is told of bytes that are not of the set.
ByteStream byte_stream_convert(Arena *arena, ByteStream source, Charset *charset,
                               const RowSchema *schema);
// The source then belongs to another thread, until the arena is released. Nothing that it uses may
// allocate from that arena meanwhile.
ByteStream byte_stream_read_ahead(Arena *arena, ByteStream source);
// How much of its source a decompressing stream has used.
uint64_t byte_stream_compressed_offset(ByteStream decompressing);
// Reads until it has `least` bytes, or the stream ends.
MUST_CHECK bool byte_stream_read(ByteStream stream, char *bytes, size_t least, size_t capacity,
                                 size_t *length, Error *error);
// How many of the first `length` bytes are `byte`.
MUST_CHECK bool byte_stream_count(ByteStream stream, uint64_t length, char byte, uint64_t *count,
                                  Error *error);
