// From the dates and times that files hold to the ones that their writers meant.
#pragma once

#include "serde/serde.h"
#include "types/zone.h"

// What Hive records in Parquet and Avro files.
#define WRITER_ZONE_KEY "writer.time.zone"
#define WRITER_OLD_CLOCK_KEY "writer.zone.conversion.legacy"

// Turns instants into wall-clock times, and remembers the offsets of the days that it has seen.
typedef struct WallClock WallClock;

// NULL, which changes nothing, if `zone` is NULL or UTC. An old clock is as java.util.TimeZone,
// which gives every time before 1900 the zone's present standard offset.
WallClock *wall_clock_create(Arena *arena, const Zone *zone, bool is_old);
// From those two values, each with no `data` if it is missing, or else from a setting.
bool writer_has_old_clock(const RowSchema *schema, const char *setting, Bytes zone_name,
                          Bytes old_clock);
// Rewrites the TIMESTAMP values of a column, from a row on.
void wall_clock_apply(WallClock *clock, Column *column, size_t first);
// Rewrites DATE or TIMESTAMP values whose writer counted early days by the Julian calendar.
void column_leave_hybrid_calendar(Column *column, size_t first);
