// Parquet's encodings of a page's values. Input is padded as Records.data is, and input that is
// corrupt fails its reader.
#pragma once

#include "formats/parquet/parquet.h"

// Runs of one value, and of values packed in `width` bits. It starts with the first two fields set.
typedef struct RunReader {
    WireReader wire;
    size_t width;
    // The current run.
    size_t length;
    size_t used;
    Bytes packed; // NULL if it repeats `value`
    uint32_t value;
} RunReader;

// Runs and bit-packed groups, as levels and dictionary indexes have. Gives their greatest.
uint32_t parquet_read_runs(RunReader *runs, uint32_t *values, size_t count);
void parquet_write_runs(Buffer *buffer, size_t width, const uint32_t *values, size_t count);
// parquet_read_runs needs more room than the count.
uint32_t *parquet_allocate_runs(Arena *arena, size_t count);

// Values with the encoding undone: `width` bytes each as PLAIN has them, but a byte for a
// BOOLEAN, and a StringView for PARQUET_BYTES. They are padded, and need not be aligned.
const char *parquet_read_values(WireReader *reader, ParquetEncoding encoding,
                                ParquetPhysical physical, size_t width, size_t count, Arena *arena);
