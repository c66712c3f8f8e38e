// Turns a predicate into a tree of HBase's own filters, which may only let too much through.
#pragma once

#include "storage/hbase/mapping.h"

typedef struct RowTest {
    Bytes filter;     // empty if every row passes
    const char *text; // for EXPLAIN
    bool is_exact;
} RowTest;

// Without `tests_cells`, conditions on anything but the key are left out.
RowTest row_test_of(Arena *arena, const Mapping *mapping, PredicateList conjuncts,
                    bool tests_cells);
// Whether each row that the predicate accepts has a cell for one of the columns that it tests.
bool predicate_needs_cell(const Mapping *mapping, const Predicate *predicate);
// "\x00a", in quotes and cut short.
const char *quote_bytes(Arena *arena, Bytes bytes);
