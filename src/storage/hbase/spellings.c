#include "storage/hbase/spellings.h"

#include "storage/store.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/text_format.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_LEADING_ZEROS = 20,

    MOST_DIGITS = 19,
    RANGES_FOR_ODD_DATES = 60,
    FIRST_WHOLE_YEAR = 1000,
    LAST_YEAR = 9999,
};

typedef struct Speller {
    Arena *arena;
    const ValueFormat *format;
    SpellingWishes wishes;
    RangeList ranges;
    bool is_exact;
} Speller;

static Bound inclusive(Bytes bytes) {
    return (Bound){BOUND_INCLUSIVE, {.bytes = bytes}};
}

static void add(Speller *speller, Bound low, Bound high) {
    LIST_PUSH(speller->arena, speller->ranges, {low, high});
}

static void add_between(Speller *speller, const char *start, const char *stop) {
    add(speller, inclusive(bytes_of(start)), (Bound){BOUND_EXCLUSIVE, {.bytes = bytes_of(stop)}});
}

static void add_prefix(Speller *speller, Bytes prefix) {
    LIST_PUSH(speller->arena, speller->ranges, range_of_prefix(speller->arena, prefix));
}

static void add_everything(Speller *speller) {
    add(speller, (Bound){0}, (Bound){0});
    speller->is_exact = false;
}

void integer_range_ends(const Type *type, const Range *range, Int128 *low, Int128 *high) {
    Int128 most = type->kind == TYPE_DECIMAL ? decimal_powers[type->precision]
                  : type->width_bytes > 8    ? decimal_powers[DECIMAL_MAX_PRECISION]
                                             : INT64_MAX >> (64 - 8 * type->width_bytes);
    *low = range->low.kind == BOUND_NONE ? -most - 1 : range->low.value.integer;
    *high = range->high.kind == BOUND_NONE ? most : range->high.value.integer;
}

// Strings.

static bool is_exact_bound(const Type *type, Bound bound) {
    return bound.kind == BOUND_NONE || bound_orders_stored_text(type, bound.value.bytes);
}

// The text of a CHAR or a VARCHAR starts with its value, and may go on.
static void spell_text(Speller *speller, Range range) {
    const Type *type = speller->format->type;
    if (is_exact_bound(type, range.low) && is_exact_bound(type, range.high)) {
        add(speller, range.low, range.high);
        return;
    }
    speller->is_exact = false;
    if (range_is_point(type, &range))
        add_prefix(speller, range.low.value.bytes);
    else
        add(speller, range.low, is_exact_bound(type, range.high) ? range.high : (Bound){0});
}

// Binary numbers.

static void add_bits(Speller *speller, uint64_t low, uint64_t high) {
    size_t width = speller->format->type->width_bytes;
    uint64_t *words = ARENA_ARRAY(speller->arena, uint64_t, 2);
    words[0] = __builtin_bswap64(low);
    words[1] = __builtin_bswap64(high);
    add(speller, inclusive((Bytes){(char *)&words[1] - width, width}),
        inclusive((Bytes){(char *)&words[2] - width, width}));
}

static void spell_binary_integers(Speller *speller, Range range) {
    Int128 low;
    Int128 high;
    integer_range_ends(speller->format->type, &range, &low, &high);
    if (speller->format->type->kind == TYPE_BOOLEAN) {
        add_bits(speller, low > 0, high > 0 ? UINT8_MAX : 0);
        return;
    }
    if (low < 0)
        add_bits(speller, (uint64_t)low, (uint64_t)(high < 0 ? high : -1));
    if (high >= 0)
        add_bits(speller, (uint64_t)(low < 0 ? 0 : low), (uint64_t)high);
}

static uint64_t bits_of(const Speller *speller, double value) {
    uint64_t bits = 0;
    if (speller->format->type->kind == TYPE_FLOAT)
        memcpy(&bits, &(float){(float)value}, sizeof(float));
    else
        memcpy(&bits, &value, sizeof value);
    return bits;
}

// NaN is the greatest value, and its bits follow those of either infinity.
static void spell_binary_reals(Speller *speller, Range range) {
    double low = range.low.kind == BOUND_NONE ? -INFINITY : fmin(range.low.value.real, INFINITY);
    double high = range.high.kind == BOUND_NONE ? NAN : range.high.value.real;
    speller->is_exact = false;
    if (isnan(high)) {
        add_bits(speller, bits_of(speller, INFINITY), bits_of(speller, -0.0));
        add_bits(speller, bits_of(speller, -INFINITY), UINT64_MAX);
        high = INFINITY;
    }
    if (high >= 0)
        add_bits(speller, bits_of(speller, low > 0 ? low : 0), bits_of(speller, fabs(high)));
    if (low <= 0)
        add_bits(speller, bits_of(speller, high < 0 ? high : -0.0), bits_of(speller, -fabs(low)));
}

// Padded values.

static Bound padded_number(Speller *speller, Int128 value) {
    Buffer *text = buffer_create(speller->arena);
    const Column *column =
        scalar_column(speller->arena, speller->format->type, (Scalar){.integer = value});
    return value_encode(speller->format, column, 0, text, &(Error){0})
               ? inclusive(buffer_bytes(text))
               : (Bound){0};
}

static void spell_padded_numbers(Speller *speller, Range range) {
    Int128 low;
    Int128 high;
    Int128 least;
    Int128 most;
    integer_range_ends(speller->format->type, &range, &low, &high);
    padded_number_limits(speller->format, &least, &most);
    if (low > most || high < least)
        return;
    add(speller, range.low.kind == BOUND_NONE ? range.low : padded_number(speller, low),
        range.high.kind == BOUND_NONE ? range.high : padded_number(speller, high));
}

static bool has_plain_year(const Type *type, Scalar value) {
    Int128 days = type->kind == TYPE_DATE ? value.integer : timestamp_split(value.integer).days;
    return days >= first_day_of_year(0) && days < first_day_of_year(LAST_YEAR + 1);
}

// A bound that does not fit lies between its padded start and the next value that does.
static Bound padded_bound(Speller *speller, Bound bound, bool is_low) {
    const Type *type = speller->format->type;
    size_t width = speller->format->width;
    bool is_time = type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP;
    if (bound.kind == BOUND_NONE || (is_time && !has_plain_year(type, bound.value))) {
        speller->is_exact &= bound.kind == BOUND_NONE;
        return (Bound){0};
    }
    Buffer *text = buffer_create(speller->arena);
    value_append_text(text, scalar_column(speller->arena, type, bound.value), 0, NULL);
    if (text->length > width || (text->length && !text->data[text->length - 1]))
        bound.kind = is_low ? BOUND_EXCLUSIVE : BOUND_INCLUSIVE;
    memset(buffer_reserve(text, width), 0, width);
    return (Bound){bound.kind, {.bytes = {text->data, width}}};
}

// Integers as text.

// After a number's digits comes its end or a point, and both sort before "/".
static void spell_digits(Speller *speller, const char *prefix, uint64_t low, uint64_t high) {
    const char *first = arena_format(speller->arena, "%s%" PRIu64, prefix, low);
    const char *stop = arena_format(speller->arena, "%s%" PRIu64 "/", prefix, high);
    if (low == high && speller->wishes.wants_points) {
        add(speller, inclusive(bytes_of(first)), inclusive(bytes_of(first)));
        first = arena_format(speller->arena, "%s.", first);
    }
    add_between(speller, first, stop);
}

static void spell_magnitudes(Speller *speller, const char *prefix, uint64_t low, uint64_t high,
                             bool lists_values) {
    while (low <= high) {
        uint64_t last = lists_values ? low : 9;
        while (last < low)
            last = last * 10 + 9;
        last = last < high ? last : high;
        spell_digits(speller, prefix, low, last);
        low = last + 1;
    }
}

static void spell_signed(Speller *speller, const char *sign, uint64_t low, uint64_t high,
                         size_t budget) {
    bool lists_values = high - low < min_size(MOST_LISTED_VALUES, budget / MOST_LEADING_ZEROS);
    size_t cost = lists_values || low == high ? high - low + 1 : MOST_DIGITS;
    size_t zero_count = min_size(MOST_LEADING_ZEROS, max_size(budget / cost, 1));
    const char *prefix = sign;
    for (size_t zeros = 0; zeros < zero_count; zeros++) {
        spell_magnitudes(speller, prefix, low, high, lists_values);
        prefix = arena_format(speller->arena, "%s0", prefix);
    }
    add_prefix(speller, bytes_of(prefix));
    if (!low)
        add_prefix(speller, bytes_of(arena_format(speller->arena, "%s.", sign)));
}

static void spell_text_integers(Speller *speller, Range range, size_t budget) {
    Int128 low;
    Int128 high;
    integer_range_ends(speller->format->type, &range, &low, &high);
    speller->is_exact = false;
    if (high >= 0) {
        add_prefix(speller, bytes_of("+"));
        spell_signed(speller, "", (uint64_t)(low > 0 ? low : 0), (uint64_t)high, budget);
    }
    if (low <= 0)
        spell_signed(speller, "-", (uint64_t)(high < 0 ? -high : 0), (uint64_t)-low, budget);
}

// Dates and timestamps as text.

static int32_t day_of(const Type *type, Bound bound, int32_t otherwise) {
    if (bound.kind == BOUND_NONE || !has_plain_year(type, bound.value))
        return otherwise;
    return type->kind == TYPE_DATE ? (int32_t)bound.value.integer
                                   : timestamp_split(bound.value.integer).days;
}

static Bytes text_of_day(Arena *arena, int32_t day) {
    CivilDate date = calendar_date(day);
    return bytes_of(arena_format(arena, "%04d-%02d-%02d", date.year, date.month, date.day));
}

static Range range_of_days(Arena *arena, const Type *type, const Range *range) {
    Bytes last =
        text_of_day(arena, day_of(type, range->high, first_day_of_year(LAST_YEAR + 1) - 1));
    return (Range){inclusive(text_of_day(arena, day_of(type, range->low, first_day_of_year(0)))),
                   range_of_prefix(arena, last).high};
}

RangeList spellings_of_days(Arena *arena, const Domain *domain) {
    RangeList days = {0};
    FOR_EACH (range, domain->ranges)
        LIST_PUSH(arena, days, range_of_days(arena, domain->type, range));
    return days;
}

// The months of this year and the days of this month that are written with one digit.
static void spell_short_dates(Speller *speller, CivilDate date) {
    for (int digit = 1; digit <= 9; digit++) {
        const char *day = arena_format(speller->arena, "%d-%02d-%d", date.year, date.month, digit);
        add_prefix(speller, bytes_of(arena_format(speller->arena, "%d-%d-", date.year, digit)));
        add_between(speller, day, arena_format(speller->arena, "%s0", day));
        add(speller, inclusive(bytes_of(arena_format(speller->arena, "%s:", day))),
            range_of_prefix(speller->arena, bytes_of(day)).high);
    }
}

// A year of fewer than four digits sorts anywhere.
static void spell_dates(Speller *speller, Range range, size_t budget) {
    const Type *type = speller->format->type;
    int32_t first = day_of(type, range.low, first_day_of_year(0));
    speller->is_exact = false;
    if (first < first_day_of_year(FIRST_WHOLE_YEAR) || budget < RANGES_FOR_ODD_DATES) {
        add_everything(speller);
        return;
    }
    add_between(speller, "", "!");
    LIST_PUSH(speller->arena, speller->ranges, range_of_days(speller->arena, type, &range));
    spell_short_dates(speller, calendar_date(first));
    spell_short_dates(
        speller, calendar_date(day_of(type, range.high, first_day_of_year(LAST_YEAR + 1) - 1)));
}

static void spell_as_text(Speller *speller, Range range, size_t budget) {
    const ValueFormat *format = speller->format;
    TypeKind kind = format->type->kind;
    if (type_is_text(format->type) && !format->text->has_escape)
        spell_text(speller, range);
    else if (type_is_integer(format->type))
        spell_text_integers(speller, range, budget);
    else if (kind == TYPE_DATE || (kind == TYPE_TIMESTAMP && !format->text->timestamp_formats))
        spell_dates(speller, range, budget);
    else
        add_everything(speller);
}

static void spell(Speller *speller, Range range, size_t budget) {
    const Type *type = speller->format->type;
    Encoding encoding = speller->format->encoding;
    if (encoding == ENCODING_TEXT)
        spell_as_text(speller, range, budget);
    else if (encoding == ENCODING_PADDED && type_is_numeric(type))
        spell_padded_numbers(speller, range);
    else if (encoding == ENCODING_PADDED)
        add(speller, padded_bound(speller, range.low, true),
            padded_bound(speller, range.high, false));
    else if (type->kind == TYPE_BINARY)
        add(speller, range.low, range.high);
    else if (type->layout == LAYOUT_REAL)
        spell_binary_reals(speller, range);
    else if (type->kind <= TYPE_BIGINT)
        spell_binary_integers(speller, range);
    else
        add_everything(speller);
}

static void spell_null(Speller *speller) {
    const ValueFormat *format = speller->format;
    if (format->encoding == ENCODING_TEXT && type_is_text(format->type)) {
        if (format->text->has_null_text)
            add(speller, inclusive(format->text->null_text), inclusive(format->text->null_text));
    } else if (format->encoding != ENCODING_PADDED &&
               !(format->encoding == ENCODING_BINARY && format->type->kind == TYPE_BINARY)) {
        add_everything(speller);
    }
}

Spellings spellings_of(Arena *arena, const ValueFormat *format, const Domain *domain,
                       SpellingWishes wishes) {
    Speller speller = {arena, format, wishes, .is_exact = true};
    ScalarList values = {0};
    if (domain_is_all(domain)) {
        add(&speller, (Bound){0}, (Bound){0});
    } else if (wishes.wants_points &&
               domain_list_values(arena, domain, MOST_LISTED_VALUES, &values)) {
        FOR_EACH (value, values) {
            Bound point = {BOUND_INCLUSIVE, *value};
            spell(&speller, (Range){point, point}, wishes.most_ranges / values.count);
        }
    } else {
        FOR_EACH (range, domain->ranges)
            spell(&speller, *range, wishes.most_ranges / domain->ranges.count);
        if (domain->has_null)
            spell_null(&speller);
    }
    return (Spellings){domain_of_ranges(arena, type_of(TYPE_BINARY), speller.ranges, false),
                       speller.is_exact};
}

bool format_keeps_order(const ValueFormat *format) {
    return format_is_verbatim(format) || format->encoding == ENCODING_PADDED ||
           (format->encoding == ENCODING_BINARY &&
            (type_is_integer(format->type) || format->type->kind == TYPE_BINARY));
}
