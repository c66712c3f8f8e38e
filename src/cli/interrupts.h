// Turns Ctrl-C and other requests to stop into a cancelled statement, so that the program ends
// with its tables whole and its temporary files gone.
#pragma once

#include "osmia/osmia.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

typedef struct Interrupts {
    OsmiaConnection *connection;
    sigset_t signals;
    pthread_t thread;
    pthread_mutex_t lock; // held to change the rest
    size_t repeat_count;
    bool is_stopping;
    atomic_bool is_printing; // which a reader that has stalled can hold up for ever
    atomic_int received;     // the last signal, or 0
    int descriptor;          // can be read once there has been one
} Interrupts;

// Call it before any other thread starts.
bool interrupts_start(Interrupts *interrupts, OsmiaConnection *connection);
// Forgets a signal that has been dealt with.
void interrupts_clear(Interrupts *interrupts);
void interrupts_stop(Interrupts *interrupts);
// Waits until the descriptor is ready for these poll events. False after a signal, or when
// `timeout_ms` has passed, unless that is negative.
bool interrupts_wait(const Interrupts *interrupts, int descriptor, short events, int timeout_ms);
// Ends the process as that signal would have, so that a shell's loop stops too.
_Noreturn void die_of_signal(int number);
