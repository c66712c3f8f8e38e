// Reading a time in a pattern. As in Java, the widths are strict and the case is not.
#include "base/characters.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/time_pattern.h"

enum {
    MISSING = -1,
    MAX_NUMBER_DIGITS = 9,
    MAX_OPTIONAL_DEPTH = 16
};

typedef enum Slot {
    SLOT_YEAR,
    SLOT_MONTH,
    SLOT_DAY,
    SLOT_DAY_OF_YEAR,
    SLOT_WEEKDAY,
    SLOT_HOUR,
    SLOT_HALF_DAY_HOUR,
    SLOT_HALF_DAY,
    SLOT_MINUTE,
    SLOT_SECOND,
    SLOT_NANOSECOND,
    SLOT_UNUSED,
    SLOT_COUNT,
} Slot;

typedef struct Reading {
    Bytes rest;
    int32_t slots[SLOT_COUNT];
    Bytes zone; // its name, if the text has one
} Reading;

static const struct {
    char letter;
    Slot slot;
    int32_t least;
    int32_t most;
} numbers[] = {
    {'y', SLOT_YEAR, 1, 999999},
    {'u', SLOT_YEAR, 0, 999999},
    {'M', SLOT_MONTH, 1, 12},
    {'L', SLOT_MONTH, 1, 12},
    {'d', SLOT_DAY, 1, 31},
    {'D', SLOT_DAY_OF_YEAR, 1, 366},
    {'H', SLOT_HOUR, 0, 24},
    {'k', SLOT_HOUR, 0, 24},
    {'h', SLOT_HALF_DAY_HOUR, 0, 12},
    {'K', SLOT_HALF_DAY_HOUR, 0, 11},
    {'m', SLOT_MINUTE, 0, 59},
    {'s', SLOT_SECOND, 0, 59},
    {'S', SLOT_NANOSECOND, 0, INT32_MAX},
    {'n', SLOT_NANOSECOND, 0, 999999999},
};

static bool take_word(Bytes *rest, const char *word, size_t length) {
    if (rest->length < length)
        return false;
    for (size_t i = 0; i < length; i++) {
        if (ascii_lower(rest->data[i]) != ascii_lower(word[i]))
            return false;
    }
    *rest = bytes_after(*rest, length);
    return true;
}

static bool take_name(Reading *reading, const char *const *names, int32_t count, size_t length,
                      Slot slot) {
    for (int32_t i = 0; i < count; i++) {
        if (take_word(&reading->rest, names[i], length ? length : strlen(names[i]))) {
            reading->slots[slot] = i + (slot == SLOT_MONTH);
            return true;
        }
    }
    return false;
}

// Leaves `reserved` digits for the fields that follow.
static bool take_digits(Bytes *rest, size_t least, size_t most, size_t reserved, int32_t *value) {
    size_t count = 0;
    while (count < rest->length && count < most + reserved && ascii_is_digit(rest->data[count]))
        count++;
    if (count < least)
        return false;
    count = count < least + reserved ? least : count - reserved;
    *value = 0;
    for (size_t i = 0; i < count; i++)
        *value = *value * 10 + (rest->data[i] - '0');
    *rest = bytes_after(*rest, count);
    return true;
}

static bool has_fixed_width(const TimeToken *token) {
    return token->letter == 'S' || (token->count == 2 && strchr("yuYMLdHkhKmsw", token->letter)) ||
           (token->letter == 'D' && token->count == 3);
}

static bool take_number(Reading *reading, const TimeToken *token, const TimeToken *end) {
    size_t reserved = 0;
    for (const TimeToken *next = token + 1;
         !has_fixed_width(token) && next < end && has_fixed_width(next); next++)
        reserved += next->count;
    // A year of four letters or more needs a sign to be longer.
    bool is_exact = has_fixed_width(token) || token->count >= 4;
    int32_t value;
    if (token->count > MAX_NUMBER_DIGITS ||
        !take_digits(&reading->rest, token->count, is_exact ? token->count : MAX_NUMBER_DIGITS,
                     reserved, &value))
        return false;
    if (token->count == 2 && (token->letter == 'y' || token->letter == 'u'))
        value += 2000;
    if (token->letter == 'S')
        value *= (int32_t)decimal_powers[9 - token->count];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (numbers[i].letter == token->letter) {
            reading->slots[numbers[i].slot] = token->letter == 'k' ? value % 24 : value;
            return value >= numbers[i].least && value <= numbers[i].most;
        }
    }
    return true;
}

// Hive checks an offset, and then takes the time as a local one all the same.
static bool take_offset(Bytes *rest) {
    if (take_word(rest, "Z", 1))
        return true;
    bool is_named = take_word(rest, "GMT", 3);
    if (!take_word(rest, "-", 1) && !take_word(rest, "+", 1))
        return is_named;
    int32_t hours;
    int32_t minutes = 0;
    if (!take_digits(rest, 2, 2, 0, &hours))
        return false;
    bool has_colon = take_word(rest, ":", 1);
    bool has_minutes = take_digits(rest, 2, 2, 0, &minutes);
    return hours <= 18 && minutes < 60 && (has_minutes || !has_colon);
}

static bool take_zone(Reading *reading) {
    Bytes rest = reading->rest;
    size_t length = 0;
    while (length < rest.length &&
           (ascii_is_letter(rest.data[length]) || ascii_is_digit(rest.data[length]) ||
            strchr("/_+-:", rest.data[length])))
        length++;
    reading->zone = (Bytes){rest.data, length};
    reading->rest = bytes_after(rest, length);
    return length;
}

static bool take_token(Reading *reading, const TimeToken *token, const TimeToken *end) {
    static const char *const half_days[] = {"AM", "PM"};
    static const char *const eras[] = {"AD"};
    size_t name_length = token->count == 4 ? 0 : 3;
    switch (token->letter) {
    case 0:
        return take_word(&reading->rest, token->text.data, 1);
    case 'a':
        return take_name(reading, half_days, 2, 0, SLOT_HALF_DAY);
    case 'G':
        return take_name(reading, eras, 1, 0, SLOT_UNUSED);
    case 'E':
        return take_name(reading, weekday_names, 7, name_length, SLOT_WEEKDAY);
    case 'M':
    case 'L':
        return token->count < 3 ? take_number(reading, token, end)
                                : take_name(reading, month_names, 12, name_length, SLOT_MONTH);
    case 'X':
    case 'x':
    case 'Z':
        return take_offset(&reading->rest);
    case 'V':
    case 'z':
        return take_zone(reading);
    default:
        return take_number(reading, token, end);
    }
}

// Reads the tokens up to the bracket that closes this part, and leaves `token` there.
static bool take_part(Reading *reading, const TimeToken **token, const TimeToken *end, int depth) {
    bool matches = true;
    for (; *token < end && (*token)->letter != ']'; *token += *token < end) {
        if ((*token)->letter != '[') {
            matches = matches && take_token(reading, *token, end);
            continue;
        }
        Reading attempt = *reading;
        ++*token;
        if (depth < MAX_OPTIONAL_DEPTH && take_part(&attempt, token, end, depth + 1))
            *reading = attempt;
    }
    return matches;
}

// A day past the end of its month, up to 31, becomes the last.
static bool resolve_date(const int32_t *slots, int32_t *days) {
    int32_t year = slots[SLOT_YEAR];
    if (year == MISSING)
        return false;
    if (slots[SLOT_MONTH] != MISSING && slots[SLOT_DAY] != MISSING) {
        int32_t length = calendar_month_length(year, slots[SLOT_MONTH]);
        *days = calendar_days((CivilDate){year, slots[SLOT_MONTH],
                                          slots[SLOT_DAY] < length ? slots[SLOT_DAY] : length});
    } else if (slots[SLOT_DAY_OF_YEAR] != MISSING &&
               slots[SLOT_DAY_OF_YEAR] <= 365 + calendar_is_leap_year(year)) {
        *days = first_day_of_year(year) + slots[SLOT_DAY_OF_YEAR] - 1;
    } else {
        return false;
    }
    return slots[SLOT_WEEKDAY] == MISSING || slots[SLOT_WEEKDAY] == weekday_of(*days);
}

static int32_t or_zero(int32_t value) {
    return value == MISSING ? 0 : value;
}

// With no hour of the whole day, the time is midnight.
static bool resolve_time(const int32_t *slots, DayTime *time) {
    int32_t hour = slots[SLOT_HOUR];
    if (hour == MISSING && slots[SLOT_HALF_DAY_HOUR] != MISSING && slots[SLOT_HALF_DAY] != MISSING)
        hour = slots[SLOT_HALF_DAY_HOUR] % 12 + slots[SLOT_HALF_DAY] * 12;
    if (hour == MISSING)
        return true;
    time->second_of_day =
        hour * 3600 + or_zero(slots[SLOT_MINUTE]) * 60 + or_zero(slots[SLOT_SECOND]);
    time->nanosecond = or_zero(slots[SLOT_NANOSECOND]);
    return time->second_of_day <= SECONDS_PER_DAY;
}

// Summer names stand for their zone, as the winter ones do.
static const Zone *find_named_zone(Arena *arena, Bytes name) {
    static const char *const names[][2] = {
        {"EST", "America/New_York"},
        {"EDT", "America/New_York"},
        {"CDT", "America/Chicago"},
        {"MST", "America/Denver"},
        {"MDT", "America/Denver"},
        {"PDT", "America/Los_Angeles"},
        {"CEST", "CET"},
        {"EEST", "EET"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (bytes_equal_ignoring_case(name, names[i][0]))
            return zone_find(arena, bytes_of(names[i][1]));
    }
    return zone_find(arena, name);
}

bool time_pattern_parse(const TimePattern *pattern, Bytes text, const Zone *zone, Arena *arena,
                        Int128 *instant) {
    Reading reading = {.rest = text};
    memset(reading.slots, MISSING, sizeof reading.slots);
    const TimeToken *token = pattern->tokens;
    DayTime time = {0};
    if (!token || !take_part(&reading, &token, token + pattern->count, 0) || reading.rest.length ||
        !resolve_date(reading.slots, &time.days) || !resolve_time(reading.slots, &time))
        return false;
    if (reading.zone.length)
        zone = find_named_zone(arena, reading.zone);
    if (zone)
        *instant = zone_to_instant(zone, timestamp_join(time));
    return zone;
}
