// One connection to one node: its handshake, and frames in both directions. Once it is open nothing
// here waits, so that one thread can serve many.
#pragma once

#include "clients/cql/protocol.h"
#include "clients/tls.h"

typedef enum CqlCompression {
    CQL_COMPRESS_REMOTE, // all but loopback, where it only costs time
    CQL_COMPRESS_ALWAYS,
    CQL_COMPRESS_NEVER,
} CqlCompression;

typedef struct CqlOptions {
    LIST(Address) contacts;
    const char *user; // or NULL
    const char *password;
    bool uses_tls;
    TlsOptions tls;
    CqlCompression compression;
    int64_t timeout_ms;  // for a node that says nothing
    int64_t patience_ms; // with one call that keeps failing
} CqlOptions;

typedef struct CqlConnection {
    Arena *arena;
    Socket socket;
    Tls *tls; // or NULL
    bool compresses;
    Buffer *outgoing;
    size_t sent_bytes;
    Buffer *incoming;
    size_t taken_bytes;
    Buffer *scratch;
    int64_t heard_ms; // when bytes last came, or began to be awaited
} CqlConnection;

typedef struct CqlFrame {
    int stream;
    CqlOpcode opcode;
    Bytes body; // lasts until the next use of the connection; no `data` if no whole frame has come
} CqlFrame;

// `is_final` tells a failure that another attempt would have too, such as a wrong password.
CqlConnection *cql_connect(const Context *context, const CqlOptions *options,
                           const Address *address, bool *is_final, Error *error);
void cql_disconnect(CqlConnection *connection);

// After any of these fails, the connection is of no more use.
MUST_CHECK bool cql_queue_frame(CqlConnection *connection, CqlFrame frame, Error *error);
MUST_CHECK bool cql_send_queued(CqlConnection *connection, Error *error);
MUST_CHECK bool cql_receive_available(CqlConnection *connection, Error *error);
MUST_CHECK bool cql_take_frame(CqlConnection *connection, CqlFrame *frame, Error *error);

// Puts the message of an ERROR in `error`, and leaves `body` at what follows it.
CqlRefusal cql_read_refusal(WireReader *body, Error *error);
