// Writes names and strings so that the lexer reads back exactly them.
#pragma once

#include "base/buffer.h"

void quote_name(Buffer *out, const char *name);
void quote_string(Buffer *out, Bytes text);
// What stands between a string's quotes.
void quote_escape(Buffer *out, Bytes text);
// The statement with back quotes around each name that has double quotes, as standard SQL writes
// it.
Bytes requote_standard_names(Arena *arena, Bytes statement);
