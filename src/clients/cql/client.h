// Calls to a Cassandra cluster: many in flight, each sent to a node that holds its data, and sent
// again, elsewhere if need be, when a node is lost, slow or overloaded.
#pragma once

#include "clients/cql/cluster.h"

typedef enum CqlCallState {
    CQL_CALL_IDLE,
    CQL_CALL_WAITING,
    CQL_CALL_SENT,
    CQL_CALL_ANSWERED,
} CqlCallState;

typedef struct CqlCall {
    CqlOpcode opcode;
    Buffer *request;
    size_t ring_place; // from ring_find
    bool acts_twice;   // if it runs twice, so it is not sent again when it may have run
    void *owner;

    CqlCallState state;
    Buffer *reply;   // the body of its RESULT
    bool is_refused; // for good, with this code
    CqlRefusal refusal;
    bool may_have_acted; // in an attempt that got no clear answer

    int stream;
    struct CqlLink *link;
    bool is_preparing; // a statement that the node has forgotten
    size_t preparing_count;
    Retry retry;
    int64_t not_before_ms;
} CqlCall;

// One thread uses a client at a time.
typedef struct CqlClient {
    const Context *context;
    Arena *arena;
    const CqlOptions *options;
    CqlCluster *cluster;
    Ring ring;
    int64_t patience_ms;
    size_t setback_count;         // of attempts that failed in a way that may pass
    bool has_been_served;         // rows or a write, so the replicas that it needs exist
    LIST(struct CqlLink *) links; // by the node's number
    LIST(CqlCall *) calls;        // by stream
    LIST(const CqlStatement *) statements;
    CqlCall *own_call;
} CqlClient;

// Its ring has only the contact points. The connections are kept for reuse when the arena is
// released.
CqlClient *cql_client_create(const Context *context, const CqlOptions *options, Arena *arena,
                             Error *error);
CqlCall *cql_call_create(CqlClient *client, void *owner);
// The call goes out with the next cql_advance or cql_wait.
void cql_start(CqlClient *client, CqlCall *call);
// Sends what is due, without waiting for replies.
MUST_CHECK bool cql_advance(CqlClient *client, Error *error);
// Waits for the result of a call that was started, or of any if `*call` is NULL. Fails if any call
// fails for good.
MUST_CHECK bool cql_wait(CqlClient *client, CqlCall **call, Error *error);
// The node that last took the call.
CqlNode *cql_call_node(const CqlCall *call);
// Drops all the calls that are under way.
void cql_abandon_all(CqlClient *client);
// Does that, and lets other clients have its connections until it needs them again.
void cql_client_rest(CqlClient *client);

// In queries.c: what is done one call at a time.

typedef struct CqlRows {
    size_t count;
    size_t column_count;
    BytesList values;
} CqlRows;

// A client that knows the ring.
CqlClient *cql_client_open(const Context *context, const CqlOptions *options, Arena *arena,
                           Error *error);
const CqlStatement *cql_prepare(CqlClient *client, const char *text, Error *error);
// For small results, which go in the client's arena. Each "?" takes one of `texts`, which end with
// NULL.
MUST_CHECK bool cql_query(CqlClient *client, const char *query, const char *const *texts,
                          CqlRows *rows, Error *error);
// Runs DDL, and waits a while for all nodes to have it.
MUST_CHECK bool cql_change_schema(CqlClient *client, const char *query, Error *error);
// Whether the last of these three was refused with the code.
bool cql_was_refused(const CqlClient *client, CqlRefusal code);
MUST_CHECK bool cql_fail_malformed(Error *error);

// It has a NUL after it, and NULL is empty.
static inline Bytes cql_rows_value(const CqlRows *rows, size_t row, size_t column) {
    return column < rows->column_count ? rows->values.items[row * rows->column_count + column]
                                       : bytes_of("");
}

static inline int64_t cql_rows_integer(const CqlRows *rows, size_t row, size_t column) {
    Bytes value = cql_rows_value(rows, row, column);
    return (int64_t)wire_read_big_endian(&(WireReader){.bytes = value}, min_size(value.length, 8));
}
