// Reads arrays of Arrow's C data interface as columns.
#pragma once

#include "types/arrow.h"

// The Hive type that holds every value of an Arrow type. NULL if there is none.
const Type *arrow_import_type(const struct ArrowSchema *schema, Arena *arena, Error *error);
// The chosen rows, counted from `first`. The column may point into the array.
Column *arrow_import_rows(const struct ArrowSchema *schema, const struct ArrowArray *array,
                          const Type *type, size_t first, Selection rows, Arena *arena);
