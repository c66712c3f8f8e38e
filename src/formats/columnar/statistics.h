// What a file says of a column's values in some of its rows, and whether a predicate can hold
// there.
#pragma once

#include "serde/serde.h"
#include "types/domain.h"

typedef struct Statistics {
    const Type *stored; // the type that the rest is true of; NULL if nothing is known
    bool has_null;
    bool has_value;
    bool may_have_nan;      // which `extremes` leave out
    const Column *extremes; // two rows that no value lies outside of; or NULL
} Statistics;

typedef Statistics StatisticsSource(void *reader, size_t column, Arena *arena);

// False only if no row can pass. `predicate` may be NULL.
bool statistics_allow(const Predicate *predicate, const RowSchema *schema,
                      StatisticsSource *describe, void *reader, Arena *arena);
// Whether statistics_allow could ask about the column.
bool predicate_names_column(const Predicate *predicate, size_t column);
// Of a column that the file lacks.
Statistics statistics_of_nulls(const Type *type);
