// What the built-in functions share for checking their arguments and writing their loops.
#pragma once

#include "base/vectorised.h"
#include "functions/builtins.h"
#include "types/zone.h"

#define ANY_COUNT SIZE_MAX

// For a loop that takes its body, or a width, as an argument and is compiled once for each.
#define SPECIALISED static inline __attribute__((always_inline))

MUST_CHECK bool call_expects_count(const Call *call, size_t least, size_t most, Error *error);
// Says that an argument is not what is `wanted`, such as "a number". It is false.
bool call_refuses(const Call *call, size_t index, const char *wanted, Error *error);
// Has the argument cast to `type` if Hive does that unasked, and else refuses it.
MUST_CHECK bool call_converts(Call *call, size_t index, const Type *type, Error *error);
// Leaves a number as it is, and has text or a bare NULL cast to DOUBLE.
MUST_CHECK bool call_expects_number(Call *call, size_t index, Error *error);
// Has every `step`th argument from `first` on cast to their common type, and returns that.
const Type *call_unifies(Call *call, size_t first, size_t step, Error *error);
// Reads an argument that must be a constant integer.
MUST_CHECK bool call_reads_integer(const Call *call, size_t index, int64_t least, int64_t most,
                                   int64_t *value, Error *error);
// The argument's value, if it is a constant that is not NULL and needs no cast; else NULL.
const Column *call_constant(const Call *call, size_t index);
// The statement's time zone.
const Zone *call_zone(const Call *call, Error *error);
// Whether one of Hive's hive.strict settings is on, as they are by default.
bool call_is_strict(const Call *call, const char *setting);

// Ends a `bind`. It is true.
static inline bool call_returns(Call *call, const Type *type, Kernel *kernel) {
    call->result_type = type;
    call->kernel = kernel;
    return true;
}

static inline bool call_aggregates(Call *call, const Type *type, const Aggregate *aggregate) {
    call->result_type = type;
    call->aggregate = aggregate;
    call->sees_nulls = true;
    return true;
}

// Gives the first argument's memory under the result's type.
Kernel kernel_view;
// Gives NULL in every row.
Kernel kernel_nulls;

// 0 to 4 for values of 1 to 16 bytes, to index a table of loops.
static inline size_t width_rank(const Type *type) {
    return (size_t)__builtin_ctz(type->width_bytes);
}

// As column_integer and column_set_integer, for loops in which the width is a constant.
SPECIALISED Int128 integer_at(const void *values, size_t width, size_t row) {
    switch (width) {
    case 1:
        return ((const int8_t *)values)[row];
    case 2:
        return ((const int16_t *)values)[row];
    case 4:
        return ((const int32_t *)values)[row];
    case 8:
        return ((const int64_t *)values)[row];
    default:
        return ((const Int128 *)values)[row];
    }
}

SPECIALISED void integer_put(void *values, size_t width, size_t row, UInt128 value) {
    switch (width) {
    case 1:
        ((uint8_t *)values)[row] = (uint8_t)value;
        break;
    case 2:
        ((uint16_t *)values)[row] = (uint16_t)value;
        break;
    case 4:
        ((uint32_t *)values)[row] = (uint32_t)value;
        break;
    case 8:
        ((uint64_t *)values)[row] = (uint64_t)value;
        break;
    default:
        ((UInt128 *)values)[row] = value;
    }
}
