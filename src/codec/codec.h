// Compression of whole files, which Hadoop tells by the suffix of their names.
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum {
    CODEC_LOOKAHEAD_BYTES = 68 << 10,
    // A codec may give back this many of the bytes that it took.
    CODEC_HISTORY_BYTES = 8,
};

// A codec without `open` is known, but not supported.
typedef struct Codec {
    const char *name;
    const char *suffix;
    // Starts on one stream. The state belongs to the arena.
    void *(*open)(Arena *arena);
    // Takes from the front of `input`, and fills up to `capacity` bytes. The input has
    // CODEC_LOOKAHEAD_BYTES unless the stream ends sooner, so a header is never cut in two.
    bool (*decompress)(void *state, Bytes *input, char *output, size_t capacity, size_t *length,
                       Error *error);
    // Whether the stream may end here.
    bool (*is_complete)(const void *state);
} Codec;

// Gives NULL for a file that is not compressed, and fails if its codec is not supported.
MUST_CHECK bool codec_of_file(const char *location, const Codec **codec, Error *error);
