#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_THREADS = 64
};

typedef struct Crew {
    ParallelJob *job;
    void *owner;
    size_t job_count;
    Error *error; // the first to fail fills it
    atomic_size_t next;
    atomic_bool has_failed;
} Crew;

static void *work(void *self) {
    Crew *crew = self;
    Error error;
    for (size_t number; !crew->has_failed && (number = crew->next++) < crew->job_count;)
        if (!crew->job(crew->owner, number, &error) && !atomic_exchange(&crew->has_failed, true))
            *crew->error = error;
    return NULL;
}

bool parallel_run(ParallelJob *job, void *owner, size_t job_count, size_t thread_count,
                  Error *error) {
    Crew crew = {job, owner, job_count, .error = error};
    pthread_t threads[MOST_THREADS];
    size_t wanted = min_size(min_size(job_count, thread_count), MOST_THREADS);
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, work, &crew) == 0)
        started++;
    work(&crew);
    while (started)
        pthread_join(threads[--started], NULL);
    return !crew.has_failed;
}
