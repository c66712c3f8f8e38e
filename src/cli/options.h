// The command line's arguments, which are Hive's.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Assignment {
    const char *prefix; // "hivevar:" or ""
    const char *text;   // name=value
} Assignment;

typedef struct Options {
    const char *warehouse;
    const char *database;
    const char *script_file;
    bool is_silent;
    // Each of these has room for all the arguments.
    const char **queries;
    size_t query_count;
    const char **initial_files;
    size_t initial_file_count;
    Assignment *assignments;
    size_t assignment_count;
} Options;

enum {
    EXIT_USAGE = 2
};

// Exits after --help, --version or a mistake.
Options options_read(int count, char **arguments);
void options_free(Options *options);
