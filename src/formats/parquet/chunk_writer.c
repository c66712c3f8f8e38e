#include "formats/parquet/chunk_writer.h"

#include "formats/columnar/bit_packing.h"
#include "formats/columnar/group_writer.h"
#include "formats/parquet/encodings.h"
#include "serde/hadoop_wire.h"
#include "types/calendar.h"
#include "types/decimal.h"

enum {
    PAGE_ENTRIES = 8 * BATCH_ROWS,
    LONGEST_BOUND_BYTES = 1024,
};

typedef struct Chunk {
    const Entries *entries;
    const Column *values;
    ParquetLayout layout;
    Dictionary dictionary; // zeroed if there is none
    uint64_t offset;
    uint64_t data_offset;
    uint64_t plain_size; // the writer's, before the chunk
} Chunk;

bool parquet_layout_of(const Type *type, ParquetLayout *layout) {
    static const ParquetLayout layouts[] = {
        [TYPE_BOOLEAN] = {PARQUET_BOOLEAN, CONVERTED_NONE, 0},
        [TYPE_TINYINT] = {PARQUET_INT32, CONVERTED_INT_8, 0},
        [TYPE_SMALLINT] = {PARQUET_INT32, CONVERTED_INT_16, 0},
        [TYPE_INT] = {PARQUET_INT32, CONVERTED_NONE, 0},
        [TYPE_BIGINT] = {PARQUET_INT64, CONVERTED_NONE, 0},
        [TYPE_DECIMAL] = {PARQUET_FIXED_BYTES, CONVERTED_DECIMAL, 0},
        [TYPE_FLOAT] = {PARQUET_FLOAT, CONVERTED_NONE, 0},
        [TYPE_DOUBLE] = {PARQUET_DOUBLE, CONVERTED_NONE, 0},
        [TYPE_STRING] = {PARQUET_BYTES, CONVERTED_UTF8, 0},
        [TYPE_VARCHAR] = {PARQUET_BYTES, CONVERTED_UTF8, 0},
        [TYPE_CHAR] = {PARQUET_BYTES, CONVERTED_UTF8, 0},
        [TYPE_BINARY] = {PARQUET_BYTES, CONVERTED_NONE, 0},
        [TYPE_DATE] = {PARQUET_INT32, CONVERTED_DATE, 0},
        [TYPE_TIMESTAMP] = {PARQUET_INT96, CONVERTED_NONE, 0},
        [TYPE_TIMESTAMP_LOCAL] = {PARQUET_INT96, CONVERTED_NONE, 0},
    };
    if (type->kind == TYPE_VOID || type->kind >= COUNT_OF(layouts))
        return false;
    *layout = layouts[type->kind];
    if (type->kind == TYPE_DECIMAL)
        layout->length = big_integer_width(decimal_powers[type->precision] - 1);
    return true;
}

// Values.

static void append_booleans(Buffer *buffer, const uint8_t *values, size_t count) {
    uint8_t *bits = memset(buffer_reserve(buffer, (count + 7) / 8), 0, (count + 7) / 8);
    for (size_t i = 0; i < count; i++)
        bits[i / 8] |= (uint8_t)(values[i] << i % 8);
    buffer->length += (count + 7) / 8;
}

// Hive reads the day of an INT96 by the Julian calendar before October 1582.
static bool append_timestamp(Buffer *buffer, Int128 timestamp, Error *error) {
    DayTime time = timestamp_split(timestamp);
    int32_t days = calendar_to_hybrid(time.days);
    wire_write_little_endian(
        buffer, (uint64_t)(time.second_of_day * NANOSECONDS_PER_SECOND + time.nanosecond), 8);
    wire_write_little_endian(buffer, (uint32_t)days + JULIAN_DAY_OF_1970, 4);
    return calendar_from_hybrid(days) == time.days ||
           error_set(error, "Hive's Parquet timestamps have no days from 5 to 14 October 1582");
}

static bool append_plain(Buffer *buffer, const Chunk *chunk, const Column *values, size_t first,
                         size_t count, Error *error) {
    const Type *type = values->type;
    size_t end = first + count;
    if (type->kind == TYPE_BOOLEAN) {
        append_booleans(buffer, (const uint8_t *)values->values + first, count);
    } else if (type->layout == LAYOUT_STRING) {
        for (const StringView *view = (const StringView *)values->values + first; count--; view++) {
            wire_write_little_endian(buffer, view->length, 4);
            text_append_view(buffer, view);
        }
    } else if (type->kind == TYPE_DECIMAL) {
        for (size_t row = first; row < end; row++)
            big_integer_write(buffer, column_integer(values, row), chunk->layout.length);
    } else if (chunk->layout.physical == PARQUET_INT96) {
        for (size_t row = first; row < end; row++) {
            if (!append_timestamp(buffer, column_integer(values, row), error))
                return false;
        }
    } else if (type->width_bytes < sizeof(int32_t)) {
        for (size_t row = first; row < end; row++)
            wire_write_little_endian(buffer, (uint64_t)column_integer(values, row),
                                     sizeof(int32_t));
    } else {
        buffer_append(buffer, (Bytes){(const char *)values->values + first * type->width_bytes,
                                      count * type->width_bytes});
    }
    return true;
}

// Pages.

// Moves `page` to the file.
static void end_page(ChunkWriter *writer, ParquetPageKind kind, size_t count,
                     ParquetEncoding encoding) {
    Buffer *bytes = &writer->file->bytes;
    Bytes plain = buffer_bytes(writer->page);
    writer->page->length = writer->compressed->length = 0;
    if (writer->framing.codec)
        coder_compress(writer->framing, plain, writer->compressed);
    else if (writer->codec)
        block_compress(writer->compressor, plain, writer->compressed);
    Bytes stored = writer->codec ? buffer_bytes(writer->compressed) : plain;
    size_t start = bytes->length;
    ThriftWriter header = {.buffer = bytes, .protocol = THRIFT_COMPACT};
    thrift_begin_struct(&header, THRIFT_ELEMENT);
    thrift_write_i32(&header, PAGE_KIND, kind);
    thrift_write_i32(&header, PAGE_SIZE, (int64_t)plain.length);
    thrift_write_i32(&header, PAGE_STORED_SIZE, (int64_t)stored.length);
    thrift_write_i32(&header, PAGE_CHECKSUM, (int32_t)block_checksum(stored));
    thrift_begin_struct(&header, kind == PAGE_OF_DATA ? PAGE_DATA : PAGE_DICTIONARY);
    thrift_write_i32(&header, HEAD_VALUE_COUNT, (int64_t)count);
    thrift_write_i32(&header, HEAD_ENCODING, encoding);
    if (kind == PAGE_OF_DATA) {
        thrift_write_i32(&header, HEAD_DEFINITION_ENCODING, PARQUET_RUNS);
        thrift_write_i32(&header, HEAD_REPETITION_ENCODING, PARQUET_RUNS);
    }
    thrift_end_struct(&header);
    thrift_end_struct(&header);
    writer->plain_size += bytes->length - start + plain.length;
    buffer_append(bytes, stored);
}

static void append_levels(Buffer *page, const uint32_t *levels, uint32_t top, size_t first,
                          size_t count) {
    wire_write_little_endian(page, 0, sizeof(uint32_t));
    size_t start = page->length;
    if (levels) {
        parquet_write_runs(page, bits_needed(top), levels + first, count);
    } else {
        wire_write_varint(page, count << 1);
        wire_write_little_endian(page, top, (bits_needed(top) + 7) / 8);
    }
    uint32_t size = (uint32_t)(page->length - start);
    memcpy(page->data + start - sizeof size, &size, sizeof size);
}

static bool write_data_pages(ChunkWriter *writer, const Chunk *chunk, Error *error) {
    const Entries *entries = chunk->entries;
    const Column *distinct = chunk->dictionary.entries;
    for (size_t first = 0, end, first_value = 0; first < entries->count; first = end) {
        end = min_size(first + PAGE_ENTRIES, entries->count);
        while (entries->repetitions && end < entries->count && entries->repetitions[end])
            end++;
        size_t value_count = end - first;
        for (size_t i = first; entries->definitions && i < end; i++)
            value_count -= entries->definitions[i] != entries->top_definition;
        if (entries->repetitions)
            append_levels(writer->page, entries->repetitions, entries->top_repetition, first,
                          end - first);
        append_levels(writer->page, entries->definitions, entries->top_definition, first,
                      end - first);
        if (distinct) {
            size_t width = max_size(bits_needed(distinct->count - 1), 1);
            buffer_append_byte(writer->page, (char)width);
            parquet_write_runs(writer->page, width, chunk->dictionary.indexes + first_value,
                               value_count);
        } else if (!append_plain(writer->page, chunk, chunk->values, first_value, value_count,
                                 error)) {
            return false;
        }
        first_value += value_count;
        end_page(writer, PAGE_OF_DATA, end - first,
                 distinct ? PARQUET_PLAIN_DICTIONARY : PARQUET_PLAIN);
    }
    return true;
}

// The footer.

static void write_bound(const ChunkWriter *writer, const Chunk *chunk, const Column *values,
                        size_t row, int id) {
    Buffer *bound = writer->page;
    append_plain(bound, chunk, values, row, 1, &(Error){0});
    // Readers take a least zero as -0.0, and a greatest as 0.0.
    if (values->type->layout == LAYOUT_REAL && column_real(values, row) == 0)
        bound->data[bound->length - 1] = (char)(id == BOUNDS_LEAST ? 0x80 : 0);
    thrift_write_bytes(writer->footer, id,
                       bytes_after(buffer_bytes(bound),
                                   values->type->layout == LAYOUT_STRING ? sizeof(uint32_t) : 0));
    bound->length = 0;
}

static void write_statistics(const ChunkWriter *writer, const Chunk *chunk) {
    const Column *values = chunk->dictionary.entries ? chunk->dictionary.entries : chunk->values;
    size_t least;
    size_t greatest;
    bool has_bounds =
        chunk->layout.physical != PARQUET_INT96 && column_find_extremes(values, &least, &greatest);
    if (has_bounds && values->type->layout == LAYOUT_STRING)
        has_bounds = column_bytes(values, least).length + column_bytes(values, greatest).length <=
                     LONGEST_BOUND_BYTES;
    thrift_begin_struct(writer->footer, DETAILS_STATISTICS);
    thrift_write_i64(writer->footer, BOUNDS_NULL_COUNT,
                     (int64_t)(chunk->entries->count - chunk->values->count));
    if (has_bounds) {
        write_bound(writer, chunk, values, greatest, BOUNDS_GREATEST);
        write_bound(writer, chunk, values, least, BOUNDS_LEAST);
    }
    thrift_end_struct(writer->footer);
}

static void describe_chunk(const ChunkWriter *writer, const Chunk *chunk) {
    ThriftWriter *footer = writer->footer;
    thrift_begin_struct(footer, THRIFT_ELEMENT);
    thrift_write_i64(footer, CHUNK_OFFSET, (int64_t)chunk->offset);
    thrift_begin_struct(footer, CHUNK_DETAILS);
    thrift_write_i32(footer, DETAILS_PHYSICAL, chunk->layout.physical);
    thrift_begin_list(footer, DETAILS_ENCODINGS, THRIFT_I32, 2);
    thrift_write_i32(footer, THRIFT_ELEMENT, PARQUET_RUNS);
    thrift_write_i32(footer, THRIFT_ELEMENT,
                     chunk->dictionary.entries ? PARQUET_PLAIN_DICTIONARY : PARQUET_PLAIN);
    thrift_begin_list(footer, DETAILS_PATH, THRIFT_STRING, writer->path.count);
    FOR_EACH (name, writer->path)
        thrift_write_text(footer, THRIFT_ELEMENT, *name);
    thrift_write_i32(footer, DETAILS_CODEC, (int64_t)writer->codec);
    thrift_write_i64(footer, DETAILS_VALUE_COUNT, (int64_t)chunk->entries->count);
    thrift_write_i64(footer, DETAILS_SIZE, (int64_t)(writer->plain_size - chunk->plain_size));
    thrift_write_i64(footer, DETAILS_STORED_SIZE,
                     (int64_t)(format_file_offset(writer->file) - chunk->offset));
    thrift_write_i64(footer, DETAILS_DATA_OFFSET, (int64_t)chunk->data_offset);
    if (chunk->dictionary.entries)
        thrift_write_i64(footer, DETAILS_DICTIONARY_OFFSET, (int64_t)chunk->offset);
    write_statistics(writer, chunk);
    thrift_end_struct(footer);
    thrift_end_struct(footer);
}

bool parquet_write_chunk(ChunkWriter *writer, const Entries *entries, const Column *values,
                         Error *error) {
    Chunk chunk = {.entries = entries,
                   .values = values,
                   .offset = format_file_offset(writer->file),
                   .plain_size = writer->plain_size};
    parquet_layout_of(values->type, &chunk.layout);
    if (values->type->kind != TYPE_BOOLEAN &&
        dictionary_build(writer->scratch, values, &chunk.dictionary)) {
        const Column *distinct = chunk.dictionary.entries;
        if (!append_plain(writer->page, &chunk, distinct, 0, distinct->count, error))
            return false;
        end_page(writer, PAGE_OF_DICTIONARY, distinct->count, PARQUET_PLAIN_DICTIONARY);
    } else {
        chunk.dictionary = (Dictionary){0};
    }
    chunk.data_offset = format_file_offset(writer->file);
    if (!write_data_pages(writer, &chunk, error))
        return false;
    describe_chunk(writer, &chunk);
    return true;
}
