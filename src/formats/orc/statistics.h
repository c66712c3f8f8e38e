// ORC's statistics of a column, in a file, a stripe or a stride of rows.
#pragma once

#include "formats/columnar/statistics.h"

// What the file's version lets a reader trust.
typedef struct OrcTrust {
    bool strings;
    bool decimals;
} OrcTrust;

Statistics orc_statistics_read(Bytes message, const Type *stored, OrcTrust trust, Arena *arena);

// A zeroed one is of no rows.
typedef struct OrcSummary {
    uint64_t value_count;
    uint64_t true_count;
    uint64_t byte_count;
    double sum; // of FLOAT or DOUBLE values
    bool has_null;
    bool has_nan;
    Column *extremes; // the least and the greatest, or NULL
} OrcSummary;

// `values` has no NULLs, and `distinct` has the same values, perhaps without repeats.
OrcSummary orc_summarize(Arena *arena, const Column *values, const Column *distinct, bool has_null);
void orc_summary_add(Arena *arena, OrcSummary *total, const OrcSummary *part);
// As a field with that number.
void orc_summary_write(Buffer *buffer, uint64_t number, const Type *type,
                       const OrcSummary *summary);
