// The one order of values, which sorting, grouping, joins and comparisons all follow. It is the
// engine's too: strings by their bytes, -0.0 equal to 0.0, NaN equal to itself and above infinity,
// and nested values element by element, with NULL last.
#pragma once

#include "types/column.h"

#include <math.h>

static inline int compare_reals(double left, double right) {
    if (isunordered(left, right))
        return !!isnan(left) - !!isnan(right);
    return (left > right) - (left < right);
}

// Negative, zero or positive. The columns have one layout, and either row may be NULL.
int compare_rows(const Column *left, size_t left_row, const Column *right, size_t right_row);

// Equal values have equal hashes. For tables in memory: this is not Hive's hash().
uint64_t hash_row(const Column *column, size_t row);
// Mixes each row of the column into its entry of `hashes`.
void hash_column(const Column *source, size_t row_count, uint64_t *hashes);
