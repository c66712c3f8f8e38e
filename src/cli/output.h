// Lays a result's rows out for people or for other programs. Hive's own layout, TSV, comes from the
// library as it is.
#pragma once

#include "base/buffer.h"
#include "base/list.h"
#include "osmia/osmia.h"
#include "types/arrow.h"

typedef enum OutputFormat {
    OUTPUT_DEFAULT, // a table on a terminal, and otherwise TSV
    OUTPUT_TSV,
    OUTPUT_TABLE,
    OUTPUT_CSV,
    OUTPUT_JSON,
    OUTPUT_VERTICAL,
} OutputFormat;

bool output_format_find(const char *name, OutputFormat *format);

typedef struct OutputColumn {
    const char *name;
    const char *type;
    size_t width; // in a table
} OutputColumn;

// A cell with no data is NULL.
typedef struct Output {
    OutputFormat format;
    size_t most_width; // of the terminal, or SIZE_MAX
    Arena *arena;
    LIST(OutputColumn) columns;
    size_t row_count;
    BytesList held; // a table's first rows, by which its columns are measured
    bool is_measured;
    Buffer *text; // for the caller to print and empty
} Output;

Output output_start(OsmiaConnection *connection, OutputFormat format, size_t most_width,
                    Arena *arena);
// From OSMIA_PRINTED, or for JSON from OSMIA_JSON.
void output_add(Output *output, const struct ArrowArray *rows);
void output_finish(Output *output);

// These are in table.c.
void table_add_row(Output *output, const Bytes *cells);
void table_finish(Output *output);
void vertical_add_row(Output *output, const Bytes *cells);
bool output_is_number(const OutputColumn *column);
