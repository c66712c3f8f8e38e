// The part of planning that waits until some of the query has run.
#pragma once

#include "algebra/plan.h"

// Plans the scan again for the rows in which `key`, an expression of its columns, has one of the
// values. It does nothing if the handler cannot look rows up by that.
MUST_CHECK bool plan_lookup(const Plan *plan, const Expression *key, RangeList values,
                            Error *error);
// Tells the readers of a scan of files, whose splits stay, that `key` is wanted only in the range.
void plan_bounds(const Plan *plan, const Expression *key, Range range);
