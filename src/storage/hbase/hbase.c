#include "storage/hbase/hbase.h"

#include "storage/hbase/bulk/bulk.h"
#include "storage/hbase/definition.h"
#include "storage/hbase/plan.h"
#include "storage/hbase/reader.h"
#include "storage/hbase/snapshot/manifest.h"
#include "storage/hbase/writer.h"

static bool check_table(const Context *context, const Table *table, Arena *arena, Error *error) {
    const HBaseTable *stored = hbase_table_open(context, table, arena, error);
    return stored && hbase_check_properties(stored, arena, error);
}

// The timestamp counts as part of the key, since no cell's can change.
static bool find_key(const Context *context, const Table *table, Arena *arena, IndexList *key,
                     Error *error) {
    const HBaseTable *stored = hbase_table_open(context, table, arena, error);
    bool is_snapshot;
    if (!stored || !snapshot_is_named(stored, arena, &is_snapshot, error))
        return false;
    if (stored->version_count || stored->before_ms || is_snapshot)
        return error_set(error,
                         "cannot change the rows of table \"%s\" while hbase.scan.versions, "
                         "hbase.scan.as.of or hive.hbase.snapshot.name shows its past",
                         table->name);
    for (size_t i = 0; i < table->storage.columns.count; i++) {
        if (stored->mapping->by_column[i]->kind < SLOT_CELL)
            LIST_PUSH(arena, *key, i);
    }
    return true;
}

void hbase_register(Arena *arena, Registry *registry) {
    const Field *identity =
        ARENA_MAKE(arena, Field, .name = "row__id", .type = type_of(TYPE_BINARY));
    const Handler *handler =
        ARENA_MAKE(arena, Handler, .name = "HBase", .virtual_columns = identity,
                   .virtual_column_count = 1, .identity = identity, .check = check_table,
                   .propose_columns = hbase_propose_columns, .find_key = find_key,
                   .create = hbase_create, .drop = hbase_drop, .plan_scan = hbase_plan_scan,
                   .reader = &hbase_reader, .choose_writer = hbase_choose_writer);
    registry_add(arena, registry, REGISTRY_HANDLER, HBASE_HANDLER_CLASS, handler);
    registry_add(arena, registry, REGISTRY_HANDLER, "hbasetable", handler);
    registry_add(arena, registry, REGISTRY_HANDLER,
                 "org.apache.hadoop.hive.hbase.HiveHFileOutputFormat", &hfile_output_handler);
}
