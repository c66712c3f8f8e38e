// Reads a time by a pattern of CAST(... FORMAT ...). Text that does not fit gives NULL.
#include "base/characters.h"
#include "functions/time/moment.h"
#include "functions/time/sql_format.h"
#include "types/time_pattern.h"

#include <strings.h>

typedef struct Reading {
    const SqlPattern *pattern;
    Bytes text;
    int32_t this_year;
    int32_t values[SQL_FIELD_COUNT];
} Reading;

static bool has_repeats(const SqlPattern *pattern) {
    bool is_seen[SQL_FIELD_COUNT] = {0};
    FOR_EACH (token, pattern->tokens) {
        if (token->field > SQL_SEPARATOR && is_seen[token->field])
            return true;
        is_seen[token->field] = true;
    }
    return false;
}

static const char *find_fault(const SqlPattern *pattern) {
    const bool *has = pattern->has;
    int year_count = has[SQL_YEAR] + has[SQL_ROUNDED_YEAR];
    int month_count = has[SQL_MONTH] + has[SQL_MONTH_NAME];
    int weekday_count = has[SQL_ISO_WEEKDAY] + has[SQL_WEEKDAY_NAME];
    bool has_clock = has[SQL_HOUR] || has[SQL_HOUR_OF_HALF] || has[SQL_MINUTE] || has[SQL_SECOND];
    if (has[SQL_QUARTER] || has[SQL_WEEK] || has[SQL_WEEK_OF_MONTH] || has[SQL_WEEKDAY])
        return "has Q, WW, W or D, which can only be written";
    if (has_repeats(pattern) ||
        (has[SQL_HOUR] && (has[SQL_HOUR_OF_HALF] || has[SQL_HALF_OF_DAY])) ||
        (has[SQL_SECOND_OF_DAY] && has_clock))
        return "gives a part of the time twice";
    if (has[SQL_ISO_YEAR] || has[SQL_ISO_WEEK] || weekday_count)
        return has[SQL_ISO_YEAR] && has[SQL_ISO_WEEK] && weekday_count == 1 && !year_count &&
                       !month_count && !has[SQL_DAY] && !has[SQL_DAY_OF_YEAR]
                   ? NULL
                   : "needs an ISO year, week and day, and no other part of a date";
    bool has_day =
        has[SQL_DAY_OF_YEAR] ? !month_count && !has[SQL_DAY] : month_count == 1 && has[SQL_DAY];
    return year_count == 1 && has_day
               ? NULL
               : "needs one year, and either a day of the year or a month and a day";
}

bool sql_pattern_check_for_reading(const SqlPattern *pattern, Error *error) {
    return !find_fault(pattern) || error_set(error, "the format %s", find_fault(pattern));
}

static bool accept(Reading *reading, Bytes word) {
    Bytes *text = &reading->text;
    bool is_there =
        text->length >= word.length && strncasecmp(text->data, word.data, word.length) == 0;
    *text = bytes_after(*text, is_there ? word.length : 0);
    return is_there;
}

static bool read_name(Reading *reading, const SqlToken *token, const char *const *names,
                      int count) {
    for (int i = 0; i < count; i++) {
        size_t length = min_size(strlen(names[i]), (size_t)token->width);
        if (!accept(reading, (Bytes){names[i], length}))
            continue;
        reading->values[token->field] = i + 1;
        return !reading->pattern->is_exact || token->is_unpadded ||
               accept(reading, (Bytes){"         ", (size_t)token->width - length});
    }
    return false;
}

// Any run of separators matches any other.
static bool read_separator(Reading *reading, const SqlToken *token) {
    Bytes *text = &reading->text;
    if (reading->pattern->is_exact)
        return accept(reading, token->text);
    const char *start = text->data;
    while (text->length && text->data[0] && strchr("-./,';: ", text->data[0]))
        *text = bytes_after(*text, 1);
    return text->data > start;
}

// Missing digits are those of this year. RR puts the year within fifty of it.
static int32_t complete_year(const Reading *reading, const SqlToken *token, int32_t value,
                             int digit_count) {
    int32_t year = reading->this_year;
    int32_t whole = year - year % (int32_t)decimal_powers[digit_count] + value;
    if (token->field != SQL_ROUNDED_YEAR || digit_count != 2 || (value < 50) == (year % 100 < 50))
        return whole;
    return whole + (value < 50 ? 100 : -100);
}

static bool read_number(Reading *reading, const SqlToken *token) {
    Bytes *text = &reading->text;
    bool is_rounded =
        token->field == SQL_ROUNDED_YEAR && !reading->pattern->is_exact &&
        (token == &LIST_LAST(reading->pattern->tokens) || token[1].field <= SQL_SEPARATOR);
    int most = token->field == SQL_ZONE_HOUR ? 2 : is_rounded ? 4 : token->width ? token->width : 9;
    int count = 0;
    int32_t value = 0;
    if (token->field == SQL_ZONE_HOUR && !accept(reading, bytes_of("+")))
        accept(reading, bytes_of("-"));
    for (; count < most && text->length && ascii_is_digit(text->data[0]); count++)
        value = value * 10 + take_character(text).data[0] - '0';
    if (token->field <= SQL_ISO_YEAR)
        value = complete_year(reading, token, value, count);
    reading->values[token->field] =
        token->field == SQL_FRACTION ? value * (int32_t)decimal_powers[9 - count] : value;
    return count &&
           (count == most || !reading->pattern->is_exact || token->is_unpadded || !token->width);
}

static bool read_token(Reading *reading, const SqlToken *token) {
    static const char *const halves[2][2] = {{"am", "pm"}, {"a.m.", "p.m."}};
    switch (token->field) {
    case SQL_TEXT:
        return accept(reading, token->text);
    case SQL_SEPARATOR:
        return read_separator(reading, token);
    case SQL_MONTH_NAME:
        return read_name(reading, token, month_names, 12);
    case SQL_WEEKDAY_NAME:
        return read_name(reading, token, weekday_names, 7);
    case SQL_HALF_OF_DAY:
        return read_name(reading, &(SqlToken){SQL_HALF_OF_DAY, 4, .is_unpadded = true}, halves[0],
                         2) ||
               read_name(reading, &(SqlToken){SQL_HALF_OF_DAY, 4, .is_unpadded = true}, halves[1],
                         2);
    default:
        return read_number(reading, token);
    }
}

// A field that the pattern lacks is zero, so those that stand for each other can be added.
static bool make_date(const Reading *reading, int32_t *days) {
    const int32_t *values = reading->values;
    CivilDate date = {values[SQL_YEAR] + values[SQL_ROUNDED_YEAR],
                      values[SQL_MONTH] + values[SQL_MONTH_NAME], values[SQL_DAY]};
    if (reading->pattern->has[SQL_ISO_YEAR]) {
        int32_t weekday = values[SQL_ISO_WEEKDAY] + values[SQL_WEEKDAY_NAME];
        *days = first_iso_day(values[SQL_ISO_YEAR]) + (values[SQL_ISO_WEEK] - 1) * 7 + weekday - 1;
        return weekday >= 1 && weekday <= 7 && values[SQL_ISO_WEEK] &&
               *days < first_iso_day(values[SQL_ISO_YEAR] + 1);
    }
    if (reading->pattern->has[SQL_DAY_OF_YEAR]) {
        *days = calendar_days((CivilDate){date.year, 1, values[SQL_DAY_OF_YEAR]});
        return calendar_date(*days).year == date.year;
    }
    *days = calendar_days(date);
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= calendar_month_length(date.year, date.month);
}

static bool make_time(const Reading *reading, DayTime *time) {
    const int32_t *values = reading->values;
    int32_t hour =
        values[SQL_HOUR] + values[SQL_HOUR_OF_HALF] % 12 + (values[SQL_HALF_OF_DAY] == 2 ? 12 : 0);
    time->second_of_day =
        values[SQL_SECOND_OF_DAY] + hour * 3600 + values[SQL_MINUTE] * 60 + values[SQL_SECOND];
    time->nanosecond = values[SQL_FRACTION];
    return make_date(reading, &time->days) && time->second_of_day < SECONDS_PER_DAY &&
           values[SQL_MINUTE] < 60 && values[SQL_SECOND] < 60 && values[SQL_HOUR_OF_HALF] <= 12 &&
           (values[SQL_HOUR_OF_HALF] || !reading->pattern->has[SQL_HOUR_OF_HALF]) &&
           values[SQL_ZONE_HOUR] <= 15 && values[SQL_ZONE_MINUTE] < 60;
}

bool sql_pattern_read(Row *row) {
    int64_t today =
        floor_divide(row->invocation->call->context->moment.now_ms, SECONDS_PER_DAY * 1000);
    Reading reading = {.pattern = row->prepared[1],
                       .text = row_text(row, 0),
                       .this_year = calendar_date((int32_t)today).year};
    FOR_EACH (token, reading.pattern->tokens) {
        if (!read_token(&reading, token))
            return return_null(row);
    }
    DayTime time;
    return !reading.text.length && make_time(&reading, &time)
               ? return_wall_clock(row, timestamp_join(time), NULL)
               : return_null(row);
}
