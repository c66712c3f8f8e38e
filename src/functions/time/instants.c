// Times on other scales: milliseconds, fixed windows, and the calendar of old Hive.
#include "functions/tables.h"
#include "functions/time/moment.h"

static Int128 round_down(Int128 value, Int128 step) {
    return value - (value % step + step) % step;
}

static bool to_milliseconds(Row *row) {
    return return_integer(row, round_down(column_integer(row->arguments[0], row->index), 1000000) /
                                   1000000);
}

static bool refine_milliseconds(Call *call, Error *error) {
    return call->argument_types[0]->kind == TYPE_TIMESTAMP_LOCAL ||
           call_converts(call, 0, type_of(TYPE_TIMESTAMP), error);
}

static bool window_start(Row *row) {
    Int128 width = column_integer(row->arguments[1], row->index);
    Int128 origin = row->argument_count > 2 ? row_wall_clock(row, 2, NULL) : 0;
    if (width <= 0)
        return error_set(row->error, "the interval of tumbling_window must be positive");
    return return_wall_clock(row, origin + round_down(row_wall_clock(row, 0, NULL) - origin, width),
                             NULL);
}

static bool refine_window(Call *call, Error *error) {
    return call->argument_types[1]->kind == TYPE_INTERVAL_DAY_TIME ||
           call_refuses(call, 1, "an interval of days to seconds", error);
}

// Before 15 October 1582, the date that the day has in the Julian calendar.
static bool to_hybrid_calendar(Row *row) {
    DayTime time = timestamp_split(row_wall_clock(row, 0, NULL));
    time.days = calendar_from_hybrid(time.days);
    return return_wall_clock(row, timestamp_join(time), NULL);
}

static bool refine_hybrid(Call *call, Error *error) {
    TypeKind kind = call->argument_types[0]->kind;
    return kind == TYPE_DATE || kind == TYPE_TIMESTAMP || kind == TYPE_VOID ||
           call_refuses(call, 0, "a date or a timestamp", error);
}

const Function instant_functions[] = {
    SCALAR("to_epoch_milli", "to_epoch_milli(timestamp)",
           "The milliseconds since 1970, taking a plain timestamp as UTC.", "primitive -> bigint",
           to_milliseconds, .refine = refine_milliseconds),
    SCALAR("tumbling_window", "tumbling_window(timestamp, interval[, origin])",
           "The start of the window of that length that holds the time.",
           "timestamp primitive timestamp? -> timestamp", window_start, .refine = refine_window),
    SCALAR("datetime_legacy_hybrid_calendar", "datetime_legacy_hybrid_calendar(time)",
           "The same moment as Hive 2's Julian and Gregorian calendar names it.",
           "primitive -> first", to_hybrid_calendar, .refine = refine_hybrid),
    {0},
};
