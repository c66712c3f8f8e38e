// Digits in bases up to 36.
#pragma once

#include "base/buffer.h"

enum {
    MAX_BASE = 36
};

// MAX_BASE for a byte that is a digit in no base.
unsigned digit_value(char digit);
void buffer_append_in_base(Buffer *buffer, uint64_t value, unsigned base, bool is_upper);
void buffer_append_hex(Buffer *buffer, Bytes bytes, bool is_upper);
