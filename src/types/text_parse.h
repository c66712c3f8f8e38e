// Values from text, by the rules that casts and text tables share. Each is false when the text is
// not such a value. None reads past the end of its text.
#pragma once

#include "types/column.h"
#include "types/zone.h"

// An optional sign and digits. A fraction is dropped. No spaces.
MUST_CHECK bool text_parse_integer(Bytes text, int64_t least, int64_t most, int64_t *value);
// As Java's parseDouble and parseFloat. From here on, spaces around a value are dropped.
MUST_CHECK bool text_parse_double(Bytes text, double *value);
MUST_CHECK bool text_parse_float(Bytes text, float *value);
// Rounds half up to the scale, and fails if the result has more digits than the precision.
MUST_CHECK bool text_parse_decimal(Bytes text, int precision, int scale, Int128 *unscaled);
// "2020-1-5". Whatever follows the day is ignored.
MUST_CHECK bool text_parse_date(Bytes text, int32_t *days);
// As a cast: a zone is ignored, and a date with no readable time after it is midnight.
MUST_CHECK bool text_parse_timestamp(Bytes text, Int128 *nanoseconds);
// A date and a time with its seconds, and nothing more.
MUST_CHECK bool text_parse_whole_timestamp(Bytes text, Int128 *nanoseconds);
// A timestamp and perhaps its zone; without one it is in `zone`.
MUST_CHECK bool text_parse_timestamp_local(Bytes text, const Zone *zone, Int128 *instant);
// "1-2" and "1 02:03:04.5", with an optional sign.
MUST_CHECK bool text_parse_interval_year_month(Bytes text, int32_t *months);
MUST_CHECK bool text_parse_interval_day_time(Bytes text, Int128 *nanoseconds);

// Sets a row of any type that is not nested, as a text table reads it. That is stricter than a cast
// in two ways: a BOOLEAN is "true" or "false" in any case, and a TIMESTAMP has its seconds and no
// zone. Strings are not copied. Only TIMESTAMP WITH LOCAL TIME ZONE reads `zone`.
MUST_CHECK bool text_parse_field(Bytes text, const Zone *zone, Column *column, size_t row);

// Cuts text to the length of a VARCHAR or CHAR, and drops a CHAR's padding.
Bytes text_fit(Bytes text, const Type *type);
