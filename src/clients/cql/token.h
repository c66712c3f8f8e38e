// Tokens, which place a partition on the ring. Each partitioner's are turned into unsigned numbers
// of the same order. Those of a byte-ordered ring keep their first 16 bytes, which is enough to
// choose a node and to cut the ring into pieces.
#pragma once

#include "clients/cql/protocol.h"

typedef UInt128 Token;

typedef enum Partitioner {
    PARTITIONER_UNKNOWN,
    PARTITIONER_MURMUR3,
    PARTITIONER_RANDOM,
    PARTITIONER_BYTE_ORDERED,
} Partitioner;

// From its Java class.
Partitioner partitioner_named(const char *name);
Token token_largest(Partitioner partitioner);
// From the text that the system tables have.
Token token_parse(Partitioner partitioner, const char *text);
// `parts` are the values of the partition key's columns.
Token token_of_key(Partitioner partitioner, const Bytes *parts, size_t count, Buffer *scratch);
// As a value to compare with token(...), after its length.
void token_write_value(Partitioner partitioner, Token token, Buffer *values);
