// Hands the keys of a join's small side to the store that the other side reads.
#pragma once

#include "algebra/plan.h"

// The scan whose rows the node gives, if its store could look up that many values of the key.
const Plan *lookup_scan(const Context *context, Arena *arena, const Plan *plan,
                        const Expression *key, size_t value_count);
// Plans that scan again for the rows whose key equals the `value` of a row of the batches.
MUST_CHECK bool lookup_narrow(Arena *arena, const Plan *scan, const Expression *key,
                              const Expression *value, const ColumnSet *columns, BatchList batches,
                              Error *error);
