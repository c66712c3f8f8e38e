// Rows in memory, dealt into parts by their keys, so that each thread can group a part by itself.
#pragma once

#include "execute/source.h"

// Each split is a part: all the rows of some keys, in their order. `keys` are among the `columns`.
Source *source_of_key_parts(Arena *arena, const ColumnSet *columns, BatchList batches,
                            IndexList keys, size_t thread_count);
