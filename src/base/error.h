// Why something failed. A function that can fail takes an Error last, and returns false or NULL
// after filling it. A message names the object and the cause, in lower case, with no full stop.
#pragma once

#include "base/common.h"

typedef struct Error {
    char message[1024];
    char hint[512]; // what to do about it, as a sentence; may be empty
    bool has_position;
    size_t position; // a byte offset into the statement's text
} Error;

void error_format(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_errno(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_hint(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_result(void) {
    return false;
}

// Each is false, for `return error_set(...)`. They are macros so that the compiler knows it.
#define error_set(...) (error_format(__VA_ARGS__), error_result())
// Adds ": " and the text of errno.
#define error_set_errno(...) (error_format_errno(__VA_ARGS__), error_result())
// These two add to an error that is already set. The prefix is followed by ": ".
#define error_hint(...) (error_format_hint(__VA_ARGS__), error_result())
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_result())

// Points an error that is already set at a place in the statement.
static inline bool error_at(Error *error, size_t position) {
    error->has_position = true;
    error->position = position;
    return false;
}
