// The types of the window functions. The engine computes them.
#include "functions/row.h"
#include "functions/tables.h"

static bool refine_ntile(Call *call, Error *error) {
    int64_t count;
    call->argument_types[0] = type_of(TYPE_INT);
    return !call->constants[0] || call_reads_integer(call, 0, 1, INT32_MAX, &count, error);
}

static bool refine_offset(Call *call, Error *error) {
    int64_t offset;
    if (call->argument_count > 1 && !call_reads_integer(call, 1, 0, INT32_MAX, &offset, error))
        return false;
    if (call->argument_count > 1)
        call->argument_types[1] = type_of(TYPE_INT);
    if (call->argument_count > 2)
        call->argument_types[2] = call->result_type;
    return true;
}

static bool refine_end(Call *call, Error *error) {
    return call->argument_count == 1 || call->constants[1] ||
           call_refuses(call, 1, "a constant", error);
}

#define WINDOW(...) SIGNED(FUNCTION_WINDOW, __VA_ARGS__, .sees_nulls = true)

const Function window_functions[] = {
    WINDOW("row_number", "row_number() OVER (...)", "The row's place in its partition, from 1.",
           "-> int"),
    WINDOW("rank", "rank() OVER (...)",
           "One more than the number of rows that sort before this one.", "any* -> int"),
    WINDOW("dense_rank", "dense_rank() OVER (...)", "The rank, with no gaps after ties.",
           "any* -> int"),
    WINDOW("percent_rank", "percent_rank() OVER (...)", "The rank on a scale from 0 to 1.",
           "any* -> double"),
    WINDOW("cume_dist", "cume_dist() OVER (...)",
           "The share of the rows that do not sort after this one.", "any* -> double"),
    WINDOW("ntile", "ntile(count) OVER (...)",
           "Which of that many equal parts the row is in, from 1.", "int -> int",
           .refine = refine_ntile),
    WINDOW("lag", "lag(a[, offset[, default]]) OVER (...)", "The value in an earlier row.",
           "any int? any? -> first", .refine = refine_offset),
    WINDOW("lead", "lead(a[, offset[, default]]) OVER (...)", "The value in a later row.",
           "any int? any? -> first", .refine = refine_offset),
    WINDOW("first_value", "first_value(a[, skip_nulls]) OVER (...)",
           "The value in the first row of the frame.", "any boolean? -> first",
           .refine = refine_end),
    WINDOW("last_value", "last_value(a[, skip_nulls]) OVER (...)",
           "The value in the last row of the frame.", "any boolean? -> first",
           .refine = refine_end),
    {0},
};
