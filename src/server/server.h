// osmia serve: HiveServer2's protocol. The server takes connections and checks passwords. Each
// session runs in a process of its own, so one that runs out of memory ends no other, and all that
// it held goes with it.
#pragma once

#include "osmia/osmia.h"

#include <stdint.h>

// What a session's process is started as, in place of "serve".
#define SESSION_COMMAND "serve-session"

typedef struct ServerOptions {
    const char *host;
    int64_t port;
    const char *certificate_file;
    const char *key_file;
    int64_t most_connections;
    int64_t most_message_bytes;
    int64_t idle_seconds;
    int64_t drain_seconds;
    char **arguments; // the program's own, which each session is given too
} ServerOptions;

// Runs until SIGTERM or SIGINT, and returns the exit status.
int server_run(const ServerOptions *options, const char *warehouse);

typedef struct SessionSetup {
    void *owner;
    // A connection with the operator's settings, and a guest's rights. NULL if that fails.
    OsmiaConnection *(*connect)(void *owner);
    // False once the process has been told to stop.
    bool (*wait_for_request)(void *owner);
} SessionSetup;

// Answers the requests on standard input, which is a socket, until it closes.
void session_serve(OsmiaConnection *connection, SessionSetup setup);
