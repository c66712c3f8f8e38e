#include "clients/cql/client.h"

#include <poll.h>

enum {
    FIRST_PAUSE_MS = 20,
    LONGEST_PAUSE_MS = 1000,
    SHORT_PATIENCE_MS = 2000,
    AVOIDANCE_MS = 2000, // after a failure, and longer if the failure itself took time
    IDLE_MS = 1000,
    MOST_PREPARINGS = 8,
};

// A client's use of one node.
typedef struct CqlLink {
    CqlNode *node;
    CqlConnection *connection; // or NULL
    size_t awaited_count;
} CqlLink;

static void disconnect(CqlLink *link) {
    cql_disconnect(link->connection);
    link->connection = NULL;
    link->awaited_count = 0;
}

void cql_abandon_all(CqlClient *client) {
    FOR_EACH (link, client->links)
        if (*link && (*link)->awaited_count)
            disconnect(*link);
    FOR_EACH (call, client->calls)
        (*call)->state = CQL_CALL_IDLE;
}

void cql_client_rest(CqlClient *client) {
    cql_abandon_all(client);
    FOR_EACH (link, client->links) {
        if (*link && (*link)->connection) {
            cql_node_keep_idle((*link)->node, (*link)->connection);
            (*link)->connection = NULL;
        }
    }
}

static void give_back(void *client) {
    cql_client_rest(client);
}

CqlClient *cql_client_create(const Context *context, const CqlOptions *options, Arena *arena,
                             Error *error) {
    CqlClient *client =
        ARENA_MAKE(arena, CqlClient, context, arena, options,
                   cql_cluster_find(context, options, arena), .patience_ms = options->patience_ms);
    FOR_EACH (contact, options->contacts) {
        if (!address_is_allowed(context, contact, error))
            return NULL;
        LIST_PUSH(arena, client->ring.entries, {0, cql_cluster_node(client->cluster, contact)});
    }
    client->own_call = cql_call_create(client, NULL);
    arena_on_release(arena, give_back, client);
    return client;
}

CqlCall *cql_call_create(CqlClient *client, void *owner) {
    Arena *arena = client->arena;
    CqlCall *call = ARENA_MAKE(arena, CqlCall, .request = buffer_create(arena), .owner = owner,
                               .reply = buffer_create(arena), .stream = (int)client->calls.count);
    LIST_PUSH(arena, client->calls, call);
    return call;
}

void cql_start(CqlClient *client, CqlCall *call) {
    call->state = CQL_CALL_WAITING;
    call->is_refused = call->may_have_acted = false;
    call->retry = retry_start(client->context, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    call->not_before_ms = 0;
}

CqlNode *cql_call_node(const CqlCall *call) {
    return call->link->node;
}

// Each failure moves a call one place along the ring. NULL if every node is avoided.
static CqlNode *choose_node(const CqlClient *client, const CqlCall *call, int64_t now_ms) {
    size_t count = client->ring.entries.count;
    for (size_t i = 0; i < count; i++) {
        CqlNode *node =
            client->ring.entries.items[(call->ring_place + call->retry.failure_count + i) % count]
                .node;
        if (node->avoided_until_ms <= now_ms)
            return node;
    }
    return NULL;
}

static CqlLink *link_to(CqlClient *client, CqlNode *node) {
    while (client->links.count <= node->number)
        LIST_PUSH(client->arena, client->links, NULL);
    CqlLink **link = &client->links.items[node->number];
    if (!*link)
        *link = ARENA_MAKE(client->arena, CqlLink, .node = node);
    return *link;
}

static bool open_link(CqlClient *client, CqlLink *link, bool *is_final, Error *error) {
    int64_t start_ms = monotonic_ms();
    if (!link->connection)
        link->connection = cql_node_take_idle(link->node);
    if (!link->connection)
        link->connection =
            cql_connect(client->context, client->options, &link->node->address, is_final, error);
    int64_t now_ms = monotonic_ms();
    link->node->avoided_until_ms =
        link->connection ? 0 : now_ms + AVOIDANCE_MS + 10 * (now_ms - start_ms);
    return link->connection != NULL;
}

// Tries the nodes that are not avoided, or else the one that was avoided first.
static CqlLink *find_link(CqlClient *client, const CqlCall *call, int64_t now_ms, bool *is_final,
                          Error *error) {
    CqlNode *node = choose_node(client, call, now_ms);
    if (!node) {
        node = client->ring.entries.items[0].node;
        FOR_EACH (entry, client->ring.entries)
            node = entry->node->avoided_until_ms < node->avoided_until_ms ? entry->node : node;
    }
    for (; node; node = choose_node(client, call, now_ms)) {
        CqlLink *link = link_to(client, node);
        if (link->connection || open_link(client, link, is_final, error))
            return link;
    }
    return NULL;
}

// `error` has why the attempt failed.
static bool try_later(CqlClient *client, CqlCall *call, int64_t patience_ms, Error *error) {
    client->setback_count++;
    call->state = CQL_CALL_WAITING;
    if (!(call->acts_twice && call->may_have_acted) && patience_ms &&
        retry_schedule(&call->retry, patience_ms, &call->not_before_ms, error))
        return true;
    call->state = CQL_CALL_IDLE;
    return false;
}

// The same for a connection that failed.
static bool lose_link(CqlClient *client, CqlLink *link, Error *error) {
    disconnect(link);
    link->node->avoided_until_ms = monotonic_ms() + AVOIDANCE_MS;
    FOR_EACH (entry, client->calls) {
        CqlCall *call = *entry;
        if (call->state != CQL_CALL_SENT || call->link != link)
            continue;
        call->may_have_acted = true;
        if (!try_later(client, call, client->patience_ms, error))
            return false;
    }
    return true;
}

static bool queue(CqlClient *client, CqlCall *call, CqlOpcode opcode, const Buffer *body,
                  Error *error) {
    CqlLink *link = call->link;
    call->state = CQL_CALL_SENT;
    call->is_preparing = body != call->request;
    if (!link->awaited_count++)
        link->connection->heard_ms = monotonic_ms();
    return cql_queue_frame(link->connection, (CqlFrame){call->stream, opcode, buffer_bytes(body)},
                           error) ||
           lose_link(client, link, error);
}

// Also gives the time at which another call may be due.
static bool queue_due(CqlClient *client, int64_t *next_ms, Error *error) {
    int64_t now_ms = monotonic_ms();
    bool is_reachable = true;
    bool is_final = false;
    *next_ms = now_ms + IDLE_MS;
    FOR_EACH (entry, client->calls) {
        CqlCall *call = *entry;
        if (call->state == CQL_CALL_WAITING && call->not_before_ms <= now_ms) {
            call->link = is_reachable ? find_link(client, call, now_ms, &is_final, error) : NULL;
            call->preparing_count = 0;
            is_reachable = call->link != NULL;
            if (!(is_reachable
                      ? queue(client, call, call->opcode, call->request, error)
                      : try_later(client, call, is_final ? 0 : client->patience_ms, error)))
                return false;
        }
        if (call->state == CQL_CALL_WAITING && call->not_before_ms < *next_ms)
            *next_ms = call->not_before_ms;
    }
    return true;
}

static bool send_due(CqlClient *client, int64_t *next_ms, Error *error) {
    if (!queue_due(client, next_ms, error))
        return false;
    FOR_EACH (link, client->links) {
        if (!*link || !(*link)->connection || cql_send_queued((*link)->connection, error))
            continue;
        *next_ms = 0;
        if (!lose_link(client, *link, error))
            return false;
    }
    return true;
}

bool cql_advance(CqlClient *client, Error *error) {
    return send_due(client, &(int64_t){0}, error);
}

// Whether the ring has as many nodes as an UNAVAILABLE says that it needs.
static bool could_be_available(const CqlClient *client, WireReader details) {
    wire_read_bytes(&details, 2);
    size_t required = wire_read_big_endian(&details, 4);
    Arena *arena = arena_create();
    Map nodes = {0};
    FOR_EACH (entry, client->ring.entries)
        map_put(arena, &nodes, (Bytes){(const char *)&entry->node->number, sizeof(size_t)}, entry);
    arena_destroy(arena);
    return required <= nodes.count;
}

// Some failures are as likely to last as to pass: too many tombstones, or replicas that never were.
static int64_t patience_for(const CqlClient *client, CqlRefusal code, WireReader details) {
    int64_t short_ms =
        client->patience_ms < SHORT_PATIENCE_MS ? client->patience_ms : SHORT_PATIENCE_MS;
    switch (code) {
    case CQL_OVERLOADED:
    case CQL_BOOTSTRAPPING:
    case CQL_WRITE_TIMEOUT:
    case CQL_READ_TIMEOUT:
        return client->patience_ms;
    case CQL_UNAVAILABLE:
        return client->has_been_served || could_be_available(client, details) ? client->patience_ms
                                                                              : short_ms;
    case CQL_WRITE_FAILURE:
    case CQL_SERVER_ERROR:
        return client->has_been_served ? client->patience_ms : short_ms;
    case CQL_READ_FAILURE:
    case CQL_UNPREPARED:
        return short_ms;
    default:
        return 0;
    }
}

static const CqlStatement *statement_with_id(const CqlClient *client, Bytes id) {
    FOR_EACH (statement, client->statements)
        if (bytes_equal((*statement)->id, id))
            return *statement;
    return NULL;
}

static bool take_refusal(CqlClient *client, CqlCall *call, Bytes body, Error *error) {
    WireReader wire = {.bytes = body};
    CqlRefusal code = cql_read_refusal(&wire, error);
    const CqlStatement *forgotten =
        code == CQL_UNPREPARED ? statement_with_id(client, cql_read_string(&wire)) : NULL;
    if (forgotten && call->preparing_count++ < MOST_PREPARINGS) {
        call->reply->length = 0;
        cql_write_value(call->reply, bytes_of(forgotten->text));
        return queue(client, call, CQL_PREPARE, call->reply, error);
    }
    call->may_have_acted |=
        code == CQL_WRITE_TIMEOUT || code == CQL_WRITE_FAILURE || code == CQL_SERVER_ERROR;
    call->refusal = code;
    call->is_refused = !try_later(client, call, patience_for(client, code, wire), error);
    return !call->is_refused;
}

static bool take_reply(CqlClient *client, CqlLink *link, CqlFrame frame, Error *error) {
    CqlCall *call =
        (size_t)frame.stream < client->calls.count ? client->calls.items[frame.stream] : NULL;
    if (!call || call->state != CQL_CALL_SENT || call->link != link ||
        (frame.opcode != CQL_RESULT && frame.opcode != CQL_ERROR))
        return cql_fail_malformed(error);
    link->awaited_count--;
    if (frame.opcode == CQL_ERROR)
        return take_refusal(client, call, frame.body, error);
    if (call->is_preparing)
        return queue(client, call, call->opcode, call->request, error);
    call->state = CQL_CALL_ANSWERED;
    call->reply->length = 0;
    buffer_append(call->reply, frame.body);
    client->has_been_served |= call != client->own_call;
    return true;
}

static bool take_replies(CqlClient *client, CqlLink *link, Error *error) {
    if (!cql_receive_available(link->connection, error))
        return lose_link(client, link, error);
    while (link->connection) {
        CqlFrame frame;
        if (!cql_take_frame(link->connection, &frame, error))
            return false;
        if (!frame.body.data)
            break;
        if (!take_reply(client, link, frame, error))
            return false;
    }
    return true;
}

static bool check_silence(CqlClient *client, CqlLink *link, Error *error) {
    if (monotonic_ms() - link->connection->heard_ms < client->options->timeout_ms)
        return true;
    error_format(error, "%s:%d did not answer in time", ADDRESS_FORMAT(link->node->address));
    return lose_link(client, link, error);
}

static bool listen_until(CqlClient *client, Deadline deadline, Error *error) {
    size_t count = client->links.count;
    struct pollfd watched[count + 1];
    for (size_t i = 0; i < count; i++) {
        const CqlLink *link = client->links.items[i];
        watched[i] = (struct pollfd){.fd = -1};
        if (link && link->awaited_count)
            watched[i] = (struct pollfd){
                .fd = link->connection->socket.descriptor,
                .events = link->connection->outgoing->length ? POLLIN | POLLOUT : POLLIN};
    }
    if (poll(watched, count, deadline_slice_ms(deadline)) < 0)
        return true;
    for (size_t i = 0; i < count; i++)
        if (watched[i].fd >= 0 && !(watched[i].revents ? take_replies : check_silence)(
                                      client, client->links.items[i], error))
            return false;
    return true;
}

static CqlCall *find_call(const CqlClient *client, CqlCall *wanted) {
    if (wanted)
        return wanted->state == CQL_CALL_ANSWERED ? wanted : NULL;
    FOR_EACH (call, client->calls)
        if ((*call)->state == CQL_CALL_ANSWERED)
            return *call;
    return NULL;
}

bool cql_wait(CqlClient *client, CqlCall **call, Error *error) {
    CqlCall *wanted = *call;
    while (!(*call = find_call(client, wanted))) {
        Deadline deadline = {.context = client->context};
        if (!context_continues(client->context, error) ||
            !send_due(client, &deadline.at_ms, error) || !listen_until(client, deadline, error))
            return false;
    }
    (*call)->state = CQL_CALL_IDLE;
    return true;
}
