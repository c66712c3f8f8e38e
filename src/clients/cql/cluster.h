// What a connection remembers of a cluster between statements: its nodes, which of them are down,
// their idle connections, and the ring. Any thread may use it.
#pragma once

#include "clients/cql/connection.h"
#include "clients/cql/token.h"

typedef struct CqlCluster CqlCluster;

typedef struct CqlNode {
    CqlCluster *cluster;
    size_t number; // in the order that nodes were found, from 0
    Address address;
    _Atomic int64_t avoided_until_ms;
    LIST(CqlConnection *) idle;
} CqlNode;

typedef struct RingEntry {
    Token token; // the last of the range that ends here
    CqlNode *node;
} RingEntry;

// The nodes of the local data centre, which is that of the first node to answer.
typedef struct Ring {
    Partitioner partitioner;
    LIST(RingEntry) entries; // in order, and never empty
} Ring;

CqlCluster *cql_cluster_find(const Context *context, const CqlOptions *options, Arena *arena);
CqlNode *cql_cluster_node(CqlCluster *cluster, const Address *address);
// False if none was kept, or it is older than that.
bool cql_cluster_recall_ring(CqlCluster *cluster, int64_t oldest_ms, Ring *ring, Arena *arena);
void cql_cluster_keep_ring(CqlCluster *cluster, const Ring *ring);

// NULL if the node has no idle connection that is still open.
CqlConnection *cql_node_take_idle(CqlNode *node);
void cql_node_keep_idle(CqlNode *node, CqlConnection *connection);

// The entry whose node holds the token. Those after it have the other replicas, as a rule.
size_t ring_find(const Ring *ring, Token token);
