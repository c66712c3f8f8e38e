#include "storage/hbase/patterns.h"

#include "storage/hbase/spellings.h"
#include "types/decimal.h"

#include <inttypes.h>
#include <math.h>

// The server tries a pattern on every row, so a long one costs more than it saves.
enum {
    MOST_RANGES = 64,
    LONGEST_BOUND = 64,
};

// Beyond this, a number's whole part does not say closely what it is read as.
static const double largest_plain_number = 1e15;

typedef struct PatternWriter {
    Arena *arena;
    Buffer *text;
    int delimiter;
    bool is_too_long;
} PatternWriter;

static void put_literal(PatternWriter *writer, Bytes bytes) {
    for (size_t i = 0; i < bytes.length; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        buffer_format(writer->text, byte == writer->delimiter ? "(?!)" : "\\x%02X", byte);
    }
}

static void put_end(PatternWriter *writer) {
    if (writer->delimiter == NO_DELIMITER)
        buffer_append_text(writer->text, "\\z");
    else
        buffer_format(writer->text, "(?![^\\x%02X])", writer->delimiter);
}

// One of the value's bytes, from `least` up.
static void put_byte_from(PatternWriter *writer, int least) {
    if (writer->delimiter != NO_DELIMITER)
        buffer_format(writer->text, "(?!\\x%02X)", writer->delimiter);
    buffer_format(writer->text, least > UINT8_MAX ? "(?!)" : "[\\x%02X-\\xFF]", least);
}

// The values that sort after the bytes, or also as they do.
static void put_above(PatternWriter *writer, Bytes bytes, bool or_equal) {
    writer->is_too_long |= bytes.length > LONGEST_BOUND;
    if (writer->is_too_long)
        return;
    for (size_t i = 0; i < bytes.length; i++) {
        put_byte_from(writer, (uint8_t)bytes.data[i] + 1);
        buffer_append_byte(writer->text, '|');
        put_literal(writer, (Bytes){bytes.data + i, 1});
        buffer_append_text(writer->text, "(?:");
    }
    if (!or_equal)
        put_byte_from(writer, 0);
    for (size_t i = 0; i < bytes.length; i++)
        buffer_append_byte(writer->text, ')');
}

static void put_bound(PatternWriter *writer, Bound bound, bool is_low, bool is_padded) {
    if (bound.kind == BOUND_NONE)
        return;
    bool or_equal = (bound.kind == BOUND_INCLUSIVE) == is_low;
    // A padded value has no end of its own, so being above it is not starting with it.
    if (is_padded && !or_equal) {
        bound = range_of_prefix(writer->arena, bound.value.bytes).high;
        or_equal = true;
    }
    buffer_append_text(writer->text, is_low ? "(?=" : "(?!");
    if (bound.kind == BOUND_NONE)
        buffer_append_text(writer->text, "(?!)");
    else
        put_above(writer, bound.value.bytes, or_equal);
    buffer_append_byte(writer->text, ')');
}

static void put_byte_ranges(PatternWriter *writer, RangeList ranges, bool is_padded) {
    buffer_append_text(writer->text, "(?:(?!)");
    FOR_EACH (range, ranges) {
        buffer_append_byte(writer->text, '|');
        if (!range_is_point(type_of(TYPE_BINARY), range)) {
            put_bound(writer, range->low, true, is_padded);
            put_bound(writer, range->high, false, is_padded);
            continue;
        }
        put_literal(writer, range->low.value.bytes);
        if (!is_padded)
            put_end(writer);
    }
    buffer_append_byte(writer->text, ')');
}

// Digits, with no zero before them, that make at least this number.
static void put_at_least(PatternWriter *writer, uint64_t number) {
    if (!number)
        return;
    const char *digits = arena_format(writer->arena, "%" PRIu64, number);
    int length = (int)strlen(digits);
    buffer_format(writer->text, "\\d{%d}|%s", length + 1, digits);
    for (int i = 0; i < length; i++) {
        if (digits[i] < '9')
            buffer_format(writer->text, "|%.*s[%c-9]\\d{%d}", i, digits, digits[i] + 1,
                          length - i - 1);
    }
}

static void put_magnitudes(PatternWriter *writer, const Domain *wholes, int sign) {
    buffer_append_text(writer->text, sign < 0 ? "-" : "\\+?+");
    buffer_append_text(writer->text, "(?=\\.?\\d)0*+(?:(?!)");
    FOR_EACH (range, wholes->ranges) {
        Int128 low;
        Int128 high;
        integer_range_ends(wholes->type, range, &low, &high);
        Int128 least = sign < 0 ? -high : low;
        Int128 most = sign < 0 ? -low : high;
        if (most < 0)
            continue;
        buffer_append_text(writer->text, "|(?=");
        put_at_least(writer, (uint64_t)(least > 0 ? least : 0));
        buffer_append_text(writer->text, ")(?!");
        put_at_least(writer, (uint64_t)most + 1);
        buffer_append_byte(writer->text, ')');
    }
    buffer_append_byte(writer->text, ')');
}

// The numbers without an exponent whose whole part is in the domain.
static void put_numbers(PatternWriter *writer, const Domain *wholes) {
    buffer_append_text(writer->text, "(?:");
    put_magnitudes(writer, wholes, 1);
    buffer_append_byte(writer->text, '|');
    put_magnitudes(writer, wholes, -1);
    buffer_append_text(writer->text, ")\\d*+(?:\\.\\d*+)?");
    put_end(writer);
}

static void put_booleans(PatternWriter *writer, const Domain *domain) {
    buffer_format(writer->text, "(?i:%s|%s)",
                  domain_contains(domain, (Scalar){.integer = 0}) ? "false" : "(?!)",
                  domain_contains(domain, (Scalar){.integer = 1}) ? "true" : "(?!)");
    put_end(writer);
}

// Leaves room for the rounding of what is read.
static Bound whole_bound(const Type *type, Bound bound, int side) {
    double value = type->layout == LAYOUT_REAL
                       ? bound.value.real
                       : decimal_to_real((Decimal){bound.value.integer, type->scale}, false);
    if (bound.kind == BOUND_NONE || !(fabs(value) < largest_plain_number))
        return (Bound){0};
    double margin = type->kind == TYPE_DECIMAL ? 1 / (double)decimal_powers[type->scale] : 1e-6;
    return (Bound){BOUND_INCLUSIVE,
                   {.integer = (int64_t)(value + side * (margin + fabs(value) * 1e-6))}};
}

static Domain unwanted_wholes(Arena *arena, const Domain *domain) {
    RangeList ranges = {0};
    FOR_EACH (range, domain->ranges)
        LIST_PUSH(
            arena, ranges,
            {whole_bound(domain->type, range->low, -1), whole_bound(domain->type, range->high, 1)});
    Domain wanted = domain_of_ranges(arena, type_of(TYPE_BIGINT), ranges, true);
    return domain_complement(arena, &wanted);
}

static void put_unwanted_days(PatternWriter *writer, const Domain *domain) {
    buffer_append_text(writer->text, "(?=\\d{4}-\\d\\d-\\d\\d)(?!");
    put_byte_ranges(writer, spellings_of_days(writer->arena, domain), false);
    buffer_append_byte(writer->text, ')');
}

static bool is_in_numbers_or_dates(int delimiter) {
    char letter = ascii_lower((char)delimiter);
    return delimiter > 0 && (ascii_is_digit(letter) || strchr("+-.truefals", letter));
}

// For text that is parsed. What cannot be parsed is NULL, so a domain with NULL is said by what it
// lacks.
static bool put_parsed(PatternWriter *writer, const ValueFormat *format, const Domain *domain,
                       Pattern *pattern) {
    const Type *type = format->type;
    const LazyCodec *codec = format->text;
    if (is_in_numbers_or_dates(writer->delimiter) || !codec->has_null_text ||
        !bytes_equal(codec->null_text, bytes_of("\\N")))
        return false;
    pattern->is_exact =
        type_is_integer(type) || (type->kind == TYPE_BOOLEAN && !codec->has_short_booleans);
    pattern->rejects = domain->has_null || !pattern->is_exact;
    Domain said = pattern->rejects ? domain_complement(writer->arena, domain) : *domain;
    if (type->kind == TYPE_BOOLEAN) {
        put_booleans(writer, &said);
    } else if (type_is_numeric(type) && (pattern->is_exact || !domain->has_null)) {
        said = pattern->is_exact ? said : unwanted_wholes(writer->arena, domain);
        put_numbers(writer, &said);
    } else if (!domain->has_null && (type->kind == TYPE_DATE ||
                                     (type->kind == TYPE_TIMESTAMP && !codec->timestamp_formats))) {
        put_unwanted_days(writer, domain);
    } else {
        return false;
    }
    return true;
}

static bool put_spelled(PatternWriter *writer, const ValueFormat *format, const Domain *domain,
                        Pattern *pattern) {
    bool has_width = format->encoding == ENCODING_BINARY && format->type->kind <= TYPE_BIGINT;
    pattern->rejects = has_width && domain->has_null;
    Domain said = pattern->rejects ? domain_complement(writer->arena, domain) : *domain;
    Spellings spellings = spellings_of(writer->arena, format, &said, (SpellingWishes){0});
    if (has_width) {
        buffer_format(writer->text, "(?=.{%d}\\z)", format->type->width_bytes);
    } else if (!domain->has_null && format->encoding == ENCODING_TEXT &&
               format->text->has_null_text) {
        buffer_append_text(writer->text, "(?!");
        put_literal(writer, format->text->null_text);
        put_end(writer);
        buffer_append_byte(writer->text, ')');
    }
    put_byte_ranges(writer, spellings.bytes.ranges, format->encoding == ENCODING_PADDED);
    pattern->is_exact = spellings.is_exact;
    return spellings.is_exact || spellings.bytes.ranges.count != 1 ||
           spellings.bytes.ranges.items[0].low.kind != BOUND_NONE ||
           spellings.bytes.ranges.items[0].high.kind != BOUND_NONE;
}

Pattern pattern_of(Arena *arena, const ValueFormat *format, const Domain *domain, int delimiter) {
    PatternWriter writer = {arena, buffer_create(arena), delimiter, false};
    Pattern pattern = {0};
    bool is_parsed = format->encoding == ENCODING_TEXT && !type_is_text(format->type);
    if (domain->ranges.count > MOST_RANGES ||
        !(is_parsed ? put_parsed : put_spelled)(&writer, format, domain, &pattern) ||
        writer.is_too_long)
        return (Pattern){0};
    pattern.text = buffer_text(writer.text);
    return pattern;
}
