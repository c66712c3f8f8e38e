// The kernels that parse a field in each 64-bit lane of a vector. The file that includes this one
// defines KERNEL, LANE_COUNT, the vector types Lanes, LaneBytes, LaneReals and LaneDays, and:
//   load_words(data, offsets)  the eight bytes at offsets[0], offsets[2] and so on
//   shift_left(lanes, counts)  zero where the count is 64 or more
//   multiply_low(left, right)  the product of the low 32 bits of each
//   join_pairs(digits)         each two digit bytes as a 16-bit number; the first is the tens
//   join_digits(digits)        all eight as one number
//   sum_bytes(lanes)
//   store_pairs(pairs, one, other)  the lanes of both, in turns
//   look_up(table, indexes)    in a table of 16, by the low four bits
//   nonzero_lanes(lanes)       a bit for each lane that is not zero
// A comparison gives a lane of all ones or all zeros.
#pragma once

#include "types/calendar.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))
#define INLINE_KERNEL static inline __attribute__((always_inline)) KERNEL

static const uint64_t powers_of_ten[16] = {1,
                                           10,
                                           100,
                                           1000,
                                           10000,
                                           100000,
                                           1000000,
                                           10000000,
                                           100000000,
                                           1000000000,
                                           10000000000,
                                           100000000000,
                                           1000000000000,
                                           10000000000000,
                                           100000000000000,
                                           1000000000000000};

INLINE_KERNEL Lanes each_lane(uint64_t value) {
    return (Lanes){0} + value;
}

INLINE_KERNEL Lanes choose(Lanes condition, Lanes chosen, Lanes otherwise) {
    return (condition & chosen) | (~condition & otherwise);
}

// Nonzero in each lane with a byte that is no digit's value.
INLINE_KERNEL Lanes above_nine(Lanes digits) {
    return (digits | (digits + EACH_BYTE(6))) & EACH_BYTE(0xF0);
}

typedef struct LaneFields {
    const char *data;
    const Span *spans;
    Lanes start;
    Lanes length; // all ones for a missing field
} LaneFields;

INLINE_KERNEL LaneFields load_fields(const FieldRun *run, size_t first) {
    Lanes spans;
    memcpy(&spans, run->spans + first, sizeof spans);
    Lanes start = spans & UINT32_MAX;
    return (LaneFields){run->data, run->spans + first, start, (spans >> 32) - start - 1};
}

INLINE_KERNEL Lanes word_at(LaneFields fields, ptrdiff_t offset) {
    return load_words(fields.data + offset, (const uint32_t *)fields.spans);
}

INLINE_KERNEL Lanes word_before_end(LaneFields fields, uint64_t back) {
    return load_words(fields.data - back - 1, (const uint32_t *)fields.spans + 1);
}

// Faults are rare, and `declined` starts clear.
INLINE_KERNEL void decline(const FieldRun *run, size_t first, Lanes faults) {
    uint64_t bits = nonzero_lanes(faults);
    if (bits)
        run->declined[first / 64] |= bits << (first % 64);
}

// Numbers such as "-12.5", of up to 19 bytes.
typedef struct LaneNumbers {
    Lanes digits; // all of them, as if there were no point
    Lanes fraction_length;
    Lanes has_point;
    Lanes is_negative;
    Lanes faults;
} LaneNumbers;

// Adds the eight bytes that start `back` bytes before each field's end, as far as they are in it.
INLINE_KERNEL void add_word(LaneNumbers *numbers, LaneFields fields, uint64_t back) {
    Lanes word = word_before_end(fields, back) ^ EACH_BYTE('0');
    Lanes outside_bits = (back - fields.length) * 8;
    word &= shift_left(each_lane(UINT64_MAX), outside_bits) | (Lanes)(fields.length > back);

    Lanes minus =
        (Lanes)((LaneBytes)word == ('-' ^ '0')) & shift_left(each_lane(0xFF), outside_bits);
    numbers->is_negative |= (Lanes)(minus != 0);
    word &= ~minus;

    // The digits before the first point move up over it. A second point stays, and is a fault.
    Lanes points = (Lanes)((LaneBytes)word == ('.' ^ '0'));
    Lanes has_point = (Lanes)(points != 0);
    Lanes after_point = -((points & -points) << 8);
    word = choose(has_point & ~after_point, word << 8, word);

    numbers->faults |= above_nine(word) | (has_point & numbers->has_point);
    numbers->digits =
        numbers->digits * choose(has_point, each_lane(10000000), each_lane(100000000)) +
        join_digits(word);
    numbers->fraction_length += sum_bytes(after_point & EACH_BYTE(1)) + (numbers->has_point & 8);
    numbers->has_point |= has_point;
}

INLINE_KERNEL LaneNumbers read_any_numbers(LaneFields fields) {
    LaneNumbers numbers = {0};
    Lanes is_too_long = (Lanes)(fields.length > 19);
    fields.length &= ~is_too_long;
    if (nonzero_lanes((Lanes)(fields.length > 8))) {
        if (nonzero_lanes((Lanes)(fields.length > 16)))
            add_word(&numbers, fields, 24);
        add_word(&numbers, fields, 16);
        add_word(&numbers, fields, 8);
    } else {
        add_word(&numbers, fields, 8);
    }
    Lanes digit_count = fields.length + numbers.is_negative + numbers.has_point;
    numbers.faults |= (Lanes)(digit_count == 0);
    return numbers;
}

// A column's numbers mostly look alike: unsigned, up to eight bytes, and with as many places.
typedef struct NumberShape {
    uint64_t fraction_length;
    uint64_t shortest;
    uint64_t zeros;        // the text of zero in this shape
    uint64_t point;        // the bits of the point's byte, if there is one
    uint64_t whole_digits; // the bits before it
    size_t tries_left;     // before the shape is given up
} NumberShape;

static NumberShape shape_of_first(FieldRun run) {
    NumberShape shape = {
        .shortest = 1, .zeros = EACH_BYTE('0'), .tries_left = 4 + run.count / LANE_COUNT / 8};
    Span span = run.spans[0];
    for (uint64_t places = 1; places < 8 && span.start + places + 2 <= span.next; places++) {
        if (run.data[span.next - 2 - places] != '.')
            continue;
        uint64_t unit = UINT64_C(1) << (56 - 8 * places);
        return (NumberShape){places,      places + 1, shape.zeros ^ unit * ('.' ^ '0'),
                             unit * 0xFF, unit - 1,   shape.tries_left};
    }
    return shape;
}

INLINE_KERNEL LaneNumbers read_numbers(LaneFields fields, NumberShape *shape) {
    if (!shape->tries_left)
        return read_any_numbers(fields);
    Lanes word = (word_before_end(fields, 8) ^ shape->zeros) &
                 shift_left(each_lane(UINT64_MAX), 64 - fields.length * 8);
    Lanes misfits = above_nine(word) | (word & shape->point) |
                    (Lanes)(fields.length - shape->shortest > 8 - shape->shortest);
    if (__builtin_expect(nonzero_lanes(misfits) != 0, 0)) {
        shape->tries_left--;
        return read_any_numbers(fields);
    }
    word = (word & ~shape->whole_digits) | (word & shape->whole_digits) << 8;
    return (LaneNumbers){.digits = join_digits(word),
                         .fraction_length = each_lane(shape->fraction_length)};
}

static KERNEL void parse_scaled(FieldRun run, uint64_t scale, uint64_t most, int64_t *values) {
    // For each number of places that the text lacks, the most that its digits can be.
    uint64_t limits[16];
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        limits[i] = most / powers_of_ten[i];
    NumberShape shape = shape_of_first(run);
    for (size_t first = 0; first < run.count; first += LANE_COUNT) {
        LaneNumbers numbers = read_numbers(load_fields(&run, first), &shape);
        Lanes lacking = scale - numbers.fraction_length;
        Lanes value = numbers.digits * look_up(powers_of_ten, lacking);
        value = (value ^ numbers.is_negative) - numbers.is_negative;
        memcpy(values + first, &value, sizeof value);
        decline(&run, first,
                numbers.faults | lacking >> 4 | (Lanes)(numbers.digits > look_up(limits, lacking)));
    }
}

// Exact below 2^52, where adding that number puts the integer in a double's low bits.
INLINE_KERNEL LaneReals to_reals(Lanes lanes) {
    return (LaneReals)(lanes | UINT64_C(0x4330000000000000)) - 0x1p52;
}

// When the digits and the power of ten are both exact, one division rounds rightly.
static KERNEL void parse_reals(FieldRun run, bool for_float, double *values) {
    uint64_t exact_bits = for_float ? 24 : 52;
    uint64_t exact_places = for_float ? 10 : 15;
    NumberShape shape = shape_of_first(run);
    for (size_t first = 0; first < run.count; first += LANE_COUNT) {
        LaneNumbers numbers = read_numbers(load_fields(&run, first), &shape);
        LaneReals magnitude =
            to_reals(numbers.digits) / to_reals(look_up(powers_of_ten, numbers.fraction_length));
        Lanes value = (Lanes)magnitude | numbers.is_negative << 63;
        memcpy(values + first, &value, sizeof value);
        decline(&run, first,
                numbers.faults | numbers.digits >> exact_bits |
                    (Lanes)(numbers.fraction_length > exact_places));
    }
}

// Reads "2020-01-05", and declines a leap day. Years count from March, as in calendar_days.
INLINE_KERNEL Lanes read_days(LaneFields fields, Lanes *faults) {
    static const uint64_t month_lengths[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static const uint64_t month_starts[16] = {0,   306, 337, 0,   31,  61, 92,
                                              122, 153, 184, 214, 245, 275};
    Lanes head = word_at(fields, 0) ^ UINT64_C(0x2D30302D30303030); // "0000-00-"
    Lanes tail = word_at(fields, 2) ^ EACH_BYTE('0');
    Lanes digits = (head & UINT32_MAX) | (head >> 8 & UINT64_C(0xFFFF) << 32) |
                   (tail & UINT64_C(0xFFFF) << 48);
    Lanes pairs = join_pairs(digits);
    Lanes month = pairs >> 32 & 0xFF;
    Lanes day = (pairs >> 48) - 1;
    *faults |= above_nine(digits) | (head & UINT64_C(0xFF0000FF00000000)) | month >> 4 |
               (Lanes)(day >= look_up(month_lengths, month));

    // One cycle of 400 years is added, so that the year before 0000 is not negative.
    Lanes year = multiply_low(pairs & 0xFF, each_lane(100)) + (pairs >> 16 & 0xFF) + 400 +
                 (Lanes)(month < 3);
    Lanes century = multiply_low(year, each_lane(5243)) >> 19;
    return (multiply_low(year, each_lane(1461)) >> 2) - century + (century >> 2) +
           look_up(month_starts, month) + day - (719468 + 146097);
}

static KERNEL void parse_dates(FieldRun run, int32_t *days) {
    for (size_t first = 0; first < run.count; first += LANE_COUNT) {
        LaneFields fields = load_fields(&run, first);
        Lanes faults = fields.length ^ 10;
        LaneDays value = __builtin_convertvector(read_days(fields, &faults), LaneDays);
        memcpy(days + first, &value, sizeof value);
        decline(&run, first, faults);
    }
}

// Reads " 01:02:03" or "T01:02:03", after the date.
INLINE_KERNEL Lanes read_second_of_day(LaneFields fields, Lanes *faults) {
    Lanes mark = word_at(fields, 10) & 0xFF;
    Lanes clock = word_at(fields, 11) ^ UINT64_C(0x30303A30303A3030); // "00:00:00"
    Lanes hour = join_pairs(clock) & 0xFF;
    Lanes minute = join_pairs(clock >> 24) & 0xFF;
    Lanes second = join_pairs(clock >> 48) & 0xFF;
    *faults |=
        above_nine(clock) | (clock & UINT64_C(0x0000FF0000FF0000)) |
        (Lanes)(((mark != ' ') & (mark != 'T')) | (hour > 23) | (minute > 59) | (second > 59));
    return multiply_low(hour, each_lane(3600)) + multiply_low(minute, each_lane(60)) + second;
}

// Reads what follows the seconds: nothing, or a point and one to nine digits.
INLINE_KERNEL Lanes read_nanosecond(LaneFields fields, Lanes *faults) {
    Lanes length = fields.length - 19;
    if (!nonzero_lanes(length))
        return length;
    Lanes head = word_at(fields, 19) ^ UINT64_C(0x302E); // ".0"
    Lanes tenths = head >> 8 & 0xFF;
    Lanes rest = (word_at(fields, 21) ^ EACH_BYTE('0')) &
                 ~shift_left(each_lane(UINT64_MAX), (length - 2) * 8);
    Lanes has_fraction = (Lanes)(length != 0);
    *faults |= has_fraction &
               ((head & 0xFF) | above_nine(tenths) | above_nine(rest) | (Lanes)(length - 2 > 8));
    return has_fraction & (multiply_low(tenths, each_lane(100000000)) + join_digits(rest));
}

static KERNEL void parse_timestamps(FieldRun run, Int128 *nanoseconds) {
    for (size_t first = 0; first < run.count; first += LANE_COUNT) {
        LaneFields fields = load_fields(&run, first);
        Lanes faults = {0};
        Lanes seconds = read_days(fields, &faults) * SECONDS_PER_DAY;
        seconds += read_second_of_day(fields, &faults);
        Lanes nanosecond = read_nanosecond(fields, &faults);
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            nanoseconds[first + lane] =
                (Int128)(int64_t)seconds[lane] * NANOSECONDS_PER_SECOND + nanosecond[lane];
        decline(&run, first, faults);
    }
}

// The bits of a word's first `length` bytes, or of all eight.
INLINE_KERNEL Lanes first_bytes(Lanes length) {
    return ~shift_left(each_lane(UINT64_MAX), length * 8);
}

static KERNEL void make_views(FieldRun run, uint64_t longest, uint64_t null_head,
                              StringView *views) {
    for (size_t first = 0; first < run.count; first += LANE_COUNT) {
        LaneFields fields = load_fields(&run, first);
        Lanes head = (word_at(fields, 0) & first_bytes(fields.length)) << 32 | fields.length;
        Lanes tail = {0};
        Lanes has_tail = (Lanes)(fields.length > 4);
        if (nonzero_lanes(has_tail)) {
            Lanes inlined = word_at(fields, 4) & first_bytes(fields.length - 4) & has_tail;
            tail = choose((Lanes)(fields.length > STRING_INLINE_BYTES),
                          fields.start + (uintptr_t)run.data, inlined);
        }
        store_pairs(views + first, head, tail);
        decline(&run, first, (Lanes)((fields.length > longest) | (head == null_head)));
    }
}

#define KERNELS_NAMED(name)                                                        \
    {name,         index_lines, index_quoted_lines, mark_fields,      count_bytes, \
     parse_scaled, parse_reals, parse_dates,        parse_timestamps, make_views}
