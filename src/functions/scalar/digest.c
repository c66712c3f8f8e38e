// Digests and checksums.
#include "base/radix.h"
#include "functions/row.h"
#include "functions/tables.h"
#include "types/text_format.h"

#include <isa-l/crc.h>
#include <md5.h>
#include <sha1.h>
#include <sha2.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `Context` is a type.
#define DIGEST(name, Context, Algorithm)                                                \
    static void append_##name(Buffer *buffer, Bytes bytes) {                            \
        Context context;                                                                \
        uint8_t digest[Algorithm##_DIGEST_LENGTH];                                      \
        Algorithm##Init(&context);                                                      \
        Algorithm##Update(&context, (const uint8_t *)bytes.data, bytes.length);         \
        Algorithm##Final(digest, &context);                                             \
        buffer_append_hex(buffer, (Bytes){(const char *)digest, sizeof digest}, false); \
    }                                                                                   \
    static bool name(Row *row) {                                                        \
        append_##name(row->buffer, row_text(row, 0));                                   \
        return return_buffer(row);                                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)

DIGEST(md5, MD5_CTX, MD5)
DIGEST(sha1, SHA1_CTX, SHA1)
DIGEST(sha256, SHA2_CTX, SHA256)
DIGEST(sha384, SHA2_CTX, SHA384)
DIGEST(sha512, SHA2_CTX, SHA512)

// The library lacks SHA-224. It is SHA-256, cut short, that starts from the low halves of the
// words that SHA-384 starts from.
static bool sha224(Row *row) {
    SHA2_CTX start;
    SHA2_CTX context;
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA384Init(&start);
    SHA256Init(&context);
    for (size_t i = 0; i < COUNT_OF(context.state.st32); i++)
        context.state.st32[i] = (uint32_t)start.state.st64[i];
    SHA256Update(&context, (const uint8_t *)row_text(row, 0).data, row_text(row, 0).length);
    SHA256Final(digest, &context);
    buffer_append_hex(row->buffer, (Bytes){(const char *)digest, 224 / 8}, false);
    return return_buffer(row);
}

static bool sha2(Row *row) {
    switch (row_integer(row, 1)) {
    case 1:
        return sha1(row);
    case 224:
        return sha224(row);
    case 0:
    case 256:
        return sha256(row);
    case 384:
        return sha384(row);
    case 512:
        return sha512(row);
    default:
        return return_null(row);
    }
}

static bool checksum(Row *row) {
    return return_integer(
        row, crc32_gzip_refl(0, (const uint8_t *)row_text(row, 0).data, row_text(row, 0).length));
}

typedef void Digester(Buffer *buffer, Bytes bytes);

static Digester *const usual_masking = append_sha256;
static Digester *const wide_masking = append_sha512;

// A CHAR is hashed with its padding.
static bool mask_hashes(const Invocation *invocation, Column *result, Error *error UNUSED) {
    Digester *append = *(Digester *const *)invocation->call->data;
    FOR_EACH_VALID_ROW (row, result) {
        Buffer *buffer = invocation_buffer(invocation);
        text_append_value(buffer, invocation->arguments[0], row, NULL);
        size_t length = buffer->length;
        append(buffer, buffer_bytes(buffer));
        column_set_copy(result, row, bytes_after(buffer_bytes(buffer), length));
    }
    return true;
}

static bool refine_mask_hash(Call *call, Error *error UNUSED) {
    const Type *type = call->argument_types[0];
    if (!type_is_text(type))
        return call_returns(call, type, kernel_nulls);
    const char *method = properties_get(call->context->settings, "hive.masking.algo", "");
    call->data =
        bytes_equal_ignoring_case(bytes_of(method), "sha512") ? &wide_masking : &usual_masking;
    return call_returns(call, type_of(type->kind), mask_hashes);
}

const Function digest_functions[] = {
    SCALAR("md5", "md5(text)", "The MD5 digest in hexadecimal.", "string -> string", md5),
    SCALAR("sha1", "sha1(text)", "The SHA-1 digest in hexadecimal.", "string -> string", sha1),
    SCALAR("sha2", "sha2(text, bits)",
           "The SHA-224, SHA-256, SHA-384 or SHA-512 digest in hexadecimal.",
           "string int -> string", sha2),
    SCALAR("crc32", "crc32(text)", "The CRC-32 checksum.", "string -> bigint", checksum),
    SCALAR("mask_hash", "mask_hash(text)",
           "The SHA-256 digest of a string, and NULL for other types.", "primitive -> string",
           .refine = refine_mask_hash),
    {0},
};
