// Listens, gives each connection a thread, and stops in good order.
#include "server/server.h"

#include "server/password.h"
#include "server/protocol.h"
#include "server/sessions.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    TICK_MS = 100,
    // While it drains, a client has this long between one call and the next.
    DRAINING_IDLE_MS = 500,
    // Connections past the limit, which are kept only to be told so.
    MOST_REFUSED = 32,
    THREAD_STACK_BYTES = 512 << 10,
    KEPT_REPLY_BYTES = 1 << 20,
    // A client whose machine has gone is noticed after about a minute.
    KEEPALIVE_SECONDS = 15,
    KEEPALIVE_PROBES = 3,
};

typedef struct Server {
    Door door;
    Sessions sessions;
    int listener;
    int signals;
    atomic_int_fast64_t connection_count;
    atomic_bool has_stopped;
} Server;

typedef struct Client {
    Server *server;
    Link link;
} Client;

static void refuse_length(const Link *link, Bytes start, Buffer *reply) {
    WireReader reader = {.bytes = start};
    Request request = {.message = thrift_read_message(&reader, THRIFT_BINARY)};
    char cause[128];
    snprintf(cause, sizeof cause,
             "the message is longer than the server's limit of %" PRId64 " bytes",
             link->door->options->most_message_bytes);
    reply_failure(&(ThriftWriter){.buffer = reply}, &request, cause);
}

static bool answer_one(Client *client, Buffer *reply) {
    Link *link = &client->link;
    Bytes message;
    bool is_too_long;
    if (reply->capacity > KEPT_REPLY_BYTES)
        buffer_free(reply);
    reply->length = 0;
    if (!link_receive(link, &message, &is_too_long))
        return false;
    if (is_too_long)
        refuse_length(link, message, reply);
    return (is_too_long || sessions_answer(&client->server->sessions, link, message, reply)) &&
           link_send(link, buffer_bytes(reply));
}

static void drop_client(Client *client) {
    Server *server = client->server;
    socket_close(&client->link.socket);
    arena_destroy(client->link.arena);
    server->connection_count--;
}

static void *serve_client(void *argument) {
    Client *client = argument;
    Link *link = &client->link;
    Buffer *reply = buffer_create(link->arena);
    for (bool goes_on = link_greet(link); goes_on;)
        goes_on = answer_one(client, reply);
    if (*link->error.message && !client->server->has_stopped)
        fprintf(stderr, "Closed the connection from %s: %s\n", link->socket.address.host,
                link->error.message);
    sessions_end_owned(&client->server->sessions, link);
    drop_client(client);
    return NULL;
}

static bool start_thread(Client *client) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    bool is_started = pthread_create(&(pthread_t){0}, &attributes, serve_client, client) == 0;
    pthread_attr_destroy(&attributes);
    return is_started;
}

static void accept_client(Server *server) {
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    int descriptor =
        accept4(server->listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0)
        return;
    Arena *arena = arena_create();
    Client *client = ARENA_MAKE(arena, Client, server,
                                {.door = &server->door,
                                 .arena = arena,
                                 .socket = {.is_open = true, .descriptor = descriptor}});
    Address *address = &client->link.socket.address;
    getnameinfo((struct sockaddr *)&peer, size, address->host, sizeof address->host, NULL, 0,
                NI_NUMERICHOST);
    int64_t most = server->door.options->most_connections;
    int64_t count = ++server->connection_count;
    if (count > most)
        client->link.refusal =
            arena_format(arena, "the server has its limit of %" PRId64 " connections", most);
    if (count > most + MOST_REFUSED || !start_thread(client))
        drop_client(client);
}

static bool is_loopback(const struct sockaddr *address) {
    return address->sa_family == AF_INET
               ? ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
                     IN_LOOPBACKNET
               : IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

// Accepted connections inherit the options.
static bool listen_at(Server *server, const struct addrinfo *found, Error *error) {
    const ServerOptions *options = server->door.options;
    if (!server->door.identity && !is_loopback(found->ai_addr)) {
        error_format(error, "%s is not a loopback address, so passwords and rows need TLS",
                     options->host);
        return error_hint(error, "give --tls-certificate and --tls-key.");
    }
    int listener = server->listener =
        socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return error_set_errno(error, "cannot make a socket");
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(listener, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(listener, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
    setsockopt(listener, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_SECONDS}, sizeof(int));
    setsockopt(listener, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_PROBES}, sizeof(int));
    return (bind(listener, found->ai_addr, found->ai_addrlen) == 0 &&
            listen(listener, SOMAXCONN) == 0) ||
           error_set_errno(error, "cannot listen on %s:%" PRId64, options->host, options->port);
}

static bool start_listening(Server *server, Arena *arena, Error *error) {
    const ServerOptions *options = server->door.options;
    struct addrinfo *found;
    int failure = getaddrinfo(options->host, arena_format(arena, "%" PRId64, options->port),
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return error_set(error, "cannot find the host %s: %s", options->host,
                         gai_strerror(failure));
    bool is_listening = listen_at(server, found, error);
    char port[NI_MAXSERV];
    if (is_listening) {
        getsockname(server->listener, found->ai_addr, &found->ai_addrlen);
        getnameinfo(found->ai_addr, found->ai_addrlen, NULL, 0, port, sizeof port, NI_NUMERICSERV);
        fprintf(stderr, "Listening on %s:%s\n", options->host, port);
    }
    freeaddrinfo(found);
    return is_listening;
}

// False once there is a signal.
static bool tick(Server *server) {
    struct pollfd watched[] = {{server->signals, POLLIN, 0}, {server->listener, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), TICK_MS);
    if (watched[1].revents)
        accept_client(server);
    return !watched[0].revents || read(server->signals, &(struct signalfd_siginfo){0},
                                       sizeof(struct signalfd_siginfo)) < 0;
}

// It goes on listening, since an HTTP client may need a new connection to fetch its rows.
static void drain(Server *server) {
    fprintf(stderr, "Stopping when the running statements have ended\n");
    server->sessions.is_draining = true;
    int64_t end_ms = monotonic_ms() + server->door.options->drain_seconds * 1000;
    while (sessions_end_idle(&server->sessions, DRAINING_IDLE_MS, true) &&
           monotonic_ms() < end_ms && tick(server))
        continue;
    close(server->listener);
    sessions_end_all(&server->sessions);
    server->has_stopped = true;
    while (server->connection_count)
        usleep(1000);
}

static int watch_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool start(Server *server, const char *warehouse, Arena *arena, Error *error) {
    const ServerOptions *options = server->door.options;
    if (options->certificate_file)
        server->door.identity =
            tls_identity(options->certificate_file, options->key_file, arena, error);
    if (options->certificate_file && !server->door.identity)
        return false;
    server->door.password = server_password(warehouse, arena, error);
    return server->door.password && start_listening(server, arena, error);
}

int server_run(const ServerOptions *options, const char *warehouse) {
    Arena *arena = arena_create();
    Error error = {0};
    Server server = {.signals = watch_signals()};
    server.door =
        (Door){.options = options, .context = &(Context){.cancelled = &server.has_stopped}};
    server.sessions = (Sessions){.door = &server.door, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool is_started = start(&server, warehouse, arena, &error);
    while (is_started && tick(&server))
        sessions_end_idle(&server.sessions, options->idle_seconds * 1000, false);
    if (is_started)
        drain(&server);
    else
        fprintf(stderr, "FAILED: %s\n%s%s%s", error.message, *error.hint ? "Hint: " : "",
                error.hint, *error.hint ? "\n" : "");
    arena_destroy(arena);
    return is_started ? EXIT_SUCCESS : EXIT_FAILURE;
}
