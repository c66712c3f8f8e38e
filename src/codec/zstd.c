// Zstandard, whose frames may follow one another.
#include "codec/codec.h"
#include "codec/libraries.h"

typedef struct Zstandard {
    Compressor *compressor;
    ZSTD_DCtx *decoder;
    bool is_in_frame;
} Zstandard;

static void free_decoder(void *decoder) {
    codec_functions.zstd.ZSTD_freeDCtx(decoder);
}

static void *open_zstd(const Codec *codec, Arena *arena, Error *error) {
    Compressor *compressor = compressor_create(codec->compression, arena, error);
    if (!compressor)
        return NULL;
    ZSTD_DCtx *decoder = codec_functions.zstd.ZSTD_createDCtx();
    arena_on_release(arena, free_decoder, decoder);
    return ARENA_MAKE(arena, Zstandard, .compressor = compressor, .decoder = decoder);
}

static bool decompress(void *opaque, Bytes *input, char *output, size_t capacity, size_t *length,
                       Error *error) {
    Zstandard *zstd = opaque;
    *length = 0;
    if (!zstd->is_in_frame && !input->length)
        return true;
    ZSTD_inBuffer source = {input->data, input->length, 0};
    ZSTD_outBuffer target = {output, capacity, 0};
    size_t status = codec_functions.zstd.ZSTD_decompressStream(zstd->decoder, &target, &source);
    if (codec_functions.zstd.ZSTD_isError(status))
        return error_set(error, "the compressed data is corrupt: %s",
                         codec_functions.zstd.ZSTD_getErrorName(status));
    zstd->is_in_frame = status != 0;
    *input = bytes_after(*input, source.pos);
    *length = target.pos;
    return true;
}

static bool is_complete(const void *opaque) {
    return !((const Zstandard *)opaque)->is_in_frame;
}

static void compress(void *opaque, Bytes input, Buffer *output) {
    block_compress(((Zstandard *)opaque)->compressor, input, output);
}

const Codec zstd_codec = {
    .name = "Zstandard",
    .suffix = ".zst",
    .class_name = "org.apache.hadoop.io.compress.ZStandardCodec",
    .compression = COMPRESSION_ZSTD,
    .open = open_zstd,
    .decompress = decompress,
    .is_complete = is_complete,
    .compress = compress,
};
