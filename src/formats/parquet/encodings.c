#include "formats/parquet/encodings.h"

#include "base/vectorised.h"
#include "formats/columnar/bit_packing.h"
#include "formats/columnar/group_reader.h"

uint32_t *parquet_allocate_runs(Arena *arena, size_t count) {
    return arena_allocate(arena, (count + 16) * sizeof(uint32_t));
}

static void start_run(RunReader *runs) {
    WireReader *wire = &runs->wire;
    uint64_t head = (uint32_t)wire_read_varint(wire);
    runs->used = 0;
    runs->length = head & 1 ? head / 2 * 8 : head / 2;
    runs->packed = (Bytes){0};
    // Some writers leave out the end of the last group.
    if (head & 1)
        runs->packed =
            wire_read_bytes(wire, min_size(head / 2 * runs->width, wire_remaining(wire)));
    else
        runs->value = (uint32_t)wire_read_little_endian(wire, (runs->width + 7) / 8);
}

static void take_from_run(RunReader *runs, uint32_t *values, size_t count) {
    size_t passed = runs->used % 8; // of a group of eight, which starts at a whole byte
    if (!runs->packed.data) {
        for (size_t i = 0, value = runs->value; i < count; i++)
            values[i] = (uint32_t)value;
    } else if (((runs->used + count) * runs->width + 7) / 8 > runs->packed.length) {
        runs->wire.failed = true;
    } else {
        unpack_low_bits_first(runs->packed.data + runs->used / 8 * runs->width, runs->width, values,
                              passed + count);
        if (passed)
            memmove(values, values + passed, count * sizeof *values);
    }
    runs->used += count;
}

VECTORISED uint32_t parquet_read_runs(RunReader *runs, uint32_t *values, size_t count) {
    runs->wire.failed |= runs->width > 32;
    for (size_t done = 0; done < count && !runs->wire.failed;) {
        size_t length = min_size(runs->length - runs->used, count - done);
        if (length)
            take_from_run(runs, values + done, length);
        else
            start_run(runs);
        done += length;
    }
    uint32_t greatest = 0;
    for (size_t i = 0, total = runs->wire.failed ? 0 : count; i < total; i++)
        greatest = values[i] > greatest ? values[i] : greatest;
    return greatest;
}

void parquet_write_runs(Buffer *buffer, size_t width, const uint32_t *values, size_t count) {
    enum {
        STRETCH = 504 // the most that one byte can count
    };
    for (size_t length; count; values += length, count -= length) {
        length = 1;
        while (length < count && values[length] == values[0])
            length++;
        if (length >= min_size(count, 64)) {
            wire_write_varint(buffer, length << 1);
            wire_write_little_endian(buffer, values[0], (width + 7) / 8);
            continue;
        }
        length = min_size(count, STRETCH);
        wire_write_varint(buffer, (length + 7) / 8 << 1 | 1);
        pack_low_bits_first(buffer, width, values, length);
    }
}

static char *allocate_padded(Arena *arena, size_t size) {
    return arena_allocate(arena, size + RECORDS_PADDING);
}

static const char *read_booleans(WireReader *reader, ParquetEncoding encoding, size_t count,
                                 Arena *arena) {
    uint32_t *bits = parquet_allocate_runs(arena, count);
    if (encoding == PARQUET_RUNS) {
        wire_read_bytes(reader, 4);
        RunReader runs = {*reader, .width = 1};
        parquet_read_runs(&runs, bits, count);
        *reader = runs.wire;
    } else {
        Bytes bytes = wire_read_bytes(reader, (count + 7) / 8);
        unpack_low_bits_first(bytes.data, 1, bits, reader->failed ? 0 : count);
    }
    char *values = allocate_padded(arena, count);
    for (size_t i = 0; !reader->failed && i < count; i++)
        values[i] = (char)(bits[i] & 1);
    return values;
}

static const char *read_plain_strings(WireReader *reader, size_t count, Arena *arena) {
    const char *next = reader->bytes.data + reader->offset;
    const char *end = next + wire_remaining(reader);
    reader->failed |= count > wire_remaining(reader) / sizeof(uint32_t);
    StringView *views = arena_allocate(arena, reader->failed ? 0 : count * sizeof *views);
    for (size_t i = 0, total = reader->failed ? 0 : count; i < total; i++) {
        uint32_t length;
        memcpy(&length, next, sizeof length);
        if (length + sizeof length > (size_t)(end - next)) {
            reader->failed = true;
            break;
        }
        views[i] = string_view_of_padded(next + sizeof length, length);
        next += sizeof length + length;
    }
    reader->offset = (size_t)(next - reader->bytes.data);
    return (const char *)views;
}

static uint64_t wide_bits_at(const char *bytes, size_t width, size_t index) {
    UInt128 bits;
    memcpy(&bits, bytes + index * width / 8, sizeof bits);
    return (uint64_t)(bits >> index * width % 8) & (width ? UINT64_MAX >> (64 - width) : 0);
}

// Blocks have a least step, and are made of parts that each have their own width.
static uint64_t *read_deltas(WireReader *reader, size_t count, Arena *arena) {
    size_t block_length = (uint32_t)wire_read_varint(reader);
    size_t part_count = (uint32_t)wire_read_varint(reader);
    size_t part_length = part_count ? block_length / part_count : 0;
    reader->failed |= wire_read_varint(reader) != count || !part_length || part_length % 8;
    uint64_t *values = (uint64_t *)allocate_padded(arena, (count + 1) * sizeof *values);
    uint64_t value = values[0] = (uint64_t)zigzag_decode(wire_read_varint(reader));
    for (size_t done = 1; done < count && !reader->failed;) {
        uint64_t least = (uint64_t)zigzag_decode(wire_read_varint(reader));
        Bytes widths = wire_read_bytes(reader, part_count);
        for (size_t part = 0; part < widths.length && done < count; part++) {
            size_t width = (uint8_t)widths.data[part];
            Bytes bytes = wire_read_bytes(reader, part_length * width / 8);
            reader->failed |= width > 64;
            for (size_t i = 0, length = reader->failed ? 0 : min_size(part_length, count - done);
                 i < length; i++)
                values[done++] = value += least + wide_bits_at(bytes.data, width, i);
        }
    }
    return values;
}

static const char *read_delta_integers(WireReader *reader, size_t width, size_t count,
                                       Arena *arena) {
    uint64_t *values = read_deltas(reader, count, arena);
    if (width == sizeof *values)
        return (const char *)values;
    uint32_t *narrow = (uint32_t *)allocate_padded(arena, count * sizeof *narrow);
    for (size_t i = 0; !reader->failed && i < count; i++)
        narrow[i] = (uint32_t)values[i];
    return (const char *)narrow;
}

static StringView *read_delta_lengths(WireReader *reader, size_t count, Arena *arena) {
    const uint64_t *lengths = read_deltas(reader, count, arena);
    StringView *views = arena_allocate(arena, reader->failed ? 0 : count * sizeof *views);
    for (size_t i = 0; !reader->failed && i < count; i++) {
        Bytes bytes = wire_read_bytes(reader, (uint32_t)lengths[i]);
        views[i] =
            reader->failed ? (StringView){0} : string_view_of_padded(bytes.data, bytes.length);
    }
    return views;
}

// Each string starts with some of the one before. Gives them one after another.
static const char *read_delta_prefixes(WireReader *reader, size_t count, Arena *arena,
                                       StringView **strings, size_t *size) {
    const uint64_t *shared = read_deltas(reader, count, arena);
    StringView *views = *strings = read_delta_lengths(reader, count, arena);
    *size = 0;
    for (size_t i = 0, length = 0; !reader->failed && i < count; i++) {
        reader->failed = (uint32_t)shared[i] > length;
        length = (size_t)(uint32_t)shared[i] + views[i].length;
        *size += length;
        reader->failed |= *size > BLOCK_MAX_BYTES;
    }
    char *text = allocate_padded(arena, reader->failed ? 0 : *size);
    Bytes last = {text, 0};
    for (size_t i = 0; !reader->failed && i < count; i++) {
        char *start = (char *)last.data + last.length;
        Bytes rest = string_view_bytes(&views[i]);
        last = bytes_between(
            start, mempcpy(mempcpy(start, last.data, (uint32_t)shared[i]), rest.data, rest.length));
        views[i] = string_view_of(last);
    }
    return text;
}

static const char *read_prefixed(WireReader *reader, ParquetPhysical physical, size_t width,
                                 size_t count, Arena *arena) {
    StringView *views;
    size_t size;
    const char *text = read_delta_prefixes(reader, count, arena, &views, &size);
    reader->failed |= physical != PARQUET_BYTES && size != count * width;
    return physical == PARQUET_BYTES ? (const char *)views : text;
}

// The first bytes of all the values come first, then their second bytes, and so on.
static const char *read_split_bytes(WireReader *reader, size_t width, size_t count, Arena *arena) {
    Bytes bytes = wire_read_bytes(reader, count * width);
    char *values = allocate_padded(arena, bytes.length);
    for (size_t byte = 0; bytes.length && byte < width; byte++) {
        for (size_t i = 0; i < count; i++)
            values[i * width + byte] = bytes.data[byte * count + i];
    }
    return values;
}

const char *parquet_read_values(WireReader *reader, ParquetEncoding encoding,
                                ParquetPhysical physical, size_t width, size_t count,
                                Arena *arena) {
    bool is_string = physical == PARQUET_BYTES;
    if (!count)
        return allocate_padded(arena, 0);
    if (physical == PARQUET_BOOLEAN && (encoding == PARQUET_PLAIN || encoding == PARQUET_RUNS))
        return read_booleans(reader, encoding, count, arena);
    if (encoding == PARQUET_PLAIN)
        return is_string ? read_plain_strings(reader, count, arena)
                         : wire_read_bytes(reader, count * width).data;
    if (encoding == PARQUET_DELTAS && (physical == PARQUET_INT32 || physical == PARQUET_INT64))
        return read_delta_integers(reader, width, count, arena);
    if (encoding == PARQUET_DELTA_LENGTHS && is_string)
        return (const char *)read_delta_lengths(reader, count, arena);
    if (encoding == PARQUET_DELTA_PREFIXES && physical >= PARQUET_BYTES)
        return read_prefixed(reader, physical, width, count, arena);
    if (encoding == PARQUET_SPLIT_BYTES && !is_string && physical != PARQUET_BOOLEAN)
        return read_split_bytes(reader, width, count, arena);
    reader->failed = true;
    return NULL;
}
