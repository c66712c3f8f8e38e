// AES as Hive has it: ECB, with PKCS #5 padding.
#include "base/library.h"
#include "functions/row.h"
#include "functions/tables.h"

#include <openssl/err.h>
#include <openssl/evp.h>

// clang-format off
#define CIPHER_FUNCTIONS(X) \
    X(EVP_CIPHER_CTX_new) X(EVP_CIPHER_CTX_free) X(EVP_CipherInit_ex) X(EVP_CipherUpdate) \
    X(EVP_CipherFinal_ex) X(EVP_aes_128_ecb) X(EVP_aes_192_ecb) X(EVP_aes_256_ecb) X(ERR_clear_error)
// clang-format on
static struct {
    CIPHER_FUNCTIONS(LIBRARY_POINTER)
} crypto;
static LIBRARY library = {
    .file = "libcrypto.so.3",
    .purpose = "has AES",
    .hint = "install OpenSSL 3.",
    .names = (const char *[]){CIPHER_FUNCTIONS(LIBRARY_NAME) NULL},
    .pointers = &crypto,
};

typedef struct Cipher {
    EVP_CIPHER_CTX *context;
    size_t key_length; // that it is set up for
} Cipher;

static void release(void *cipher) {
    crypto.EVP_CIPHER_CTX_free(((Cipher *)cipher)->context);
}

// Choosing the algorithm costs far more than setting a key.
static EVP_CIPHER_CTX *start(const Row *row, Bytes key) {
    Cipher **state = (Cipher **)row_state(row);
    if (!*state) {
        *state = ARENA_MAKE(row->invocation->scratch_arena, Cipher,
                            .context = crypto.EVP_CIPHER_CTX_new());
        arena_on_release(row->invocation->scratch_arena, release, *state);
    }
    const EVP_CIPHER *algorithm = key.length == (*state)->key_length ? NULL
                                  : key.length == 16                 ? crypto.EVP_aes_128_ecb()
                                  : key.length == 24                 ? crypto.EVP_aes_192_ecb()
                                                                     : crypto.EVP_aes_256_ecb();
    (*state)->key_length = key.length;
    crypto.EVP_CipherInit_ex((*state)->context, algorithm, NULL, (const uint8_t *)key.data, NULL,
                             *(const bool *)row_detail(row));
    return (*state)->context;
}

static bool transform(Row *row) {
    Bytes text = row_text(row, 0);
    Bytes key = row_text(row, 1);
    if (key.length != 16 && key.length != 24 && key.length != 32)
        return return_null(row);
    EVP_CIPHER_CTX *context = start(row, key);
    uint8_t *result = (uint8_t *)buffer_reserve(row->buffer, text.length + EVP_MAX_BLOCK_LENGTH);
    int length = 0;
    int last_length = 0;
    if (!crypto.EVP_CipherUpdate(context, result, &length, (const uint8_t *)text.data,
                                 (int)text.length) ||
        !crypto.EVP_CipherFinal_ex(context, result + length, &last_length)) {
        crypto.ERR_clear_error();
        return return_null(row);
    }
    row->buffer->length = (size_t)length + (size_t)last_length;
    return return_buffer(row);
}

static bool load(UNUSED Call *call, Error *error) {
    return library_load(&library, error);
}

const Function cipher_functions[] = {
    SCALAR("aes_encrypt", "aes_encrypt(text, key)",
           "The text under a key of 16, 24 or 32 bytes; NULL for another key.",
           "binary binary -> binary", transform, .refine = load, .detail = &(const bool){true}),
    SCALAR("aes_decrypt", "aes_decrypt(bytes, key)", "What aes_encrypt was given, or NULL.",
           "binary binary -> binary", transform, .refine = load, .detail = &(const bool){false}),
    {0},
};
