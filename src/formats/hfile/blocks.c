#include "formats/hfile/blocks.h"

#include "serde/hadoop_wire.h"

#include <isa-l/crc.h>
#include <strings.h>

enum {
    CHECKSUM_NONE,
    CHECKSUM_CRC32,
    CHECKSUM_CRC32C,
    BYTES_PER_CHECKSUM = 16 << 10,
    CHECKSUM_BYTES = 4,
};

// By their numbers in the trailer.
static const struct {
    const char *name;
    const Codec *codec;
    bool is_supported;
} compressions[] = {
    {"LZO", &lzo_codec, true},       {"GZ", &gzip_codec, true}, {"NONE", NULL, true},
    {"SNAPPY", &snappy_codec, true}, {"LZ4", &lz4_codec, true}, {"BZIP2", &bzip2_codec, true},
    {"ZSTD", &zstd_codec, true},     {"LZMA", NULL, false},     {"BROTLI", NULL, false},
};

bool hfile_compression_find(const char *name, size_t *compression) {
    for (*compression = 0; *compression < COUNT_OF(compressions); ++*compression) {
        if (strcasecmp(name, compressions[*compression].name) == 0)
            return true;
    }
    return false;
}

bool hfile_compression_is_zstd(size_t compression) {
    return compressions[compression].codec == &zstd_codec;
}

bool block_coders_open(BlockCoders *coders, size_t compression, Arena *arena, Error *error) {
    if (compression >= COUNT_OF(compressions))
        return error_set(error, "compression number %zu is not known", compression);
    if (!compressions[compression].is_supported)
        return error_set(error, "%s compression is not supported", compressions[compression].name);
    return coder_open(&coders->usual, compressions[compression].codec, arena, error) &&
           coder_open(&coders->sized_zstd,
                      hfile_compression_is_zstd(compression) ? &framed_zstd_codec : NULL, arena,
                      error);
}

size_t block_size(const char *header) {
    return BLOCK_HEADER_BYTES +
           wire_read_big_endian(&(WireReader){.bytes = {header + MAGIC_BYTES, 4}}, 4);
}

static uint32_t checksum_of(size_t kind, Bytes bytes) {
    return kind == CHECKSUM_CRC32
               ? block_checksum(bytes)
               : ~crc32_iscsi((uint8_t *)bytes.data, (int)bytes.length, UINT32_MAX);
}

static bool checksums_hold(size_t kind, size_t stride, Bytes checked, WireReader *sums) {
    while (kind != CHECKSUM_NONE && checked.length) {
        Bytes chunk = {checked.data, min_size(checked.length, stride)};
        if (kind > CHECKSUM_CRC32C || !stride ||
            wire_read_big_endian(sums, CHECKSUM_BYTES) != checksum_of(kind, chunk))
            return false;
        checked = bytes_after(checked, chunk.length);
    }
    return !sums->failed;
}

bool block_open(const BlockCoders *coders, Bytes block, Buffer *plain, Bytes *contents,
                Error *error) {
    WireReader reader = {.bytes = block};
    wire_read_bytes(&reader, MAGIC_BYTES + 4);
    size_t plain_size = wire_read_big_endian(&reader, 4);
    wire_read_bytes(&reader, 8);
    size_t checksum_kind = wire_read_big_endian(&reader, 1);
    size_t stride = wire_read_big_endian(&reader, 4);
    *contents = wire_read_bytes(&reader, wire_read_big_endian(&reader, 4) - BLOCK_HEADER_BYTES);
    if (!checksums_hold(checksum_kind, stride, (Bytes){block.data, reader.offset}, &reader))
        return error_set(error, "its checksum is wrong");
    if (coders->usual.codec) {
        bool is_sized =
            coders->sized_zstd.codec && !bytes_start_with(*contents, bytes_of("\x28\xB5\x2F\xFD"));
        plain->length = 0;
        if (plain_size && !coder_decompress(is_sized ? coders->sized_zstd : coders->usual,
                                            *contents, plain, error))
            return false;
        *contents = buffer_bytes(plain);
    }
    return contents->length == plain_size ||
           error_set(error, "it is not of the size that it claims");
}

void block_append(Coder coder, const char *magic, Bytes contents, int64_t previous_offset,
                  Buffer *file) {
    size_t start = file->length;
    buffer_append_text(file, magic);
    wire_write_big_endian(file, 0, 4);
    wire_write_big_endian(file, contents.length, 4);
    wire_write_big_endian(file, (uint64_t)previous_offset, 8);
    buffer_append_byte(file, CHECKSUM_CRC32C);
    wire_write_big_endian(file, BYTES_PER_CHECKSUM, 4);
    wire_write_big_endian(file, 0, 4);
    if (coder.codec)
        coder_compress(coder, contents, file);
    else
        buffer_append(file, contents);
    size_t checked_size = file->length - start;
    size_t sum_count = (checked_size + BYTES_PER_CHECKSUM - 1) / BYTES_PER_CHECKSUM;
    wire_patch_size(file, start + MAGIC_BYTES,
                    checked_size - BLOCK_HEADER_BYTES + sum_count * CHECKSUM_BYTES);
    wire_patch_size(file, start + BLOCK_HEADER_BYTES - 4, checked_size);
    for (size_t done = 0; done < checked_size; done += BYTES_PER_CHECKSUM) {
        Bytes chunk = {file->data + start + done,
                       min_size(checked_size - done, BYTES_PER_CHECKSUM)};
        wire_write_big_endian(file, checksum_of(CHECKSUM_CRC32C, chunk), CHECKSUM_BYTES);
    }
}
