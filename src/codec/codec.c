#include "codec/codec.h"

#include "codec/deflate.h"

static const Codec *const codecs[] = {
    &gzip_codec,
    &deflate_codec,
    &(const Codec){.name = "bzip2", .suffix = ".bz2"},
    &(const Codec){.name = "Snappy", .suffix = ".snappy"},
    &(const Codec){.name = "LZ4", .suffix = ".lz4"},
    &(const Codec){.name = "Zstandard", .suffix = ".zst"},
    &(const Codec){.name = "LZO", .suffix = ".lzo"},
    &(const Codec){.name = "LZO", .suffix = ".lzo_deflate"},
};

bool codec_of_file(const char *location, const Codec **codec, Error *error) {
    const char *suffix = strrchr(location, '.');
    *codec = NULL;
    for (size_t i = 0; suffix && i < COUNT_OF(codecs); i++) {
        if (bytes_equal_ignoring_case(bytes_of(suffix), codecs[i]->suffix))
            *codec = codecs[i];
    }
    if (!*codec || (*codec)->open)
        return true;
    error_set(error, "it is compressed with %s, which is not supported", (*codec)->name);
    return error_hint(error, "decompress the file, or compress it with gzip.");
}
