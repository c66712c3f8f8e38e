// The TextWriters of text_format.h: values whose text has a bounded length.
#include "types/calendar.h"
#include "types/real_text.h"
#include "types/text_cells.h"
#include "types/text_format.h"

#include <math.h>

#define EIGHT_DIGITS UINT64_C(100000000)
#define EIGHT_ZEROS UINT64_C(0x3030303030303030)

// A digit's value in each byte, the first in the lowest. Each step halves all the parts at once.
static inline uint64_t spread_digits(uint64_t value) {
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (twos - tens * 10) << 8;
}

// A value below 10^8, padded with zeros to `width`, which is 1 to 8.
static inline char *write_short(char *text, uint64_t value, size_t width) {
    uint64_t digits = spread_digits(value);
    size_t skipped = (size_t)__builtin_ctzll(digits | UINT64_C(1) << (64 - 8 * width)) / 8;
    digits = (digits + EIGHT_ZEROS) >> 8 * skipped;
    memcpy(text, &digits, sizeof digits);
    return text + 8 - skipped;
}

static char *write_long(char *text, UInt128 value, size_t width) {
    bool is_narrow = value <= UINT64_MAX;
    UInt128 high = is_narrow ? (uint64_t)value / EIGHT_DIGITS : value / EIGHT_DIGITS;
    size_t high_width = width > 8 ? width - 8 : 1;
    if (high < EIGHT_DIGITS && high_width <= 8)
        text = write_short(text, (uint64_t)high, high_width);
    else
        text = write_long(text, high, high_width);
    return write_short(text, (uint64_t)(value - high * EIGHT_DIGITS), 8);
}

static inline char *write_padded(char *text, UInt128 value, size_t width) {
    if (value < EIGHT_DIGITS && width <= 8)
        return write_short(text, (uint64_t)value, width);
    return write_long(text, value, width);
}

static inline char *write_signed(char *text, Int128 value, size_t width) {
    *text = '-';
    return write_padded(text + (value < 0), value < 0 ? -(UInt128)value : (UInt128)value, width);
}

static inline char *write_after(char *text, char mark, int32_t value, size_t width) {
    *text = mark;
    return write_padded(text + 1, (uint32_t)value, width);
}

static inline void write_pair(char *text, uint32_t value) {
    uint32_t tens = value * 103 >> 10;
    uint16_t pair = (uint16_t)(0x3030 + tens + ((value - tens * 10) << 8));
    memcpy(text, &pair, sizeof pair);
}

static inline char *write_marked_pair(char *text, char mark, int32_t value) {
    *text = mark;
    write_pair(text + 1, (uint32_t)value);
    return text + 3;
}

static inline char *write_word(char *text, const char *word) {
    return mempcpy(text, word, strlen(word));
}

char *text_write_integer(char *text, int64_t value) {
    return write_signed(text, value, 1);
}

static inline char *write_int(char *text, const Column *column, size_t row) {
    return write_signed(text, ((const int32_t *)column->values)[row], 1);
}

static inline char *write_bigint(char *text, const Column *column, size_t row) {
    return write_signed(text, ((const int64_t *)column->values)[row], 1);
}

static char *write_integer(char *text, const Column *column, size_t row) {
    return write_signed(text, (int64_t)column_integer(column, row), 1);
}

static char *write_boolean(char *text, const Column *column, size_t row) {
    return column_integer(column, row) ? write_word(text, "true") : write_word(text, "false");
}

// Puts a point before the last `scale` digits.
static inline char *write_scaled(char *text, Int128 unscaled, size_t scale) {
    if (unscaled >= 0 && unscaled < (Int128)EIGHT_DIGITS && scale < 8) {
        uint64_t fraction = (spread_digits((uint64_t)unscaled) + EIGHT_ZEROS) >> (64 - 8 * scale);
        char *end = write_short(text, (uint64_t)unscaled, scale + 1);
        *(end - scale) = '.';
        memcpy(end - scale + 1, &fraction, sizeof fraction);
        return end + 1;
    }
    char *end = write_signed(text, unscaled, scale + 1);
    memmove(end - scale + 1, end - scale, scale);
    *(end - scale) = '.';
    return end + 1;
}

static char *write_decimal(char *text, const Column *column, size_t row) {
    Int128 unscaled = column_integer(column, row);
    return column->type->scale ? write_scaled(text, unscaled, column->type->scale)
                               : write_signed(text, unscaled, 1);
}

// `whole_count` digits go before the point. Either side gets at least one.
static char *write_digits(char *text, const RealDigits *real, int whole_count) {
    if (whole_count <= 0)
        *text++ = '0';
    for (int place = whole_count < 0 ? whole_count : 0; place < real->count || place <= whole_count;
         place++) {
        if (place == whole_count)
            *text++ = '.';
        *text++ = (char)(place >= 0 && place < real->count ? real->digits[place] : '0');
    }
    return text;
}

static char *write_real(char *text, const Column *column, size_t row) {
    double value = column_real(column, row);
    if (isnan(value))
        return write_word(text, "NaN");
    *text = '-';
    text += signbit(value) != 0;
    value = fabs(value);
    if (isinf(value))
        return write_word(text, "Infinity");
    bool is_float = column->type->kind == TYPE_FLOAT;
    // Most stored doubles have a place or two, and then no shorter text can read back the same.
    if (value < 1e7 && !is_float) {
        int64_t cents = (int64_t)(value * 100 + 0.25);
        if ((double)cents / 100 == value)
            return write_scaled(text, cents, 2) - (cents % 10 == 0);
    }
    if (value == 0)
        return write_word(text, "0.0");
    RealDigits real = real_digits(value, is_float);
    if (real.exponent >= -3 && real.exponent < 7)
        return write_digits(text, &real, real.exponent + 1);
    text = write_digits(text, &real, 1);
    *text = 'E';
    return write_signed(text + 1, real.exponent, 1);
}

static inline char *write_days(char *text, int32_t days) {
    CivilDate date = calendar_date(days);
    if (date.year < 0 || date.year > 9999) {
        *text = '+';
        text = write_signed(text + (date.year > 0), date.year, 4);
        return write_marked_pair(write_marked_pair(text, '-', date.month), '-', date.day);
    }
    write_pair(text, (uint32_t)date.year / 100);
    write_pair(text + 2, (uint32_t)date.year % 100);
    write_marked_pair(write_marked_pair(text + 4, '-', date.month), '-', date.day);
    return text + 10;
}

static char *write_date(char *text, const Column *column, size_t row) {
    return write_days(text, ((const int32_t *)column->values)[row]);
}

static char *write_clock(char *text, int32_t second_of_day) {
    text = write_marked_pair(text, ' ', second_of_day / 3600);
    text = write_marked_pair(text, ':', second_of_day / 60 % 60);
    return write_marked_pair(text, ':', second_of_day % 60);
}

static char *write_timestamp(char *text, const Column *column, size_t row) {
    DayTime time = timestamp_split(column_integer(column, row));
    text = write_clock(write_days(text, time.days), time.second_of_day);
    if (!time.nanosecond)
        return text;
    text = write_after(text, '.', time.nanosecond, 9);
    while (text[-1] == '0')
        text--;
    return text;
}

static char *write_year_month(char *text, const Column *column, size_t row) {
    int64_t months = (int64_t)column_integer(column, row);
    *text = '-';
    text += months < 0;
    months = months < 0 ? -months : months;
    return write_after(write_signed(text, months / 12, 1), '-', (int32_t)(months % 12), 1);
}

static char *write_day_time(char *text, const Column *column, size_t row) {
    Int128 span = column_integer(column, row);
    *text = '-';
    text += span < 0;
    span = span < 0 ? -span : span;
    DayTime time = timestamp_split(span % NANOSECONDS_PER_DAY);
    text = write_clock(write_signed(text, span / NANOSECONDS_PER_DAY, 1), time.second_of_day);
    return write_after(text, '.', time.nanosecond, 9);
}

TextWriter *text_writer_for(const Type *type) {
    static TextWriter *const writers[TYPE_KIND_COUNT] = {
        [TYPE_BOOLEAN] = write_boolean,
        [TYPE_TINYINT] = write_integer,
        [TYPE_SMALLINT] = write_integer,
        [TYPE_INT] = write_int,
        [TYPE_BIGINT] = write_bigint,
        [TYPE_DECIMAL] = write_decimal,
        [TYPE_FLOAT] = write_real,
        [TYPE_DOUBLE] = write_real,
        [TYPE_DATE] = write_date,
        [TYPE_TIMESTAMP] = write_timestamp,
        [TYPE_INTERVAL_YEAR_MONTH] = write_year_month,
        [TYPE_INTERVAL_DAY_TIME] = write_day_time,
    };
    return writers[type->kind];
}

static inline char *write_string(char *text, const Column *column, size_t row) {
    const StringView *view = (const StringView *)column->values + row;
    if (view->length > STRING_INLINE_BYTES)
        return mempcpy(text, view->outside.data, view->length);
    return (char *)memcpy(text, view->inlined, STRING_INLINE_BYTES) + view->length;
}

// The copy of the column can stay in registers.
static inline void append_cells_with(TextWriter *writer, Buffer *cells, const Column *shared,
                                     Selection rows, Bytes null_text, char quote,
                                     size_t *restrict ends) {
    const Column column = *shared;
    size_t size = rows.count * (null_text.length + TEXT_WRITER_MAX_BYTES + 2);
    for (size_t i = 0; writer == write_string && i < rows.count; i++) {
        size_t row = selection_row(rows, i);
        size += column_is_null(&column, row) ? 0 : column_bytes(&column, row).length;
    }
    char *next = buffer_reserve(cells, size);
    const char *start = cells->data;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = selection_row(rows, i);
        if (column_is_null(&column, row)) {
            next = mempcpy(next, null_text.data, null_text.length);
        } else {
            *next = quote;
            next = writer(next + (quote != 0), &column, row);
            *next = quote;
            next += quote != 0;
        }
        ends[i] = (size_t)(next - start);
    }
    cells->length = (size_t)(next - start);
}

// The usual types get a loop each, with their writer inside it.
__attribute__((flatten)) bool text_append_quoted_cells(Buffer *cells, const Column *column,
                                                       Selection rows, Bytes null_text, char quote,
                                                       size_t *ends) {
    TypeKind kind = column->type->kind;
    TextWriter *writer = text_writer_for(column->type);
    if (kind == TYPE_STRING || kind == TYPE_VARCHAR)
        append_cells_with(write_string, cells, column, rows, null_text, quote, ends);
    else if (kind == TYPE_INT)
        append_cells_with(write_int, cells, column, rows, null_text, quote, ends);
    else if (kind == TYPE_BIGINT)
        append_cells_with(write_bigint, cells, column, rows, null_text, quote, ends);
    else if (kind == TYPE_DOUBLE)
        append_cells_with(write_real, cells, column, rows, null_text, quote, ends);
    else if (kind == TYPE_DATE)
        append_cells_with(write_date, cells, column, rows, null_text, quote, ends);
    else if (writer)
        append_cells_with(writer, cells, column, rows, null_text, quote, ends);
    else
        return false;
    return true;
}
