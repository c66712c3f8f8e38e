#include "clients/cql/cluster.h"

#include "base/resources.h"

#include <pthread.h>

struct CqlCluster {
    pthread_mutex_t lock; // guards the rest, and the nodes' idle connections
    Arena *arena;
    LIST(CqlNode *) nodes;
    Arena *ring_arena;
    Ring ring;
    int64_t ring_found_ms;
};

static void close_idle(void *resource) {
    const CqlCluster *cluster = resource;
    FOR_EACH (node, cluster->nodes)
        FOR_EACH (connection, (*node)->idle)
            cql_disconnect(*connection);
}

static void *create_cluster(Arena *arena) {
    CqlCluster *cluster = ARENA_MAKE(arena, CqlCluster, .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .arena = arena, .ring_arena = arena_create_child(arena));
    arena_on_release(arena, close_idle, cluster);
    return cluster;
}

// Connections are shared only by tables that would open them in the same way.
CqlCluster *cql_cluster_find(const Context *context, const CqlOptions *options, Arena *arena) {
    const TlsOptions *tls = &options->tls;
    const char *texts[] = {options->user,         options->password, tls->authorities_file,
                           tls->certificate_file, tls->key_file,     tls->server_name};
    Buffer *name = buffer_create(arena);
    buffer_format(name, "cassandra %d %d", options->uses_tls, options->compression);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_format(name, " %zu:%s", texts[i] ? strlen(texts[i]) : 0, texts[i] ? texts[i] : "");
    FOR_EACH (contact, options->contacts)
        buffer_format(name, " %s:%d", ADDRESS_FORMAT(*contact));
    return context_resource(context, buffer_text(name), create_cluster);
}

CqlNode *cql_cluster_node(CqlCluster *cluster, const Address *address) {
    pthread_mutex_lock(&cluster->lock);
    size_t number = 0;
    while (number < cluster->nodes.count &&
           !address_equal(&cluster->nodes.items[number]->address, address))
        number++;
    if (number == cluster->nodes.count)
        LIST_PUSH(cluster->arena, cluster->nodes,
                  ARENA_MAKE(cluster->arena, CqlNode, cluster, number, .address = *address));
    CqlNode *node = cluster->nodes.items[number];
    pthread_mutex_unlock(&cluster->lock);
    return node;
}

static Ring copy_ring(const Ring *ring, Arena *arena) {
    Ring copy = *ring;
    copy.entries.items =
        arena_copy(arena, ring->entries.items, ring->entries.count * sizeof(RingEntry));
    copy.entries.capacity = copy.entries.count;
    return copy;
}

bool cql_cluster_recall_ring(CqlCluster *cluster, int64_t oldest_ms, Ring *ring, Arena *arena) {
    pthread_mutex_lock(&cluster->lock);
    bool is_fresh =
        cluster->ring.entries.count && monotonic_ms() - cluster->ring_found_ms < oldest_ms;
    if (is_fresh)
        *ring = copy_ring(&cluster->ring, arena);
    pthread_mutex_unlock(&cluster->lock);
    return is_fresh;
}

void cql_cluster_keep_ring(CqlCluster *cluster, const Ring *ring) {
    pthread_mutex_lock(&cluster->lock);
    arena_reset(cluster->ring_arena);
    cluster->ring = copy_ring(ring, cluster->ring_arena);
    cluster->ring_found_ms = monotonic_ms();
    pthread_mutex_unlock(&cluster->lock);
}

CqlConnection *cql_node_take_idle(CqlNode *node) {
    pthread_mutex_lock(&node->cluster->lock);
    while (node->idle.count && socket_is_stale(&LIST_LAST(node->idle)->socket))
        cql_disconnect(node->idle.items[--node->idle.count]);
    CqlConnection *connection = node->idle.count ? node->idle.items[--node->idle.count] : NULL;
    pthread_mutex_unlock(&node->cluster->lock);
    return connection;
}

void cql_node_keep_idle(CqlNode *node, CqlConnection *connection) {
    pthread_mutex_lock(&node->cluster->lock);
    LIST_PUSH(node->cluster->arena, node->idle, connection);
    pthread_mutex_unlock(&node->cluster->lock);
}

size_t ring_find(const Ring *ring, Token token) {
    size_t low = 0;
    size_t high = ring->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ring->entries.items[middle].token < token)
            low = middle + 1;
        else
            high = middle;
    }
    return low == ring->entries.count ? 0 : low;
}
