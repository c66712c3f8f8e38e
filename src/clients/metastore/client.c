#include "clients/metastore/client.h"

void metastore_disconnect(MetastoreClient *client) {
    if (client->transport)
        transport_close(client->transport);
    client->transport = NULL;
}

// Without Kerberos the metastore makes folders, and checks rights, as the user that this names.
static bool introduce(MetastoreClient *client, const Context *context, Arena *arena, Error *error) {
    ThriftValue names = THRIFT_OF(arena, 0, THRIFT_STRUCT, thrift_of_text(1, client->options->user),
                                  thrift_of_texts(arena, 2, (TextList){0}));
    if (client->options->uses_kerberos || transport_exchange(client->transport, context, "set_ugi",
                                                             &names, &(bool){false}, arena, error))
        return true;
    metastore_disconnect(client);
    return error_hint(error, "if it asks for Kerberos or TLS, set hive.metastore.sasl.enabled or "
                             "hive.metastore.use.SSL.");
}

static bool connect_to_any(MetastoreClient *client, const Context *context, Arena *arena,
                           Error *error) {
    const MetastoreOptions *options = client->options;
    if (client->transport && transport_is_stale(client->transport))
        metastore_disconnect(client);
    for (size_t i = 0; !client->transport && i < options->addresses.count; i++) {
        client->transport =
            transport_open(context, options, &options->addresses.items[client->address], error);
        if (!client->transport || !introduce(client, context, arena, error))
            client->address = (client->address + 1) % options->addresses.count;
    }
    return client->transport || error_prefix(error, "cannot reach Hive's metastore");
}

// A message may go on with Java's stack.
static bool refuse(const MetastoreCall *call, const ThriftValue *exception, Error *error) {
    Bytes message = thrift_bytes(exception, 1);
    Bytes line = message;
    bytes_next_part(&message, '\n', &line);
    return error_set(error, "Hive's metastore refused %s: %.*s", call->method, BYTES_FORMAT(line));
}

bool metastore_call(MetastoreClient *client, const Context *context, MetastoreCall call,
                    Arena *arena, const ThriftValue **result, Error *error) {
    const ThriftValue *reply = NULL;
    bool is_exception = false;
    for (size_t left = bytes_start_with(bytes_of(call.method), bytes_of("get_")) ? 2 : 1; !reply;
         left--) {
        if (!left || !connect_to_any(client, context, arena, error))
            return false;
        reply = transport_exchange(client->transport, context, call.method, &call.arguments,
                                   &is_exception, arena, error);
        if (!reply) {
            metastore_disconnect(client);
            client->address = (client->address + 1) % client->options->addresses.count;
            error_format_prefix(error, "Hive's metastore did not answer %s", call.method);
        }
    }
    const ThriftValue *first = thrift_item(reply, 0);
    *result = thrift_field(reply, 0);
    if (is_exception)
        return refuse(&call, reply, error);
    return !first || first->id == 0 || first->id == call.absence || refuse(&call, first, error);
}
