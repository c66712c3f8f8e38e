extern "C" {
#include "types/zone.h"

#include "types/calendar.h"
}

#include <cctz/time_zone.h>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>

struct Zone {
    cctz::time_zone rules;
    const char *name;
    bool is_fixed; // it has always had `fixed_offset`
    int32_t fixed_offset;
};

namespace {

using Instant = cctz::time_point<cctz::seconds>;

// Java's three-letter names that the zone database lacks.
const char *long_name(const std::string &name) {
    static const char *const aliases[][2] = {
        {"ACT", "Australia/Darwin"},
        {"AET", "Australia/Sydney"},
        {"AGT", "America/Argentina/Buenos_Aires"},
        {"ART", "Africa/Cairo"},
        {"AST", "America/Anchorage"},
        {"BET", "America/Sao_Paulo"},
        {"BST", "Asia/Dhaka"},
        {"CAT", "Africa/Harare"},
        {"CNT", "America/St_Johns"},
        {"CST", "America/Chicago"},
        {"CTT", "Asia/Shanghai"},
        {"EAT", "Africa/Addis_Ababa"},
        {"ECT", "Europe/Paris"},
        {"IET", "America/Indiana/Indianapolis"},
        {"IST", "Asia/Kolkata"},
        {"JST", "Asia/Tokyo"},
        {"MIT", "Pacific/Apia"},
        {"NET", "Asia/Yerevan"},
        {"NST", "Pacific/Auckland"},
        {"PLT", "Asia/Karachi"},
        {"PNT", "America/Phoenix"},
        {"PRT", "America/Puerto_Rico"},
        {"PST", "America/Los_Angeles"},
        {"SST", "Pacific/Guadalcanal"},
        {"VST", "Asia/Ho_Chi_Minh"},
        {"Z", "UTC"},
    };
    for (const auto &alias : aliases) {
        if (name == alias[0])
            return alias[1];
    }
    return name.c_str();
}

// [GMT | UTC | UT] (+ | -) (H | HH | HHMM | H:MM | HH:MM)
bool parse_offset(const char *text, int *seconds) {
    for (const char *prefix : {"GMT", "UTC", "UT"}) {
        if (bytes_start_with(bytes_of(text), bytes_of(prefix))) {
            text += strlen(prefix);
            break;
        }
    }
    if ((*text != '+' && *text != '-') || !ascii_is_digit(text[1]))
        return false;
    char *end;
    long hours = strtol(text + 1, &end, 10);
    long minutes = 0;
    if (*end == ':' && ascii_is_digit(end[1])) {
        minutes = strtol(end + 1, &end, 10);
    } else if (end - text > 3) {
        minutes = hours % 100;
        hours /= 100;
    }
    if (*end || hours > 18 || minutes > 59)
        return false;
    *seconds = static_cast<int>(hours * 3600 + minutes * 60) * (*text == '-' ? -1 : 1);
    return true;
}

// The library would take any other name as a path.
bool is_database_name(const std::string &name) {
    return !name.empty() && name[0] != '/' &&
           name.find_first_of(std::string(".:\0", 3)) == std::string::npos;
}

int64_t whole_seconds(Int128 nanoseconds) {
    DayTime time = timestamp_split(nanoseconds);
    return time.days * SECONDS_PER_DAY + time.second_of_day;
}

} // namespace

const Zone *zone_find(Arena *arena, Bytes name) {
    std::string text(name.data, name.length);
    cctz::time_zone rules;
    int offset;
    if (parse_offset(text.c_str(), &offset))
        rules = cctz::fixed_time_zone(cctz::seconds(offset));
    else if (!is_database_name(text) || !cctz::load_time_zone(long_name(text), &rules))
        return nullptr;
    Instant long_ago(cctz::seconds(-(INT64_C(1) << 50)));
    cctz::time_zone::civil_transition first;
    return new (arena_allocate(arena, sizeof(Zone)))
        Zone{rules, arena_copy_text(arena, name), !rules.next_transition(long_ago, &first),
             rules.lookup(long_ago).offset};
}

const char *zone_system_name(Arena *arena) {
    const char *name = getenv("TZ");
    if (name && *name == ':')
        name++;
    if (name && *name && *name != '/')
        return arena_copy_text(arena, bytes_of(name));
    char *path = realpath(name && *name ? name : "/etc/localtime", nullptr);
    const char *folder = path ? strstr(path, "zoneinfo/") : nullptr;
    name = folder ? arena_copy_text(arena, bytes_of(folder + strlen("zoneinfo/"))) : "UTC";
    free(path);
    return name;
}

const char *zone_name(const Zone *zone) {
    return zone->name;
}

int32_t zone_offset(const Zone *zone, int64_t epoch_seconds) {
    return zone->is_fixed ? zone->fixed_offset
                          : zone->rules.lookup(Instant(cctz::seconds(epoch_seconds))).offset;
}

const char *zone_abbreviation(const Zone *zone, int64_t epoch_seconds) {
    const char *letters = zone->rules.lookup(Instant(cctz::seconds(epoch_seconds))).abbr;
    return *letters == '+' || *letters == '-' ? zone->name : letters;
}

Int128 zone_to_local(const Zone *zone, Int128 instant) {
    return instant + Int128{zone_offset(zone, whole_seconds(instant))} * NANOSECONDS_PER_SECOND;
}

Int128 zone_to_instant(const Zone *zone, Int128 local) {
    if (zone->is_fixed)
        return local - Int128{zone->fixed_offset} * NANOSECONDS_PER_SECOND;
    DayTime time = timestamp_split(local);
    CivilDate date = calendar_date(time.days);
    int64_t seconds = whole_seconds(local);
    cctz::civil_second civil(date.year, date.month, date.day, time.second_of_day / 3600,
                             time.second_of_day / 60 % 60, time.second_of_day % 60);
    Instant instant = zone->rules.lookup(civil).pre;
    return local + Int128{instant.time_since_epoch().count() - seconds} * NANOSECONDS_PER_SECOND;
}
