#include "clients/hbase/zookeeper.h"

#include "base/protobuf.h"
#include "clients/hbase/messages.h"

#include <stdio.h>

enum {
    OPERATION_GET_DATA = 4,
    OPERATION_CLOSE = -11,
    ERROR_NO_NODE = -101,
    SESSION_TIMEOUT_MS = 10000,
    PASSWORD_BYTES = 16,
    LONGEST_REPLY_BYTES = 4096,
};

static void write_integer(Buffer *buffer, int64_t value) {
    wire_write_big_endian(buffer, (uint64_t)value, 4);
}

static void write_greeting(Buffer *request) {
    static const char zeros[PASSWORD_BYTES];
    write_integer(request, 4 + 8 + 4 + 8 + 4 + PASSWORD_BYTES + 1);
    buffer_append(request, (Bytes){zeros, 4 + 8}); // the protocol's version, the last change seen
    write_integer(request, SESSION_TIMEOUT_MS);
    buffer_append(request, (Bytes){zeros, 8}); // no session yet
    write_integer(request, PASSWORD_BYTES);
    buffer_append(request, (Bytes){zeros, PASSWORD_BYTES});
    buffer_append_byte(request, true); // a read-only server will do
}

static void write_question(Buffer *request, Bytes path) {
    write_integer(request, (int64_t)(4 + 4 + 4 + path.length + 1));
    write_integer(request, 1);
    write_integer(request, OPERATION_GET_DATA);
    write_integer(request, (int64_t)path.length);
    buffer_append(request, path);
    buffer_append_byte(request, false); // no watch
}

static void write_farewell(Buffer *request) {
    write_integer(request, 4 + 4);
    write_integer(request, 2);
    write_integer(request, OPERATION_CLOSE);
}

// Sends the buffer, and puts the reply in its place.
static bool exchange(Socket *socket, Buffer *buffer, Deadline deadline, Error *error) {
    char prefix[4];
    if (!socket_send(socket, buffer_bytes(buffer), deadline, error) ||
        !socket_receive(socket, prefix, sizeof prefix, deadline, error))
        return false;
    size_t length = wire_read_big_endian(&(WireReader){.bytes = {prefix, 4}}, 4);
    if (length > LONGEST_REPLY_BYTES)
        return error_set(error, "%s:%d is not ZooKeeper", ADDRESS_FORMAT(socket->address));
    buffer->length = 0;
    char *reply = buffer_reserve(buffer, length);
    buffer->length = length;
    return socket_receive(socket, reply, length, deadline, error);
}

static bool ask(const Address *member, const char *path, Buffer *reply, Deadline deadline,
                Error *error) {
    Socket socket;
    reply->length = 0;
    write_greeting(reply);
    bool is_answered = socket_connect(&socket, member, deadline, error) &&
                       exchange(&socket, reply, deadline, error);
    if (is_answered) {
        reply->length = 0;
        write_question(reply, bytes_of(path));
        write_farewell(reply);
        is_answered = exchange(&socket, reply, deadline, error);
    }
    socket_close(&socket);
    return is_answered;
}

// The node holds a mark, the name of the process that wrote it, "PBUF" and a message.
static bool read_server(Bytes reply, const Address *member, const char *path, Address *server,
                        Failure *failure) {
    WireReader reader = {.bytes = reply};
    wire_read_bytes(&reader, 4 + 8); // which call, and the last change
    int32_t code = (int32_t)wire_read_big_endian(&reader, 4);
    if (code) {
        error_format(failure->error, "ZooKeeper at %s:%d %s %s", ADDRESS_FORMAT(*member),
                     code == ERROR_NO_NODE ? "has no node" : "refused to show", path);
        error_format_hint(failure->error, "check that HBase runs, and zookeeper.znode.parent.");
        return failure_set(failure, REMEDY_RECONNECT);
    }
    WireReader node = {.bytes = wire_read_bytes(&reader, wire_read_big_endian(&reader, 4))};
    wire_read_bytes(&node, 1);
    wire_read_bytes(&node, wire_read_big_endian(&node, 4) + strlen("PBUF"));
    Bytes name = protobuf_bytes(wire_read_bytes(&node, wire_remaining(&node)), ZNODE_SERVER);
    Bytes host = protobuf_bytes(name, SERVER_NAME_HOST);
    if (!host.length)
        return failure_of_bad_reply(failure, member);
    snprintf(server->host, sizeof server->host, "%.*s", BYTES_FORMAT(host));
    server->port = (uint16_t)protobuf_number(name, SERVER_NAME_PORT, 0);
    return true;
}

static bool ask_quorum(const Context *context, const HBaseConfig *config, const char *path,
                       Buffer *reply, Address *server, Failure *failure) {
    Error *error = failure->error;
    Bytes quorum = bytes_of(config->quorum);
    for (Bytes name; bytes_next_part(&quorum, ',', &name);) {
        Address member;
        if (!address_parse(name, (uint16_t)config->zookeeper_port, &member, error) ||
            !address_is_allowed(context, &member, error)) {
            error_format_prefix(error, "hbase.zookeeper.quorum");
            return failure_set(failure, REMEDY_NONE);
        }
        if (ask(&member, path, reply, deadline_after(context, config->first_patience_ms), error))
            return read_server(buffer_bytes(reply), &member, path, server, failure);
    }
    error_format_prefix(error, "HBase's ZooKeeper is out of reach");
    error_format_hint(error, "check that HBase runs, and hbase.zookeeper.quorum.");
    return failure_set(failure, REMEDY_RECONNECT);
}

bool zookeeper_find_server(const Context *context, const HBaseConfig *config, const char *node,
                           Address *server, Failure *failure) {
    Arena *arena = arena_create();
    const char *parent = config->znode_parent;
    bool has_slash = *parent && parent[strlen(parent) - 1] == '/';
    const char *path = arena_format(arena, "%s%s%s", parent, has_slash ? "" : "/", node);
    bool is_found = ask_quorum(context, config, path, buffer_create(arena), server, failure);
    arena_destroy(arena);
    return is_found;
}
