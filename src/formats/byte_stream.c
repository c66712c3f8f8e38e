#include "formats/byte_stream.h"

#include <inttypes.h>

bool byte_stream_read(ByteStream stream, char *bytes, size_t least, size_t capacity, size_t *length,
                      Error *error) {
    size_t step = 1;
    for (*length = 0; step && *length < least; *length += step) {
        if (!stream.read(stream.owner, bytes + *length, capacity - *length, &step, error))
            return false;
    }
    return true;
}

bool byte_stream_count(ByteStream stream, uint64_t length, char byte, uint64_t *count,
                       Error *error) {
    char piece[32 << 10];
    size_t step = 1;
    for (*count = 0; length && step; length -= step) {
        if (!stream.read(stream.owner, piece, min_size(length, sizeof piece), &step, error))
            return false;
        for (size_t i = 0; i < step; i++)
            *count += piece[i] == byte;
    }
    return true;
}

typedef struct FilePart {
    InputFile *file;
    uint64_t offset;
    uint64_t size;
} FilePart;

static bool read_file(void *owner, char *bytes, size_t capacity, size_t *length, Error *error) {
    FilePart *range = owner;
    *length = min_size(capacity, range->size - range->offset);
    range->offset += *length;
    return !*length || fs_read(range->file, range->offset - *length, bytes, *length, error);
}

ByteStream byte_stream_of_file(Arena *arena, InputFile *file, uint64_t offset, uint64_t size) {
    return (ByteStream){read_file, ARENA_MAKE(arena, FilePart, file, offset, size)};
}

enum {
    INPUT_BYTES = 3 * CODEC_LOOKAHEAD_BYTES
};

typedef struct Decompressor {
    ByteStream source;
    const Codec *codec;
    void *state;
    char *memory;
    Bytes input;
    bool source_has_ended;
    uint64_t offset; // of `input`
} Decompressor;

static bool top_up(Decompressor *stream, Error *error) {
    size_t kept = stream->input.length;
    if (kept >= CODEC_LOOKAHEAD_BYTES || stream->source_has_ended)
        return true;
    memmove(stream->memory - CODEC_HISTORY_BYTES, stream->input.data - CODEC_HISTORY_BYTES,
            CODEC_HISTORY_BYTES + kept);
    size_t added;
    if (!byte_stream_read(stream->source, stream->memory + kept, CODEC_LOOKAHEAD_BYTES,
                          INPUT_BYTES - kept, &added, error))
        return false;
    stream->source_has_ended = added < CODEC_LOOKAHEAD_BYTES;
    stream->input = (Bytes){stream->memory, kept + added};
    return true;
}

static bool read_compressed(void *owner, char *bytes, size_t capacity, size_t *length,
                            Error *error) {
    Decompressor *stream = owner;
    const Codec *codec = stream->codec;
    size_t taken;
    do {
        if (!top_up(stream, error))
            return false;
        size_t before = stream->input.length;
        if (!codec->decompress(stream->state, &stream->input, bytes, capacity, length, error))
            return error_prefix(error, "%s fails after byte %" PRIu64, codec->name, stream->offset);
        taken = before - stream->input.length;
        stream->offset += taken;
    } while (!*length && (taken || (stream->input.length && codec->is_complete(stream->state))));
    if (*length || codec->is_complete(stream->state))
        return true;
    return error_set(error, "it is truncated: its %s data stops at byte %" PRIu64, codec->name,
                     stream->offset);
}

ByteStream byte_stream_decompress(Arena *arena, ByteStream source, Coder coder) {
    char *memory =
        (char *)arena_allocate(arena, CODEC_HISTORY_BYTES + INPUT_BYTES) + CODEC_HISTORY_BYTES;
    return (ByteStream){read_compressed, ARENA_MAKE(arena, Decompressor, source, coder.codec,
                                                    coder.state, memory, .input = {memory, 0})};
}

uint64_t byte_stream_compressed_offset(ByteStream decompressing) {
    return ((const Decompressor *)decompressing.owner)->offset;
}

enum {
    CONVERTED_BYTES = 64 << 10
};

typedef struct Converter {
    ByteStream source;
    Charset *charset;
    const RowSchema *schema;
    Buffer *utf8;
    size_t given; // of `utf8`
    Bytes rest;   // of `piece`, not yet converted
    bool has_started;
    bool has_ended;
    char piece[2 * CONVERTED_BYTES];
} Converter;

static bool convert_piece(Converter *stream, Error *error) {
    size_t kept = stream->rest.length;
    size_t added;
    if (kept)
        memmove(stream->piece, stream->rest.data, kept);
    if (!byte_stream_read(stream->source, stream->piece + kept, CONVERTED_BYTES, CONVERTED_BYTES,
                          &added, error))
        return false;
    stream->has_ended = added < CONVERTED_BYTES;
    stream->rest = (Bytes){stream->piece, kept + added};
    stream->given = stream->utf8->length = 0;
    if (charset_decode_piece(stream->charset, &stream->rest, !stream->has_started,
                             stream->has_ended, stream->utf8))
        notice_foreign_bytes(stream->schema);
    stream->has_started = true;
    return true;
}

static bool read_converted(void *owner, char *bytes, size_t capacity, size_t *length,
                           Error *error) {
    Converter *stream = owner;
    while (stream->given == stream->utf8->length && !stream->has_ended) {
        if (!convert_piece(stream, error))
            return false;
    }
    *length = min_size(capacity, stream->utf8->length - stream->given);
    memcpy(bytes, buffer_bytes(stream->utf8).data + stream->given, *length);
    stream->given += *length;
    return true;
}

ByteStream byte_stream_convert(Arena *arena, ByteStream source, Charset *charset,
                               const RowSchema *schema) {
    Converter *stream = ARENA_NEW(arena, Converter);
    stream->source = source;
    stream->charset = charset;
    stream->schema = schema;
    stream->utf8 = buffer_create(arena);
    return (ByteStream){read_converted, stream};
}
