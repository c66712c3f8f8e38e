#include "formats/output_codec.h"

static const char *setting_or_old(const Context *context, const char *key, const char *old_key,
                                  const char *fallback) {
    return properties_get(context->settings, key,
                          properties_get(context->settings, old_key, fallback));
}

bool output_coder_open(const Context *context, Coder *coder, Arena *arena, Error *error) {
    *coder = (Coder){0};
    if (!properties_flag(context->settings, "hive.exec.compress.output", false))
        return true;
    const char *name = setting_or_old(context, "mapreduce.output.fileoutputformat.compress.codec",
                                      "mapred.output.compression.codec", deflate_codec.class_name);
    const Codec *codec = codec_of_class(bytes_trim(bytes_of(name)), error);
    return codec && coder_open(coder, codec, arena, error);
}

const char *output_compression_type(const Context *context) {
    return setting_or_old(
        context, "mapreduce.output.fileoutputformat.compress.type",
        "mapred.output.compression.type",
        properties_get(context->settings, "io.seqfile.compression.type", "RECORD"));
}
