// Asks ZooKeeper where hbase:meta and the master are. That takes one exchange, so there is no
// session to keep alive.
#pragma once

#include "clients/hbase/config.h"
#include "clients/hbase/failure.h"

// `node` is "meta-region-server" or "master".
MUST_CHECK bool zookeeper_find_server(const Context *context, const HBaseConfig *config,
                                      const char *node, Address *server, Failure *failure);
