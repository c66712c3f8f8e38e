// What a statement runs under. It all comes from the connection, so nothing is global, and it does
// not change while the statement runs, so any thread may read it.
#pragma once

#include "base/notices.h"
#include "base/properties.h"
#include "base/registry.h"

#include <stdatomic.h>

typedef enum Access {
    ACCESS_READ_PATH,
    ACCESS_WRITE_PATH,
    ACCESS_ADDRESS,
    ACCESS_COMMAND,
} Access;

// Decides what a statement may touch. With no `allows`, it may touch what its user may.
typedef struct Policy {
    bool (*allows)(void *owner, Access access, const char *target, Error *error);
    void *owner;
} Policy;

// What would otherwise differ between two runs of a plan, or two machines that share one.
typedef struct Moment {
    int64_t now_ms; // since the epoch
    const char *zone_name;
    uint64_t random_seed;
    const char *database;
    const char *user;
} Moment;

// Things that outlive a statement, such as a store's sockets. They go when the connection closes.
// Only the thread that runs the statement may use this.
typedef struct Resources {
    Arena *arena;
    Map by_name;
} Resources;

// Below the scratch folder. Once a file has been added, users' code runs there.
#define RESOURCE_FOLDER_NAME "resources"

// How far a statement has come. Any thread may read it or add to it.
typedef struct Progress {
    atomic_bool changes_data;
    atomic_size_t planned_splits;
    atomic_size_t read_splits;
    atomic_size_t read_rows;
    atomic_size_t read_bytes;
} Progress;

// What a statement can ask of its connection.
typedef struct Services {
    void *owner;
    // As registry_find, but it also finds what users have created, and classes in their jars.
    // Only the thread that runs the statement may ask for a function.
    bool (*find)(void *owner, RegistryKind kind, const char *name, const void **entry,
                 Error *error);
    const char *(*make_scratch_folder)(void *owner);
} Services;

typedef struct Context {
    const Properties *settings;
    const Registry *registry;
    Services services;
    Resources *resources;
    Notices *notices;
    Progress *progress;
    Policy policy;
    Moment moment;
    const atomic_bool *cancelled;
    size_t thread_count;
    size_t memory_limit_bytes;
    const char *scratch_folder; // for spilling; made when first needed
    const char *trash_folder;   // the warehouse's, where replaced files go; may be NULL
    // How many other processes run this part of the plan meanwhile, and share any rate with it.
    size_t peer_count;
    struct Delegations *delegations; // NULL unless other processes may act for this one
} Context;

// Fails once the user has cancelled. Every long loop or wait asks.
MUST_CHECK static inline bool context_continues(const Context *context, Error *error) {
    return !atomic_load_explicit(context->cancelled, memory_order_relaxed) ||
           error_set(error, "the statement was cancelled");
}

// Every path, address and command that a statement names passes through here before it is used.
MUST_CHECK static inline bool context_allows(const Context *context, Access access,
                                             const char *target, Error *error) {
    return !context->policy.allows ||
           context->policy.allows(context->policy.owner, access, target, error);
}

// Sets `entry` to NULL if there is none.
MUST_CHECK static inline bool context_find(const Context *context, RegistryKind kind,
                                           const char *name, const void **entry, Error *error) {
    *entry = registry_find(context->registry, kind, name);
    return !context->services.find ||
           context->services.find(context->services.owner, kind, name, entry, error);
}
