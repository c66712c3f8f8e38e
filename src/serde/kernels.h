// The inner loops of reading text. kernels_scan.h and kernels_parse.h hold them once, and are built
// for each instruction set over a few primitives of its own.
#pragma once

#include "base/context.h"
#include "serde/records.h"

enum {
    KERNEL_BLOCK_BYTES = 64,
    // An array that a kernel reads or fills has room for this many items more than its count.
    KERNEL_SLACK = 72,
};

// Where the lines and fields of some text start.
typedef struct LineIndex {
    uint32_t *marks;      // the start, then the offset after each separator, CR and LF
    uint32_t *line_marks; // 0, then the index in `marks` of each one that follows a CR or an LF
    size_t break_count;
    bool has_return;
    bool has_doubled_quotes;
} LineIndex;

// Fields to parse. The kernels read only the usual spellings, and set a bit in `declined` for each
// other field, missing ones too, which the caller then gives to text_parse.h.
typedef struct FieldRun {
    const char *data; // padded as Records.data is
    const Span *spans;
    size_t count;
    uint64_t *declined;
} FieldRun;

typedef struct TextKernels {
    const char *name;
    // `data` is padded, and `start` is below KERNEL_BLOCK_BYTES. Both arrays need an item a byte.
    void (*index_lines)(const char *data, size_t start, size_t end, char separator,
                        LineIndex *index);
    // The same, but without what is in quotes. False if the quotes are not as Records.has_fields
    // needs them, or one is open at a line break.
    bool (*index_quoted_lines)(const char *data, size_t start, size_t end, FieldSyntax syntax,
                               LineIndex *index);
    // Stores the record's start, the offset after each separator, and its `next`, in room for an
    // item a byte and KERNEL_SLACK. Gives the end of those marks.
    uint32_t *(*mark_fields)(const char *data, Span record, char separator, uint32_t *marks);
    // How many bytes are `one`, `other` or `third`.
    size_t (*count_bytes)(Bytes text, char one, char other, char third);
    // Integers and decimals, times ten to `scale`, with magnitudes up to `most`.
    void (*parse_scaled)(FieldRun run, uint64_t scale, uint64_t most, int64_t *values);
    // With `for_float`, only values that then round to the nearest float.
    void (*parse_reals)(FieldRun run, bool for_float, double *values);
    void (*parse_dates)(FieldRun run, int32_t *days);
    void (*parse_timestamps)(FieldRun run, Int128 *nanoseconds);
    // Declines a string longer than `longest`, and one whose view starts with `null_head`.
    void (*make_views)(FieldRun run, uint64_t longest, uint64_t null_head, StringView *views);
} TextKernels;

extern const TextKernels portable_kernels;
// NULL if this processor cannot run them.
const TextKernels *avx2_kernels(void);
const TextKernels *avx512_kernels(void);

// The fastest that the processor runs, unless the setting osmia.simd names others.
const TextKernels *text_kernels_choose(const Context *context, Error *error);
