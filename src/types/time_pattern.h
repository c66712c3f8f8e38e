// The patterns of Java's DateTimeFormatter, in English, with weeks that start on Sunday.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "types/zone.h"

// A run of one letter, a bracket around an optional part, or, with no letter, plain text.
typedef struct TimeToken {
    char letter;
    size_t count;
    Bytes text;
} TimeToken;

typedef struct TimePattern {
    const TimeToken *tokens;
    size_t count;
} TimePattern;

extern const TimePattern time_pattern_default; // yyyy-MM-dd HH:mm:ss
extern const char *const month_names[12];
extern const char *const weekday_names[7]; // from Monday

// Writes the number with zeros before it, up to `width` digits.
void time_append_digits(Buffer *buffer, int64_t value, size_t width);
// A Preparer that makes a TimePattern. The text must outlive it.
const void *time_pattern_compile(Arena *arena, Bytes text, Error *error);
// `time` is on the zone's wall clock. The instant, if known, tells a time that comes twice.
void time_pattern_format(const TimePattern *pattern, Buffer *buffer, Int128 time, const Zone *zone,
                         const Int128 *instant);
// All the text must match, and give at least a date. Unless it names a zone, it is in `zone`.
MUST_CHECK bool time_pattern_parse(const TimePattern *pattern, Bytes text, const Zone *zone,
                                   Arena *arena, Int128 *instant);
