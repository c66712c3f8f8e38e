// One connection to a server's RPC port. It carries one call at a time, for one thread at a time.
#pragma once

#include "clients/hbase/kerberos.h"

typedef enum Service {
    SERVICE_REGIONS,
    SERVICE_MASTER,
    SERVICE_COUNT,
} Service;

typedef struct Request {
    Service service;
    const char *method;
    Bytes message;
    Bytes cells;
    int64_t timeout_ms; // 0 for hbase.rpc.timeout
} Request;

typedef struct Reply {
    Bytes message; // well formed
    Bytes cells;
} Reply;

typedef struct Channel {
    Socket socket;
    Service service;
    Kerberos kerberos;
    Buffer outgoing;
    uint32_t call_id;
    bool is_ready; // for another call
    struct Channel *next_idle;
} Channel;

Channel *hbase_channel_open(const Context *context, const HBaseConfig *config,
                            const Address *server, Service service, Failure *failure);
void hbase_channel_close(Channel *channel);
MUST_CHECK bool hbase_channel_send(Channel *channel, const Request *request, Deadline deadline,
                                   Failure *failure);
// The reply points into `frame`, whose contents it replaces.
MUST_CHECK bool hbase_channel_receive(Channel *channel, Buffer *frame, Reply *reply,
                                      Deadline deadline, Failure *failure);
