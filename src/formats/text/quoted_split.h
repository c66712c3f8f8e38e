// Where a file can be split when a line break may be inside quotes.
#pragma once

#include "fs/fs.h"
#include "serde/quoting.h"

// Moves each end of a split forward to the start of a record, in a way that neighbours agree on.
// An end that is 0, or past the file, stays.
MUST_CHECK bool quoted_split_settle(InputFile *file, uint64_t size, FieldSyntax syntax,
                                    uint64_t *start, uint64_t *end, Arena *arena, Error *error);
