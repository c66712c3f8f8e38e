// Signature Version 4. OpenSSL's digests use the processor's own instructions, which large uploads
// need, and libcurl has loaded it already.
#include "clients/aws/aws.h"

#include "base/library.h"
#include "base/radix.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <time.h>

#define CRYPTO_FUNCTIONS(X) X(SHA256) X(HMAC) X(EVP_sha256)

static struct {
    CRYPTO_FUNCTIONS(LIBRARY_POINTER)
} crypto;

static LIBRARY library = {
    .file = "libcrypto.so.3",
    .purpose = "signs requests to AWS",
    .hint = "install OpenSSL 3.",
    .names = (const char *[]){CRYPTO_FUNCTIONS(LIBRARY_NAME) NULL},
    .pointers = &crypto,
};

enum {
    DIGEST_BYTES = SHA256_DIGEST_LENGTH
};

static const char *in_hex(Arena *arena, const uint8_t *digest) {
    Buffer *text = buffer_create(arena);
    buffer_append_hex(text, (Bytes){(const char *)digest, DIGEST_BYTES}, false);
    return buffer_text(text);
}

static const char *digest_of(Arena *arena, Bytes bytes) {
    uint8_t digest[DIGEST_BYTES];
    return in_hex(arena, crypto.SHA256((const uint8_t *)bytes.data, bytes.length, digest));
}

static void authenticate(Bytes key, const char *text, uint8_t *code) {
    crypto.HMAC(crypto.EVP_sha256(), key.data, (int)key.length, (const uint8_t *)text, strlen(text),
                code, NULL);
}

static Bytes signing_key(AwsService *service, const char *day, Arena *arena) {
    Bytes key = {(const char *)service->signing_key, DIGEST_BYTES};
    if (text_equal(service->signing_day, day))
        return key;
    authenticate(bytes_of(arena_format(arena, "AWS4%s", service->keys.secret)), day,
                 service->signing_key);
    authenticate(key, service->region, service->signing_key);
    authenticate(key, service->name, service->signing_key);
    authenticate(key, "aws4_request", service->signing_key);
    memcpy(service->signing_day, day, sizeof service->signing_day);
    return key;
}

static Bytes header_name(const char *header) {
    return (Bytes){header, strcspn(header, ":")};
}

static int compare_headers(const void *left, const void *right) {
    return bytes_compare(header_name(*(const char *const *)left),
                         header_name(*(const char *const *)right));
}

static void add_headers(const AwsService *service, HttpRequest *request, const char *moment,
                        const char *body_digest, Arena *arena) {
    TextList headers = {0};
    FOR_EACH (header, request->headers)
        LIST_PUSH(arena, headers, *header);
    LIST_PUSH(arena, headers,
              arena_format(arena, "host:%.*s", BYTES_FORMAT(url_authority(request->url))));
    LIST_PUSH(arena, headers, arena_format(arena, "x-amz-date:%s", moment));
    if (text_equal(service->name, "s3"))
        LIST_PUSH(arena, headers, arena_format(arena, "x-amz-content-sha256:%s", body_digest));
    if (service->keys.session_token)
        LIST_PUSH(arena, headers,
                  arena_format(arena, "x-amz-security-token:%s", service->keys.session_token));
    qsort(headers.items, headers.count, sizeof *headers.items, compare_headers);
    request->headers = headers;
}

// Also gives the names of the headers, as the signature lists them.
static Bytes canonical_request(const HttpRequest *request, const char *body_digest, Buffer *names,
                               Arena *arena) {
    Bytes authority = url_authority(request->url);
    const char *path = authority.data + authority.length;
    const char *query = strchrnul(path, '?');
    Buffer *text = buffer_create(arena);
    buffer_format(text, "%s\n%.*s\n%s\n", request->method, query == path ? 1 : (int)(query - path),
                  query == path ? "/" : path, *query ? query + 1 : "");
    FOR_EACH (header, request->headers) {
        buffer_append_text(text, *header);
        buffer_append_byte(text, '\n');
        if (names->length)
            buffer_append_byte(names, ';');
        buffer_append(names, header_name(*header));
    }
    buffer_format(text, "\n%s\n%s", buffer_text(names), body_digest);
    return buffer_bytes(text);
}

bool aws_sign_at(AwsService *service, HttpRequest *request, int64_t epoch_seconds, Arena *arena,
                 Error *error) {
    if (!library_load(&library, error))
        return false;
    char moment[sizeof "20270101T000000Z"];
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ",
             gmtime_r(&(time_t){epoch_seconds}, &(struct tm){0}));
    const char *day = arena_copy_text(arena, (Bytes){moment, strlen("20270101")});
    const char *scope =
        arena_format(arena, "%s/%s/%s/aws4_request", day, service->region, service->name);
    const char *body_digest = digest_of(arena, request->body);
    Buffer *names = buffer_create(arena);
    add_headers(service, request, moment, body_digest, arena);
    const char *digest = digest_of(arena, canonical_request(request, body_digest, names, arena));
    uint8_t signature[DIGEST_BYTES];
    authenticate(signing_key(service, day, arena),
                 arena_format(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", moment, scope, digest),
                 signature);
    LIST_PUSH(arena, request->headers,
              arena_format(
                  arena,
                  "authorization:AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                  service->keys.id, scope, buffer_text(names), in_hex(arena, signature)));
    request->authorities_file = service->authorities_file;
    return true;
}

bool aws_sign(AwsService *service, HttpRequest *request, Arena *arena, Error *error) {
    return (!service->has_role || aws_role_refresh(service, error)) &&
           aws_sign_at(service, request, time(NULL), arena, error);
}
