#include "codec/deflate.h"

#include <isa-l/igzip_lib.h>

typedef struct Inflater {
    struct inflate_state state;
    uint32_t wrapping;
    bool has_started; // on any member
    bool is_in_member;
} Inflater;

static void *open_inflater(Arena *arena, uint32_t wrapping) {
    Inflater *inflater = ARENA_NEW(arena, Inflater);
    inflater->wrapping = wrapping;
    return inflater;
}

static void *open_gzip(Arena *arena) {
    return open_inflater(arena, ISAL_GZIP);
}

static void *open_zlib(Arena *arena) {
    return open_inflater(arena, ISAL_ZLIB);
}

// A stream may have several members, and zeros after one.
static bool start_member(Inflater *inflater, Bytes *input) {
    size_t zeros = 0;
    while (inflater->has_started && zeros < input->length && !input->data[zeros])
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
    return true;
}

static bool is_complete(const void *opaque) {
    const Inflater *inflater = opaque;
    return !inflater->is_in_member;
}

const Codec gzip_codec = {"gzip", ".gz", open_gzip, decompress, is_complete};
const Codec deflate_codec = {"deflate", ".deflate", open_zlib, decompress, is_complete};
