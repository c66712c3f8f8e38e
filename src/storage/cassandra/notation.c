// The text of big numbers, times, durations, UUIDs and addresses, as CQL spells them.
#include "base/radix.h"
#include "storage/cassandra/values.h"
#include "types/calendar.h"
#include "types/text_parse.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_NUMBER_BYTES = 1024,
    MOST_DIGITS = 2400,
    UUID_BYTES = 16,
    MONTHS = 0,
    DAYS,
    NANOSECONDS,
    DURATION_PARTS,
};

bool has_notation(const CqlType *stored) {
    CqlKind kind = stored->kind;
    return kind == CQL_VARINT || kind == CQL_DECIMAL || kind == CQL_TIME ||
           (kind >= CQL_DURATION && kind <= CQL_INET);
}

// Digits of any base, lowest first. Both directions multiply by one base and carry in the other.
typedef struct Digits {
    uint8_t items[3 * LONGEST_NUMBER_BYTES];
    size_t count;
} Digits;

static inline void multiply_add(Digits *digits, unsigned base, unsigned factor, unsigned carry) {
    for (size_t i = 0; i < digits->count; i++) {
        carry += digits->items[i] * factor;
        digits->items[i] = (uint8_t)(carry % base);
        carry /= base;
    }
    for (; carry; carry /= base)
        digits->items[digits->count++] = (uint8_t)(carry % base);
}

static bool format_number(Bytes unscaled, int64_t scale, Buffer *text) {
    if (!unscaled.length || unscaled.length > LONGEST_NUMBER_BYTES)
        return false;
    bool is_negative = (int8_t)unscaled.data[0] < 0;
    Digits digits;
    digits.count = 0;
    for (size_t i = 0; i < unscaled.length; i++)
        multiply_add(&digits, 10, 256,
                     (uint8_t)(is_negative ? ~unscaled.data[i] : unscaled.data[i]));
    multiply_add(&digits, 10, 1, is_negative);
    size_t point = scale > 0 && scale < MOST_DIGITS ? (size_t)scale : 0;
    buffer_append_text(text, is_negative ? "-" : "");
    for (size_t i = max_size(digits.count, point + 1); i--;) {
        buffer_append_byte(text, (char)(i < digits.count ? '0' + digits.items[i] : '0'));
        if (i && i == point)
            buffer_append_byte(text, '.');
    }
    if (scale && !point)
        buffer_format(text, "E%" PRId64, -scale);
    return true;
}

// In two's complement, in as few bytes as will do.
static void append_signed(Digits *magnitude, bool is_negative, Buffer *value) {
    magnitude->items[magnitude->count++] = 0;
    unsigned carry = 1;
    for (size_t i = 0; is_negative && i < magnitude->count; i++) {
        carry += (uint8_t)~magnitude->items[i];
        magnitude->items[i] = (uint8_t)carry;
        carry >>= 8;
    }
    size_t count = magnitude->count;
    while (count > 1 &&
           magnitude->items[count - 1] == (magnitude->items[count - 2] < 0x80 ? 0 : 0xFF))
        count--;
    while (count)
        buffer_append_byte(value, (char)magnitude->items[--count]);
}

static bool parse_number(const char *text, bool has_scale, Buffer *value) {
    bool is_negative = *text == '-';
    text += *text == '-' || *text == '+';
    Digits bytes;
    bytes.count = 0;
    size_t digit_count = 0;
    int64_t scale = 0;
    for (bool is_fraction = false;
         digit_count < MOST_DIGITS && (ascii_is_digit(*text) || (*text == '.' && !is_fraction));
         text++) {
        if (*text == '.') {
            is_fraction = true;
            continue;
        }
        multiply_add(&bytes, 256, 10, (unsigned)(*text - '0'));
        digit_count++;
        scale += is_fraction;
    }
    int64_t exponent = 0;
    if (!digit_count || (*text && (ascii_lower(*text) != 'e' ||
                                   !text_parse_integer(bytes_of(text + 1), MOST_DIGITS - INT32_MAX,
                                                       INT32_MAX, &exponent))))
        return false;
    if (has_scale)
        wire_write_big_endian(value, (uint64_t)(scale - exponent), 4);
    append_signed(&bytes, is_negative, value);
    return has_scale || scale == exponent;
}

static bool format_time(WireReader *wire, Buffer *text) {
    int64_t time = (int64_t)wire_read_big_endian(wire, 8);
    int seconds = (int)(time / NANOSECONDS_PER_SECOND);
    buffer_format(text, "%02d:%02d:%02d.%09d", seconds / 3600, seconds / 60 % 60, seconds % 60,
                  (int)(time % NANOSECONDS_PER_SECOND));
    return !wire->failed;
}

static bool parse_time(const char *text, Buffer *value) {
    char interval[32];
    Int128 time;
    if (snprintf(interval, sizeof interval, "0 %s", text) >= (int)sizeof interval ||
        !text_parse_interval_day_time(bytes_of(interval), &time))
        return false;
    wire_write_big_endian(value, (uint64_t)time, 8);
    return true;
}

static const struct {
    const char *name;
    size_t part;
    uint64_t size;
} units[] = {
    {"y", MONTHS, 12},
    {"mo", MONTHS, 1},
    {"d", DAYS, 1},
    {"w", DAYS, 7},
    {"h", NANOSECONDS, 3600 * NANOSECONDS_PER_SECOND},
    {"m", NANOSECONDS, 60 * NANOSECONDS_PER_SECOND},
    {"s", NANOSECONDS, NANOSECONDS_PER_SECOND},
    {"ms", NANOSECONDS, 1000000},
    {"us", NANOSECONDS, 1000},
    {"ns", NANOSECONDS, 1},
};

// The parts are zigzag numbers, all of one sign.
static bool format_duration(WireReader *wire, Buffer *text) {
    uint64_t parts[DURATION_PARTS];
    bool is_negative = false;
    for (size_t i = 0; i < DURATION_PARTS; i++) {
        uint64_t coded = cql_read_vint(wire);
        is_negative |= coded & 1;
        parts[i] = coded / 2 + (coded & 1);
    }
    buffer_append_text(text, is_negative                                          ? "-"
                             : parts[MONTHS] || parts[DAYS] || parts[NANOSECONDS] ? ""
                                                                                  : "0s");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        uint64_t *part = &parts[units[i].part];
        if (*part >= units[i].size)
            buffer_format(text, "%" PRIu64 "%s", *part / units[i].size, units[i].name);
        *part %= units[i].size;
    }
    return !wire->failed;
}

static bool parse_duration(const char *text, Buffer *value) {
    bool is_negative = *text == '-';
    UInt128 parts[DURATION_PARTS] = {0};
    text += is_negative;
    do {
        char *end;
        uint64_t count = strtoull(text, &end, 10);
        Bytes name = {end, strcspn(end, "0123456789")};
        size_t unit = 0;
        while (unit < COUNT_OF(units) && !bytes_equal_ignoring_case(name, units[unit].name))
            unit++;
        if (!ascii_is_digit(*text) || unit == COUNT_OF(units))
            return false;
        parts[units[unit].part] += (UInt128)count * units[unit].size;
        if (parts[MONTHS] > INT32_MAX || parts[DAYS] > INT32_MAX || parts[NANOSECONDS] > INT64_MAX)
            return false;
        text = name.data + name.length;
    } while (*text);
    for (size_t i = 0; i < DURATION_PARTS; i++)
        cql_write_vint(value, 2 * (uint64_t)parts[i] - (is_negative && parts[i]));
    return true;
}

static bool follows_dash(size_t byte) {
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

static bool format_uuid(Bytes value, Buffer *text) {
    for (size_t i = 0; i < value.length; i++) {
        if (follows_dash(i))
            buffer_append_byte(text, '-');
        buffer_append_hex(text, (Bytes){value.data + i, 1}, false);
    }
    return value.length == UUID_BYTES;
}

static bool parse_uuid(const char *text, Buffer *value) {
    for (size_t i = 0; i < UUID_BYTES; i++, text += 2) {
        bool has_dash = *text == '-';
        text += has_dash;
        if (has_dash != follows_dash(i) || !isxdigit((uint8_t)text[0]) ||
            !isxdigit((uint8_t)text[1]))
            return false;
        buffer_append_byte(value, (char)strtol((char[]){text[0], text[1], '\0'}, NULL, 16));
    }
    return !*text;
}

static bool format_address(Bytes value, Buffer *text) {
    char address[INET6_ADDRSTRLEN];
    if ((value.length != 4 && value.length != 16) ||
        !inet_ntop(value.length == 4 ? AF_INET : AF_INET6, value.data, address, sizeof address))
        return false;
    buffer_append_text(text, address);
    return true;
}

static bool parse_address(const char *text, Buffer *value) {
    bool is_long = strchr(text, ':');
    if (inet_pton(is_long ? AF_INET6 : AF_INET, text, buffer_reserve(value, 16)) != 1)
        return false;
    value->length += is_long ? 16 : 4;
    return true;
}

bool notation_format(CqlKind kind, Bytes value, Buffer *text) {
    WireReader wire = {.bytes = value};
    int32_t scale = kind == CQL_DECIMAL ? (int32_t)wire_read_big_endian(&wire, 4) : 0;
    switch (kind) {
    case CQL_VARINT:
    case CQL_DECIMAL:
        return format_number(wire_read_bytes(&wire, wire_remaining(&wire)), scale, text);
    case CQL_TIME:
        return format_time(&wire, text);
    case CQL_DURATION:
        return format_duration(&wire, text);
    case CQL_INET:
        return format_address(value, text);
    default:
        return format_uuid(value, text);
    }
}

bool notation_parse(CqlKind kind, const char *text, Buffer *value) {
    switch (kind) {
    case CQL_VARINT:
    case CQL_DECIMAL:
        return parse_number(text, kind == CQL_DECIMAL, value);
    case CQL_TIME:
        return parse_time(text, value);
    case CQL_DURATION:
        return parse_duration(text, value);
    case CQL_INET:
        return parse_address(text, value);
    default:
        return parse_uuid(text, value);
    }
}
