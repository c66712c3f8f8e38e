// SASL as HBase frames it, with the protection of what follows.
#pragma once

#include "clients/hbase/config.h"
#include "clients/hbase/failure.h"
#include "clients/sasl.h"

typedef struct Kerberos {
    Sasl sasl;
    bool was_declined; // the server has no security, and the config allows that
    Buffer token;      // the last that came
    Buffer outgoing;
} Kerberos;

// Runs after the connection's preamble. `principal` is the server's, and may hold _HOST.
MUST_CHECK bool kerberos_negotiate(Kerberos *kerberos, const HBaseConfig *config,
                                   const char *principal, Socket *socket, Deadline deadline,
                                   Failure *failure);
void kerberos_free(Kerberos *kerberos);

// For a connection whose SASL wraps.
MUST_CHECK bool kerberos_send(Kerberos *kerberos, Socket *socket, Bytes bytes, Deadline deadline,
                              Error *error);
// Appends what the next token holds.
MUST_CHECK bool kerberos_receive(Kerberos *kerberos, Socket *socket, Buffer *buffer,
                                 Deadline deadline, Error *error);
