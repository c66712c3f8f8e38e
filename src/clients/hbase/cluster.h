// What a connection keeps of a cluster between statements: idle channels, and where things are.
// Every thread shares it. Only the client's own files look inside.
#pragma once

#include "clients/hbase/cell.h"
#include "clients/hbase/channel.h"

#include <pthread.h>

typedef struct Server {
    Address address;
    Channel *idle[SERVICE_COUNT];
    atomic_int scans_under_way;
} Server;

// It lasts as long as the cluster, and only what is atomic changes.
typedef struct Region {
    Bytes name;
    KeyRange keys;
    Server *server;
    atomic_bool is_stale;
    atomic_uint_fast64_t last_visit;
} Region;

typedef struct Cluster {
    pthread_mutex_t lock; // guards all that is not atomic, and the servers' idle channels
    Arena *arena;
    LIST(Server *) servers;
    Map regions_by_table;
    Region *meta;
    Region *master;        // stands for the master as `meta` does for the server of hbase:meta
    int64_t paid_until_us; // when the bytes so far are within the byte rate
    int64_t last_stamp_ms;
    atomic_int_fast64_t last_answer_ms; // since the epoch
} Cluster;

Cluster *cluster_find(const Context *context, const HBaseConfig *config);
// The caller holds the lock.
Server *cluster_server(Cluster *cluster, const Address *address);
// NULL if there is none.
Channel *cluster_take_channel(Cluster *cluster, Server *server, Service service);
// Closes it unless it is ready for another call.
void cluster_return_channel(Cluster *cluster, Server *server, Channel *channel);
// Counts bytes against a rate, and gives the time at which they have been paid for.
int64_t cluster_pay(Cluster *cluster, size_t byte_count, int64_t bytes_per_second);

int64_t epoch_ms(void);
// The time, for a statement's cells. No two calls give the same, or a delete would hide the put
// that follows it.
int64_t cluster_stamp(Cluster *cluster);
