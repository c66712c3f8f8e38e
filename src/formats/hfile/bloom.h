// The Bloom filter of an HFile, which is written a chunk at a time.
#pragma once

#include "clients/hbase/cell.h"

enum {
    BLOOM_HASH_COUNT = 7,
    BLOOM_KEYS_PER_CHUNK = 100000,
};

typedef enum BloomKind {
    BLOOM_NONE,
    BLOOM_ROW,
    BLOOM_ROW_AND_COLUMN,
} BloomKind;

typedef struct Bloom {
    BloomKind kind;
    Buffer *first_key; // of the chunk
    Buffer *last_key;
    Buffer *key;
    Buffer *hashes;   // two for each key of the chunk
    size_t key_count; // in the chunk
} Bloom;

Bloom bloom_create(BloomKind kind, Arena *arena);
// Cells come in order.
void bloom_add(Bloom *bloom, const Cell *cell);
// Appends the chunk's bits, and starts the next.
void bloom_finish_chunk(Bloom *bloom, Buffer *bits);
