#include "server/sessions.h"

#include "base/memory.h"
#include "base/spawn.h"
#include "server/protocol.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct SessionProcess {
    struct SessionProcess *next;
    size_t user_count;
    bool has_ended; // so it is not in the list, and its last user frees it
    const Link *owner;
    char secret[HANDLE_PART_BYTES];
    pid_t id;
    atomic_int_fast64_t last_call_ms;
    pthread_mutex_t turn; // guards the socket
    Socket socket;
} SessionProcess;

static void release(Sessions *sessions, SessionProcess *session) {
    pthread_mutex_lock(&sessions->lock);
    bool is_last = !--session->user_count && session->has_ended;
    pthread_mutex_unlock(&sessions->lock);
    if (!is_last)
        return;
    socket_close(&session->socket);
    waitpid(session->id, NULL, 0);
    free(session);
}

// The signal cancels its statement, and it then removes its temporary files.
static void end_session(Sessions *sessions, SessionProcess *session) {
    pthread_mutex_lock(&sessions->lock);
    SessionProcess **place = &sessions->first;
    while (*place && *place != session)
        place = &(*place)->next;
    if (*place) {
        *place = session->next;
        sessions->count--;
    }
    session->has_ended = true;
    pthread_mutex_unlock(&sessions->lock);
    kill(session->id, SIGTERM);
}

typedef bool Choice(const SessionProcess *session, const void *wanted);

// The first that fits, for the caller to release.
static SessionProcess *acquire(Sessions *sessions, Choice *fits, const void *wanted) {
    pthread_mutex_lock(&sessions->lock);
    SessionProcess *session = sessions->first;
    while (session && !fits(session, wanted))
        session = session->next;
    if (session)
        session->user_count++;
    pthread_mutex_unlock(&sessions->lock);
    return session;
}

static bool has_secret(const SessionProcess *session, const void *secret) {
    return bytes_equal((Bytes){session->secret, sizeof session->secret}, *(const Bytes *)secret);
}

static pid_t start_process(const ServerOptions *options, int socket, Arena *arena) {
    Spawn spawn = {.streams = {socket, STDERR_FILENO, STDERR_FILENO}};
    LIST_PUSH(arena, spawn.words, "/proc/self/exe");
    LIST_PUSH(arena, spawn.words, SESSION_COMMAND);
    for (char **argument = options->arguments + 2; *argument; argument++)
        LIST_PUSH(arena, spawn.words, *argument);
    return spawn_start(arena, &spawn);
}

static SessionProcess *open_session(Sessions *sessions, const Link *link, Arena *arena,
                                    Error *error) {
    const ServerOptions *options = sessions->door->options;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_format_errno(error, "cannot start a session");
        return NULL;
    }
    SessionProcess *session = memory_allocate(sizeof *session);
    *session = (SessionProcess){.user_count = 1,
                                .owner = link->is_http ? NULL : link,
                                .id = start_process(options, ends[1], arena),
                                .last_call_ms = monotonic_ms(),
                                .turn = PTHREAD_MUTEX_INITIALIZER,
                                .socket = {.is_open = true, .descriptor = ends[0]}};
    close(ends[1]);
    if (!session->id) {
        error_format_errno(error, "cannot start a session");
        socket_close(&session->socket);
        free(session);
        return NULL;
    }
    getentropy(session->secret, sizeof session->secret);
    pthread_mutex_lock(&sessions->lock);
    session->next = sessions->first;
    sessions->first = session;
    sessions->count++;
    pthread_mutex_unlock(&sessions->lock);
    // Its first message. Should it fail, so will the next.
    send(ends[0], session->secret, sizeof session->secret, MSG_NOSIGNAL);
    return session;
}

// False if the client goes away first.
static bool await_reply(const SessionProcess *session, const Link *link) {
    struct pollfd watched[] = {{session->socket.descriptor, POLLIN, 0},
                               {link ? link->socket.descriptor : -1, POLLRDHUP, 0}};
    while (poll(watched, COUNT_OF(watched), -1) < 0)
        continue;
    return watched[0].revents || !watched[1].revents;
}

// Each message is its length and its bytes. The socket blocks, since the session always reads.
static bool exchange(SessionProcess *session, const Link *link, Bytes message, Buffer *reply) {
    static const atomic_bool never = false;
    Deadline deadline = {&(Context){.cancelled = &never}, INT64_MAX};
    Error ignored;
    size_t length;
    pthread_mutex_lock(&session->turn);
    bool is_answered =
        socket_send(&session->socket, (Bytes){(const char *)&message.length, sizeof length},
                    deadline, &ignored) &&
        socket_send(&session->socket, message, deadline, &ignored) && await_reply(session, link) &&
        socket_receive(&session->socket, &length, sizeof length, deadline, &ignored) &&
        socket_receive(&session->socket, buffer_reserve(reply, length), length, deadline, &ignored);
    // A reply that comes after all must not be taken for that of another call.
    if (!is_answered)
        shutdown(session->socket.descriptor, SHUT_RDWR);
    pthread_mutex_unlock(&session->turn);
    reply->length = is_answered ? length : 0;
    return is_answered;
}

static const char *cause_of_death(const SessionProcess *session) {
    siginfo_t ending = {0};
    waitid(P_PID, (id_t)session->id, &ending, WEXITED | WNOWAIT);
    return ending.si_code == CLD_EXITED && ending.si_status == EXIT_FAILURE
               ? "the session has ended: it needed more memory than the server allows one"
               : "the session has ended: its process was stopped";
}

static SessionProcess *session_for(Sessions *sessions, const Link *link, const Request *request,
                                   Arena *arena, Error *error) {
    const ServerOptions *options = sessions->door->options;
    bool opens = request_is(request, "OpenSession");
    Bytes secret = handle_in(request->fields, 1).secret;
    SessionProcess *session = NULL;
    if (sessions->is_draining && (opens || request_is(request, "ExecuteStatement")))
        error_format(error, "the server is stopping, and starts nothing new");
    else if (opens && sessions->count >= (size_t)options->most_connections)
        error_format(error, "the server has its limit of %" PRId64 " sessions",
                     options->most_connections);
    else if (opens)
        session = open_session(sessions, link, arena, error);
    else
        session = acquire(sessions, has_secret, &secret);
    if (!session && !*error->message)
        error_format(error,
                     "the session has ended: it was closed, or idle for more than %" PRId64
                     " seconds",
                     options->idle_seconds);
    return session;
}

static bool has_opened(const Buffer *reply, Arena *arena) {
    Request answer;
    return request_read(buffer_bytes(reply), arena, &answer) &&
           handle_in(answer.fields, 3).secret.length;
}

static void pass_on(Sessions *sessions, Link *link, const Request *request, Bytes message,
                    Buffer *reply, Arena *arena) {
    ThriftWriter writer = {.buffer = reply};
    Error error = {0};
    SessionProcess *session = session_for(sessions, link, request, arena, &error);
    if (!session) {
        reply_failure(&writer, request, error.message);
        return;
    }
    bool is_answered = exchange(session, link, message, reply);
    session->last_call_ms = monotonic_ms();
    if (!is_answered || request_is(request, "CloseSession") ||
        (request_is(request, "OpenSession") && !has_opened(reply, arena)))
        end_session(sessions, session);
    if (!is_answered)
        reply_failure(&writer, request, cause_of_death(session));
    release(sessions, session);
}

bool sessions_answer(Sessions *sessions, Link *link, Bytes message, Buffer *reply) {
    Arena *arena = arena_create();
    Request request;
    bool is_read = request_read(message, arena, &request) && request.message.kind == THRIFT_CALL &&
                   !request_is(&request, IS_BUSY_CALL);
    if (is_read)
        pass_on(sessions, link, &request, message, reply, arena);
    arena_destroy(arena);
    return is_read || error_set(&link->error, "a message is not a call of HiveServer2's");
}

static bool is_owned(const SessionProcess *session, const void *link) {
    return !link || session->owner == link;
}

void sessions_end_owned(Sessions *sessions, const Link *link) {
    for (SessionProcess *session; (session = acquire(sessions, is_owned, link));) {
        end_session(sessions, session);
        release(sessions, session);
    }
}

void sessions_end_all(Sessions *sessions) {
    sessions_end_owned(sessions, NULL);
}

static bool is_unused_since(const SessionProcess *session, const void *time_ms) {
    return !session->user_count && session->last_call_ms < *(const int64_t *)time_ms;
}

static bool is_busy(SessionProcess *session, bool awaits_readers) {
    Buffer question = {0};
    Buffer answer = {0};
    ThriftWriter writer = {.buffer = &question};
    thrift_write_message(&writer,
                         (ThriftMessage){bytes_of(IS_BUSY_CALL), THRIFT_CALL, awaits_readers});
    thrift_begin_struct(&writer, THRIFT_ELEMENT);
    thrift_end_struct(&writer);
    bool is_at_work = exchange(session, NULL, buffer_bytes(&question), &answer) && answer.data[0];
    buffer_free(&question);
    buffer_free(&answer);
    return is_at_work;
}

size_t sessions_end_idle(Sessions *sessions, int64_t idle_ms, bool awaits_readers) {
    int64_t since_ms = monotonic_ms() - idle_ms;
    for (SessionProcess *session; (session = acquire(sessions, is_unused_since, &since_ms));) {
        if (is_busy(session, awaits_readers))
            session->last_call_ms = monotonic_ms();
        else
            end_session(sessions, session);
        release(sessions, session);
    }
    return sessions->count;
}
