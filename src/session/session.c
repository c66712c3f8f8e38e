// A connection's life: what it learns of the machine, and the context it gives each statement.
#include "session/session.h"

#include "base/delegation.h"
#include "fs/fs.h"
#include "session/functions.h"
#include "session/plugins.h"
#include "session/rights.h"
#include "session/settings.h"
#include "session/warehouse.h"
#include "spark/spark.h"
#include "types/zone.h"

#include <pwd.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

uint64_t random_number(void) {
    uint64_t number = 0;
    getentropy(&number, sizeof number);
    return number;
}

// The first two numbers in a control group's file, or zeros where it sets no limit.
static void read_limit(const char *path, uint64_t numbers[2]) {
    char line[64] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        line[fread(line, 1, sizeof line - 1, file)] = '\0';
        fclose(file);
    }
    char *rest;
    numbers[0] = strtoull(line, &rest, 10);
    numbers[1] = strtoull(rest, NULL, 10);
}

static size_t usable_processors(void) {
    cpu_set_t allowed;
    size_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? (size_t)CPU_COUNT(&allowed)
                       : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t quota[2];
    read_limit("/sys/fs/cgroup/cpu.max", quota);
    return quota[0] && quota[1] ? min_size(count, (quota[0] + quota[1] - 1) / quota[1]) : count;
}

// A cap also counts stacks, and what allocators have reserved but not touched.
static size_t usable_under_cap(int resource) {
    const size_t reserved_bytes = (size_t)128 << 20;
    struct rlimit cap = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &cap);
    return cap.rlim_cur - min_size(cap.rlim_cur / 2, reserved_bytes);
}

static size_t usable_memory(void) {
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    uint64_t limit[2];
    read_limit("/sys/fs/cgroup/memory.max", limit);
    size_t usable = limit[0] ? min_size(installed, limit[0]) : installed;
    return min_size(usable, min_size(usable_under_cap(RLIMIT_DATA), usable_under_cap(RLIMIT_AS)));
}

static const char *environment_or(Arena *arena, const char *name, const char *fallback) {
    const char *value = getenv(name);
    return arena_copy_text(arena, bytes_of(value && *value ? value : fallback));
}

static void identify_user(Session *session) {
    struct passwd account;
    struct passwd *found = NULL;
    char room[4096];
    getpwuid_r(geteuid(), &account, room, sizeof room, &found);
    session->user =
        environment_or(session->arena, "HADOOP_USER_NAME", found ? found->pw_name : "anonymous");
    session->home = environment_or(session->arena, "HOME", found ? found->pw_dir : "/");
}

Session *session_create(const char *warehouse) {
    Arena *arena = arena_create();
    Session *session = ARENA_MAKE(
        arena, Session, .arena = arena, .resources.arena = arena_create(),
        .engine = engine_create(), .database = "default", .zone_name = zone_system_name(arena),
        .processor_count = usable_processors(), .memory_bytes = usable_memory());
    if (warehouse)
        session->fixed_warehouse = arena_copy_text(arena, bytes_of(warehouse));
    session->temporary_folder = environment_or(arena, "TMPDIR", "/tmp");
    session->scratch = scratch_create(arena, session->temporary_folder, random_number());
    identify_user(session);
    plugins_add_built_in(arena, &session->registry);
    settings_start(session);
    return session;
}

void session_remove_files(Session *session) {
    Error ignored;
    const Context unrestricted = {0};
    scratch_remove(&session->scratch);
    if (session->warehouse && session->warehouse->temporary_folder)
        (void)!fs_remove(&unrestricted, session->warehouse->temporary_folder, &ignored);
}

void session_destroy(Session *session) {
    engine_destroy(session->engine);
    arena_destroy(session->resources.arena);
    session_remove_files(session);
    arena_destroy(session->arena);
}

static const char *make_scratch_folder(void *run) {
    Session *session = ((Run *)run)->session;
    scratch_make(&session->scratch, session->arena);
    return session->scratch.folder;
}

Run *run_create(Session *session, Arena *arena, Error *error) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    Run *run = ARENA_MAKE(arena, Run, .session = session, .arena = arena, .error = error,
                          .text = bytes_of(""));
    Progress *progress = &session->progress;
    progress->changes_data = false;
    progress->planned_splits = progress->read_splits = progress->read_rows = progress->read_bytes =
        0;
    bool is_restricted = session->rights.reads_only || session->rights.is_guest;
    run->context = (Context){
        .settings = &session->settings,
        .registry = &session->registry,
        .services = {run, find_with_user_code, make_scratch_folder},
        .resources = &session->resources,
        .notices = notices_create(arena),
        .progress = &session->progress,
        .policy = {is_restricted ? rights_allow : NULL, run},
        .moment = {.now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000,
                   .random_seed = random_number(),
                   .database = session->database,
                   .user = session->user},
        .cancelled = &session->cancelled,
        .scratch_folder = session->scratch.folder,
    };
    settings_fill_context(session, &run->context);
    if (spark_is_chosen(&session->settings))
        run->context.delegations = delegations_create(arena);
    return run;
}

const Context *run_execution_context(Run *run) {
    run->context.scratch_folder = make_scratch_folder(run);
    return &run->context;
}

bool run_housekeeping(Run *run, bool (*work)(Run *run)) {
    bool was_housekeeping = run->is_housekeeping;
    run->is_housekeeping = true;
    bool succeeded = work(run);
    run->is_housekeeping = was_housekeeping;
    return succeeded;
}
