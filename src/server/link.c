#include "server/link.h"

#include "server/protocol.h"

#include <sha2.h>

enum {
    GREETING_MS = 10000,
    PIECE_BYTES = 1 << 16,
    KEPT_BYTES = 1 << 20,
    SASL_START = 1,
    TLS_HANDSHAKE = 0x16,
    BARE_THRIFT = 0x80,
    WRONG_PASSWORD_PAUSE_MS = 250,
};

static bool receive_more(Link *link) {
    Buffer *received = link->received;
    received->length -= link->taken_bytes;
    if (received->length)
        memmove(received->data, received->data + link->taken_bytes, received->length);
    link->taken_bytes = 0;
    char piece[PIECE_BYTES];
    size_t length = sizeof piece;
    if (!socket_receive_some(&link->socket, piece, &length, link->deadline, &link->error)) {
        if (!length)
            link->error = (Error){0};
        return false;
    }
    if (link->tls)
        return tls_decrypt(link->tls, (Bytes){piece, length}, received, &link->error);
    buffer_append(received, (Bytes){piece, length});
    return true;
}

static Bytes waiting(const Link *link) {
    return bytes_after(buffer_bytes(link->received), link->taken_bytes);
}

bool link_read(Link *link, size_t count, Bytes *bytes) {
    while (waiting(link).length < count) {
        if (!receive_more(link))
            return false;
    }
    *bytes = (Bytes){waiting(link).data, count};
    link->taken_bytes += count;
    return true;
}

bool link_read_line(Link *link, size_t most_bytes, Bytes *line) {
    const char *end;
    while (!(end = memchr(waiting(link).data, '\n', min_size(waiting(link).length, most_bytes)))) {
        if (waiting(link).length >= most_bytes)
            return error_set(&link->error, "the header of the request is too long");
        if (!receive_more(link))
            return false;
    }
    return link_read(link, (size_t)(end - waiting(link).data) + 1, line);
}

bool link_read_body(Link *link, uint64_t count, bool *is_too_long) {
    *is_too_long |=
        count > (uint64_t)link->door->options->most_message_bytes - link->message->length;
    while (count) {
        Bytes piece;
        if (!link_read(link, min_size(count, max_size(waiting(link).length, 1)), &piece))
            return false;
        count -= piece.length;
        if (!*is_too_long || link->message->length < PIECE_BYTES)
            buffer_append(link->message, piece);
    }
    return true;
}

bool link_write(Link *link, Bytes head, Bytes body) {
    Buffer *whole = link->outgoing;
    whole->length = 0;
    if (!link->tls) {
        buffer_append(whole, head);
        buffer_append(whole, body);
    }
    bool is_sent =
        (!link->tls || (tls_encrypt(link->tls, head, whole, &link->error) &&
                        (!body.length || tls_encrypt(link->tls, body, whole, &link->error)))) &&
        socket_send(&link->socket, buffer_bytes(whole), link->deadline, &link->error);
    if (whole->capacity > KEPT_BYTES)
        buffer_free(whole);
    return is_sent;
}

static void digest(Bytes text, uint8_t result[SHA256_DIGEST_LENGTH]) {
    SHA2_CTX state;
    SHA256Init(&state);
    SHA256Update(&state, (const uint8_t *)text.data, text.length);
    SHA256Final(result, &state);
}

// How long comparing digests takes tells nothing about the password.
bool link_has_password(const Link *link, Bytes given) {
    uint8_t digests[2][SHA256_DIGEST_LENGTH];
    digest(given, digests[0]);
    digest(bytes_of(link->door->password), digests[1]);
    if (memcmp(digests[0], digests[1], sizeof digests[0]) == 0)
        return true;
    (void)!deadline_sleep(deadline_after(link->door->context, WRONG_PASSWORD_PAUSE_MS),
                          &(Error){0});
    return false;
}

static bool refuse_bare_thrift(Link *link) {
    WireReader reader = {.bytes = waiting(link)};
    Request request = {.message = thrift_read_message(&reader, THRIFT_BINARY)};
    const char *cause =
        "the server needs a password: connect with SASL PLAIN (auth=LDAP or CUSTOM)";
    reply_failure(&(ThriftWriter){.buffer = link->message}, &request, cause);
    return link_write(link, buffer_bytes(link->message), (Bytes){0}) &&
           error_set(&link->error, "%s", cause);
}

bool link_greet(Link *link) {
    const Door *door = link->door;
    link->received = buffer_create(link->arena);
    link->message = buffer_create(link->arena);
    link->outgoing = buffer_create(link->arena);
    link->deadline = deadline_after(door->context, GREETING_MS);
    if (door->identity) {
        link->tls =
            tls_accept(door->identity, &link->socket, link->deadline, link->arena, &link->error);
        // The first request may have come with the end of the handshake.
        if (!link->tls || !tls_decrypt(link->tls, bytes_of(""), link->received, &link->error))
            return false;
    }
    Bytes first;
    if (!link_read(link, 1, &first))
        return false;
    link->taken_bytes--;
    switch ((uint8_t)first.data[0]) {
    case SASL_START:
        return sasl_greet(link);
    case BARE_THRIFT:
        return refuse_bare_thrift(link);
    case TLS_HANDSHAKE:
        return error_set(&link->error, "the client speaks TLS, and the server has no certificate");
    default:
        link->is_http = true;
        return true;
    }
}

bool link_receive(Link *link, Bytes *message, bool *is_too_long) {
    if (link->message->capacity > KEPT_BYTES)
        buffer_free(link->message);
    link->message->length = 0;
    *is_too_long = false;
    if (!(link->is_http ? http_receive_request : sasl_receive)(link, is_too_long))
        return false;
    *message = buffer_bytes(link->message);
    return true;
}

// The connection outlasts its idle session, so that the client's next call is told what happened.
static void allow_idle_time(Link *link) {
    link->deadline =
        deadline_after(link->door->context, link->door->options->idle_seconds * 2000 + GREETING_MS);
}

bool link_send(Link *link, Bytes message) {
    allow_idle_time(link);
    return (link->is_http ? http_send_reply : sasl_send)(link, message);
}
