// The metastore's own lock, which Hive and Osmia on other machines respect. It lapses without
// heartbeats, so a thread sends them while a statement holds it.
#include "base/resources.h"
#include "catalog/metastore/metastore.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

enum {
    HEARTBEAT_SECONDS = 20,
    FIRST_PAUSE_MS = 20,
    LONGEST_PAUSE_MS = 1000,
    // From hive_metastore.thrift.
    SHARED_READ = 1,
    EXCLUSIVE = 3,
    LEVEL_DATABASE = 1,
    LEVEL_TABLE = 2,
    OUTSIDE_TRANSACTIONS = 6,
    ACQUIRED = 1,
    WAITING = 2,
};

typedef struct Lease {
    Metastore *metastore;
    const char *agent_prefix;
    const char *agent; // also a local lock, which shows that this connection lives
    bool is_offered;   // by this metastore
    int64_t id;        // 0 without a lock
    Context context;   // that is never cancelled
    pthread_t heart;
    bool is_beating;
    sem_t stop;
} Lease;

static MetastoreCall call_about(const char *method, int64_t id, Arena *arena) {
    return (MetastoreCall){
        method,
        THRIFT_OF(arena, 0, THRIFT_STRUCT,
                  THRIFT_OF(arena, 1, THRIFT_STRUCT, thrift_of_integer(1, THRIFT_I64, id))),
        0};
}

// A beat that fails may be made up for by the next. The commit finds out if it was not.
static void *beat(void *self) {
    Lease *lease = self;
    MetastoreClient client = {.options = lease->metastore->client.options};
    Arena *arena = arena_create();
    while (sem_timedwait(&lease->stop,
                         &(struct timespec){.tv_sec = time(NULL) + HEARTBEAT_SECONDS}) != 0) {
        (void)!metastore_call(&client, &lease->context, call_about("heartbeat", lease->id, arena),
                              arena, &(const ThriftValue *){NULL}, &(Error){0});
        arena_reset(arena);
    }
    metastore_disconnect(&client);
    arena_destroy(arena);
    return NULL;
}

static void unlock(Lease *lease, int64_t id) {
    Arena *arena = arena_create();
    (void)!metastore_call(&lease->metastore->client, &lease->context,
                          call_about("unlock", id, arena), arena, &(const ThriftValue *){NULL},
                          &(Error){0});
    arena_destroy(arena);
}

void metastore_unlock_entries(Catalog *catalog) {
    Lease *lease = ((Metastore *)catalog)->lease;
    if (lease->is_beating) {
        sem_post(&lease->stop);
        pthread_join(lease->heart, NULL);
    }
    if (lease->id)
        unlock(lease, lease->id);
    lease->is_beating = false;
    lease->id = 0;
}

Lease *lease_create(Metastore *metastore, const char *agent_prefix, Arena *arena) {
    uint64_t number = 0;
    getentropy(&number, sizeof number);
    Lease *lease =
        ARENA_MAKE(arena, Lease, metastore, agent_prefix,
                   arena_format(arena, "%s%016" PRIx64, agent_prefix, number), .is_offered = true);
    sem_init(&lease->stop, 0, 0);
    return lease;
}

// Other machines do not share the lock that lets writers of one table work side by side.
static ThriftValue component_of(const EntryLock *lock, Arena *arena) {
    bool is_table = lock->key.kind == ENTRY_TABLE;
    return THRIFT_OF(
        arena, 0, THRIFT_STRUCT,
        thrift_of_integer(1, THRIFT_I32,
                          is_table || lock->mode == LOCK_EXCLUSIVE ? EXCLUSIVE : SHARED_READ),
        thrift_of_integer(2, THRIFT_I32, is_table ? LEVEL_TABLE : LEVEL_DATABASE),
        thrift_of_text(3, lock->key.database), thrift_of_text(4, is_table ? lock->key.table : NULL),
        thrift_of_integer(6, THRIFT_I32, OUTSIDE_TRANSACTIONS));
}

static bool request(Visit *visit, const Lease *lease, EntryLockList locks) {
    Arena *arena = visit->arena;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    ThriftValueList components = {0};
    FOR_EACH (lock, locks)
        LIST_PUSH(arena, components, component_of(lock, arena));
    ThriftValue asked =
        THRIFT_OF(arena, 1, THRIFT_STRUCT, thrift_of_items(1, THRIFT_LIST, components),
                  thrift_of_text(3, lease->context.moment.user), thrift_of_text(4, host),
                  thrift_of_text(5, lease->agent));
    return CALL(visit, "lock", 0, asked);
}

static bool has_died(const Lease *lease, const char *agent) {
    Catalog *local = lease->metastore->local;
    bool is_free = false;
    if (!bytes_start_with(bytes_of(agent), bytes_of(lease->agent_prefix)) ||
        !local->try_lock(local, agent, LOCK_SHARED, &is_free, &(Error){0}) || !is_free)
        return false;
    (void)local->try_lock(local, agent, LOCK_NONE, &is_free, &(Error){0});
    return true;
}

// The lock of a process that was killed would otherwise stay for minutes, and so would one of our
// own that we lost track of when the network failed.
static bool unlock_for_the_dead(Visit *visit, Lease *lease, const char *database) {
    ThriftValue asked = THRIFT_OF(visit->arena, 1, THRIFT_STRUCT, thrift_of_text(1, database));
    if (!CALL(visit, "show_locks", 0, asked))
        return false;
    FOR_EACH_THRIFT_ITEM (held, thrift_field(visit->result, 1)) {
        const char *agent = arena_copy_text(visit->arena, thrift_bytes(held, 13));
        int64_t id = thrift_integer(held, 1, 0);
        if (text_equal(agent, lease->agent) ? id != lease->id : has_died(lease, agent))
            unlock(lease, id);
    }
    return true;
}

static bool await_lock(Visit *visit, Lease *lease, EntryLockList locks, int64_t timeout_ms) {
    Retry retry = retry_start(lease->metastore->methods.context, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    while (thrift_integer(visit->result, 2, 0) == WAITING) {
        arena_reset(visit->arena);
        FOR_EACH (lock, locks)
            if (lock->key.kind == ENTRY_DATABASE &&
                !unlock_for_the_dead(visit, lease, lock->key.database))
                return false;
        if (!visit_call(visit, call_about("check_lock", lease->id, visit->arena)))
            return false;
        error_format(visit->error, "another statement has %s locked in Hive's metastore",
                     entry_describe(visit->arena, LIST_LAST(locks).key));
        error_format_hint(visit->error, "SHOW LOCKS in Hive says whose it is. Run this one again, "
                                        "or raise osmia.lock.timeout.seconds.");
        if (thrift_integer(visit->result, 2, 0) == WAITING &&
            !retry_wait(&retry, timeout_ms, visit->error))
            return false;
    }
    return thrift_integer(visit->result, 2, 0) == ACQUIRED ||
           error_set(visit->error, "Hive's metastore would not give its lock");
}

// A metastore whose schema was made on demand has no tables for locks, and then Hive takes none.
// Hive 4 does not give the cause, so it shows by not even listing them while it answers otherwise.
static bool lacks_lock_tables(const Visit *failed) {
    const char *message = failed->error->message;
    Error second;
    Visit visit = {failed->metastore, failed->arena, &second, NULL};
    ThriftValue everything = THRIFT_OF(visit.arena, 1, THRIFT_STRUCT, thrift_of_text(1, NULL));
    return strstr(message, "refused lock") && !CALL(&visit, "show_locks", 0, everything) &&
           strstr(visit.error->message, "refused show_locks") &&
           visit_fetch(&visit, database_key("default"));
}

static bool acquire(Visit *visit, Lease *lease, EntryLockList locks, int64_t timeout_ms) {
    Catalog *local = lease->metastore->local;
    if (!local->try_lock(local, lease->agent, LOCK_EXCLUSIVE, &(bool){false}, visit->error))
        return false;
    if (!request(visit, lease, locks)) {
        lease->is_offered = !lacks_lock_tables(visit);
        if (!lease->is_offered)
            notices_add(lease->metastore->methods.context->notices,
                        "Hive's metastore has no tables for locks, so Osmia works without them, as "
                        "Hive does");
        return !lease->is_offered;
    }
    lease->id = thrift_integer(visit->result, 1, 0);
    if (!await_lock(visit, lease, locks, timeout_ms))
        return false;
    lease->is_beating = pthread_create(&lease->heart, NULL, beat, lease) == 0;
    return true;
}

bool metastore_lock_entries(Catalog *catalog, EntryLockList locks, int64_t timeout_ms,
                            Error *error) {
    Lease *lease = ((Metastore *)catalog)->lease;
    Visit visit = {lease->metastore, arena_create(), error, NULL};
    lease->context = *context_without_cancellation(catalog->context, visit.arena);
    bool is_held = !lease->is_offered || acquire(&visit, lease, locks, timeout_ms);
    arena_destroy(visit.arena);
    if (!is_held)
        metastore_unlock_entries(catalog);
    return is_held;
}

bool lease_confirm(Visit *visit) {
    int64_t id = visit->metastore->lease->id;
    return !id || visit_call(visit, call_about("heartbeat", id, visit->arena)) ||
           error_prefix(visit->error, "the statement has lost its lock");
}
