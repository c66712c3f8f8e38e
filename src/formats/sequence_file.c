// SEQUENCEFILE: pairs of a key, which Hive ignores, and a value, which is a SerDe's record. The
// values may be compressed one by one, or in blocks.
#include "base/characters.h"
#include "formats/builtins.h"
#include "formats/sync_file.h"
#include "serde/coding.h"

enum {
    READ_BYTES = 256 << 10,
    RECORD_HEAD_BYTES = 8,
    EMPTY_KEY_BYTES = 4,
    WRITTEN_BLOCK_BYTES = 1000000,
    ROWS_BETWEEN_MARKS = 512,
};

typedef struct SequenceReader {
    const RowSchema *schema;
    RecordDecoder decoder;
    SyncFile file;
    RecordList *list;
    uint64_t offsets[BATCH_ROWS];

    uint64_t block_offset;
    size_t block_rows; // that are left
    Buffer *length_bytes;
    Buffer *value_bytes;
    WireReader lengths;
    WireReader values;
} SequenceReader;

static void *open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                         Error *error) {
    SequenceReader *reader = ARENA_NEW(arena, SequenceReader);
    reader->schema = schema;
    reader->file.window = file_window_create(arena, READ_BYTES);
    reader->list = record_list_create(arena);
    reader->length_bytes = buffer_create(arena);
    reader->value_bytes = buffer_create(arena);
    return record_decoder_open(&reader->decoder, schema, request->columns, arena, error) ? reader
                                                                                         : NULL;
}

static bool start_split(void *opaque, const FileSplit *split, Arena *arena, Error *error) {
    SequenceReader *reader = opaque;
    reader->block_rows = 0;
    return sync_file_start(&reader->file, reader->schema->context, split, false, arena, error);
}

// A value starts with its own length.
static bool add_value(SequenceReader *reader, const char *data, Bytes value, uint64_t offset,
                      Error *error) {
    WireReader wire = {.bytes = value};
    Bytes record = reader->file.has_text_values
                       ? wire_read_text(&wire)
                       : wire_read_bytes(&wire, wire_read_big_endian(&wire, 4));
    if (wire.failed || wire_remaining(&wire))
        return refuse_corrupt("a record", offset, error);
    RecordList *list = reader->list;
    reader->offsets[list->count] = offset;
    list->spans[list->count++] = span_between(data, record.data, record.data + record.length);
    return true;
}

static bool add_compressed_value(SequenceReader *reader, Bytes value, uint64_t offset,
                                 Error *error) {
    Buffer *bytes = reader->list->bytes;
    size_t start = bytes->length;
    if (!coder_decompress(reader->file.coder, value, bytes, error))
        return name_offset("the record", offset, error);
    return add_value(reader, bytes->data + RECORDS_PADDING, bytes_after(buffer_bytes(bytes), start),
                     offset, error);
}

// Takes the records that are wholly in the window, up to the next mark.
static bool read_records(SequenceReader *reader, Error *error) {
    SyncFile *file = &reader->file;
    RecordList *list = reader->list;
    WireReader wire = {0};
    if (!file_window_read(&file->window, file->offset, RECORD_HEAD_BYTES, &wire.bytes, error))
        return false;
    size_t first_size = RECORD_HEAD_BYTES + wire_read_big_endian(&wire, 4);
    wire.offset = 0;
    if (!file_window_read(&file->window, file->offset, first_size, &wire.bytes, error) ||
        !file_window_peek(&file->window, file->offset, first_size, &wire.bytes, error))
        return false;
    while (list->count < BATCH_ROWS && list->bytes->length < READ_BYTES) {
        size_t size = wire_read_big_endian(&wire, 4);
        size_t key_size = wire_read_big_endian(&wire, 4);
        Bytes pair = wire_read_bytes(&wire, size);
        if (wire.failed)
            break;
        if (key_size > size)
            return refuse_corrupt("a record", file->offset, error);
        Bytes value = bytes_after(pair, key_size);
        if (file->coder.codec ? !add_compressed_value(reader, value, file->offset, error)
                              : !add_value(reader, wire.bytes.data, value, file->offset, error))
            return false;
        file->offset += RECORD_HEAD_BYTES + size;
        // A mark inside the split need not end the batch.
        if (file->offset < file->end && bytes_start_with(bytes_after(wire.bytes, wire.offset),
                                                         (Bytes){file->mark, SYNC_MARK_BYTES}))
            file->offset += wire_read_bytes(&wire, SYNC_MARK_BYTES).length;
    }
    reader->decoder.records =
        file->coder.codec ? record_list_records(list) : record_list_over(list, wire.bytes.data);
    return true;
}

static bool read_size(SyncFile *file, size_t *size, Error *error) {
    WireReader wire = {0};
    if (!file_window_peek(&file->window, file->offset, sizeof(int64_t) + 1, &wire.bytes, error))
        return false;
    *size = (size_t)wire_read_vlong(&wire);
    file->offset += wire.offset;
    return !wire.failed || refuse_corrupt("a block", file->offset, error);
}

// Without a buffer, the section is passed over.
static bool read_section(SequenceReader *reader, Buffer *buffer, WireReader *contents,
                         Error *error) {
    SyncFile *file = &reader->file;
    size_t size;
    Bytes bytes;
    if (!read_size(file, &size, error) ||
        !file_window_read(&file->window, file->offset, size, &bytes, error))
        return false;
    file->offset += size;
    if (!buffer)
        return true;
    padded_clear(buffer);
    if (!coder_decompress(file->coder, bytes, buffer, error))
        return name_offset("the block", reader->block_offset, error);
    *contents = (WireReader){.bytes = padded_bytes(buffer)};
    return true;
}

// A block has a count, the keys' lengths, the keys, the values' lengths and the values.
static bool read_block(SequenceReader *reader, Error *error) {
    reader->block_offset = reader->file.offset;
    return read_size(&reader->file, &reader->block_rows, error) &&
           read_section(reader, NULL, NULL, error) && read_section(reader, NULL, NULL, error) &&
           read_section(reader, reader->length_bytes, &reader->lengths, error) &&
           read_section(reader, reader->value_bytes, &reader->values, error);
}

static bool take_from_block(SequenceReader *reader, Error *error) {
    const char *data = reader->values.bytes.data;
    for (; reader->block_rows && reader->list->count < BATCH_ROWS; reader->block_rows--) {
        Bytes value = wire_read_bytes(&reader->values, (size_t)wire_read_vlong(&reader->lengths));
        if (!add_value(reader, data, value, reader->block_offset, error))
            return false;
    }
    reader->decoder.records = record_list_over(reader->list, data);
    return reader->block_rows || !wire_remaining(&reader->values) ||
           refuse_corrupt("the block", reader->block_offset, error);
}

static bool next_batch(void *opaque, size_t *row_count, Error *error) {
    SequenceReader *reader = opaque;
    SyncFile *file = &reader->file;
    Records *records = &reader->decoder.records;
    for (*row_count = 0; !*row_count; *row_count = records->count) {
        record_list_clear(reader->list);
        if (!reader->block_rows) {
            if (!sync_file_pass_marks(file, error))
                return false;
            if (sync_file_has_ended(file))
                return true;
            if (file->has_blocks && !read_block(reader, error))
                return false;
        }
        if (file->has_blocks ? !take_from_block(reader, error) : !read_records(reader, error))
            return false;
        if (!record_decoder_start_batch(&reader->decoder, error))
            return name_offset("the record", reader->offsets[records->failed], error);
    }
    return true;
}

static const Column *read_column(void *opaque, size_t column, Selection rows, Arena *arena,
                                 Error *error) {
    SequenceReader *reader = opaque;
    const Column *values = record_decoder_read(&reader->decoder, column, rows, arena, error);
    if (!values)
        name_offset("in the records that start", reader->offsets[0], error);
    return values;
}

static uint64_t row_offset(const void *opaque, size_t row) {
    const SequenceReader *reader = opaque;
    return reader->offsets[records_origin(&reader->decoder.records, row)];
}

// Writing.

typedef struct SequenceWriter {
    RecordEncoder encoder;
    Coder coder;
    bool has_blocks;
    Buffer *records;
    Buffer *plain;
    Buffer *compressed;
} SequenceWriter;

static void *open_writer(const RowSchema *schema, Arena *arena, Error *error) {
    SequenceWriter *writer =
        ARENA_MAKE(arena, SequenceWriter, .records = buffer_create(arena),
                   .plain = buffer_create(arena), .compressed = buffer_create(arena));
    Bytes type = bytes_of(output_compression_type(schema->context));
    if (!record_encoder_open(&writer->encoder, schema, arena, error) ||
        (!bytes_equal_ignoring_case(type, "NONE") &&
         !output_coder_open(schema->context, &writer->coder, arena, error)))
        return NULL;
    writer->has_blocks = writer->coder.codec && bytes_equal_ignoring_case(type, "BLOCK");
    return writer;
}

static bool start_file(void *opaque, FormatFile *file, UNUSED Error *error) {
    const SequenceWriter *writer = opaque;
    Buffer *bytes = &file->bytes;
    Bytes bytes_class = bytes_of("org.apache.hadoop.io.BytesWritable");
    buffer_append_text(bytes, SEQUENCE_FILE_SIGNATURE);
    wire_write_text(bytes, bytes_class);
    wire_write_text(bytes, writer->encoder.serde->is_binary
                               ? bytes_class
                               : bytes_of("org.apache.hadoop.io.Text"));
    buffer_append_byte(bytes, (char)(writer->coder.codec != NULL));
    buffer_append_byte(bytes, (char)writer->has_blocks);
    if (writer->coder.codec)
        wire_write_text(bytes, bytes_of(writer->coder.codec->class_name));
    wire_write_big_endian(bytes, 0, 4);
    buffer_append_text(bytes, WRITTEN_SYNC);
    return true;
}

static void append_value(const SequenceWriter *writer, Buffer *buffer, Bytes record) {
    if (writer->encoder.serde->is_binary)
        wire_write_big_endian(buffer, record.length, 4);
    else
        wire_write_vlong(buffer, (int64_t)record.length);
    buffer_append(buffer, record);
}

static void write_record(const SequenceWriter *writer, Buffer *bytes, Bytes record) {
    size_t start = bytes->length;
    wire_write_big_endian(bytes, EMPTY_KEY_BYTES, RECORD_HEAD_BYTES);
    wire_write_big_endian(bytes, 0, EMPTY_KEY_BYTES);
    writer->plain->length = 0;
    append_value(writer, writer->coder.codec ? writer->plain : bytes, record);
    if (writer->coder.codec)
        coder_compress(writer->coder, buffer_bytes(writer->plain), bytes);
    wire_patch_size(bytes, start, bytes->length - start - RECORD_HEAD_BYTES);
}

// Empties `plain`.
static void write_section(const SequenceWriter *writer, Buffer *bytes, Buffer *plain) {
    writer->compressed->length = 0;
    coder_compress(writer->coder, buffer_bytes(plain), writer->compressed);
    wire_write_text(bytes, buffer_bytes(writer->compressed));
    plain->length = 0;
}

static bool write_block(void *opaque, FormatFile *file, UNUSED Error *error) {
    const SequenceWriter *writer = opaque;
    Buffer *plain = writer->plain;
    if (!file->pending_rows)
        return true;
    sync_file_write_mark(&file->bytes);
    wire_write_vlong(&file->bytes, (int64_t)file->pending_rows);
    buffer_append_repeated(plain, EMPTY_KEY_BYTES, file->pending_rows);
    write_section(writer, &file->bytes, plain);
    buffer_append_repeated(plain, 0, EMPTY_KEY_BYTES * file->pending_rows);
    write_section(writer, &file->bytes, plain);
    for (WireReader values = {.bytes = buffer_bytes(&file->pending)}; wire_remaining(&values);) {
        size_t start = values.offset;
        wire_read_bytes(&values, writer->encoder.serde->is_binary
                                     ? wire_read_big_endian(&values, 4)
                                     : (size_t)wire_read_vlong(&values));
        wire_write_vlong(plain, (int64_t)(values.offset - start));
    }
    write_section(writer, &file->bytes, plain);
    write_section(writer, &file->bytes, &file->pending);
    file->pending_rows = 0;
    return true;
}

static bool write_rows(void *opaque, FormatFile *file, const Batch *batch, Selection rows,
                       Error *error) {
    SequenceWriter *writer = opaque;
    size_t ends[BATCH_ROWS];
    writer->records->length = 0;
    if (!record_encoder_write(&writer->encoder, batch, rows,
                              (RecordSink){writer->records, bytes_of(""), ends}, error))
        return false;
    const char *records = buffer_bytes(writer->records).data;
    for (size_t i = 0, start = 0; i < rows.count; start = ends[i++]) {
        Bytes record = {records + start, ends[i] - start};
        if (writer->has_blocks) {
            append_value(writer, &file->pending, record);
            file->pending_rows++;
            if (file->pending.length >= WRITTEN_BLOCK_BYTES && !write_block(writer, file, error))
                return false;
            continue;
        }
        if ((file->row_count + i + 1) % ROWS_BETWEEN_MARKS == 0)
            sync_file_write_mark(&file->bytes);
        write_record(writer, &file->bytes, record);
    }
    return true;
}

const Format sequence_file_format = {
    .name = "sequencefile",
    .input_class = "org.apache.hadoop.mapred.SequenceFileInputFormat",
    .output_class = "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
    .default_serde = LAZY_SIMPLE_SERDE_CLASS,
    .reader = {open_reader, start_split, next_batch, read_column, row_offset},
    .writer = {.open = open_writer,
               .start_file = start_file,
               .write = write_rows,
               .flush = write_block},
};
