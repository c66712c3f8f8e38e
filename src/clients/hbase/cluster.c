#include "clients/hbase/cluster.h"

#include "base/resources.h"

#include <time.h>

static void close_channels(void *self) {
    const Cluster *cluster = self;
    FOR_EACH (server, cluster->servers) {
        for (Service service = 0; service < SERVICE_COUNT; service++) {
            for (Channel *channel; (channel = (*server)->idle[service]);) {
                (*server)->idle[service] = channel->next_idle;
                hbase_channel_close(channel);
            }
        }
    }
}

static void *create_cluster(Arena *arena) {
    Cluster *cluster = ARENA_MAKE(arena, Cluster, .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .arena = arena_create_child(arena));
    arena_on_release(arena, close_channels, cluster);
    return cluster;
}

// Channels are shared only by tables that would open them in the same way.
Cluster *cluster_find(const Context *context, const HBaseConfig *config) {
    Buffer name = {0};
    buffer_format(&name, "hbase\n%s\n%d\n%s\n%s", config->quorum, (int)config->zookeeper_port,
                  config->znode_parent, config->user);
    if (config->uses_kerberos)
        buffer_format(&name, "\n%s\n%s\n%s\n%s\n%s\n%d", config->principal, config->keytab,
                      config->protection, config->region_server_principal, config->master_principal,
                      config->may_skip_kerberos);
    Cluster *cluster = context_resource(context, buffer_text(&name), create_cluster);
    buffer_free(&name);
    return cluster;
}

Server *cluster_server(Cluster *cluster, const Address *address) {
    FOR_EACH (server, cluster->servers) {
        if (address_equal(&(*server)->address, address))
            return *server;
    }
    LIST_PUSH(cluster->arena, cluster->servers,
              ARENA_MAKE(cluster->arena, Server, .address = *address));
    return LIST_LAST(cluster->servers);
}

Channel *cluster_take_channel(Cluster *cluster, Server *server, Service service) {
    for (;;) {
        pthread_mutex_lock(&cluster->lock);
        Channel *channel = server->idle[service];
        if (channel)
            server->idle[service] = channel->next_idle;
        pthread_mutex_unlock(&cluster->lock);
        if (!channel || !socket_is_stale(&channel->socket))
            return channel;
        hbase_channel_close(channel);
    }
}

void cluster_return_channel(Cluster *cluster, Server *server, Channel *channel) {
    if (!channel->is_ready) {
        hbase_channel_close(channel);
        return;
    }
    pthread_mutex_lock(&cluster->lock);
    channel->next_idle = server->idle[channel->service];
    server->idle[channel->service] = channel;
    pthread_mutex_unlock(&cluster->lock);
}

int64_t cluster_pay(Cluster *cluster, size_t byte_count, int64_t bytes_per_second) {
    int64_t now_us = monotonic_ms() * 1000;
    pthread_mutex_lock(&cluster->lock);
    if (cluster->paid_until_us < now_us)
        cluster->paid_until_us = now_us;
    cluster->paid_until_us += (int64_t)byte_count * 1000000 / bytes_per_second;
    int64_t until_ms = cluster->paid_until_us / 1000;
    pthread_mutex_unlock(&cluster->lock);
    return until_ms;
}

int64_t epoch_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// It waits for the clock, since a stamp that ran ahead would hide what other programs write.
int64_t cluster_stamp(Cluster *cluster) {
    pthread_mutex_lock(&cluster->lock);
    while (epoch_ms() == cluster->last_stamp_ms)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    int64_t now_ms = epoch_ms();
    int64_t stamp_ms = now_ms > cluster->last_stamp_ms ? now_ms : cluster->last_stamp_ms + 1;
    cluster->last_stamp_ms = stamp_ms;
    pthread_mutex_unlock(&cluster->lock);
    return stamp_ms;
}
