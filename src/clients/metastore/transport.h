// One connection to Hive's metastore, in any of Thrift's transports that it offers over a socket.
#pragma once

#include "clients/sasl.h"
#include "clients/tls.h"
#include "codec/thrift_tree.h"

typedef struct MetastoreOptions {
    LIST(Address) addresses;
    const char *user;
    ThriftProtocol protocol;
    bool is_framed;
    bool uses_tls;
    TlsOptions tls;
    bool uses_kerberos;
    SaslOptions sasl; // without the host
    int64_t timeout_ms;
} MetastoreOptions;

typedef struct ThriftTransport ThriftTransport;

ThriftTransport *transport_open(const Context *context, const MetastoreOptions *options,
                                const Address *address, Error *error);
void transport_close(ThriftTransport *transport);
bool transport_is_stale(const ThriftTransport *transport);
// Sends a call, and gives the struct of its reply or, with `is_exception`, of Thrift's own refusal.
// After a failure the transport is of no more use.
const ThriftValue *transport_exchange(ThriftTransport *transport, const Context *context,
                                      const char *method, const ThriftValue *arguments,
                                      bool *is_exception, Arena *arena, Error *error);
