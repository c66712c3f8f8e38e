#include "codec/block.h"

#include "codec/libraries.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

enum {
    ZSTD_LEVEL = 1
};

// A block's two sides. `length` starts as the room in `output`, and ends as what is used of it.
typedef struct Transfer {
    Bytes input;
    char *output;
    size_t length;
} Transfer;

typedef struct Method {
    const char *name;
    Library *library;
    size_t greatest_ratio; // of any block's contents to its size
    void (*compress)(Compressor *compressor, Transfer *transfer);
    bool (*decompress)(Compressor *compressor, Transfer *transfer);
    uint16_t deflate_wrapping;
} Method;

struct Compressor {
    const Method *method;
    Arena *arena;
    void *encoder; // each is made at its first use
    void *decoder;
};

static void *working_memory(Compressor *compressor, void **memory, size_t size) {
    if (!*memory)
        *memory = arena_allocate(compressor->arena, size);
    return *memory;
}

static void copy_out(UNUSED Compressor *compressor, Transfer *transfer) {
    transfer->length = transfer->input.length;
    memcpy(transfer->output, transfer->input.data, transfer->length);
}

static bool copy_in(Compressor *compressor, Transfer *transfer) {
    if (transfer->input.length > transfer->length)
        return false;
    copy_out(compressor, transfer);
    return true;
}

static void compress_deflate(Compressor *compressor, Transfer *transfer) {
    struct isal_zstream *stream =
        working_memory(compressor, &compressor->encoder, sizeof *stream + ISAL_DEF_LVL1_DEFAULT);
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->gzip_flag = compressor->method->deflate_wrapping;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)transfer->input.data;
    stream->avail_in = (uint32_t)transfer->input.length;
    stream->next_out = (uint8_t *)transfer->output;
    stream->avail_out = (uint32_t)transfer->length;
    isal_deflate_stateless(stream);
    transfer->length = stream->total_out;
}

static void free_inflater(void *inflater) {
    codec_functions.deflate.libdeflate_free_decompressor(inflater);
}

// For whole blocks, this library is faster than the one that compresses.
static bool decompress_deflate(Compressor *compressor, Transfer *transfer) {
    if (!compressor->decoder) {
        compressor->decoder = codec_functions.deflate.libdeflate_alloc_decompressor();
        arena_on_release(compressor->arena, free_inflater, compressor->decoder);
    }
    __auto_type inflate = codec_functions.deflate.libdeflate_deflate_decompress;
    if (compressor->method->deflate_wrapping == IGZIP_ZLIB)
        inflate = codec_functions.deflate.libdeflate_zlib_decompress;
    if (compressor->method->deflate_wrapping == IGZIP_GZIP)
        inflate = codec_functions.deflate.libdeflate_gzip_decompress;
    return inflate(compressor->decoder, transfer->input.data, transfer->input.length,
                   transfer->output, transfer->length, &transfer->length) == LIBDEFLATE_SUCCESS;
}

static void compress_snappy(UNUSED Compressor *compressor, Transfer *transfer) {
    codec_functions.snappy.snappy_compress(transfer->input.data, transfer->input.length,
                                           transfer->output, &transfer->length);
}

static bool decompress_snappy(UNUSED Compressor *compressor, Transfer *transfer) {
    return codec_functions.snappy.snappy_uncompress(transfer->input.data, transfer->input.length,
                                                    transfer->output,
                                                    &transfer->length) == SNAPPY_OK;
}

static void compress_lz4(UNUSED Compressor *compressor, Transfer *transfer) {
    transfer->length = (size_t)codec_functions.lz4.LZ4_compress_default(
        transfer->input.data, transfer->output, (int)transfer->input.length, (int)transfer->length);
}

static bool decompress_lz4(UNUSED Compressor *compressor, Transfer *transfer) {
    int length = codec_functions.lz4.LZ4_decompress_safe(
        transfer->input.data, transfer->output, (int)transfer->input.length, (int)transfer->length);
    transfer->length = (size_t)length;
    return length >= 0;
}

static void free_zstd_encoder(void *encoder) {
    codec_functions.zstd.ZSTD_freeCCtx(encoder);
}

static void free_zstd_decoder(void *decoder) {
    codec_functions.zstd.ZSTD_freeDCtx(decoder);
}

static void compress_zstd(Compressor *compressor, Transfer *transfer) {
    if (!compressor->encoder) {
        compressor->encoder = codec_functions.zstd.ZSTD_createCCtx();
        arena_on_release(compressor->arena, free_zstd_encoder, compressor->encoder);
    }
    transfer->length = codec_functions.zstd.ZSTD_compressCCtx(
        compressor->encoder, transfer->output, transfer->length, transfer->input.data,
        transfer->input.length, ZSTD_LEVEL);
}

static bool decompress_zstd(Compressor *compressor, Transfer *transfer) {
    if (!compressor->decoder) {
        compressor->decoder = codec_functions.zstd.ZSTD_createDCtx();
        arena_on_release(compressor->arena, free_zstd_decoder, compressor->decoder);
    }
    transfer->length = codec_functions.zstd.ZSTD_decompressDCtx(
        compressor->decoder, transfer->output, transfer->length, transfer->input.data,
        transfer->input.length);
    return !codec_functions.zstd.ZSTD_isError(transfer->length);
}

static void compress_lzo(Compressor *compressor, Transfer *transfer) {
    codec_functions.lzo.lzo1x_1_compress(
        (const uint8_t *)transfer->input.data, transfer->input.length, (uint8_t *)transfer->output,
        &transfer->length, working_memory(compressor, &compressor->encoder, LZO1X_1_MEM_COMPRESS));
}

static bool decompress_lzo(UNUSED Compressor *compressor, Transfer *transfer) {
    return codec_functions.lzo.lzo1x_decompress_safe(
               (const uint8_t *)transfer->input.data, transfer->input.length,
               (uint8_t *)transfer->output, &transfer->length, NULL) == LZO_E_OK;
}

static const Method methods[] = {
    [COMPRESSION_NONE] = {"uncompressed", NULL, 1, copy_out, copy_in, 0},
    [COMPRESSION_DEFLATE] = {"deflate", &deflate_library, 1032, compress_deflate,
                             decompress_deflate, IGZIP_DEFLATE},
    [COMPRESSION_ZLIB] = {"zlib", &deflate_library, 1032, compress_deflate, decompress_deflate,
                          IGZIP_ZLIB},
    [COMPRESSION_GZIP] = {"gzip", &deflate_library, 1032, compress_deflate, decompress_deflate,
                          IGZIP_GZIP},
    [COMPRESSION_SNAPPY] = {"Snappy", &snappy_library, 32, compress_snappy, decompress_snappy, 0},
    [COMPRESSION_LZ4] = {"LZ4", &lz4_library, 256, compress_lz4, decompress_lz4, 0},
    [COMPRESSION_ZSTD] = {"Zstandard", &zstd_library, 32768, compress_zstd, decompress_zstd, 0},
    [COMPRESSION_LZO] = {"LZO", &lzo_library, 256, compress_lzo, decompress_lzo, 0},
};

Compressor *compressor_create(Compression compression, Arena *arena, Error *error) {
    const Method *method = &methods[compression];
    if (method->library && !library_load(method->library, error))
        return NULL;
    return ARENA_MAKE(arena, Compressor, .method = method, .arena = arena);
}

void block_compress(Compressor *compressor, Bytes input, Buffer *output) {
    // More than any of the methods needs for bytes that do not compress, so none can fail.
    size_t room = input.length + input.length / 5 + 1024;
    Transfer transfer = {input, buffer_reserve(output, room), room};
    compressor->method->compress(compressor, &transfer);
    output->length += transfer.length;
}

static bool refuse(const Compressor *compressor, Error *error) {
    return error_set(error, "a block of %s data is corrupt", compressor->method->name);
}

bool block_decompress(Compressor *compressor, Bytes input, char *output, size_t capacity,
                      size_t *length, Error *error) {
    Transfer transfer = {input, output, min_size(capacity, BLOCK_MAX_BYTES)};
    if (input.length > BLOCK_MAX_BYTES || !compressor->method->decompress(compressor, &transfer))
        return refuse(compressor, error);
    *length = transfer.length;
    return true;
}

bool block_may_hold(const Compressor *compressor, Bytes input, size_t size) {
    return size <= BLOCK_MAX_BYTES && size <= input.length * compressor->method->greatest_ratio;
}

bool block_decompress_exactly(Compressor *compressor, Bytes input, size_t size, Buffer *output,
                              Error *error) {
    size_t length;
    if (!block_may_hold(compressor, input, size))
        return refuse(compressor, error);
    if (!block_decompress(compressor, input, buffer_reserve(output, size), size, &length, error))
        return false;
    output->length += length;
    return length == size || refuse(compressor, error);
}

uint32_t block_checksum(Bytes bytes) {
    return crc32_gzip_refl(0, (const uint8_t *)bytes.data, bytes.length);
}
