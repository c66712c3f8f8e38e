#include "clients/hbase/channel.h"

#include "base/memory.h"
#include "base/protobuf.h"
#include "clients/hbase/messages.h"

#include <stdlib.h>

enum {
    AUTHENTICATION_SIMPLE = 80,
    AUTHENTICATION_KERBEROS = 81,
    AUTHENTICATION_TOKEN = 82,
    LENGTH_BYTES = 4,
    FIRST_READ_BYTES = 4000,
    LONGEST_FRAME_BYTES = 1 << 30,
};

// A frame is its length and then its contents.
static size_t open_frame(Buffer *buffer) {
    wire_write_big_endian(buffer, 0, LENGTH_BYTES);
    return buffer->length;
}

static void close_frame(Buffer *buffer, size_t opened) {
    uint32_t length = __builtin_bswap32((uint32_t)(buffer->length - opened));
    memcpy(buffer->data + opened - LENGTH_BYTES, &length, LENGTH_BYTES);
}

// A server keeps newer exceptions and cell blocks from clients that give no version.
static void put_version(Buffer *buffer) {
    size_t version = protobuf_open(buffer, CONNECTION_VERSION);
    protobuf_put_text(buffer, VERSION_TEXT, "2.6.0-osmia");
    for (int field = VERSION_FIRST_DETAIL; field <= VERSION_LAST_DETAIL; field++)
        protobuf_put_text(buffer, field, "");
    protobuf_put_number(buffer, VERSION_MAJOR, 2);
    protobuf_put_number(buffer, VERSION_MINOR, 6);
    protobuf_close(buffer, version);
}

// It goes out with the first call.
static void put_greeting(Channel *channel, const HBaseConfig *config) {
    Buffer *buffer = &channel->outgoing;
    size_t frame = open_frame(buffer);
    if (!config->uses_kerberos || channel->kerberos.was_declined) {
        size_t user = protobuf_open(buffer, CONNECTION_USER);
        protobuf_put_text(buffer, USER_NAME, config->user);
        protobuf_close(buffer, user);
    }
    protobuf_put_text(buffer, CONNECTION_SERVICE,
                      channel->service == SERVICE_MASTER ? "MasterService" : "ClientService");
    protobuf_put_text(buffer, CONNECTION_CELL_CODEC, "org.apache.hadoop.hbase.codec.KeyValueCodec");
    put_version(buffer);
    close_frame(buffer, frame);
}

static bool introduce(Channel *channel, const Context *context, const HBaseConfig *config,
                      const Address *server, Failure *failure) {
    Error *error = failure->error;
    if (!address_is_allowed(context, server, error))
        return failure_set(failure, REMEDY_NONE);
    int method = config->token           ? AUTHENTICATION_TOKEN
                 : config->uses_kerberos ? AUTHENTICATION_KERBEROS
                                         : AUTHENTICATION_SIMPLE;
    char preamble[] = {'H', 'B', 'a', 's', 0, (char)method};
    Deadline deadline = deadline_after(context, config->first_patience_ms);
    if (!socket_connect(&channel->socket, server, deadline, error) ||
        !socket_send(&channel->socket, (Bytes){preamble, sizeof preamble}, deadline, error))
        return failure_set(failure, REMEDY_RECONNECT);
    const char *principal = channel->service == SERVICE_MASTER ? config->master_principal
                                                               : config->region_server_principal;
    return !config->uses_kerberos ||
           kerberos_negotiate(&channel->kerberos, config, principal, &channel->socket,
                              deadline_after(context, config->call_timeout_ms), failure);
}

Channel *hbase_channel_open(const Context *context, const HBaseConfig *config,
                            const Address *server, Service service, Failure *failure) {
    Channel *channel = memory_allocate(sizeof *channel);
    *channel = (Channel){.service = service};
    if (!introduce(channel, context, config, server, failure)) {
        hbase_channel_close(channel);
        return NULL;
    }
    put_greeting(channel, config);
    return channel;
}

void hbase_channel_close(Channel *channel) {
    socket_close(&channel->socket);
    kerberos_free(&channel->kerberos);
    buffer_free(&channel->outgoing);
    free(channel);
}

static void put_header(Buffer *buffer, uint32_t call_id, const Request *request) {
    buffer_append_byte(buffer, 0);
    size_t header = buffer->length;
    protobuf_put_number(buffer, REQUEST_CALL_ID, call_id);
    protobuf_put_text(buffer, REQUEST_METHOD, request->method);
    protobuf_put_number(buffer, REQUEST_HAS_MESSAGE, true);
    if (request->cells.length) {
        size_t block = protobuf_open(buffer, REQUEST_CELL_BLOCK);
        protobuf_put_number(buffer, CELL_BLOCK_LENGTH, request->cells.length);
        protobuf_close(buffer, block);
    }
    protobuf_put_number(buffer, REQUEST_TIMEOUT_MS, (uint64_t)request->timeout_ms);
    protobuf_close(buffer, header);
}

bool hbase_channel_send(Channel *channel, const Request *request, Deadline deadline,
                        Failure *failure) {
    Buffer *buffer = &channel->outgoing;
    channel->is_ready = false;
    channel->call_id = channel->call_id % INT32_MAX + 1;
    size_t frame = open_frame(buffer);
    put_header(buffer, channel->call_id, request);
    wire_write_sized(buffer, request->message);
    buffer_append(buffer, request->cells);
    close_frame(buffer, frame);
    Bytes bytes = buffer_bytes(buffer);
    buffer->length = 0;
    bool is_sent =
        channel->kerberos.sasl.wraps
            ? kerberos_send(&channel->kerberos, &channel->socket, bytes, deadline, failure->error)
            : socket_send(&channel->socket, bytes, deadline, failure->error);
    return is_sent || failure_set(failure, REMEDY_RECONNECT);
}

// Nothing follows a reply, so it is safe to ask the socket for more than is known to come.
static bool fill(Channel *channel, Buffer *frame, size_t length, Deadline deadline, Error *error) {
    while (frame->length < length) {
        if (channel->kerberos.sasl.wraps) {
            if (!kerberos_receive(&channel->kerberos, &channel->socket, frame, deadline, error))
                return false;
            continue;
        }
        size_t size = max_size(length - frame->length, FIRST_READ_BYTES);
        char *room = buffer_reserve(frame, size);
        if (!socket_receive_some(&channel->socket, room, &size, deadline, error))
            return false;
        frame->length += size;
    }
    return true;
}

static bool read_reply(Channel *channel, Bytes frame, Reply *reply, Failure *failure) {
    const Address *server = &channel->socket.address;
    WireReader reader = {.bytes = frame};
    Bytes header = wire_read_sized(&reader);
    // An exception about the connection itself belongs to no call.
    channel->is_ready = protobuf_number(header, RESPONSE_CALL_ID, 0) == channel->call_id;
    Bytes exception = protobuf_bytes(header, RESPONSE_EXCEPTION);
    if (exception.data)
        return failure_of_exception(failure, server, protobuf_bytes(exception, EXCEPTION_CLASS),
                                    protobuf_bytes(exception, EXCEPTION_TRACE),
                                    protobuf_number(exception, EXCEPTION_IS_FINAL, false));
    reply->message = wire_read_sized(&reader);
    reply->cells = wire_read_bytes(&reader, wire_remaining(&reader));
    channel->is_ready &= !reader.failed && protobuf_is_well_formed(reply->message);
    return channel->is_ready || failure_of_bad_reply(failure, server);
}

bool hbase_channel_receive(Channel *channel, Buffer *frame, Reply *reply, Deadline deadline,
                           Failure *failure) {
    frame->length = 0;
    if (!fill(channel, frame, LENGTH_BYTES, deadline, failure->error))
        return failure_set(failure, REMEDY_RECONNECT);
    size_t length = wire_read_big_endian(&(WireReader){.bytes = buffer_bytes(frame)}, LENGTH_BYTES);
    if (length > LONGEST_FRAME_BYTES)
        return failure_of_bad_reply(failure, &channel->socket.address);
    if (!fill(channel, frame, LENGTH_BYTES + length, deadline, failure->error))
        return failure_set(failure, REMEDY_RECONNECT);
    return read_reply(channel, (Bytes){frame->data + LENGTH_BYTES, length}, reply, failure);
}
