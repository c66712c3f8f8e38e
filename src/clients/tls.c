#include "clients/tls.h"

#include "base/library.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

// clang-format off
#define SSL_FUNCTIONS(X) \
    X(TLS_client_method) X(TLS_server_method) X(SSL_set_accept_state) X(SSL_set_connect_state) \
    X(SSL_CTX_new) X(SSL_CTX_free) X(SSL_CTX_ctrl) X(SSL_CTX_set_verify) \
    X(SSL_CTX_set_default_verify_paths) X(SSL_CTX_load_verify_file) \
    X(SSL_CTX_use_certificate_chain_file) X(SSL_CTX_use_PrivateKey_file) \
    X(SSL_CTX_set_default_passwd_cb_userdata) X(SSL_new) X(SSL_free) X(SSL_ctrl) \
    X(SSL_set1_host) X(SSL_set_bio) X(SSL_do_handshake) X(SSL_read_ex) X(SSL_write_ex) \
    X(SSL_get_error) X(SSL_get_verify_result) X(X509_verify_cert_error_string) X(BIO_new) \
    X(BIO_s_mem) X(BIO_read_ex) X(BIO_write_ex) X(ERR_get_error) X(ERR_clear_error) \
    X(ERR_reason_error_string)
// clang-format on

static struct {
    SSL_FUNCTIONS(LIBRARY_POINTER)
} ssl;

static LIBRARY library = {
    .file = "libssl.so.3",
    .purpose = "speaks TLS",
    .hint = "install OpenSSL 3.",
    .names = (const char *[]){SSL_FUNCTIONS(LIBRARY_NAME) NULL},
    .pointers = &ssl,
};

enum {
    RECORD_BYTES = 17 << 10
};

struct Tls {
    SSL_CTX *settings;
    SSL *session;
    BIO *incoming; // these two belong to the session
    BIO *outgoing;
    Address address;
};

static void release(void *resource) {
    Tls *tls = resource;
    ssl.SSL_free(tls->session);
    ssl.SSL_CTX_free(tls->settings);
}

static const char *last_reason(void) {
    unsigned long code = ssl.ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ssl.ERR_reason_error_string(code);
    ssl.ERR_clear_error();
    return reason ? reason : "the connection ended";
}

static bool fail(const Tls *tls, Error *error) {
    return error_set(error, "TLS with %s:%d failed: %s", ADDRESS_FORMAT(tls->address),
                     last_reason());
}

static bool load_files(SSL_CTX *settings, const TlsOptions *options, Error *error) {
    const char *own = options->certificate_file;
    const char *key = options->key_file ? options->key_file : own;
    // An empty passphrase keeps OpenSSL from asking the terminal for one.
    ssl.SSL_CTX_set_default_passwd_cb_userdata(settings, "");
    if (!options->authorities_file)
        ssl.SSL_CTX_set_default_verify_paths(settings);
    else if (!ssl.SSL_CTX_load_verify_file(settings, options->authorities_file))
        return error_set(error, "cannot read the certificates in %s: %s", options->authorities_file,
                         last_reason());
    if (own && !ssl.SSL_CTX_use_certificate_chain_file(settings, own))
        return error_set(error, "cannot read the certificate in %s: %s", own, last_reason());
    return !own || ssl.SSL_CTX_use_PrivateKey_file(settings, key, SSL_FILETYPE_PEM) ||
           error_set(error, "cannot read the private key in %s: %s", key, last_reason());
}

static void attach_buffers(Tls *tls) {
    tls->incoming = ssl.BIO_new(ssl.BIO_s_mem());
    tls->outgoing = ssl.BIO_new(ssl.BIO_s_mem());
    ssl.SSL_set_bio(tls->session, tls->incoming, tls->outgoing);
}

static bool configure(Tls *tls, const TlsOptions *options, Error *error) {
    const char *name = options->server_name ? options->server_name : tls->address.host;
    tls->settings = ssl.SSL_CTX_new(ssl.TLS_client_method());
    if (!tls->settings)
        return fail(tls, error);
    ssl.SSL_CTX_ctrl(tls->settings, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
    ssl.SSL_CTX_set_verify(tls->settings, SSL_VERIFY_PEER, NULL);
    if (!load_files(tls->settings, options, error))
        return false;
    tls->session = ssl.SSL_new(tls->settings);
    if (!tls->session || !*name || !ssl.SSL_set1_host(tls->session, name))
        return fail(tls, error);
    if (name[strspn(name, "0123456789.")] && !strchr(name, ':'))
        ssl.SSL_ctrl(tls->session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                     (void *)name);
    ssl.SSL_set_connect_state(tls->session);
    attach_buffers(tls);
    return true;
}

static void take_outgoing(Tls *tls, Buffer *encrypted) {
    size_t length;
    while (ssl.BIO_read_ex(tls->outgoing, buffer_reserve(encrypted, RECORD_BYTES), RECORD_BYTES,
                           &length))
        encrypted->length += length;
}

static bool refuse_handshake(const Tls *tls, bool *is_distrusted, Error *error) {
    long verdict = ssl.SSL_get_verify_result(tls->session);
    *is_distrusted = true;
    if (verdict == X509_V_OK)
        return fail(tls, error);
    ssl.ERR_clear_error();
    return error_set(error, "the certificate of %s:%d is not trusted: %s",
                     ADDRESS_FORMAT(tls->address), ssl.X509_verify_cert_error_string(verdict));
}

static bool shake_hands(Tls *tls, Socket *socket, Deadline deadline, Buffer *bytes,
                        bool *is_distrusted, Error *error) {
    while (true) {
        int outcome = ssl.SSL_do_handshake(tls->session);
        if (outcome != 1 && ssl.SSL_get_error(tls->session, outcome) != SSL_ERROR_WANT_READ)
            return refuse_handshake(tls, is_distrusted, error);
        bytes->length = 0;
        take_outgoing(tls, bytes);
        if (!socket_send(socket, buffer_bytes(bytes), deadline, error))
            return false;
        if (outcome == 1)
            return true;
        size_t length = RECORD_BYTES;
        char *received = buffer_reserve(bytes, length);
        if (!socket_receive_some(socket, received, &length, deadline, error))
            return error_prefix(error, "cannot start TLS");
        ssl.BIO_write_ex(tls->incoming, received, length, &length);
    }
}

Tls *tls_start(Socket *socket, const TlsOptions *options, Deadline deadline, bool *is_distrusted,
               Arena *arena, Error *error) {
    *is_distrusted = true;
    if (!library_load(&library, error))
        return NULL;
    Tls *tls = ARENA_MAKE(arena, Tls, .address = socket->address);
    arena_on_release(arena, release, tls);
    ssl.ERR_clear_error();
    if (!configure(tls, options, error))
        return NULL;
    *is_distrusted = false;
    return shake_hands(tls, socket, deadline, buffer_create(arena), is_distrusted, error) ? tls
                                                                                          : NULL;
}

Tls *tls_identity(const char *certificate_file, const char *key_file, Arena *arena, Error *error) {
    if (!library_load(&library, error))
        return NULL;
    Tls *tls = ARENA_MAKE(arena, Tls, .settings = ssl.SSL_CTX_new(ssl.TLS_server_method()));
    arena_on_release(arena, release, tls);
    ssl.SSL_CTX_ctrl(tls->settings, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
    TlsOptions options = {.authorities_file = certificate_file,
                          .certificate_file = certificate_file,
                          .key_file = key_file};
    return load_files(tls->settings, &options, error) ? tls : NULL;
}

Tls *tls_accept(const Tls *identity, Socket *socket, Deadline deadline, Arena *arena,
                Error *error) {
    Tls *tls = ARENA_MAKE(arena, Tls, .session = ssl.SSL_new(identity->settings),
                          .address = socket->address);
    arena_on_release(arena, release, tls);
    ssl.SSL_set_accept_state(tls->session);
    attach_buffers(tls);
    return shake_hands(tls, socket, deadline, buffer_create(arena), &(bool){false}, error) ? tls
                                                                                           : NULL;
}

bool tls_encrypt(Tls *tls, Bytes plain, Buffer *encrypted, Error *error) {
    if (!ssl.SSL_write_ex(tls->session, plain.data, plain.length, &(size_t){0}))
        return fail(tls, error);
    take_outgoing(tls, encrypted);
    return true;
}

bool tls_decrypt(Tls *tls, Bytes encrypted, Buffer *plain, Error *error) {
    size_t length;
    ssl.ERR_clear_error();
    ssl.BIO_write_ex(tls->incoming, encrypted.data, encrypted.length, &length);
    while (
        ssl.SSL_read_ex(tls->session, buffer_reserve(plain, RECORD_BYTES), RECORD_BYTES, &length))
        plain->length += length;
    return ssl.SSL_get_error(tls->session, 0) == SSL_ERROR_WANT_READ || fail(tls, error);
}
