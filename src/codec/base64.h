// Base64, with the standard alphabet.
#pragma once

#include "base/buffer.h"

void base64_append(Buffer *buffer, Bytes bytes, bool pads);
// As Java's basic decoder: padding may be left out, and nothing else may be wrong. `bytes` needs
// as much room as the text.
MUST_CHECK bool base64_decode(Bytes text, char *bytes, size_t *length);
