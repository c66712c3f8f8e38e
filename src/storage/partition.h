// The names of partitions, which are also the paths of their folders: "day=2020-01-05/site=a%2Fb".
// partition_values, in handler.h, turns their text into typed values.
#pragma once

#include "storage/handler.h"

// The value of the partition that takes NULLs, which a setting may change.
const char *default_partition_name(const Context *context);
// Whether the value is that one, or the usual DEFAULT_PARTITION_NAME.
bool is_default_partition(const Context *context, const char *value);

// The text that a value has in Partition.values: the default name for NULL and for "".
// It fails for a value that no folder can be named after.
MUST_CHECK bool partition_value_text(const Context *context, Arena *arena, const Column *column,
                                     size_t row, const char **text, Error *error);
// Names the first `values.count` columns. Whatever the values are, each gives one folder.
const char *partition_name(Arena *arena, const FieldList *columns, TextList values);
// Reads one folder's name. False unless it is "key=value" with the column's name, in any case.
bool partition_parse_folder(Arena *arena, const Field *column, Bytes folder, const char **value);
// Reads a whole name. False unless it has exactly these columns, in order.
bool partition_parse_name(Arena *arena, const FieldList *columns, Bytes name, TextList *values);
