// Thrift's SASL transport, with the PLAIN mechanism. Each message of the greeting is a status, a
// length and its bytes. After that each frame is a length and its bytes.
#include "base/wire.h"
#include "server/link.h"

enum {
    SASL_BAD = 3,
    SASL_COMPLETE = 5,
    LONGEST_GREETING = 4096,
};

static bool read_length(Link *link, size_t skipped, uint64_t *length) {
    WireReader reader = {.offset = skipped};
    if (!link_read(link, skipped + sizeof(uint32_t), &reader.bytes))
        return false;
    *length = wire_read_big_endian(&reader, sizeof(uint32_t));
    return true;
}

static bool read_greeting(Link *link, Bytes *bytes) {
    uint64_t length;
    return read_length(link, 1, &length) &&
           (length <= LONGEST_GREETING ||
            error_set(&link->error, "the SASL greeting is too long")) &&
           link_read(link, length, bytes);
}

static bool send_with_length(Link *link, uint8_t status, Bytes bytes) {
    Buffer head = {0};
    if (status)
        buffer_append_byte(&head, (char)status);
    wire_write_big_endian(&head, bytes.length, sizeof(uint32_t));
    bool is_sent = link_write(link, buffer_bytes(&head), bytes);
    buffer_free(&head);
    return is_sent;
}

static bool refuse(Link *link, const char *cause) {
    return send_with_length(link, SASL_BAD, bytes_of(cause)) &&
           error_set(&link->error, "%s", cause);
}

bool sasl_greet(Link *link) {
    Bytes part;
    if (!read_greeting(link, &part))
        return false;
    bool is_plain = bytes_equal(part, bytes_of("PLAIN"));
    // The identity to act as, the user and the password, with a NUL between each two.
    Bytes password;
    if (!read_greeting(link, &password))
        return false;
    if (!is_plain)
        return refuse(link, "the server takes only SASL PLAIN: a user and a password");
    if (link->refusal)
        return refuse(link, link->refusal);
    if (!bytes_next_part(&password, '\0', &part) || !bytes_next_part(&password, '\0', &part) ||
        !link_has_password(link, password))
        return refuse(link, "the password is wrong");
    return send_with_length(link, SASL_COMPLETE, bytes_of(""));
}

bool sasl_receive(Link *link, bool *is_too_long) {
    uint64_t length;
    return read_length(link, 0, &length) && link_read_body(link, length, is_too_long);
}

bool sasl_send(Link *link, Bytes message) {
    return send_with_length(link, 0, message);
}
