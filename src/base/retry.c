#include "base/retry.h"

#include <poll.h>
#include <time.h>

enum {
    CANCELLATION_CHECK_MS = 50
};

static int64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int64_t monotonic_ms(void) {
    return monotonic_ns() / 1000000;
}

static int64_t smaller(int64_t left, int64_t right) {
    return left < right ? left : right;
}

int deadline_slice_ms(Deadline deadline) {
    int64_t left_ms = deadline.at_ms - monotonic_ms();
    return left_ms > 0 ? (int)smaller(left_ms, CANCELLATION_CHECK_MS) : 0;
}

bool deadline_sleep(Deadline deadline, Error *error) {
    while (context_continues(deadline.context, error)) {
        int slice_ms = deadline_slice_ms(deadline);
        if (!slice_ms)
            return true;
        poll(NULL, 0, slice_ms);
    }
    return false;
}

bool retry_schedule(Retry *retry, int64_t patience_ms, int64_t *until_ms, Error *error) {
    int64_t now_ms = monotonic_ms();
    if (!retry->failure_count++)
        retry->first_failure_ms = now_ms;
    int64_t spent_ms = now_ms - retry->first_failure_ms;
    if (!context_continues(retry->context, error))
        return false;
    if (spent_ms >= patience_ms) {
        Error cause = *error;
        error_set(error, "%s (gave up after %zu attempts in %.1f s)", cause.message,
                  retry->failure_count, (double)spent_ms / 1000);
        return error_hint(error, "%s", cause.hint);
    }
    // The clock's last digits spread out clients that failed together.
    int64_t pause_ms = retry->pause_ms / 2 + monotonic_ns() % (retry->pause_ms / 2 + 1);
    retry->pause_ms = smaller(retry->pause_ms * 2, retry->longest_pause_ms);
    *until_ms = now_ms + smaller(pause_ms, patience_ms - spent_ms);
    return true;
}

bool retry_wait(Retry *retry, int64_t patience_ms, Error *error) {
    int64_t until_ms;
    return retry_schedule(retry, patience_ms, &until_ms, error) &&
           deadline_sleep((Deadline){retry->context, until_ms}, error);
}
