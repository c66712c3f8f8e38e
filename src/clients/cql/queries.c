// Calls that are made one at a time: preparing, small queries, DDL, and finding the ring.
#include "clients/cql/client.h"

#include <arpa/inet.h>
#include <stdlib.h>

enum {
    PAGE_ROWS = 5000,
    RING_LIFE_MS = 60000,
    AGREEMENT_MS = 10000,
    AGREEMENT_PAUSE_MS = 50,
};

bool cql_fail_malformed(Error *error) {
    return error_set(error, "a reply from Cassandra is malformed");
}

static CqlCall *begin_own_call(CqlClient *client, CqlOpcode opcode, const char *text) {
    CqlCall *call = client->own_call;
    call->opcode = opcode;
    call->request->length = 0;
    cql_write_value(call->request, bytes_of(text));
    return call;
}

static bool perform(CqlClient *client, CqlCall *call, Error *error) {
    cql_start(client, call);
    return cql_wait(client, &call, error);
}

bool cql_was_refused(const CqlClient *client, CqlRefusal code) {
    return client->own_call->is_refused && client->own_call->refusal == code;
}

const CqlStatement *cql_prepare(CqlClient *client, const char *text, Error *error) {
    CqlCall *call = begin_own_call(client, CQL_PREPARE, text);
    CqlStatement *statement = ARENA_MAKE(client->arena, CqlStatement,
                                         .text = arena_copy_text(client->arena, bytes_of(text)));
    if (!perform(client, call, error) ||
        (!cql_read_prepared(buffer_bytes(call->reply), statement, client->arena) &&
         !cql_fail_malformed(error)))
        return NULL;
    LIST_PUSH(client->arena, client->statements, statement);
    return statement;
}

static bool add_page(CqlClient *client, CqlRows *rows, Bytes *paging_state) {
    CqlPage page;
    if (!cql_read_page(buffer_bytes(client->own_call->reply), &page) ||
        (rows->count && page.column_count != rows->column_count))
        return false;
    rows->count += page.row_count;
    rows->column_count = page.column_count;
    for (size_t i = 0; i < page.row_count * page.column_count; i++)
        LIST_PUSH(client->arena, rows->values,
                  arena_copy_bytes(client->arena, cql_read_value(&page.values)));
    *paging_state = page.paging_state;
    return !page.values.failed;
}

bool cql_query(CqlClient *client, const char *query, const char *const *texts, CqlRows *rows,
               Error *error) {
    Buffer *values = buffer_create(client->arena);
    CqlParameters parameters = {.consistency = CQL_CONSISTENCY_ONE, .page_rows = PAGE_ROWS};
    for (; texts && texts[parameters.value_count]; parameters.value_count++)
        cql_write_value(values, bytes_of(texts[parameters.value_count]));
    parameters.values = buffer_bytes(values);
    *rows = (CqlRows){0};
    do {
        CqlCall *call = begin_own_call(client, CQL_QUERY, query);
        cql_write_parameters(call->request, &parameters);
        if (!perform(client, call, error))
            return false;
        if (!add_page(client, rows, &parameters.paging_state))
            return cql_fail_malformed(error);
    } while (parameters.paging_state.length);
    return true;
}

static bool schemas_agree(CqlClient *client, bool *agree, Error *error) {
    CqlRows own;
    CqlRows peers;
    if (!cql_query(client, "SELECT schema_version FROM system.local", NULL, &own, error) ||
        !cql_query(client, "SELECT schema_version FROM system.peers", NULL, &peers, error))
        return false;
    *agree = true;
    FOR_EACH (version, peers.values)
        *agree &=
            !own.count || !version->length || bytes_equal(*version, cql_rows_value(&own, 0, 0));
    return true;
}

// A node that is down never agrees, and catches up when it is back.
bool cql_change_schema(CqlClient *client, const char *query, Error *error) {
    bool agree = false;
    if (!cql_query(client, query, NULL, &(CqlRows){0}, error))
        return false;
    Deadline deadline = deadline_after(client->context, AGREEMENT_MS);
    while (schemas_agree(client, &agree, error)) {
        if (agree || !deadline_slice_ms(deadline))
            return true;
        if (!deadline_sleep(deadline_after(client->context, AGREEMENT_PAUSE_MS), error))
            return false;
    }
    return false;
}

static void add_tokens(CqlClient *client, Ring *ring, CqlNode *node, Bytes tokens) {
    BytesList texts = cql_elements(tokens, client->arena);
    FOR_EACH (text, texts)
        LIST_PUSH(client->arena, ring->entries,
                  {token_parse(ring->partitioner, arena_copy_text(client->arena, *text)), node});
}

// A node that listens on every address gives zeros for its own, and is then reached as its peers
// do.
static bool read_peer_address(const CqlRows *peers, size_t row, Address *address) {
    static const char zeros[16];
    Bytes raw = cql_rows_value(peers, row, 2);
    if (raw.length <= sizeof zeros && bytes_equal(raw, (Bytes){zeros, raw.length}))
        raw = cql_rows_value(peers, row, 3);
    if (cql_rows_integer(peers, row, 4))
        address->port = (uint16_t)cql_rows_integer(peers, row, 4);
    return (raw.length == 4 || raw.length == 16) &&
           inet_ntop(raw.length == 4 ? AF_INET : AF_INET6, raw.data, address->host,
                     sizeof address->host);
}

static bool add_peers(CqlClient *client, Ring *ring, Bytes data_centre, uint16_t port,
                      Error *error) {
    CqlRows peers;
    if (!cql_query(
            client,
            "SELECT data_center, tokens, native_address, peer, native_port FROM system.peers_v2",
            NULL, &peers, error) &&
        !(cql_was_refused(client, CQL_INVALID) &&
          cql_query(client, "SELECT data_center, tokens, rpc_address, peer FROM system.peers", NULL,
                    &peers, error)))
        return false;
    for (size_t row = 0; row < peers.count; row++) {
        Address address = {.port = port};
        if (bytes_equal(cql_rows_value(&peers, row, 0), data_centre) &&
            read_peer_address(&peers, row, &address) &&
            address_is_allowed(client->context, &address, error))
            add_tokens(client, ring, cql_cluster_node(client->cluster, &address),
                       cql_rows_value(&peers, row, 1));
    }
    return true;
}

static int compare_entries(const void *left, const void *right) {
    Token first = ((const RingEntry *)left)->token;
    Token second = ((const RingEntry *)right)->token;
    return (first > second) - (first < second);
}

// The node that answers keeps the address that it was reached by, which may be a forwarded one.
static bool find_ring(CqlClient *client, Error *error) {
    CqlRows own;
    if (!cql_query(client, "SELECT data_center, tokens, partitioner FROM system.local", NULL, &own,
                   error))
        return false;
    if (!own.count)
        return cql_fail_malformed(error);
    CqlNode *node = cql_call_node(client->own_call);
    Ring ring = {.partitioner = partitioner_named(cql_rows_value(&own, 0, 2).data)};
    client->ring.entries.items[0].node = node;
    client->ring.entries.count = 1;
    add_tokens(client, &ring, node, cql_rows_value(&own, 0, 1));
    if (!add_peers(client, &ring, cql_rows_value(&own, 0, 0), node->address.port, error))
        return false;
    if (!ring.entries.count)
        LIST_PUSH(client->arena, ring.entries, {0, node});
    qsort(ring.entries.items, ring.entries.count, sizeof(RingEntry), compare_entries);
    cql_cluster_keep_ring(client->cluster, &ring);
    client->ring = ring;
    return true;
}

// A cluster that cannot be reached at all is more likely misnamed than restarting.
CqlClient *cql_client_open(const Context *context, const CqlOptions *options, Arena *arena,
                           Error *error) {
    CqlClient *client = cql_client_create(context, options, arena, error);
    if (!client)
        return NULL;
    if (!cql_cluster_recall_ring(client->cluster, RING_LIFE_MS, &client->ring, arena)) {
        client->patience_ms = 0;
        // A ring that is only old still serves, until the contact points answer again.
        if (!find_ring(client, error) &&
            !cql_cluster_recall_ring(client->cluster, INT64_MAX, &client->ring, arena))
            return NULL;
        client->patience_ms = options->patience_ms;
    }
    // Its own calls go to the node that the user named, which is known to be within reach.
    FOR_EACH (entry, client->ring.entries)
        if (address_equal(&entry->node->address, options->contacts.items))
            client->own_call->ring_place = (size_t)(entry - client->ring.entries.items);
    return client;
}
