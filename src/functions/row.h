// Functions that are written for one row at a time, and the signatures that bind them.
#pragma once

#include "functions/binding.h"
#include "types/calendar.h"
#include "types/decimal.h"

enum {
    MAX_PREPARED_ARGUMENTS = 3
};

// The row at hand. Unless the function `sees_nulls`, none of its arguments is NULL.
typedef struct Row {
    const Invocation *invocation;
    const Column *const *arguments;
    size_t argument_count;
    size_t index;
    Column *result;
    Buffer *buffer; // empty at the start of each row
    const void
        *prepared[MAX_PREPARED_ARGUMENTS]; // by argument; NULL for one that is missing or NULL
    Error *error;
} Row;

// Sets the row's result. False is an error, which ends the statement.
typedef bool RowFunction(Row *row);
// Compiles a text argument such as a pattern: once if it is constant, else once for each value.
typedef const void *Preparer(Arena *arena, Bytes text, Error *error);

typedef struct Signature {
    // As in "string int int? -> string". A "?" makes an argument optional, and a "*" lets it come
    // any number of times. signature.c lists the words.
    const char *types;
    RowFunction *row;
    Kernel *kernel; // in place of `row`, to do a whole batch
    // Runs after the types are settled, and may change anything in the call.
    bool (*refine)(Call *call, Error *error);
    Preparer *prepare[MAX_PREPARED_ARGUMENTS];
    const void *detail; // for a row function that serves several names
    bool sees_nulls;
    bool is_volatile;
    bool needs_zone;
} Signature;

// The `data` of a call that a signature has bound.
typedef struct BoundSignature {
    const void *prepared[MAX_PREPARED_ARGUMENTS];
    const Zone *zone;
} BoundSignature;

bool signature_bind(Call *call, Error *error);

// A row of the function table. What follows the summary fills a Signature.
#define SIGNED(kind, name, usage, summary, ...)                          \
    {                                                                    \
        name, kind, usage, summary, signature_bind, &(const Signature) { \
            .types = __VA_ARGS__                                         \
        }                                                                \
    }
#define SCALAR(...) SIGNED(FUNCTION_SCALAR, __VA_ARGS__)

// Runs the signature's row function.
Kernel kernel_rows;
// This thread's buffer for the call, emptied.
Buffer *invocation_buffer(const Invocation *invocation);
// A pointer that the call keeps for this thread, in its scratch arena. It starts as NULL.
void **row_state(const Row *row);

// A kernel's whole body, for a hot function with nothing to prepare: it is inlined into the loop.
SPECIALISED bool run_inlined(const Invocation *invocation, Column *result, RowFunction *function,
                             Error *error) {
    Row row = {.invocation = invocation,
               .arguments = invocation->arguments,
               .argument_count = invocation->call->argument_count,
               .result = result,
               .error = error};
    FOR_EACH_VALID_ROW (index, result) {
        row.index = index;
        if (!function(&row))
            return false;
    }
    return true;
}

// Reading arguments.

static inline const void *row_detail(const Row *row) {
    return ((const Signature *)row->invocation->call->function->definition)->detail;
}

static inline const Zone *row_zone(const Row *row) {
    return ((const BoundSignature *)row->invocation->call->data)->zone;
}

// Whether the argument was given, and is not NULL.
static inline bool row_has(const Row *row, size_t argument) {
    return argument < row->argument_count && !column_is_null(row->arguments[argument], row->index);
}

static inline Bytes row_text(const Row *row, size_t argument) {
    return column_bytes(row->arguments[argument], row->index);
}

// An integer of any width, a BOOLEAN or a DATE.
static inline int64_t row_integer(const Row *row, size_t argument) {
    return (int64_t)column_integer(row->arguments[argument], row->index);
}

static inline double row_real(const Row *row, size_t argument) {
    return column_real(row->arguments[argument], row->index);
}

// A DECIMAL or an integer.
static inline Decimal row_decimal(const Row *row, size_t argument) {
    const Column *column = row->arguments[argument];
    return (Decimal){column_integer(column, row->index), column->type->scale};
}

static inline ListEntry row_list(const Row *row, size_t argument) {
    return column_list(row->arguments[argument], row->index);
}

// Setting the result. Each is true, unless it says otherwise.

static inline bool return_null(const Row *row) {
    column_set_null(row->result, row->index);
    return true;
}

// For any LAYOUT_INTEGER type.
static inline bool return_integer(const Row *row, Int128 value) {
    column_set_integer(row->result, row->index, value);
    return true;
}

static inline bool return_real(const Row *row, double value) {
    column_set_real(row->result, row->index, value);
    return true;
}

// A part of an argument, or other bytes that outlive the result.
static inline bool return_slice(const Row *row, Bytes text) {
    column_set_bytes(row->result, row->index, text);
    return true;
}

static inline bool return_from(const Row *row, const Column *source, size_t source_row) {
    column_set_from(row->result, row->index, source, source_row);
    return true;
}

// Fails if a string of `count` pieces, each of `size` bytes, would be longer than a string may be.
MUST_CHECK bool row_has_room(const Row *row, size_t count, size_t size);
// These copy the text, and fail if it is too long.
bool return_text(const Row *row, Bytes text);
bool return_buffer(const Row *row);
