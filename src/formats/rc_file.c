// RCFILE: groups of rows. A group's key has the length of every cell, and its value has the cells
// of one column after another. The key and each column are compressed apart.
#include "formats/builtins.h"
#include "formats/columnar/group_writer.h"
#include "formats/sync_file.h"
#include "serde/kernels.h"

enum {
    READ_BYTES = 16 << 10,
    GROUP_HEAD_BYTES = 12,
    WRITTEN_GROUP_BYTES = 4 << 20,
    LONGEST_RUN = 112, // of lengths, whose count is then one byte
};

static void *open_serde(const RowSchema *schema, const Serde **serde, Arena *arena, Error *error) {
    *serde = serde_find(schema, error);
    if (!*serde || (*serde)->read_cells)
        return *serde ? (*serde)->open(schema, arena, error) : NULL;
    error_set(error, "an RCFile cannot have %s", (*serde)->name);
    error_hint(error, "use ColumnarSerDe or LazyBinaryColumnarSerDe.");
    return NULL;
}

typedef struct RcColumn {
    uint64_t offset;
    size_t stored_size;
    size_t size;
    WireReader lengths; // a negative one is the complement of how often the last repeats

    FileWindow window;
    Buffer *plain;
    Bytes cells; // NULL until they are read
    size_t row;  // how many lengths have been read
    size_t used; // of the cells
    size_t length;
    size_t repeats;
    Span *spans; // of the batch that ends at `row`
} RcColumn;

typedef struct RcReader {
    const RowSchema *schema;
    const Serde *serde;
    void *serde_state;
    SyncFile file;
    Buffer *key;
    RcColumn *columns;
    size_t stored_count; // of columns
    uint64_t group_offset;
    size_t group_rows;
    size_t batch_start;
    size_t batch_end;
} RcReader;

static void *open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                         Error *error) {
    RcReader *reader = ARENA_MAKE(arena, RcReader, .schema = schema, .key = buffer_create(arena),
                                  .file.window = file_window_create(arena, READ_BYTES),
                                  .columns = ARENA_ARRAY(arena, RcColumn, schema->columns.count));
    FOR_EACH (column, request->columns)
        reader->columns[*column] = (RcColumn){.window = file_window_create(arena, 0),
                                              .plain = buffer_create(arena),
                                              .spans = ARENA_ARRAY(arena, Span, BATCH_ROWS)};
    reader->serde_state = open_serde(schema, &reader->serde, arena, error);
    return reader->serde_state ? reader : NULL;
}

static bool start_split(void *opaque, const FileSplit *split, Arena *arena, Error *error) {
    RcReader *reader = opaque;
    reader->group_rows = reader->batch_end = 0;
    return sync_file_start(&reader->file, reader->schema->context, split, true, arena, error);
}

// Gives the size of the group's value.
static uint64_t read_key(RcReader *reader, WireReader *key, uint64_t value_offset) {
    uint64_t value_size = 0;
    reader->group_rows = (size_t)wire_read_vlong(key);
    for (reader->stored_count = 0; wire_remaining(key); reader->stored_count++) {
        RcColumn unused;
        RcColumn *column = reader->stored_count < reader->schema->columns.count
                               ? &reader->columns[reader->stored_count]
                               : &unused;
        column->offset = value_offset + value_size;
        column->stored_size = (uint32_t)wire_read_vlong(key);
        column->size = (size_t)wire_read_vlong(key);
        column->lengths = (WireReader){.bytes = wire_read_text(key)};
        column->cells.data = NULL;
        column->row = column->used = column->length = column->repeats = 0;
        value_size += column->stored_size;
    }
    return value_size;
}

static bool read_group(RcReader *reader, Error *error) {
    SyncFile *file = &reader->file;
    uint64_t offset = reader->group_offset = file->offset;
    WireReader head = {0};
    if (!file_window_read(&file->window, offset, GROUP_HEAD_BYTES, &head.bytes, error))
        return false;
    uint64_t size = wire_read_big_endian(&head, 4);
    uint64_t key_size = wire_read_big_endian(&head, 4);
    uint64_t stored_key_size = wire_read_big_endian(&head, 4);
    Bytes stored_key;
    if (!file_window_read(&file->window, offset + GROUP_HEAD_BYTES, stored_key_size, &stored_key,
                          error))
        return false;
    reader->key->length = 0;
    if (!coder_decompress(file->coder, stored_key, reader->key, error))
        return name_offset("the group of rows", offset, error);
    WireReader key = {.bytes = buffer_bytes(reader->key)};
    uint64_t value_offset = offset + GROUP_HEAD_BYTES + stored_key_size;
    uint64_t value_size = read_key(reader, &key, value_offset);
    file->offset = value_offset + value_size;
    reader->batch_end = 0;
    return (!key.failed && key_size + value_size == size && reader->group_rows <= INT32_MAX &&
            file->offset <= file->window.file_size) ||
           refuse_corrupt("the group of rows", offset, error);
}

static bool next_batch(void *opaque, size_t *row_count, Error *error) {
    RcReader *reader = opaque;
    *row_count = 0;
    while (reader->batch_end == reader->group_rows) {
        if (!sync_file_pass_marks(&reader->file, error))
            return false;
        if (sync_file_has_ended(&reader->file))
            return true;
        if (!read_group(reader, error))
            return false;
    }
    *row_count = min_size(BATCH_ROWS, reader->group_rows - reader->batch_end);
    reader->batch_start = reader->batch_end;
    reader->batch_end += *row_count;
    return true;
}

static bool load_cells(const RcReader *reader, RcColumn *column, Error *error) {
    const SyncFile *file = &reader->file;
    file_window_attach(&column->window, file->window.file, file->window.file_size);
    if (!file_window_read(&column->window, column->offset, column->stored_size, &column->cells,
                          error))
        return false;
    if (file->coder.codec) {
        padded_clear(column->plain);
        if (!coder_decompress(file->coder, column->cells, column->plain, error))
            return name_offset("the column", column->offset, error);
        column->cells = padded_bytes(column->plain);
    }
    return column->cells.length == column->size ||
           refuse_corrupt("the column", column->offset, error);
}

// Batches start at multiples of BATCH_ROWS, so earlier ones that were not wanted are overwritten.
static bool find_cells(RcColumn *shared, size_t end_row, Error *error) {
    RcColumn column = *shared; // a copy can stay in registers
    for (; column.row < end_row && column.used <= column.size; column.row++) {
        if (column.repeats) {
            column.repeats--;
        } else {
            int64_t length = wire_read_vlong(&column.lengths);
            column.repeats = length < 0 ? (size_t)~length - 1 : 0;
            column.length = length < 0 ? column.length : (size_t)length;
        }
        column.spans[column.row % BATCH_ROWS] =
            (Span){(uint32_t)column.used, (uint32_t)(column.used + column.length + 1)};
        column.used += column.length;
    }
    *shared = column;
    return (!column.lengths.failed && column.used <= column.size) ||
           refuse_corrupt("the column", column.offset, error);
}

static const Column *read_column(void *opaque, size_t index, Selection rows, Arena *arena,
                                 Error *error) {
    RcReader *reader = opaque;
    RcColumn *column = &reader->columns[index];
    if (index >= reader->stored_count)
        return column_of_nulls(arena, reader->schema->columns.items[index].type, rows.count);
    if ((!column->cells.data && !load_cells(reader, column, error)) ||
        !find_cells(column, reader->batch_end, error))
        return NULL;
    Span cells[BATCH_ROWS + KERNEL_SLACK];
    for (size_t i = 0; i < rows.count; i++)
        cells[i] = column->spans[selection_row(rows, i)];
    const Column *values = reader->serde->read_cells(reader->serde_state, column->cells.data, cells,
                                                     rows.count, index, arena, error);
    if (!values)
        name_offset("the column", column->offset, error);
    return values;
}

static uint64_t row_offset(const void *reader, UNUSED size_t row) {
    return ((const RcReader *)reader)->group_offset;
}

// Writing.

typedef struct RcWriter {
    GroupWriter groups;
    const Serde *serde;
    void *serde_state;
    Coder coder;
    uint64_t header_size;
    Buffer *key;
    Buffer *value;
    Buffer *lengths;
    Buffer *cells;
} RcWriter;

// A length that repeats is followed by the complement of how often it does. The lengths of numbers
// cannot be foreseen, so a run is written again as it grows, which needs no branch.
static void write_lengths(Buffer *lengths, const size_t *ends, size_t count, size_t start) {
    size_t used = lengths->length;
    size_t run_start = used;
    size_t run = 0;
    buffer_reserve(lengths, count * (sizeof(int64_t) + 2));
    char *bytes = lengths->data;
    for (size_t i = 0, last = SIZE_MAX; i < count; start = ends[i++]) {
        size_t length = ends[i] - start;
        size_t goes_on = -(size_t)((length == last) & (run < LONGEST_RUN));
        run = (run & goes_on) + 1;
        run_start = (run_start & goes_on) | (used & ~goes_on);
        last = length;
        bytes[run_start] = (char)length;
        used = run_start + 1;
        if (length > INT8_MAX) {
            lengths->length = run_start;
            wire_write_vlong(lengths, (int64_t)length);
            used = lengths->length;
        }
        bytes[used] = (char)-run;
        used += run > 1;
    }
    lengths->length = used;
}

static bool write_column(const RcWriter *writer, const Column *column, Error *error) {
    Buffer *cells = writer->cells;
    cells->length = writer->lengths->length = 0;
    for (size_t first = 0; first < column->count; first += BATCH_ROWS) {
        uint32_t indexes[BATCH_ROWS];
        size_t ends[BATCH_ROWS];
        Selection rows = {indexes, min_size(BATCH_ROWS, column->count - first)};
        size_t start = cells->length;
        for (size_t i = 0; i < rows.count; i++)
            indexes[i] = (uint32_t)(first + i);
        if (!writer->serde->write_cells(writer->serde_state, column, rows, cells, ends, error))
            return false;
        write_lengths(writer->lengths, ends, rows.count, start);
    }
    if (!format_check_block(cells->length + writer->value->length, error))
        return false;
    size_t start = writer->value->length;
    coder_compress(writer->coder, buffer_bytes(cells), writer->value);
    wire_write_vlong(writer->key, (int64_t)(writer->value->length - start));
    wire_write_vlong(writer->key, (int64_t)cells->length);
    wire_write_text(writer->key, buffer_bytes(writer->lengths));
    return true;
}

static bool write_group(void *opaque, FormatFile *file, const Batch *rows, Error *error) {
    const RcWriter *writer = opaque;
    writer->key->length = writer->value->length = 0;
    wire_write_vlong(writer->key, (int64_t)rows->row_count);
    for (size_t i = 0; i < rows->column_count; i++) {
        if (!write_column(writer, rows->columns[i], error))
            return error_prefix(error, "cannot write column \"%s\"",
                                writer->groups.schema->columns.items[i].name);
    }
    Buffer *bytes = &file->bytes;
    if (format_file_offset(file) > writer->header_size)
        sync_file_write_mark(bytes);
    wire_write_big_endian(bytes, writer->key->length + writer->value->length, 4);
    wire_write_big_endian(bytes, writer->key->length, 4);
    wire_write_big_endian(bytes, 0, 4);
    size_t start = bytes->length;
    coder_compress(writer->coder, buffer_bytes(writer->key), bytes);
    wire_patch_size(bytes, start - 4, bytes->length - start);
    buffer_append(bytes, buffer_bytes(writer->value));
    return true;
}

static void *open_writer(const RowSchema *schema, Arena *arena, Error *error) {
    RcWriter *writer = ARENA_MAKE(
        arena, RcWriter, group_writer_create(schema, arena, WRITTEN_GROUP_BYTES, write_group),
        .key = buffer_create(arena), .value = buffer_create(arena), .lengths = buffer_create(arena),
        .cells = buffer_create(arena));
    writer->serde_state = open_serde(schema, &writer->serde, arena, error);
    return writer->serde_state && output_coder_open(schema->context, &writer->coder, arena, error)
               ? writer
               : NULL;
}

static bool start_file(void *opaque, FormatFile *file, UNUSED Error *error) {
    RcWriter *writer = opaque;
    Buffer *bytes = &file->bytes;
    bool is_new = schema_flag(writer->groups.schema, "hive.exec.rcfile.use.explicit.header", true);
    buffer_append_text(bytes, is_new ? RC_FILE_SIGNATURE : SEQUENCE_FILE_SIGNATURE);
    if (!is_new) {
        wire_write_text(bytes, bytes_of(RC_FILE_CLASS "$KeyBuffer"));
        wire_write_text(bytes, bytes_of(RC_FILE_CLASS "$ValueBuffer"));
    }
    buffer_append_byte(bytes, (char)(writer->coder.codec != NULL));
    if (!is_new)
        buffer_append_byte(bytes, 0);
    if (writer->coder.codec)
        wire_write_text(bytes, bytes_of(writer->coder.codec->class_name));
    wire_write_big_endian(bytes, 1, 4);
    wire_write_text(bytes, bytes_of("hive.io.rcfile.column.number"));
    wire_write_text(bytes, bytes_of(arena_format(writer->groups.scratch, "%zu",
                                                 writer->groups.schema->columns.count)));
    buffer_append_text(bytes, WRITTEN_SYNC);
    writer->header_size = bytes->length;
    return true;
}

const Format rc_file_format = {
    .name = "rcfile",
    .input_class = "org.apache.hadoop.hive.ql.io.RCFileInputFormat",
    .output_class = "org.apache.hadoop.hive.ql.io.RCFileOutputFormat",
    .default_serde = "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
    .serde_setting = "hive.default.rcfile.serde",
    .reader = {open_reader, start_split, next_batch, read_column, row_offset},
    .writer = {.open = open_writer,
               .start_file = start_file,
               .write = group_writer_write,
               .flush = group_writer_flush},
};
