// Writes ORC. The stripes are small and have statistics, so they need no row index.
#include "formats/columnar/group_writer.h"
#include "formats/orc/orc.h"
#include "formats/orc/proto.h"
#include "formats/orc/runs.h"
#include "formats/orc/statistics.h"
#include "types/calendar.h"

enum {
    STRIPE_BYTES = 64 << 20,
    BLOCK_BYTES = 256 << 10,
    WRITER_VERSION = 7,
    FORMAT_MINOR_VERSION = 12,
    SECONDS_PER_HOUR = 3600,
};

typedef struct OrcWriter {
    GroupWriter groups;
    size_t compression; // its number
    Compressor *compressor;
    LIST(const Type *) types; // by their ids
    Buffer *type_fields;      // of the footer

    // The stripe that is being written.
    FormatFile *file;
    size_t next_id;
    int64_t hours_behind; // of the zone that the stripe claims
    Buffer *stream;
    Buffer *footer;
    Buffer *encodings;
    Buffer *statistics;
} OrcWriter;

// What a file's footers will say.
typedef struct OrcTail {
    Buffer *stripes;
    Buffer *metadata;
    OrcSummary *summaries; // by id
    uint64_t row_count;
} OrcTail;

// Types.

// The parts that ORC has as columns of their own.
static FieldList parts_of(const Type *type) {
    FieldList parts = (type->kind == TYPE_MAP ? type_child(type, 0) : type)->children;
    return type->kind == TYPE_UNION ? (FieldList){parts.items + 1, parts.count - 1, 0} : parts;
}

static size_t count_ids(const Type *type) {
    size_t count = 1;
    FieldList parts = parts_of(type);
    FOR_EACH (part, parts)
        count += count_ids(part->type);
    return count;
}

static bool add_type(OrcWriter *writer, const Type *type, Error *error) {
    Buffer *fields = writer->type_fields;
    size_t start = fields->length;
    size_t kind = 0;
    while (kind < ORC_KIND_COUNT && orc_type_kinds[kind] != type->kind)
        kind++;
    if (kind == ORC_KIND_COUNT)
        return error_set(error, "ORC cannot hold the type %s",
                         type_name(writer->groups.arena, type));
    LIST_PUSH(writer->groups.arena, writer->types, type);
    proto_write_integer(fields, ORC_TYPE_KIND, kind);
    FieldList parts = parts_of(type);
    for (size_t i = 0, id = writer->types.count; i < parts.count;
         id += count_ids(parts.items[i++].type))
        proto_write_integer(fields, ORC_TYPE_CHILDREN, id);
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < parts.count; i++)
        proto_write_bytes(fields, ORC_TYPE_NAMES, bytes_of(parts.items[i].name));
    if (type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR)
        proto_write_integer(fields, ORC_TYPE_LENGTH, type->length);
    if (type->kind == TYPE_DECIMAL) {
        proto_write_integer(fields, ORC_TYPE_PRECISION, type->precision);
        proto_write_integer(fields, ORC_TYPE_SCALE, type->scale);
    }
    proto_wrap(fields, start, FOOTER_TYPES);
    FOR_EACH (part, parts) {
        if (!add_type(writer, part->type, error))
            return false;
    }
    return true;
}

// Streams.

// Returns how many bytes it appended.
static size_t append_chunks(const OrcWriter *writer, Bytes contents, Buffer *bytes) {
    size_t first = bytes->length;
    if (!writer->compression)
        buffer_append(bytes, contents);
    while (writer->compression && contents.length) {
        Bytes block = {contents.data, min_size(contents.length, BLOCK_BYTES)};
        contents = bytes_after(contents, block.length);
        wire_write_little_endian(bytes, 0, CHUNK_HEAD_BYTES);
        size_t start = bytes->length;
        block_compress(writer->compressor, block, bytes);
        bool is_original = bytes->length - start >= block.length - block.length / 32;
        if (is_original) {
            bytes->length = start;
            buffer_append(bytes, block);
        }
        size_t head = (bytes->length - start) << 1 | is_original;
        memcpy(bytes->data + start - CHUNK_HEAD_BYTES, &head, CHUNK_HEAD_BYTES);
    }
    return bytes->length - first;
}

// Moves `stream` to the file.
static void end_stream(const OrcWriter *writer, size_t id, OrcStreamKind kind) {
    size_t start = writer->footer->length;
    proto_write_integer(writer->footer, STREAM_KIND, kind);
    proto_write_integer(writer->footer, STREAM_COLUMN, id);
    proto_write_integer(writer->footer, STREAM_SIZE,
                        append_chunks(writer, buffer_bytes(writer->stream), &writer->file->bytes));
    proto_wrap(writer->footer, start, STRIPE_FOOTER_STREAMS);
    writer->stream->length = 0;
}

static int64_t *allocate_integers(const OrcWriter *writer, size_t count) {
    return arena_allocate(writer->groups.scratch, count * sizeof(int64_t));
}

static void write_integers(const OrcWriter *writer, size_t id, OrcStreamKind kind, bool is_signed,
                           const int64_t *values, size_t count) {
    orc_write_integers(writer->stream, is_signed, values, count);
    end_stream(writer, id, kind);
}

static void write_strings(const OrcWriter *writer, size_t id, OrcStreamKind kind,
                          const Column *values) {
    int64_t *lengths = allocate_integers(writer, values->count);
    for (size_t row = 0; row < values->count; row++) {
        size_t start = writer->stream->length;
        append_string(writer->stream, values, row);
        lengths[row] = (int64_t)(writer->stream->length - start);
    }
    end_stream(writer, id, kind);
    write_integers(writer, id, STREAM_LENGTH, false, lengths, values->count);
}

static void write_dictionary(const OrcWriter *writer, size_t id, Dictionary dictionary,
                             size_t count) {
    int64_t *indexes = allocate_integers(writer, count);
    for (size_t row = 0; row < count; row++)
        indexes[row] = dictionary.indexes[row];
    write_integers(writer, id, STREAM_DATA, false, indexes, count);
    write_strings(writer, id, STREAM_DICTIONARY_DATA, dictionary.entries);
}

static void write_decimals(const OrcWriter *writer, size_t id, const Column *values) {
    int64_t *scales = allocate_integers(writer, values->count);
    for (size_t row = 0; row < values->count; row++) {
        orc_write_wide_integer(writer->stream, column_integer(values, row));
        scales[row] = values->type->scale;
    }
    end_stream(writer, id, STREAM_DATA);
    write_integers(writer, id, STREAM_SECONDARY, true, scales, values->count);
}

// The low three bits count the zeros that were dropped, less one.
static int64_t encode_fraction(int64_t nanosecond) {
    if (!nanosecond || nanosecond % 100)
        return nanosecond << 3;
    int64_t zeros = 1;
    for (nanosecond /= 100; nanosecond % 10 == 0 && zeros < 7; nanosecond /= 10)
        zeros++;
    return nanosecond << 3 | zeros;
}

static void write_timestamps(const OrcWriter *writer, size_t id, const Column *values) {
    int64_t *seconds = allocate_integers(writer, values->count);
    int64_t *fractions = allocate_integers(writer, values->count);
    for (size_t row = 0; row < values->count; row++) {
        DayTime time = timestamp_split(column_integer(values, row));
        int64_t second = time.days * SECONDS_PER_DAY + time.second_of_day;
        int64_t instant =
            second +
            (values->type->kind == TYPE_TIMESTAMP ? writer->hours_behind * SECONDS_PER_HOUR : 0);
        bool rounds_up = instant < 0 && time.nanosecond > 999999;
        seconds[row] = second + rounds_up - ORC_EPOCH_SECONDS;
        fractions[row] = encode_fraction(time.nanosecond) |
                         (rounds_up && instant == -1 ? ORC_EARLIER_SECOND << 3 : 0);
    }
    write_integers(writer, id, STREAM_DATA, true, seconds, values->count);
    write_integers(writer, id, STREAM_SECONDARY, false, fractions, values->count);
}

static void write_flat(const OrcWriter *writer, size_t id, const Column *values) {
    const Type *type = values->type;
    size_t count = values->count;
    if (type->layout == LAYOUT_STRING) {
        write_strings(writer, id, STREAM_DATA, values);
    } else if (type->kind == TYPE_DECIMAL) {
        write_decimals(writer, id, values);
    } else if (type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_LOCAL) {
        write_timestamps(writer, id, values);
    } else if (type->layout == LAYOUT_INTEGER && type->width_bytes > 1) {
        int64_t *wide = allocate_integers(writer, count);
        for (size_t row = 0; row < count; row++)
            wide[row] = (int64_t)column_integer(values, row);
        write_integers(writer, id, STREAM_DATA, true, wide, count);
    } else {
        if (type->kind == TYPE_BOOLEAN)
            orc_write_flags(writer->stream,
                            arena_copy(writer->groups.scratch, values->values, count), count);
        else if (type->kind == TYPE_TINYINT)
            orc_write_small_integers(writer->stream, values->values, count);
        else
            buffer_append(writer->stream, (Bytes){values->values, count * type->width_bytes});
        end_stream(writer, id, STREAM_DATA);
    }
}

// Columns.

static void write_column(OrcWriter *writer, const Column *column);

static void write_lists(OrcWriter *writer, size_t id, const Column *values) {
    int64_t *lengths = allocate_integers(writer, values->count);
    for (size_t row = 0; row < values->count; row++)
        lengths[row] = (int64_t)column_list(values, row).length;
    write_integers(writer, id, STREAM_LENGTH, false, lengths, values->count);
    const Column *elements = values->children[0];
    for (size_t i = 0; i < parts_of(values->type).count; i++)
        write_column(writer, values->type->kind == TYPE_MAP ? elements->children[i] : elements);
}

static void write_unions(OrcWriter *writer, size_t id, const Column *values) {
    Arena *arena = writer->groups.scratch;
    const uint8_t *tags = values->children[0]->values;
    orc_write_small_integers(writer->stream, tags, values->count);
    end_stream(writer, id, STREAM_DATA);
    uint32_t *chosen = arena_allocate(arena, values->count * sizeof *chosen);
    for (size_t tag = 0; tag + 1 < values->type->children.count; tag++) {
        size_t count = 0;
        for (uint32_t row = 0; row < values->count; row++) {
            chosen[count] = row;
            count += tags[row] == tag;
        }
        write_column(writer,
                     column_gather(arena, values->children[tag + 1], (Selection){chosen, count}));
    }
}

static void describe_column(const OrcWriter *writer, size_t id, const Column *values,
                            const Column *entries, bool has_null) {
    const Type *type = values->type;
    bool has_integers = type->layout != LAYOUT_REAL && type->width_bytes > 1;
    size_t start = writer->encodings->length;
    proto_write_integer(writer->encodings, ENCODING_KIND,
                        (has_integers ? ORC_DIRECT_V2 : ORC_DIRECT) + (entries != NULL));
    if (entries)
        proto_write_integer(writer->encodings, ENCODING_DICTIONARY_SIZE, entries->count);
    proto_wrap(writer->encodings, start, STRIPE_FOOTER_ENCODINGS);
    OrcSummary summary =
        orc_summarize(writer->groups.scratch, values, entries ? entries : values, has_null);
    orc_summary_write(writer->statistics, LIST_ITEMS, type, &summary);
    orc_summary_add(writer->groups.arena, &((OrcTail *)writer->file->state)->summaries[id],
                    &summary);
}

static void write_presence(const OrcWriter *writer, size_t id, const Column *column) {
    uint8_t *flags = arena_allocate(writer->groups.scratch, column->count);
    for (size_t row = 0; row < column->count; row++)
        flags[row] = !column_is_null(column, row);
    orc_write_flags(writer->stream, flags, column->count);
    end_stream(writer, id, STREAM_PRESENT);
}

static void write_column(OrcWriter *writer, const Column *column) {
    Arena *arena = writer->groups.scratch;
    const Type *type = column->type;
    size_t id = writer->next_id++;
    const Column *values = column_gather(
        arena, column, rows_present(arena, column, (Selection){.count = column->count}));
    Dictionary dictionary;
    bool has_dictionary = type_is_text(type) && dictionary_build(arena, values, &dictionary);
    describe_column(writer, id, values, has_dictionary ? dictionary.entries : NULL,
                    values->count < column->count);
    if (values->count < column->count)
        write_presence(writer, id, column);
    if (has_dictionary)
        write_dictionary(writer, id, dictionary, values->count);
    else if (!type_is_nested(type))
        write_flat(writer, id, values);
    else if (type->layout == LAYOUT_LIST)
        write_lists(writer, id, values);
    else if (type->kind == TYPE_UNION)
        write_unions(writer, id, values);
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->children.count; i++) {
        write_column(writer, values->children[i]);
        if (!id)
            arena_reset(arena);
    }
}

static bool has_last_second_of_1969(const Column *column) {
    bool found = false;
    for (size_t i = 0; i < column->type->children.count; i++)
        found |= has_last_second_of_1969(column->children[i]);
    const Int128 *values = column->values;
    for (size_t row = 0; column->type->kind == TYPE_TIMESTAMP && row < column->count; row++)
        found |= !column_is_null(column, row) && values[row] < 0 &&
                 values[row] > -NANOSECONDS_PER_SECOND;
    return found;
}

static bool write_stripe(void *opaque, FormatFile *file, const Batch *rows, UNUSED Error *error) {
    OrcWriter *writer = opaque;
    OrcTail *tail = file->state;
    uint64_t offset = format_file_offset(file);
    writer->file = file;
    writer->next_id = writer->footer->length = writer->encodings->length =
        writer->statistics->length = 0;
    Column all = {.type = writer->types.items[0],
                  .count = rows->row_count,
                  .children = (Column **)rows->columns};
    // In another zone, the second that ORC cannot hold is another, so Hive reads this one.
    writer->hours_behind = has_last_second_of_1969(&all);
    write_column(writer, &all);
    buffer_append(writer->footer, buffer_bytes(writer->encodings));
    proto_write_bytes(writer->footer, STRIPE_FOOTER_ZONE,
                      bytes_of(writer->hours_behind ? "Etc/GMT+1" : "UTC"));
    proto_write_bytes(tail->metadata, LIST_ITEMS, buffer_bytes(writer->statistics));
    size_t start = tail->stripes->length;
    proto_write_integer(tail->stripes, STRIPE_OFFSET, offset);
    proto_write_integer(tail->stripes, STRIPE_INDEX_LENGTH, 0);
    proto_write_integer(tail->stripes, STRIPE_DATA_LENGTH, format_file_offset(file) - offset);
    proto_write_integer(tail->stripes, STRIPE_FOOTER_LENGTH,
                        append_chunks(writer, buffer_bytes(writer->footer), &file->bytes));
    proto_write_integer(tail->stripes, STRIPE_ROW_COUNT, rows->row_count);
    proto_wrap(tail->stripes, start, FOOTER_STRIPES);
    tail->row_count += rows->row_count;
    return true;
}

// Files.

static bool choose_compression(OrcWriter *writer, Error *error) {
    const RowSchema *schema = writer->groups.schema;
    const Property *name = schema_option(schema, "orc.compress");
    if (!name)
        name = schema_option(schema, "hive.exec.orc.default.compress");
    for (; writer->compression < COUNT_OF(orc_compressions); writer->compression++) {
        const OrcCompression *known = &orc_compressions[writer->compression];
        if (bytes_equal_ignoring_case(name ? bytes_trim(name->value) : bytes_of("ZLIB"),
                                      known->name)) {
            writer->compressor = compressor_create(known->compression, writer->groups.arena, error);
            return writer->compressor != NULL;
        }
    }
    error_set(error, "orc.compress is \"%s\", which is not supported",
              name ? name->value.data : "");
    return error_hint(error, "use NONE, ZLIB, SNAPPY, LZO, LZ4 or ZSTD.");
}

void *orc_open_writer(const RowSchema *schema, Arena *arena, Error *error) {
    OrcWriter *writer =
        ARENA_MAKE(arena, OrcWriter, group_writer_create(schema, arena, STRIPE_BYTES, write_stripe),
                   .type_fields = buffer_create(arena), .stream = buffer_create(arena),
                   .footer = buffer_create(arena), .encodings = buffer_create(arena),
                   .statistics = buffer_create(arena));
    return choose_compression(writer, error) &&
                   add_type(writer, type_struct(arena, schema->columns), error)
               ? writer
               : NULL;
}

bool orc_start_file(void *opaque, FormatFile *file, UNUSED Error *error) {
    const OrcWriter *writer = opaque;
    Arena *arena = writer->groups.arena;
    file->state = ARENA_MAKE(arena, OrcTail, .stripes = buffer_create(arena),
                             .metadata = buffer_create(arena),
                             .summaries = ARENA_ARRAY(arena, OrcSummary, writer->types.count));
    buffer_append_text(&file->bytes, ORC_SIGNATURE);
    return true;
}

static Bytes make_footer(const OrcWriter *writer, const FormatFile *file) {
    const OrcTail *tail = file->state;
    Buffer *footer = writer->footer;
    footer->length = 0;
    proto_write_integer(footer, FOOTER_HEADER_LENGTH, strlen(ORC_SIGNATURE));
    proto_write_integer(footer, FOOTER_CONTENT_LENGTH, format_file_offset(file));
    buffer_append(footer, buffer_bytes(tail->stripes));
    buffer_append(footer, buffer_bytes(writer->type_fields));
    proto_write_integer(footer, FOOTER_ROW_COUNT, tail->row_count);
    for (size_t id = 0; id < writer->types.count; id++)
        orc_summary_write(footer, FOOTER_STATISTICS, writer->types.items[id], &tail->summaries[id]);
    proto_write_integer(footer, FOOTER_INDEX_STRIDE, 0);
    proto_write_integer(footer, FOOTER_CALENDAR, CALENDAR_PROLEPTIC);
    return buffer_bytes(footer);
}

bool orc_finish_file(void *opaque, FormatFile *file, UNUSED Error *error) {
    const OrcWriter *writer = opaque;
    Buffer *bytes = &file->bytes;
    Bytes footer = make_footer(writer, file);
    size_t metadata_length =
        append_chunks(writer, buffer_bytes(((OrcTail *)file->state)->metadata), bytes);
    size_t footer_length = append_chunks(writer, footer, bytes);
    size_t start = bytes->length;
    proto_write_integer(bytes, POSTSCRIPT_FOOTER_LENGTH, footer_length);
    proto_write_integer(bytes, POSTSCRIPT_COMPRESSION, writer->compression);
    proto_write_integer(bytes, POSTSCRIPT_BLOCK_SIZE, BLOCK_BYTES);
    proto_write_bytes(bytes, POSTSCRIPT_VERSION, (Bytes){(char[]){0, FORMAT_MINOR_VERSION}, 2});
    proto_write_integer(bytes, POSTSCRIPT_METADATA_LENGTH, metadata_length);
    proto_write_integer(bytes, POSTSCRIPT_WRITER_VERSION, WRITER_VERSION);
    proto_write_bytes(bytes, POSTSCRIPT_MAGIC, bytes_of(ORC_SIGNATURE));
    buffer_append_byte(bytes, (char)(bytes->length - start));
    return true;
}
