#include "serde/timestamp_formats.h"

#include "types/text_parse.h"
#include "types/time_pattern.h"

#define LAST_MILLISECOND INT64_C(253402300799999) // of the year 9999

struct TimestampFormats {
    bool has_milliseconds;
    bool has_iso;
    const Zone *utc;
    LIST(const TimePattern *) patterns;
};

static bool add_format(TimestampFormats *formats, const char *text, Arena *arena, Error *error) {
    bool is_milliseconds = text_equal(text, "millis");
    bool is_iso = text_equal(text, "iso8601");
    formats->has_milliseconds |= is_milliseconds;
    formats->has_iso |= is_iso;
    if (is_milliseconds || is_iso)
        return true;
    if (text_equal(text, "rfc1123"))
        text = "[EEE, ]d MMM yyyy HH:mm[:ss] [Z][z]";
    const TimePattern *pattern = time_pattern_compile(arena, bytes_of(text), error);
    LIST_PUSH(arena, formats->patterns, pattern);
    return pattern || error_prefix(error, "timestamp.formats");
}

bool timestamp_formats_read(const Properties *options, Arena *arena,
                            const TimestampFormats **formats, Error *error) {
    const char *list = properties_get(options, "timestamp.formats", "");
    *formats = NULL;
    if (!*list)
        return true;
    TimestampFormats *made =
        ARENA_MAKE(arena, TimestampFormats, .utc = zone_find(arena, bytes_of("UTC")));
    *formats = made;
    // Commas part the formats, unless a backslash comes first.
    for (; *list; list += *list == ',') {
        Buffer *format = buffer_create(arena);
        for (; *list && *list != ','; list++) {
            list += *list == '\\' && list[1];
            buffer_append_byte(format, *list);
        }
        if (!add_format(made, buffer_text(format), arena, error))
            return false;
    }
    return true;
}

bool timestamp_formats_parse(const TimestampFormats *formats, Bytes text, Arena *arena,
                             Int128 *timestamp) {
    int64_t milliseconds;
    if (formats->has_milliseconds &&
        text_parse_integer(text, -LAST_MILLISECOND, LAST_MILLISECOND, &milliseconds)) {
        *timestamp = (Int128)milliseconds * 1000000;
        return true;
    }
    FOR_EACH (pattern, formats->patterns) {
        if (time_pattern_parse(*pattern, text, formats->utc, arena, timestamp))
            return true;
    }
    return formats->has_iso && text.length && text.data[text.length - 1] == 'Z' &&
           text_parse_whole_timestamp((Bytes){text.data, text.length - 1}, timestamp);
}
