#include "spark/conduit.h"

#include "base/wire.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    NUMBER_BYTES = 4,
    HEADER_BYTES = 1 + NUMBER_BYTES,
};

static bool write_all(const Conduit *conduit, Bytes bytes, Error *error) {
    while (bytes.length) {
        ssize_t count = conduit->is_socket
                            ? send(conduit->output, bytes.data, bytes.length, MSG_NOSIGNAL)
                            : write(conduit->output, bytes.data, bytes.length);
        if (count < 0 && errno != EINTR)
            return error_set_errno(error, "cannot write to Spark");
        bytes = bytes_after(bytes, count > 0 ? (size_t)count : 0);
    }
    return true;
}

bool conduit_send(const Conduit *conduit, MessageKind kind, Bytes body, Error *error) {
    if (body.length > MESSAGE_MAX_BYTES)
        return error_set(error, "cannot send more than 1 GiB to Spark in one piece");
    char header[HEADER_BYTES] = {(char)kind};
    uint32_t length = __builtin_bswap32((uint32_t)body.length);
    memcpy(header + 1, &length, sizeof length);
    return write_all(conduit, (Bytes){header, sizeof header}, error) &&
           write_all(conduit, body, error);
}

bool conduit_wait(const Conduit *conduit, int timeout_ms) {
    return poll(&(struct pollfd){.fd = conduit->input, .events = POLLIN}, 1, timeout_ms) > 0;
}

static bool read_all(const Conduit *conduit, char *bytes, size_t length, Error *error) {
    for (size_t done = 0; done < length;) {
        ssize_t count = read(conduit->input, bytes + done, length - done);
        if (!count)
            return error_set(error, "Spark has ended");
        if (count < 0 && errno != EINTR)
            return error_set_errno(error, "cannot read from Spark");
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool conduit_receive(const Conduit *conduit, Message *message, Error *error) {
    char header[HEADER_BYTES];
    if (!read_all(conduit, header, sizeof header, error))
        return false;
    size_t length = message_first_number((Bytes){header + 1, NUMBER_BYTES});
    char *body = buffer_reserve(conduit->room, length);
    *message = (Message){(MessageKind)header[0], {body, length}};
    return read_all(conduit, body, length, error);
}

void message_add_number(Buffer *body, size_t number) {
    wire_write_big_endian(body, number, NUMBER_BYTES);
}

void message_add_bytes(Buffer *body, Bytes bytes) {
    message_add_number(body, bytes.length);
    buffer_append(body, bytes);
}

size_t message_first_number(Bytes body) {
    return wire_read_big_endian(&(WireReader){.bytes = body}, NUMBER_BYTES);
}

Bytes message_of_error(Arena *arena, const Error *error) {
    return bytes_of(arena_format(arena, "%s\n%s", error->hint, error->message));
}

bool message_to_error(Bytes body, Error *error) {
    Bytes hint;
    bytes_next_part(&body, '\n', &hint);
    error_format(error, "%.*s", BYTES_FORMAT(body));
    return error_hint(error, "%.*s", BYTES_FORMAT(hint));
}
