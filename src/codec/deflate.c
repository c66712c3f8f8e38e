// gzip and zlib, whose members may follow one another.
#include "codec/codec.h"

#include <isa-l/igzip_lib.h>

typedef struct Inflater {
    struct inflate_state state;
    Compressor *compressor;
    uint32_t wrapping;
    bool has_started; // on any member
    bool is_in_member;
} Inflater;

static void *open_inflater(const Codec *codec, Arena *arena, Error *error) {
    Inflater *inflater = ARENA_NEW(arena, Inflater);
    inflater->compressor = compressor_create(codec->compression, arena, error);
    inflater->wrapping = codec->compression == COMPRESSION_GZIP ? ISAL_GZIP : ISAL_ZLIB;
    if (codec->compression == COMPRESSION_DEFLATE)
        inflater->wrapping = ISAL_DEFLATE;
    return inflater->compressor ? inflater : NULL;
}

// A stream may have several members, and zeros after one.
static bool start_member(Inflater *inflater, Bytes *input) {
    size_t zeros = 0;
    while (inflater->has_started && inflater->wrapping != ISAL_DEFLATE && zeros < input->length &&
           !input->data[zeros])
        zeros++;
    *input = bytes_after(*input, zeros);
    if (zeros || !input->length)
        return false;
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = inflater->wrapping;
    inflater->has_started = true;
    return true;
}

static const char *describe(int status) {
    if (status == ISAL_INCORRECT_CHECKSUM)
        return "its checksum is wrong";
    if (status == ISAL_INVALID_WRAPPER || status == ISAL_UNSUPPORTED_METHOD)
        return "a header is not of the kind that the file's suffix names";
    return "the compressed data is corrupt";
}

static bool decompress(void *opaque, Bytes *input, char *output, size_t capacity, size_t *length,
                       Error *error) {
    Inflater *inflater = opaque;
    struct inflate_state *state = &inflater->state;
    *length = 0;
    if (!inflater->is_in_member && !start_member(inflater, input))
        return true;
    state->next_in = (uint8_t *)input->data;
    state->avail_in = (uint32_t)min_size(input->length, UINT32_MAX);
    state->next_out = (uint8_t *)output;
    state->avail_out = (uint32_t)min_size(capacity, UINT32_MAX);
    int status = isal_inflate(state);
    if (status != ISAL_DECOMP_OK)
        return error_set(error, "%s", describe(status));
    *input = bytes_after(*input, (size_t)((char *)state->next_in - input->data));
    *length = (size_t)((char *)state->next_out - output);
    inflater->is_in_member = state->block_state != ISAL_BLOCK_FINISH;
    // The library may have taken the next member's first bytes.
    size_t extra = inflater->is_in_member ? 0 : (size_t)state->read_in_length / 8;
    *input = (Bytes){input->data - extra, input->length + extra};
    // Some writers of bare deflate data leave a part of zlib's checksum after it.
    if (!inflater->is_in_member && inflater->wrapping == ISAL_DEFLATE)
        *input = bytes_after(*input, input->length);
    return true;
}

static bool is_complete(const void *opaque) {
    const Inflater *inflater = opaque;
    return !inflater->is_in_member;
}

static void compress(void *opaque, Bytes input, Buffer *output) {
    block_compress(((Inflater *)opaque)->compressor, input, output);
}

#define DEFLATE_METHODS                                                          \
    .open = open_inflater, .decompress = decompress, .is_complete = is_complete, \
    .compress = compress

const Codec gzip_codec = {"gzip", ".gz", "org.apache.hadoop.io.compress.GzipCodec",
                          COMPRESSION_GZIP, DEFLATE_METHODS};
const Codec deflate_codec = {"deflate", ".deflate", "org.apache.hadoop.io.compress.DefaultCodec",
                             COMPRESSION_ZLIB, DEFLATE_METHODS};
const Codec raw_deflate_codec = {"deflate", "", "", COMPRESSION_DEFLATE, DEFLATE_METHODS};
