// How Hive's and Hadoop's settings say that text, SequenceFile and RCFile output is compressed.
#pragma once

#include "base/context.h"
#include "codec/codec.h"

// Gives a coder with no codec unless hive.exec.compress.output is on.
MUST_CHECK bool output_coder_open(const Context *context, Coder *coder, Arena *arena, Error *error);
// For a SequenceFile: "NONE", "RECORD" or "BLOCK", as the user spelt it.
const char *output_compression_type(const Context *context);
