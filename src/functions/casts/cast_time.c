// Casts among DATE and the timestamps, and between those and numbers.
#include "functions/casts/cast.h"
#include "functions/time/moment.h"

#include <math.h>

static const Type nanoseconds_type = {
    .kind = TYPE_DECIMAL, .precision = DECIMAL_MAX_PRECISION, .scale = 9};

// An integer counts milliseconds, and any other number seconds.
bool row_number_as_timestamp(const Row *row, size_t argument, Int128 *timestamp) {
    const Type *type = row->arguments[argument]->type;
    Decimal seconds;
    if (type->layout == LAYOUT_REAL) {
        if (!isfinite(row_real(row, argument)))
            return false;
        seconds = decimal_of_real(row_real(row, argument), false);
    } else {
        seconds = row_decimal(row, argument);
        seconds.scale = type->kind == TYPE_DECIMAL ? seconds.scale : 3;
    }
    return decimal_convert(seconds, &nanoseconds_type, timestamp) &&
           timestamp_is_in_range(*timestamp);
}

static bool number_to_timestamp(Row *row) {
    Int128 timestamp;
    return row_number_as_timestamp(row, 0, &timestamp) ? return_integer(row, timestamp)
                                                       : return_null(row);
}

static bool seconds_to_timestamp(Row *row) {
    Int128 timestamp = (Int128)row_integer(row, 0) * 1000000000;
    return timestamp_is_in_range(timestamp) ? return_integer(row, timestamp) : return_null(row);
}

static bool counts_seconds(const Call *call) {
    return call->argument_types[0]->kind <= TYPE_BIGINT &&
           properties_flag(call->context->settings, "hive.int.timestamp.conversion.in.seconds",
                           false);
}

static bool timestamp_to_number(Row *row) {
    const Type *type = row->result->type;
    Decimal seconds = {column_integer(row->arguments[0], row->index), nanoseconds_type.scale};
    Int128 unscaled;
    if (type->kind == TYPE_BOOLEAN)
        return return_integer(row, seconds.unscaled != 0);
    if (type->kind == TYPE_DECIMAL)
        return decimal_convert(seconds, type, &unscaled) ? return_integer(row, unscaled)
                                                         : return_null(row);

    if (type->layout == LAYOUT_REAL)
        return return_real(row, decimal_to_real(seconds, type->kind == TYPE_FLOAT));
    unscaled = decimal_round(seconds, 0, ROUND_FLOOR).unscaled;
    return_integer(row, unscaled);
    return column_integer(row->result, row->index) == unscaled || return_null(row);
}

static inline bool moment_to_moment(Row *row) {
    const Zone *zone = row->invocation->call->data;
    return return_wall_clock(row, row_wall_clock(row, 0, zone), zone);
}

static bool cast_time(const Invocation *invocation, Column *result, Error *error) {
    if (!type_is_moment(result->type))
        return run_inlined(invocation, result, timestamp_to_number, error);
    if (counts_seconds(invocation->call))
        return run_inlined(invocation, result, seconds_to_timestamp, error);
    if (!type_is_moment(invocation->arguments[0]->type))
        return run_inlined(invocation, result, number_to_timestamp, error);
    return run_inlined(invocation, result, moment_to_moment, error);
}

Kernel *time_cast_kernel(const Type *from, const Type *to) {
    bool is_to_number = to->kind == TYPE_BOOLEAN || type_is_numeric(to);
    if (from->kind == TYPE_DATE && is_to_number)
        return kernel_nulls;
    if ((type_is_moment(from) && type_is_moment(to)) ||
        (from->kind == TYPE_TIMESTAMP && is_to_number) ||
        (from->kind <= TYPE_DOUBLE && to->kind == TYPE_TIMESTAMP))
        return cast_time;
    return NULL;
}
