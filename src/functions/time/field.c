// The fields of dates, timestamps and intervals: reading one, rounding down to one, and INTERVAL.
#include "functions/casts/cast.h"
#include "functions/tables.h"
#include "functions/time/moment.h"
#include "types/text_parse.h"

typedef enum Unit {
    UNIT_YEAR,
    UNIT_QUARTER,
    UNIT_MONTH,
    UNIT_WEEK,
    UNIT_DAY,
    UNIT_HOUR,
    UNIT_MINUTE,
    UNIT_SECOND,
    UNIT_WEEKDAY
} Unit;

static const struct {
    const char *name;
    int32_t size;  // in months up to UNIT_MONTH, and then in seconds
    int32_t cycle; // how many make the next unit of an interval; 0 for the largest
} units[] = {
    {"year", 12, 0},
    {"quarter", 3, 4},
    {"month", 1, 12},
    {"week", 7 * SECONDS_PER_DAY, 0},
    {"day", SECONDS_PER_DAY, 0},
    {"hour", 3600, 24},
    {"minute", 60, 60},
    {"second", 1, 60},
};

static Unit unit_of(const Call *call) {
    return *(const Unit *)((const Signature *)call->function->definition)->detail;
}

// By ISO 8601, a week belongs to the year that has its Thursday.
static int32_t week_of_year(int32_t days) {
    int32_t thursday = days - weekday_of(days) + 3;
    return (thursday - first_day_of_year(calendar_date(thursday).year)) / 7 + 1;
}

SPECIALISED void read_date_fields(const Invocation *invocation, Column *result, Unit unit) {
    const int32_t *days = invocation->arguments[0]->values;
    int32_t *restrict fields = result->values;
    for (size_t row = 0, count = result->count; row < count; row++) {
        CivilDate date = calendar_date(days[row]);
        fields[row] = unit == UNIT_YEAR    ? date.year
                      : unit == UNIT_MONTH ? date.month
                      : unit == UNIT_DAY   ? date.day
                                           : (date.month + 2) / 3;
    }
}

static bool read_week_field(Row *row) {
    int32_t days = (int32_t)row_integer(row, 0);
    return return_integer(row, unit_of(row->invocation->call) == UNIT_WEEK
                                   ? week_of_year(days)
                                   : (weekday_of(days) + 1) % 7 + 1);
}

static bool date_fields(const Invocation *invocation, Column *result, Error *error) {
    switch (unit_of(invocation->call)) {
    case UNIT_YEAR:
        read_date_fields(invocation, result, UNIT_YEAR);
        return true;
    case UNIT_QUARTER:
        read_date_fields(invocation, result, UNIT_QUARTER);
        return true;
    case UNIT_MONTH:
        read_date_fields(invocation, result, UNIT_MONTH);
        return true;
    case UNIT_DAY:
        read_date_fields(invocation, result, UNIT_DAY);
        return true;
    default:
        return run_inlined(invocation, result, read_week_field, error);
    }
}

// A time of day with no date will do too.
static bool parse_time(Bytes text, Int128 *time) {
    char dated[] = "1970-01-01 00:00:00.000000000";
    size_t date_length = strlen("1970-01-01 ");
    if (text_parse_timestamp(text, time))
        return true;
    if (text.length >= sizeof dated - date_length)
        return false;
    memcpy(dated + date_length, text.data, text.length);
    return text_parse_whole_timestamp((Bytes){dated, date_length + text.length}, time);
}

static bool read_field(Row *row) {
    const Column *column = row->arguments[0];
    Unit unit = unit_of(row->invocation->call);
    Int128 value = 0;
    if (!type_is_text(column->type))
        value = column_integer(column, row->index);
    else if (!parse_time(row_text(row, 0), &value))
        return return_null(row);
    int64_t amount = column->type->kind == TYPE_INTERVAL_YEAR_MONTH ? (int64_t)value
                     : column->type->kind == TYPE_INTERVAL_DAY_TIME
                         ? (int64_t)(value / NANOSECONDS_PER_SECOND)
                         : timestamp_split(value).second_of_day;
    amount /= units[unit].size;
    return return_integer(row, units[unit].cycle ? amount % units[unit].cycle : amount);
}

static bool refine_field(Call *call, Error *error) {
    const Type *type = call->argument_types[0];
    Unit unit = unit_of(call);
    if (type->kind == TYPE_INTERVAL_YEAR_MONTH
            ? unit == UNIT_YEAR || unit == UNIT_MONTH
            : type->kind == TYPE_INTERVAL_DAY_TIME && unit >= UNIT_DAY && unit <= UNIT_SECOND)
        return true;
    if (!type_is_moment(type) && !type_is_text(type) && type->kind != TYPE_VOID)
        return call_refuses(call, 0, "a date, a timestamp or a string", error);
    if (unit <= UNIT_DAY || unit == UNIT_WEEKDAY) {
        call->argument_types[0] = type_of(TYPE_DATE);
        call->kernel = date_fields;
    } else if (!type_is_text(type)) {
        call->argument_types[0] = type_of(TYPE_TIMESTAMP);
    }
    return true;
}

static bool floor_to_unit(Row *row) {
    Unit unit = unit_of(row->invocation->call);
    DayTime time = timestamp_split(row_wall_clock(row, 0, row_zone(row)));
    time.nanosecond = 0;
    time.second_of_day -=
        unit > UNIT_DAY ? time.second_of_day % units[unit].size : time.second_of_day;
    if (unit == UNIT_WEEK)
        time.days -= weekday_of(time.days);
    if (unit <= UNIT_MONTH)
        time.days = first_day_of_period(time.days, units[unit].size);
    return return_wall_clock(row, timestamp_join(time), row_zone(row));
}

static bool refine_floor(Call *call, Error *error) {
    const Type *type = call->argument_types[0];
    if (!type_is_moment(type) && !type_is_text(type) && type->kind != TYPE_VOID)
        return call_refuses(call, 0, "a timestamp", error);
    if (type->kind != TYPE_TIMESTAMP_LOCAL)
        call->argument_types[0] = type_of(TYPE_TIMESTAMP);
    return call_returns(call, call->argument_types[0], kernel_rows);
}

static const void *find_unit(Arena *arena, Bytes name, Error *error) {
    for (size_t unit = 0; unit < COUNT_OF(units); unit++) {
        if (bytes_equal_ignoring_case(name, units[unit].name))
            return ARENA_MAKE(arena, Unit, (Unit)unit);
    }
    error_format(error, "\"%.*s\" is not a unit of time", BYTES_FORMAT(name));
    return NULL;
}

static bool make_interval(Row *row) {
    static const Type nanoseconds = {.kind = TYPE_DECIMAL, .precision = 28, .scale = 9};
    Unit unit = *(const Unit *)row->prepared[1];
    Int128 count;
    bool is_read =
        type_is_text(row->arguments[0]->type)
            ? text_parse_decimal(row_text(row, 0), nanoseconds.precision, nanoseconds.scale, &count)
            : decimal_convert(row_decimal(row, 0), &nanoseconds, &count);
    if (!is_read || (unit != UNIT_SECOND && count % NANOSECONDS_PER_SECOND))
        return error_set(row->error, "the length of an interval must be a %snumber of %ss",
                         unit == UNIT_SECOND ? "" : "whole ", units[unit].name);
    count *= units[unit].size;
    if (unit > UNIT_MONTH)
        return timestamp_is_in_range(count) ? return_integer(row, count) : return_null(row);
    count /= NANOSECONDS_PER_SECOND;
    return count == (int32_t)count ? return_integer(row, count) : return_null(row);
}

static bool refine_interval(Call *call, Error *error) {
    const Unit *unit = ((const BoundSignature *)call->data)->prepared[1];
    const Type *type = call->argument_types[0];
    if (!unit)
        return call_refuses(call, 1, "a constant", error);
    call->result_type =
        type_of(*unit <= UNIT_MONTH ? TYPE_INTERVAL_YEAR_MONTH : TYPE_INTERVAL_DAY_TIME);
    return type_is_exact(type) || type_is_text(type) ||
           call_converts(call, 0, type_of(TYPE_STRING), error);
}

#define FIELD(name, unit, summary)                                                               \
    SCALAR(name, name "(time)", summary, "primitive -> int", read_field, .refine = refine_field, \
           .detail = &(const Unit){unit})
#define FLOOR(name, unit)                                                                         \
    SCALAR("floor_" name, "floor_" name "(timestamp)", "The start of its " name ".", "primitive", \
           floor_to_unit, .refine = refine_floor, .detail = &(const Unit){unit},                  \
           .needs_zone = true)

const Function field_functions[] = {
    FIELD("year", UNIT_YEAR, "The year."),
    FIELD("quarter", UNIT_QUARTER, "The quarter of the year, from 1."),
    FIELD("month", UNIT_MONTH, "The month, from 1."),
    FIELD("weekofyear", UNIT_WEEK, "The week of the year, by ISO 8601."),
    FIELD("day", UNIT_DAY, "The day of the month."),
    FIELD("dayofweek", UNIT_WEEKDAY, "The day of the week, from 1 for Sunday."),
    FIELD("hour", UNIT_HOUR, "The hour, from 0 to 23."),
    FIELD("minute", UNIT_MINUTE, "The minute of the hour."),
    FIELD("second", UNIT_SECOND, "The whole second of the minute."),
    FLOOR("year", UNIT_YEAR),
    FLOOR("quarter", UNIT_QUARTER),
    FLOOR("month", UNIT_MONTH),
    FLOOR("week", UNIT_WEEK),
    FLOOR("day", UNIT_DAY),
    FLOOR("hour", UNIT_HOUR),
    FLOOR("minute", UNIT_MINUTE),
    FLOOR("second", UNIT_SECOND),
    SCALAR("$interval", "INTERVAL count unit", "An interval of that many units.",
           "primitive string", make_interval, .refine = refine_interval, .prepare[1] = find_unit),
    {0},
};
