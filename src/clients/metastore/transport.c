#include "clients/metastore/transport.h"

enum {
    CONNECT_MS = 10000,
    RECEIVE_BYTES = 256 << 10,
    LONGEST_REPLY_BYTES = 256 << 20,
    // What a message of the SASL handshake is.
    SASL_START = 1,
    SASL_CONTINUE = 2,
    SASL_COMPLETE = 5,
};

struct ThriftTransport {
    Arena *arena;
    const MetastoreOptions *options;
    Socket socket;
    Tls *tls; // or NULL
    Sasl sasl;
    Deadline deadline; // of the exchange that is under way
    Buffer *outgoing;
    Buffer *incoming;
    Buffer *scratch;
    Buffer *message;
    int32_t sequence;
};

static bool send_outgoing(ThriftTransport *transport, Error *error) {
    Bytes bytes = buffer_bytes(transport->outgoing);
    transport->outgoing->length = transport->scratch->length = 0;
    if (transport->tls && !tls_encrypt(transport->tls, bytes, transport->scratch, error))
        return false;
    return socket_send(&transport->socket,
                       transport->tls ? buffer_bytes(transport->scratch) : bytes,
                       transport->deadline, error);
}

static bool fail_malformed(const ThriftTransport *transport, Error *error) {
    return error_set(error, "%s:%d does not answer as Hive's metastore does",
                     ADDRESS_FORMAT(transport->socket.address));
}

static bool receive_more(ThriftTransport *transport, Error *error) {
    Buffer *destination = transport->tls ? transport->scratch : transport->incoming;
    size_t length = RECEIVE_BYTES;
    transport->scratch->length = 0;
    if (transport->incoming->length > LONGEST_REPLY_BYTES)
        return error_set(error, "a reply of the metastore is longer than %d MB",
                         LONGEST_REPLY_BYTES >> 20);
    if (!socket_receive_some(&transport->socket, buffer_reserve(destination, length), &length,
                             transport->deadline, error))
        return false;
    destination->length += length;
    return !transport->tls ||
           tls_decrypt(transport->tls, buffer_bytes(destination), transport->incoming, error);
}

// A frame is `prefix_length` bytes, a length and a body. The body is appended to `destination`.
static bool receive_frame(ThriftTransport *transport, size_t prefix_length, uint64_t *prefix,
                          Buffer *destination, Error *error) {
    Buffer *incoming = transport->incoming;
    while (true) {
        WireReader wire = {.bytes = buffer_bytes(incoming)};
        *prefix = wire_read_big_endian(&wire, prefix_length);
        size_t length = wire_read_big_endian(&wire, 4);
        Bytes body = wire_read_bytes(&wire, length);
        if (!wire.failed) {
            buffer_append(destination, body);
            incoming->length -= wire.offset;
            memmove(incoming->data, incoming->data + wire.offset, incoming->length);
            return true;
        }
        if (length > LONGEST_REPLY_BYTES)
            return fail_malformed(transport, error);
        if (!receive_more(transport, error))
            return false;
    }
}

static void append_frame(Buffer *outgoing, Bytes body) {
    wire_write_big_endian(outgoing, body.length, 4);
    buffer_append(outgoing, body);
}

static bool negotiate(ThriftTransport *transport, Error *error) {
    Buffer *challenge = transport->message;
    Buffer *answer = buffer_create(transport->arena);
    uint64_t status = SASL_CONTINUE;
    buffer_append_byte(transport->outgoing, SASL_START);
    append_frame(transport->outgoing, bytes_of("GSSAPI"));
    while (status == SASL_CONTINUE && !transport->sasl.is_complete) {
        if (!sasl_step(&transport->sasl, buffer_bytes(challenge), answer, error))
            return false;
        buffer_append_byte(transport->outgoing,
                           transport->sasl.is_complete ? SASL_COMPLETE : SASL_CONTINUE);
        append_frame(transport->outgoing, buffer_bytes(answer));
        challenge->length = answer->length = 0;
        if (!send_outgoing(transport, error) ||
            !receive_frame(transport, 1, &status, challenge, error))
            return false;
    }
    return (status == SASL_COMPLETE && transport->sasl.is_complete) ||
           error_set(error, "the metastore refused the Kerberos ticket: %.200s",
                     buffer_text(challenge));
}

static bool shake_hands(ThriftTransport *transport, const Address *address, Error *error) {
    const MetastoreOptions *options = transport->options;
    SaslOptions sasl = options->sasl;
    sasl.host = address->host;
    if (!socket_connect(&transport->socket, address, transport->deadline, error))
        return false;
    if (options->uses_tls) {
        transport->tls = tls_start(&transport->socket, &options->tls, transport->deadline,
                                   &(bool){false}, transport->arena, error);
        if (!transport->tls)
            return false;
    }
    return !options->uses_kerberos ||
           (sasl_open(&transport->sasl, transport->deadline.context, &sasl, error) &&
            negotiate(transport, error)) ||
           error_hint(error, "run kinit, and check hive.metastore.kerberos.principal.");
}

ThriftTransport *transport_open(const Context *context, const MetastoreOptions *options,
                                const Address *address, Error *error) {
    Arena *arena = arena_create();
    ThriftTransport *transport = ARENA_MAKE(
        arena, ThriftTransport, arena, options, .deadline = deadline_after(context, CONNECT_MS),
        .outgoing = buffer_create(arena), .incoming = buffer_create(arena),
        .scratch = buffer_create(arena), .message = buffer_create(arena));
    if (shake_hands(transport, address, error))
        return transport;
    transport_close(transport);
    return NULL;
}

void transport_close(ThriftTransport *transport) {
    sasl_close(&transport->sasl);
    socket_close(&transport->socket);
    arena_destroy(transport->arena);
}

bool transport_is_stale(const ThriftTransport *transport) {
    return socket_is_stale(&transport->socket);
}

static bool is_framed(const ThriftTransport *transport) {
    return transport->options->is_framed || transport->options->uses_kerberos;
}

static bool send_message(ThriftTransport *transport, Bytes message, Error *error) {
    if (!transport->sasl.wraps)
        (is_framed(transport) ? append_frame : buffer_append)(transport->outgoing, message);
    while (transport->sasl.wraps && message.length) {
        Bytes piece = {message.data, min_size(message.length, SASL_MOST_WRAPPED_BYTES)};
        transport->scratch->length = 0;
        if (!sasl_wrap(&transport->sasl, piece, transport->scratch, error))
            return false;
        append_frame(transport->outgoing, buffer_bytes(transport->scratch));
        message = bytes_after(message, piece.length);
    }
    return send_outgoing(transport, error);
}

// Gives all of the reply that has come so far.
static bool receive_part(ThriftTransport *transport, Arena *arena, Bytes *reply, Error *error) {
    Buffer *token = transport->sasl.wraps ? buffer_create(arena) : transport->message;
    bool is_received = is_framed(transport)
                           ? receive_frame(transport, 0, &(uint64_t){0}, token, error)
                           : receive_more(transport, error);
    if (!is_received ||
        (transport->sasl.wraps &&
         !sasl_unwrap(&transport->sasl, buffer_bytes(token), transport->message, error)))
        return false;
    *reply = buffer_bytes(is_framed(transport) ? transport->message : transport->incoming);
    return true;
}

// Nothing says how long a message is. It may have ended if its last byte ends a struct.
static bool await_reply(ThriftTransport *transport, Arena *trial, Bytes *reply, Error *error) {
    ThriftProtocol protocol = transport->options->protocol;
    while (receive_part(transport, trial, reply, error)) {
        WireReader wire = {.bytes = *reply};
        if (reply->length && (uint8_t)*reply->data < 0x80)
            return fail_malformed(transport, error);
        if (!reply->length || reply->data[reply->length - 1] != THRIFT_STOP)
            continue;
        thrift_read_message(&wire, protocol);
        if (thrift_read_struct(&wire, protocol, trial))
            return true;
        arena_reset(trial);
    }
    return false;
}

const ThriftValue *transport_exchange(ThriftTransport *transport, const Context *context,
                                      const char *method, const ThriftValue *arguments,
                                      bool *is_exception, Arena *arena, Error *error) {
    ThriftWriter writer = {.buffer = transport->message, .protocol = transport->options->protocol};
    transport->deadline = deadline_after(context, transport->options->timeout_ms);
    transport->message->length = transport->incoming->length = 0;
    thrift_write_message(&writer,
                         (ThriftMessage){bytes_of(method), THRIFT_CALL, ++transport->sequence});
    thrift_write_value(&writer, THRIFT_ELEMENT, arguments);
    if (!send_message(transport, buffer_bytes(transport->message), error))
        return NULL;
    transport->message->length = 0;
    Arena *trial = arena_create();
    Bytes reply;
    bool has_reply = await_reply(transport, trial, &reply, error);
    arena_destroy(trial);
    if (!has_reply)
        return NULL;
    WireReader wire = {.bytes = arena_copy_bytes(arena, reply)};
    ThriftMessage head = thrift_read_message(&wire, writer.protocol);
    *is_exception = head.kind == THRIFT_EXCEPTION;
    return head.sequence == transport->sequence || fail_malformed(transport, error)
               ? thrift_read_struct(&wire, writer.protocol, arena)
               : NULL;
}
