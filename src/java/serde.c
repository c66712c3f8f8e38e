// A SerDe in Java turns a batch of its records into LazyBinary ones, and back.
#include "java/function_call.h"
#include "java/java.h"
#include "java/storage.h"

static void *open_task(const RowSchema *schema, const char *kind, const char *class_name,
                       const char *subject, Arena *arena, Error *error) {
    JavaStorage *storage = ARENA_MAKE(arena, JavaStorage, .arena = arena);
    storage->channel = java_channel_open(schema->context, kind, class_name, subject, arena, error);
    if (!storage->channel || !row_coder_open(&storage->rows, schema->context, schema->table_name,
                                             schema->columns, arena, error))
        return NULL;
    request_add_columns(storage->channel, schema->columns, arena);
    request_add_properties(storage->channel, &schema->options);
    if (java_channel_call(storage->channel, error))
        storage->own_type = reply_type(storage->channel, arena, error);
    return storage->own_type ? storage : NULL;
}

void *java_storage_open(const RowSchema *schema, Arena *arena, Error *error) {
    return open_task(schema, "storage", schema->serde,
                     arena_format(arena, "the Java classes of table \"%s\"", schema->table_name),
                     arena, error);
}

static void *open_key_factory(const RowSchema *schema, Arena *arena, Error *error) {
    return open_task(schema, "key", "org.apache.hadoop.hive.hbase.HBaseSerDeParameters",
                     arena_format(arena, "the key factory of table \"%s\"", schema->table_name),
                     arena, error);
}

const Column *java_storage_column(void *storage, size_t column, Selection rows, Arena *arena,
                                  Error *error) {
    const RowCoder *coder = &((JavaStorage *)storage)->rows;
    return coder->serde->read_column(coder->state, &coder->records, column, rows, arena, error);
}

static bool start_batch(void *opaque, Records *records, Error *error) {
    JavaStorage *storage = opaque;
    request_begin(storage->channel, "decode");
    request_add_records(storage->channel, records);
    return java_channel_call(storage->channel, error) &&
           reply_rows(storage->channel, &storage->rows, error);
}

static const Column *read_column(void *storage, UNUSED const Records *records, size_t column,
                                 Selection rows, Arena *arena, Error *error) {
    return java_storage_column(storage, column, rows, arena, error);
}

static bool write_rows(void *opaque, const Batch *batch, Selection rows, RecordSink sink,
                       Error *error) {
    JavaStorage *storage = opaque;
    request_begin(storage->channel, "encode");
    if (!request_add_rows(storage->channel, &storage->rows, batch, rows, error) ||
        !java_channel_call(storage->channel, error))
        return false;
    Records records = reply_records(storage->channel);
    bool are_lines = bytes_equal(sink.terminator, bytes_of("\n"));
    for (size_t i = 0; i < records.count; i++) {
        Bytes record = records_bytes(&records, i);
        if (are_lines &&
            (memchr(record.data, '\n', record.length) || memchr(record.data, '\r', record.length)))
            return error_set(error, "the SerDe put a line break in a row of a text file");
        buffer_append(sink.buffer, record);
        buffer_append(sink.buffer, sink.terminator);
        if (sink.ends)
            sink.ends[i] = sink.buffer->length;
    }
    return true;
}

static bool derive_columns(RowSchema *schema, Arena *arena, Error *error) {
    if (schema->columns.count)
        return true;
    const JavaStorage *storage = java_storage_open(schema, arena, error);
    if (storage)
        schema->columns = storage->own_type->children;
    return storage != NULL;
}

const Serde java_serde = {.name = "a Java SerDe",
                          .derive_columns = derive_columns,
                          .open = java_storage_open,
                          .start_batch = start_batch,
                          .read_column = read_column,
                          .write = write_rows};

static const Serde key_factory = {.name = "a key factory",
                                  .open = open_key_factory,
                                  .start_batch = start_batch,
                                  .read_column = read_column,
                                  .write = write_rows};

bool java_define_thrift_table(const Context *context, Table *table, Arena *arena, Error *error) {
    Properties options = table_options(arena, table, &table->storage);
    const char *class_name = properties_get(&options, "serialization.class", NULL);
    if (table->storage.columns.count || !class_name || !strstr(table->storage.serde, "Thrift") ||
        properties_find(&options, "thrift.schema.literal") ||
        properties_find(&options, "thrift.schema.url") || !java_user_jars(context, arena).count)
        return true;
    JavaChannel *channel =
        java_channel_open(context, "thrift", class_name,
                          arena_format(arena, "the Thrift class %s", class_name), arena, error);
    if (!channel || !java_channel_call(channel, error))
        return false;
    properties_set(arena, &table->storage.serde_properties, "thrift.schema.literal",
                   bytes_of(reply_text(channel, arena)));
    return true;
}

void java_register(Arena *arena, Registry *registry) {
    for (const Function *function = java_functions; function->name; function++)
        registry_add(arena, registry, REGISTRY_FUNCTION, function->name, function);
    registry_add(arena, registry, REGISTRY_SERDE, "org.apache.hadoop.hive.hbase.HBaseKeyFactory",
                 &key_factory);
}
