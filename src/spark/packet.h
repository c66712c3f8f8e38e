// A batch as the bytes that cross Spark's shuffle. Its columns are Arrow's buffers: validity bits,
// then values, or offsets and what they point into. Both ends know the types, so a few numbers
// stand in for Arrow's metadata, and timestamps keep all their 128 bits.
#pragma once

#include "base/wire.h"
#include "types/column.h"

typedef struct PacketHeader {
    size_t bucket; // comes first, where the glue reads it
    size_t producer;
    size_t row_count;
} PacketHeader;

// Equal batches give equal bytes. `arena` is for scratch.
void packet_write(Buffer *out, PacketHeader header, const Column *const *columns,
                  size_t column_count, Arena *arena);
PacketHeader packet_header(Bytes packet);
// Its strings point into the packet.
const Column *packet_column(Bytes packet, size_t place, const Type *type, Arena *arena);
