// LazySimpleSerDe: delimited text.
#include "serde/builtins.h"
#include "serde/lazy.h"
#include "types/text_cells.h"

// The usual batch, in which every record has as many fields.
typedef struct Grid {
    size_t field_count; // 0 if the batch is ragged
    size_t stride;      // in marks, from a record to the next
} Grid;

typedef struct LazySimple {
    const RowSchema *schema;
    const LazyCodec *codec;
    bool last_takes_rest;

    Grid grid;
    bool has_escapes; // in this batch
    Buffer *marks;    // for records whose fields the container could not find
    uint32_t firsts[BATCH_ROWS];
    uint32_t lasts[BATCH_ROWS];
    Span spans[BATCH_ROWS + KERNEL_SLACK];
} LazySimple;

static void *open_serde(const RowSchema *schema, Arena *arena, Error *error) {
    LazySimple *serde = ARENA_NEW(arena, LazySimple);
    serde->schema = schema;
    serde->codec = lazy_codec_create(schema->context, &schema->options, arena, error);
    if (!serde->codec ||
        !properties_read_boolean(&schema->options, "serialization.last.column.takes.rest",
                                 &serde->last_takes_rest, error))
        return NULL;
    serde->marks = buffer_create(arena);

    for (size_t i = 0; i < schema->columns.count; i++) {
        if (!lazy_check_depth(serde->codec, &schema->columns.items[i], LAZY_COLUMN_LEVEL, error))
            return NULL;
    }
    return serde;
}

// Reading.

static FieldSyntax field_syntax(const void *opaque) {
    return (FieldSyntax){.has_separator = true,
                         .separator = ((const LazySimple *)opaque)->codec->separators[0]};
}

static uint32_t *mark_unescaped_separators(uint32_t *marks, const LazyDecoder *decoder, Span span) {
    const char *data = decoder->data;
    *marks++ = span.start;
    for (const char *next = data + span.start; next < data + span.next;
         *marks++ = (uint32_t)(next - data))
        next = lazy_find_separator(decoder, next, data + span.next - 1,
                                   decoder->codec->separators[0]) +
               1;
    return marks;
}

// Finds the fields of the records in `serde->spans`.
static Records find_fields(LazySimple *serde, const char *data, size_t count) {
    LazyDecoder decoder = {.codec = serde->codec, .data = data, .has_escapes = serde->has_escapes};
    serde->marks->length = 0;
    for (size_t row = 0; row < count; row++) {
        Span span = serde->spans[row];
        uint32_t *first = (uint32_t *)buffer_reserve(
            serde->marks, ((size_t)span.next - span.start + KERNEL_SLACK) * sizeof *first);
        const uint32_t *end = serde->has_escapes
                                  ? mark_unescaped_separators(first, &decoder, span)
                                  : serde->codec->kernels->mark_fields(
                                        data, span, serde->codec->separators[0], first);
        serde->firsts[row] = (uint32_t)(serde->marks->length / sizeof *first);
        serde->lasts[row] = serde->firsts[row] + (uint32_t)(end - first) - 1;
        serde->marks->length += (size_t)(end - first) * sizeof *first;
    }
    return (Records){.data = data,
                     .count = count,
                     .marks = (const uint32_t *)serde->marks->data,
                     .firsts = serde->firsts,
                     .lasts = serde->lasts,
                     .has_fields = true};
}

static Records with_fields(LazySimple *serde, const Records *records) {
    const LazyCodec *codec = serde->codec;
    serde->has_escapes = codec->has_escape;
    bool has_fields = records->has_fields;
    if (codec->has_escape) {
        Span whole = {records_span(records, 0).start,
                      records_span(records, records->count - 1).next};
        Bytes text = span_bytes(records->data, whole);
        serde->has_escapes = memchr(text.data, codec->escape, text.length) != NULL;
        has_fields &=
            !serde->has_escapes ||
            !memmem(text.data, text.length, (char[]){codec->escape, codec->separators[0]}, 2);
    }
    if (has_fields)
        return *records;
    for (size_t row = 0; row < records->count; row++)
        serde->spans[row] = records_span(records, row);
    return find_fields(serde, records->data, records->count);
}

static Grid find_grid(const Records *records) {
    const uint32_t *firsts = records->firsts;
    const uint32_t *lasts = records->lasts;
    uint32_t field_count = lasts[0] - firsts[0];
    uint32_t stride = records->count > 1 ? firsts[1] - firsts[0] : 0;
    uint32_t differences = 0;
    for (size_t row = 1; row < records->count; row++)
        differences |=
            ((firsts[row] - firsts[row - 1]) ^ stride) | ((lasts[row] - firsts[row]) ^ field_count);
    return (Grid){differences ? 0 : field_count, stride};
}

static bool start_batch(void *opaque, Records *records, UNUSED Error *error) {
    LazySimple *serde = opaque;
    *records = with_fields(serde, records);
    serde->grid = find_grid(records);
    return true;
}

static void locate_in_grid(const uint32_t *marks, size_t stride, Selection rows,
                           Span *restrict spans) {
    if (rows.indexes) {
#pragma GCC unroll 4
        for (size_t i = 0; i < rows.count; i++)
            memcpy(spans + i, marks + rows.indexes[i] * stride, sizeof *spans);
    } else {
#pragma GCC unroll 4
        for (size_t row = 0; row < rows.count; row++)
            memcpy(spans + row, marks + row * stride, sizeof *spans);
    }
}

// Without a branch, since which records are short cannot be foreseen.
static void locate_in_ragged(Records records, size_t column, Selection rows, Span *restrict spans) {
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = selection_row(rows, i);
        size_t mark = records.firsts[row] + column;
        uint64_t is_present = -(uint64_t)(mark < records.lasts[row]);
        uint64_t span;
        memcpy(&span, records.marks + (mark & is_present), sizeof span);
        span &= is_present;
        memcpy(spans + i, &span, sizeof span);
    }
}

static bool takes_rest(const LazySimple *serde, size_t column) {
    return serde->last_takes_rest && column + 1 == serde->schema->columns.count;
}

static const Column *read_column(void *opaque, const Records *records, size_t column,
                                 Selection rows, Arena *arena, UNUSED Error *error) {
    LazySimple *serde = opaque;
    if (column < serde->grid.field_count)
        locate_in_grid(records->marks + records->firsts[0] + column, serde->grid.stride, rows,
                       serde->spans);
    else
        locate_in_ragged(*records, column, rows, serde->spans);
    for (size_t i = 0; takes_rest(serde, column) && i < rows.count; i++) {
        if (serde->spans[i].next)
            serde->spans[i].next = records_span(records, selection_row(rows, i)).next;
    }
    const RowSchema *schema = serde->schema;
    LazyDecoder decoder = {.codec = serde->codec,
                           .data = records->data,
                           .has_escapes = serde->has_escapes,
                           .arena = arena};
    return lazy_decode_column(&decoder, schema, column, serde->spans, rows.count);
}

// Writing.

typedef struct RowWriter {
    LazySimple *serde;
    const Batch *batch;
    LazyEncoder encoder;
    // Then plain values are not checked for separators and line breaks, which are counted later.
    bool is_hasty;
} RowWriter;

static bool encode_field(RowWriter *writer, size_t column, size_t row, Error *error) {
    bool is_open_ended = takes_rest(writer->serde, column);
    uint8_t *ender = &writer->encoder.enders[(uint8_t)writer->serde->codec->separators[0]];
    *ender -= is_open_ended;
    bool is_written = lazy_encode(&writer->encoder, writer->batch->columns[column], row,
                                  LAZY_COLUMN_LEVEL, error);
    *ender += is_open_ended;
    return is_written || error_prefix(error, "cannot write column \"%s\"",
                                      writer->serde->schema->columns.items[column].name);
}

static bool write_cells(void *opaque, size_t column, Selection rows, Buffer *cells, size_t *ends,
                        Error *error) {
    RowWriter *writer = opaque;
    if (writer->is_hasty &&
        lazy_encode_unchecked(writer->serde->codec, writer->batch->columns[column], rows, cells,
                              ends))
        return true;
    writer->encoder.buffer = cells;
    for (size_t i = 0; i < rows.count; i++) {
        if (!encode_field(writer, column, selection_row(rows, i), error))
            return false;
        ends[i] = cells->length;
    }
    return true;
}

static bool write_rows(RowWriter *writer, Selection rows, RecordSink sink, Error *error) {
    LazySimple *serde = writer->serde;
    CellSource source = {write_cells, writer, serde->schema->columns.count,
                         serde->codec->separators[0], .terminator = sink.terminator};
    if (!cells_append_rows(&source, rows, sink.buffer, sink.ends, error))
        return false;
    if (writer->encoder.was_ambiguous)
        notices_add(serde->schema->context->notices,
                    "table \"%s\" got nested values that delimited text cannot tell from others: a "
                    "lone NULL part reads back as NULL, a lone empty element as none, and an entry "
                    "with a NULL key is lost",
                    serde->schema->table_name);
    return true;
}

static bool write_records(void *opaque, const Batch *batch, Selection rows, RecordSink sink,
                          Error *error) {
    LazySimple *serde = opaque;
    const LazyCodec *codec = serde->codec;
    bool writes_lines = bytes_equal(sink.terminator, bytes_of("\n"));
    if (writes_lines && serde->schema->columns.count > 1 &&
        (codec->separators[0] == '\n' || codec->separators[0] == '\r'))
        return error_set(error,
                         "its fields could not be read back, because a line break separates them");
    RowWriter writer = {serde,
                        batch,
                        {.codec = codec,

                         .enders = {['\n'] = writes_lines, ['\r'] = writes_lines}},
                        .is_hasty =
                            !codec->has_escape && (writes_lines || !sink.terminator.length)};
    writer.encoder.enders[(uint8_t)codec->separators[0]]++;
    size_t start = sink.buffer->length;
    if (!write_rows(&writer, rows, sink, error))
        return false;
    Bytes text = bytes_after(buffer_bytes(sink.buffer), start);
    char separator = codec->separators[0];
    if (!writer.is_hasty ||
        codec->kernels->count_bytes(text, separator, (char)(writes_lines ? '\n' : separator),
                                    (char)(writes_lines ? '\r' : separator)) ==
            rows.count * (serde->schema->columns.count - !writes_lines))
        return true;
    sink.buffer->length = start;
    writer.is_hasty = false;
    return write_rows(&writer, rows, sink, error);
}

const Serde lazy_simple_serde = {
    .name = "LazySimpleSerDe",
    .open = open_serde,
    .field_syntax = field_syntax,
    .start_batch = start_batch,
    .read_column = read_column,
    .write = write_records,
};
