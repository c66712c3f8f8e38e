// TCP connections whose every wait has a deadline and ends when the statement is cancelled.
// Each error names the address. One thread uses a socket at a time.
#pragma once

#include "base/retry.h"

typedef struct Address {
    char host[256];
    uint16_t port;
} Address;

// For printf: "%s:%d".
#define ADDRESS_FORMAT(address) (address).host, (address).port

// "host", "host:port" or "[::1]:port".
MUST_CHECK bool address_parse(Bytes text, uint16_t default_port, Address *address, Error *error);
// Asks the connection's policy. A refusal is final, so ask before any loop that retries.
MUST_CHECK bool address_is_allowed(const Context *context, const Address *address, Error *error);

bool address_is_loopback(const Address *address);

static inline bool address_equal(const Address *left, const Address *right) {
    return left->port == right->port && text_equal(left->host, right->host);
}

// A zeroed socket is closed.
typedef struct Socket {
    bool is_open;
    int descriptor; // never blocks
    Address address;
} Socket;

// Checks the policy, then tries each of the host's addresses.
MUST_CHECK bool socket_connect(Socket *socket, const Address *address, Deadline deadline,
                               Error *error);
void socket_close(Socket *socket);
// Whether a connection that should be silent has been closed by the other side, or spoken on.
bool socket_is_stale(const Socket *socket);

// Waits for poll's POLLIN or POLLOUT, for a layer such as TLS that moves the bytes itself.
MUST_CHECK bool socket_wait(const Socket *socket, short events, Deadline deadline, Error *error);
MUST_CHECK bool socket_send(Socket *socket, Bytes bytes, Deadline deadline, Error *error);
// Reads at least one byte, and at most `*size`, which it sets. The end of the stream is an error.
MUST_CHECK bool socket_receive_some(Socket *socket, void *memory, size_t *size, Deadline deadline,
                                    Error *error);
MUST_CHECK bool socket_receive(Socket *socket, void *memory, size_t size, Deadline deadline,
                               Error *error);
