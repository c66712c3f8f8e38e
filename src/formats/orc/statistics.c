#include "formats/orc/statistics.h"

#include "base/characters.h"
#include "formats/columnar/group_writer.h"
#include "formats/orc/orc.h"
#include "formats/orc/proto.h"
#include "types/calendar.h"
#include "types/compare.h"
#include "types/text_format.h"
#include "types/text_parse.h"

enum {
    NANOSECONDS_PER_MILLISECOND = 1000000,
    LONGEST_EXTREME_BYTES = 1024,
};

static uint64_t number_of_range(const Type *type) {
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return STATISTICS_BOOLEAN;
    case TYPE_BINARY:
        return STATISTICS_BINARY;
    case TYPE_DECIMAL:
        return STATISTICS_DECIMAL;
    case TYPE_DATE:
        return STATISTICS_DATE;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LOCAL:
        return STATISTICS_TIMESTAMP;
    default:
        if (type->layout == LAYOUT_INTEGER)
            return STATISTICS_INTEGER;
        return type->layout == LAYOUT_REAL ? STATISTICS_DOUBLE : STATISTICS_STRING;
    }
}

static double real_of(ProtoField field) {
    double value;
    memcpy(&value, &field.integer, sizeof value);
    return value;
}

// Row 0 is the least value, and row 1 the greatest. Early dates may be in another calendar.
static bool read_extreme(Bytes range, OrcTrust trust, Column *extremes, size_t row) {
    const Type *type = extremes->type;
    uint64_t number = number_of_range(type);
    ProtoField field;
    if (!proto_find(range, (number == STATISTICS_TIMESTAMP ? RANGE_LEAST_UTC : RANGE_LEAST) + row,
                    &field))
        return false;
    Int128 integer = zigzag_decode(field.integer);
    switch (number) {
    case STATISTICS_INTEGER:
    case STATISTICS_DATE:
        column_set_integer(extremes, row, integer);
        return column_integer(extremes, row) == integer &&
               (number != STATISTICS_DATE || integer >= FIRST_GREGORIAN_DAY);
    case STATISTICS_TIMESTAMP: // rounded, and a second off near 1970
        integer =
            integer * NANOSECONDS_PER_MILLISECOND + (Int128)(row ? 2 : -2) * NANOSECONDS_PER_SECOND;
        column_set_integer(extremes, row, integer);
        return integer >= (Int128)FIRST_GREGORIAN_DAY * NANOSECONDS_PER_DAY;
    case STATISTICS_DOUBLE:
        column_set_real(extremes, row, real_of(field));
        return !isnan(real_of(field));
    case STATISTICS_DECIMAL:
        return trust.decimals && text_parse_field(field.bytes, NULL, extremes, row);
    case STATISTICS_STRING: // Java replaces bytes that are not UTF-8, and a CHAR has padding
        column_set_bytes(extremes, row, field.bytes);
        return trust.strings && type->kind != TYPE_CHAR &&
               !text_find(field.bytes, bytes_of("\xEF\xBF\xBD"));
    default:
        return false;
    }
}

Statistics orc_statistics_read(Bytes message, const Type *stored, OrcTrust trust, Arena *arena) {
    ProtoField count;
    ProtoField has_null;
    ProtoField sum;
    if (type_is_nested(stored) || !proto_is_whole(message) ||
        !proto_find(message, STATISTICS_COUNT, &count))
        return (Statistics){0};
    Bytes range = proto_bytes(message, number_of_range(stored));
    Column *extremes = column_create(arena, stored, 2);
    bool has_range =
        read_extreme(range, trust, extremes, 0) && read_extreme(range, trust, extremes, 1);
    return (Statistics){
        .stored = stored,
        .has_null = !proto_find(message, STATISTICS_HAS_NULL, &has_null) || has_null.integer ||
                    !count.integer,
        .has_value = count.integer > 0,
        .may_have_nan = stored->layout == LAYOUT_REAL &&
                        (!proto_find(range, RANGE_SUM, &sum) || isnan(real_of(sum))),
        .extremes = has_range ? extremes : NULL,
    };
}

// Writing.

static Column *pair_of(Arena *arena, const Column *low, size_t low_row, const Column *high,
                       size_t high_row) {
    Column *pair = column_create(arena, low->type, 2);
    column_set_from(pair, 0, low, low_row);
    column_set_from(pair, 1, high, high_row);
    return pair;
}

OrcSummary orc_summarize(Arena *arena, const Column *values, const Column *distinct,
                         bool has_null) {
    const Type *type = values->type;
    OrcSummary summary = {.value_count = values->count, .has_null = has_null};
    size_t least;
    size_t greatest;
    if (type_is_nested(type) || !values->count)
        return summary;
    for (size_t row = 0; type->kind == TYPE_BOOLEAN && row < values->count; row++)
        summary.true_count += ((const uint8_t *)values->values)[row];
    for (size_t row = 0; type->layout == LAYOUT_STRING && row < values->count; row++)
        summary.byte_count += ((const StringView *)values->values)[row].length;
    for (size_t row = 0; type->layout == LAYOUT_REAL && row < values->count; row++)
        summary.sum += column_real(values, row);
    summary.has_nan = !column_find_extremes(distinct, &least, &greatest);
    if (type->kind != TYPE_BINARY)
        summary.extremes = pair_of(arena, distinct, least, distinct, greatest);
    return summary;
}

void orc_summary_add(Arena *arena, OrcSummary *total, const OrcSummary *part) {
    total->value_count += part->value_count;
    total->true_count += part->true_count;
    total->byte_count += part->byte_count;
    total->sum += part->sum;
    total->has_null |= part->has_null;
    total->has_nan |= part->has_nan;
    if (part->extremes && !total->extremes)
        total->extremes = pair_of(arena, part->extremes, 0, part->extremes, 1);
    for (size_t row = 0; part->extremes && row < 2; row++) {
        int order = compare_rows(part->extremes, row, total->extremes, row);
        if (row ? order > 0 : order < 0)
            column_set_from(total->extremes, row, part->extremes, row);
    }
}

// Java needs UTF-8 here, so a string that is not plainly that, or is long, gets a wider bound.
static void append_string_bound(Buffer *text, const Column *extremes, size_t row) {
    text_append_value(text, extremes, row, NULL);
    size_t length = 0;
    for (int32_t code; length < min_size(text->length, LONGEST_EXTREME_BYTES);) {
        ssize_t step = utf8proc_iterate((const uint8_t *)text->data + length,
                                        (ssize_t)(text->length - length), &code);
        if (step < 0)
            break;
        length += (size_t)step;
    }
    if (length == text->length)
        return;
    text->length = row ? length : 0;
    // The highest character, and then one that tells our own reader not to rely on it.
    buffer_append_text(text, row ? "\xF4\x8F\xBF\xBF\xEF\xBF\xBD" : "");
}

static void write_extreme(Buffer *buffer, const OrcSummary *summary, size_t row) {
    const Column *extremes = summary->extremes;
    uint64_t number = number_of_range(extremes->type);
    if (number == STATISTICS_DOUBLE) {
        double widest = row ? INFINITY : -INFINITY;
        proto_write_double(buffer, RANGE_LEAST + row,
                           summary->has_nan ? widest : column_real(extremes, row));
    } else if (number == STATISTICS_TIMESTAMP) {
        DayTime time = timestamp_split(column_integer(extremes, row));
        int64_t milliseconds = (time.days * SECONDS_PER_DAY + time.second_of_day) * 1000 +
                               time.nanosecond / NANOSECONDS_PER_MILLISECOND;
        proto_write_integer(buffer, RANGE_LEAST_UTC + row, zigzag_encode(milliseconds));
    } else if (number == STATISTICS_DECIMAL || number == STATISTICS_STRING) {
        Buffer text = {0};
        append_string_bound(&text, extremes, row);
        proto_write_bytes(buffer, RANGE_LEAST + row, buffer_bytes(&text));
        buffer_free(&text);
    } else {
        proto_write_integer(buffer, RANGE_LEAST + row,
                            zigzag_encode((int64_t)column_integer(extremes, row)));
    }
}

static void write_range(Buffer *buffer, uint64_t number, const OrcSummary *summary) {
    if (number == STATISTICS_BOOLEAN) {
        proto_write_integer(buffer, 1, summary->true_count);
        return;
    }
    for (size_t row = 0; summary->extremes && row < 2; row++)
        write_extreme(buffer, summary, row);
    if (number == STATISTICS_STRING || number == STATISTICS_BINARY)
        proto_write_integer(buffer, number == STATISTICS_BINARY ? 1 : RANGE_SUM,
                            zigzag_encode((int64_t)summary->byte_count));
    if (number == STATISTICS_DOUBLE)
        proto_write_double(buffer, RANGE_SUM, summary->sum);
}

void orc_summary_write(Buffer *buffer, uint64_t number, const Type *type,
                       const OrcSummary *summary) {
    size_t start = buffer->length;
    proto_write_integer(buffer, STATISTICS_COUNT, summary->value_count);
    if (!type_is_nested(type)) {
        size_t range_start = buffer->length;
        write_range(buffer, number_of_range(type), summary);
        proto_wrap(buffer, range_start, number_of_range(type));
    }
    proto_write_integer(buffer, STATISTICS_HAS_NULL, summary->has_null);
    proto_wrap(buffer, start, number);
}
