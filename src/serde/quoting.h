// Where records end when their fields may be quoted, as in CSV.
//
// A quote opens only at the start of a field, after any spaces, so a stray one cannot swallow the
// lines that follow. Within quotes, a doubled or escaped quote does not close them.
#pragma once

#include "serde/records.h"

enum {
    // A quote that is open at a line break closes within this many bytes.
    QUOTED_MAX_BYTES = 1 << 20
};

// Reads a line, and says whether a quote is open at its end.
bool quoting_pass_line(FieldSyntax syntax, Bytes line, bool starts_in_quotes);
