// Waiting: deadlines that also end on cancellation, and back-off between attempts.
#pragma once

#include "base/context.h"

// A clock that never goes back. Only differences mean anything.
int64_t monotonic_ms(void);

typedef struct Deadline {
    const Context *context;
    int64_t at_ms; // by monotonic_ms
} Deadline;

static inline Deadline deadline_after(const Context *context, int64_t duration_ms) {
    return (Deadline){context, monotonic_ms() + duration_ms};
}

// How long to block before asking again whether the statement was cancelled. 0 once it is past.
int deadline_slice_ms(Deadline deadline);
// Fails only if the statement is cancelled meanwhile.
MUST_CHECK bool deadline_sleep(Deadline deadline, Error *error);

//     Retry retry = retry_start(context, 20, 2000);
//     while (!attempt(error)) {
//         if (!is_passing(error) || !retry_wait(&retry, patience_ms, error))
//             return false;
//     }
typedef struct Retry {
    const Context *context;
    int64_t pause_ms;
    int64_t longest_pause_ms;
    size_t failure_count;
    int64_t first_failure_ms;
} Retry;

static inline Retry retry_start(const Context *context, int64_t first_pause_ms,
                                int64_t longest_pause_ms) {
    return (Retry){context, first_pause_ms, longest_pause_ms, 0, 0};
}

// Pauses, about twice as long each time. `error` holds why the attempt failed. False if the
// statement is cancelled or the first failure was `patience_ms` ago, which is added to the error.
MUST_CHECK bool retry_wait(Retry *retry, int64_t patience_ms, Error *error);
// The same, but gives the end of the pause, for a caller that has other work meanwhile.
MUST_CHECK bool retry_schedule(Retry *retry, int64_t patience_ms, int64_t *until_ms, Error *error);
