// Moving dates and times, and measuring between them.
#include "functions/casts/cast.h"
#include "functions/scalar/rounding.h"
#include "functions/tables.h"

#include "functions/time/moment.h"
#include "types/time_pattern.h"

#include <strings.h>

static bool return_day_as_text(const Row *row, int32_t days) {
    Column date = {.type = type_of(TYPE_DATE), .count = 1, .values = &days};
    cast_append_text(row->buffer, &date, 0, NULL);
    return return_buffer(row);
}

// The detail is the direction.
static bool add_days(Row *row) {
    Int128 days = row_integer(row, 0) + (Int128)row_integer(row, 1) * *(const int *)row_detail(row);
    return days > -MOMENT_MAX_DAYS && days < MOMENT_MAX_DAYS ? return_integer(row, days)
                                                             : return_null(row);
}

static bool days_between(Row *row) {
    return return_integer(row, row_integer(row, 0) - row_integer(row, 1));
}

static bool ends_month(CivilDate date) {
    return date.day == calendar_month_length(date.year, date.month);
}

static bool add_months(Row *row) {
    DayTime time = timestamp_split(row_wall_clock(row, 0, NULL));
    CivilDate date = calendar_date(time.days);
    date.day = ends_month(date) ? 31 : date.day;
    if (!date_add_months(&date, row_integer(row, 1)))
        return return_null(row);
    time.days = calendar_days(date);
    if (row->argument_count < 3)
        return return_day_as_text(row, time.days);
    time_pattern_format(row->prepared[2], row->buffer, timestamp_join(time), row_zone(row), NULL);
    return return_buffer(row);
}

// The part of a month is counted as if each had 31 days.
static bool months_between(Row *row) {
    DayTime end = timestamp_split(row_wall_clock(row, 0, NULL));
    DayTime start = timestamp_split(row_wall_clock(row, 1, NULL));
    CivilDate last = calendar_date(end.days);
    CivilDate first = calendar_date(start.days);
    double months = (last.year - first.year) * 12 + last.month - first.month;
    if (last.day == first.day || (ends_month(last) && ends_month(first)))
        return return_real(row, months);
    months += (double)((last.day - first.day) * SECONDS_PER_DAY + end.second_of_day -
                       start.second_of_day) /
              (31.0 * SECONDS_PER_DAY);
    return return_real(row, row->argument_count < 3 || row_integer(row, 2)
                                ? real_round(months, 8, ROUND_HALF_UP)
                                : months);
}

static bool last_day(Row *row) {
    CivilDate date = calendar_date((int32_t)row_integer(row, 0));
    date.day = calendar_month_length(date.year, date.month);
    return return_day_as_text(row, calendar_days(date));
}

static bool next_day(Row *row) {
    int32_t days = (int32_t)row_integer(row, 0);
    Bytes name = row_text(row, 1);
    for (int32_t weekday = 0; weekday < 7; weekday++) {
        bool is_known_length =
            name.length == 2 || name.length == 3 || name.length == strlen(weekday_names[weekday]);
        if (is_known_length && strncasecmp(name.data, weekday_names[weekday], name.length) == 0)
            return return_day_as_text(row, days + (weekday - weekday_of(days) + 6) % 7 + 1);
    }
    return return_null(row);
}

static bool truncate_date(Row *row) {
    static const struct {
        const char *name;
        int32_t months;
    } periods[] = {{"MM", 1},      {"MON", 1}, {"MONTH", 1}, {"Q", 3},
                   {"QUARTER", 3}, {"YY", 12}, {"YYYY", 12}, {"YEAR", 12}};
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        if (bytes_equal(row_text(row, 1), bytes_of(periods[i].name)))
            return return_day_as_text(
                row, first_day_of_period((int32_t)row_integer(row, 0), periods[i].months));
    }
    return return_null(row);
}

static bool refine_truncate(Call *call, Error *error) {
    const Type *type = call->argument_types[0];
    if (type_is_numeric(type))
        return rounding_refine_truncate(call, error);
    if (!type_is_moment(type) && !type_is_text(type) && type->kind != TYPE_VOID)
        return call_refuses(call, 0, "a number, a date, a timestamp or a string", error);
    call->argument_types[0] = type_of(TYPE_DATE);
    if (call->argument_count == 2 && type_is_numeric(call->argument_types[1]))
        return call_refuses(call, 1, "a string such as 'MM'", error);
    return call_expects_count(call, 2, 2, error) &&
           call_converts(call, 1, type_of(TYPE_STRING), error);
}

// As in Java, a name that is not known means UTC.
static const void *find_zone(Arena *arena, Bytes name, Error *error UNUSED) {
    const Zone *zone = zone_find(arena, name);
    return zone ? zone : zone_find(arena, bytes_of("UTC"));
}

// The detail is whether the time comes from UTC.
static bool change_zone(Row *row) {
    Int128 time;
    if (row->arguments[0]->type->kind == TYPE_TIMESTAMP)
        time = row_wall_clock(row, 0, NULL);
    else if (!row_number_as_timestamp(row, 0, &time))
        return return_null(row);
    return return_integer(row, (*(const bool *)row_detail(row) ? zone_to_local : zone_to_instant)(
                                   row->prepared[1], time));
}

static bool refine_zone_change(Call *call, Error *error UNUSED) {
    if (!type_is_numeric(call->argument_types[0]))
        call->argument_types[0] = type_of(TYPE_TIMESTAMP);
    return true;
}

const Function date_functions[] = {
    SCALAR("to_date", "to_date(time)", "The date of a timestamp or string.", "date -> date",
           .kernel = kernel_view),
    SCALAR("date_add", "date_add(date, days)", "The date that many days later.", "date int -> date",
           add_days, .detail = &(const int){1}),
    SCALAR("date_sub", "date_sub(date, days)", "The date that many days earlier.",
           "date int -> date", add_days, .detail = &(const int){-1}),
    SCALAR("datediff", "datediff(end, start)", "The number of days from start to end.",
           "date date -> int", days_between),
    SCALAR("add_months", "add_months(date, months[, pattern])",
           "The date that many months later, as a string; the last day of a month stays so.",
           "timestamp int string? -> string", add_months, .prepare[2] = time_pattern_compile,
           .needs_zone = true),
    SCALAR("months_between", "months_between(end, start[, rounds])",
           "The number of months from start to end, to 8 decimal places.",
           "timestamp timestamp boolean? -> double", months_between),
    SCALAR("last_day", "last_day(date)", "The last day of its month, as a string.",
           "date -> string", last_day),
    SCALAR("next_day", "next_day(date, weekday)",
           "The first later date on that day of the week, as a string.", "date text -> string",
           next_day),
    SCALAR(
        "trunc", "trunc(date, 'MM', 'Q' or 'YY'), trunc(number[, places])",
        "The first day of the period as a string, or the number cut to that many decimal places.",
        "primitive primitive? -> string", truncate_date, .refine = refine_truncate),
    SCALAR("from_utc_timestamp", "from_utc_timestamp(time, zone)",
           "A time in UTC as the time in that zone.", "primitive string -> timestamp", change_zone,
           .refine = refine_zone_change, .prepare[1] = find_zone, .detail = &(const bool){true}),
    SCALAR("to_utc_timestamp", "to_utc_timestamp(time, zone)",
           "A time in that zone as the time in UTC.", "primitive string -> timestamp", change_zone,
           .refine = refine_zone_change, .prepare[1] = find_zone, .detail = &(const bool){false}),
    {0},
};
