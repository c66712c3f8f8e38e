#include "text_table.h"

#include "fs/fs.h"
#include "types/text_format.h"

#include <stdlib.h>

static void remove_folder(void *opaque) {
    TextTable *text = opaque;
    Error error;
    assert_true(fs_remove(text->context, text->table.storage.location, &error));
}

TextTable *text_table_create(Arena *arena) {
    Registry *registry = ARENA_NEW(arena, Registry);
    files_register(arena, registry);
    TextTable *text = ARENA_MAKE(arena, TextTable, .arena = arena,
                                 .context = test_context(arena, registry), .table.name = "t");
    text->table.storage.location = mkdtemp(arena_format(arena, "/tmp/osmia-text-XXXXXX"));
    arena_on_release(arena, remove_folder, text);
    Error error;
    assert_true(files_set_format(text->context, "TextFile", &text->table.storage, &error));
    properties_set(arena, &text->table.storage.serde_properties, "field.delim", bytes_of(","));
    return text;
}

void text_table_add_column(TextTable *text, const Type *type) {
    FieldList *columns = &text->table.storage.columns;
    LIST_PUSH(text->arena, *columns,
              {.name = arena_format(text->arena, "c%zu", columns->count), .type = type});
}

void text_table_set(TextTable *text, const char *key, const char *value) {
    properties_set(text->arena, &text->table.properties, key, bytes_of(value));
    properties_set(text->arena, (Properties *)text->context->settings, key, bytes_of(value));
}

void text_table_put(TextTable *text, const char *name, Bytes bytes) {
    const char *location = fs_join(text->arena, text->table.storage.location, name);
    Error error;
    assert_true(fs_remove(text->context, location, &error));
    assert_true(fs_make_folders(text->context, fs_parent(text->arena, location), &error));
    OutputFile *file = fs_create(text->context, location, text->arena, &error);
    assert_true(file && fs_write(file, bytes, &error));
}

static bool print_split(const Scan *scan, const ReaderMethods *methods, void *reader, Buffer *rows,
                        Error *error) {
    Batch batch = {.column_count = scan->columns.count,
                   .columns = ARENA_ARRAY(scan->arena, const Column *, scan->columns.count)};
    while (methods->next_batch(reader, &batch.row_count, error)) {
        if (!batch.row_count)
            return true;
        for (size_t i = 0; i < batch.column_count; i++)
            batch.columns[i] = column_flatten(
                scan->arena, methods->read_column(reader, i, (Selection){.count = batch.row_count},
                                                  scan->arena, error));
        text_append_rows(rows, &batch, NULL);
        for (size_t row = 0; !batch.column_count && row < batch.row_count; row++)
            buffer_append_byte(rows, '\n');
    }
    return false;
}

static bool print_table(TextTable *text, Scan *scan, Buffer *rows, Error *error) {
    const Handler *handler = handler_find(text->context, &text->table, error);
    if (!handler->check(text->context, &text->table, scan->arena, error) ||
        !handler->plan_scan(scan, error))
        return false;
    void *reader = handler->reader->open(scan, scan->arena, error);
    FOR_EACH (split, scan->splits) {
        if (!handler->reader->start_split(reader, *split, error) ||
            !print_split(scan, handler->reader, reader, rows, error))
            return false;
    }
    return true;
}

const char *text_table_read(TextTable *text, size_t column_count) {
    Scan scan = {.context = text->context,
                 .arena = arena_create(),
                 .table = &text->table,
                 .partitions = text->partitions,
                 .predicate = &(Predicate){.kind = PREDICATE_AND}};
    for (size_t i = 0; i < column_count; i++)
        LIST_PUSH(scan.arena, scan.columns, i);
    Buffer *rows = buffer_create(text->arena);
    Error *error = ARENA_NEW(text->arena, Error);
    bool is_read = print_table(text, &scan, rows, error);
    arena_destroy(scan.arena);
    return is_read ? buffer_text(rows) : error->message;
}

const char *text_table_write(TextTable *text, const Batch *batches, size_t count,
                             StagedFileList *files) {
    Error *error = ARENA_NEW(text->arena, Error);
    const WriterMethods *methods = handler_find(text->context, &text->table, error)->writer;
    Write write = {.context = text->context,
                   .arena = text->arena,
                   .table = &text->table,
                   .staging_folder = text->table.storage.location};
    assert_true(fs_remove(text->context, write.staging_folder, error));
    void *writer =
        methods->begin(&write, error) ? methods->open(&write, 0, text->arena, error) : NULL;
    bool is_written = writer != NULL;
    for (size_t i = 0; is_written && i < count; i++)
        is_written = methods->write(writer, &batches[i], error);
    Bytes message;
    is_written = is_written && methods->close(writer, &message, error) &&
                 files_read_commit_message(message, text->arena, files, error);
    return is_written ? "" : error->message;
}
