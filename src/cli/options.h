// The command line's arguments. Those for running statements are Hive's.
#pragma once

#include "base/list.h"
#include "cli/output.h"
#include "server/server.h"

typedef enum Command {
    COMMAND_RUN = 1,
    COMMAND_CHECK = 2,
    COMMAND_SERVE = 4,
    COMMAND_SESSION = 8, // one of the server's
    COMMAND_FETCH_HIVE = 16,
    COMMAND_WORKER = 32, // one of Spark's
} Command;

typedef struct Options {
    Command command;
    const char *warehouse;
    const char *database;
    TextList queries;
    TextList script_files;
    TextList initial_files;
    TextList settings;  // name=value
    TextList variables; // likewise
    OutputFormat format;
    bool is_silent;
    OsmiaRights rights;
    ServerOptions server;
    int64_t session_memory_bytes; // or 0
} Options;

enum {
    EXIT_USAGE = 2
};

// Exits after --help, --version or a mistake.
Options options_read(int count, char **arguments, Arena *arena);
