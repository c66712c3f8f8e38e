// Cuts a stream of text into records, a cache-sized block at a time, and finds their fields in the
// same pass.
#pragma once

#include "formats/byte_stream.h"
#include "serde/kernels.h"

enum {
    // For a line, or for one together with the footer's worth of lines after it.
    LINE_MAX_BYTES = 256 << 20
};

typedef struct LineOptions {
    const TextKernels *kernels;
    Bytes delimiter; // what ends a record; if empty, any of LF, CR and CRLF does
    size_t (*measure_record)(Bytes bytes); // as a SerDe's; if set, it does the delimiter's job
    FieldSyntax syntax;
    size_t footer_count; // this many records at the stream's end are dropped
    bool only_counts;    // then a batch has nothing but its count
    // Optional. Sees the first bytes of a stream that starts at offset 0, and may refuse them.
    bool (*check_start)(Bytes start, Error *error);
} LineOptions;

typedef struct LineReader LineReader;

LineReader *line_reader_create(Arena *arena, LineOptions options);
// The stream's first byte is at `offset`. Records that start at `end` or later are not given.
// A UTF-8 byte-order mark at offset 0 is dropped.
void line_reader_start(LineReader *reader, ByteStream stream, uint64_t offset, uint64_t end);
// Drops records, and gives the offset of the next, or UINT64_MAX if there were too few.
MUST_CHECK bool line_reader_skip(LineReader *reader, size_t count, uint64_t *next_offset,
                                 Error *error);
// No records means the end. They last until the next call.
MUST_CHECK bool line_reader_next(LineReader *reader, Records *records, Error *error);
// Of a record in the last batch.
uint64_t line_reader_offset(const LineReader *reader, size_t record);
