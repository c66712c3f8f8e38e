// The public API's connections and statements.
#include "session/connection.h"

#include "base/memory.h"
#include "session/rights.h"
#include "session/secrets.h"
#include "session/settings.h"

#include <stdlib.h>

const char *osmia_version(void) {
    return OSMIA_VERSION;
}

static Run *begin_statement(OsmiaConnection *connection) {
    osmia_finish(connection);
    atomic_store(&connection->session->cancelled, false);
    return connection->run;
}

// A reset would keep as much memory as the largest statement needed.
static void renew(Arena **arena) {
    arena_destroy(*arena);
    *arena = arena_create();
}

void osmia_finish(OsmiaConnection *connection) {
    renew(&connection->execution_arena);
    renew(&connection->arena);
    buffer_free(&connection->text);
    connection->error = (Error){0};
    connection->notices = (TextList){0};
    connection->cursor = (Cursor){0};
    connection->run = run_create(connection->session, connection->arena, &connection->error);
}

OsmiaConnection *osmia_open(const char *warehouse) {
    OsmiaConnection *connection = memory_allocate(sizeof *connection);
    *connection = (OsmiaConnection){.session = session_create(warehouse)};
    osmia_finish(connection);
    return connection;
}

void osmia_close(OsmiaConnection *connection) {
    arena_destroy(connection->execution_arena);
    arena_destroy(connection->arena);
    session_destroy(connection->session);
    buffer_free(&connection->text);
    free(connection);
}

void osmia_abandon(OsmiaConnection *connection) {
    osmia_finish(connection);
    session_remove_files(connection->session);
}

bool osmia_set(OsmiaConnection *connection, const char *name, const char *value) {
    Run *run = begin_statement(connection);
    if (value)
        return variable_set(run, name, value, true);
    if (!rights_allow_setting(run, name))
        return false;
    properties_remove(&connection->session->starting_settings, name);
    settings_reset(connection->session, name);
    return true;
}

const char *osmia_get(const OsmiaConnection *connection, const char *name) {
    const char *value = setting_text(connection->session, name);
    return value ? value : variable_get(connection->session, name);
}

const char *osmia_database(const OsmiaConnection *connection) {
    return connection->session->database;
}

const char *osmia_substitute(OsmiaConnection *connection, OsmiaText text) {
    Run *run = begin_statement(connection);
    return variables_substitute(run, (Bytes){text.data, text.length}) ? run->text.data : NULL;
}

bool osmia_execute(OsmiaConnection *connection, OsmiaText statement) {
    Run *run = begin_statement(connection);
    connection->cursor.has_failed = !run_statement(run, (Bytes){statement.data, statement.length});
    if (connection->cursor.has_failed)
        run->result = (Result){0};
    return !connection->cursor.has_failed;
}

void osmia_cancel(OsmiaConnection *connection) {
    atomic_store(&connection->session->cancelled, true);
    engine_interrupt(connection->session->engine);
}

OsmiaProgress osmia_progress(const OsmiaConnection *connection) {
    const Progress *progress = &connection->session->progress;
    size_t read = progress->read_splits;
    return (OsmiaProgress){progress->changes_data, progress->read_rows, progress->read_bytes,
                           read ? (double)read / (double)max_size(read, progress->planned_splits)
                                : 0};
}

const char *osmia_notice(OsmiaConnection *connection, size_t index) {
    if (index == 0 || !connection->notices.count)
        connection->notices = notices_list(connection->run->context.notices, connection->arena);
    if (index >= connection->notices.count)
        return NULL;
    char *notice = arena_copy_text(connection->arena, bytes_of(connection->notices.items[index]));
    secrets_hide(connection->run, notice);
    return notice;
}
