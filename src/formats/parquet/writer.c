// Writes Parquet: takes nested columns apart into their leaves, and makes the footer.
#include "formats/columnar/group_writer.h"
#include "formats/parquet/chunk_writer.h"
#include "serde/stored_time.h"

enum {
    GROUP_BYTES = 64 << 20
};

typedef struct ParquetWriter {
    GroupWriter groups;
    ChunkWriter chunks;
    Buffer *elements; // of the schema
    size_t element_count;
    size_t leaf_count;
} ParquetWriter;

// What a file's footer will say.
typedef struct ParquetTail {
    Buffer *groups;
    size_t group_count;
    uint64_t row_count;
} ParquetTail;

// The schema. Everything is optional but a map's key.

static const char *name_of_repeated(const Type *list) {
    return list->kind == TYPE_MAP ? "key_value" : "list";
}

static const char *name_in_entry(size_t place) {
    return place ? "value" : "key";
}

static void add_element(ParquetWriter *writer, const char *name, ParquetRepetition repetition,
                        const Type *type, ParquetLayout layout, size_t child_count) {
    ThriftWriter element = {.buffer = writer->elements, .protocol = THRIFT_COMPACT};
    writer->element_count++;
    writer->leaf_count += !child_count;
    thrift_begin_struct(&element, THRIFT_ELEMENT);
    if (!child_count)
        thrift_write_i32(&element, ELEMENT_PHYSICAL, layout.physical);
    if (layout.length)
        thrift_write_i32(&element, ELEMENT_LENGTH, (int64_t)layout.length);
    thrift_write_i32(&element, ELEMENT_REPETITION, repetition);
    thrift_write_text(&element, ELEMENT_NAME, name);
    if (child_count)
        thrift_write_i32(&element, ELEMENT_CHILD_COUNT, (int64_t)child_count);
    if (layout.converted != CONVERTED_NONE)
        thrift_write_i32(&element, ELEMENT_CONVERTED, layout.converted);
    if (type->kind == TYPE_DECIMAL) {
        thrift_write_i32(&element, ELEMENT_SCALE, type->scale);
        thrift_write_i32(&element, ELEMENT_PRECISION, type->precision);
    }
    thrift_end_struct(&element);
}

static bool add_type(ParquetWriter *writer, const char *name, ParquetRepetition repetition,
                     const Type *type, Error *error) {
    ParquetLayout layout = {.converted = CONVERTED_NONE};
    bool is_map = type->kind == TYPE_MAP;
    if (type->layout == LAYOUT_LIST) {
        add_element(writer, name, repetition, type,
                    (ParquetLayout){.converted = is_map ? CONVERTED_MAP : CONVERTED_LIST}, 1);
        add_element(writer, name_of_repeated(type), PARQUET_REPEATED, type, layout, is_map ? 2 : 1);
        if (!is_map)
            return add_type(writer, "element", PARQUET_OPTIONAL, type_child(type, 0), error);
        return add_type(writer, name_in_entry(0), PARQUET_REQUIRED, type_map_key(type), error) &&
               add_type(writer, name_in_entry(1), PARQUET_OPTIONAL, type_map_value(type), error);
    }
    if (type->kind == TYPE_STRUCT ? !type->children.count : !parquet_layout_of(type, &layout))
        return error_set(error, "Parquet cannot hold the type %s",
                         type_name(writer->groups.arena, type));
    add_element(writer, name, repetition, type, layout, type->children.count);
    FOR_EACH (field, type->children) {
        if (!add_type(writer, field->name, PARQUET_OPTIONAL, field->type, error))
            return false;
    }
    return true;
}

// Taking columns apart. At each step, the entries with the top definition level are still under
// way, and a column has a row for each of those.

static bool write_column(ParquetWriter *writer, const char *name, bool is_optional,
                         const Column *column, Entries entries, Error *error);

static bool is_under_way(const Entries *entries, size_t entry) {
    return !entries->definitions || entries->definitions[entry] == entries->top_definition;
}

// Passes an optional part, and gives its rows that are not NULL.
static const Column *pass_nulls(Arena *arena, const Column *column, Entries *entries) {
    Selection present = rows_present(arena, column, (Selection){.count = column->count});
    if (entries->definitions || present.count < column->count) {
        uint32_t *definitions = arena_allocate(arena, entries->count * sizeof *definitions);
        for (size_t entry = 0, row = 0; entry < entries->count; entry++)
            definitions[entry] = !entries->definitions || is_under_way(entries, entry)
                                     ? entries->top_definition + !column_is_null(column, row++)
                                     : entries->definitions[entry];
        entries->definitions = definitions;
    }
    entries->top_definition++;
    return present.count < column->count ? column_gather(arena, column, present) : column;
}

static Entries pass_lists(Arena *arena, const Column *lists, const Entries *entries) {
    size_t most = entries->count + lists->children[0]->count;
    Entries inner = {0, arena_allocate(arena, most * sizeof(uint32_t)),
                     arena_allocate(arena, most * sizeof(uint32_t)), entries->top_definition + 1,
                     entries->top_repetition + 1};
    for (size_t entry = 0, row = 0; entry < entries->count; entry++) {
        bool has_list = is_under_way(entries, entry);
        size_t length = has_list ? column_list(lists, row++).length : 0;
        inner.definitions[inner.count] =
            has_list ? entries->top_definition + (length > 0) : entries->definitions[entry];
        inner.repetitions[inner.count++] = entries->repetitions ? entries->repetitions[entry] : 0;
        for (; length > 1; length--) {
            inner.definitions[inner.count] = inner.top_definition;
            inner.repetitions[inner.count++] = inner.top_repetition;
        }
    }
    return inner;
}

static bool write_lists(ParquetWriter *writer, const Column *lists, const Entries *entries,
                        Error *error) {
    Entries inner = pass_lists(writer->groups.scratch, lists, entries);
    const Column *elements = lists->children[0];
    LIST_PUSH(writer->groups.arena, writer->chunks.path, name_of_repeated(lists->type));
    bool is_written =
        lists->type->kind == TYPE_MAP
            ? write_column(writer, name_in_entry(0), false, elements->children[0], inner, error) &&
                  write_column(writer, name_in_entry(1), true, elements->children[1], inner, error)
            : write_column(writer, "element", true, elements, inner, error);
    writer->chunks.path.count--;
    return is_written;
}

static bool write_fields(ParquetWriter *writer, const Column *column, const Entries *entries,
                         Error *error) {
    for (size_t i = 0; i < column->type->children.count; i++) {
        if (!write_column(writer, column->type->children.items[i].name, true, column->children[i],
                          *entries, error))
            return false;
    }
    return true;
}

static bool write_column(ParquetWriter *writer, const char *name, bool is_optional,
                         const Column *column, Entries entries, Error *error) {
    Arena *arena = writer->groups.scratch;
    if (is_optional)
        column = pass_nulls(arena, column, &entries);
    else if (rows_present(arena, column, (Selection){.count = column->count}).count < column->count)
        return error_set(error, "Parquet cannot hold a map with a NULL key");
    LIST_PUSH(writer->groups.arena, writer->chunks.path, name);
    bool is_written = type_is_nested(column->type)
                          ? (column->type->layout == LAYOUT_LIST ? write_lists : write_fields)(
                                writer, column, &entries, error)
                          : parquet_write_chunk(&writer->chunks, &entries, column, error);
    writer->chunks.path.count--;
    return is_written;
}

static bool write_group(void *opaque, FormatFile *file, const Batch *rows, Error *error) {
    ParquetWriter *writer = opaque;
    ParquetTail *tail = file->state;
    ThriftWriter footer = {.buffer = tail->groups, .protocol = THRIFT_COMPACT};
    writer->chunks.file = file;
    writer->chunks.footer = &footer;
    writer->chunks.plain_size = 0;
    thrift_begin_struct(&footer, THRIFT_ELEMENT);
    thrift_begin_list(&footer, GROUP_CHUNKS, THRIFT_STRUCT, writer->leaf_count);
    bool is_written = true;
    for (size_t i = 0; is_written && i < rows->column_count; i++) {
        const char *name = writer->groups.schema->columns.items[i].name;
        is_written = write_column(writer, name, true, rows->columns[i],
                                  (Entries){.count = rows->row_count}, error) ||
                     error_prefix(error, "cannot write column \"%s\"", name);
        arena_reset(writer->groups.scratch);
    }
    thrift_write_i64(&footer, GROUP_SIZE, (int64_t)writer->chunks.plain_size);
    thrift_write_i64(&footer, GROUP_ROW_COUNT, (int64_t)rows->row_count);
    thrift_end_struct(&footer);
    writer->chunks.footer = NULL;
    tail->group_count++;
    tail->row_count += rows->row_count;
    return is_written;
}

// Files.

static bool choose_codec(ChunkWriter *chunks, const RowSchema *schema, Arena *arena, Error *error) {
    const Property *option = schema_option(schema, "parquet.compression");
    Bytes name =
        option && option->value.length ? bytes_trim(option->value) : bytes_of("UNCOMPRESSED");
    for (; chunks->codec < COUNT_OF(parquet_codecs); chunks->codec++) {
        const ParquetCodec *codec = &parquet_codecs[chunks->codec];
        if (codec->name && bytes_equal_ignoring_case(name, codec->name)) {
            chunks->compressor = compressor_create(codec->compression, arena, error);
            return chunks->compressor && coder_open(&chunks->framing, codec->framing, arena, error);
        }
    }
    error_set(error, "parquet.compression is \"%.*s\", which is not supported", BYTES_FORMAT(name));
    return error_hint(error, "use UNCOMPRESSED, SNAPPY, GZIP, LZO, LZ4, LZ4_RAW or ZSTD.");
}

void *parquet_open_writer(const RowSchema *schema, Arena *arena, Error *error) {
    ParquetWriter *writer =
        ARENA_MAKE(arena, ParquetWriter,
                   .groups = group_writer_create(schema, arena, GROUP_BYTES, write_group),
                   .elements = buffer_create(arena));
    writer->chunks = (ChunkWriter){.scratch = writer->groups.scratch,
                                   .page = buffer_create(arena),
                                   .compressed = buffer_create(arena)};
    return choose_codec(&writer->chunks, schema, arena, error) &&
                   add_type(writer, "hive_schema", PARQUET_REQUIRED,
                            type_struct(arena, schema->columns), error)
               ? writer
               : NULL;
}

bool parquet_start_file(void *opaque, FormatFile *file, UNUSED Error *error) {
    Arena *arena = ((const ParquetWriter *)opaque)->groups.arena;
    file->state = ARENA_MAKE(arena, ParquetTail, .groups = buffer_create(arena));
    buffer_append_text(&file->bytes, PARQUET_SIGNATURE);
    return true;
}

static void write_properties(ThriftWriter *footer) {
    static const char *const properties[][2] = {
        {WRITER_ZONE_KEY, "UTC"}, {PARQUET_PROLEPTIC_KEY, "true"}, {WRITER_OLD_CLOCK_KEY, "false"}};
    thrift_begin_list(footer, FILE_PROPERTIES, THRIFT_STRUCT, COUNT_OF(properties));
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        thrift_begin_struct(footer, THRIFT_ELEMENT);
        thrift_write_text(footer, PROPERTY_KEY, properties[i][0]);
        thrift_write_text(footer, PROPERTY_VALUE, properties[i][1]);
        thrift_end_struct(footer);
    }
}

// Says that each leaf's bounds follow the order of its type.
static void write_orders(ThriftWriter *footer, size_t leaf_count) {
    thrift_begin_list(footer, FILE_ORDERS, THRIFT_STRUCT, leaf_count);
    for (size_t i = 0; i < leaf_count; i++) {
        thrift_begin_struct(footer, THRIFT_ELEMENT);
        thrift_begin_struct(footer, 1);
        thrift_end_struct(footer);
        thrift_end_struct(footer);
    }
}

bool parquet_finish_file(void *opaque, FormatFile *file, UNUSED Error *error) {
    const ParquetWriter *writer = opaque;
    const ParquetTail *tail = file->state;
    Buffer *bytes = &file->bytes;
    size_t start = bytes->length;
    ThriftWriter footer = {.buffer = bytes, .protocol = THRIFT_COMPACT};
    thrift_begin_struct(&footer, THRIFT_ELEMENT);
    thrift_write_i32(&footer, FILE_VERSION, 1);
    thrift_begin_list(&footer, FILE_SCHEMA, THRIFT_STRUCT, writer->element_count);
    buffer_append(bytes, buffer_bytes(writer->elements));
    thrift_write_i64(&footer, FILE_ROW_COUNT, (int64_t)tail->row_count);
    thrift_begin_list(&footer, FILE_GROUPS, THRIFT_STRUCT, tail->group_count);
    buffer_append(bytes, buffer_bytes(tail->groups));
    write_properties(&footer);
    thrift_write_text(&footer, FILE_CREATOR, "osmia version " OSMIA_VERSION);
    write_orders(&footer, writer->leaf_count);
    thrift_end_struct(&footer);
    wire_write_little_endian(bytes, bytes->length - start, sizeof(uint32_t));
    buffer_append_text(bytes, PARQUET_SIGNATURE);
    return true;
}
