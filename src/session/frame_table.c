// The public API's tables over Arrow data.
#include "session/commit.h"
#include "session/connection.h"
#include "session/definition.h"
#include "session/warehouse.h"
#include "storage/arrow/frames.h"

static bool add_table(Run *run, const char *name, struct ArrowArrayStream *rows) {
    Table *table = ARENA_MAKE(run->arena, Table, .database = run->session->database,
                              .name = arena_copy_lower(run->arena, bytes_of(name)),
                              .kind = TABLE_EXTERNAL, .owner = run->session->user);
    properties_set(run->arena, &table->properties, TEMPORARY_PROPERTY, bytes_of("true"));
    const Table *before;
    if (!temporary_tables_open(run) ||
        !table_lookup(run, (TableName){.name = table->name}, &before))
        return false;
    before = before && table_is_temporary(before) ? before : NULL;
    if (before && !(before->handler && text_equal(before->handler, FRAME_HANDLER_CLASS)))
        return error_set(run->error, "table \"%s\" already exists", table->name);
    snapshot_release(run);
    Catalog *catalog = run->session->warehouse->temporary_catalog;
    CatalogChange change = {table_key(table->database, table->name), before, table};
    return check_name(run, "table", table->name, 0) &&
           frame_keep(&run->context, rows, table, run->arena, run->error) &&
           table_check(run, table) &&
           catalog->apply(catalog, (CatalogChangeList){&change, 1, 1}, false, run->error) &&
           (!before || table_drop_from_store(run, before));
}

bool osmia_add_table(OsmiaConnection *connection, const char *name, struct ArrowArrayStream *rows) {
    osmia_finish(connection);
    bool is_added = add_table(connection->run, name, rows);
    connection->error.has_position = false;
    locks_release(connection->run);
    rows->release(rows);
    return is_added;
}
