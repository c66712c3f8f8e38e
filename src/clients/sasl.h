// The client's side of SASL's GSSAPI mechanism (RFC 4752), which is how Hadoop's servers use
// Kerberos, or else of DIGEST-MD5. Each protocol frames the tokens in its own way.
#pragma once

#include "base/buffer.h"
#include "base/context.h"

typedef struct SaslOptions {
    const char *server_principal; // may hold _HOST
    const char *host;
    const char *principal;  // ours; empty for the cache's or the keytab's first
    const char *keytab;     // empty for the ticket cache
    const char *protection; // some of authentication, integrity and privacy: the least that will do
    const char *delegation_token; // in place of Kerberos, or NULL
} SaslOptions;

// A zeroed one is closed.
typedef struct Sasl {
    bool is_complete;
    bool wraps; // all later bytes go through sasl_wrap and sasl_unwrap
    bool encrypts;
    struct Digest *digest; // with a delegation token
                           // The library's.
    void *context;
    void *credentials;
    void *server;
    bool has_context;
    int least_layer;
} Sasl;

// Finds our tickets. Each connection looks again, and so sees a cache that was renewed meanwhile.
// With a keytab, tickets are kept in memory and replaced when half of their time has gone.
MUST_CHECK bool sasl_open(Sasl *sasl, const Context *context, const SaslOptions *options,
                          Error *error);
// Appends the answer to a challenge, which is empty at first. Each answer is sent, even an empty
// one, but for a digest's last. The server says no more once the exchange `is_complete`.
MUST_CHECK bool sasl_step(Sasl *sasl, Bytes challenge, Buffer *answer, Error *error);
void sasl_close(Sasl *sasl);

enum {
    SASL_MOST_WRAPPED_BYTES = 60000 // Java takes tokens of up to 64 KiB
};

// Both append.
MUST_CHECK bool sasl_wrap(const Sasl *sasl, Bytes plain, Buffer *token, Error *error);
MUST_CHECK bool sasl_unwrap(const Sasl *sasl, Bytes token, Buffer *plain, Error *error);
