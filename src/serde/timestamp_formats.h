// The spellings of a TIMESTAMP that a SerDe's property timestamp.formats adds to the usual one.
#pragma once

#include "base/properties.h"

// Never changed once made, so threads may share it.
typedef struct TimestampFormats TimestampFormats;

// Gives NULL if the property is not set.
MUST_CHECK bool timestamp_formats_read(const Properties *options, Arena *arena,
                                       const TimestampFormats **formats, Error *error);
// By the first format that fits. A time that names a zone becomes the time in UTC.
MUST_CHECK bool timestamp_formats_parse(const TimestampFormats *formats, Bytes text, Arena *arena,
                                        Int128 *timestamp);
