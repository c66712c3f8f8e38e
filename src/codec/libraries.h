// The compression libraries, each opened when a file first needs it.
#pragma once

#include "base/library.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzo/lzo1x.h>
#include <snappy-c.h>
#include <zstd.h>

#define BZIP2_FUNCTIONS(X) \
    X(BZ2_bzBuffToBuffCompress) X(BZ2_bzDecompressInit) X(BZ2_bzDecompress) X(BZ2_bzDecompressEnd)
#define DEFLATE_FUNCTIONS(X)         \
    X(libdeflate_alloc_decompressor) \
    X(libdeflate_free_decompressor)  \
    X(libdeflate_deflate_decompress) X(libdeflate_zlib_decompress) X(libdeflate_gzip_decompress)
#define LZ4_FUNCTIONS(X) X(LZ4_compress_default) X(LZ4_decompress_safe)
#define LZO_FUNCTIONS(X) X(lzo1x_1_compress) X(lzo1x_decompress_safe)
#define SNAPPY_FUNCTIONS(X) X(snappy_compress) X(snappy_uncompress)
#define ZSTD_FUNCTIONS(X) \
    X(ZSTD_createCCtx)    \
    X(ZSTD_freeCCtx)      \
    X(ZSTD_compressCCtx)  \
    X(ZSTD_createDCtx)    \
    X(ZSTD_freeDCtx)      \
    X(ZSTD_decompressDCtx) X(ZSTD_decompressStream) X(ZSTD_isError) X(ZSTD_getErrorName)

typedef struct CodecFunctions {
    struct {
        BZIP2_FUNCTIONS(LIBRARY_POINTER)
    } bzip2;
    struct {
        DEFLATE_FUNCTIONS(LIBRARY_POINTER)
    } deflate;
    struct {
        LZ4_FUNCTIONS(LIBRARY_POINTER)
    } lz4;
    struct {
        LZO_FUNCTIONS(LIBRARY_POINTER)
    } lzo;
    struct {
        SNAPPY_FUNCTIONS(LIBRARY_POINTER)
    } snappy;
    struct {
        ZSTD_FUNCTIONS(LIBRARY_POINTER)
    } zstd;
} CodecFunctions;

extern CodecFunctions codec_functions;
extern Library bzip2_library;
extern Library deflate_library;
extern Library lz4_library;
extern Library lzo_library;
extern Library snappy_library;
extern Library zstd_library;
