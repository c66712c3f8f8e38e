#include "codec/codec.h"

static const Codec *const codecs[] = {&gzip_codec,   &deflate_codec, &bzip2_codec, &zstd_codec,
                                      &snappy_codec, &lz4_codec,     &lzo_codec,   &lzop_codec};

// Other classes that mean the same.
static const struct {
    const char *class_name;
    const Codec *codec;
} aliases[] = {
    {"org.apache.hadoop.io.compress.DeflateCodec", &deflate_codec},
    {"org.apache.hadoop.io.compress.LzoCodec", &lzo_codec},
    {"io.airlift.compress.lzo.LzoCodec", &lzo_codec},
    {"io.airlift.compress.lzo.LzopCodec", &lzop_codec},
};

const Codec *codec_of_file(const char *location) {
    const char *suffix = strrchr(location, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(codecs); i++) {
        if (bytes_equal_ignoring_case(bytes_of(suffix), codecs[i]->suffix))
            return codecs[i];
    }
    return NULL;
}

const Codec *codec_of_class(Bytes class_name, Error *error) {
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (bytes_equal(class_name, bytes_of(codecs[i]->class_name)))
            return codecs[i];
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (bytes_equal(class_name, bytes_of(aliases[i].class_name)))
            return aliases[i].codec;
    }
    error_set(error, "the codec \"%.*s\" is not supported", BYTES_FORMAT(class_name));
    error_hint(error, "a codec is named by its class, such as %s.", gzip_codec.class_name);
    return NULL;
}

bool coder_open(Coder *coder, const Codec *codec, Arena *arena, Error *error) {
    *coder = (Coder){codec, codec ? codec->open(codec, arena, error) : NULL};
    return !codec || coder->state;
}

bool coder_decompress(Coder coder, Bytes input, Buffer *output, Error *error) {
    if (!coder.codec) {
        buffer_append(output, input);
        return true;
    }
    for (;;) {
        size_t before = input.length;
        size_t length;
        char *room = buffer_reserve(output, 4096);
        if (!coder.codec->decompress(coder.state, &input, room, output->capacity - output->length,
                                     &length, error))
            return false;
        output->length += length;
        if (output->length > BLOCK_MAX_BYTES)
            return error_set(error, "a block holds more than the limit of %d MiB",
                             BLOCK_MAX_BYTES >> 20);
        bool is_complete = coder.codec->is_complete(coder.state);
        if (is_complete && !input.length)
            return true;
        if (!is_complete && !length && input.length == before)
            return error_set(error, "a block of %s data is cut short", coder.codec->name);
    }
}

void coder_compress(Coder coder, Bytes input, Buffer *output) {
    if (!coder.codec) {
        buffer_append(output, input);
        return;
    }
    buffer_append(output, coder.codec->header);
    coder.codec->compress(coder.state, input, output);
    buffer_append(output, coder.codec->trailer);
}
