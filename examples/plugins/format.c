// A file format, STORED AS DOUBLES: one DOUBLE column, eight bytes a row, with NaN for NULL.
#include <math.h>
#include <osmia/plugin.h>

typedef struct Reader {
    const Context *context;
    InputFile *file;
    uint64_t batch_offset;
    uint64_t next_offset;
    uint64_t end;
    double values[BATCH_ROWS];
} Reader;

static void *open_reader(const RowSchema *schema, UNUSED const ReadRequest *request, Arena *arena,
                         Error *error) {
    if (schema->columns.count == 1 && schema->columns.items[0].type->kind == TYPE_DOUBLE)
        return ARENA_MAKE(arena, Reader, .context = schema->context);
    error_format(error, "a table that is stored as DOUBLES has one DOUBLE column");
    return NULL;
}

static uint64_t next_row_start(uint64_t offset) {
    return (offset + sizeof(double) - 1) / sizeof(double) * sizeof(double);
}

static bool start_split(void *opaque, const FileSplit *split, Arena *arena, Error *error) {
    Reader *reader = opaque;
    reader->next_offset = next_row_start(split->start);
    reader->end = next_row_start(min_size(split->end, split->file.size));
    reader->file = fs_open(reader->context, &split->file, arena, error);
    return reader->file != NULL;
}

static bool next_batch(void *opaque, size_t *row_count, Error *error) {
    Reader *reader = opaque;
    size_t length = min_size(reader->end - reader->next_offset, sizeof reader->values);
    *row_count = length / sizeof(double);
    reader->batch_offset = reader->next_offset;
    reader->next_offset += length;
    return fs_read(reader->file, reader->batch_offset, reader->values, length, error);
}

static const Column *read_column(void *reader, UNUSED size_t column, Selection rows, Arena *arena,
                                 UNUSED Error *error) {
    Column *values = column_create(arena, type_of(TYPE_DOUBLE), rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        column_set_real(values, i, ((const Reader *)reader)->values[selection_row(rows, i)]);
        if (isnan(column_real(values, i)))
            column_set_null(values, i);
    }
    return values;
}

static uint64_t row_offset(const void *reader, size_t row) {
    return ((const Reader *)reader)->batch_offset + row * sizeof(double);
}

static void *open_writer(const RowSchema *schema, UNUSED Arena *arena, UNUSED Error *error) {
    return (void *)schema;
}

static bool write_rows(UNUSED void *writer, FormatFile *file, const Batch *batch, Selection rows,
                       UNUSED Error *error) {
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = selection_row(rows, i);
        double value =
            column_is_null(batch->columns[0], row) ? NAN : column_real(batch->columns[0], row);
        buffer_append(&file->bytes, (Bytes){(const char *)&value, sizeof value});
    }
    return true;
}

static const Format format = {
    .name = "doubles",
    .input_class = "example.Doubles",
    .output_class = "example.Doubles",
    .default_serde = LAZY_SIMPLE_SERDE_CLASS,

    .reader = {.open = open_reader,
               .start_split = start_split,
               .next_batch = next_batch,
               .read_column = read_column,
               .row_offset = row_offset},
    .writer = {.open = open_writer, .write = write_rows},
};

static void add_to(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_FORMAT, format.name, &format);
    registry_add(arena, registry, REGISTRY_FORMAT, format.input_class, &format);
}

const OsmiaPlugin osmia_plugin = {OSMIA_PLUGIN_VERSION, "format", add_to};
