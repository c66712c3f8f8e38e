// TLS over a socket, for a server or a client that always verifies the server's certificate. After
// the handshake it only transforms bytes, and the caller moves them.
#pragma once

#include "base/buffer.h"
#include "clients/socket.h"

typedef struct TlsOptions {
    const char *authorities_file; // in PEM; NULL for the system's
    const char *certificate_file; // the client's own, or NULL
    const char *key_file;         // NULL if it is in the certificate's file
    const char *server_name;      // that the certificate must have; NULL for the socket's host
} TlsOptions;

typedef struct Tls Tls;

// `is_distrusted` tells a failure that another attempt would have too.
Tls *tls_start(Socket *socket, const TlsOptions *options, Deadline deadline, bool *is_distrusted,
               Arena *arena, Error *error);
// For a server: its certificate, loaded once, and the handshake with each client.
Tls *tls_identity(const char *certificate_file, const char *key_file, Arena *arena, Error *error);
Tls *tls_accept(const Tls *identity, Socket *socket, Deadline deadline, Arena *arena, Error *error);
MUST_CHECK bool tls_encrypt(Tls *tls, Bytes plain, Buffer *encrypted, Error *error);
// Takes any part of the stream, and appends what can be read so far.
MUST_CHECK bool tls_decrypt(Tls *tls, Bytes encrypted, Buffer *plain, Error *error);
