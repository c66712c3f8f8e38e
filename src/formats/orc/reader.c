// Reads an ORC file's footers, and matches its columns to the table's.
#include "formats/columnar/group_reader.h"
#include "formats/file_ranges.h"
#include "formats/orc/column.h"
#include "formats/orc/proto.h"
#include "formats/orc/statistics.h"

enum {
    TAIL_BYTES = 64 << 10,
    LARGEST_BLOCK_BYTES = 8 << 20,
    USUAL_BLOCK_BYTES = 256 << 10,
    // Java's writers had faults in their statistics before these versions.
    GOOD_STRINGS_VERSION = 5,
    GOOD_DECIMALS_VERSION = 7,
};

typedef struct OrcReader {
    GroupReader base;
    Buffer *memory; // of the stripe's streams

    OrcFile file;
    OrcTrust trust;
    OrcStream *footer_stream;
    BytesList types;
    BytesList stripes;
    BytesList stripe_statistics;
    uint64_t index_stride;
    OrcColumn **columns; // for each of the table's; NULL if it is not read, or the file lacks it
    LIST(OrcColumn *) parts;
    OrcColumn **by_id;
    bool has_filter;
    Error read_failure;

    const char *writer_zone;
    BytesList column_statistics; // of the stripe; empty until they are needed
    size_t described_stripe;
    bool has_index;       // for each of the columns in the stripe
    bool *wanted_strides; // NULL without that and a filter
    size_t stride;        // that is being judged
} OrcReader;

// Matching columns.

static bool refuse_footer(const OrcReader *reader, Error *error) {
    return refuse_corrupt("the footer that ends", reader->base.window.file_size, error);
}

static const Type *stored_flat_type(Bytes message, TypeKind kind, const Type *wanted,
                                    Arena *arena) {
    uint64_t length = proto_integer(message, ORC_TYPE_LENGTH);
    uint64_t precision = proto_integer(message, ORC_TYPE_PRECISION);
    uint64_t scale = proto_integer(message, ORC_TYPE_SCALE);
    if (kind == TYPE_CHAR || kind == TYPE_VARCHAR)
        return length && length <= VARCHAR_MAX_LENGTH
                   ? type_with_length(arena, kind, (uint32_t)length)
                   : type_of(TYPE_STRING);
    if (kind != TYPE_DECIMAL)
        return type_of(kind);
    if (precision && precision <= DECIMAL_MAX_PRECISION && scale <= precision)
        return type_decimal(arena, (int)precision, (int)scale);
    return wanted->kind == TYPE_DECIMAL
               ? wanted
               : type_decimal(arena, DECIMAL_MAX_PRECISION, DECIMAL_MAX_NARROW_PRECISION);
}

static size_t find_name(BytesList names, const char *name, size_t likely) {
    if (likely < names.count && bytes_equal_ignoring_case(names.items[likely], name))
        return likely;
    size_t place = 0;
    while (place < names.count && !bytes_equal_ignoring_case(names.items[place], name))
        place++;
    return place;
}

// Old versions of Hive called them _col0, _col1 and so on.
static bool lacks_names(BytesList names) {
    FOR_EACH (name, names) {
        if (!bytes_start_with(*name, bytes_of("_col")))
            return false;
    }
    return true;
}

static OrcColumn *match_column(OrcReader *reader, size_t id, const Type *type, bool by_position,
                               Error *error);

static bool match_children(OrcReader *reader, OrcColumn *column, bool by_position, Error *error) {
    Arena *arena = reader->base.file_arena;
    const Type *type = column->type;
    FieldList fields = (type->kind == TYPE_MAP ? type_child(type, 0) : type)->children;
    size_t first = type->kind == TYPE_UNION;
    IndexList ids = proto_all_integers(arena, reader->types.items[column->id], ORC_TYPE_CHILDREN);
    BytesList names = proto_all_bytes(arena, reader->types.items[column->id], ORC_TYPE_NAMES);
    column->child_count = fields.count - first;
    column->children = ARENA_ARRAY(arena, OrcColumn *, column->child_count);
    if (type->kind == TYPE_UNION && ids.count > column->child_count)
        return refuse_stored_type("a union of more types", type, error);
    if (type->kind == TYPE_STRUCT ? ids.count != names.count
                                  : type->layout == LAYOUT_LIST && ids.count != fields.count)
        return refuse_footer(reader, error);
    for (size_t i = 0; i < column->child_count; i++) {
        const Field *field = &fields.items[first + i];
        size_t place =
            type->kind == TYPE_STRUCT && !by_position ? find_name(names, field->name, i) : i;
        if (place >= ids.count)
            continue;
        column->children[i] =
            match_column(reader, ids.items[place], field->type, by_position, error);
        if (!column->children[i])
            return false;
    }
    return true;
}

static OrcColumn *match_column(OrcReader *reader, size_t id, const Type *type, bool by_position,
                               Error *error) {
    Arena *arena = reader->base.file_arena;
    uint64_t number = id < reader->types.count
                          ? proto_integer(reader->types.items[id], ORC_TYPE_KIND)
                          : UINT64_MAX;
    if (number >= ORC_KIND_COUNT || reader->by_id[id]) {
        refuse_footer(reader, error);
        return NULL;
    }
    TypeKind kind = orc_type_kinds[number];
    if (kind != type->kind && (kind >= TYPE_ARRAY || type_is_nested(type))) {
        refuse_stored_type(kind >= TYPE_ARRAY ? "another kind of nested value"
                                              : "a value that is not nested",
                           type, error);
        return NULL;
    }
    const Type *stored =
        type_is_nested(type) ? type : stored_flat_type(reader->types.items[id], kind, type, arena);
    OrcColumn *column = ARENA_MAKE(arena, OrcColumn, .file = &reader->file, .id = id, .type = type,
                                   .stored = stored);
    reader->by_id[id] = column;
    LIST_PUSH(arena, reader->parts, column);
    orc_column_open(column, arena);
    return !type_is_nested(type) || match_children(reader, column, by_position, error) ? column
                                                                                       : NULL;
}

// As in Hive, columns go by position, so that they can be renamed. But a file that has every one
// of the table's names, in whatever order, can only be meant to be read by them.
static bool goes_by_position(const RowSchema *schema, BytesList names) {
    bool has_all = true;
    FOR_EACH (field, schema->columns)
        has_all = has_all && find_name(names, field->name,
                                       (size_t)(field - schema->columns.items)) < names.count;
    return lacks_names(names) || schema_flag(schema, "orc.force.positional.evolution", !has_all);
}

static bool match_columns(OrcReader *reader, Error *error) {
    const RowSchema *schema = reader->base.schema;
    Arena *arena = reader->base.file_arena;
    IndexList ids = proto_all_integers(arena, reader->types.items[0], ORC_TYPE_CHILDREN);
    BytesList names = proto_all_bytes(arena, reader->types.items[0], ORC_TYPE_NAMES);
    if (proto_integer(reader->types.items[0], ORC_TYPE_KIND) != ORC_STRUCT ||
        ids.count != names.count)
        return error_set(error, "its rows are not structs of columns");
    if (names.count == 6 && find_name(names, "originalTransaction", 1) == 1 &&
        find_name(names, "row", 5) == 5 && !fields_find(&schema->columns, "row", &(size_t){0})) {
        error_set(error, "it belongs to a transactional table, whose files are not supported");
        return error_hint(error, "in Hive, copy the rows to an external table.");
    }
    bool by_position = goes_by_position(schema, names);
    reader->by_id = ARENA_ARRAY(arena, OrcColumn *, reader->types.count);
    reader->columns = ARENA_ARRAY(arena, OrcColumn *, schema->columns.count);
    reader->parts = (__typeof__(reader->parts)){0};
    FOR_EACH (column, reader->base.request->columns) {
        const Field *field = &schema->columns.items[*column];
        size_t place = by_position ? *column : find_name(names, field->name, *column);
        if (place >= ids.count)
            continue;
        reader->columns[*column] =
            match_column(reader, ids.items[place], field->type, lacks_names(names), error);
        if (!reader->columns[*column])
            return error_prefix(error, "column \"%s\"", field->name);
    }
    return true;
}

// The file's footer.

static bool read_message(OrcReader *reader, uint64_t offset, uint64_t length, Arena *arena,
                         Bytes *message, Error *error) {
    OrcStream *stream = reader->footer_stream;
    Bytes stored;
    if (!file_window_read(&reader->base.window, offset, length, &stored, error))
        return false;
    stream->stored = (FileRange){offset, length, stored.data};
    orc_stream_seek(stream, 0, 0);
    *message = arena_copy_bytes(arena, orc_stream_rest(stream));
    return (!stream->wire.failed && proto_is_whole(*message)) ||
           refuse_corrupt("the footer", offset, error);
}

// Gives where it starts.
static bool read_postscript(OrcReader *reader, Bytes *postscript, uint64_t *start, Error *error) {
    FileWindow *window = &reader->base.window;
    Bytes tail;
    if (!file_window_peek(window, window->file_size - min_size(window->file_size, TAIL_BYTES),
                          TAIL_BYTES, &tail, error))
        return false;
    size_t length = tail.length ? (uint8_t)tail.data[tail.length - 1] : 0;
    if (length + 1 + strlen(ORC_SIGNATURE) > tail.length)
        return refuse_other_format("an ORC file", window->file_size, error);
    *postscript = arena_copy_bytes(reader->base.file_arena,
                                   (Bytes){tail.data + tail.length - 1 - length, length});
    *start = window->file_size - 1 - length;
    if (bytes_equal(proto_bytes(*postscript, POSTSCRIPT_MAGIC), bytes_of(ORC_SIGNATURE)))
        return true;
    // Hive 0.11 marked only the file's start.
    return file_window_read(window, 0, strlen(ORC_SIGNATURE), &tail, error) &&
           ((bytes_equal(tail, bytes_of(ORC_SIGNATURE)) && proto_is_whole(*postscript) &&
             proto_integer(*postscript, POSTSCRIPT_FOOTER_LENGTH)) ||
            refuse_other_format("an ORC file", window->file_size, error));
}

static bool open_chunks(OrcReader *reader, Bytes postscript, Error *error) {
    Arena *arena = reader->base.file_arena;
    uint64_t number = proto_integer(postscript, POSTSCRIPT_COMPRESSION);
    uint64_t block_bytes = proto_integer(postscript, POSTSCRIPT_BLOCK_SIZE);
    if (number >= COUNT_OF(orc_compressions) || block_bytes > LARGEST_BLOCK_BYTES)
        return error_set(error,
                         "its kind of compression is not supported, or its last bytes are corrupt");
    reader->file.chunks = (OrcChunks){
        number ? compressor_create(orc_compressions[number].compression, arena, error) : NULL,
        block_bytes ? block_bytes : USUAL_BLOCK_BYTES, &reader->base.window, &reader->read_failure};
    reader->footer_stream = orc_stream_create(arena, &reader->file.chunks);
    return !number || reader->file.chunks.compressor;
}

static bool take_footer(OrcReader *reader, Bytes postscript, Bytes footer, Error *error) {
    Arena *arena = reader->base.file_arena;
    uint64_t version = proto_integer(postscript, POSTSCRIPT_WRITER_VERSION);
    uint64_t calendar = proto_integer(footer, FOOTER_CALENDAR);
    bool is_from_java = !proto_integer(footer, FOOTER_WRITER);
    reader->trust = (OrcTrust){version >= GOOD_STRINGS_VERSION,
                               version >= GOOD_DECIMALS_VERSION || !is_from_java};
    reader->file.has_hybrid_calendar =
        calendar ? calendar == CALENDAR_HYBRID
                 : is_from_java &&
                       !schema_flag(reader->base.schema, "orc.proleptic.gregorian.default", false);
    reader->index_stride = (uint32_t)proto_integer(footer, FOOTER_INDEX_STRIDE);
    reader->types = proto_all_bytes(arena, footer, FOOTER_TYPES);
    reader->stripes = proto_all_bytes(arena, footer, FOOTER_STRIPES);
    uint64_t row_count = 0;
    FOR_EACH (stripe, reader->stripes) {
        bool can_seek =
            reader->file.chunks.compressor && proto_integer(*stripe, STRIPE_INDEX_LENGTH);
        LIST_PUSH(arena, reader->base.groups,
                  {proto_integer(*stripe, STRIPE_OFFSET), proto_integer(*stripe, STRIPE_ROW_COUNT),
                   can_seek ? reader->index_stride : 0});
        row_count += LIST_LAST(reader->base.groups).row_count;
    }
    if (proto_bytes(footer, FOOTER_ENCRYPTION).length)
        return error_set(error, "it has encrypted columns, which are not supported");
    if (row_count != proto_integer(footer, FOOTER_ROW_COUNT) || !reader->types.count)
        return refuse_footer(reader, error);
    return !row_count || match_columns(reader, error);
}

static bool read_footer(void *opaque, Error *error) {
    OrcReader *reader = opaque;
    Arena *arena = reader->base.file_arena;
    Bytes postscript = {0};
    Bytes footer;
    Bytes metadata = {"", 0};
    uint64_t end = 0;
    if (!read_postscript(reader, &postscript, &end, error) ||
        !open_chunks(reader, postscript, error))
        return false;
    uint64_t footer_length = proto_integer(postscript, POSTSCRIPT_FOOTER_LENGTH);
    uint64_t metadata_length = proto_integer(postscript, POSTSCRIPT_METADATA_LENGTH);
    if (footer_length > end || metadata_length > end - footer_length)
        return refuse_footer(reader, error);
    if (!read_message(reader, end - footer_length, footer_length, arena, &footer, error) ||
        (reader->has_filter && !read_message(reader, end - footer_length - metadata_length,
                                             metadata_length, arena, &metadata, error)))
        return false;
    reader->stripe_statistics = proto_all_bytes(arena, metadata, LIST_ITEMS);
    reader->described_stripe = SIZE_MAX;
    reader->writer_zone = NULL;
    return take_footer(reader, postscript, footer, error);
}

// Statistics.

static Statistics describe(const OrcReader *reader, size_t index, Bytes message, Arena *arena) {
    const OrcColumn *column = reader->columns[index];
    if (column)
        return orc_statistics_read(message, column->stored, reader->trust, arena);
    return group_reader_wants(&reader->base, index)
               ? statistics_of_nulls(reader->base.schema->columns.items[index].type)
               : (Statistics){0};
}

static Statistics describe_stripe(void *opaque, size_t index, Arena *arena) {
    OrcReader *reader = opaque;
    const OrcColumn *column = reader->columns[index];
    if (reader->stripe_statistics.count != reader->stripes.count)
        return (Statistics){0};
    if (reader->described_stripe != reader->base.group)
        reader->column_statistics =
            proto_all_bytes(reader->base.file_arena,
                            reader->stripe_statistics.items[reader->base.group], LIST_ITEMS);
    reader->described_stripe = reader->base.group;
    BytesList all = reader->column_statistics;
    return describe(reader, index,
                    column && column->id < all.count ? all.items[column->id] : bytes_of(""), arena);
}

static Statistics describe_stride(void *opaque, size_t index, Arena *arena) {
    const OrcReader *reader = opaque;
    const OrcColumn *column = reader->columns[index];
    return describe(reader, index,
                    column ? proto_bytes(column->index.items[reader->stride], INDEX_STATISTICS)
                           : bytes_of(""),
                    arena);
}

static void choose_strides(OrcReader *reader) {
    GroupReader *base = &reader->base;
    reader->wanted_strides = NULL;
    reader->has_index = reader->index_stride && reader->parts.count;
    size_t count = reader->has_index
                       ? (base->group_rows + reader->index_stride - 1) / reader->index_stride
                       : 0;
    FOR_EACH (column, reader->parts)
        reader->has_index &= (*column)->index.count >= count;
    if (!reader->has_index || !reader->has_filter)
        return;
    reader->wanted_strides = ARENA_ARRAY(base->group_arena, bool, count);
    for (reader->stride = 0; reader->stride < count; reader->stride++) {
        reader->wanted_strides[reader->stride] = statistics_allow(
            base->request->predicate, base->schema, describe_stride, reader, base->batch_arena);
        arena_reset(base->batch_arena);
    }
}

static void narrow(void *opaque, uint64_t *first, uint64_t *end) {
    const OrcReader *reader = opaque;
    uint64_t rows = reader->base.group_rows;
    uint64_t stride = reader->index_stride;
    if (!reader->wanted_strides)
        return;
    while (*first < rows && !reader->wanted_strides[*first / stride])
        *first = min_size((*first / stride + 1) * stride, rows);
    *end = min_size(*first + BATCH_ROWS, rows);
    uint64_t boundary = (*first / stride + 1) * stride;
    if (boundary < *end && !reader->wanted_strides[boundary / stride])
        *end = boundary;
}

// Stripes.

static bool take_zone(OrcReader *reader, Bytes name, Error *error) {
    Arena *arena = reader->base.file_arena;
    bool has_timestamps = false;
    FOR_EACH (column, reader->parts)
        has_timestamps |= (*column)->stored->kind == TYPE_TIMESTAMP;
    if (!has_timestamps ||
        (reader->writer_zone && bytes_equal(name, bytes_of(reader->writer_zone))))
        return true;
    const Zone *zone = name.length ? zone_find(arena, name) : reader->base.zone;
    if (!zone)
        return error_set(error, "its timestamps are in the unknown time zone \"%.*s\"",
                         BYTES_FORMAT(name));
    reader->writer_zone = arena_copy_text(arena, name);
    reader->file.writer_clock = wall_clock_create(arena, zone, true);
    reader->file.epoch_seconds = ORC_EPOCH_SECONDS - zone_offset(zone, ORC_EPOCH_SECONDS);
    return true;
}

static FileRangeList locate_streams(const OrcReader *reader, Bytes footer, uint64_t offset) {
    Arena *arena = reader->base.group_arena;
    FileRangeList ranges = {0};
    bool wants_index = reader->has_filter || group_reader_shares_group(&reader->base);
    FOR_EACH (column, reader->parts) {
        for (size_t kind = 0; kind < STREAM_KIND_COUNT; kind++) {
            if ((*column)->streams[kind])
                (*column)->streams[kind]->stored = (FileRange){0};
        }
    }
    BytesList streams = proto_all_bytes(arena, footer, STRIPE_FOOTER_STREAMS);
    FOR_EACH (stream, streams) {
        uint64_t kind = proto_integer(*stream, STREAM_KIND);
        uint64_t id = proto_integer(*stream, STREAM_COLUMN);
        uint64_t size = proto_integer(*stream, STREAM_SIZE);
        const OrcColumn *column = id < reader->types.count ? reader->by_id[id] : NULL;
        if (column && kind < STREAM_KIND_COUNT && column->streams[kind] &&
            (kind != STREAM_ROW_INDEX || wants_index)) {
            column->streams[kind]->stored = (FileRange){offset, size, NULL};
            LIST_PUSH(arena, ranges, &column->streams[kind]->stored);
        }
        offset += size;
    }
    return ranges;
}

static bool start_stripe(void *opaque, Error *error) {
    OrcReader *reader = opaque;
    GroupReader *base = &reader->base;
    Bytes stripe = reader->stripes.items[base->group];
    uint64_t offset = proto_integer(stripe, STRIPE_OFFSET);
    uint64_t footer_offset = offset + proto_integer(stripe, STRIPE_INDEX_LENGTH) +
                             proto_integer(stripe, STRIPE_DATA_LENGTH);
    Bytes footer;
    if (!read_message(reader, footer_offset, proto_integer(stripe, STRIPE_FOOTER_LENGTH),
                      base->group_arena, &footer, error) ||
        !take_zone(reader, proto_bytes(footer, STRIPE_FOOTER_ZONE), error) ||
        !file_ranges_read(base->window.file, &base->file, locate_streams(reader, footer, offset),
                          reader->file.chunks.compressor != NULL, reader->memory, error))
        return false;
    BytesList encodings = proto_all_bytes(base->group_arena, footer, STRIPE_FOOTER_ENCODINGS);
    FOR_EACH (part, reader->parts) {
        OrcColumn *column = *part;
        uint64_t encoding = column->id < encodings.count
                                ? proto_integer(encodings.items[column->id], ENCODING_KIND)
                                : UINT64_MAX;
        if (encoding > ORC_DICTIONARY_V2)
            return refuse_corrupt("the footer", footer_offset, error);
        column->encoding = (OrcEncoding)encoding;
        column->dictionary_size =
            proto_integer(encodings.items[column->id], ENCODING_DICTIONARY_SIZE);
        if (column->dictionary_size > MOST_BATCH_VALUES)
            return refuse_many_values(error);
        orc_column_start_stripe(column, base->group_arena);
    }
    choose_strides(reader);
    return true;
}

static bool skip(void *opaque, size_t index, uint64_t from, uint64_t to, Error *error) {
    const OrcReader *reader = opaque;
    OrcColumn *column = reader->columns[index];
    if (!column)
        return true;
    Arena *arena = arena_create();
    if (reader->has_index && to - to % reader->index_stride > from) {
        from = to - to % reader->index_stride;
        orc_column_seek(column, from / reader->index_stride, arena);
    }
    for (; from < to && orc_column_decode(column, min_size(to - from, BATCH_ROWS), arena, error);
         from += BATCH_ROWS)
        arena_reset(arena);
    arena_destroy(arena);
    return from >= to;
}

static const Column *decode(void *opaque, size_t index, size_t count, Error *error) {
    const OrcReader *reader = opaque;
    Arena *arena = reader->base.batch_arena;
    return reader->columns[index]
               ? orc_column_decode(reader->columns[index], count, arena, error)
               : column_of_nulls(arena, reader->base.schema->columns.items[index].type, count);
}

void *orc_open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                      UNUSED Error *error) {
    static const GroupMethods methods = {"the stripe", read_footer, describe_stripe, start_stripe,
                                         narrow,       skip,        decode};
    OrcReader *reader = ARENA_MAKE(arena, OrcReader, .memory = buffer_create(arena));
    group_reader_init(&reader->base, &methods, schema, request, arena);
    reader->file.zone = reader->base.zone;
    FOR_EACH (column, request->columns)
        reader->has_filter |= predicate_names_column(request->predicate, *column);
    return reader;
}
