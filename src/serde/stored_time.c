#include "serde/stored_time.h"

#include "types/calendar.h"

enum {
    REMEMBERED_DAYS = 4096,
    CHANGES_THAT_DAY = INT32_MIN,
    FIRST_DAY_OF_1900 = -25567,
    WINTER_OF_2036 = 2084000000,
    SUMMER_OF_2036 = 2099000000,
};

struct WallClock {
    const Zone *zone;
    bool is_old;
    int32_t standard_offset;
    int32_t days[REMEMBERED_DAYS];
    int32_t offsets[REMEMBERED_DAYS];
};

WallClock *wall_clock_create(Arena *arena, const Zone *zone, bool is_old) {
    static const char *const plain[] = {"UTC", "GMT", "Etc/UTC", "Etc/GMT", "Z"};
    for (size_t i = 0; zone && i < COUNT_OF(plain); i++) {
        if (text_equal(zone_name(zone), plain[i]))
            return NULL;
    }
    if (!zone)
        return NULL;
    WallClock *clock = ARENA_NEW(arena, WallClock);
    clock->zone = zone;
    clock->is_old = is_old;
    int32_t winter = zone_offset(zone, WINTER_OF_2036);
    int32_t summer = zone_offset(zone, SUMMER_OF_2036);
    clock->standard_offset = winter < summer ? winter : summer;
    clock->days[0] = 1; // no slot starts with a day that belongs in it
    return clock;
}

bool writer_has_old_clock(const RowSchema *schema, const char *setting, Bytes zone_name,
                          Bytes old_clock) {
    return old_clock.data ? bytes_equal_ignoring_case(old_clock, "true")
                          : !zone_name.data && schema_flag(schema, setting, true);
}

static int32_t offset_at(WallClock *clock, DayTime time) {
    if (clock->is_old && time.days < FIRST_DAY_OF_1900)
        return clock->standard_offset;
    size_t slot = (uint32_t)time.days % REMEMBERED_DAYS;
    int64_t midnight = time.days * SECONDS_PER_DAY;
    if (clock->days[slot] != time.days) {
        int32_t offset = zone_offset(clock->zone, midnight);
        clock->days[slot] = time.days;
        clock->offsets[slot] = offset == zone_offset(clock->zone, midnight + SECONDS_PER_DAY)
                                   ? offset
                                   : CHANGES_THAT_DAY;
    }
    return clock->offsets[slot] == CHANGES_THAT_DAY
               ? zone_offset(clock->zone, midnight + time.second_of_day)
               : clock->offsets[slot];
}

void wall_clock_apply(WallClock *clock, Column *column, size_t first) {
    Int128 *values = column->values;
    for (size_t row = first; clock && row < column->count; row++) {
        if (!column_is_null(column, row))
            values[row] +=
                (Int128)offset_at(clock, timestamp_split(values[row])) * NANOSECONDS_PER_SECOND;
    }
}

void column_leave_hybrid_calendar(Column *column, size_t first) {
    if (column->type->kind == TYPE_DATE) {
        int32_t *days = column->values;
        int32_t earliest = 0;
        for (size_t row = first; row < column->count; row++)
            earliest = days[row] < earliest ? days[row] : earliest;
        for (size_t row = first; earliest < FIRST_GREGORIAN_DAY && row < column->count; row++)
            days[row] = calendar_from_hybrid(days[row]);
        return;
    }
    Int128 *values = column->values;
    for (size_t row = first; row < column->count; row++) {
        if (values[row] >= (Int128)FIRST_GREGORIAN_DAY * NANOSECONDS_PER_DAY ||
            column_is_null(column, row))
            continue;
        DayTime time = timestamp_split(values[row]);
        time.days = calendar_from_hybrid(time.days);
        values[row] = timestamp_join(time);
    }
}
