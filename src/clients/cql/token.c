#include "clients/cql/token.h"

#include <md5.h>
#include <stdlib.h>

#define SIGN_BIT (UINT64_C(1) << 63)

Partitioner partitioner_named(const char *name) {
    return strstr(name, ".Murmur3Partitioner")       ? PARTITIONER_MURMUR3
           : strstr(name, ".RandomPartitioner")      ? PARTITIONER_RANDOM
           : strstr(name, ".ByteOrderedPartitioner") ? PARTITIONER_BYTE_ORDERED
                                                     : PARTITIONER_UNKNOWN;
}

Token token_largest(Partitioner partitioner) {
    return partitioner == PARTITIONER_MURMUR3 ? UINT64_MAX
                                              : ~(Token)0 >> (partitioner == PARTITIONER_RANDOM);
}

Token token_parse(Partitioner partitioner, const char *text) {
    Token token = 0;
    if (partitioner == PARTITIONER_MURMUR3)
        return (uint64_t)strtoll(text, NULL, 10) ^ SIGN_BIT;
    for (; partitioner == PARTITIONER_RANDOM && ascii_is_digit(*text); text++)
        token = token * 10 + (Token)(*text - '0');
    for (size_t i = 0; partitioner == PARTITIONER_BYTE_ORDERED && i < 2 * sizeof token; i++)
        token = token << 4 | (*text ? strtoul((char[]){*text++, '\0'}, NULL, 16) : 0);
    return token;
}

static uint64_t rotate(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

static uint64_t scramble(uint64_t word, size_t lane) {
    static const uint64_t factors[] = {0x87C37B91114253D5, 0x4CF5AD432745937F};
    return rotate(word * factors[lane], lane ? 33 : 31) * factors[!lane];
}

static uint64_t avalanche(uint64_t word) {
    word = (word ^ word >> 33) * 0xFF51AFD7ED558CCD;
    word = (word ^ word >> 33) * 0xC4CEB9FE1A85EC53;
    return word ^ word >> 33;
}

// Cassandra's differs from the usual MurmurHash3 in taking the last bytes as signed.
static uint64_t murmur3(Bytes key) {
    uint64_t first = 0;
    uint64_t second = 0;
    uint64_t words[2];
    Bytes rest = key;
    for (; rest.length >= sizeof words; rest = bytes_after(rest, sizeof words)) {
        memcpy(words, rest.data, sizeof words);
        first = (rotate(first ^ scramble(words[0], 0), 27) + second) * 5 + 0x52DCE729;
        second = (rotate(second ^ scramble(words[1], 1), 31) + first) * 5 + 0x38495AB5;
    }
    words[0] = words[1] = 0;
    for (size_t i = 0; i < rest.length; i++)
        words[i / 8] ^= (uint64_t)(int8_t)rest.data[i] << (i % 8 * 8);
    first ^= scramble(words[0], 0) ^ key.length;
    second ^= scramble(words[1], 1) ^ key.length;
    first += second;
    return avalanche(first) + avalanche(second + first);
}

static Token first_bytes(Bytes bytes) {
    Token token = 0;
    for (size_t i = 0; i < sizeof token; i++)
        token = token << 8 | (i < bytes.length ? (uint8_t)bytes.data[i] : 0);
    return token;
}

static Token absolute_md5(Bytes key) {
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_CTX state;
    MD5Init(&state);
    MD5Update(&state, (const uint8_t *)key.data, key.length);
    MD5Final(digest, &state);
    Token token = first_bytes((Bytes){(const char *)digest, sizeof digest});
    return digest[0] & 0x80 ? -token : token;
}

Token token_of_key(Partitioner partitioner, const Bytes *parts, size_t count, Buffer *scratch) {
    scratch->length = 0;
    for (size_t i = 0; count > 1 && i < count; i++) {
        cql_write_string(scratch, parts[i]);
        buffer_append_byte(scratch, '\0');
    }
    Bytes key = count == 1 ? parts[0] : buffer_bytes(scratch);
    if (partitioner == PARTITIONER_MURMUR3)
        return murmur3(key) ^ SIGN_BIT;
    return partitioner == PARTITIONER_RANDOM ? absolute_md5(key) : first_bytes(key);
}

void token_write_value(Partitioner partitioner, Token token, Buffer *values) {
    bool is_narrow = partitioner == PARTITIONER_MURMUR3;
    wire_write_big_endian(values, is_narrow ? 8 : 16, 4);
    if (!is_narrow)
        wire_write_big_endian(values, (uint64_t)(token >> 64), 8);
    wire_write_big_endian(values, (uint64_t)token ^ (is_narrow ? SIGN_BIT : 0), 8);
}
