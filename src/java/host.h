// The connection's JVM. It is a process of its own, so users' code can neither end nor stall this
// one, and cancelling can kill it. It ends by itself when its standard input does.
#pragma once

#include "base/context.h"

typedef struct JavaHost JavaHost;

// Starts one if none is running. Any thread may use it, until the connection closes.
JavaHost *java_host(const Context *context, Error *error);
// Has the JVM open these two named pipes, and serve them on a new thread.
MUST_CHECK bool java_host_announce(JavaHost *host, const char *requests, const char *replies,
                                   Error *error);
MUST_CHECK bool java_host_is_running(JavaHost *host, Error *error);
void java_host_kill(JavaHost *host);
// No two calls for one host give the same.
uint32_t java_host_next_number(JavaHost *host);
