// One client's connection: Thrift messages in SASL's frames or in HTTP's bodies, perhaps under TLS.
// Which of the two it is shows in its first byte, so one port serves both.
#pragma once

#include "clients/tls.h"
#include "server/server.h"

typedef struct Door {
    const ServerOptions *options;
    const Context *context; // is cancelled when the server stops
    const Tls *identity;    // NULL without TLS
    const char *password;
} Door;

typedef struct Link {
    const Door *door;
    Arena *arena;
    Socket socket;
    Tls *tls;
    bool is_http;
    const char *refusal; // why it cannot be served, which it is told as soon as it can be
    Deadline deadline;
    Buffer *received; // and not yet taken
    size_t taken_bytes;
    Buffer *message;
    Buffer *outgoing;
    Error error;
} Link;

// Each is false when the connection is to be closed. Unless the client closed it, `error` says why.
MUST_CHECK bool link_greet(Link *link);
// A message that is too long is read to its end and dropped, but for its start.
MUST_CHECK bool link_receive(Link *link, Bytes *message, bool *is_too_long);
MUST_CHECK bool link_send(Link *link, Bytes message);

// For sasl.c and http.c.
MUST_CHECK bool link_read(Link *link, size_t count, Bytes *bytes);
MUST_CHECK bool link_read_line(Link *link, size_t most_bytes, Bytes *line);
// Adds this many bytes to the message, as far as its limit goes.
MUST_CHECK bool link_read_body(Link *link, uint64_t count, bool *is_too_long);
MUST_CHECK bool link_write(Link *link, Bytes head, Bytes body);
bool link_has_password(const Link *link, Bytes given);

MUST_CHECK bool sasl_greet(Link *link);
MUST_CHECK bool sasl_receive(Link *link, bool *is_too_long);
MUST_CHECK bool sasl_send(Link *link, Bytes message);
MUST_CHECK bool http_receive_request(Link *link, bool *is_too_long);
MUST_CHECK bool http_send_reply(Link *link, Bytes message);
