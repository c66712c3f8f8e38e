// MultiDelimitSerDe: LazySimpleSerDe with a field separator of any length.
#include "serde/builtins.h"
#include "serde/field_table.h"

typedef struct MultiDelimit {
    FieldTable table;
    Bytes separator;
    LazyEncoder encoder;
} MultiDelimit;

static void *open_serde(const RowSchema *schema, Arena *arena, Error *error) {
    const Property *separator = properties_find(&schema->options, "field.delim");
    if (!separator || !separator->value.length) {
        error_set(error, "MultiDelimitSerDe needs the SerDe property field.delim");
        return NULL;
    }
    Properties options = {0};
    properties_set_all(arena, &options, &schema->options);
    properties_remove(&options, "field.delim");
    const LazyCodec *codec = lazy_codec_create(schema->context, &options, arena, error);
    if (!codec)
        return NULL;
    FOR_EACH (field, schema->columns) {
        if (!lazy_check_depth(codec, field, LAZY_COLUMN_LEVEL, error))
            return NULL;
    }
    return ARENA_MAKE(arena, MultiDelimit, field_table_create(schema, codec, arena),
                      separator->value, {.codec = codec});
}

// Or else `end`.
static const char *find_separator(Bytes separator, const char *next, const char *end) {
    for (; (next = memchr(next, separator.data[0], (size_t)(end - next))); next++) {
        if (bytes_start_with(bytes_between(next, end), separator))
            return next;
    }
    return end;
}

static bool start_batch(void *opaque, Records *records, UNUSED Error *error) {
    MultiDelimit *serde = opaque;
    FieldTable *table = &serde->table;
    table->data = records->data;
    for (size_t row = 0; row < records->count; row++) {
        Bytes record = records_bytes(records, row);
        const char *end = record.data + record.length;
        size_t column = 0;
        for (const char *next = record.data; next && column < table->needed_count; column++) {
            const char *field_end = find_separator(serde->separator, next, end);
            field_table_set(table, row, column, span_between(records->data, next, field_end));
            next = field_end < end ? field_end + serde->separator.length : NULL;
        }
        field_table_clear(table, row, column);
    }
    return true;
}

static bool write_record(void *opaque, const Batch *batch, size_t row, RecordSink sink,
                         Error *error) {
    MultiDelimit *serde = opaque;
    const FieldList *fields = &serde->table.schema->columns;
    Buffer *buffer = serde->encoder.buffer = sink.buffer;
    serde->encoder.enders['\n'] = serde->encoder.enders['\r'] =
        bytes_equal(sink.terminator, bytes_of("\n"));
    for (size_t i = 0; i < fields->count; i++) {
        size_t start = buffer->length;
        if (!lazy_encode(&serde->encoder, batch->columns[i], row, LAZY_COLUMN_LEVEL, error))
            return error_prefix(error, "cannot write column \"%s\"", fields->items[i].name);
        size_t length = buffer->length - start;
        if (i + 1 < fields->count)
            buffer_append(buffer, serde->separator);
        Bytes written = bytes_after(buffer_bytes(buffer), start);
        if (find_separator(serde->separator, written.data, written.data + written.length) <
            written.data + length) {
            error_set(error,
                      "a value of column \"%s\" could not be read back, because it holds the "
                      "separator, or ends in a part of it",
                      fields->items[i].name);
            return error_hint(error, "give the table another field.delim.");
        }
    }
    return true;
}

const Serde multi_delimit_serde = {
    .name = "MultiDelimitSerDe",
    .open = open_serde,
    .choose_columns = field_table_choose_columns,
    .start_batch = start_batch,
    .read_column = field_table_read_column,
    .write_record = write_record,
};
