// bzip2, whose streams may follow one another.
#include "codec/codec.h"
#include "codec/libraries.h"

typedef struct Bzip2 {
    bz_stream stream;
    bool is_in_stream;
} Bzip2;

static void end_stream(void *opaque) {
    Bzip2 *bzip2 = opaque;
    if (bzip2->is_in_stream)
        codec_functions.bzip2.BZ2_bzDecompressEnd(&bzip2->stream);
    bzip2->is_in_stream = false;
}

static void *open_bzip2(UNUSED const Codec *codec, Arena *arena, Error *error) {
    if (!library_load(&bzip2_library, error))
        return NULL;
    Bzip2 *bzip2 = ARENA_NEW(arena, Bzip2);
    arena_on_release(arena, end_stream, bzip2);
    return bzip2;
}

static bool decompress(void *opaque, Bytes *input, char *output, size_t capacity, size_t *length,
                       Error *error) {
    Bzip2 *bzip2 = opaque;
    bz_stream *stream = &bzip2->stream;
    *length = 0;
    if (!bzip2->is_in_stream && !input->length)
        return true;
    if (!bzip2->is_in_stream && codec_functions.bzip2.BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        return error_set(error, "there is no memory for bzip2");
    bzip2->is_in_stream = true;
    stream->next_in = (char *)input->data;
    stream->avail_in = (unsigned)min_size(input->length, BLOCK_MAX_BYTES);
    stream->next_out = output;
    stream->avail_out = (unsigned)min_size(capacity, BLOCK_MAX_BYTES);
    int status = codec_functions.bzip2.BZ2_bzDecompress(stream);
    *input = bytes_after(*input, (size_t)(stream->next_in - input->data));
    *length = (size_t)(stream->next_out - output);
    if (status != BZ_OK)
        end_stream(bzip2);
    return status == BZ_OK || status == BZ_STREAM_END ||
           error_set(error, "the compressed data is corrupt");
}

static bool is_complete(const void *opaque) {
    return !((const Bzip2 *)opaque)->is_in_stream;
}

static void compress(UNUSED void *state, Bytes input, Buffer *output) {
    unsigned length = (unsigned)(input.length + input.length / 64 + 1024);
    codec_functions.bzip2.BZ2_bzBuffToBuffCompress(buffer_reserve(output, length), &length,
                                                   (char *)input.data, (unsigned)input.length, 9, 0,
                                                   0);
    output->length += length;
}

const Codec bzip2_codec = {
    .name = "bzip2",
    .suffix = ".bz2",
    .class_name = "org.apache.hadoop.io.compress.BZip2Codec",
    .open = open_bzip2,
    .decompress = decompress,
    .is_complete = is_complete,
    .compress = compress,
};
