#include "cli/worker.h"

#include "session/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 1 << 20
};

// Spark runs a dead executor's task again elsewhere, so this one must not go on writing.
static void *watch_executor(UNUSED void *nothing) {
    while (poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, -1) <= 0)
        continue;
    kill(getpid(), SIGTERM);
    return NULL;
}

// The loader has noted the shipped libraries, and users' scripts should not get them.
static void restore_library_path(void) {
    const char *path = getenv("LD_LIBRARY_PATH");
    const char *others = path ? strchr(path, ':') : NULL;
    if (others)
        setenv("LD_LIBRARY_PATH", others + 1, true);
    else
        unsetenv("LD_LIBRARY_PATH");
}

void worker_run(OsmiaConnection *connection) {
    restore_library_path();
    // What a plug-in prints goes to the log, and not among the rows.
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    fcntl(output, F_SETPIPE_SZ, PIPE_BYTES);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch_executor, NULL) == 0)
        worker_serve(connection, STDIN_FILENO, output);
}
