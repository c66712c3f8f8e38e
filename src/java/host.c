#include "java/host.h"

#include "base/buffer.h"
#include "base/resources.h"
#include "base/spawn.h"
#include "fs/fs.h"
#include "java/classes.h"
#include "java/command.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct JavaHost {
    pid_t id; // it stays a zombie until the connection closes, so that the id is not used again
    int input;
    int log;
    atomic_uint last_number;
};

// A JVM that has ended is replaced, but channels may still point at it.
typedef struct Hosts {
    pthread_mutex_t lock;
    Arena *arena;
    JavaHost *current;
} Hosts;

static void *create_hosts(Arena *arena) {
    return ARENA_MAKE(arena, Hosts, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena);
}

void java_host_kill(JavaHost *host) {
    kill(-host->id, SIGKILL);
    waitid(P_PID, (id_t)host->id, &(siginfo_t){0}, WEXITED | WNOWAIT);
}

static void release_host(void *resource) {
    JavaHost *host = resource;
    if (host->id) {
        java_host_kill(host);
        waitpid(host->id, NULL, 0);
    }
    close(host->input);
    close(host->log);
}

// It runs among the added files, where a function expects to find them.
static JavaHost *start_host(const Context *context, Arena *arena, Error *error) {
    const char *folder = fs_join(arena, context->scratch_folder, RESOURCE_FOLDER_NAME);
    const char *class_path = java_class_path(context, arena, error);
    int ends[2];
    if (!class_path || !fs_make_folders(&(Context){0}, folder, error))
        return NULL;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_format_errno(error, "cannot start Java");
        return NULL;
    }
    JavaHost *host =
        ARENA_MAKE(arena, JavaHost, .input = ends[0], .log = memfd_create("java", MFD_CLOEXEC));
    arena_on_release(arena, release_host, host);
    Spawn spawn = {.words = java_host_command(context, class_path, arena),
                   .folder = folder,
                   .streams = {ends[1], host->log, host->log}};
    host->id = spawn_start(arena, &spawn);
    if (!host->id)
        error_format_errno(error, "cannot run %s", spawn.words.items[0]);
    close(ends[1]);
    return host->id ? host : NULL;
}

JavaHost *java_host(const Context *context, Error *error) {
    Hosts *hosts = context_resource(context, "java", create_hosts);
    pthread_mutex_lock(&hosts->lock);
    if (!hosts->current || !java_host_is_running(hosts->current, error))
        hosts->current = start_host(context, hosts->arena, error);
    JavaHost *host = hosts->current;
    pthread_mutex_unlock(&hosts->lock);
    return host;
}

bool java_host_announce(JavaHost *host, const char *requests, const char *replies, Error *error) {
    Buffer line = {0};
    buffer_format(&line, "%s\t%s\n", requests, replies);
    bool is_sent = send(host->input, line.data, line.length, MSG_NOSIGNAL) == (ssize_t)line.length;
    buffer_free(&line);
    return is_sent ||
           (java_host_is_running(host, error) && error_set_errno(error, "cannot reach Java"));
}

bool java_host_is_running(JavaHost *host, Error *error) {
    siginfo_t ending = {0};
    waitid(P_PID, (id_t)host->id, &ending, WEXITED | WNOHANG | WNOWAIT);
    if (!ending.si_pid)
        return true;
    Arena *arena = arena_create();
    const char *last_words = java_log_tail(arena, host->log);
    error_format(error, "Java %s %d%s%s",
                 ending.si_code == CLD_EXITED ? "exited with status" : "was killed by signal",
                 ending.si_status, *last_words ? ", after it wrote:\n" : "", last_words);
    arena_destroy(arena);
    return false;
}

uint32_t java_host_next_number(JavaHost *host) {
    return ++host->last_number;
}
