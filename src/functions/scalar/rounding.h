// Rounding that other functions build on.
#pragma once

#include "functions/row.h"

// Rounds the digits that the double prints as, so 1.005 goes up although it is stored as less.
double real_round(double value, int scale, Rounding rounding);
// trunc of a number, which shares its name with trunc of a date. The call has a signature.
MUST_CHECK bool rounding_refine_truncate(Call *call, Error *error);
