#include "clients/sasl_digest.h"

#include "base/library.h"
#include "base/radix.h"
#include "base/wire.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <unistd.h>

// clang-format off
#define DIGEST_FUNCTIONS(X) \
    X(CRYPTO_memcmp) X(EVP_CIPHER_CTX_free) X(EVP_CIPHER_CTX_new) X(EVP_Cipher) \
    X(EVP_CipherInit_ex) X(EVP_Digest) X(EVP_des_ede_cbc) X(EVP_md5) X(HMAC)
// clang-format on
static struct {
    DIGEST_FUNCTIONS(LIBRARY_POINTER)
} crypto;
static LIBRARY library = {
    .file = "libcrypto.so.3",
    .purpose = "signs in with a token",
    .hint = "install OpenSSL 3.",
    .names = (const char *[]){DIGEST_FUNCTIONS(LIBRARY_NAME) NULL},
    .pointers = &crypto,
};

// Hadoop's names for the realm and the service.
#define REALM "default"
#define SERVICE "null/" REALM

enum {
    HASH_BYTES = 16,
    SIGNATURE_BYTES = 10,
    BLOCK_BYTES = 8,
    TRAILER_BYTES = 6, // the message's type, which is 1, and its number
};

typedef struct Hash {
    uint8_t bytes[HASH_BYTES];
} Hash;

typedef struct Direction {
    Hash signing_key;
    EVP_CIPHER_CTX *cipher;
    uint32_t count;
} Direction;

struct Digest {
    Arena *arena;
    const char *name;
    const char *password;
    const char *proof; // that the server must give
    Direction outward;
    Direction inward;
    Buffer *scratch;
};

Digest *digest_open(const char *token, Error *error) {
    if (!library_load(&library, error))
        return NULL;
    Arena *arena = arena_create();
    const char *colon = strchrnul(token, ':');
    return ARENA_MAKE(arena, Digest, arena, arena_copy_text(arena, bytes_between(token, colon)),
                      arena_copy_text(arena, bytes_of(colon + (*colon != '\0'))),
                      .scratch = buffer_create(arena));
}

void digest_close(Digest *digest) {
    crypto.EVP_CIPHER_CTX_free(digest->outward.cipher);
    crypto.EVP_CIPHER_CTX_free(digest->inward.cipher);
    arena_destroy(digest->arena);
}

// Of an earlier hash, if there is one, and then the text.
static Hash hash_of(const Digest *digest, const Hash *earlier, const char *text) {
    Hash hash = {0};
    digest->scratch->length = 0;
    if (earlier)
        buffer_append(digest->scratch, (Bytes){(const char *)earlier->bytes, HASH_BYTES});
    buffer_append_text(digest->scratch, text);
    crypto.EVP_Digest(digest->scratch->data, digest->scratch->length, hash.bytes, NULL,
                      crypto.EVP_md5(), NULL);
    return hash;
}

static const char *hexadecimal(Arena *arena, Hash hash) {
    Buffer *text = buffer_create(arena);
    buffer_append_hex(text, (Bytes){(const char *)hash.bytes, HASH_BYTES}, false);
    return buffer_text(text);
}

static const char *quoted_value(Arena *arena, const char *challenge, const char *name) {
    const char *start = strstr(challenge, arena_format(arena, "%s=\"", name));
    start = start ? start + strlen(name) + 2 : "";
    return arena_copy_text(arena, bytes_between(start, strchrnul(start, '"')));
}

// Takes the weakest layer that will do and that the server offers.
static const char *choose_layer(Sasl *sasl, const char *challenge) {
    static const char *const names[] = {
        [LAYER_NONE] = "auth", [LAYER_INTEGRITY] = "auth-int", [LAYER_PRIVACY] = "auth-conf"};
    Arena *arena = sasl->digest->arena;
    const char *offered = arena_format(arena, ",%s,", quoted_value(arena, challenge, "qop"));
    for (int layer = sasl->least_layer; layer <= LAYER_PRIVACY; layer *= 2) {
        sasl->wraps = layer != LAYER_NONE;
        sasl->encrypts = layer == LAYER_PRIVACY;
        if (strstr(offered, arena_format(arena, ",%s,", names[layer])))
            return names[layer];
    }
    return NULL;
}

// DES takes seven bits from each byte of its key.
static void open_direction(const Digest *digest, Direction *direction, const Hash *secret) {
    bool is_outward = direction == &digest->outward;
    const char *way = is_outward ? "client-to-server" : "server-to-client";
    direction->signing_key = hash_of(
        digest, secret,
        arena_format(digest->arena, "Digest session key to %s signing key magic constant", way));
    Hash seal =
        hash_of(digest, secret,
                arena_format(digest->arena, "Digest H(A1) to %s sealing key magic constant", way));
    uint8_t key[2 * BLOCK_BYTES];
    WireReader reader = {.bytes = {(const char *)seal.bytes, HASH_BYTES}};
    for (size_t half = 0; half < 2; half++) {
        uint64_t bits = wire_read_big_endian(&reader, BLOCK_BYTES - 1);
        for (size_t i = 0; i < BLOCK_BYTES; i++)
            key[half * BLOCK_BYTES + i] = (uint8_t)(bits >> 7 * (BLOCK_BYTES - 1 - i) << 1);
    }
    direction->cipher = crypto.EVP_CIPHER_CTX_new();
    crypto.EVP_CipherInit_ex(direction->cipher, crypto.EVP_des_ede_cbc(), NULL, key,
                             seal.bytes + BLOCK_BYTES, is_outward);
}

// `method` is the client's, or empty for the server's proof.
static const char *response(const Sasl *sasl, const Hash *secret, const char *middle,
                            const char *method) {
    const Digest *digest = sasl->digest;
    Arena *arena = digest->arena;
    Hash request = hash_of(digest, NULL,
                           arena_format(arena, "%s:" SERVICE "%s", method,
                                        sasl->wraps ? ":00000000000000000000000000000000" : ""));
    return hexadecimal(arena, hash_of(digest, NULL,
                                      arena_format(arena, "%s:%s:%s", hexadecimal(arena, *secret),
                                                   middle, hexadecimal(arena, request))));
}

static bool answer_challenge(Sasl *sasl, const char *challenge, Buffer *answer, Error *error) {
    Digest *digest = sasl->digest;
    Arena *arena = digest->arena;
    const char *layer = choose_layer(sasl, challenge);
    Hash random;
    if (!layer)
        return error_set(error, "the server offers less protection than was asked for");
    if (getentropy(&random, sizeof random) != 0)
        return error_set_errno(error, "cannot get random bytes");
    const char *nonce = quoted_value(arena, challenge, "nonce");
    const char *own_nonce = hexadecimal(arena, random);
    Hash user = hash_of(digest, NULL,
                        arena_format(arena, "%s:" REALM ":%s", digest->name, digest->password));
    Hash secret = hash_of(digest, &user, arena_format(arena, ":%s:%s", nonce, own_nonce));
    const char *middle = arena_format(arena, "%s:00000001:%s:%s", nonce, own_nonce, layer);
    digest->proof = arena_format(arena, "rspauth=%s", response(sasl, &secret, middle, ""));
    buffer_format(answer,
                  "charset=utf-8,username=\"%s\",realm=\"" REALM "\",nonce=\"%s\",nc=00000001,"
                  "cnonce=\"%s\",digest-uri=\"" SERVICE "\",response=%s,qop=%s%s",
                  digest->name, nonce, own_nonce, response(sasl, &secret, middle, "AUTHENTICATE"),
                  layer, sasl->encrypts ? ",cipher=\"3des\"" : "");
    open_direction(digest, &digest->outward, &secret);
    open_direction(digest, &digest->inward, &secret);
    return true;
}

// The server speaks first, so the first answer is empty.
bool digest_step(Sasl *sasl, Bytes challenge, Buffer *answer, Error *error) {
    Digest *digest = sasl->digest;
    const char *text = arena_copy_text(digest->arena, challenge);
    if (!digest->proof)
        return !challenge.length || answer_challenge(sasl, text, answer, error);
    sasl->is_complete = text_equal(text, digest->proof);
    return sasl->is_complete || error_set(error, "the server does not know our token's password");
}

static Hash sign(const Digest *digest, const Direction *direction, Bytes plain) {
    Hash signature = {0};
    digest->scratch->length = 0;
    wire_write_big_endian(digest->scratch, direction->count, 4);
    buffer_append(digest->scratch, plain);
    crypto.HMAC(crypto.EVP_md5(), direction->signing_key.bytes, HASH_BYTES,
                (const uint8_t *)digest->scratch->data, digest->scratch->length, signature.bytes,
                NULL);
    return signature;
}

// In place. Each message goes on from the last block of the one before.
static bool apply_cipher(const Direction *direction, char *bytes, size_t length) {
    return length % BLOCK_BYTES == 0 && crypto.EVP_Cipher(direction->cipher, (uint8_t *)bytes,
                                                          (uint8_t *)bytes, (unsigned)length) > 0;
}

bool digest_wrap(const Sasl *sasl, Bytes plain, Buffer *token, Error *error) {
    Direction *direction = &sasl->digest->outward;
    Hash signature = sign(sasl->digest, direction, plain);
    size_t start = token->length;
    size_t padding =
        sasl->encrypts ? BLOCK_BYTES - (plain.length + SIGNATURE_BYTES) % BLOCK_BYTES : 0;
    buffer_append(token, plain);
    for (size_t i = 0; i < padding; i++)
        buffer_append_byte(token, (char)padding);
    buffer_append(token, (Bytes){(const char *)signature.bytes, SIGNATURE_BYTES});
    if (sasl->encrypts && !apply_cipher(direction, token->data + start, token->length - start))
        return error_set(error, "cannot encrypt with 3DES");
    wire_write_big_endian(token, UINT64_C(1) << 32 | direction->count++, TRAILER_BYTES);
    return true;
}

bool digest_unwrap(const Sasl *sasl, Bytes token, Buffer *plain, Error *error) {
    Direction *direction = &sasl->digest->inward;
    if (token.length <= SIGNATURE_BYTES + TRAILER_BYTES)
        return error_set(error, "a signed reply is cut short");
    size_t length = token.length - TRAILER_BYTES - SIGNATURE_BYTES;
    char *body = memcpy(buffer_reserve(plain, token.length), token.data, token.length);
    bool is_sound = !sasl->encrypts || apply_cipher(direction, body, length + SIGNATURE_BYTES);
    size_t padding = sasl->encrypts ? min_size((uint8_t)body[length - 1], length) : 0;
    Hash signature = sign(sasl->digest, direction, (Bytes){body, length - padding});
    if (!is_sound || crypto.CRYPTO_memcmp(signature.bytes, body + length, SIGNATURE_BYTES) != 0)
        return error_set(error, "a reply was out of order, or changed on the way");
    direction->count++;
    plain->length += length - padding;
    return true;
}
