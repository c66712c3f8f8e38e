// Builds HBase's stock filters. A filter is its message, and an empty one lets everything through.
#pragma once

#include "clients/hbase/cell.h"

// The numbers are HBase's.
typedef enum Relation {
    RELATION_LESS,
    RELATION_LESS_OR_EQUAL,
    RELATION_EQUAL,
    RELATION_NOT_EQUAL,
    RELATION_GREATER_OR_EQUAL,
    RELATION_GREATER,
} Relation;

// How some bytes must stand to the operand.
typedef struct ByteTest {
    Relation relation;
    Bytes operand;
    bool is_pattern; // a Java regular expression in which a character is a byte; "equal" finds it
} ByteTest;

Bytes filter_all_of(Arena *arena, BytesList filters);
Bytes filter_any_of(Arena *arena, BytesList filters);
Bytes filter_both(Arena *arena, Bytes first, Bytes second);
Bytes filter_either(Arena *arena, Bytes first, Bytes second);

// These keep or drop whole rows. The value that is tested is the newest.
Bytes filter_row_key(Arena *arena, ByteTest test);
Bytes filter_row_value(Arena *arena, Bytes family, Bytes qualifier, ByteTest test,
                       bool keeps_missing);
Bytes filter_row_ranges(Arena *arena, KeyRangeList ranges);

// These choose among a row's cells.
Bytes filter_family(Arena *arena, Bytes family);
Bytes filter_qualifier(Arena *arena, Bytes qualifier);
Bytes filter_qualifier_prefix(Arena *arena, Bytes prefix);
Bytes filter_first_cell(Arena *arena);
Bytes filter_without_values(Arena *arena);
// Each value is replaced by its length, in four bytes.
Bytes filter_value_lengths(Arena *arena);
