// The types that a .thrift file defines.
#pragma once

#include "base/error.h"
#include "codec/thrift.h"
#include "types/type.h"

// How a value of a Hive type is written in Thrift.
typedef struct ThriftShape {
    const Type *type;
    ThriftType wire_type;
    int id;                            // as a field of its struct
    LIST(struct ThriftShape) children; // fields, an element, or a key and a value
} ThriftShape;

// A struct's fields are numbered from 1. DECIMAL, DATE and TIMESTAMP are their text.
MUST_CHECK bool thrift_shape_of_type(const Type *type, ThriftShape *shape, Arena *arena,
                                     Error *error);
// Of the struct that a class name ends in. An enum is an INT, a set an ARRAY, and a union a STRUCT.
MUST_CHECK bool thrift_shape_of_idl(Bytes text, const char *class_name, ThriftShape *shape,
                                    Arena *arena, Error *error);
