// Compiling a pattern, and writing a time in it.
#include "types/time_pattern.h"

#include "base/characters.h"
#include "base/list.h"
#include "types/calendar.h"
#include "types/decimal.h"

enum {
    MAX_PATTERN_BYTES = 4096
};

const char *const month_names[] = {"January",   "February", "March",    "April",
                                   "May",       "June",     "July",     "August",
                                   "September", "October",  "November", "December"};
const char *const weekday_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                     "Friday", "Saturday", "Sunday"};

#define FIELD(of_letter, of_count) {.letter = (of_letter), .count = (of_count)}
#define TEXT(literal) {.text = {literal, 1}}
static const TimeToken default_tokens[] = {
    FIELD('y', 4), TEXT("-"), FIELD('M', 2), TEXT("-"), FIELD('d', 2), TEXT(" "),
    FIELD('H', 2), TEXT(":"), FIELD('m', 2), TEXT(":"), FIELD('s', 2),
};
const TimePattern time_pattern_default = {default_tokens, COUNT_OF(default_tokens)};

// How many times a letter may repeat; 0 if it means nothing.
static size_t most_repeats(char letter) {
    static const struct {
        const char *letters;
        size_t most;
    } limits[] = {{"aFW", 1},         {"dhHkKmswV", 2}, {"D", 3},      {"z", 4},
                  {"GMLEecQqXxZ", 5}, {"S", 9},         {"yuYnNA", 19}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (strchr(limits[i].letters, letter))
            return limits[i].most;
    }
    return 0;
}

const void *time_pattern_compile(Arena *arena, Bytes text, Error *error) {
    LIST(TimeToken) tokens = {0};
    bool is_quoted = false;
    bool is_valid = text.length <= MAX_PATTERN_BYTES;
    for (size_t i = 0; is_valid && i < text.length; i++) {
        char letter = text.data[i];
        TimeToken token = {.text = {text.data + i, 1}};
        if (letter == '\'' && (i + 1 == text.length || text.data[i + 1] != '\'')) {
            is_quoted = !is_quoted;
            continue;
        }
        i += letter == '\'';
        if (!is_quoted && (letter == '[' || letter == ']'))
            token.letter = letter;
        if (!is_quoted && ascii_is_letter(letter)) {
            token = (TimeToken)FIELD(letter, 1);
            for (; i + 1 < text.length && text.data[i + 1] == letter; i++)
                token.count++;
            is_valid = token.count <= most_repeats(letter);
        }
        LIST_PUSH(arena, tokens, token);
    }
    if (is_valid && !is_quoted)
        return ARENA_MAKE(arena, TimePattern, tokens.items, tokens.count);
    error_format(error, "\"%.*s\" is not a valid pattern for a date or time",
                 BYTES_FORMAT(first_characters(text, 200)));
    error_format_hint(
        error,
        "Use letters as in yyyy-MM-dd HH:mm:ss, and put any other letters in single quotes.");
    return NULL;
}

typedef struct Clock {
    DayTime time;
    CivilDate date;
    const Zone *zone;
    const Int128 *instant;
} Clock;

void time_append_digits(Buffer *buffer, int64_t value, size_t width) {
    if (value < 0)
        buffer_append_byte(buffer, '-');
    uint64_t rest = (uint64_t)(value < 0 ? -value : value);
    while (!decimal_fits(rest, (int)width))
        width++;
    char *digits = buffer_reserve(buffer, width);
    buffer->length += width;
    for (; width; rest /= 10)
        digits[--width] = (char)('0' + rest % 10);
}

static void append_year(Buffer *buffer, int32_t year, size_t count) {
    if (count >= 4 && year > 0 && !decimal_fits(year, (int)count))
        buffer_append_byte(buffer, '+');
    time_append_digits(buffer, count == 2 ? (year < 0 ? -year : year) % 100 : year, count);
}

static void append_name(Buffer *buffer, const char *name, size_t count) {
    buffer_append(buffer, (Bytes){name, count == 4 ? strlen(name) : count == 5 ? 1 : 3});
}

static void append_offset(Buffer *buffer, int32_t offset, const TimeToken *token) {
    bool is_named = token->letter == 'Z' && token->count == 4;
    bool has_colon =
        token->letter == 'Z' ? token->count >= 4 : token->count == 3 || token->count == 5;
    buffer_append_text(buffer, is_named ? "GMT" : "");
    if (!offset && (token->letter == 'X' || (token->letter == 'Z' && has_colon))) {
        buffer_append_text(buffer, is_named ? "" : "Z");
        return;
    }
    int32_t minutes = (offset < 0 ? -offset : offset) / 60;
    buffer_format(buffer, "%c%02d", offset < 0 ? '-' : '+', minutes / 60);
    if (token->letter == 'Z' || token->count > 1 || minutes % 60)
        buffer_format(buffer, "%s%02d", has_colon ? ":" : "", minutes % 60);
}

static void append_zone(Buffer *buffer, const Clock *clock, const TimeToken *token) {
    DayTime utc =
        timestamp_split(clock->instant ? *clock->instant
                                       : zone_to_instant(clock->zone, timestamp_join(clock->time)));
    int64_t seconds = utc.days * SECONDS_PER_DAY + utc.second_of_day;
    if (token->letter == 'V')
        buffer_append_text(buffer, zone_name(clock->zone));
    else if (token->letter == 'z')
        buffer_append_text(buffer, zone_abbreviation(clock->zone, seconds));
    else
        append_offset(buffer, zone_offset(clock->zone, seconds), token);
}

// A week belongs to the year that has its Saturday.
static int32_t saturday_of(int32_t days) {
    return days + 6 - (weekday_of(days) + 1) % 7;
}

static int64_t field_value(const Clock *clock, char letter) {
    int32_t days = clock->time.days;
    int64_t second = clock->time.second_of_day;
    switch (letter) {
    case 'M':
    case 'L':
        return clock->date.month;
    case 'Q':
    case 'q':
        return (clock->date.month + 2) / 3;
    case 'd':
        return clock->date.day;
    case 'D':
        return days - first_day_of_year(clock->date.year) + 1;
    case 'F':
        return (clock->date.day - 1) % 7 + 1;
    case 'e':
    case 'c':
        return (weekday_of(days) + 1) % 7 + 1;
    case 'w':
        return (saturday_of(days) - first_day_of_year(calendar_date(saturday_of(days)).year)) / 7 +
               1;
    case 'W':
        return (saturday_of(days) - days + clock->date.day - 1) / 7 + 1;
    case 'H':
        return second / 3600;
    case 'k':
        return (second / 3600 + 23) % 24 + 1;
    case 'K':
        return second / 3600 % 12;
    case 'h':
        return (second / 3600 + 11) % 12 + 1;
    case 'm':
        return second / 60 % 60;
    case 's':
        return second % 60;
    case 'A':
        return second * 1000 + clock->time.nanosecond / 1000000;
    case 'N':
        return second * NANOSECONDS_PER_SECOND + clock->time.nanosecond;
    default:
        return clock->time.nanosecond;
    }
}

// For the letters that are a number unless they come three times or more.
static void append_named_field(Buffer *buffer, const Clock *clock, const TimeToken *token) {
    static const char *const quarters[][4] = {
        {"Q1", "Q2", "Q3", "Q4"},
        {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"},
        {"1", "2", "3", "4"}};
    if (token->count < 3 && token->letter != 'E')
        time_append_digits(buffer, field_value(clock, token->letter), token->count);
    else if (token->letter == 'M' || token->letter == 'L')
        append_name(buffer, month_names[clock->date.month - 1], token->count);
    else if (ascii_lower(token->letter) == 'q')
        buffer_append_text(buffer, quarters[token->count - 3][(clock->date.month - 1) / 3]);
    else
        append_name(buffer, weekday_names[weekday_of(clock->time.days)], token->count);
}

static void append_token(Buffer *buffer, const Clock *clock, const TimeToken *token) {
    int32_t year = clock->date.year;
    switch (token->letter) {
    case 0:
        buffer_append_byte(buffer, token->text.data[0]);
        break;
    case '[':
    case ']':
        break;
    case 'y':
        append_year(buffer, year > 0 ? year : 1 - year, token->count);
        break;
    case 'u':
        append_year(buffer, year, token->count);
        break;
    case 'Y':
        append_year(buffer, calendar_date(saturday_of(clock->time.days)).year, token->count);
        break;
    case 'G':
        buffer_append_text(buffer, token->count == 4 ? (year > 0 ? "Anno Domini" : "Before Christ")
                                   : year > 0        ? "AD"
                                                     : "BC");
        break;
    case 'a':
        buffer_append_text(buffer, clock->time.second_of_day < SECONDS_PER_DAY / 2 ? "AM" : "PM");
        break;
    case 'S':
        time_append_digits(buffer,
                           clock->time.nanosecond / (int32_t)decimal_powers[9 - token->count],
                           token->count);
        break;
    case 'M':
    case 'L':
    case 'E':
    case 'e':
    case 'c':
    case 'Q':
    case 'q':
        append_named_field(buffer, clock, token);
        break;
    case 'V':
    case 'z':
    case 'X':
    case 'x':
    case 'Z':
        append_zone(buffer, clock, token);
        break;
    default:
        time_append_digits(buffer, field_value(clock, token->letter), token->count);
    }
}

void time_pattern_format(const TimePattern *pattern, Buffer *buffer, Int128 time, const Zone *zone,
                         const Int128 *instant) {
    Clock clock = {.time = timestamp_split(time), .zone = zone, .instant = instant};
    clock.date = calendar_date(clock.time.days);
    for (size_t i = 0; i < pattern->count; i++)
        append_token(buffer, &clock, &pattern->tokens[i]);
}
