// CQL values and Hive's. Each CQL type has a natural Hive type, and meets the others through text.
// BINARY takes any value as it is on the wire.
#pragma once

#include "clients/cql/protocol.h"
#include "storage/store.h"

// In pairs.c: what holds for a CQL type that is declared as a Hive type.

const Type *natural_type(const CqlType *stored, Arena *arena);
// The CQL type for a column of a new table, or NULL if there is none.
const char *stored_type_for(const Type *type, Arena *arena);
bool pair_can_be_read(const CqlType *stored, const Type *type);
// Whether values are converted as numbers, and not through text.
bool pair_is_direct(const CqlType *stored, const Type *type);
// Whether a value that was read says which stored one it came from.
bool pair_is_exact(const CqlType *stored, const Type *type);
bool pair_keeps_order(const CqlType *stored, const Type *type);
// The field of a STRUCT that holds a part of a tuple or a user type, or SIZE_MAX.
size_t pair_field(const CqlType *stored, size_t part, const Type *type);

// One thread uses it at a time.
typedef struct Converter {
    Arena *arena;
    ValueReader reader;
    Buffer *text;
    Column *natural[CQL_KIND_COUNT]; // one row each, made when needed
    bool cut_timestamp;              // to milliseconds
} Converter;

Converter *converter_create(const Context *context, Arena *arena);
Column *converter_natural(Converter *converter, const CqlType *stored);

// In values_read.c. A string may point into the value. One that does not fit is counted as
// unreadable.
void convert_from_cql(Converter *converter, const CqlType *stored, Bytes value, Column *column,
                      size_t row);
// In values_write.c. Appends the value after its length.
MUST_CHECK bool convert_to_cql(Converter *converter, const CqlType *stored, const Column *column,
                               size_t row, Buffer *values, Error *error);

// In notation.c: the kinds that Hive has no type for, and numbers of any size. Each is false if its
// input is not such a value.
bool has_notation(const CqlType *stored);
MUST_CHECK bool notation_format(CqlKind kind, Bytes value, Buffer *text);
MUST_CHECK bool notation_parse(CqlKind kind, const char *text, Buffer *value);
