// The dates, times and intervals of text_parse.h.
#include "types/calendar.h"
#include "types/text_parse.h"

static bool take(Bytes *text, char letter) {
    if (!text->length || text->data[0] != letter)
        return false;
    *text = bytes_after(*text, 1);
    return true;
}

// Takes all the digits that come next, and fails if there are none or too many.
static bool take_number(Bytes *text, size_t most_digits, int32_t most, int32_t *value) {
    size_t count = 0;
    int64_t number = 0;
    for (; count < text->length && ascii_is_digit(text->data[count]); count++) {
        if (count == most_digits)
            return false;
        number = number * 10 + (text->data[count] - '0');
    }
    *text = bytes_after(*text, count);
    *value = (int32_t)number;
    return count && number <= most;
}

static bool take_date(Bytes *text, int32_t *days) {
    bool is_negative = take(text, '-');
    CivilDate date;
    if (!take_number(text, 4, 9999, &date.year) || !take(text, '-') ||
        !take_number(text, 2, 12, &date.month) || !take(text, '-') ||
        !take_number(text, 2, 31, &date.day))
        return false;
    if (is_negative)
        date.year = -date.year;
    if (!date.month || !date.day || date.day > calendar_month_length(date.year, date.month))
        return false;
    *days = calendar_days(date);
    return true;
}

// Takes ".5" if it comes next. Returns the number of digits, of which nine count.
static size_t take_nanoseconds(Bytes *text, int32_t *nanosecond) {
    *nanosecond = 0;
    if (text->length < 2 || !ascii_is_digit(text->data[1]) || !take(text, '.'))
        return 0;
    size_t count = 0;
    for (int32_t unit = 100000000; count < text->length && ascii_is_digit(text->data[count]);
         unit /= 10)
        *nanosecond += unit * (text->data[count++] - '0');
    *text = bytes_after(*text, count);
    return count;
}

typedef enum TimeForm {
    TIME_UNREADABLE,
    TIME_LOOSE, // without seconds, or with more than nine digits of a fraction
    TIME_WHOLE,
} TimeForm;

// Sets the time of day only if it is readable.
static TimeForm take_time(Bytes *text, DayTime *time) {
    int32_t hour;
    int32_t minute;
    int32_t second = 0;
    if (!take_number(text, 2, 23, &hour) || !take(text, ':') || !take_number(text, 2, 59, &minute))
        return TIME_UNREADABLE;
    bool has_seconds = take(text, ':');
    if (has_seconds && !take_number(text, 2, 59, &second))
        return TIME_UNREADABLE;
    time->second_of_day = hour * 3600 + minute * 60 + second;
    return has_seconds && take_nanoseconds(text, &time->nanosecond) <= 9 ? TIME_WHOLE : TIME_LOOSE;
}

static bool take_time_mark(Bytes *text) {
    if (text->length < 2 || !ascii_is_digit(text->data[1]))
        return false;
    return take(text, ' ') || take(text, 'T');
}

bool text_parse_date(Bytes text, int32_t *days) {
    text = bytes_trim(text);
    return take_date(&text, days);
}

bool text_parse_timestamp(Bytes text, Int128 *nanoseconds) {
    text = bytes_trim(text);
    DayTime time = {0};
    if (!take_date(&text, &time.days))
        return false;
    if (take_time_mark(&text))
        take_time(&text, &time);
    *nanoseconds = timestamp_join(time);
    return true;
}

bool text_parse_whole_timestamp(Bytes text, Int128 *nanoseconds) {
    text = bytes_trim(text);
    DayTime time = {0};
    if (!take_date(&text, &time.days) || !take_time_mark(&text) ||
        take_time(&text, &time) != TIME_WHOLE)
        return false;
    *nanoseconds = timestamp_join(time);
    return !text.length;
}

bool text_parse_timestamp_local(Bytes text, const Zone *zone, Int128 *instant) {
    text = bytes_trim(text);
    DayTime time = {0};
    if (!take_date(&text, &time.days) ||
        (take_time_mark(&text) && take_time(&text, &time) == TIME_UNREADABLE))
        return false;
    text = bytes_trim(text);
    Arena *arena = NULL;
    if (text.length && !bytes_equal(text, bytes_of(zone_name(zone)))) {
        arena = arena_create();
        zone = zone_find(arena, text);
    }
    if (zone)
        *instant = zone_to_instant(zone, timestamp_join(time));
    arena_destroy(arena);
    return zone != NULL;
}

static int take_interval_sign(Bytes *text) {
    *text = bytes_trim(*text);
    if (take(text, '-'))
        return -1;
    take(text, '+');
    return 1;
}

bool text_parse_interval_year_month(Bytes text, int32_t *months) {
    int sign = take_interval_sign(&text);
    int32_t years;
    int32_t month;
    if (!take_number(&text, 10, INT32_MAX / 12 - 1, &years) || !take(&text, '-') ||
        !take_number(&text, 10, 11, &month))
        return false;
    *months = sign * (years * 12 + month);
    return !text.length;
}

bool text_parse_interval_day_time(Bytes text, Int128 *nanoseconds) {
    int sign = take_interval_sign(&text);
    DayTime time = {0};
    if (!take_number(&text, 10, INT32_MAX, &time.days) || !take(&text, ' ') ||
        take_time(&text, &time) != TIME_WHOLE)
        return false;
    *nanoseconds = sign * timestamp_join(time);
    return !text.length;
}
