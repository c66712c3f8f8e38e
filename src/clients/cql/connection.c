#include "clients/cql/connection.h"

#include "codec/libraries.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    VERSION = 4,
    IS_REPLY = 0x80,
    IS_COMPRESSED = 0x01,
    HAS_TRACE = 0x02,
    HAS_PAYLOAD = 0x04,
    HAS_WARNINGS = 0x08,
    HEADER_BYTES = 9,
    LONGEST_BODY_BYTES = 256 << 20,
    RECEIVE_BYTES = 256 << 10,
    CONNECT_MS = 5000,
};

static Bytes compress_body(CqlConnection *connection, Bytes body) {
    Buffer *packed = connection->scratch;
    int room = LZ4_COMPRESSBOUND((int)body.length);
    packed->length = 0;
    wire_write_big_endian(packed, body.length, 4);
    char *block = buffer_reserve(packed, (size_t)room);
    packed->length +=
        (size_t)codec_functions.lz4.LZ4_compress_default(body.data, block, (int)body.length, room);
    return buffer_bytes(packed);
}

bool cql_queue_frame(CqlConnection *connection, CqlFrame frame, Error *error) {
    Buffer *outgoing = connection->outgoing;
    Bytes body = connection->compresses ? compress_body(connection, frame.body) : frame.body;
    size_t start = outgoing->length;
    buffer_append_byte(outgoing, VERSION);
    buffer_append_byte(outgoing, connection->compresses ? IS_COMPRESSED : 0);
    wire_write_big_endian(outgoing, (uint64_t)frame.stream, 2);
    buffer_append_byte(outgoing, (char)frame.opcode);
    cql_write_value(outgoing, body);
    if (!connection->tls)
        return true;
    connection->scratch->length = 0;
    buffer_append(connection->scratch, bytes_after(buffer_bytes(outgoing), start));
    outgoing->length = start;
    return tls_encrypt(connection->tls, buffer_bytes(connection->scratch), outgoing, error);
}

static bool would_block(const CqlConnection *connection, Error *error) {
    return errno == EAGAIN || errno == EINTR ||
           error_set_errno(error, "lost the connection to %s:%d",
                           ADDRESS_FORMAT(connection->socket.address));
}

// Moves what is left to the front once that costs no more than was used.
static void discard_used(Buffer *buffer, size_t *used) {
    if (!*used || *used < buffer->length - *used)
        return;
    buffer->length -= *used;
    memmove(buffer->data, buffer->data + *used, buffer->length);
    *used = 0;
}

bool cql_send_queued(CqlConnection *connection, Error *error) {
    Bytes unsent = bytes_after(buffer_bytes(connection->outgoing), connection->sent_bytes);
    ssize_t sent = unsent.length ? send(connection->socket.descriptor, unsent.data, unsent.length,
                                        MSG_NOSIGNAL)
                                 : 0;
    if (sent < 0)
        return would_block(connection, error);
    connection->sent_bytes += (size_t)sent;
    discard_used(connection->outgoing, &connection->sent_bytes);
    return true;
}

bool cql_receive_available(CqlConnection *connection, Error *error) {
    discard_used(connection->incoming, &connection->taken_bytes);
    connection->scratch->length = 0;
    Buffer *destination = connection->tls ? connection->scratch : connection->incoming;
    ssize_t length = recv(connection->socket.descriptor, buffer_reserve(destination, RECEIVE_BYTES),
                          RECEIVE_BYTES, 0);
    if (length < 0)
        return would_block(connection, error);
    if (!length)
        return error_set(error, "%s:%d closed the connection",
                         ADDRESS_FORMAT(connection->socket.address));
    destination->length += (size_t)length;
    connection->heard_ms = monotonic_ms();
    return !connection->tls ||
           tls_decrypt(connection->tls, buffer_bytes(destination), connection->incoming, error);
}

static WireReader decompress_body(CqlConnection *connection, WireReader body) {
    size_t length = wire_read_big_endian(&body, 4);
    Bytes block = wire_read_bytes(&body, wire_remaining(&body));
    if (body.failed || !connection->compresses || length > LONGEST_BODY_BYTES)
        return (WireReader){.bytes = body.bytes, .failed = true};
    connection->scratch->length = 0;
    char *plain = buffer_reserve(connection->scratch, length);
    int made =
        codec_functions.lz4.LZ4_decompress_safe(block.data, plain, (int)block.length, (int)length);
    return (WireReader){.bytes = {plain, length}, .failed = made != (int)length};
}

static void skip_preamble(WireReader *body, uint64_t flags) {
    wire_read_bytes(body, flags & HAS_TRACE ? 16 : 0);
    for (size_t left = flags & HAS_WARNINGS ? wire_read_big_endian(body, 2) : 0; left; left--)
        cql_read_string(body);
    for (size_t left = flags & HAS_PAYLOAD ? wire_read_big_endian(body, 2) : 0; left; left--) {
        cql_read_string(body);
        cql_read_value(body);
    }
}

static bool refuse_frame(const CqlConnection *connection, Error *error) {
    return error_set(error, "%s:%d does not answer in version 4 of Cassandra's native protocol",
                     ADDRESS_FORMAT(connection->socket.address));
}

bool cql_take_frame(CqlConnection *connection, CqlFrame *frame, Error *error) {
    WireReader wire = {.bytes = buffer_bytes(connection->incoming),
                       .offset = connection->taken_bytes};
    *frame = (CqlFrame){0};
    if (wire_remaining(&wire) < HEADER_BYTES)
        return true;
    uint64_t version = wire_read_big_endian(&wire, 1);
    uint64_t flags = wire_read_big_endian(&wire, 1);
    frame->stream = (int16_t)wire_read_big_endian(&wire, 2);
    frame->opcode = (CqlOpcode)wire_read_big_endian(&wire, 1);
    size_t length = wire_read_big_endian(&wire, 4);
    if (version != (IS_REPLY | VERSION))
        return refuse_frame(connection, error);
    if (length > LONGEST_BODY_BYTES)
        return error_set(error, "%s:%d sent a reply of %zu bytes, and the limit is %d",
                         ADDRESS_FORMAT(connection->socket.address), length, LONGEST_BODY_BYTES);
    if (wire_remaining(&wire) < length)
        return true;
    WireReader body = {.bytes = wire_read_bytes(&wire, length)};
    connection->taken_bytes = wire.offset;
    if (flags & IS_COMPRESSED)
        body = decompress_body(connection, body);
    skip_preamble(&body, flags);
    if (body.failed)
        return refuse_frame(connection, error);
    frame->body = bytes_after(body.bytes, body.offset);
    return true;
}

CqlRefusal cql_read_refusal(WireReader *body, Error *error) {
    CqlRefusal code = (CqlRefusal)wire_read_big_endian(body, 4);
    Bytes message = cql_read_string(body);
    error_format(error, "Cassandra answered: %.*s", BYTES_FORMAT(message));
    return code;
}

typedef struct Handshake {
    CqlConnection *connection;
    const CqlOptions *options;
    Deadline deadline;
    Buffer *request;
    CqlFrame reply;
    bool is_refused;
    Error *error;
} Handshake;

static bool await_reply(Handshake *shake) {
    CqlConnection *connection = shake->connection;
    do {
        if (!cql_send_queued(connection, shake->error) ||
            !socket_wait(&connection->socket, connection->outgoing->length ? POLLOUT : POLLIN,
                         shake->deadline, shake->error) ||
            !cql_receive_available(connection, shake->error) ||
            !cql_take_frame(connection, &shake->reply, shake->error))
            return false;
    } while (!shake->reply.body.data);
    if (shake->reply.opcode != CQL_ERROR)
        return true;
    CqlRefusal code = cql_read_refusal(&(WireReader){.bytes = shake->reply.body}, shake->error);
    // A node that cannot reach the replicas of its roles also blames the credentials.
    shake->is_refused = code != CQL_SERVER_ERROR && code != CQL_OVERLOADED &&
                        !strstr(shake->error->message, "Unable to perform");
    return error_prefix(shake->error, "cannot sign in to %s:%d",
                        ADDRESS_FORMAT(connection->socket.address));
}

static bool queue_request(Handshake *shake, CqlOpcode opcode) {
    bool is_queued = cql_queue_frame(
        shake->connection, (CqlFrame){0, opcode, buffer_bytes(shake->request)}, shake->error);
    shake->request->length = 0;
    return is_queued;
}

static bool start_up(Handshake *shake) {
    static const char *const words[] = {"CQL_VERSION",    "3.0.0",       "DRIVER_NAME", "Osmia",
                                        "DRIVER_VERSION", OSMIA_VERSION, "COMPRESSION", "lz4"};
    CqlCompression wanted = shake->options->compression;
    bool compresses =
        wanted == CQL_COMPRESS_ALWAYS ||
        (wanted == CQL_COMPRESS_REMOTE && !address_is_loopback(&shake->connection->socket.address));
    size_t count = COUNT_OF(words) - (compresses ? 0 : 2);
    wire_write_big_endian(shake->request, count / 2, 2);
    for (size_t i = 0; i < count; i++)
        cql_write_string(shake->request, bytes_of(words[i]));
    if ((compresses && !library_load(&lz4_library, shake->error)) ||
        !queue_request(shake, CQL_STARTUP))
        return false;
    shake->connection->compresses = compresses;
    return await_reply(shake);
}

static bool respond(Handshake *shake, Bytes token) {
    cql_write_value(shake->request, token);
    return queue_request(shake, CQL_AUTH_RESPONSE) && await_reply(shake);
}

// SASL's PLAIN, which DataStax's authenticator must first be told to expect.
static bool sign_in(Handshake *shake) {
    const CqlOptions *options = shake->options;
    if (!options->user) {
        shake->is_refused = true;
        error_format(shake->error, "%s:%d asks for a user and a password",
                     ADDRESS_FORMAT(shake->connection->socket.address));
        return error_hint(shake->error, "set cassandra.username and cassandra.password.");
    }
    Bytes authenticator = shake->reply.body;
    if (memmem(authenticator.data, authenticator.length, "DseAuthenticator",
               strlen("DseAuthenticator")) &&
        !respond(shake, bytes_of("PLAIN")))
        return false;
    Buffer *token = buffer_create(shake->connection->arena);
    buffer_format(token, "%c%s%c%s", '\0', options->user, '\0', options->password);
    return respond(shake, buffer_bytes(token));
}

static bool shake_hands(Handshake *shake, const Address *address) {
    CqlConnection *connection = shake->connection;
    if (!socket_connect(&connection->socket, address, shake->deadline, shake->error))
        return false;
    if (shake->options->uses_tls) {
        connection->tls = tls_start(&connection->socket, &shake->options->tls, shake->deadline,
                                    &shake->is_refused, connection->arena, shake->error);
        if (!connection->tls)
            return false;
    }
    // Checking a password is slow by design.
    shake->deadline = deadline_after(shake->deadline.context, shake->options->timeout_ms);
    if (!start_up(shake) || (shake->reply.opcode == CQL_AUTHENTICATE && !sign_in(shake)))
        return false;
    return shake->reply.opcode == CQL_READY || shake->reply.opcode == CQL_AUTH_SUCCESS ||
           refuse_frame(connection, shake->error);
}

CqlConnection *cql_connect(const Context *context, const CqlOptions *options,
                           const Address *address, bool *is_final, Error *error) {
    Arena *arena = arena_create();
    CqlConnection *connection =
        ARENA_MAKE(arena, CqlConnection, arena, .outgoing = buffer_create(arena),
                   .incoming = buffer_create(arena), .scratch = buffer_create(arena));
    Handshake shake = {connection, options, deadline_after(context, CONNECT_MS),
                       buffer_create(arena), .error = error};
    bool is_open = shake_hands(&shake, address);
    *is_final = shake.is_refused || !context_continues(context, error);
    if (is_open && !*is_final)
        return connection;
    cql_disconnect(connection);
    return NULL;
}

void cql_disconnect(CqlConnection *connection) {
    socket_close(&connection->socket);
    arena_destroy(connection->arena);
}
