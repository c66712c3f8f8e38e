// Streams that are made of blocks with their sizes in front: Hadoop's framing of Snappy, LZ4 and
// LZO, and lzop's.
#include "base/wire.h"
#include "codec/codec.h"

#include <isa-l/igzip_lib.h>

enum {
    // Hadoop's readers have a fixed buffer for a block, and in old versions it is 64 KiB.
    WRITTEN_BLOCK_BYTES = 52 << 10,
    LARGEST_BLOCK_BYTES = 64 << 20,
    GREATEST_RATIO = 256,
};

typedef enum LzopFlag {
    LZOP_ADLER_OF_CONTENTS = 0x1,
    LZOP_ADLER_OF_BLOCK = 0x2,
    LZOP_EXTRA_FIELD = 0x40,
    LZOP_CRC_OF_CONTENTS = 0x100,
    LZOP_CRC_OF_BLOCK = 0x200,
    LZOP_FILTER = 0x800,
} LzopFlag;

#define LZOP_SIGNATURE "\x89LZO\0\r\n\x1A\n"
// Versions, LZO1X-1, a flag for Adler checksums, mode 0644, no time, no name, and its checksum.
#define LZOP_HEADER \
    LZOP_SIGNATURE  \
    "\x10\x10\x20\x60\x09\x40\x01\x05\0\0\0\x01\0\0\x81\xA4\0\0\0\0\0\0\0\0\0\x20\x74\x02\x16"

typedef struct Framed {
    // Reads a header or a block, unless the reader runs out first.
    bool (*read_unit)(struct Framed *framed, WireReader *reader, Error *error);
    Compressor *compressor;
    size_t greatest_ratio;
    Buffer *pending; // input, of which `used` bytes have been read
    size_t used;
    Buffer *ready; // output, of which `given` bytes have gone
    size_t given;
    // Hadoop: what the blocks still to come of this group hold. lzop: not zero within a file.
    size_t owed;
    uint32_t lzop_flags;
} Framed;

static bool check_size(size_t size, Error *error) {
    if (size <= LARGEST_BLOCK_BYTES)
        return true;
    error_set(error, "a block claims %zu bytes, so the data is corrupt or not in Hadoop's framing",
              size);
    return error_hint(
        error, "Hadoop does not read what the lz4 and snzip commands write; use gzip or zstd.");
}

static bool read_hadoop_unit(Framed *framed, WireReader *reader, Error *error) {
    size_t size = wire_read_big_endian(reader, 4);
    if (!framed->owed) {
        framed->owed = size;
        return true;
    }
    Bytes block = wire_read_bytes(reader, size);
    if (!check_size(size, error))
        return false;
    if (reader->failed)
        return true;
    size_t capacity =
        min_size(framed->owed, min_size(size * framed->greatest_ratio, LARGEST_BLOCK_BYTES));
    if (!block_decompress(framed->compressor, block, buffer_reserve(framed->ready, capacity),
                          capacity, &framed->ready->length, error))
        return false;
    framed->owed -= framed->ready->length;
    return true;
}

static bool read_lzop_header(Framed *framed, WireReader *reader, Error *error) {
    Bytes signature = {LZOP_SIGNATURE, sizeof LZOP_SIGNATURE - 1};
    if (!bytes_equal(wire_read_bytes(reader, signature.length), signature))
        return reader->failed ||
               error_set(error, "a header is not of the kind that the file's suffix names");
    bool is_recent = wire_read_big_endian(reader, 2) >= 0x0940;
    wire_read_bytes(reader, is_recent ? 6 : 3); // more versions, the method and its level
    framed->lzop_flags = (uint32_t)wire_read_big_endian(reader, 4);
    wire_read_bytes(reader, is_recent ? 12 : 8);                  // the mode and time
    wire_read_bytes(reader, wire_read_big_endian(reader, 1) + 4); // the name and a checksum
    framed->owed = !reader->failed;
    return !(framed->lzop_flags & (LZOP_FILTER | LZOP_EXTRA_FIELD)) ||
           error_set(error, "lzop's filters and extra fields are not supported");
}

static uint32_t adler_of(Bytes bytes) {
    return isal_adler32(1, (const uint8_t *)bytes.data, bytes.length);
}

static bool read_lzop_unit(Framed *framed, WireReader *reader, Error *error) {
    if (!framed->owed)
        return read_lzop_header(framed, reader, error);
    size_t size = wire_read_big_endian(reader, 4);
    if (!size) {
        framed->owed = reader->failed;
        return true;
    }
    uint32_t flags = framed->lzop_flags;
    size_t stored_size = wire_read_big_endian(reader, 4);
    uint64_t adler = wire_read_big_endian(reader, flags & LZOP_ADLER_OF_CONTENTS ? 4 : 0);
    uint64_t crc = wire_read_big_endian(reader, flags & LZOP_CRC_OF_CONTENTS ? 4 : 0);
    if (stored_size < size)
        wire_read_bytes(reader, (flags & LZOP_ADLER_OF_BLOCK ? 4 : 0) +
                                    (flags & LZOP_CRC_OF_BLOCK ? 4 : 0));
    Bytes block = wire_read_bytes(reader, stored_size);
    if (size > LARGEST_BLOCK_BYTES || stored_size > size)
        return error_set(error, "the size of a block is corrupt");
    if (reader->failed)
        return true;
    if (stored_size == size)
        buffer_append(framed->ready, block);
    else if (!block_decompress_exactly(framed->compressor, block, size, framed->ready, error))
        return false;
    Bytes contents = buffer_bytes(framed->ready);
    return ((!(flags & LZOP_ADLER_OF_CONTENTS) || adler == adler_of(contents)) &&
            (!(flags & LZOP_CRC_OF_CONTENTS) || crc == block_checksum(contents))) ||
           error_set(error, "its checksum is wrong");
}

static void *open_framed(const Codec *codec, Arena *arena, Error *error) {
    Framed *framed = ARENA_MAKE(
        arena, Framed, .read_unit = codec == &lzop_codec ? read_lzop_unit : read_hadoop_unit,
        .compressor = compressor_create(codec->compression, arena, error),
        .greatest_ratio =
            codec->compression == COMPRESSION_ZSTD ? LARGEST_BLOCK_BYTES : GREATEST_RATIO,
        .pending = buffer_create(arena), .ready = buffer_create(arena));
    return framed->compressor ? framed : NULL;
}

static void take_input(Framed *framed, Bytes *input) {
    Buffer *pending = framed->pending;
    if (framed->used) {
        pending->length -= framed->used;
        memmove(pending->data, pending->data + framed->used, pending->length);
        framed->used = 0;
    }
    buffer_append(pending, *input);
    *input = bytes_after(*input, input->length);
}

static bool decompress(void *opaque, Bytes *input, char *output, size_t capacity, size_t *length,
                       Error *error) {
    Framed *framed = opaque;
    *length = 0;
    while (framed->given == framed->ready->length) {
        framed->given = framed->ready->length = 0;
        WireReader reader = {.bytes = buffer_bytes(framed->pending), .offset = framed->used};
        if (!framed->read_unit(framed, &reader, error))
            return false;
        if (!reader.failed)
            framed->used = reader.offset;
        else if (input->length)
            take_input(framed, input);
        else
            return true;
    }
    *length = min_size(capacity, framed->ready->length - framed->given);
    memcpy(output, framed->ready->data + framed->given, *length);
    framed->given += *length;
    return true;
}

static bool is_complete(const void *opaque) {
    const Framed *framed = opaque;
    return !framed->owed && framed->used == framed->pending->length &&
           framed->given == framed->ready->length;
}

static void compress(void *opaque, Bytes input, Buffer *output) {
    Framed *framed = opaque;
    bool is_lzop = framed->read_unit == read_lzop_unit;
    if (!input.length && !is_lzop)
        wire_write_big_endian(output, 0, 4);
    while (input.length) {
        Bytes contents = {input.data, min_size(input.length, WRITTEN_BLOCK_BYTES)};
        input = bytes_after(input, contents.length);
        framed->ready->length = 0;
        block_compress(framed->compressor, contents, framed->ready);
        Bytes block = is_lzop && framed->ready->length >= contents.length
                          ? contents
                          : buffer_bytes(framed->ready);
        wire_write_big_endian(output, contents.length, 4);
        wire_write_big_endian(output, block.length, 4);
        if (is_lzop)
            wire_write_big_endian(output, adler_of(contents), 4);
        buffer_append(output, block);
    }
}

#define FRAMED_METHODS \
    .open = open_framed, .decompress = decompress, .is_complete = is_complete, .compress = compress

const Codec snappy_codec = {"Snappy", ".snappy", "org.apache.hadoop.io.compress.SnappyCodec",
                            COMPRESSION_SNAPPY, FRAMED_METHODS};
const Codec lz4_codec = {"LZ4", ".lz4", "org.apache.hadoop.io.compress.Lz4Codec", COMPRESSION_LZ4,
                         FRAMED_METHODS};
const Codec lzo_codec = {"LZO", ".lzo_deflate", "com.hadoop.compression.lzo.LzoCodec",
                         COMPRESSION_LZO, FRAMED_METHODS};
const Codec framed_zstd_codec = {"Zstandard", "",
                                 "org.apache.hadoop.hbase.io.compress.zstd.ZstdCodec",
                                 COMPRESSION_ZSTD, FRAMED_METHODS};
const Codec lzop_codec = {"lzop",
                          ".lzo",
                          "com.hadoop.compression.lzo.LzopCodec",
                          COMPRESSION_LZO,
                          FRAMED_METHODS,
                          .header = {LZOP_HEADER, sizeof LZOP_HEADER - 1},
                          .trailer = {"\0\0\0\0", 4}};
