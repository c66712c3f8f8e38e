// Reads splits through their formats, and adds the partition and virtual columns.
#include "serde/convert.h"
#include "storage/files/parts.h"

typedef struct FilesReader {
    const Scan *scan;
    const Zone *zone;

    Arena *format_arena; // lasts while the partitions are stored alike
    const Storage *storage;
    const RowSchema *schema;
    const FormatReader *format;
    void *format_reader;

    Arena *split_arena;
    FileSplit split;
    const Column **constants; // the partition columns, then the file's name
} FilesReader;

static void *open_reader(const Scan *scan, Arena *arena, UNUSED Error *error) {
    Arena *format_arena = arena_create_child(arena);
    Arena *split_arena = arena_create_child(arena);
    return ARENA_MAKE(
        arena, FilesReader, .scan = scan,
        .zone = zone_find(arena, bytes_of(scan->context->moment.zone_name)),
        .format_arena = format_arena, .split_arena = split_arena,
        .constants = ARENA_ARRAY(arena, const Column *, scan->table->partition_columns.count + 1));
}

static bool are_read_alike(const Storage *left, const Storage *right) {
    if (left->columns.count != right->columns.count ||
        left->serde_properties.count != right->serde_properties.count ||
        !text_equal(left->input_format, right->input_format) ||
        !text_equal(left->serde, right->serde))
        return false;
    for (size_t i = 0; i < left->columns.count; i++) {
        if (!type_equal(left->columns.items[i].type, right->columns.items[i].type))
            return false;
    }
    FOR_EACH (property, left->serde_properties) {
        const Property *other = properties_find(&right->serde_properties, property->key);
        if (!other || !bytes_equal(property->value, other->value))
            return false;
    }
    return true;
}

static bool open_format(FilesReader *reader, const Storage *storage, Error *error) {
    if (reader->format_reader && are_read_alike(reader->storage, storage))
        return true;
    const Scan *scan = reader->scan;
    const Table *table = scan->table;
    Arena *arena = reader->format_arena;
    arena_reset(arena);
    reader->format_reader = NULL;
    const Format *format = format_find(scan->context, storage->input_format, error);
    if (!format)
        return false;
    reader->schema = files_schema(scan->context, table, storage, arena);
    ReadRequest *request = ARENA_MAKE(arena, ReadRequest, .predicate = scan->predicate);
    FOR_EACH (column, scan->columns) {
        if (*column < min_size(table->storage.columns.count, reader->schema->columns.count))
            LIST_PUSH(arena, request->columns, *column);
        request->wants_offsets |= *column == table->storage.columns.count +
                                                 table->partition_columns.count + VIRTUAL_OFFSET;
    }
    reader->storage = storage;
    reader->format = &format->reader;
    reader->format_reader = format->reader.open(reader->schema, request, arena, error);
    return reader->format_reader != NULL;
}

static void make_constants(FilesReader *reader, size_t partition) {
    const Scan *scan = reader->scan;
    Arena *arena = reader->split_arena;
    size_t count = scan->table->partition_columns.count;
    for (size_t i = 0; i < count; i++)
        reader->constants[i] =
            partition_values(scan->context, arena, scan->table,
                             (PartitionList){&scan->partitions.items[partition], 1, 1}, i);
    Column *name = column_create(arena, type_of(TYPE_STRING), 1);
    column_set_bytes(name, 0, bytes_of(fs_uri(arena, reader->split.file.location)));
    reader->constants[count + VIRTUAL_FILE_NAME] = name;
}

static bool name_file(const FilesReader *reader, Error *error) {
    const char *location = reader->split.file.location;
    if (strstr(error->message, location))
        return false;
    return error_prefix(error, "cannot read \"%s\" of table \"%s\"", location,
                        reader->scan->table->name);
}

static bool start_split(void *opaque, Bytes split, Error *error) {
    FilesReader *reader = opaque;
    arena_reset(reader->split_arena);
    size_t partition;
    if (!files_read_split(split, reader->split_arena, &partition, &reader->split, error))
        return false;
    make_constants(reader, partition);
    return (open_format(reader, files_scanned_storage(reader->scan, partition), error) &&
            reader->format->start_split(reader->format_reader, &reader->split, reader->split_arena,
                                        error)) ||
           name_file(reader, error);
}

static bool next_batch(void *opaque, size_t *row_count, Error *error) {
    FilesReader *reader = opaque;
    return context_continues(reader->scan->context, error) &&
           (reader->format->next_batch(reader->format_reader, row_count, error) ||
            name_file(reader, error));
}

static const Column *read_offsets(const FilesReader *reader, Selection rows, Arena *arena) {
    Column *offsets = column_create(arena, type_of(TYPE_BIGINT), rows.count);
    for (size_t i = 0; i < rows.count; i++)
        column_set_integer(
            offsets, i, reader->format->row_offset(reader->format_reader, selection_row(rows, i)));
    return offsets;
}

static const Column *read_column(void *opaque, size_t column, Selection rows, Arena *arena,
                                 Error *error) {
    FilesReader *reader = opaque;
    const Table *table = reader->scan->table;
    const FieldList *stored = &table->storage.columns;
    if (column == stored->count + table->partition_columns.count + VIRTUAL_OFFSET)
        return read_offsets(reader, rows, arena);
    if (column >= stored->count)
        return column_constant(arena, reader->constants[column - stored->count], rows.count);
    // The column was added after the partition was.
    if (column >= reader->schema->columns.count)
        return column_of_nulls(arena, stored->items[column].type, rows.count);
    const Column *values =
        reader->format->read_column(reader->format_reader, column, rows, arena, error);
    if (!values) {
        name_file(reader, error);
        return NULL;
    }
    return column_convert(arena, reader->zone, values, stored->items[column].type);
}

const ReaderMethods files_reader = {open_reader, start_split, next_batch, read_column};
