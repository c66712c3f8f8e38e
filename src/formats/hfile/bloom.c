#include "formats/hfile/bloom.h"

#include <stdlib.h>

enum {
    BITS_PER_KEY = 10, // which lets about one absent key in a hundred through
    KIND_THAT_SORTS_FIRST = 0xFF,
};

Bloom bloom_create(BloomKind kind, Arena *arena) {
    return (Bloom){kind,
                   buffer_create(arena),
                   buffer_create(arena),
                   buffer_create(arena),
                   buffer_create(arena),
                   0};
}

// MurmurHash2, with Java's signed bytes in its tail.
static uint32_t murmur(Bytes key, uint32_t seed) {
    const uint32_t multiplier = 0x5BD1E995;
    uint32_t hash = seed ^ (uint32_t)key.length;
    for (; key.length >= 4; key = bytes_after(key, 4)) {
        uint32_t word;
        memcpy(&word, key.data, sizeof word);
        word *= multiplier;
        hash = hash * multiplier ^ (word ^ word >> 24) * multiplier;
    }
    for (size_t i = 0; i < key.length; i++)
        hash ^= (uint32_t)(int8_t)key.data[i] << 8 * i;
    hash *= key.length ? multiplier : 1;
    hash = (hash ^ hash >> 13) * multiplier;
    return hash ^ hash >> 15;
}

// The first key that the column could have, in no family.
static Bytes key_of_column(Buffer *key, const Cell *cell) {
    key->length = 0;
    wire_write_big_endian(key, cell->row.length, 2);
    buffer_append(key, cell->row);
    buffer_append_byte(key, 0);
    buffer_append(key, cell->qualifier);
    wire_write_big_endian(key, INT64_MAX, 8);
    buffer_append_byte(key, (char)KIND_THAT_SORTS_FIRST);
    return buffer_bytes(key);
}

void bloom_add(Bloom *bloom, const Cell *cell) {
    Bytes key = bloom->kind == BLOOM_ROW_AND_COLUMN ? key_of_column(bloom->key, cell) : cell->row;
    if (bloom->kind == BLOOM_NONE || names_equal(key, buffer_bytes(bloom->last_key)))
        return;
    bloom->last_key->length = 0;
    buffer_append(bloom->last_key, key);
    if (!bloom->key_count++) {
        bloom->first_key->length = 0;
        buffer_append(bloom->first_key, key);
    }
    uint32_t hashes[2] = {murmur(key, 0)};
    hashes[1] = murmur(key, hashes[0]);
    buffer_append(bloom->hashes, (Bytes){(const char *)hashes, sizeof hashes});
}

// With a power of two as its size, a bit's place takes no division.
void bloom_finish_chunk(Bloom *bloom, Buffer *bits) {
    size_t size = 8;
    while (size * 8 < bloom->key_count * BITS_PER_KEY)
        size *= 2;
    uint8_t *chunk = memset(buffer_reserve(bits, size), 0, size);
    const uint32_t *hashes = (const uint32_t *)bloom->hashes->data;
    for (size_t key = 0; key < bloom->key_count; key++) {
        for (uint32_t i = 0; i < BLOOM_HASH_COUNT; i++) {
            size_t place =
                (size_t)labs((int32_t)(hashes[2 * key] + i * hashes[2 * key + 1])) & (size * 8 - 1);
            chunk[place / 8] |= (uint8_t)(1 << place % 8);
        }
    }
    bits->length += size;
    bloom->key_count = bloom->hashes->length = 0;
}
