// Sorts what goes wrong by what can be done about it.
#pragma once

#include "clients/socket.h"

typedef enum Remedy {
    REMEDY_NONE,
    REMEDY_SEND_AGAIN, // the server is busy, or we are over a quota
    REMEDY_REOPEN,     // the scanner is gone
    REMEDY_LOCATE,     // the region or the master is elsewhere, or on its way
    REMEDY_RECONNECT,  // there was no answer, so the call may or may not have been carried out
    REMEDY_UNKNOWN,    // it is worth a few more tries
} Remedy;

typedef struct Failure {
    Remedy remedy;
    char exception[64]; // the server's, without its package; empty if it sent none
    Error *error;
} Failure;

// For an error that is already set. These are all false.
static inline bool failure_set(Failure *failure, Remedy remedy) {
    failure->remedy = remedy;
    failure->exception[0] = '\0';
    return false;
}

bool failure_of_exception(Failure *failure, const Address *server, Bytes class_name, Bytes trace,
                          bool is_final);
bool failure_of_bad_reply(Failure *failure, const Address *server);
