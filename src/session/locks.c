// Waiting for the locks that warehouse.h describes.
#include "session/journal.h"
#include "session/settings.h"
#include "session/warehouse.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_PAUSE_MICROSECONDS = 100,
    LONGEST_PAUSE_MICROSECONDS = 10000,
    PATIENCE_MICROSECONDS = 200000
};

// The locks of databases and tables are named as in messages, so none starts with a dot.
#define SNAPSHOT_LOCK ".snapshot"

static void unlock(Catalog *catalog, const char *name) {
    (void)catalog->try_lock(catalog, name, LOCK_NONE, &(bool){false}, &(Error){0});
}

static bool poll_for(Run *run, const char *name, LockMode mode, const char *shown) {
    Catalog *catalog = run->session->warehouse->catalog;
    int64_t waited = 0;
    for (size_t pause = FIRST_PAUSE_MICROSECONDS;;
         pause = min_size(pause * 2, LONGEST_PAUSE_MICROSECONDS)) {
        bool is_held;
        if (!catalog->try_lock(catalog, name, mode, &is_held, run->error))
            return false;
        if (is_held)
            return true;
        int64_t timeout_seconds = setting_number(run->session, "osmia.lock.timeout.seconds");
        if (waited >= timeout_seconds * 1000000 + PATIENCE_MICROSECONDS) {
            error_format(run->error,
                         "another statement still has %s locked after %" PRId64 " seconds", shown,
                         timeout_seconds);
            return error_hint(run->error,
                              "run this one again, or raise osmia.lock.timeout.seconds.");
        }
        if (!context_continues(&run->context, run->error))
            return false;
        usleep((useconds_t)pause);
        waited += (int64_t)pause;
    }
}

// Everyone passes a gate, which one who waits keeps shut, so that sharers cannot starve the others.
static bool wait_for(Run *run, const char *name, LockMode mode) {
    const char *shown = text_equal(name, SNAPSHOT_LOCK) ? "the warehouse" : name;
    const char *gate = arena_format(run->arena, ".gate %s", name);
    if (!poll_for(run, gate, mode, shown))
        return false;
    bool is_held = poll_for(run, name, mode, shown);
    unlock(run->session->warehouse->catalog, gate);
    return is_held;
}

void snapshot_release(Run *run) {
    if (run->snapshot != LOCK_NONE)
        unlock(run->session->warehouse->catalog, SNAPSHOT_LOCK);
    run->snapshot = LOCK_NONE;
}

Catalog *snapshot_take(Run *run, LockMode mode) {
    Warehouse *warehouse = warehouse_open(run);
    if (!warehouse || run->snapshot >= mode)
        return warehouse ? warehouse->catalog : NULL;
    snapshot_release(run);
    if (!wait_for(run, SNAPSHOT_LOCK, mode))
        return NULL;
    run->snapshot = mode;
    // A living commit has the lock to itself, so a journal that is seen here has lost its process.
    if (run->session->is_rehearsal || access(warehouse->journal, F_OK) != 0)
        return warehouse->catalog;
    bool recovered = mode == LOCK_EXCLUSIVE ? run_housekeeping(run, journal_recover)
                                            : snapshot_take(run, LOCK_EXCLUSIVE) != NULL;
    snapshot_release(run);
    return recovered ? snapshot_take(run, mode) : NULL;
}

void locks_release(Run *run) {
    snapshot_release(run);
    FOR_EACH (name, run->locks)
        unlock(run->session->warehouse->catalog, *name);
    if (run->locks.count && run->session->warehouse->catalog->is_shared)
        run->session->warehouse->catalog->unlock_entries(run->session->warehouse->catalog);
    run->locks.count = 0;
}

static Lock lock_of(Run *run, EntryKey key, LockMode mode) {
    return (Lock){entry_describe(run->arena, key), mode, key};
}

void locks_add_table(Run *run, LockList *locks, TableName name, LockMode mode) {
    name = table_name_in_full(run, name);
    LIST_PUSH(run->arena, *locks, lock_of(run, database_key(name.database), LOCK_SHARED));
    LIST_PUSH(run->arena, *locks, lock_of(run, table_key(name.database, name.name), mode));
}

// By name, and the stronger mode first.
static int compare_locks(const void *left, const void *right) {
    const Lock *one = left;
    const Lock *other = right;
    int order = strcmp(one->name, other->name);
    return order ? order : (int)other->mode - (int)one->mode;
}

bool locks_take(Run *run, LockList locks) {
    locks_release(run);
    if (!locks.count)
        return true;
    if (!warehouse_open(run))
        return false;
    qsort(locks.items, locks.count, sizeof(Lock), compare_locks);
    Catalog *catalog = run->session->warehouse->catalog;
    EntryLockList entries = {0};
    FOR_EACH (lock, locks) {
        if (run->locks.count && text_equal(LIST_LAST(run->locks), lock->name))
            continue;
        // A metastore lets in one writer of a table. The others of this machine wait here, which is
        // quicker, and spares one that runs on Derby the requests that it deadlocks on.
        bool is_alone = catalog->is_shared && lock->key.kind == ENTRY_TABLE;
        if (!wait_for(run, lock->name, is_alone ? LOCK_EXCLUSIVE : lock->mode))
            return false;
        LIST_PUSH(run->arena, run->locks, lock->name);
        LIST_PUSH(run->arena, entries, {lock->key, lock->mode});
    }
    return !catalog->is_shared ||
           catalog->lock_entries(catalog, entries,
                                 1000 * setting_number(run->session, "osmia.lock.timeout.seconds"),
                                 run->error);
}

bool lock_table(Run *run, TableName name, LockMode mode) {
    LockList locks = {0};
    locks_add_table(run, &locks, name, mode);
    return locks_take(run, locks);
}

bool lock_database(Run *run, const char *name) {
    Lock lock = lock_of(run, database_key(name), LOCK_EXCLUSIVE);
    return locks_take(run, (LockList){&lock, 1, 1});
}

static const char *staging_prefix(Run *run) {
    return arena_format(run->arena, "%016" PRIx64 "-", run->session->warehouse->identity);
}

const char *staging_claim(Run *run, Arena *arena) {
    const char *name = arena_format(arena, "%s%016" PRIx64, staging_prefix(run), random_number());
    return poll_for(run, name, LOCK_EXCLUSIVE, "a staging folder") ? name : NULL;
}

void staging_release(Warehouse *warehouse, const char *name) {
    unlock(warehouse->catalog, name);
}

bool staging_is_abandoned(Run *run, const char *name) {
    Catalog *catalog = run->session->warehouse->catalog;
    bool is_free = false;
    if (!bytes_start_with(bytes_of(name), bytes_of(staging_prefix(run))))
        return false;
    if (catalog->try_lock(catalog, name, LOCK_SHARED, &is_free, &(Error){0}) && is_free)
        unlock(catalog, name);
    return is_free;
}
