#include "session/writing.h"

#include "plan/planner.h"
#include "session/handover.h"
#include "session/settings.h"
#include "session/spark.h"

typedef struct OpenWriter {
    const WriterMethods *methods;
    void *writer;
} OpenWriter;

bool writing_is_dynamic(const Writing *writing) {
    FOR_EACH (value, writing->partition)
        if (!*value)
            return true;
    return false;
}

// Handlers name their store's table in a property such as hbase.table.name.
static const char *name_in_store(Arena *arena, const Table *table) {
    Properties options = table_options(arena, table, &table->storage);
    FOR_EACH (option, options) {
        const char *suffix = strchr(option->key, '.');
        if (suffix && text_equal(suffix, ".table.name"))
            return option->value.data;
    }
    return NULL;
}

static bool may_share_store(Arena *arena, const Table *one, const Table *other) {
    if (!one->handler || !other->handler || !text_equal(one->handler, other->handler))
        return false;
    const char *names[] = {name_in_store(arena, one), name_in_store(arena, other)};
    return !names[0] || !names[1] || strcasestr(names[0], names[1]) ||
           strcasestr(names[1], names[0]);
}

bool run_reads_table(const Run *run, const Table *table) {
    FOR_EACH (read, run->tables_read)
        if ((text_equal((*read)->database, table->database) &&
             text_equal((*read)->name, table->name)) ||
            may_share_store(run->arena, *read, table))
            return true;
    return false;
}

bool find_destination(Run *run, const Table *table, TextList values, Storage *storage) {
    const Partition *partition = NULL;
    if (values.count && !partition_lookup(run, table, values, &partition))
        return false;
    *storage = partition      ? partition->storage
               : values.count ? partition_create(run, table, values)->storage
                              : table->storage;
    return true;
}

// One partition is written as a table without any. Rows that join others take their format.
static bool choose_written_table(Run *run, Writing *writing) {
    const Table *table = writing->table;
    Table *written = arena_copy(run->arena, table, sizeof *table);
    writing->write.table = written;
    if (!writing->partition.count || writing_is_dynamic(writing))
        return true;
    Storage destination;
    if (!find_destination(run, table, writing->partition, &destination))
        return false;
    if (!writing->overwrites)
        written->storage = destination;
    written->storage.location = destination.location;
    written->storage.columns = table->storage.columns;
    written->partition_columns = (FieldList){0};
    return true;
}

static bool prepare(Run *run, Writing *writing) {
    TableSource tables = run_table_source(run);
    writing->handler = handler_find(&run->context, writing->table, run->error);
    if (!writing->handler)
        return false;

    writing->write = (Write){.context = &run->context,
                             .arena = arena_create_child(run->arena),
                             .kind = writing->kind,
                             .assigned = writing->assigned,
                             .overwrites = writing->overwrites,
                             .reads_its_target = run_reads_table(run, writing->table),
                             .spreading.is_offered = run->context.delegations != NULL};
    writing->methods = handler_writer(writing->handler, &writing->write);
    if (!writing->methods)
        return handler_refuse(writing->handler, writing->table, "write to", run->error);
    writing->writers_arena = arena_create_child(writing->write.arena);
    return choose_written_table(run, writing) &&
           plan_query(&run->context, &tables, writing->query, run->error);
}

static void *open_writer(void *owner, size_t number, Error *error) {
    Writing *writing = owner;
    const WriterMethods *methods = writing->methods;
    void *writer =
        methods->open(&writing->write, number, arena_create_child(writing->writers_arena), error);
    if (!writer)
        return NULL;
    LIST_PUSH(writing->writers_arena, writing->writers, writer);
    return ARENA_MAKE(writing->writers_arena, OpenWriter, methods, writer);
}

static bool write_batch(void *opened, const Batch *batch, Error *error) {
    const OpenWriter *writer = opened;
    return writer->methods->write(writer->writer, batch, error);
}

static bool write_here(Run *run, Writing *writing) {
    Sink sink = {writing, open_writer, write_batch};
    if (!execution_drain(run_execution_context(run), run->session->engine, writing->query, &sink,
                         run->error))
        return false;
    FOR_EACH (writer, writing->writers) {
        Bytes message = {"", 0};
        if (!writing->methods->close(*writer, &message, run->error))
            return false;
        LIST_PUSH(run->arena, writing->messages, arena_copy_bytes(run->arena, message));
    }
    if (!writing->table->handler)
        arena_reset(writing->writers_arena);
    return true;
}

static bool drain(Commit *commit, Writing *writing) {
    Run *run = commit->run;
    const WriterMethods *methods = writing->methods;
    if (!writing->table->handler) {
        writing->write.staging_folder =
            workspace_stage(commit->workspace, writing->write.table->storage.location);
        if (!writing->write.staging_folder)
            return false;
    }
    if (run->session->is_rehearsal)
        return true;
    writing->is_open = !methods->begin || methods->begin(&writing->write, run->error);
    if (!writing->is_open)
        return false;
    if (run->handover)
        return writing_hand_over(run, writing);
    bool is_in_tasks;
    return writing_spread(commit, writing, &is_in_tasks) &&
           (is_in_tasks || write_here(run, writing));
}

static bool drain_all(Commit *commit, WritingList writings) {
    Run *run = commit->run;
    FOR_EACH (writing, writings)
        if (!drain(commit, writing))
            return false;
    FOR_EACH (writing, writings) {
        const WriterMethods *methods = writing->methods;
        if (!context_continues(&run->context, run->error))
            return false;
        bool is_begun = writing->is_open;
        writing->is_open = false;
        if (is_begun && methods->commit &&
            !methods->commit(&writing->write, writing->messages, run->error))
            return false;
    }
    return true;
}

bool writings_run(Commit *commit, WritingList writings) {
    Run *run = commit->run;
    FOR_EACH (writing, writings)
        if (!prepare(run, writing))
            return false;
    snapshot_release(run);
    if (drain_all(commit, writings))
        return true;
    FOR_EACH (writing, writings)
        if (writing->is_open && writing->methods->abort)
            writing->methods->abort(&writing->write, run->error);
    return false;
}

static bool is_same_format(const Storage *one, const Storage *other) {
    if (!text_equal(one->serde, other->serde) ||
        !text_equal(one->input_format, other->input_format) ||
        one->serde_properties.count != other->serde_properties.count)
        return false;
    FOR_EACH (property, one->serde_properties) {
        const Property *match = properties_find(&other->serde_properties, property->key);
        if (!match || !bytes_equal(match->value, property->value))
            return false;
    }
    return true;
}

static bool change_partition(Commit *commit, const Table *table, TextList values,
                             const Storage *written, Publication *publication, Map *changed) {
    Run *run = commit->run;
    const char *name = entry_describe(
        run->arena,
        partition_key(table, partition_name(run->arena, &table->partition_columns, values)));
    const Partition *earlier = map_get(changed, bytes_of(name));
    const Partition *before = earlier;
    if (!before && !partition_lookup(run, table, values, &before))
        return false;
    if (before && written && (earlier || !publication->overwrites) &&
        !is_same_format(&before->storage, written)) {
        error_format(run->error,
                     "cannot add rows to %s, which is stored in another format than they are",
                     name);
        return error_hint(run->error,
                          "give every partition column its value, or overwrite the partition.");
    }
    if (before && written && !publication->overwrites &&
        !files_check_retyping(&run->context, &before->storage, written->columns, run->error))
        return error_prefix(run->error, "cannot add rows to %s", name);
    Partition *after = partition_create(run, table, values);
    const char *location = before ? before->storage.location : after->storage.location;
    if (written)
        after->storage = *written;
    else if (before && !publication->overwrites)
        after->storage = before->storage;
    after->storage.location = publication->target = location;
    map_put(run->arena, changed, bytes_of(name), after);
    commit_change_partition(commit, table, before, after);
    return true;
}

bool publish_in_table(Commit *commit, const Table *table, TextList values, const Storage *written,
                      Publication publication, Map *changed) {
    publication.target = table->storage.location;
    publication.purges = table_purges(table);
    if (*table->database)
        commit_rewrite(commit, table, values);
    return (!values.count ||
            change_partition(commit, table, values, written, &publication, changed)) &&
           commit_publish(commit, publication);
}

static bool list_written_partitions(Run *run, const Writing *writing, TextList *names) {
    StagedFileList files = {0};
    FOR_EACH (message, writing->messages)
        if (!files_read_commit_message(*message, run->arena, &files, run->error))
            return false;
    FOR_EACH (file, files)
        LIST_PUSH(run->arena, *names, file->partition);
    texts_sort_unique(names);
    if (!names->count && setting_is_on(run->session, "hive.error.on.empty.partition"))
        return error_set(run->error,
                         "the statement writes no partition of table \"%s\", and "
                         "hive.error.on.empty.partition is true",
                         writing->table->name);
    return true;
}

static bool publish(Commit *commit, const Writing *writing, Map *changed) {
    Run *run = commit->run;
    const Table *table = writing->table;
    const Storage *written = &writing->write.table->storage;
    Publication publication = {.staged = writing->write.staging_folder,
                               .overwrites = writing->overwrites};
    TextList names = {0};
    if (!writing_is_dynamic(writing))
        return publish_in_table(commit, table, writing->partition, written, publication, changed);
    if (!list_written_partitions(run, writing, &names))
        return false;
    FOR_EACH (name, names) {
        TextList values;
        if (!partition_parse_name(run->arena, &table->partition_columns, bytes_of(*name), &values))
            return error_set(run->error, "\"%s\" is not the name of a partition of table \"%s\"",
                             *name, table->name);
        publication.staged = fs_join(run->arena, writing->write.staging_folder, *name);
        if (!publish_in_table(commit, table, values, written, publication, changed))
            return false;
    }
    return true;
}

bool writings_publish(Commit *commit, WritingList writings) {
    Map changed = {0};
    FOR_EACH (writing, writings) {
        if (writing->table->handler)
            commit_rewrite(commit, writing->table, (TextList){0});
        else if (!publish(commit, writing, &changed))
            return false;
    }
    return true;
}
