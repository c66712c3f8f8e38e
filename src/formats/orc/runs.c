#include "formats/orc/runs.h"

#include "formats/columnar/bit_packing.h"
#include "formats/orc/orc.h"

enum {
    DIRECT_RUN = 1,
    DELTA_RUN = 3,
    SHORTEST_REPEAT = 3,
    LONGEST_REPEAT = 130,
    LONGEST_LITERAL = 128,
};

static void write_head(Buffer *buffer, size_t kind, size_t width_code, size_t count) {
    wire_write_big_endian(buffer, kind << 14 | width_code << 9 | (count - 1), 2);
}

// Values that only rise or only fall are written as their steps, if those are narrower.
static bool write_deltas(Buffer *buffer, bool is_signed, const int64_t *values, size_t count,
                         size_t direct_bits) {
    if (count < SHORTEST_REPEAT || direct_bits > 62)
        return false;
    uint64_t steps[LONGEST_RUN];
    int64_t first_step = values[1] - values[0];
    int64_t sign = first_step < 0 ? -1 : 1;
    uint64_t bits = 0;
    uint64_t differences = 0;
    for (size_t i = 2; i < count && !(bits >> 63); i++) {
        steps[i] = (uint64_t)((values[i] - values[i - 1]) * sign);
        bits |= steps[i];
        differences |= steps[i] ^ (uint64_t)(first_step * sign);
    }
    if (differences && bits_needed(bits) >= direct_bits)
        return false;
    size_t code = differences ? max_size(orc_width_code(bits_needed(bits)), 1) : 0;
    write_head(buffer, DELTA_RUN, code, count);
    wire_write_varint(buffer, is_signed ? zigzag_encode(values[0]) : (uint64_t)values[0]);
    wire_write_varint(buffer, zigzag_encode(first_step));
    if (code)
        pack_high_bits_first(buffer, orc_bit_widths[code], steps + 2, count - 2);
    return true;
}

static void write_run(Buffer *buffer, bool is_signed, const int64_t *values, size_t count) {
    uint64_t encoded[LONGEST_RUN];
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        encoded[i] = is_signed ? zigzag_encode(values[i]) : (uint64_t)values[i];
        bits |= encoded[i];
    }
    if (write_deltas(buffer, is_signed, values, count, bits_needed(bits)))
        return;
    size_t code = orc_width_code(bits_needed(bits));
    write_head(buffer, DIRECT_RUN, code, count);
    pack_high_bits_first(buffer, orc_bit_widths[code], encoded, count);
}

void orc_write_integers(Buffer *buffer, bool is_signed, const int64_t *values, size_t count) {
    for (size_t first = 0; first < count; first += LONGEST_RUN)
        write_run(buffer, is_signed, values + first, min_size(LONGEST_RUN, count - first));
}

static size_t count_repeats(const uint8_t *values, size_t count, size_t most) {
    size_t length = 1;
    while (length < min_size(count, most) && values[length] == values[0])
        length++;
    return length;
}

void orc_write_small_integers(Buffer *buffer, const uint8_t *values, size_t count) {
    for (size_t length; count; values += length, count -= length) {
        length = count_repeats(values, count, LONGEST_REPEAT);
        if (length >= SHORTEST_REPEAT) {
            wire_write_big_endian(buffer, (length - SHORTEST_REPEAT) << 8 | values[0], 2);
            continue;
        }
        while (length < min_size(count, LONGEST_LITERAL) &&
               count_repeats(values + length, count - length, SHORTEST_REPEAT) < SHORTEST_REPEAT)
            length++;
        buffer_append_byte(buffer, (char)-length);
        buffer_append(buffer, (Bytes){(const char *)values, length});
    }
}

void orc_write_flags(Buffer *buffer, uint8_t *flags, size_t count) {
    for (size_t first = 0; first < count; first += 8) {
        uint64_t eight = 0;
        memcpy(&eight, flags + first, min_size(8, count - first));
        // The multiplication moves the low bit of each byte into the top byte, the first highest.
        flags[first / 8] = (uint8_t)(eight * UINT64_C(0x8040201008040201) >> 56);
    }
    orc_write_small_integers(buffer, flags, (count + 7) / 8);
}

void orc_write_wide_integer(Buffer *buffer, Int128 value) {
    UInt128 rest = (UInt128)value << 1 ^ (UInt128)(value >> 127);
    char *next = buffer_reserve(buffer, 20);
    for (; rest >= 0x80; rest >>= 7)
        *next++ = (char)(rest | 0x80);
    *next++ = (char)rest;
    buffer->length = (size_t)(next - buffer->data);
}
