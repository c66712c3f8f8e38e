// Sends each row to the staged file of its partition.
#include "base/wire.h"
#include "storage/files/outlets.h"
#include "storage/files/parts.h"
#include "storage/partition.h"

#include <inttypes.h>

#define MOST_PARTITIONS_SETTING "hive.exec.max.dynamic.partitions"

typedef struct Target {
    const char *partition; // its name
    Outlet *outlet;
    uint32_t batch_rows; // how many of the batch's rows it gets
    uint32_t next;       // while they are sorted, where the next one goes
} Target;

typedef struct FilesWriter {
    const Write *write;
    Arena *arena;
    size_t number;
    size_t key_count; // the partition columns, and the bucket if there is one
    const FormatWriter *format;
    void *format_writer;
    int64_t most_partitions;
    Outlets outlets;

    LIST(Target *) targets;
    Map targets_by_name;
    Map targets_by_key; // values that differ, such as NULL and '', can share a name
    Buffer *key;
} FilesWriter;

static bool read_most_partitions(const Context *context, int64_t *most, Error *error) {
    *most = INT64_MAX;
    return properties_read_integer(context->settings, MOST_PARTITIONS_SETTING, 0, INT64_MAX, most,
                                   error);
}

static bool check_partition_count(const Write *write, size_t count, int64_t most, Error *error) {
    if (count <= 1 || count <= (uint64_t)most)
        return true;
    error_set(error, "the rows go to more than %" PRId64 " partitions of table \"%s\"", most,
              write->table->name);
    return error_hint(error, "raise " MOST_PARTITIONS_SETTING ".");
}

static bool begin_write(Write *write, UNUSED Error *error) {
    const Table *table = write->table;
    write->shared = (void *)files_schema(write->context, table, &table->storage, write->arena);
    write->spreading.kind = SPREAD_STAGED;
    return true;
}

static void *open_writer(const Write *write, size_t number, Arena *arena, Error *error) {
    const Format *format = format_find(write->context, write->table->storage.output_format, error);
    if (!format)
        return NULL;
    FilesWriter *writer =
        ARENA_MAKE(arena, FilesWriter, .write = write, .arena = arena, .number = number,
                   .key_count = write->table->partition_columns.count +
                                (write->table->storage.bucket_count > 0),
                   .format = &format->writer,
                   .format_writer = format->writer.open(write->shared, arena, error),
                   .key = buffer_create(arena));
    writer->outlets = (Outlets){.context = write->context,
                                .arena = arena,
                                .format = writer->format,
                                .format_writer = writer->format_writer};
    return writer->format_writer &&
                   read_most_partitions(write->context, &writer->most_partitions, error)
               ? writer
               : NULL;
}

// A file is named for its bucket or, in a table without any, for its writer.
static Target *target_named(FilesWriter *writer, const char *partition, size_t number,
                            Error *error) {
    Arena *arena = writer->arena;
    const char *folder = writer->write->staging_folder;
    if (*partition)
        folder = fs_join(arena, folder, partition);
    const char *suffix =
        writer->format->suffix ? writer->format->suffix(writer->format_writer) : "";
    const char *location = fs_join(arena, folder, arena_format(arena, "%06zu_0%s", number, suffix));
    Target *target = map_get(&writer->targets_by_name, bytes_of(location));
    if (target)
        return target;
    target = ARENA_MAKE(arena, Target, .partition = partition,
                        .outlet = outlets_add(&writer->outlets, location));
    map_put(arena, &writer->targets_by_name, bytes_of(location), target);
    LIST_PUSH(arena, writer->targets, target);
    size_t least_partitions =
        writer->targets.count / max_size(writer->write->table->storage.bucket_count, 1);
    bool is_started =
        check_partition_count(writer->write, least_partitions, writer->most_partitions, error) &&
        (!writer->format->start_file ||
         writer->format->start_file(writer->format_writer, &target->outlet->file, error));
    return is_started ? target : NULL;
}

static Target *add_key(FilesWriter *writer, const Column *const *columns, size_t row,
                       Error *error) {
    const FieldList *fields = &writer->write->table->partition_columns;
    TextList values = {0};
    for (size_t i = 0; i < fields->count; i++) {
        const char *text;
        if (!partition_value_text(writer->write->context, writer->arena, columns[i], row, &text,
                                  error))
            return NULL;
        LIST_PUSH(writer->arena, values, text);
    }
    size_t number = writer->key_count > fields->count
                        ? (size_t)column_integer(columns[fields->count], row)
                        : writer->number;
    Target *target =
        target_named(writer, partition_name(writer->arena, fields, values), number, error);
    if (target)
        map_put(writer->arena, &writer->targets_by_key, buffer_bytes(writer->key), target);
    return target;
}

static Target *target_of_row(FilesWriter *writer, const Column *const *columns, size_t row,
                             Error *error) {
    Buffer *key = writer->key;
    key->length = 0;
    for (size_t i = 0; i < writer->key_count; i++) {
        const Column *column = columns[i];
        size_t width = column->type->width_bytes;
        buffer_append_byte(key, (char)column_is_null(column, row));
        if (column_is_null(column, row))
            continue;
        if (column->type->layout == LAYOUT_STRING)
            wire_write_sized(key, column_bytes(column, row));
        else
            buffer_append(key, (Bytes){(const char *)column->values + row * width, width});
    }
    Target *target = map_get(&writer->targets_by_key, buffer_bytes(key));
    return target ? target : add_key(writer, columns, row, error);
}

static bool write_target(FilesWriter *writer, Target *target, const Batch *batch, Selection rows,
                         Error *error) {
    FormatFile *file = &target->outlet->file;
    if (!writer->format->write(writer->format_writer, file, batch, rows, error))
        return error_prefix(error, "table \"%s\"", writer->write->table->name);
    file->row_count += rows.count;
    return outlets_drain(&writer->outlets, target->outlet, error);
}

// A counting sort gives each partition its rows in one call, in their order.
static bool write_partitioned(FilesWriter *writer, const Batch *batch, Error *error) {
    const Column *const *columns = batch->columns + writer->write->table->storage.columns.count;
    Target *row_targets[BATCH_ROWS];
    Target *touched[BATCH_ROWS];
    size_t touched_count = 0;
    for (size_t row = 0; row < batch->row_count; row++) {
        Target *target = row_targets[row] = target_of_row(writer, columns, row, error);
        if (!target)
            return false;
        if (!target->batch_rows++)
            touched[touched_count++] = target;
    }
    for (uint32_t i = 0, first = 0; i < touched_count; first += touched[i++]->batch_rows)
        touched[i]->next = first;
    uint32_t sorted[BATCH_ROWS];
    for (uint32_t row = 0; row < batch->row_count; row++)
        sorted[row_targets[row]->next++] = row;
    for (size_t i = 0; i < touched_count; i++) {
        Selection rows = {sorted + touched[i]->next - touched[i]->batch_rows,
                          touched[i]->batch_rows};
        touched[i]->batch_rows = 0;
        if (!write_target(writer, touched[i], batch, rows, error))
            return false;
    }
    return true;
}

static bool write_batch(void *opaque, const Batch *batch, Error *error) {
    FilesWriter *writer = opaque;
    if (!batch->row_count)
        return true;
    if (writer->key_count)
        return write_partitioned(writer, batch, error);
    Target *target = writer->targets.count ? writer->targets.items[0]
                                           : target_named(writer, "", writer->number, error);
    return target &&
           write_target(writer, target, batch, (Selection){.count = batch->row_count}, error);
}

static bool close_writer(void *opaque, Bytes *commit_message, Error *error) {
    FilesWriter *writer = opaque;
    Buffer *message = buffer_create(writer->arena);
    FOR_EACH (target, writer->targets) {
        Outlet *outlet = (*target)->outlet;
        if (!context_continues(writer->write->context, error) ||

            !outlets_finish(&writer->outlets, outlet, error))
            return false;
        wire_write_sized(message, bytes_of((*target)->partition));
        wire_write_sized(message, bytes_of(fs_name(outlet->location)));
        wire_write_varint(message, outlet->file.row_count);
        wire_write_varint(message, outlet->file.drained_bytes);
    }
    *commit_message = buffer_bytes(message);
    return true;
}

bool files_read_commit_message(Bytes message, Arena *arena, StagedFileList *files, Error *error) {
    WireReader reader = {.bytes = message};
    while (wire_remaining(&reader)) {
        StagedFile file;
        file.partition = arena_copy_text(arena, wire_read_sized(&reader));
        file.name = arena_copy_text(arena, wire_read_sized(&reader));
        file.row_count = wire_read_varint(&reader);
        file.size = wire_read_varint(&reader);
        LIST_PUSH(arena, *files, file);
    }
    return !reader.failed || error_set(error, "a writer's list of files is cut short");
}

// The session publishes the files. Only here are the partitions of all the writers known.
static bool check_commit(Write *write, BytesList commit_messages, Error *error) {
    StagedFileList files = {0};
    FOR_EACH (message, commit_messages) {
        if (!files_read_commit_message(*message, write->arena, &files, error))
            return false;
    }
    Map partitions = {0};
    FOR_EACH (file, files)
        map_put(write->arena, &partitions, bytes_of(file->partition), file);
    int64_t most;
    return read_most_partitions(write->context, &most, error) &&
           check_partition_count(write, partitions.count, most, error);
}

const WriterMethods files_writer = {.begin = begin_write,
                                    .open = open_writer,
                                    .write = write_batch,
                                    .close = close_writer,
                                    .commit = check_commit};
