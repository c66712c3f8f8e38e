// Looks things up in Hive's metastore.
#include "catalog/metastore/metastore.h"

#include "fs/fs.h"
#include "storage/files/files.h"
#include "storage/partition.h"

enum {
    INSERT_ONLY_TABLES = 2 // a capability, without which such a table cannot even be described
};

bool visit_call(Visit *visit, MetastoreCall call) {
    Metastore *metastore = visit->metastore;
    return metastore_call(&metastore->client, metastore->methods.context, call, visit->arena,
                          &visit->result, visit->error);
}

static ThriftValue capabilities(Arena *arena) {
    return THRIFT_OF(
        arena, 3, THRIFT_STRUCT,
        THRIFT_OF(arena, 1, THRIFT_LIST, thrift_of_integer(0, THRIFT_I32, INSERT_ONLY_TABLES)));
}

bool visit_fetch(Visit *visit, EntryKey key) {
    ThriftValue database = thrift_of_text(1, key.database);
    ThriftValue name = thrift_of_text(2, key.table);
    if (key.kind == ENTRY_DATABASE)
        return CALL(visit, "get_database", 1, database);
    if (key.kind == ENTRY_FUNCTION)
        return CALL(visit, "get_function", 2, database, name);
    if (key.kind == ENTRY_PARTITION)
        return CALL(visit, "get_partition_by_name", 2, database, name,
                    thrift_of_text(3, key.partition));
    ThriftValue request =
        THRIFT_OF(visit->arena, 1, THRIFT_STRUCT, database, name, capabilities(visit->arena));
    bool is_answered = CALL(visit, "get_table_req", 2, request);
    visit->result = is_answered ? thrift_field(visit->result, 1) : NULL;
    return is_answered;
}

bool visit_fetch_partitions(Visit *visit, EntryKey table, TextList names) {
    return CALL(visit, "get_partitions_by_names", 2, thrift_of_text(1, table.database),
                thrift_of_text(2, table.table), thrift_of_texts(visit->arena, 3, names));
}

// Avro's columns follow its schema, and the metastore may have older ones or none.
static void derive_columns(const Catalog *catalog, Table *table, Arena *arena) {
    Table derived = *table;
    if (table->storage.location &&
        files_derive_columns(catalog->context, &derived, arena, &(Error){0}))
        *table = derived;
}

static bool find(Catalog *catalog, EntryKey key, Arena *arena, const void **entry, Error *error) {
    Visit visit = {(Metastore *)catalog, arena, error, NULL};
    *entry = NULL;
    if (!visit_fetch(&visit, key))
        return false;
    if (!visit.result)
        return true;
    *entry = entry_decode(key.kind, visit.result, arena, error);
    if (*entry && key.kind == ENTRY_TABLE)
        derive_columns(catalog, (Table *)*entry, arena);
    return *entry || error_prefix(error, "cannot use %s", entry_describe(arena, key));
}

static bool take_names(const Visit *visit, TextList *names) {
    FOR_EACH_THRIFT_ITEM (name, visit->result)
        if (name->type == THRIFT_STRING)
            LIST_PUSH(visit->arena, *names, arena_copy_text(visit->arena, name->bytes));
    texts_sort_unique(names);
    return true;
}

static bool list_databases(Catalog *catalog, Arena *arena, TextList *names, Error *error) {
    Visit visit = {(Metastore *)catalog, arena, error, NULL};
    return CALL(&visit, "get_all_databases", 0, thrift_of_text(1, NULL)) &&
           take_names(&visit, names);
}

static bool list_tables(Catalog *catalog, const char *database, Arena *arena, TextList *names,
                        Error *error) {
    Visit visit = {(Metastore *)catalog, arena, error, NULL};
    return CALL(&visit, "get_all_tables", 0, thrift_of_text(1, database)) &&
           take_names(&visit, names);
}

static bool list_functions(Catalog *catalog, const char *database, Arena *arena, TextList *names,
                           Error *error) {
    Visit visit = {(Metastore *)catalog, arena, error, NULL};
    return CALL(&visit, "get_functions", 0, thrift_of_text(1, database), thrift_of_text(2, "*")) &&
           take_names(&visit, names);
}

// Only the names are fetched here, which is quick for any number of them.
static bool list_partitions(Catalog *catalog, const Table *table, const char *prefix, Arena *arena,
                            PartitionList *partitions, Error *error) {
    Visit visit = {(Metastore *)catalog, arena, error, NULL};
    TextList names = {0};
    if (!CALL(&visit, "get_partition_names", 0, thrift_of_text(1, table->database),
              thrift_of_text(2, table->name), thrift_of_integer(3, THRIFT_I16, -1)) ||
        !take_names(&visit, &names))
        return false;
    FOR_EACH (name, names) {
        Partition partition = {0};
        if (!partition_parse_name(arena, &table->partition_columns, bytes_of(*name),
                                  &partition.values))
            return error_set(
                error, "the metastore's partition %s does not fit the columns of table \"%s\"",
                *name, table->name);
        if (bytes_start_with(bytes_of(*name), bytes_of(prefix)))
            LIST_PUSH(arena, *partitions, partition);
    }
    return true;
}

// Partitions mostly differ in their location alone, so they share the rest.
static bool take_storage(const ThriftValue *stored, const ThriftValue **model, Storage *storage,
                         Arena *arena, Visit *visit) {
    const ThriftValue *own = thrift_field(stored, PARTITION_STORAGE);
    bool is_alike = *model && thrift_count(own) == thrift_count(*model);
    FOR_EACH_THRIFT_ITEM (field, own)
        is_alike = is_alike && (field->id == STORAGE_LOCATION ||
                                thrift_equal(field, thrift_field(*model, field->id)));
    storage->location = decode_location(own, STORAGE_LOCATION, arena);
    if (is_alike && storage->location)
        return true;
    const Partition *partition = entry_decode(ENTRY_PARTITION, stored, arena, visit->error);
    *model = own;
    if (partition)
        *storage = partition->storage;
    return partition != NULL;
}

static const char *name_of_stored(const Table *table, const ThriftValue *stored, Arena *arena) {
    TextList values = {0};
    FOR_EACH_THRIFT_ITEM (value, thrift_field(stored, PARTITION_VALUES))
        if (value->type == THRIFT_STRING && values.count < table->partition_columns.count)
            LIST_PUSH(arena, values, arena_copy_text(arena, value->bytes));
    return partition_name(arena, &table->partition_columns, values);
}

static bool load_some(Visit *visit, const Table *table, PartitionList partitions, Arena *arena) {
    TextList names = {0};
    Map by_name = {0};
    FOR_EACH (partition, partitions) {
        LIST_PUSH(visit->arena, names,
                  partition_name(visit->arena, &table->partition_columns, partition->values));
        map_put(visit->arena, &by_name, bytes_of(LIST_LAST(names)), partition);
    }
    if (!visit_fetch_partitions(visit, table_key(table->database, table->name), names))
        return false;
    const ThriftValue *model = NULL;
    Storage storage = {0};
    FOR_EACH_THRIFT_ITEM (stored, visit->result) {
        const char *name = name_of_stored(table, stored, visit->arena);
        Partition *partition = map_get(&by_name, bytes_of(name));
        if (!take_storage(stored, &model, &storage, arena, visit))
            return error_prefix(visit->error, "cannot use %s",
                                entry_describe(arena, partition_key(table, name)));
        if (partition)
            partition->storage = storage;
    }
    FOR_EACH (partition, partitions)
        if (!partition->storage.location)
            return error_set(
                visit->error, "partition %s of table \"%s\" was dropped while the statement ran",
                partition_name(arena, &table->partition_columns, partition->values), table->name);
    return true;
}

static bool load_partitions(Catalog *catalog, const Table *table, PartitionList partitions,
                            Arena *arena, Error *error) {
    Visit visit = {(Metastore *)catalog, arena_create(), error, NULL};
    bool is_loaded = true;
    for (size_t first = 0; is_loaded && first < partitions.count; first += ENTRIES_PER_CALL) {
        PartitionList some = {partitions.items + first,
                              min_size(ENTRIES_PER_CALL, partitions.count - first), 0};
        is_loaded = load_some(&visit, table, some, arena);
        arena_reset(visit.arena);
    }
    arena_destroy(visit.arena);
    return is_loaded;
}

static void add_if_within(Visit *visit, const char *folder, EntryKey key, const char *location,
                          OccupantList *occupants) {
    const char *place = location ? fs_resolve(location, visit->arena) : NULL;
    if (place && (!folder || fs_is_within(place, folder)))
        LIST_PUSH(visit->arena, *occupants, {key, place});
}

static bool add_occupants_of(Visit *visit, const char *folder, const char *database,
                             OccupantList *occupants) {
    Arena *arena = visit->arena;
    TextList names = {0};
    if (!list_tables(&visit->metastore->methods, database, arena, &names, visit->error) ||
        !visit_fetch(visit, database_key(database)))
        return false;
    add_if_within(visit, folder, database_key(database),
                  decode_location(visit->result, DATABASE_LOCATION, arena), occupants);
    for (size_t first = 0; first < names.count; first += ENTRIES_PER_CALL) {
        TextList some = {names.items + first, min_size(ENTRIES_PER_CALL, names.count - first), 0};
        ThriftValue request = THRIFT_OF(arena, 1, THRIFT_STRUCT, thrift_of_text(1, database),
                                        thrift_of_texts(arena, 2, some), capabilities(arena));
        if (!CALL(visit, "get_table_objects_by_name_req", 3, request))
            return false;
        FOR_EACH_THRIFT_ITEM (table, thrift_field(visit->result, 1))
            add_if_within(
                visit, folder,
                table_key(database, arena_copy_lower(arena, thrift_bytes(table, TABLE_NAME))),
                decode_location(thrift_field(table, TABLE_STORAGE), STORAGE_LOCATION, arena),
                occupants);
    }
    return true;
}

// The metastore cannot search by location. Every table is looked at, but only if the folder has one
// inside it that is not a partition's.
static bool list_occupants(Catalog *catalog, const char *folder, Arena *arena,
                           OccupantList *occupants, Error *error) {
    Visit visit = {(Metastore *)catalog, arena, error, NULL};
    FileEntryList entries = {0};
    TextList databases = {0};
    bool may_have_tenants = !folder;
    if (folder && !fs_list(catalog->context, folder, arena, &entries, error))
        return false;
    FOR_EACH (entry, entries)
        may_have_tenants |= entry->is_folder && !fs_is_hidden(entry->location) &&
                            !strchr(fs_name(entry->location), '=');
    if (may_have_tenants && !list_databases(catalog, arena, &databases, error))
        return false;
    FOR_EACH (database, databases)
        if (!add_occupants_of(&visit, folder, *database, occupants))
            return false;
    return true;
}

static bool try_lock(Catalog *catalog, const char *name, LockMode mode, bool *is_held,
                     Error *error) {
    Catalog *local = ((Metastore *)catalog)->local;
    return local->try_lock(local, name, mode, is_held, error);
}

static void disconnect(void *client) {
    metastore_disconnect(client);
}

Catalog *metastore_catalog_open(const MetastoreOptions *options, Catalog *local,
                                const char *agent_prefix, Arena *arena) {
    Metastore *metastore =
        ARENA_MAKE(arena, Metastore,
                   {find, list_databases, list_tables, list_functions, list_partitions,
                    list_occupants, metastore_apply, try_lock, load_partitions,
                    metastore_list_constraints, metastore_lock_entries, metastore_unlock_entries,
                    metastore_prepare, metastore_rename_table, .is_shared = true},
                   local, .client.options = options);
    arena_on_release(arena, disconnect, &metastore->client);
    metastore->lease = lease_create(metastore, agent_prefix, arena);
    return &metastore->methods;
}
