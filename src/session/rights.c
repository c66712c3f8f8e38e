#include "session/rights.h"

#include "clients/metastore/client.h"
#include "fs/fs.h"
#include "java/java.h"
#include "session/connection.h"
#include "session/secrets.h"
#include "session/settings.h"
#include "session/warehouse.h"

#include <fnmatch.h>

#define READ_ONLY "the connection is read-only"

static TextList copy_texts(Arena *arena, const char *const *texts) {
    TextList copy = {0};
    for (; texts && *texts; texts++)
        LIST_PUSH(arena, copy, arena_copy_text(arena, bytes_of(*texts)));
    return copy;
}

static void note_secrets(Session *session, const Properties *properties) {
    Arena *arena = session->arena;
    FOR_EACH (property, *properties)
        if (!bytes_equal(secret_shown(arena, property->key, property->value), property->value))
            map_put(arena, &session->rights.secret_names,
                    arena_copy_bytes(arena, bytes_of(property->key)), session);
}

void osmia_restrict(OsmiaConnection *connection, const OsmiaRights *given) {
    Session *session = connection->session;
    Arena *arena = session->arena;
    session->rights = (Rights){.reads_only = given->reads_only,
                               .is_guest = given->is_guest,
                               .may_run_code = given->may_run_code,
                               .may_read_environment = given->may_read_environment,
                               .folders = copy_texts(arena, given->folders),
                               .addresses = copy_texts(arena, given->addresses)};
    FOR_EACH (folder, session->rights.folders) {
        const char *normal = fs_normalize(*folder, arena, &(Error){0});
        *folder = normal ? fs_resolve(normal, arena) : *folder;
    }
    note_secrets(session, &session->starting_settings);
    note_secrets(session, &session->settings);
    note_secrets(session, &session->variables);
    note_secrets(session, &session->system_properties);
    osmia_finish(connection);
}

static bool is_within_any(const char *location, TextList folders) {
    FOR_EACH (folder, folders) {
        if (fs_is_within(location, *folder))
            return true;
    }
    return false;
}

// The catalog holds passwords, and the journal is obeyed, so of Osmia's own files a guest reaches
// only those that hold rows.
static bool is_own_file(const Warehouse *warehouse, const char *place) {
    return warehouse && fs_is_within(place, warehouse->root) &&
           bytes_start_with(bytes_of(place + strlen(warehouse->root)), bytes_of("/.osmia")) &&
           !fs_is_within(place, warehouse->staging_folder) &&
           !fs_is_within(place, warehouse->trash_folder);
}

static bool allows_path(const Session *session, Access access, const char *location, Arena *arena,
                        Error *error) {
    const Rights *rights = &session->rights;
    const char *place = fs_resolve(location, arena);
    if (fs_is_within(place, fs_resolve(session->scratch.folder, arena)))
        return true;
    if (rights->reads_only && access == ACCESS_WRITE_PATH)
        return error_set(error, "cannot change %s: " READ_ONLY, location);
    // Another machine's files are governed by its address.
    if (!rights->is_guest || fs_is_remote(place))
        return true;
    const Warehouse *warehouse = session->warehouse;
    bool is_own = is_own_file(warehouse, place);
    if (!is_own && ((warehouse && fs_is_within(place, warehouse->root)) ||
                    is_within_any(place, rights->folders)))
        return true;
    error_format(error, "the server does not allow its clients to use %s", location);
    return !is_own && error_hint(error, "its operator can allow a folder with --allow-path.");
}

// A guest cannot choose another metastore.
static bool is_metastore(const Run *run, const char *address, Arena *arena) {
    MetastoreOptions options = {0};
    bool is_among = false;
    if (!metastore_options_read(&run->context, &options, arena, &(Error){0}))
        return false;
    FOR_EACH (known, options.addresses)
        is_among |= text_equal(address, arena_format(arena, "%s:%d", ADDRESS_FORMAT(*known)));
    return is_among;
}

static bool allows_address(const Run *run, const char *address, Arena *arena, Error *error) {
    FOR_EACH (pattern, run->session->rights.addresses) {
        if (fnmatch(*pattern, address, FNM_CASEFOLD) == 0)
            return true;
    }
    if (is_metastore(run, address, arena))
        return true;
    error_format(error, "the server does not allow its clients to connect to %s", address);
    return error_hint(error, "its operator can allow that with --allow-address.");
}

bool rights_allow(void *owner, Access access, const char *target, Error *error) {
    const Run *run = owner;
    const Rights *rights = &run->session->rights;

    if (access == ACCESS_COMMAND && rights->is_guest && !rights->may_run_code) {
        error_format(error,
                     "the server does not allow its clients to run scripts, jars or plug-ins");
        return error_hint(error, "its operator can allow that with --allow-code.");
    }
    if (access == ACCESS_COMMAND ||
        (access == ACCESS_ADDRESS ? !rights->is_guest : run->is_housekeeping))
        return true;
    Arena *arena = arena_create();
    bool is_allowed = access == ACCESS_ADDRESS
                          ? allows_address(run, target, arena, error)
                          : allows_path(run->session, access, target, arena, error);
    arena_destroy(arena);
    return is_allowed;
}

bool statement_changes_data(const Statement *statement) {
    switch (statement->kind) {
    case STATEMENT_NOTHING:
    case STATEMENT_QUERY:
    case STATEMENT_EXPLAIN:
    case STATEMENT_ANALYZE:
    case STATEMENT_USE:
    case STATEMENT_CREATE_MACRO:
    case STATEMENT_DROP_MACRO:
        return false;
    case STATEMENT_CREATE_FUNCTION:
    case STATEMENT_DROP_FUNCTION:
        return !statement->is_temporary;
    case STATEMENT_REPAIR:
        return statement->repairs;
    default:
        return statement->kind < STATEMENT_SHOW_DATABASES;
    }
}

bool rights_allow_statement(Run *run, const Statement *statement) {
    return !run->session->rights.reads_only || !statement_changes_data(statement) ||
           error_set(run->error, "the statement would change something, and " READ_ONLY);
}

bool rights_allow_setting(Run *run, const char *key) {
    static const char *const operators[] = {"osmia.memory.limit", "osmia.threads",
                                            HIVE_HOME_SETTING, JAVA_OPTIONS_SETTING,
                                            WAREHOUSE_SETTING};
    for (size_t i = 0; run->session->rights.is_guest && i < COUNT_OF(operators); i++) {
        if (text_equal(key, operators[i]) || (strstr(key, "metastore.") && strstr(key, ".uri")))
            return error_set(run->error, "only the server's operator can set %s", key);
    }
    return true;
}

bool rights_allow_variable(Run *run, const char *name) {
    const Session *session = run->session;
    if (!session->rights.is_guest)
        return true;
    if (bytes_start_with(bytes_of(name), bytes_of("env:")) &&
        !session->rights.may_read_environment) {
        error_format(run->error, "the server does not allow its clients to read its environment");
        return error_hint(run->error, "its operator can allow that with --allow-environment.");
    }
    const char *key = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    bool is_secret = map_get(&session->rights.secret_names, bytes_of(key)) ||
                     map_get(&session->rights.secret_names, bytes_of(name));
    return !is_secret || error_set(run->error, "the server's %s is secret", key);
}
