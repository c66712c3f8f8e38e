// Times as text in a pattern, and as seconds since the epoch.
#include "functions/casts/cast.h"
#include "functions/tables.h"
#include "functions/time/moment.h"
#include "types/text_parse.h"
#include "types/time_pattern.h"

static bool format_time(Row *row) {
    time_pattern_format(row->prepared[1], row->buffer, row_wall_clock(row, 0, NULL), row_zone(row),
                        NULL);
    return return_buffer(row);
}

static bool format_seconds(Row *row) {
    Int128 instant = (Int128)row_integer(row, 0) * NANOSECONDS_PER_SECOND;
    if (!timestamp_is_in_range(instant))
        return return_null(row);
    const TimePattern *pattern = row->argument_count > 1 ? row->prepared[1] : &time_pattern_default;
    time_pattern_format(pattern, row->buffer, zone_to_local(row_zone(row), instant), row_zone(row),
                        &instant);
    return return_buffer(row);
}

static bool read_instant(const Row *row, Int128 *instant) {
    const Type *type = row->arguments[0]->type;
    if (type->kind == TYPE_TIMESTAMP_LOCAL) {
        *instant = column_integer(row->arguments[0], row->index);
        return true;
    }
    if (type_is_text(type) && row->argument_count > 1)
        return time_pattern_parse(row->prepared[1], row_text(row, 0), row_zone(row),
                                  row->invocation->arena, instant);
    if (!type_is_text(type))
        *instant = row_wall_clock(row, 0, NULL);
    else if (!text_parse_whole_timestamp(row_text(row, 0), instant))
        return false;
    *instant = zone_to_instant(row_zone(row), *instant);
    return true;
}

static bool to_seconds(Row *row) {
    Int128 instant;
    if (!row->argument_count)
        return return_integer(row,
                              floor_divide(row->invocation->call->context->moment.now_ms, 1000));
    if (!read_instant(row, &instant))
        return return_null(row);
    DayTime time = timestamp_split(instant);
    return return_integer(row, time.days * SECONDS_PER_DAY + time.second_of_day);
}

static bool refine_seconds(Call *call, Error *error) {
    if (!call->argument_count || type_is_moment(call->argument_types[0]) ||
        type_is_text(call->argument_types[0]))
        return true;
    return call_converts(call, 0, type_of(TYPE_STRING), error);
}

const Function time_text_functions[] = {
    SCALAR("date_format", "date_format(time, pattern)",
           "The time written in a pattern such as 'yyyy-MM-dd HH:mm'.",
           "timestamp string -> string", format_time, .prepare[1] = time_pattern_compile,
           .needs_zone = true),
    SCALAR("from_unixtime", "from_unixtime(seconds[, pattern])",
           "Seconds since the epoch, written as the local time.", "bigint string? -> string",
           format_seconds, .prepare[1] = time_pattern_compile, .needs_zone = true),
    SCALAR("unix_timestamp", "unix_timestamp([time[, pattern]])",
           "The seconds since the epoch of a local time, or of the statement's start.",
           "primitive? string? -> bigint", to_seconds, .refine = refine_seconds,
           .prepare[1] = time_pattern_compile, .needs_zone = true),
    SCALAR("to_unix_timestamp", "to_unix_timestamp(time[, pattern])",
           "The seconds since the epoch of a local time.", "primitive string? -> bigint",
           to_seconds, .refine = refine_seconds, .prepare[1] = time_pattern_compile,
           .needs_zone = true),
    {0},
};
