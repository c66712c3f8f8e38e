#include "formats/orc/stream.h"

#include "base/vectorised.h"
#include "formats/columnar/bit_packing.h"

enum {
    // With its header and patches.
    LONGEST_RUN_BYTES = LONGEST_RUN * 8 + 32 * 8 + 32,
    LONGEST_WIDE_INTEGER_BYTES = 19,
    SHORTEST_REPEAT = 3,
};

OrcStream *orc_stream_create(Arena *arena, const OrcChunks *chunks) {
    OrcStream *stream = ARENA_NEW(arena, OrcStream);
    stream->chunks = chunks;
    stream->plain = buffer_create(arena);
    return stream;
}

static bool take_stored(OrcStream *stream, size_t length, Bytes *bytes) {
    const OrcChunks *chunks = stream->chunks;
    if (!file_range_read(&stream->stored, chunks->window, stream->stored_used, length, bytes,
                         chunks->read_failure))
        return false;
    stream->stored_used += bytes->length;
    return bytes->length == length;
}

static bool add_chunk(OrcStream *stream) {
    Bytes chunk;
    if (stream->plain->length > BLOCK_MAX_BYTES || !take_stored(stream, CHUNK_HEAD_BYTES, &chunk))
        return false;
    size_t head = wire_read_little_endian(&(WireReader){.bytes = chunk}, CHUNK_HEAD_BYTES);
    if (!take_stored(stream, head >> 1, &chunk))
        return false;
    if (head & 1) {
        buffer_append(stream->plain, chunk);
        return true;
    }
    Error ignored;
    size_t room = stream->chunks->block_bytes;
    size_t length;
    if (!block_decompress(stream->chunks->compressor, chunk,
                          buffer_reserve(stream->plain, room + RECORDS_PADDING), room, &length,
                          &ignored))
        return false;
    stream->plain->length += length;
    return true;
}

static void refill(OrcStream *stream, size_t length) {
    Buffer *plain = stream->plain;
    plain->length = wire_remaining(&stream->wire);
    if (plain->length)
        memmove(plain->data, plain->data + stream->wire.offset, plain->length);
    bool is_whole = !stream->wire.failed;
    while (is_whole && plain->length < length && stream->stored_used < stream->stored.length)
        is_whole = add_chunk(stream);
    buffer_reserve(plain, RECORDS_PADDING);
    stream->wire = (WireReader){.bytes = buffer_bytes(plain), .failed = !is_whole};
}

// Has `length` bytes in the wire, or all that are left.
static inline WireReader *fill(OrcStream *stream, size_t length) {
    if (wire_remaining(&stream->wire) < length && stream->stored_used < stream->stored.length)
        refill(stream, length);
    return &stream->wire;
}

void orc_stream_seek(OrcStream *stream, uint64_t chunk, uint64_t offset) {
    static const char nothing[RECORDS_PADDING];
    bool is_plain = !stream->chunks->compressor;
    stream->stored_used = is_plain ? stream->stored.length : min_size(chunk, stream->stored.length);
    stream->wire = (WireReader){.bytes = is_plain && stream->stored.data
                                             ? (Bytes){stream->stored.data, stream->stored.length}
                                             : (Bytes){nothing, 0}};
    stream->run_length = stream->run_used = stream->bit_count = stream->bits = 0;
    orc_stream_bytes(stream, offset);
}

Bytes orc_stream_bytes(OrcStream *stream, size_t length) {
    return wire_read_bytes(fill(stream, length), length);
}

Bytes orc_stream_rest(OrcStream *stream) {
    return orc_stream_bytes(stream, wire_remaining(fill(stream, SIZE_MAX)));
}

// Runs. Each function decodes one into `run`, and gives its length.

static uint64_t read_varint(WireReader *wire, bool is_signed) {
    uint64_t value = wire_read_varint(wire);
    return is_signed ? (uint64_t)zigzag_decode(value) : value;
}

static size_t fill_steps(uint64_t *run, size_t length, uint64_t first, uint64_t step) {
    for (size_t i = 0; i < length; i++, first += step)
        run[i] = first;
    return length;
}

static size_t read_first_version_run(WireReader *wire, bool is_signed, uint64_t *run) {
    size_t head = wire_read_big_endian(wire, 1);
    if (head < 0x80) {
        uint64_t step = (wire_read_big_endian(wire, 1) ^ 0x80) - 0x80;
        return fill_steps(run, head + SHORTEST_REPEAT, read_varint(wire, is_signed), step);
    }
    for (size_t i = 0; i < 0x100 - head; i++)
        run[i] = read_varint(wire, is_signed);
    return 0x100 - head;
}

static void unpack(WireReader *wire, size_t width, uint64_t *values, size_t count) {
    Bytes bytes = wire_read_bytes(wire, (count * width + 7) / 8);
    if (!wire->failed)
        unpack_high_bits_first(bytes.data, width, values, count);
}

static void apply_patches(WireReader *wire, size_t head, size_t width, uint64_t *run,
                          size_t length) {
    uint64_t patches[32 + 8];
    size_t patch_width = orc_bit_widths[head >> 8 & 31];
    size_t entry_width = patch_width + (head >> 5 & 7) + 1;
    size_t count = head & 31;
    if (patch_width >= 64 || entry_width > 64 || width >= 64) {
        wire->failed = true;
        return;
    }
    unpack(wire, orc_bit_widths[orc_width_code(entry_width)], patches, count);
    for (size_t i = 0, place = 0; i < count && !wire->failed; i++) {
        place += patches[i] >> patch_width;
        wire->failed |= place >= length;
        if (place < length)
            run[place] |= (patches[i] & ~(UINT64_MAX << patch_width)) << width;
    }
}

static void read_patched(WireReader *wire, size_t width, uint64_t *run, size_t length) {
    size_t head = wire_read_big_endian(wire, 2);
    size_t base_bytes = (head >> 13) + 1;
    uint64_t sign = UINT64_C(1) << (8 * base_bytes - 1);
    uint64_t base = wire_read_big_endian(wire, base_bytes);
    if (base & sign)
        base = -(base ^ sign);
    unpack(wire, width, run, length);
    apply_patches(wire, head, width, run, length);
    for (size_t i = 0; i < length; i++)
        run[i] += base;
}

static void read_deltas(WireReader *wire, bool is_signed, size_t width, uint64_t *run,
                        size_t length) {
    uint64_t value = read_varint(wire, is_signed);
    uint64_t step = read_varint(wire, true);
    fill_steps(run, width && length > 2 ? 2 : length, value, step);
    if (!width || length <= 2)
        return;
    unpack(wire, width, run + 2, length - 2);
    value += step;
    uint64_t sign = step >> 63 ? UINT64_MAX : 1;
    for (size_t i = 2; i < length; i++)
        run[i] = value += run[i] * sign;
}

VECTORISED static size_t read_second_version_run(WireReader *wire, bool is_signed, uint64_t *run) {
    enum {
        SHORT_REPEAT,
        DIRECT,
        PATCHED_BASE
    };
    size_t head = wire_read_big_endian(wire, 1);
    if (head >> 6 == SHORT_REPEAT) {
        uint64_t value = wire_read_big_endian(wire, (head >> 3 & 7) + 1);
        fill_steps(run, 7 + SHORTEST_REPEAT, is_signed ? (uint64_t)zigzag_decode(value) : value, 0);
        return (head & 7) + SHORTEST_REPEAT;
    }
    size_t code = head >> 1 & 31;
    size_t length = ((head & 1) << 8 | wire_read_big_endian(wire, 1)) + 1;
    if (head >> 6 == DIRECT) {
        unpack(wire, orc_bit_widths[code], run, length);
        for (size_t i = 0; is_signed && i < length; i++)
            run[i] = (uint64_t)zigzag_decode(run[i]);
    } else if (head >> 6 == PATCHED_BASE) {
        read_patched(wire, orc_bit_widths[code], run, length);
    } else {
        read_deltas(wire, is_signed, code ? orc_bit_widths[code] : 0, run, length);
    }
    return length;
}

// Returns how many it took of what is left of the run.
static size_t take_from_run(OrcStream *stream, void *values, size_t width, size_t count) {
    count = min_size(count, stream->run_length - stream->run_used);
    memcpy(values, (char *)stream->run + stream->run_used * width, count * width);
    stream->run_used += count;
    return count;
}

void orc_stream_integers(OrcStream *stream, bool is_signed, int64_t *values, size_t count) {
    size_t done = take_from_run(stream, values, sizeof *values, count);
    while (done < count && !stream->wire.failed) {
        bool has_room = count - done >= COUNT_OF(stream->run);
        uint64_t *run = (uint64_t *)(has_room ? values + done : stream->run);
        WireReader *wire = fill(stream, LONGEST_RUN_BYTES);
        size_t length = stream->is_version_2 ? read_second_version_run(wire, is_signed, run)
                                             : read_first_version_run(wire, is_signed, run);
        stream->run_length = has_room ? 0 : length;
        stream->run_used = 0;
        done +=
            has_room ? length : take_from_run(stream, values + done, sizeof *values, count - done);
    }
    if (stream->wire.failed)
        memset(values, 0, count * sizeof *values);
}

void orc_stream_small_integers(OrcStream *stream, uint8_t *values, size_t count) {
    size_t done = take_from_run(stream, values, 1, count);
    while (done < count && !stream->wire.failed) {
        WireReader *wire = fill(stream, 0x100);
        size_t head = wire_read_big_endian(wire, 1);
        stream->run_used = 0;
        stream->run_length = head < 0x80 ? head + SHORTEST_REPEAT : 0x100 - head;
        Bytes bytes = wire_read_bytes(wire, head < 0x80 ? 1 : stream->run_length);
        if (head < 0x80)
            memset(stream->run, bytes.data[0], stream->run_length);
        else
            memcpy(stream->run, bytes.data, bytes.length);
        done += take_from_run(stream, values + done, 1, count - done);
    }
    memset(values + done, 0, count - done);
}

// A word at a time: the bits are gathered highest first, and then turned around.
void orc_stream_bits(OrcStream *stream, uint64_t *words, size_t count) {
    for (size_t first = 0; first < count; first += 64) {
        size_t wanted = min_size(64, count - first);
        size_t byte_count = (wanted - min_size(wanted, stream->bit_count) + 7) / 8;
        uint64_t fresh = 0;
        orc_stream_small_integers(stream, (uint8_t *)&fresh, byte_count);
        UInt128 queue = (UInt128)stream->bits << 120 | (UInt128)__builtin_bswap64(fresh)
                                                           << (64 - stream->bit_count);
        words[first / 64] = reverse_bits((uint64_t)(queue >> 64)) & UINT64_MAX >> (64 - wanted);
        stream->bits = (uint8_t)(queue << wanted >> 120);
        stream->bit_count += 8 * byte_count - wanted;
    }
}

static Int128 read_wide_integer(WireReader *wire) {
    UInt128 value = 0;
    for (unsigned shift = 0; shift < 7 * LONGEST_WIDE_INTEGER_BYTES; shift += 7) {
        uint64_t byte = wire_read_big_endian(wire, 1);
        value |= (UInt128)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return (Int128)(value >> 1 ^ -(value & 1));
    }
    wire->failed = true;
    return 0;
}

void orc_stream_wide_integers(OrcStream *stream, Int128 *values, size_t count) {
    const uint64_t tops = UINT64_C(0x8080808080808080);
    WireReader wire = *fill(stream, count * LONGEST_WIDE_INTEGER_BYTES);
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, wire.bytes.data + wire.offset, sizeof word);
        uint64_t ends = ~word & tops;
        if (!ends || wire.bytes.length - wire.offset < sizeof word) {
            stream->wire = wire;
            values[i] = read_wide_integer(&stream->wire);
            wire = stream->wire;
            continue;
        }
        // Up to eight groups of seven bits, joined without a branch on how many there are.
        wire.offset += (size_t)__builtin_ctzll(ends) / 8 + 1;
        word &= (ends ^ (ends - 1)) & ~tops;
        word = (word & UINT64_C(0x007F007F007F007F)) | (word & UINT64_C(0x7F007F007F007F00)) >> 1;
        word = (word & UINT64_C(0x00003FFF00003FFF)) | (word & UINT64_C(0x3FFF00003FFF0000)) >> 2;
        values[i] = zigzag_decode((word & 0x0FFFFFFF) | word >> 32 << 28);
    }
    stream->wire = wire;
}
