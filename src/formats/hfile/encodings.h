// HBase's encodings of a data block, to and from its plain form. There each cell is the lengths of
// its key and its value, the two, and then perhaps its tags and its sequence number.
#pragma once

#include "base/wire.h"

// The numbers are HBase's.
typedef enum BlockEncoding {
    BLOCK_PLAIN = 0,
    BLOCK_PREFIX = 2,
    BLOCK_DIFF = 3,
    BLOCK_FAST_DIFF = 4,
    BLOCK_ROW_INDEX = 7,
} BlockEncoding;

// What follows each value in a file.
typedef struct CellExtras {
    bool has_tags;
    bool has_compressed_tags;
    bool has_sequences;
} CellExtras;

// By HBase's name for it. False if there is no such.
bool block_encoding_find(const char *name, BlockEncoding *encoding);
const char *block_encoding_name(BlockEncoding encoding);

// Gives the plain form of an encoded block: within it, or else in `plain`. False if it is corrupt.
MUST_CHECK bool block_decode(Bytes encoded, CellExtras extras, Buffer *plain, Bytes *cells);
// Appends the encoded form of plain cells that have no extras.
void block_encode(BlockEncoding encoding, Bytes cells, Buffer *encoded);
