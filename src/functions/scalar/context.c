// Functions of the statement rather than of the data: its time, its user, and random numbers.
#include "base/radix.h"
#include "functions/tables.h"
#include "functions/time/moment.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/random.h>

static const Moment *moment_of(const Row *row) {
    return &row->invocation->call->context->moment;
}

static bool now(Row *row) {
    return return_wall_clock(
        row, zone_to_local(row_zone(row), (Int128)moment_of(row)->now_ms * 1000000), NULL);
}

static bool return_name(const Row *row, const char *name) {
    return name ? return_text(row, bytes_of(name)) : return_null(row);
}

static bool current_database(Row *row) {
    return return_name(row, moment_of(row)->database);
}

static bool current_user(Row *row) {
    return return_name(row, moment_of(row)->user);
}

// The user's groups on this machine. One who has no account here has none.
static bool current_groups(Row *row) {
    enum {
        MOST_GROUPS = 1024,
        ENTRY_BYTES = 1 << 20
    };
    char *room = arena_allocate(row->invocation->arena, ENTRY_BYTES);
    const char *user = moment_of(row)->user;
    struct passwd account;
    struct passwd *found = NULL;
    gid_t groups[MOST_GROUPS];
    int count = MOST_GROUPS;
    if (!user || getpwnam_r(user, &account, room, ENTRY_BYTES, &found) || !found ||
        getgrouplist(user, account.pw_gid, groups, &count) < 0)
        count = 0;
    size_t first = column_set_list(row->result, row->index, (size_t)count);
    for (size_t i = 0; i < (size_t)count; i++) {
        struct group group;
        struct group *named = NULL;
        getgrgid_r(groups[i], &group, room, ENTRY_BYTES, &named);
        column_set_copy(row->result->children[0], first + i,
                        bytes_of(named ? named->gr_name
                                       : arena_format(row->invocation->arena, "%u", groups[i])));
    }
    return true;
}

static bool fixed_text(Row *row) {
    return return_name(row, row_detail(row));
}

static bool name_type(Row *row) {
    type_append_name(row->buffer, row->arguments[0]->type);
    return return_buffer(row);
}

// The generator of java.util.Random.
#define JAVA_MULTIPLIER UINT64_C(0x5DEECE66D)

static uint64_t next_java_bits(uint64_t *state, int count) {
    *state = (*state * JAVA_MULTIPLIER + 11) & ((UINT64_C(1) << 48) - 1);
    return *state >> (48 - count);
}

static bool random_fraction(Row *row) {
    void **state = row_state(row);
    if (!*state) {
        // Each thread and each call must have a sequence of its own.
        uint64_t sources[] = {moment_of(row)->random_seed, (uintptr_t)state};
        uint64_t seed = !row->argument_count
                            ? bytes_hash((Bytes){(const char *)sources, sizeof sources})
                        : row_has(row, 0) ? (uint64_t)row_integer(row, 0)
                                          : 0;
        *state = ARENA_MAKE(row->invocation->scratch_arena, uint64_t, seed ^ JAVA_MULTIPLIER);
    }
    uint64_t high = next_java_bits(*state, 26);
    return return_real(row, (double)(high << 27 | next_java_bits(*state, 27)) * 0x1p-53);
}

// Each thread counts up from a random place among 2^62, so that no writer has to ask another.
static bool surrogate_key(Row *row) {
    uint64_t **next = (uint64_t **)row_state(row);
    if (!*next) {
        *next = ARENA_NEW(row->invocation->scratch_arena, uint64_t);
        if (getrandom(*next, sizeof **next, 0) < 0)
            return error_set_errno(row->error, "cannot get random bytes for surrogate_key");
        **next >>= 2;
    }
    return return_integer(row, ++**next);
}

static bool random_identifiers(const Invocation *invocation, Column *result, Error *error) {
    enum {
        UUID_BYTES = 16,
        UUID_CHARACTERS = 36
    };
    size_t size = result->count * UUID_BYTES;
    char *bytes = arena_allocate(invocation->arena, size);
    for (size_t done = 0; done < size;) {
        ssize_t count = getrandom(bytes + done, size - done, 0);
        if (count < 0 && errno != EINTR)
            return error_set_errno(error, "cannot get random bytes for uuid");
        done += count < 0 ? 0 : (size_t)count;
    }
    for (char *uuid = bytes; uuid < bytes + size; uuid += UUID_BYTES) {
        uuid[6] = (char)((uuid[6] & 0x0F) | 0x40);
        uuid[8] = (char)((uuid[8] & 0x3F) | 0x80);
    }
    Buffer *digits = invocation_buffer(invocation);
    buffer_append_hex(digits, (Bytes){bytes, size}, false);
    for (size_t row = 0; row < result->count; row++) {
        const char *next = digits->data + row * 2 * UUID_BYTES;
        char *text = memset(arena_allocate(result->arena, UUID_CHARACTERS), '-', UUID_CHARACTERS);
        memcpy(text, next, 8);
        for (size_t group = 0; group < 3; group++)
            memcpy(text + 9 + 5 * group, next + 8 + 4 * group, 4);
        memcpy(text + 24, next + 20, 12);
        column_set_bytes(result, row, (Bytes){text, UUID_CHARACTERS});
    }
    return true;
}

static bool assert_condition(Row *row) {
    return row_has(row, 0) && row_integer(row, 0)
               ? return_null(row)
               : error_set(row->error, "the condition of assert_true is not true");
}

static bool enforce_constraint(Row *row) {
    if (row_has(row, 0) && !row_integer(row, 0))
        return error_set(row->error, "%.*s", BYTES_FORMAT(row_text(row, 1)));
    return return_integer(row, true);
}

const Function context_functions[] = {
    SCALAR("$enforce", "$enforce(condition, message)",
           "True, unless the condition is false; then the statement fails.",
           "boolean string -> boolean", enforce_constraint, .sees_nulls = true,
           .is_volatile = true),
    SCALAR("current_date", "current_date", "The date on which the statement began.", "-> date", now,
           .needs_zone = true),
    SCALAR("current_timestamp", "current_timestamp", "The time at which the statement began.",
           "-> timestamp", now, .needs_zone = true),
    SCALAR("current_database", "current_database()", "The name of the database in use.",
           "-> string", current_database),
    SCALAR("current_user", "current_user()", "The name of the user.", "-> string", current_user),
    SCALAR("current_groups", "current_groups()", "The names of the user's groups on this machine.",
           "-> strings", current_groups),
    SCALAR("surrogate_key", "surrogate_key([bits, bits])",
           "A positive number that no other row gets. The arguments are ignored.",
           "int? int? -> bigint", surrogate_key, .is_volatile = true),
    SCALAR("version", "version()", "Osmia's version.", "-> string", fixed_text,
           .detail = OSMIA_VERSION),
    SCALAR("current_catalog", "current_catalog()", "The name of the only catalog.", "-> string",
           fixed_text, .detail = "hive"),
    SCALAR("current_authorizer", "current_authorizer()", "NULL, since there is none.", "-> string",
           fixed_text),
    SCALAR("typeof", "typeof(a)", "The name of the argument's type.", "any -> string", name_type,
           .sees_nulls = true),
    SCALAR("rand", "rand([seed])", "A random number from 0 up to 1.", "bigint? -> double",
           random_fraction, .sees_nulls = true, .is_volatile = true),
    SCALAR("uuid", "uuid()", "A random identifier.", "-> string", .kernel = random_identifiers,
           .is_volatile = true),
    SCALAR("assert_true", "assert_true(condition)",
           "NULL if the condition is true; else the statement fails.", "boolean -> any",
           assert_condition, .sees_nulls = true, .is_volatile = true),
    {0},
};
