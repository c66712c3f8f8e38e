// What thrift_read.c and thrift_write.c share.
#pragma once

#include "codec/thrift.h"

#define BINARY_VERSION UINT32_C(0x80010000)

enum {
    COMPACT_MARK = 0x82,
    COMPACT_VERSION = 1,
    COMPACT_TRUE = 1,
    COMPACT_FALSE = 2,
    COMPACT_LONG_SIZE = 15, // in a list's first byte: the size follows
};

// By the compact protocol's number.
static const ThriftType compact_types[16] = {
    THRIFT_STOP,   THRIFT_BOOL,   THRIFT_BOOL, THRIFT_BYTE, THRIFT_I16, THRIFT_I32,    THRIFT_I64,
    THRIFT_DOUBLE, THRIFT_STRING, THRIFT_LIST, THRIFT_SET,  THRIFT_MAP, THRIFT_STRUCT,
};

// In the binary protocol.
static inline size_t integer_width(ThriftType type) {
    return type <= THRIFT_BYTE ? 1 : (size_t)1 << (type - THRIFT_DOUBLE) / 2;
}
