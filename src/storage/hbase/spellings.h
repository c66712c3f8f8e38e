// The bytes that the values of a domain can be stored as. A number that is kept as text has many
// spellings, such as 2, 002, +2 and 2.0, and HBase sorts them as text.
#pragma once

#include "storage/hbase/values.h"
#include "types/domain.h"

enum {
    MOST_LISTED_VALUES = 64 // that a range of integers is taken apart into
};

typedef struct Spellings {
    Domain bytes; // of BINARY, without NULL
    // Whether all that they hold besides is read as NULL.
    bool is_exact;
} Spellings;

typedef struct SpellingWishes {
    size_t most_ranges; // more than one for each of the domain's own is a luxury
    bool wants_points;  // the usual spelling of a value gets a range to itself
} SpellingWishes;

// If the domain has NULL, they include all that is read as NULL.
Spellings spellings_of(Arena *arena, const ValueFormat *format, const Domain *domain,
                       SpellingWishes wishes);
// Whether different bytes are different values, in the same order. Negative binary numbers come
// after the others.
bool format_keeps_order(const ValueFormat *format);

// The days that DATE or TIMESTAMP values fall on, as ranges of text like "2020-01-05".
RangeList spellings_of_days(Arena *arena, const Domain *domain);
// Both ends of a range of integers, where an absent one is the type's.
void integer_range_ends(const Type *type, const Range *range, Int128 *low, Int128 *high);
