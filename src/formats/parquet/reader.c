// Reads a Parquet file's footer, and finds the chunks of each group of rows.
#include "formats/columnar/group_reader.h"
#include "formats/file_ranges.h"
#include "formats/parquet/encodings.h"
#include "formats/parquet/nesting.h"

enum {
    TAIL_BYTES = 64 << 10,
    MARK_BYTES = 4,
    TRAILER_BYTES = 8,
};

typedef struct ParquetColumn {
    const ParquetNode *node; // NULL if it is not read, or the file lacks it
    LeafList leaves;
} ParquetColumn;

typedef struct ParquetReader {
    GroupReader base;
    Buffer *memory; // of the group's chunks
    Arena *arena;
    Compressor *compressors[COUNT_OF(parquet_codecs)];

    const ThriftValue *footer;
    ParquetTime time;
    ParquetColumn *columns; // for each of the table's
} ParquetReader;

static const ThriftValue *chunk_details(const ThriftValue *group, size_t ordinal) {
    return thrift_field(thrift_item(thrift_field(group, GROUP_CHUNKS), ordinal), CHUNK_DETAILS);
}

static const ThriftValue *current_chunk(const ParquetReader *reader, const ParquetLeaf *leaf) {
    return chunk_details(thrift_item(thrift_field(reader->footer, FILE_GROUPS), reader->base.group),
                         leaf->ordinal);
}

static uint64_t chunk_start(const ThriftValue *details) {
    uint64_t data = (uint64_t)thrift_integer(details, DETAILS_DATA_OFFSET, 0);
    uint64_t dictionary = (uint64_t)thrift_integer(details, DETAILS_DICTIONARY_OFFSET, 0);
    return dictionary >= MARK_BYTES && (dictionary < data || !data) ? dictionary : data;
}

// The footer.

// Its `data` is NULL if the file lacks it.
static Bytes find_property(const ParquetReader *reader, const char *key) {
    FOR_EACH_THRIFT_ITEM (property, thrift_field(reader->footer, FILE_PROPERTIES)) {
        if (bytes_equal(thrift_bytes(property, PROPERTY_KEY), bytes_of(key)))
            return thrift_bytes(property, PROPERTY_VALUE);
    }
    return (Bytes){0};
}

// Java's writers turn an INT96 into an instant, and count early days by the Julian calendar unless
// they say otherwise. Hive does so in an INT96 whatever it says. Other writers do neither.
static bool read_time_rules(ParquetReader *reader, Error *error) {
    const RowSchema *schema = reader->base.schema;
    Arena *arena = reader->base.file_arena;
    Bytes zone_name = find_property(reader, WRITER_ZONE_KEY);
    Bytes proleptic = find_property(reader, PARQUET_PROLEPTIC_KEY);
    Bytes spark = find_property(reader, "org.apache.spark.version");
    bool is_from_java =
        bytes_start_with(thrift_bytes(reader->footer, FILE_CREATOR), bytes_of("parquet-mr"));
    bool is_from_new_spark = spark.length && spark.data[0] >= '3';
    bool is_hybrid =
        is_from_new_spark
            ? find_property(reader, "org.apache.spark.legacyDateTime").data != NULL
            : is_from_java &&
                  !schema_flag(schema, "hive.parquet.date.proleptic.gregorian.default", false);
    const Zone *zone = zone_name.length ? zone_find(arena, zone_name) : reader->base.zone;
    bool shifts = zone_name.length || is_from_java ||
                  !schema_flag(schema, "hive.parquet.timestamp.skip.conversion", true);
    reader->time = (ParquetTime){
        .zone = reader->base.zone,
        .session_clock = wall_clock_create(arena, reader->base.zone, false),
        .int96_clock = wall_clock_create(
            arena, shifts ? zone : NULL,
            writer_has_old_clock(schema, "hive.parquet.timestamp.legacy.conversion.enabled",
                                 zone_name, find_property(reader, WRITER_OLD_CLOCK_KEY))),
        .has_hybrid_dates =
            proleptic.data ? !bytes_equal_ignoring_case(proleptic, "true") : is_hybrid,
        .has_hybrid_int96 = is_from_new_spark
                                ? find_property(reader, "org.apache.spark.legacyINT96").data != NULL
                                : is_from_java || proleptic.data,
        .has_hybrid_timestamps = spark.length && is_hybrid,
    };
    return zone || error_set(error, "its timestamps are in the unknown time zone \"%.*s\"",
                             BYTES_FORMAT(zone_name));
}

static bool match_columns(ParquetReader *reader, const ParquetElement *root, Error *error) {
    const RowSchema *schema = reader->base.schema;
    Arena *arena = reader->base.file_arena;
    reader->columns = ARENA_ARRAY(arena, ParquetColumn, schema->columns.count);
    FOR_EACH (column, reader->base.request->columns) {
        ParquetMatcher matcher = {.time = &reader->time,
                                  .by_position =
                                      schema_flag(schema, "parquet.column.index.access", false),
                                  .arena = arena,
                                  .error = error};
        const Field *field = &schema->columns.items[*column];
        const ParquetElement *element = parquet_find_child(&matcher, root, field, *column);
        const ParquetNode *node = element ? parquet_match(&matcher, element, field->type) : NULL;
        if (element && !node)
            return error_prefix(error, "column \"%s\"", field->name);
        reader->columns[*column] = (ParquetColumn){node, matcher.leaves};
    }
    return true;
}

static bool list_groups(ParquetReader *reader, size_t leaf_count) {
    uint64_t row_count = 0;
    FOR_EACH_THRIFT_ITEM (group, thrift_field(reader->footer, FILE_GROUPS)) {
        if (thrift_count(thrift_field(group, GROUP_CHUNKS)) != leaf_count)
            return false;
        LIST_PUSH(reader->base.file_arena, reader->base.groups,
                  {chunk_start(chunk_details(group, 0)),
                   (uint64_t)thrift_integer(group, GROUP_ROW_COUNT, -1), 0});
        row_count += LIST_LAST(reader->base.groups).row_count;
    }
    return row_count == (uint64_t)thrift_integer(reader->footer, FILE_ROW_COUNT, -1);
}

// A page of lists does not say how many rows it has, so it cannot be skipped unread.
static void allow_cuts(ParquetReader *reader) {
    FOR_EACH (column, reader->base.request->columns) {
        FOR_EACH (leaf, reader->columns[*column].leaves) {
            if ((*leaf)->top_repetition)
                return;
        }
    }
    FOR_EACH (group, reader->base.groups)
        group->cut_rows = 1;
}

static bool read_footer(void *opaque, Error *error) {
    ParquetReader *reader = opaque;
    Arena *arena = reader->base.file_arena;
    FileWindow *window = &reader->base.window;
    uint64_t size = window->file_size;
    WireReader tail = {0};
    if (!file_window_peek(window, size - min_size(size, TAIL_BYTES), TAIL_BYTES, &tail.bytes,
                          error))
        return false;
    wire_read_bytes(&tail, tail.bytes.length - TRAILER_BYTES);
    uint64_t length = wire_read_little_endian(&tail, 4);
    Bytes mark = wire_read_bytes(&tail, MARK_BYTES);
    if (bytes_equal(mark, bytes_of("PARE")))
        return error_set(error, "it is encrypted, which is not supported");
    if (!bytes_equal(mark, bytes_of(PARQUET_SIGNATURE)) || length > size - TRAILER_BYTES)
        return refuse_other_format("a Parquet file", size, error);
    uint64_t offset = size - TRAILER_BYTES - length;
    Bytes footer;
    if (!file_window_read(window, offset, length, &footer, error))
        return false;
    size_t leaf_count;
    reader->footer = thrift_read_struct(&(WireReader){.bytes = arena_copy_bytes(arena, footer)},
                                        THRIFT_COMPACT, arena);
    const ParquetElement *root =
        parquet_read_schema(thrift_field(reader->footer, FILE_SCHEMA), &leaf_count, arena);
    if (!root || !list_groups(reader, leaf_count))
        return refuse_corrupt("the footer", offset, error);
    if (!reader->base.request->columns.count)
        return true;
    if (!read_time_rules(reader, error) || !match_columns(reader, root, error))
        return false;
    allow_cuts(reader);
    return true;
}

// Statistics.

// The older two fields compare bytes as if they had a sign.
static const Column *read_bounds(const ParquetMeaning *meaning, const ThriftValue *bounds,
                                 Arena *arena) {
    bool is_old = !thrift_field(bounds, BOUNDS_LEAST) && meaning->physical < PARQUET_BYTES &&
                  !meaning->is_unsigned;
    const ThriftValue *pair[] = {
        thrift_field(bounds, is_old ? BOUNDS_OLD_LEAST : BOUNDS_LEAST),
        thrift_field(bounds, is_old ? BOUNDS_OLD_GREATEST : BOUNDS_GREATEST)};
    if (meaning->physical == PARQUET_INT96 || meaning->clock)
        return NULL;
    for (size_t i = 0; i < 2; i++) {
        if (!pair[i] || pair[i]->type != THRIFT_STRING ||
            (meaning->physical != PARQUET_BYTES && pair[i]->bytes.length != meaning->width))
            return NULL;
    }
    char *values = arena_allocate_zeroed(arena, 2 * meaning->width + RECORDS_PADDING);
    for (size_t i = 0; i < 2; i++) {
        if (meaning->physical == PARQUET_BYTES)
            ((StringView *)values)[i] = string_view_of(pair[i]->bytes);
        else
            memcpy(values + i * meaning->width, pair[i]->bytes.data, meaning->width);
    }
    return parquet_interpret(meaning, values, 2, arena);
}

static Statistics describe(void *opaque, size_t index, Arena *arena) {
    const ParquetReader *reader = opaque;
    if (!group_reader_wants(&reader->base, index))
        return (Statistics){0};
    const ParquetNode *node = reader->columns[index].node;
    if (!node)
        return statistics_of_nulls(reader->base.schema->columns.items[index].type);
    const ParquetMeaning *meaning = &node->leaf->meaning;
    const ThriftValue *details = current_chunk(reader, node->leaf);
    const ThriftValue *bounds = thrift_field(details, DETAILS_STATISTICS);
    int64_t null_count = thrift_integer(bounds, BOUNDS_NULL_COUNT, -1);
    return (Statistics){.stored = meaning->stored,
                        .has_null = null_count != 0,
                        .has_value = null_count != thrift_integer(details, DETAILS_VALUE_COUNT, 0),
                        .may_have_nan = meaning->stored->layout == LAYOUT_REAL,
                        .extremes = read_bounds(meaning, bounds, arena)};
}

// Groups of rows.

static bool start_chunk(ParquetReader *reader, ParquetLeaf *leaf, FileRangeList *ranges,
                        Error *error) {
    Arena *arena = reader->base.group_arena;
    const ThriftValue *details = current_chunk(reader, leaf);
    uint64_t codec = (uint64_t)thrift_integer(details, DETAILS_CODEC, -1);
    if (codec >= COUNT_OF(parquet_codecs) || !parquet_codecs[codec].name)
        return error_set(error, "it is corrupt or encrypted, or its compression is Brotli or "
                                "another that is not supported");
    if (codec && !reader->compressors[codec])
        reader->compressors[codec] =
            compressor_create(parquet_codecs[codec].compression, reader->arena, error);
    leaf->compressor = reader->compressors[codec];
    leaf->pages = (FileRange){chunk_start(details),
                              (uint64_t)thrift_integer(details, DETAILS_STORED_SIZE, 0), NULL};
    leaf->pages_used = 0;
    leaf->window = &reader->base.window;
    leaf->entries_left = (uint64_t)thrift_integer(details, DETAILS_VALUE_COUNT, 0) & INT64_MAX;
    leaf->group_arena = arena;
    leaf->dictionary = NULL;
    leaf->plain = (Room){0};
    leaf->page.count = leaf->entries_used = 0;
    LIST_PUSH(arena, *ranges, &leaf->pages);
    return (!codec || leaf->compressor) &&
           coder_open(&leaf->framing, parquet_codecs[codec].framing, arena, error);
}

static bool start_group(void *opaque, Error *error) {
    ParquetReader *reader = opaque;
    FileRangeList ranges = {0};
    FOR_EACH (column, reader->base.request->columns) {
        FOR_EACH (leaf, reader->columns[*column].leaves) {
            if (!start_chunk(reader, *leaf, &ranges, error))
                return false;
        }
    }
    return file_ranges_read(reader->base.window.file, &reader->base.file, ranges, true,
                            reader->memory, error);
}

static bool skip(void *opaque, size_t index, uint64_t from, uint64_t to, Error *error) {
    const ParquetReader *reader = opaque;
    FOR_EACH (leaf, reader->columns[index].leaves) {
        if (!parquet_leaf_skip(*leaf, to - from, error))
            return false;
    }
    return true;
}

static const Column *decode(void *opaque, size_t index, size_t count, Error *error) {
    const ParquetReader *reader = opaque;
    const ParquetColumn *column = &reader->columns[index];
    Arena *arena = reader->base.batch_arena;
    if (!column->node)
        return column_of_nulls(arena, reader->base.schema->columns.items[index].type, count);
    FOR_EACH (leaf, column->leaves) {
        if (!parquet_leaf_read(*leaf, count, arena, error))
            return NULL;
    }
    return parquet_assemble(column->node, count, arena, error);
}

void *parquet_open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                          UNUSED Error *error) {
    static const GroupMethods methods = {
        "the group of rows", read_footer, describe, start_group, NULL, skip, decode};
    ParquetReader *reader =
        ARENA_MAKE(arena, ParquetReader, .memory = buffer_create(arena), .arena = arena);
    group_reader_init(&reader->base, &methods, schema, request, arena);
    return reader;
}
