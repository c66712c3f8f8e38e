// The proleptic Gregorian calendar, as Hive 3 and later use it.
#pragma once

#include "base/common.h"

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)
#define SECONDS_PER_DAY INT64_C(86400)
#define NANOSECONDS_PER_DAY (SECONDS_PER_DAY * NANOSECONDS_PER_SECOND)

typedef struct CivilDate {
    int32_t year;
    int32_t month; // from 1
    int32_t day;   // from 1
} CivilDate;

// A TIMESTAMP taken apart.
typedef struct DayTime {
    int32_t days;
    int32_t second_of_day;
    int32_t nanosecond;
} DayTime;

static inline int64_t floor_divide(int64_t value, int64_t positive_divisor) {
    return value / positive_divisor - (value % positive_divisor < 0);
}

static inline bool calendar_is_leap_year(int32_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int32_t calendar_month_length(int32_t year, int32_t month) {
    return month == 2 ? 28 + calendar_is_leap_year(year) : 30 + ((month + month / 8) & 1);
}

// Both count years from March, which puts the leap day last, in cycles of 400 years.
static inline int32_t calendar_days(CivilDate date) {
    int64_t year = date.year - (date.month <= 2);
    int64_t month = date.month <= 2 ? date.month + 9 : date.month - 3;
    int64_t leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    return (int32_t)(year * 365 + leap_days + (153 * month + 2) / 5 + date.day - 1 - 719468);
}

static inline CivilDate calendar_date(int32_t days) {
    int64_t quarter_days = ((int64_t)days + 719468) * 4 + 3;
    int64_t century = floor_divide(quarter_days, 146097);
    uint32_t in_century = (uint32_t)(quarter_days - century * 146097) | 3;
    uint32_t day_of_year = in_century % 1461 / 4;
    uint32_t month = (5 * day_of_year + 2) / 153;
    return (CivilDate){
        .year = (int32_t)(century * 100 + in_century / 1461 + (month >= 10)),
        .month = (int32_t)(month >= 10 ? month - 9 : month + 3),
        .day = (int32_t)(day_of_year - (153 * month + 2) / 5 + 1),
    };
}

// 0 for Monday, to 6 for Sunday.
static inline int32_t weekday_of(int32_t days) {
    return (int32_t)(days + INT64_C(3) - floor_divide(days + INT64_C(3), 7) * 7);
}

static inline int32_t first_day_of_year(int32_t year) {
    return calendar_days((CivilDate){year, 1, 1});
}

// Before 1582-10-15, Hive's files mostly count days by the Julian calendar, as old Java did. This
// gives the proleptic day that has the same year, month and day.
#define FIRST_GREGORIAN_DAY (-141427)

static inline int32_t calendar_from_hybrid(int32_t days) {
    if (days >= FIRST_GREGORIAN_DAY)
        return days;
    int64_t year = floor_divide(((int64_t)days + 719470) * 4 + 3, 1461);
    return (int32_t)(days + 2 - floor_divide(year, 100) + floor_divide(year, 400));
}

// The other way. The ten days that the reform left out give the ten after them.
static inline int32_t calendar_to_hybrid(int32_t days) {
    if (days >= FIRST_GREGORIAN_DAY)
        return days;
    CivilDate date = calendar_date(days);
    int64_t year = date.year - (date.month <= 2);
    return (int32_t)(days - 2 + floor_divide(year, 100) - floor_divide(year, 400));
}

static inline Int128 timestamp_join(DayTime time) {
    return (Int128)(time.days * SECONDS_PER_DAY + time.second_of_day) * NANOSECONDS_PER_SECOND +
           time.nanosecond;
}

static inline DayTime timestamp_split(Int128 timestamp) {
    // A second is 2^9 * 1953125 nanoseconds, and the shift leaves a number that fits 64 bits.
    int64_t seconds = floor_divide((int64_t)(timestamp >> 9), 1953125);
    int64_t days = floor_divide(seconds, SECONDS_PER_DAY);
    return (DayTime){
        .days = (int32_t)days,
        .second_of_day = (int32_t)(seconds - days * SECONDS_PER_DAY),
        .nanosecond = (int32_t)(timestamp - (Int128)seconds * NANOSECONDS_PER_SECOND),
    };
}
