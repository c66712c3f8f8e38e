#include "clients/hbase/token.h"

#include "base/delegation.h"
#include "base/protobuf.h"
#include "clients/hbase/messages.h"
#include "clients/hbase/query.h"
#include "clients/hbase/regions.h"
#include "codec/base64.h"

static const char *setting_name(const HBaseConfig *config, Arena *arena) {
    return arena_format(arena, GRANTED_PREFIX "hbase_token.%s:%d%s %s", config->quorum,
                        (int)config->zookeeper_port, config->znode_parent, config->principal);
}

static Bytes token_request(const Region *region, Arena *arena) {
    Buffer *message = buffer_create(arena);
    query_put_region(message, region->name);
    size_t call = protobuf_open(message, SERVICE_REQUEST_CALL);
    protobuf_put_text(message, SERVICE_CALL_ROW, "");
    protobuf_put_text(message, SERVICE_CALL_SERVICE, "AuthenticationService");
    protobuf_put_text(message, SERVICE_CALL_METHOD, "GetAuthenticationToken");
    protobuf_put_text(message, SERVICE_CALL_REQUEST, "");
    protobuf_close(message, call);
    return buffer_bytes(message);
}

// As SASL takes it.
static Bytes token_text(Bytes reply, Arena *arena) {
    Bytes response = protobuf_bytes(protobuf_bytes(reply, SERVICE_RESPONSE_PAIR), PAIR_VALUE);
    Bytes token = protobuf_bytes(response, TOKEN_RESPONSE_TOKEN);
    Buffer *text = buffer_create(arena);
    base64_append(text, protobuf_bytes(token, TOKEN_IDENTIFIER), true);
    buffer_append_byte(text, ':');
    base64_append(text, protobuf_bytes(token, TOKEN_PASSWORD), true);
    return buffer_bytes(text);
}

// HBase has no call to give a token back. It runs out by itself.
static bool issue(const Context *context, const Properties *options, Grants *grants, Error *error) {
    Arena *arena = grants->arena;
    HBaseClient *client = hbase_client_create(context, options, "hbase:meta", arena, error);
    if (!client)
        return false;
    Failure failure = {.error = error};
    Retry retry = hbase_retry_start(client);
    Region *meta;
    do {
        meta = hbase_try_locate_meta(client, &failure);
        Request request = {.method = "ExecService"};
        Reply reply;
        if (meta)
            request.message = token_request(meta, arena);
        if (meta &&
            hbase_call(client, meta->server, request, buffer_create(arena), &reply, &failure)) {
            properties_set(arena, &grants->settings, setting_name(&client->config, arena),
                           token_text(reply.message, arena));
            return true;
        }
    } while (hbase_recover(client, &retry, meta, &failure));
    if (text_equal(failure.exception, "UnknownProtocolException"))
        error_format_hint(error, "HBase needs TokenProvider in hbase.coprocessor.region.classes.");
    return error_prefix(error, "cannot get a token from HBase for Spark's tasks");
}

void hbase_delegate(const Context *context, const Properties *options, HBaseConfig *config,
                    Arena *arena) {
    if (!config->uses_kerberos)
        return;
    const char *name = setting_name(config, arena);
    config->token = properties_get(context->settings, name, NULL);
    delegation_offer(context, name, issue, options);
}
