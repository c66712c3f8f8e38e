// Writing a decimal number in a chosen layout.
#pragma once

#include "types/decimal.h"

typedef struct NumberLayout {
    size_t least_whole_digits;
    size_t least_places;
    size_t group_size; // 0 for no commas
} NumberLayout;

// Writes the number as it is, with no sign. Zeros at the end of the fraction go, down to the least.
void buffer_append_number(Buffer *buffer, Decimal number, NumberLayout layout);
