#include "clients/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static bool parse_port(Bytes text, uint16_t *port) {
    uint32_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!ascii_is_digit(text.data[i]) || value > UINT16_MAX)
            return false;
        value = value * 10 + (uint32_t)(text.data[i] - '0');
    }
    *port = (uint16_t)value;
    return value && value <= UINT16_MAX;
}

bool address_parse(Bytes text, uint16_t default_port, Address *address, Error *error) {
    text = bytes_trim(text);
    const char *end = text.data + text.length;
    bool has_port = text.length && end[-1] != ']' && memchr(text.data, ':', text.length);
    Bytes host = has_port ? bytes_between(text.data, memrchr(text.data, ':', text.length)) : text;
    *address = (Address){.port = default_port};
    bool is_valid = !has_port || parse_port(bytes_after(text, host.length + 1), &address->port);
    if (host.length > 2 && host.data[0] == '[' && host.data[host.length - 1] == ']')
        host = (Bytes){host.data + 1, host.length - 2};
    if (!is_valid || !host.length || host.length >= sizeof address->host)
        return error_set(error, "\"%.*s\" is not a host, or a host and a port", BYTES_FORMAT(text));
    memcpy(address->host, host.data, host.length);
    return true;
}

bool address_is_allowed(const Context *context, const Address *address, Error *error) {
    char text[sizeof address->host + 8];
    snprintf(text, sizeof text, "%s:%d", ADDRESS_FORMAT(*address));
    return context_allows(context, ACCESS_ADDRESS, text, error);
}

bool address_is_loopback(const Address *address) {
    return text_equal(address->host, "localhost") || text_equal(address->host, "::1") ||
           bytes_start_with(bytes_of(address->host), bytes_of("127."));
}

bool socket_wait(const Socket *socket, short events, Deadline deadline, Error *error) {
    struct pollfd watched = {.fd = socket->descriptor, .events = events};
    while (context_continues(deadline.context, error)) {
        int slice_ms = deadline_slice_ms(deadline);
        if (poll(&watched, 1, slice_ms) > 0)
            return true;
        if (!slice_ms)
            return error_set(error, "%s:%d did not answer in time",
                             ADDRESS_FORMAT(socket->address));
    }
    return false;
}

static bool refuse_connection(const Socket *socket, Error *error) {
    return error_set_errno(error, "cannot connect to %s:%d", ADDRESS_FORMAT(socket->address));
}

static bool connect_to(Socket *self, const struct addrinfo *found, Deadline deadline,
                       Error *error) {
    self->descriptor = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    self->is_open = self->descriptor >= 0;
    if (!self->is_open)
        return refuse_connection(self, error);
    setsockopt(self->descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(self->descriptor, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    if (connect(self->descriptor, found->ai_addr, found->ai_addrlen) && errno != EINPROGRESS)
        return refuse_connection(self, error);
    if (!socket_wait(self, POLLOUT, deadline, error))
        return false;
    int outcome = 0;
    getsockopt(self->descriptor, SOL_SOCKET, SO_ERROR, &outcome, &(socklen_t){sizeof outcome});
    errno = outcome;
    return !outcome || refuse_connection(self, error);
}

bool socket_connect(Socket *socket, const Address *address, Deadline deadline, Error *error) {
    *socket = (Socket){.address = *address};
    if (!address_is_allowed(deadline.context, address, error))
        return false;
    char port[8];
    snprintf(port, sizeof port, "%d", address->port);
    struct addrinfo *all;
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int outcome = getaddrinfo(address->host, port, &wanted, &all);
    if (outcome)
        return error_set(error, "cannot find the host of %s:%d: %s", ADDRESS_FORMAT(*address),
                         gai_strerror(outcome));
    for (const struct addrinfo *found = all; found && !socket->is_open; found = found->ai_next) {
        if (!connect_to(socket, found, deadline, error))
            socket_close(socket);
    }
    freeaddrinfo(all);
    return socket->is_open;
}

void socket_close(Socket *socket) {
    if (socket->is_open)
        close(socket->descriptor);
    socket->is_open = false;
}

bool socket_is_stale(const Socket *socket) {
    return poll(&(struct pollfd){.fd = socket->descriptor, .events = POLLIN}, 1, 0) > 0;
}

static bool wait_unless_broken(const Socket *socket, short events, Deadline deadline,
                               Error *error) {
    if (errno != EAGAIN && errno != EINTR)
        return error_set_errno(error, "lost the connection to %s:%d",
                               ADDRESS_FORMAT(socket->address));
    return socket_wait(socket, events, deadline, error);
}

bool socket_send(Socket *socket, Bytes bytes, Deadline deadline, Error *error) {
    while (bytes.length) {
        ssize_t sent = send(socket->descriptor, bytes.data, bytes.length, MSG_NOSIGNAL);
        if (sent >= 0)
            bytes = bytes_after(bytes, (size_t)sent);
        else if (!wait_unless_broken(socket, POLLOUT, deadline, error))
            return false;
    }
    return true;
}

bool socket_receive_some(Socket *socket, void *memory, size_t *size, Deadline deadline,
                         Error *error) {
    ssize_t received;
    while ((received = recv(socket->descriptor, memory, *size, 0)) < 0) {
        if (!wait_unless_broken(socket, POLLIN, deadline, error))
            return false;
    }
    *size = (size_t)received;
    return received ||
           error_set(error, "%s:%d closed the connection", ADDRESS_FORMAT(socket->address));
}

bool socket_receive(Socket *socket, void *memory, size_t size, Deadline deadline, Error *error) {
    for (size_t done = 0; done < size;) {
        size_t part = size - done;
        if (!socket_receive_some(socket, (char *)memory + done, &part, deadline, error))
            return false;
        done += part;
    }
    return true;
}
