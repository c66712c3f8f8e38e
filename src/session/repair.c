// MSCK REPAIR TABLE: makes the catalog's partitions agree with the key=value folders.
#include "session/partitions.h"
#include "session/settings.h"
#include "session/statements.h"

typedef struct Repair {
    Run *run;
    const Table *table;
    Map known_names;
    Map known_locations;
    Map found_names;
    PartitionList found; // not in the catalog
    bool skips_invalid;
} Repair;

static bool pass_over(Repair *repair, const char *location) {
    Run *run = repair->run;
    error_format_prefix(run->error, "the folder %s is no partition of table \"%s\"", location,
                        repair->table->name);
    if (!repair->skips_invalid)
        return error_hint(run->error, "move it away, or SET hive.msck.path.validation=skip.");
    return true;
}

static bool add_found(Repair *repair, const char *location, TextList values) {
    Run *run = repair->run;
    Bytes name = bytes_of(partition_name(run->arena, &repair->table->partition_columns, values));
    if (map_get(&repair->known_names, name) ||
        map_get(&repair->known_locations, bytes_of(location)))
        return true;
    const char *twin = map_get(&repair->found_names, name);
    if (twin)
        return error_set(run->error, "the folders %s and %s are both the partition %s", twin,
                         location, name.data);
    map_put(run->arena, &repair->found_names, name, location);
    values.items = arena_copy(run->arena, values.items, values.count * sizeof *values.items);
    Partition partition = {values, repair->table->storage};
    partition.storage.location = location;
    LIST_PUSH(run->arena, repair->found, partition);
    return true;
}

// `values` has those of the folders above, and room for the rest.
static bool search(Repair *repair, const char *folder, TextList values) {
    Run *run = repair->run;
    const Table *table = repair->table;
    FileEntryList entries = {0};
    if (values.count == table->partition_columns.count)
        return add_found(repair, folder, values);
    if (!context_continues(&run->context, run->error) ||
        !fs_list(&run->context, folder, run->arena, &entries, run->error))
        return false;
    size_t column = values.count++;
    const Field *field = &table->partition_columns.items[column];
    FOR_EACH (entry, entries) {
        const char *value = NULL;
        bool is_named =
            entry->is_folder &&
            partition_parse_folder(run->arena, field, bytes_of(fs_name(entry->location)), &value);
        if (!is_named && (!entry->is_folder || fs_is_hidden(entry->location) ||
                          map_get(&repair->known_locations, bytes_of(entry->location))))
            continue;
        if (!is_named)
            error_format(run->error, "its name is not %s=value", field->name);
        values.items[column] = is_named ? partition_normal_value(run, table, column, value) : NULL;
        if (!(values.items[column] ? search(repair, entry->location, values)
                                   : pass_over(repair, entry->location)))
            return false;
    }
    return true;
}

static bool find_new(Repair *repair, PartitionList known) {
    Run *run = repair->run;
    const Table *table = repair->table;
    FOR_EACH (partition, known) {
        map_put(run->arena, &repair->known_names,
                bytes_of(partition_name(run->arena, &table->partition_columns, partition->values)),
                partition);
        map_put(run->arena, &repair->known_locations, bytes_of(partition->storage.location),
                partition);
    }
    // The table is locked, so a long search need not hold up commits to others.
    snapshot_release(run);
    size_t count = table->partition_columns.count;
    return !count || search(repair, table->storage.location,
                            (TextList){ARENA_ARRAY(run->arena, const char *, count), 0, count});
}

static bool find_lost(Run *run, PartitionList known, PartitionList *lost) {
    FOR_EACH (partition, known) {
        FileEntry folder;
        if (!fs_status(&run->context, partition->storage.location, &folder, run->error))
            return false;
        if (!folder.location)
            LIST_PUSH(run->arena, *lost, *partition);
    }
    return true;
}

static void report(Run *run, const Table *table, const char *heading, PartitionList partitions) {
    Buffer *line = buffer_create(run->arena);
    buffer_append_text(line, heading);
    FOR_EACH (partition, partitions)
        buffer_format(line, "\t%s:%s", table->name,
                      partition_name(run->arena, &table->partition_columns, partition->values));
    if (partitions.count)
        RESULT_ROW(run, buffer_text(line));
}

bool run_repair(Run *run, const Statement *statement) {
    const Table *table = lock_table(run, statement->table, LOCK_EXCLUSIVE)
                             ? table_find_of_files(run, statement->table, "repair")
                             : NULL;
    Repair repair = {
        .run = run,
        .table = table,
        .skips_invalid = !bytes_equal_ignoring_case(
            bytes_of(setting_text(run->session, "hive.msck.path.validation")), "throw")};
    PartitionList known = {0};
    PartitionList lost = {0};
    if (!table || !partitions_list(run, table, &known) ||
        (statement->adds_partitions && !find_new(&repair, known)) ||
        ((statement->drops_partitions || !statement->repairs) && !find_lost(run, known, &lost)))
        return false;
    if (!statement->repairs) {
        result_begin(run, "result");
        report(run, table, "Partitions not in metastore:", repair.found);
        report(run, table, "Partitions missing from filesystem:", lost);
        return true;
    }
    Commit *commit = commit_create(run);
    if (!commit || !commit_begin(commit))
        return false;
    FOR_EACH (partition, lost)
        commit_change_partition(commit, table, partition, NULL);
    FOR_EACH (partition, repair.found)
        commit_change_partition(commit, table, NULL, partition);
    return commit_finish(commit);
}
