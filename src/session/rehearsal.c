// A rehearsal compiles statements and tries their connections. Its changes go to a catalog in
// memory, which open_once puts over the real one, and commit_finish moves no file.
#include "session/connection.h"
#include "storage/handler.h"

#define REHEARSED_PROPERTY "osmia.rehearsed"

static const Handler *real_handler(const Context *context, const Table *table) {
    const Session *session = ((const Run *)context->services.owner)->session;
    return registry_find(&session->real_handlers, REGISTRY_HANDLER, table->handler);
}

static bool plan_unless_rehearsed(Scan *scan, Error *error) {
    return properties_find(&scan->table->properties, REHEARSED_PROPERTY) ||
           real_handler(scan->context, scan->table)->plan_scan(scan, error);
}

// A store that answers that it has no such table would be asked to make it.
static bool try_connection(const Context *context, Table *table, Arena *arena, Error *error) {
    Scan scan = {.context = context,
                 .arena = arena,
                 .table = table,
                 .predicate = ARENA_MAKE(arena, Predicate, .kind = PREDICATE_AND),
                 .limit = SIZE_MAX,
                 .traffic = ARENA_NEW(arena, Traffic)};
    if (real_handler(context, table)->plan_scan(&scan, error))
        return true;
    properties_set(arena, &table->properties, REHEARSED_PROPERTY, bytes_of("true"));
    return strstr(error->message, " has no table ") != NULL;
}

void osmia_rehearse(OsmiaConnection *connection) {
    Session *session = connection->session;
    Arena *arena = session->arena;
    session->is_rehearsal = true;
    FOR_EACH (name, session->registry.names[REGISTRY_HANDLER]) {
        const Handler *real = registry_find(&session->registry, REGISTRY_HANDLER, *name);
        if (text_equal(*name, FILES_HANDLER_CLASS))
            continue;
        Handler *stand_in = arena_copy(arena, real, sizeof *real);
        stand_in->create = try_connection;
        stand_in->plan_scan = plan_unless_rehearsed;
        registry_add(arena, &session->real_handlers, REGISTRY_HANDLER, *name, real);
        registry_add(arena, &session->registry, REGISTRY_HANDLER, *name, stand_in);
    }
    osmia_finish(connection);
}
