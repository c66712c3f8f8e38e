// From the type that a file holds to the type that its table has now.
#pragma once

#include "types/column.h"
#include "types/decimal.h"
#include "types/zone.h"

// Whether column_convert takes these types: any two flat ones, or nested ones of one shape.
bool type_is_convertible(const Type *from, const Type *to);
// Unlike a cast, a number that does not fit becomes NULL. A struct's fields go by position.
const Column *column_convert(Arena *arena, const Zone *zone, const Column *column,
                             const Type *type);

// Sets a row of a DECIMAL column, to NULL if the value does not fit. `value` may be any number.
void column_set_decimal(Column *column, size_t row, Decimal value);
// Sets a row of a DATE or TIMESTAMP column, to NULL if it is millions of years away.
void column_set_date(Column *column, size_t row, int64_t days);
void column_set_timestamp(Column *column, size_t row, Int128 nanoseconds);
// The same for the rows that a DATE column already has.
void column_drop_far_dates(Column *column);
// Sets all the rows of a SMALLINT, INT or DATE column.
void column_set_narrowed(Column *column, const int64_t *values);
// Makes a union's row of one alternative, and returns the column of that.
Column *column_choose(Column *column, size_t row, size_t tag);
// Without the zeros that end its fraction, as Hive keeps it.
Decimal column_short_decimal(const Column *column, size_t row);
// A nested column whose children the caller sets.
Column *column_of_parent(Arena *arena, const Type *type, size_t count);
// Keeps the first entry of each key in each map, and none with a NULL key.
void map_drop_repeated_keys(Arena *arena, Column *column);
