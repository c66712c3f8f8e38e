// Writes ORC's run-length encodings.
#pragma once

#include "base/buffer.h"

// In the second version.
void orc_write_integers(Buffer *buffer, bool is_signed, const int64_t *values, size_t count);
void orc_write_small_integers(Buffer *buffer, const uint8_t *values, size_t count);
// Each flag is 0 or 1. They are overwritten.
void orc_write_flags(Buffer *buffer, uint8_t *flags, size_t count);
void orc_write_wide_integer(Buffer *buffer, Int128 value);
