// Thrift over HTTP/1.1: a POST to any path for each call, with the password in Basic authorisation.
#include "codec/base64.h"
#include "server/link.h"
#include "types/text_parse.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_HEADER = 64 << 10,
    LONGEST_CREDENTIALS = 4096,
    LONGEST_REFUSED_BODY = 1 << 20,
};

typedef struct Header {
    bool is_post;
    bool is_chunked;
    bool expects_continue;
    bool has_credentials;
    bool has_password;
    int64_t length;
} Header;

static bool has_password(const Link *link, Bytes value) {
    Bytes scheme;
    char decoded[LONGEST_CREDENTIALS];
    Bytes password = {decoded, 0};
    if (!bytes_next_part(&value, ' ', &scheme) || !bytes_equal_ignoring_case(scheme, "basic") ||
        value.length > sizeof decoded || !base64_decode(value, decoded, &password.length))
        return false;
    return bytes_next_part(&password, ':', &(Bytes){0}) && link_has_password(link, password);
}

static bool read_field(Link *link, Bytes value, Header *header) {
    Bytes name;
    bytes_next_part(&value, ':', &name);
    value = bytes_trim(value);
    if (bytes_equal_ignoring_case(name, "authorization") && !header->has_credentials) {
        header->has_credentials = true;
        header->has_password = has_password(link, value);
    }
    header->is_chunked |= bytes_equal_ignoring_case(name, "transfer-encoding");
    header->expects_continue |= bytes_equal_ignoring_case(name, "expect");
    return !bytes_equal_ignoring_case(name, "content-length") ||
           text_parse_integer(value, 0, INT64_MAX, &header->length) ||
           error_set(&link->error, "the request's Content-Length is not a number");
}

static bool read_header(Link *link, Header *header) {
    Bytes line;
    size_t room = LONGEST_HEADER;
    if (!link_read_line(link, room, &line))
        return false;
    header->is_post = bytes_start_with(line, bytes_of("POST "));
    while (bytes_trim(line).length) {
        room -= line.length;
        if (!link_read_line(link, room, &line) || !read_field(link, line, header))
            return false;
    }
    return true;
}

static bool read_chunks(Link *link, bool *is_too_long) {
    Bytes line;
    uint64_t length;
    do {
        if (!link_read_line(link, LONGEST_HEADER, &line))
            return false;
        // The line's own end stops the number.
        length = isxdigit((unsigned char)line.data[0]) ? strtoull(line.data, NULL, 16) : 0;
        if (!link_read_body(link, length, is_too_long) ||
            !link_read_line(link, LONGEST_HEADER, &line))
            return false;
    } while (length);
    return true;
}

static bool respond(Link *link, const char *status, const char *type, Bytes body) {
    char head[256];
    snprintf(head, sizeof head, "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n\r\n",
             status, type, body.length);
    return link_write(link, bytes_of(head), body);
}

// Closing with a body unread would reset the connection, and the client might miss the answer.
static bool refuse(Link *link, const Header *header, const char *status, const char *cause) {
    bool is_body_coming = !header->expects_continue && header->length <= LONGEST_REFUSED_BODY;
    return link_read_body(link, is_body_coming ? (uint64_t)header->length : 0, &(bool){true}) &&
           respond(link, status, "text/plain\r\nConnection: close", bytes_of(cause)) &&
           error_set(&link->error, "%s", cause);
}

bool http_receive_request(Link *link, bool *is_too_long) {
    Header header = {0};
    if (!read_header(link, &header))
        return false;
    if (link->refusal)
        return refuse(link, &header, "503 Service Unavailable", link->refusal);
    if (!header.has_password)
        return refuse(link, &header, "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"Osmia\"",
                      header.has_credentials ? "the password is wrong"
                                             : "the server needs a password");
    if (!header.is_post)
        return refuse(link, &header, "405 Method Not Allowed\r\nAllow: POST",
                      "the server takes only Thrift calls");
    if (header.expects_continue &&
        !link_write(link, bytes_of("HTTP/1.1 100 Continue\r\n\r\n"), (Bytes){0}))
        return false;
    return header.is_chunked ? read_chunks(link, is_too_long)
                             : link_read_body(link, (uint64_t)header.length, is_too_long);
}

bool http_send_reply(Link *link, Bytes message) {
    return respond(link, "200 OK", "application/x-thrift", message);
}
