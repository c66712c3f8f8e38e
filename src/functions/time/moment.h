// DATE, TIMESTAMP and TIMESTAMP WITH LOCAL TIME ZONE as one thing: the time on a wall clock.
#pragma once

#include "functions/row.h"

// Arithmetic that goes further from 1970 than this, some five million years, gives NULL.
enum {
    MOMENT_MAX_DAYS = 1 << 30
};

static inline bool timestamp_is_in_range(Int128 timestamp) {
    Int128 limit = (Int128)MOMENT_MAX_DAYS * NANOSECONDS_PER_DAY;
    return timestamp > -limit && timestamp < limit;
}

// Only TIMESTAMP WITH LOCAL TIME ZONE reads the zone.
static inline Int128 row_wall_clock(const Row *row, size_t argument, const Zone *zone) {
    const Column *column = row->arguments[argument];
    Int128 value = column_integer(column, row->index);
    if (column->type->kind == TYPE_DATE)
        return value * NANOSECONDS_PER_DAY;
    return column->type->kind == TYPE_TIMESTAMP_LOCAL ? zone_to_local(zone, value) : value;
}

static inline bool return_wall_clock(const Row *row, Int128 time, const Zone *zone) {
    TypeKind kind = row->result->type->kind;
    if (!timestamp_is_in_range(time))
        return return_null(row);
    if (kind == TYPE_DATE)
        return return_integer(row, timestamp_split(time).days);
    return return_integer(row, kind == TYPE_TIMESTAMP_LOCAL ? zone_to_instant(zone, time) : time);
}

// A day that the new month lacks becomes its last. False if that is out of range.
MUST_CHECK static inline bool date_add_months(CivilDate *date, Int128 months) {
    if (months > MOMENT_MAX_DAYS / 32 || months < -MOMENT_MAX_DAYS / 32)
        return false;
    int64_t total = date->year * INT64_C(12) + date->month - 1 + (int64_t)months;
    date->year = (int32_t)floor_divide(total, 12);
    date->month = (int32_t)(total - date->year * INT64_C(12) + 1);
    int32_t length = calendar_month_length(date->year, date->month);
    date->day = date->day < length ? date->day : length;
    return true;
}

// Of the month, quarter or year, by its length in months.
static inline int32_t first_day_of_period(int32_t days, int32_t months) {
    CivilDate date = calendar_date(days);
    return calendar_days((CivilDate){date.year, date.month - (date.month - 1) % months, 1});
}

// As a cast of a number to TIMESTAMP.
MUST_CHECK bool row_number_as_timestamp(const Row *row, size_t argument, Int128 *timestamp);
