#include "support.h"

#include "types/calendar.h"
#include "types/zone.h"

#include <time.h>

static void every_day_agrees_with_the_c_library(UNUSED void **state) {
    for (int32_t days = -719528; days <= 2932896; days++) {
        time_t seconds = days * SECONDS_PER_DAY;
        struct tm expected;
        gmtime_r(&seconds, &expected);
        CivilDate date = calendar_date(days);
        assert_true(date.year == expected.tm_year + 1900 && date.month == expected.tm_mon + 1 &&
                    date.day == expected.tm_mday);
        assert_true(date.day <= calendar_month_length(date.year, date.month));
        assert_true(calendar_days(date) == days);
    }
}

static void a_time_before_the_epoch_splits_downwards(UNUSED void **state) {
    DayTime time = timestamp_split(-1);
    assert_true(time.days == -1 && time.second_of_day == 86399 && time.nanosecond == 999999999);
    assert_true(timestamp_join(time) == -1);
}

static void zones_are_named_as_in_java(void **state) {
    assert_int_equal(zone_offset(zone_find(*state, bytes_of("GMT+8")), 0), 8 * 3600);
    assert_int_equal(zone_offset(zone_find(*state, bytes_of("-0530")), 0), -19800);
    assert_int_equal(zone_offset(zone_find(*state, bytes_of("PST")), 1593604800), -7 * 3600);
    assert_null(zone_find(*state, bytes_of("../../../etc/localtime")));
    assert_null(zone_find(*state, bytes_of("Nowhere")));
}

static void a_time_in_a_gap_moves_forward(void **state) {
    const Zone *zone = zone_find(*state, bytes_of("America/New_York"));
    int32_t day = calendar_days((CivilDate){2020, 3, 8});
    Int128 instant = zone_to_instant(zone, timestamp_join((DayTime){day, 9000, 0}));
    assert_true(zone_to_local(zone, instant) == timestamp_join((DayTime){day, 12600, 0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_day_agrees_with_the_c_library),
        cmocka_unit_test(a_time_before_the_epoch_splits_downwards),
        ARENA_TEST(zones_are_named_as_in_java),
        ARENA_TEST(a_time_in_a_gap_moves_forward),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
