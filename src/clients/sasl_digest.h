// SASL's DIGEST-MD5 mechanism (RFC 2831), with which Hadoop's servers take a delegation token.
// Only sasl.c uses it.
#pragma once

#include "clients/sasl.h"

typedef enum SaslLayer {
    LAYER_NONE = 1,
    LAYER_INTEGRITY = 2,
    LAYER_PRIVACY = 4,
} SaslLayer;

typedef struct Digest Digest;

// The token is "name:password".
Digest *digest_open(const char *token, Error *error);
void digest_close(Digest *digest);
// These are as in sasl.h.
MUST_CHECK bool digest_step(Sasl *sasl, Bytes challenge, Buffer *answer, Error *error);
MUST_CHECK bool digest_wrap(const Sasl *sasl, Bytes plain, Buffer *token, Error *error);
MUST_CHECK bool digest_unwrap(const Sasl *sasl, Bytes token, Buffer *plain, Error *error);
