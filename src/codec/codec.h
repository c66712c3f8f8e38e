// Hadoop's codecs: compressed streams of any length, in a whole file or inside a container.
#pragma once

#include "codec/block.h"

enum {
    CODEC_LOOKAHEAD_BYTES = 68 << 10,
    // A codec may give back this many of the bytes that it took.
    CODEC_HISTORY_BYTES = 8,
};

typedef struct Codec {
    const char *name;
    const char *suffix;
    const char *class_name;
    Compression compression; // of its blocks
    // The state belongs to the arena. It can read one complete stream after another, or write.
    void *(*open)(const struct Codec *codec, Arena *arena, Error *error);
    // Takes from the front of `input`, and fills up to `capacity` bytes. The input has
    // CODEC_LOOKAHEAD_BYTES unless the stream ends sooner, so a header is never cut in two.
    bool (*decompress)(void *state, Bytes *input, char *output, size_t capacity, size_t *length,
                       Error *error);
    // Whether the stream may end here.
    bool (*is_complete)(const void *state);
    // A stream is its header, what any number of these calls append, and its trailer.
    void (*compress)(void *state, Bytes input, Buffer *output);
    Bytes header;
    Bytes trailer;
} Codec;

// A codec with its state. A zeroed one leaves bytes as they are.
typedef struct Coder {
    const Codec *codec;
    void *state;
} Coder;

// By its suffix, as Hadoop tells it. NULL for a file that is not compressed.
const Codec *codec_of_file(const char *location);
const Codec *codec_of_class(Bytes class_name, Error *error);

// `codec` may be NULL.
MUST_CHECK bool coder_open(Coder *coder, const Codec *codec, Arena *arena, Error *error);
// Each appends, from or as one whole stream. The contents are limited to BLOCK_MAX_BYTES.
MUST_CHECK bool coder_decompress(Coder coder, Bytes input, Buffer *output, Error *error);
void coder_compress(Coder coder, Bytes input, Buffer *output);

extern const Codec gzip_codec;
extern const Codec deflate_codec;
extern const Codec bzip2_codec;
extern const Codec zstd_codec;
extern const Codec snappy_codec;
extern const Codec lz4_codec;
extern const Codec lzo_codec;
extern const Codec lzop_codec;
// In the framing of Snappy and LZ4, as HBase's own codec writes it.
extern const Codec framed_zstd_codec;
// With no header or checksum, as Avro has it. Hadoop has no class for it.
extern const Codec raw_deflate_codec;
