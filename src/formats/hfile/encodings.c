// A key is the length of its row, the row, the length of its family, the family, the qualifier, the
// timestamp and the kind. Its "name" here is all of it but those last two.
#include "formats/hfile/encodings.h"

#include "clients/hbase/cell.h"
#include "codec/block.h"
#include "serde/hadoop_wire.h"

#include <strings.h>

enum {
    STAMP_BYTES = 8,
    KEY_END_BYTES = STAMP_BYTES + 1,
    DICTIONARY_SIZE = 127,
    NOT_IN_DICTIONARY = 0xFF,
};

// What the byte before each cell says. The two encodings keep the same things in other bits.
typedef struct FlagBits {
    int same_key_length;
    int same_value_length;
    int same_kind;
    int same_value;
} FlagBits;

static const FlagBits diff_bits = {1, 2, 4, 0};
static const FlagBits fast_diff_bits = {8, 16, 32, 64};

enum {
    DIFF_STAMP_IS_DIFFERENCE = 8,
    DIFF_STAMP_WIDTH_SHIFT = 4,
    DIFF_STAMP_IS_NEGATIVE = 128,
    STAMP_WIDTH_MASK = 7,
};

static const char *const names[] = {[BLOCK_PLAIN] = "NONE",
                                    [BLOCK_PREFIX] = "PREFIX",
                                    [BLOCK_DIFF] = "DIFF",
                                    [BLOCK_FAST_DIFF] = "FAST_DIFF",
                                    [BLOCK_ROW_INDEX] = "ROW_INDEX_V1"};

bool block_encoding_find(const char *name, BlockEncoding *encoding) {
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!names[i] || strcasecmp(name, names[i]) != 0)
            continue;
        // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): only encodings have names.
        *encoding = i;
        return true;
    }
    return false;
}

const char *block_encoding_name(BlockEncoding encoding) {
    return names[encoding];
}

// Reading.

// The tags that were used last, which later cells give by their numbers.
typedef struct TagDictionary {
    Bytes tags[DICTIONARY_SIZE];
    size_t last_uses[DICTIONARY_SIZE];
    size_t use_count;
} TagDictionary;

typedef struct Decoder {
    WireReader input;
    BlockEncoding encoding;
    CellExtras extras;
    Buffer *plain;
    Bytes family; // after its length
    // The cell before.
    size_t key_offset; // in `plain`
    size_t key_length;
    Bytes value;
    uint64_t stamp;
    char kind;
    TagDictionary dictionary;
} Decoder;

static Bytes read_tag(TagDictionary *dictionary, WireReader *input) {
    size_t number = wire_read_big_endian(input, 1);
    if (number == NOT_IN_DICTIONARY) {
        number = 0;
        for (size_t i = 1; i < DICTIONARY_SIZE; i++)
            number = dictionary->last_uses[i] < dictionary->last_uses[number] ? i : number;
        dictionary->tags[number] = wire_read_sized(input);
    } else {
        number = number << 8 | wire_read_big_endian(input, 1);
        input->failed |= number >= DICTIONARY_SIZE || !dictionary->last_uses[number];
        number *= !input->failed;
    }
    dictionary->last_uses[number] = ++dictionary->use_count;
    return dictionary->tags[number];
}

static void decode_extras(Decoder *decoder) {
    WireReader *input = &decoder->input;
    Buffer *plain = decoder->plain;
    if (decoder->extras.has_tags) {
        size_t length = wire_read_varint(input) & UINT16_MAX;
        wire_write_big_endian(plain, length, 2);
        size_t end = plain->length + length;
        if (!decoder->extras.has_compressed_tags)
            buffer_append(plain, wire_read_bytes(input, length));
        while (plain->length < end && !input->failed) {
            Bytes tag = read_tag(&decoder->dictionary, input);
            wire_write_big_endian(plain, tag.length, 2);
            buffer_append(plain, tag);
        }
    }
    if (decoder->extras.has_sequences)
        wire_write_vlong(plain, wire_read_vlong(input));
}

// Writes the lengths, and the start of the key, which is that of the one before.
static bool start_cell(Decoder *decoder, size_t key_length, size_t value_length, size_t shared) {
    Buffer *plain = decoder->plain;
    if (shared > decoder->key_length || shared > key_length || key_length > BLOCK_MAX_BYTES ||
        plain->length > BLOCK_MAX_BYTES)
        return false;
    wire_write_big_endian(plain, key_length, 4);
    wire_write_big_endian(plain, value_length, 4);
    char *key = buffer_reserve(plain, shared);
    memcpy(key, plain->data + decoder->key_offset, shared);
    decoder->key_offset = plain->length;
    decoder->key_length = key_length;
    plain->length += shared;
    return true;
}

// Reads on until the key has this many bytes.
static void fill_key(Decoder *decoder, size_t length) {
    size_t filled = decoder->plain->length - decoder->key_offset;
    if (filled < length)
        buffer_append(decoder->plain, wire_read_bytes(&decoder->input, length - filled));
}

static bool decode_prefixed(Decoder *decoder) {
    WireReader *input = &decoder->input;
    size_t own = wire_read_varint(input);
    size_t value_length = wire_read_varint(input);
    size_t shared = wire_read_varint(input);
    if (!start_cell(decoder, shared + own, value_length, shared))
        return false;
    fill_key(decoder, shared + own);
    buffer_append(decoder->plain, wire_read_bytes(input, value_length));
    return true;
}

// The family is only in a block once.
static bool decode_name(Decoder *decoder, size_t shared) {
    WireReader *input = &decoder->input;
    fill_key(decoder, 2);
    if (input->failed)
        return false;
    size_t row_end = 2 + cell_number_at(decoder->plain->data + decoder->key_offset, 2);
    fill_key(decoder, row_end);
    if (!decoder->family.length && wire_remaining(input))
        decoder->family = wire_read_bytes(input, 1 + (uint8_t)input->bytes.data[input->offset]);
    if (shared < row_end)
        buffer_append(decoder->plain, decoder->family);
    fill_key(decoder, decoder->key_length - KEY_END_BYTES);
    return decoder->plain->length - decoder->key_offset + KEY_END_BYTES == decoder->key_length;
}

static uint64_t decode_stamp(Decoder *decoder, int flags) {
    if (decoder->encoding == BLOCK_FAST_DIFF) {
        size_t width = STAMP_BYTES - (flags & STAMP_WIDTH_MASK);
        uint64_t own_bits = UINT64_MAX >> (64 - 8 * width);
        return (decoder->stamp & ~own_bits) | wire_read_big_endian(&decoder->input, width);
    }
    size_t width = 1 + (flags >> DIFF_STAMP_WIDTH_SHIFT & STAMP_WIDTH_MASK);
    uint64_t number =
        __builtin_bswap64(wire_read_big_endian(&decoder->input, width)) >> (64 - 8 * width);
    number = flags & DIFF_STAMP_IS_NEGATIVE ? -number : number;
    return flags & DIFF_STAMP_IS_DIFFERENCE ? decoder->stamp - number : number;
}

static bool decode_differences(Decoder *decoder) {
    WireReader *input = &decoder->input;
    const FlagBits *bits = decoder->encoding == BLOCK_DIFF ? &diff_bits : &fast_diff_bits;
    int flags = (int)wire_read_big_endian(input, 1);
    size_t key_length =
        flags & bits->same_key_length ? decoder->key_length : wire_read_varint(input);
    size_t value_length =
        flags & bits->same_value_length ? decoder->value.length : wire_read_varint(input);
    size_t shared = wire_read_varint(input);
    if (!start_cell(decoder, key_length, value_length, shared) || !decode_name(decoder, shared))
        return false;
    decoder->stamp = decode_stamp(decoder, flags);
    if (!(flags & bits->same_kind))
        decoder->kind = (char)wire_read_big_endian(input, 1);
    if (!(flags & bits->same_value))
        decoder->value = wire_read_bytes(input, value_length);
    wire_write_big_endian(decoder->plain, decoder->stamp, STAMP_BYTES);
    buffer_append_byte(decoder->plain, decoder->kind);
    buffer_append(decoder->plain, decoder->value);
    return decoder->value.length == value_length;
}

bool block_decode(Bytes encoded, CellExtras extras, Buffer *plain, Bytes *cells) {
    Decoder decoder = {{.bytes = encoded}, .extras = extras, .plain = plain};
    WireReader *input = &decoder.input;
    decoder.encoding = wire_read_big_endian(input, 2);
    // The cells are plain. Where their rows start, and then their size, come after them.
    if (decoder.encoding == BLOCK_ROW_INDEX && wire_remaining(input) >= 4) {
        *cells = wire_read_bytes(input, cell_number_at(encoded.data + encoded.length - 4, 4));
        return !input->failed;
    }
    if (decoder.encoding < BLOCK_PREFIX || decoder.encoding > BLOCK_FAST_DIFF)
        return false;
    wire_read_bytes(input, 4);
    if (decoder.encoding == BLOCK_DIFF && wire_remaining(input))
        decoder.family = wire_read_bytes(input, 1 + (uint8_t)encoded.data[input->offset]);
    plain->length = 0;
    while (wire_remaining(input)) {
        if (!(decoder.encoding == BLOCK_PREFIX ? decode_prefixed : decode_differences)(&decoder))
            return false;
        decode_extras(&decoder);
    }
    *cells = buffer_bytes(plain);
    return !input->failed;
}

// Writing.

typedef struct PlainCell {
    Bytes key;
    Bytes name;
    size_t row_end;
    size_t family_end;
    uint64_t stamp;
    Bytes value;
} PlainCell;

static PlainCell take_cell(Bytes *cells) {
    PlainCell cell = {.key = {cells->data + 8, cell_number_at(cells->data, 4)}};
    cell.name = (Bytes){cell.key.data, cell.key.length - KEY_END_BYTES};
    cell.row_end = 2 + cell_number_at(cell.key.data, 2);
    cell.family_end = cell.row_end + 1 + (uint8_t)cell.key.data[cell.row_end];
    cell.stamp = cell_number_at(cell.key.data + cell.name.length, STAMP_BYTES);
    cell.value = (Bytes){cell.key.data + cell.key.length, cell_number_at(cells->data + 4, 4)};
    *cells = bytes_after(*cells, 8 + cell.key.length + cell.value.length);
    return cell;
}

static size_t shared_length(Bytes left, Bytes right) {
    size_t length = 0;
    while (length < left.length && length < right.length && left.data[length] == right.data[length])
        length++;
    return length;
}

static void encode_prefixed(const PlainCell *cell, const PlainCell *before, Buffer *output) {
    size_t shared = shared_length(cell->name, before->name);
    wire_write_varint(output, cell->key.length - shared);
    wire_write_varint(output, cell->value.length);
    wire_write_varint(output, shared);
    buffer_append(output, bytes_after(cell->key, shared));
    buffer_append(output, cell->value);
}

static size_t width_of(uint64_t number) {
    return number ? STAMP_BYTES - (size_t)__builtin_clzll(number) / 8 : 1;
}

// Gives the flags that tell how it was written.
static int encode_stamp(BlockEncoding encoding, const PlainCell *cell, const PlainCell *before,
                        Buffer *output) {
    if (encoding == BLOCK_FAST_DIFF) {
        size_t width = before->key.length ? width_of(cell->stamp ^ before->stamp) : STAMP_BYTES;
        wire_write_big_endian(output, cell->stamp, width);
        return (int)(STAMP_BYTES - width);
    }
    bool is_later = cell->stamp > before->stamp;
    uint64_t distance = is_later ? cell->stamp - before->stamp : before->stamp - cell->stamp;
    bool is_difference = before->key.length && width_of(distance) < width_of(cell->stamp);
    uint64_t number = is_difference ? distance : cell->stamp;
    size_t width = width_of(number);
    wire_write_big_endian(output, __builtin_bswap64(number) >> (64 - 8 * width), width);
    return (int)(width - 1) << DIFF_STAMP_WIDTH_SHIFT |
           (is_difference ? DIFF_STAMP_IS_DIFFERENCE : 0) |
           (is_difference && is_later ? DIFF_STAMP_IS_NEGATIVE : 0);
}

static int flags_of(const FlagBits *bits, const PlainCell *cell, const PlainCell *before) {
    if (!before->key.length)
        return 0;
    bool is_same_kind =
        cell->key.data[cell->key.length - 1] == before->key.data[before->key.length - 1];
    return (cell->key.length == before->key.length ? bits->same_key_length : 0) |
           (cell->value.length == before->value.length ? bits->same_value_length : 0) |
           (is_same_kind ? bits->same_kind : 0) |
           (bytes_equal(cell->value, before->value) ? bits->same_value : 0);
}

static void encode_differences(BlockEncoding encoding, const PlainCell *cell,
                               const PlainCell *before, Buffer *output) {
    const FlagBits *bits = encoding == BLOCK_DIFF ? &diff_bits : &fast_diff_bits;
    bool is_first = !before->key.length;
    if (is_first && encoding == BLOCK_DIFF)
        buffer_append(output,
                      (Bytes){cell->key.data + cell->row_end, cell->family_end - cell->row_end});
    int flags = flags_of(bits, cell, before);
    size_t shared = shared_length(cell->name, before->name);
    size_t flags_place = output->length;
    buffer_append_byte(output, 0);
    if (!(flags & bits->same_key_length))
        wire_write_varint(output, cell->key.length);
    if (!(flags & bits->same_value_length))
        wire_write_varint(output, cell->value.length);
    wire_write_varint(output, shared);
    if (shared < cell->row_end && !(is_first && encoding == BLOCK_FAST_DIFF)) {
        buffer_append(output, (Bytes){cell->key.data + shared, cell->row_end - shared});
        shared = cell->family_end;
    }
    buffer_append(output, bytes_after(cell->name, shared));
    flags |= encode_stamp(encoding, cell, before, output);
    output->data[flags_place] = (char)flags;
    if (!(flags & bits->same_kind))
        buffer_append_byte(output, cell->key.data[cell->key.length - 1]);
    if (!(flags & bits->same_value))
        buffer_append(output, cell->value);
}

static void encode_row_index(Bytes cells, Buffer *output) {
    buffer_append(output, cells);
    size_t count_place = output->length;
    wire_write_big_endian(output, 0, 4);
    Bytes row = {0};
    for (Bytes rest = cells; rest.length;) {
        size_t offset = cells.length - rest.length;
        PlainCell cell = take_cell(&rest);
        if (!bytes_equal(row, (Bytes){cell.key.data, cell.row_end}))
            wire_write_big_endian(output, offset, 4);
        row = (Bytes){cell.key.data, cell.row_end};
    }
    wire_patch_size(output, count_place, (output->length - count_place) / 4 - 1);
    wire_write_big_endian(output, cells.length, 4);
}

void block_encode(BlockEncoding encoding, Bytes cells, Buffer *encoded) {
    wire_write_big_endian(encoded, encoding, 2);
    if (encoding == BLOCK_ROW_INDEX) {
        encode_row_index(cells, encoded);
        return;
    }
    wire_write_big_endian(encoded, cells.length, 4);
    for (PlainCell before = {0}; cells.length;) {
        PlainCell cell = take_cell(&cells);
        if (encoding == BLOCK_PREFIX)
            encode_prefixed(&cell, &before, encoded);
        else
            encode_differences(encoding, &cell, &before, encoded);
        before = cell;
    }
}
