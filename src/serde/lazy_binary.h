// LazyBinarySerDe's way of writing one value of any type.
//
// A value that is `bare` has a length that is known from outside, so a string or a nested value
// does not start with its own.
#pragma once

#include "serde/hadoop_wire.h"
#include "serde/serde.h"

// Sets a row. Strings point into the bytes. Corrupt bytes fail the reader.
void lazy_binary_decode(WireReader *reader, Column *column, size_t row, bool is_bare);
void lazy_binary_skip(WireReader *reader, const Type *type);
// The value is not NULL.
void lazy_binary_encode(Buffer *buffer, const Column *column, size_t row, bool is_bare);
// A byte of flags for each eight columns, and after it their values that are not NULL.
void lazy_binary_encode_fields(Buffer *buffer, const Column *const *columns, size_t count,
                               size_t row);
