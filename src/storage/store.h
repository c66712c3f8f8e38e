// What the handlers of stores have in common: their properties, and values that are kept as text.
#pragma once

#include "storage/handler.h"
#include "types/zone.h"

// The table's properties over the settings whose names start with `prefix`.
Properties store_options(const Context *context, const Table *table, const char *prefix,
                         Arena *arena);
// Warns of each of the table's properties under `prefix` that is not among the known ones, which
// leave the prefix out and end with NULL.
void store_warn_of_unknown(const Context *context, const Table *table, const char *prefix,
                           const char *const *known, Arena *arena);
// Keeps a default that came from the table's name, so that renaming the table changes nothing.
void store_pin(Table *table, const char *key, const char *value, Arena *arena);
// The entries of a list with commas, without the space around them. Empty ones are left out.
TextList store_entries(Arena *arena, const char *list);

// What reads the values of one column, and counts those that are not of its type.
typedef struct ValueReader {
    const Zone *zone; // the statement's
    Buffer *text;     // scratch
    size_t unreadable_count;
    Bytes example;
} ValueReader;

ValueReader value_reader_create(const Context *context, Arena *arena);
// Sets a row of a type that is not nested. Strings are copied. An integer may have no fraction, and
// a timestamp that names a zone is moved to UTC.
MUST_CHECK bool value_from_text(const ValueReader *reader, Bytes text, Column *column, size_t row);
// Makes the row NULL, and counts it.
void value_is_unreadable(ValueReader *reader, Bytes shown, Column *column, size_t row);
// Passes the count on to the statement's notices, and starts it again.
void value_reader_report(ValueReader *reader, const Context *context, const char *table,
                         const char *column);
// A value that is neither NULL nor nested, with no padding on a CHAR or a DECIMAL.
void value_append_text(Buffer *buffer, const Column *column, size_t row, const Zone *zone);
// One row that holds the value.
const Column *scalar_column(Arena *arena, const Type *type, Scalar value);

// Whether a number in decimal needs no more than `scale` digits after its point.
bool number_fits_scale(Bytes text, int scale);
bool bytes_are_utf8(Bytes bytes);

typedef LIST(Scalar) ScalarList;

// Each value of a domain that has at most `most`, none of them NULL. False for any other.
bool domain_list_values(Arena *arena, const Domain *domain, size_t most, ScalarList *values);
// The smallest range that holds all of a domain's, of which it has some.
Range domain_hull(const Domain *domain);
// A VARCHAR is cut to its length when read, so only a shorter bound orders stored text as it does
// the column's values. A CHAR loses its padding, so no bound does.
bool bound_orders_stored_text(const Type *type, Bytes bound);
