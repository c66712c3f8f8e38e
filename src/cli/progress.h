// A line on the terminal that shows how far a long statement has come.
#pragma once

#include "osmia/osmia.h"

#include <pthread.h>
#include <stdint.h>

// A zeroed one shows nothing.
typedef struct ProgressLine {
    OsmiaConnection *connection;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; // guards the rest, and the terminal
    pthread_cond_t has_ended;
    bool is_ended;
    bool is_shown;
    int64_t started_ms;
} ProgressLine;

void progress_start(ProgressLine *line, OsmiaConnection *connection);
// Wipes the line, so that something else can be printed. It may be called again.
void progress_stop(ProgressLine *line);
