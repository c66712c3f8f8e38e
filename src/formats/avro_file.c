// AVRO: a header with the writer's schema, and then blocks of records, each followed by a mark.
#include "formats/builtins.h"
#include "formats/output_codec.h"
#include "formats/sync_file.h"
#include "serde/avro/table.h"
#include "serde/avro/values.h"
#include "serde/convert.h"
#include "serde/schema_text.h"

#define AVRO_SIGNATURE "Obj\x01"
#define PROLEPTIC_KEY "writer.proleptic"

enum {
    READ_BYTES = 256 << 10,
    MOST_HEADER_BYTES = 64 << 20,
    BLOCK_HEAD_BYTES = 20,
    CHECKSUM_BYTES = 4,
    WRITTEN_BLOCK_BYTES = 256 << 10,
    // A record can take no bytes, so the data does not bound their count.
    MOST_EMPTY_RECORDS = 1 << 20,
};

// A block of Snappy ends in a checksum of its contents. The others are a stream of a Hadoop codec.
typedef struct AvroCodec {
    const char *name;
    Compression compression;
    const Codec *stream;
} AvroCodec;

typedef struct AvroCoder {
    Compressor *snappy;
    Coder stream;
} AvroCoder;

static bool open_coder(Bytes name, AvroCoder *coder, Arena *arena, Error *error) {
    static const AvroCodec codecs[] = {{"null", COMPRESSION_NONE, NULL},
                                       {"snappy", COMPRESSION_SNAPPY, NULL},
                                       {"deflate", COMPRESSION_NONE, &raw_deflate_codec},
                                       {"bzip2", COMPRESSION_NONE, &bzip2_codec},
                                       {"zstandard", COMPRESSION_NONE, &zstd_codec}};
    for (const AvroCodec *codec = codecs; codec < codecs + COUNT_OF(codecs); codec++) {
        if (!bytes_equal(name, bytes_of(codec->name)))
            continue;
        coder->snappy =
            codec->compression ? compressor_create(codec->compression, arena, error) : NULL;
        return (coder->snappy || !codec->compression) &&
               coder_open(&coder->stream, codec->stream, arena, error);
    }
    error_set(error, "the Avro codec \"%.*s\" is not supported", BYTES_FORMAT(name));
    return error_hint(error, "use null, deflate, snappy, bzip2 or zstandard.");
}

// Reading.

typedef struct AvroReader {
    const RowSchema *schema;
    const Zone *zone;
    const AvroSchema *table_schema;
    const Type *wanted; // a struct of the columns that are read
    size_t *places;     // of each column in it
    FileWindow window;
    Buffer *plain;
    Arena *batch_arena;

    char mark[SYNC_BYTES];
    AvroCoder coder;
    const AvroDecoder *decoder;
    uint64_t offset; // of the next block
    uint64_t end;
    uint64_t block_offset;
    uint64_t block_rows; // that are left
    WireReader block;
    const Column *rows;
} AvroReader;

static void *open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                         Error *error) {
    AvroReader *reader =
        ARENA_MAKE(arena, AvroReader, .schema = schema,
                   .zone = zone_find(arena, bytes_of(schema->context->moment.zone_name)),
                   .table_schema = avro_table_schema(schema, &(Bytes){0}, arena, error),
                   .places = ARENA_ARRAY(arena, size_t, schema->columns.count),
                   .window = file_window_create(arena, READ_BYTES), .plain = buffer_create(arena),
                   .batch_arena = arena_create_child(arena));
    FieldList fields = {0};
    FOR_EACH (column, request->columns) {
        reader->places[*column] = fields.count;
        LIST_PUSH(arena, fields, schema->columns.items[*column]);
    }
    reader->wanted = type_struct(arena, fields);
    return reader->table_schema ? reader : NULL;
}

static bool read_header(AvroReader *reader, Properties *properties, Arena *arena, Error *error) {
    for (size_t size = READ_BYTES; size <= MOST_HEADER_BYTES; size *= 16) {
        WireReader header = {0};
        if (!file_window_peek(&reader->window, 0, size, &header.bytes, error))
            return false;
        if (!bytes_equal(wire_read_bytes(&header, strlen(AVRO_SIGNATURE)),
                         bytes_of(AVRO_SIGNATURE)))
            return refuse_other_format("an Avro file", 0, error);
        *properties = (Properties){0};
        for (size_t count; (count = avro_read_count(&header));) {
            for (; count && !header.failed; count--) {
                const char *key = arena_copy_text(arena, avro_read_bytes(&header));
                LIST_PUSH(arena, *properties,
                          {key, arena_copy_bytes(arena, avro_read_bytes(&header))});
            }
        }
        Bytes mark = wire_read_bytes(&header, SYNC_BYTES);
        memcpy(reader->mark, mark.data, mark.length);
        reader->offset = header.offset;
        if (!header.failed)
            return true;
    }
    return refuse_corrupt("the header", 0, error);
}

static Bytes find_property(const Properties *properties, const char *key) {
    const Property *property = properties_find(properties, key);
    return property ? property->value : (Bytes){0};
}

// Hive writes a timestamp as the instant that it is in the writer's zone.
static bool read_time_rules(const AvroReader *reader, const Properties *properties, AvroTime *time,
                            Arena *arena, Error *error) {
    const RowSchema *schema = reader->schema;
    Bytes name = find_property(properties, WRITER_ZONE_KEY);
    const Zone *zone = name.data ? zone_find(arena, name) : reader->zone;
    bool shifts = name.data || !schema_flag(schema, "hive.avro.timestamp.skip.conversion", false);
    time->clock = wall_clock_create(
        arena, shifts ? zone : NULL,
        writer_has_old_clock(schema, "hive.avro.timestamp.legacy.conversion.enabled", name,
                             find_property(properties, WRITER_OLD_CLOCK_KEY)));
    time->has_hybrid_calendar =
        !properties_flag(properties, PROLEPTIC_KEY,
                         schema_flag(schema, "hive.avro.proleptic.gregorian.default", false));
    return zone || error_set(error, "its timestamps are in the unknown time zone \"%.*s\"",
                             BYTES_FORMAT(name));
}

// A block belongs to the split in which the mark before it starts.
static bool start_split(void *opaque, const FileSplit *split, Arena *arena, Error *error) {
    AvroReader *reader = opaque;
    InputFile *input = fs_open(reader->schema->context, &split->file, arena, error);
    Properties properties;
    AvroTime time;
    if (!input)
        return false;
    file_window_attach(&reader->window, input, split->file.size);
    fs_expect_end(input, split->end);
    reader->end = split->end;
    reader->block_rows = 0;
    if (!read_header(reader, &properties, arena, error) ||
        !read_time_rules(reader, &properties, &time, arena, error) ||
        !open_coder(bytes_of(properties_get(&properties, "avro.codec", "null")), &reader->coder,
                    arena, error))
        return false;
    const AvroSchema *writer =
        avro_schema_parse(bytes_of(properties_get(&properties, "avro.schema", "")), arena, error);
    reader->decoder = writer ? avro_decoder_create(writer, reader->table_schema, reader->wanted,
                                                   time, arena, error)
                             : NULL;
    if (!reader->decoder)
        return name_offset("the header", 0, error);
    uint64_t mark;
    if (!file_window_find(&reader->window, (Bytes){reader->mark, SYNC_BYTES},
                          max_size(split->start, reader->offset - SYNC_BYTES), split->end, &mark,
                          error))
        return false;
    reader->offset = min_size(mark, split->file.size) + SYNC_BYTES;
    return true;
}

static bool decompress(AvroReader *reader, Bytes stored, Error *error) {
    Buffer *plain = reader->plain;
    plain->length = 0;
    if (reader->coder.stream.codec && !coder_decompress(reader->coder.stream, stored, plain, error))
        return false;
    if (reader->coder.snappy) {
        WireReader wire = {.bytes = stored};
        Bytes block = wire_read_bytes(&wire, stored.length - CHECKSUM_BYTES);
        if (!block_decompress_exactly(reader->coder.snappy, block,
                                      wire_read_varint(&(WireReader){.bytes = block}), plain,
                                      error))
            return false;
        if (wire_read_big_endian(&wire, CHECKSUM_BYTES) != block_checksum(buffer_bytes(plain)))
            return error_set(error, "its checksum is wrong");
    }
    reader->block = (WireReader){
        .bytes = reader->coder.snappy || reader->coder.stream.codec ? buffer_bytes(plain) : stored};
    return true;
}

static bool read_block(AvroReader *reader, Error *error) {
    uint64_t offset = reader->block_offset = reader->offset;
    WireReader head = {0};
    Bytes stored;
    if (!file_window_peek(&reader->window, offset, BLOCK_HEAD_BYTES, &head.bytes, error))
        return false;
    reader->block_rows = (uint64_t)avro_read_long(&head);
    uint64_t size = (uint64_t)avro_read_long(&head);
    if (head.failed || size > BLOCK_MAX_BYTES)
        return refuse_corrupt("the block", offset, error);
    if (!file_window_read(&reader->window, offset + head.offset, size + SYNC_BYTES, &stored, error))
        return false;
    reader->offset += head.offset + stored.length;
    if (memcmp(stored.data + size, reader->mark, SYNC_BYTES) != 0)
        return refuse_corrupt("the block", offset, error);
    if (!decompress(reader, (Bytes){stored.data, size}, error))
        return name_offset("the block", offset, error);
    return (reader->block_rows
                ? reader->block_rows <= reader->block.bytes.length + MOST_EMPTY_RECORDS
                : !reader->block.bytes.length) ||
           refuse_corrupt("the block", offset, error);
}

static bool next_batch(void *opaque, size_t *row_count, Error *error) {
    AvroReader *reader = opaque;
    while (!reader->block_rows && reader->offset < reader->window.file_size &&
           reader->offset - SYNC_BYTES < reader->end) {
        if (!read_block(reader, error))
            return false;
    }
    *row_count = min_size(BATCH_ROWS, reader->block_rows);
    reader->block_rows -= *row_count;
    if (!*row_count)
        return true;
    arena_reset(reader->batch_arena);
    Column *rows =
        column_create(reader->batch_arena, avro_decoder_type(reader->decoder), *row_count);
    for (size_t row = 0; row < *row_count && !reader->block.failed; row++)
        avro_decode(reader->decoder, &reader->block, rows, row);
    reader->rows = rows;
    return (!reader->block.failed && (reader->block_rows || !wire_remaining(&reader->block))) ||
           refuse_corrupt("the block", reader->block_offset, error);
}

static const Column *read_column(void *opaque, size_t column, Selection rows, Arena *arena,
                                 UNUSED Error *error) {
    const AvroReader *reader = opaque;
    const Column *stored =
        column_gather(arena, column_field(arena, reader->rows, reader->places[column]), rows);
    return column_convert(arena, reader->zone, stored, reader->schema->columns.items[column].type);
}

static uint64_t row_offset(const void *reader, UNUSED size_t row) {
    return ((const AvroReader *)reader)->block_offset;
}

// Writing.

typedef struct AvroWriter {
    const RowSchema *schema;
    const AvroSchema *record;
    Bytes schema_text;
    const char *codec_name;
    AvroCoder coder;
    Buffer *compressed;
    Arena *batch_arena;
} AvroWriter;

// Only a schema from a file can have changed since the table took its columns.
static bool check_columns(const AvroWriter *writer, Error *error) {
    const FieldList *columns = &writer->schema->columns;
    const FieldList *fields = &writer->record->type->children;
    bool is_same = columns->count == fields->count;
    for (size_t i = 0; is_same && i < columns->count; i++)
        is_same = text_equal(columns->items[i].name, fields->items[i].name) &&
                  type_is_convertible(columns->items[i].type, fields->items[i].type);
    return is_same || schema_check_current(writer->schema, writer->record->type, error);
}

static void *open_writer(const RowSchema *schema, Arena *arena, Error *error) {
    const Property *codec = schema_option(schema, "avro.output.codec");
    bool compresses =
        properties_flag(schema->context->settings, "hive.exec.compress.output", false);
    AvroWriter *writer =
        ARENA_MAKE(arena, AvroWriter, .schema = schema, .codec_name = "null",
                   .compressed = buffer_create(arena), .batch_arena = arena_create_child(arena));
    if (compresses || properties_find(&schema->options, "avro.output.codec"))
        writer->codec_name = codec ? codec->value.data : "deflate";
    writer->record = avro_table_schema(schema, &writer->schema_text, arena, error);
    return writer->record && check_columns(writer, error) &&
                   open_coder(bytes_of(writer->codec_name), &writer->coder, arena, error)
               ? writer
               : NULL;
}

static bool start_file(void *opaque, FormatFile *file, UNUSED Error *error) {
    const AvroWriter *writer = opaque;
    const Property properties[] = {{"avro.schema", writer->schema_text},
                                   {"avro.codec", bytes_of(writer->codec_name)},
                                   {WRITER_ZONE_KEY, bytes_of("UTC")},
                                   {PROLEPTIC_KEY, bytes_of("true")},
                                   {WRITER_OLD_CLOCK_KEY, bytes_of("false")}};
    buffer_append_text(&file->bytes, AVRO_SIGNATURE);
    avro_write_long(&file->bytes, COUNT_OF(properties));
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        avro_write_bytes(&file->bytes, bytes_of(properties[i].key));
        avro_write_bytes(&file->bytes, properties[i].value);
    }
    avro_write_long(&file->bytes, 0);
    buffer_append_text(&file->bytes, WRITTEN_SYNC);
    return true;
}

static bool write_block(void *opaque, FormatFile *file, Error *error) {
    const AvroWriter *writer = opaque;
    Bytes plain = buffer_bytes(&file->pending);
    if (!file->pending_rows)
        return true;
    if (!format_check_block(plain.length, error))
        return false;
    writer->compressed->length = 0;
    if (writer->coder.snappy) {
        block_compress(writer->coder.snappy, plain, writer->compressed);
        wire_write_big_endian(writer->compressed, block_checksum(plain), CHECKSUM_BYTES);
    } else {
        coder_compress(writer->coder.stream, plain, writer->compressed);
    }
    avro_write_long(&file->bytes, (int64_t)file->pending_rows);
    avro_write_bytes(&file->bytes, buffer_bytes(writer->compressed));
    buffer_append_text(&file->bytes, WRITTEN_SYNC);
    file->pending_rows = file->pending.length = 0;
    return true;
}

static bool write_rows(void *opaque, FormatFile *file, const Batch *batch, Selection rows,
                       Error *error) {
    const AvroWriter *writer = opaque;
    Arena *arena = writer->batch_arena;
    arena_reset(arena);
    const Type *type = writer->record->type;
    Column *records = column_of_parent(arena, type, rows.count);
    for (size_t i = 0; i < type->children.count; i++)
        records->children[i] = (Column *)column_convert(
            arena, NULL, column_gather(arena, batch->columns[i], rows), type_child(type, i));
    AvroEncoder encoder = {.buffer = &file->pending};
    for (size_t row = 0; row < rows.count; row++) {
        file->pending_rows++;
        if (!avro_encode(&encoder, writer->record, records, row, error) ||
            (file->pending.length >= WRITTEN_BLOCK_BYTES && !write_block(opaque, file, error)))
            return false;
    }
    if (encoder.has_cut_time)
        notices_add(writer->schema->context->notices,
                    "table \"%s\" keeps timestamps in milliseconds, as Avro tables do, and finer "
                    "digits were dropped",
                    writer->schema->table_name);
    return true;
}

const Format avro_format = {
    .name = "avro",
    .input_class = "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
    .output_class = "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
    .default_serde = "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
    .reader = {open_reader, start_split, next_batch, read_column, row_offset},
    .writer = {.open = open_writer,
               .start_file = start_file,
               .write = write_rows,
               .flush = write_block},
};
