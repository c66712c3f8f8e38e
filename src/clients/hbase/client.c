#include "clients/hbase/client.h"

#include "clients/hbase/token.h"

enum {
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 1000,
    PORTIONS_PER_SECOND = 8,
};

HBaseClient *hbase_client_create(const Context *context, const Properties *options,
                                 const char *table, Arena *arena, Error *error) {
    HBaseClient *client = ARENA_MAKE(arena, HBaseClient, .context = context, .table = table);
    if (!hbase_config_read(context, options, &client->config, error))
        return NULL;
    hbase_delegate(context, options, &client->config, arena);
    client->cluster = cluster_find(context, &client->config);
    int64_t *rate = &client->config.bytes_per_second;
    *rate = *rate ? (*rate - 1) / (int64_t)(1 + context->peer_count) + 1 : 0;
    return client;
}

bool hbase_send(HBaseClient *client, Server *server, Request request, PendingCall *call,
                Failure *failure) {
    if (!request.timeout_ms)
        request.timeout_ms = client->config.call_timeout_ms;
    Channel *channel = cluster_take_channel(client->cluster, server, request.service);
    if (!channel)
        channel = hbase_channel_open(client->context, &client->config, &server->address,
                                     request.service, failure);
    *call = (PendingCall){server, channel, request.timeout_ms};
    if (channel &&
        !hbase_channel_send(channel, &request, deadline_after(client->context, request.timeout_ms),
                            failure))
        hbase_abandon(call);
    return call->channel != NULL;
}

bool hbase_receive(HBaseClient *client, PendingCall *call, Buffer *frame, Reply *reply,
                   Failure *failure) {
    bool is_answered = hbase_channel_receive(
        call->channel, frame, reply, deadline_after(client->context, call->timeout_ms), failure);
    if (call->channel->is_ready)
        atomic_store(&client->cluster->last_answer_ms, epoch_ms());
    cluster_return_channel(client->cluster, call->server, call->channel);
    call->channel = NULL;
    return is_answered;
}

void hbase_abandon(PendingCall *call) {
    if (call->channel)
        hbase_channel_close(call->channel);
    call->channel = NULL;
}

bool hbase_call(HBaseClient *client, Server *server, Request request, Buffer *frame, Reply *reply,
                Failure *failure) {
    PendingCall call;
    return hbase_send(client, server, request, &call, failure) &&
           hbase_receive(client, &call, frame, reply, failure);
}

void hbase_count_region(HBaseClient *client, Region *region) {
    client->region_count += atomic_exchange(&region->last_visit, client->visit) != client->visit;
}

bool hbase_account(HBaseClient *client, size_t byte_count, Failure *failure) {
    client->call_count++;
    client->byte_count += byte_count;
    if (!client->config.bytes_per_second)
        return true;
    int64_t until_ms = cluster_pay(client->cluster, byte_count, client->config.bytes_per_second);
    return deadline_sleep((Deadline){client->context, until_ms}, failure->error) ||
           failure_set(failure, REMEDY_NONE);
}

size_t hbase_portion(const HBaseClient *client, size_t usual) {
    size_t rate = (size_t)client->config.bytes_per_second;
    return rate ? min_size(usual, rate / PORTIONS_PER_SECOND + 1) : usual;
}

Retry hbase_retry_start(const HBaseClient *client) {
    return retry_start(client->context, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
}

// A cluster that has answered during this statement is recovering. One that has not is down.
static int64_t patience_ms(const HBaseClient *client, Remedy remedy) {
    const HBaseConfig *config = &client->config;
    bool is_up = atomic_load(&client->cluster->last_answer_ms) > client->context->moment.now_ms;
    bool is_brief = remedy == REMEDY_UNKNOWN || (remedy == REMEDY_RECONNECT && !is_up);
    return is_brief && config->first_patience_ms < config->patience_ms ? config->first_patience_ms
                                                                       : config->patience_ms;
}

bool hbase_recover(HBaseClient *client, Retry *retry, Region *region, Failure *failure) {
    Remedy remedy = failure->remedy;
    if (region && remedy != REMEDY_SEND_AGAIN && remedy != REMEDY_REOPEN)
        atomic_store(&region->is_stale, true);
    if (text_equal(failure->exception, "AccessDeniedException") && !client->config.uses_kerberos)
        error_format_hint(failure->error, "if the cluster uses Kerberos, point HBASE_CONF_DIR at "
                                          "the folder with its hbase-site.xml.");
    return remedy != REMEDY_NONE && retry_wait(retry, patience_ms(client, remedy), failure->error);
}
