// What the comparisons share with IN.
#pragma once

#include "functions/binding.h"

// Has all arguments cast to the type in which the first is compared with each of the others.
MUST_CHECK bool comparison_unify(Call *call, Error *error);

// Sets or clears each byte of `matches` by whether the row's two values are equal. The rows that
// are NULL in `rows` get any byte, and no other row may be NULL on either side.
void comparison_find_equal(const Column *left, const Column *right, const Column *rows,
                           uint8_t *matches);
