#include "cli/interrupts.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    REPEAT_NANOSECONDS = 20000000,
    PATIENT_REPEATS = 25
};

void die_of_signal(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number);
}

// Cancelling is repeated until the signal is dealt with, since it may come between two statements.
// A second Ctrl-C, some time after the first, does not wait; the journal keeps tables whole even
// then.
static void *watch(void *argument) {
    Interrupts *interrupts = argument;
    for (;;) {
        const struct timespec pause = {.tv_nsec = REPEAT_NANOSECONDS};
        int number = sigtimedwait(&interrupts->signals, NULL, interrupts->received ? &pause : NULL);
        pthread_mutex_lock(&interrupts->lock);
        bool is_stopping = interrupts->is_stopping;
        if (interrupts->repeat_count > PATIENT_REPEATS &&
            (number == SIGINT || interrupts->is_printing))
            die_of_signal(interrupts->received);
        if (number > 0 && !is_stopping) {
            interrupts->received = number;
            eventfd_write(interrupts->descriptor, 1);
        }
        if (interrupts->received) {
            interrupts->repeat_count++;
            osmia_cancel(interrupts->connection);
        }
        pthread_mutex_unlock(&interrupts->lock);
        if (is_stopping)
            return NULL;
    }
}

// One that the parent ignores, as nohup does, stays ignored.
static void add_unless_ignored(sigset_t *signals, int number) {
    struct sigaction current;
    if (sigaction(number, NULL, &current) == 0 && current.sa_handler != SIG_IGN)
        sigaddset(signals, number);
}

bool interrupts_start(Interrupts *interrupts, OsmiaConnection *connection) {
    *interrupts = (Interrupts){.connection = connection,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    // These two become errors of the write that caused them.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&interrupts->signals);
    sigaddset(&interrupts->signals, SIGUSR1); // which interrupts_stop wakes the thread with
    add_unless_ignored(&interrupts->signals, SIGINT);
    add_unless_ignored(&interrupts->signals, SIGTERM);
    add_unless_ignored(&interrupts->signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &interrupts->signals, NULL);
    return interrupts->descriptor >= 0 &&
           pthread_create(&interrupts->thread, NULL, watch, interrupts) == 0;
}

void interrupts_clear(Interrupts *interrupts) {
    pthread_mutex_lock(&interrupts->lock);
    eventfd_read(interrupts->descriptor, &(eventfd_t){0});
    interrupts->received = 0;
    interrupts->repeat_count = 0;
    pthread_mutex_unlock(&interrupts->lock);
}

void interrupts_stop(Interrupts *interrupts) {
    pthread_mutex_lock(&interrupts->lock);
    interrupts->is_stopping = true;
    pthread_kill(interrupts->thread, SIGUSR1);
    pthread_mutex_unlock(&interrupts->lock);
    pthread_join(interrupts->thread, NULL);
    close(interrupts->descriptor);
}

bool interrupts_wait(const Interrupts *interrupts, int descriptor, short events, int timeout_ms) {
    struct pollfd watched[] = {{.fd = descriptor, .events = events},
                               {.fd = interrupts->descriptor, .events = POLLIN}};
    int ready;
    do
        ready = poll(watched, 2, timeout_ms);
    while (ready < 0 && errno == EINTR);
    return ready != 0 && !interrupts->received;
}
