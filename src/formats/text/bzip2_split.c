// A block starts at any bit, with a mark and its checksum, and another mark ends a stream. Each
// block is copied into a stream of its own for the library.
#include "formats/text/bzip2_split.h"

#include "formats/file_window.h"

#define BLOCK_MARK UINT64_C(0x314159265359)
#define END_MARK UINT64_C(0x177245385090)

enum {
    MARK_BITS = 48,
    CHECKSUM_BITS = 32,
    HEADER_BYTES = 4,
    // No block is longer, however badly it compresses.
    LONGEST_BLOCK_BYTES = 2 << 20,
};

typedef struct Bzip2Split {
    FileWindow window;
    Coder coder;
    uint64_t bit; // of the next mark; UINT64_MAX when no more is wanted
    uint64_t end_bit;
    bool is_skipping; // the end of an earlier split's line
    Buffer *stream;
    Buffer *plain;
    Bytes rest;           // of `plain`
    bool is_in_mark[256]; // for the byte after the one that a mark starts in
} Bzip2Split;

// At most 56 bits, from padded bytes.
static uint64_t bits_at(const char *bytes, uint64_t bit, size_t count) {
    uint64_t word;
    memcpy(&word, bytes + bit / 8, sizeof word);
    return __builtin_bswap64(word) << bit % 8 >> (64 - count);
}

// The first at or after a bit, or UINT64_MAX.
static uint64_t find_mark(const Bzip2Split *split, Bytes bytes, uint64_t first_bit) {
    for (size_t place = first_bit / 8; place + MARK_BITS / 8 <= bytes.length; place++) {
        if (!split->is_in_mark[(uint8_t)bytes.data[place + 1]])
            continue;
        for (uint64_t bit = max_size(8 * place, first_bit);
             bit < 8 * place + 8 && bit + MARK_BITS <= 8 * bytes.length; bit++) {
            uint64_t mark = bits_at(bytes.data, bit, MARK_BITS);
            if (mark == BLOCK_MARK || mark == END_MARK)
                return bit;
        }
    }
    return UINT64_MAX;
}

static void put_bits(Buffer *buffer, uint64_t *bit_count, uint64_t value, size_t count) {
    for (; count--; ++*bit_count) {
        if (*bit_count % 8 == 0)
            buffer_append_byte(buffer, 0);
        ((uint8_t *)buffer->data)[buffer->length - 1] |=
            (uint8_t)((value >> count & 1) << (7 - *bit_count % 8));
    }
}

// The checksum of a stream of one block is that block's.
static void wrap_block(Buffer *stream, const char *bytes, uint64_t first_bit, uint64_t end_bit) {
    size_t size = (end_bit - first_bit) / 8;
    size_t left = (end_bit - first_bit) % 8;
    uint64_t bit_count = 0;
    stream->length = 0;
    buffer_append_text(stream, "BZh9");
    char *copy = buffer_reserve(stream, size);
    for (size_t i = 0; i < size; i++)
        copy[i] = (char)bits_at(bytes + i, first_bit, 8);
    stream->length += size;
    put_bits(stream, &bit_count, bits_at(bytes + size, first_bit, 8) >> (8 - left), left);
    put_bits(stream, &bit_count, END_MARK, MARK_BITS);
    put_bits(stream, &bit_count, bits_at(bytes, first_bit + MARK_BITS, CHECKSUM_BITS),
             CHECKSUM_BITS);
}

// A stream starts here, unless the file ends.
static bool pass_header(Bzip2Split *split, uint64_t offset, Error *error) {
    Bytes bytes;
    split->bit = UINT64_MAX;
    if (offset == split->window.file_size)
        return true;
    if (!file_window_read(&split->window, offset, HEADER_BYTES + MARK_BITS / 8, &bytes, error))
        return false;
    split->bit = 8 * (offset + HEADER_BYTES);
    return (bytes_start_with(bytes, bytes_of("BZh")) &&
            find_mark(split, bytes_after(bytes, HEADER_BYTES), 0) == 0) ||
           refuse_corrupt("the bzip2 header", offset, error);
}

// Keeps what belongs to this split.
static void trim_lines(Bzip2Split *split, bool is_own) {
    const char *line_break = memchr(split->rest.data, '\n', split->rest.length);
    size_t length = line_break ? (size_t)(line_break + 1 - split->rest.data) : split->rest.length;
    if (split->is_skipping) {
        split->rest = bytes_after(split->rest, length);
        split->is_skipping = !line_break;
    } else if (!is_own && line_break) {
        split->rest.length = length;
        split->bit = UINT64_MAX;
    }
}

static bool read_block(Bzip2Split *split, Error *error) {
    uint64_t offset = split->bit / 8;
    uint64_t first_bit = split->bit % 8;
    bool is_own = split->bit < split->end_bit;
    Bytes bytes;
    if (!file_window_peek(&split->window, offset, LONGEST_BLOCK_BYTES, &bytes, error))
        return false;
    if (bits_at(bytes.data, first_bit, MARK_BITS) == END_MARK)
        return pass_header(split, (split->bit + MARK_BITS + CHECKSUM_BITS + 7) / 8, error);
    if (!is_own && split->is_skipping) {
        split->bit = UINT64_MAX;
        return true;
    }
    uint64_t end_bit = find_mark(split, bytes, first_bit + MARK_BITS + CHECKSUM_BITS);
    if (end_bit == UINT64_MAX)
        return refuse_corrupt("the bzip2 block", offset, error);
    wrap_block(split->stream, bytes.data, first_bit, end_bit);
    split->plain->length = 0;
    if (!coder_decompress(split->coder, buffer_bytes(split->stream), split->plain, error))
        return name_offset("the bzip2 block", offset, error);
    split->bit = 8 * offset + end_bit;
    split->rest = buffer_bytes(split->plain);
    trim_lines(split, is_own);
    return true;
}

static bool read_lines(void *owner, char *bytes, size_t capacity, size_t *length, Error *error) {
    Bzip2Split *split = owner;
    while (!split->rest.length && split->bit != UINT64_MAX) {
        if (!read_block(split, error))
            return false;
    }
    *length = min_size(capacity, split->rest.length);
    memcpy(bytes, split->rest.data, *length);
    split->rest = bytes_after(split->rest, *length);
    return true;
}

bool bzip2_split_open(InputFile *file, const FileSplit *range, ByteStream *stream, Arena *arena,
                      Error *error) {
    Bzip2Split *split = ARENA_MAKE(
        arena, Bzip2Split, .window = file_window_create(arena, (size_t)2 * LONGEST_BLOCK_BYTES),
        .end_bit = 8 * range->end, .is_skipping = range->start > 0, .stream = buffer_create(arena),
        .plain = buffer_create(arena), .rest = {"", 0});
    for (size_t shift = 0; shift < 8; shift++)
        split->is_in_mark[BLOCK_MARK >> (32 + shift) & 0xFF] =
            split->is_in_mark[END_MARK >> (32 + shift) & 0xFF] = true;
    file_window_attach(&split->window, file, range->file.size);
    *stream = (ByteStream){read_lines, split};
    Bytes bytes;
    if (!coder_open(&split->coder, &bzip2_codec, arena, error))
        return false;
    if (!range->start)
        return pass_header(split, 0, error);
    if (!file_window_peek(&split->window, range->start, LONGEST_BLOCK_BYTES, &bytes, error))
        return false;
    uint64_t bit = find_mark(split, bytes, 0);
    split->bit = bit == UINT64_MAX ? bit : 8 * range->start + bit;
    // Without a mark, the split is in the file's last bytes, or in damage that an earlier one
    // meets.
    return true;
}
