// Time zones, from the system's zone database. Nothing here touches the process's own zone.
#pragma once

#include "base/arena.h"

typedef struct Zone Zone;

// Takes what Java's ZoneId does ("Asia/Shanghai", "UTC", "GMT+8", "+05:30", "PST"). NULL if
// unknown.
const Zone *zone_find(Arena *arena, Bytes name);
// The zone that TZ names, or else the machine's.
const char *zone_system_name(Arena *arena);
const char *zone_name(const Zone *zone);
// Seconds east of UTC at an instant.
int32_t zone_offset(const Zone *zone, int64_t epoch_seconds);
// What the zone is called at an instant, such as "PDT".
const char *zone_abbreviation(const Zone *zone, int64_t epoch_seconds);
// Between an instant and the wall-clock time there, both in nanoseconds. As in Java, a time that
// comes twice is the earlier one, and a time in a gap moves forward by the gap's length.
Int128 zone_to_local(const Zone *zone, Int128 instant);
Int128 zone_to_instant(const Zone *zone, Int128 local);
