// Runs jobs that mostly wait, such as calls to a server, on several threads.
#pragma once

#include "base/error.h"

typedef bool ParallelJob(void *owner, size_t number, Error *error);

// Gives each number below `job_count` to one thread. After a failure no more jobs start.
MUST_CHECK bool parallel_run(ParallelJob *job, void *owner, size_t job_count, size_t thread_count,
                             Error *error);
