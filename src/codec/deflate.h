// Deflate in its two wrappings: gzip's, and zlib's, which is Hadoop's DefaultCodec.
#pragma once

#include "codec/codec.h"

extern const Codec gzip_codec;
extern const Codec deflate_codec;
