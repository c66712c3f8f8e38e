// The processes of the open sessions, and the passing of calls to them. Any thread may use these.
#pragma once

#include "server/link.h"

#include <pthread.h>

typedef struct Sessions {
    const Door *door;
    pthread_mutex_t lock; // guards the list, and each session's count of users
    struct SessionProcess *first;
    atomic_size_t count;
    atomic_bool is_draining;
} Sessions;

// Puts the reply to a client's message in `reply`. False if the message is not Thrift, or the
// client went away meanwhile.
MUST_CHECK bool sessions_answer(Sessions *sessions, Link *link, Bytes message, Buffer *reply);
// As in Hive, a session ends with the connection that opened it, unless that was HTTP's.
void sessions_end_owned(Sessions *sessions, const Link *link);
// Ends those that have had no call for so long and are running no statement. With `awaits_readers`
// it spares those with rows left to fetch. Returns how many are left.
size_t sessions_end_idle(Sessions *sessions, int64_t idle_ms, bool awaits_readers);
void sessions_end_all(Sessions *sessions);
