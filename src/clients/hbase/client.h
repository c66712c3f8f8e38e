// One thread's way to one table of a cluster: its calls, and the rule for trying them again.
//
//     Retry retry = hbase_retry_start(client);
//     while (!attempt(client, &region, &failure)) {
//         if (!hbase_recover(client, &retry, region, &failure))
//             return false;
//     }
#pragma once

#include "clients/hbase/cluster.h"

typedef struct HBaseClient {
    const Context *context;
    HBaseConfig config;
    Cluster *cluster;
    const char *table; // "name" or "namespace:name"
    // Its calls that read or change rows. The owner may reset them.
    uint64_t visit; // clients with the same one count each region once between them
    size_t region_count;
    size_t call_count;
    size_t byte_count;
} HBaseClient;

// Contacts nothing.
HBaseClient *hbase_client_create(const Context *context, const Properties *options,
                                 const char *table, Arena *arena, Error *error);

// A call that was sent and is not yet answered. A zeroed one is not under way.
typedef struct PendingCall {
    Server *server;
    Channel *channel;
    int64_t timeout_ms;
} PendingCall;

MUST_CHECK bool hbase_send(HBaseClient *client, Server *server, Request request, PendingCall *call,
                           Failure *failure);
// Ends the call, whatever comes of it. The reply points into `frame`.
MUST_CHECK bool hbase_receive(HBaseClient *client, PendingCall *call, Buffer *frame, Reply *reply,
                              Failure *failure);
void hbase_abandon(PendingCall *call);
MUST_CHECK bool hbase_call(HBaseClient *client, Server *server, Request request, Buffer *frame,
                           Reply *reply, Failure *failure);
void hbase_count_region(HBaseClient *client, Region *region);
// Counts a call that moved rows, and waits for as long as the byte rate asks.
MUST_CHECK bool hbase_account(HBaseClient *client, size_t byte_count, Failure *failure);
// How many bytes one call should move: `usual`, or fewer under a low byte rate.
size_t hbase_portion(const HBaseClient *client, size_t usual);

Retry hbase_retry_start(const HBaseClient *client);
// Applies the failure's remedy and pauses. False if it is time to give up. `region` is the one
// that was called, or NULL.
MUST_CHECK bool hbase_recover(HBaseClient *client, Retry *retry, Region *region, Failure *failure);
