// What the values of a flat part of a Parquet file mean, as Hive's types.
#pragma once

#include "formats/parquet/parquet.h"
#include "serde/stored_time.h"

// How a file's writer kept dates and times.
typedef struct ParquetTime {
    const Zone *zone;         // the session's
    WallClock *session_clock; // for instants
    WallClock *int96_clock;
    bool has_hybrid_dates;
    bool has_hybrid_int96;
    bool has_hybrid_timestamps;
} ParquetTime;

typedef struct ParquetMeaning {
    ParquetPhysical physical;
    size_t width; // in bytes, as parquet_read_values gives it
    const Type *stored;
    bool is_unsigned;
    int64_t unit_nanoseconds; // of an INT64 timestamp
    WallClock *clock;
    bool has_hybrid_calendar;
} ParquetMeaning;

// From an element of the schema. `wanted` is the table's type for it.
MUST_CHECK bool parquet_find_meaning(const ThriftValue *element, const Type *wanted,
                                     const ParquetTime *time, ParquetMeaning *meaning, Arena *arena,
                                     Error *error);
// A column of the stored type, from what parquet_read_values gave. It may point into that.
Column *parquet_interpret(const ParquetMeaning *meaning, const char *values, size_t count,
                          Arena *arena);
