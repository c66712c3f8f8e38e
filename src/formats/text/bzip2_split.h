// A part of a bzip2 file of lines. Its blocks can be decompressed apart.
#pragma once

#include "formats/byte_stream.h"
#include "formats/format.h"

// The lines that follow an LF in the blocks that start in the split, and the file's first line.
MUST_CHECK bool bzip2_split_open(InputFile *file, const FileSplit *split, ByteStream *stream,
                                 Arena *arena, Error *error);
