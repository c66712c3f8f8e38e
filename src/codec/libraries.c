#include "codec/libraries.h"

#define CODEC_LIBRARY(member, FUNCTIONS, file_name, package)  \
    {.file = (file_name),                                     \
     .purpose = "compresses with " #member,                   \
     .hint = "install the package " package ".",              \
     .names = (const char *[]){FUNCTIONS(LIBRARY_NAME) NULL}, \
     .pointers = &codec_functions.member}

CodecFunctions codec_functions;
LIBRARY bzip2_library = CODEC_LIBRARY(bzip2, BZIP2_FUNCTIONS, "libbz2.so.1", "libbz2-1.0");
LIBRARY deflate_library =
    CODEC_LIBRARY(deflate, DEFLATE_FUNCTIONS, "libdeflate.so.0", "libdeflate0");
LIBRARY lz4_library = CODEC_LIBRARY(lz4, LZ4_FUNCTIONS, "liblz4.so.1", "liblz4-1");
LIBRARY lzo_library = CODEC_LIBRARY(lzo, LZO_FUNCTIONS, "liblzo2.so.2", "liblzo2-2");
LIBRARY snappy_library = CODEC_LIBRARY(snappy, SNAPPY_FUNCTIONS, "libsnappy.so.1", "libsnappy1v5");
LIBRARY zstd_library = CODEC_LIBRARY(zstd, ZSTD_FUNCTIONS, "libzstd.so.1", "libzstd1");
