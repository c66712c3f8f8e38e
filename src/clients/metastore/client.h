// Calls to whichever of the servers of Hive's metastore answers. One thread uses a client at a
// time.
#pragma once

#include "clients/metastore/transport.h"

// From the settings, and then from hive-site.xml, metastore-site.xml and core-site.xml. There are
// no addresses if no metastore is named.
MUST_CHECK bool metastore_options_read(const Context *context, MetastoreOptions *options,
                                       Arena *arena, Error *error);

// Start with only the options set.
typedef struct MetastoreClient {
    const MetastoreOptions *options;
    ThriftTransport *transport;
    size_t address; // that answered last
} MetastoreClient;

typedef struct MetastoreCall {
    const char *method;
    ThriftValue arguments;
    int absence; // the id of the exception that only says that there is no such thing, or 0
} MetastoreCall;

// `result` is NULL for that exception, and for a method that returns nothing. A call whose name
// starts with "get_" is sent again if the connection is lost.
MUST_CHECK bool metastore_call(MetastoreClient *client, const Context *context, MetastoreCall call,
                               Arena *arena, const ThriftValue **result, Error *error);
void metastore_disconnect(MetastoreClient *client);
