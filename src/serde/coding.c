#include "serde/coding.h"

static void *open_serde(const RowSchema *schema, const Serde **found, Charset **charset,
                        Arena *arena, Error *error) {
    const Serde *serde = *found = serde_find(schema, error);
    if (!serde)
        return NULL;
    if (!serde->read_column) {
        error_set(error, "%s cannot read or write separate records", serde->name);
        error_hint(error, "use it with STORED AS %s.", serde->only_format);
        return NULL;
    }
    *charset = NULL;
    if (!serde->is_binary && !charset_open(&schema->options, arena, charset, error))
        return NULL;
    return serde->open(schema, arena, error);
}

bool record_decoder_open(RecordDecoder *decoder, const RowSchema *schema, IndexList columns,
                         Arena *arena, Error *error) {
    decoder->schema = schema;
    decoder->state = open_serde(schema, &decoder->serde, &decoder->charset, arena, error);
    if (!decoder->state)
        return false;
    decoder->needs_records = columns.count || decoder->serde->drops_records;
    decoder->converted = decoder->charset ? record_list_create(arena) : NULL;
    if (decoder->serde->choose_columns)
        decoder->serde->choose_columns(decoder->state, columns);
    return true;
}

// In a set such as GBK, the second byte of a character can look like the separator.
FieldSyntax record_decoder_syntax(const RecordDecoder *decoder) {
    return decoder->serde->field_syntax && !decoder->charset
               ? decoder->serde->field_syntax(decoder->state)
               : (FieldSyntax){0};
}

void notice_foreign_bytes(const RowSchema *schema) {
    notices_add(
        schema->context->notices,
        "table \"%s\" has bytes that are not of its serialization.encoding; each became U+FFFD",
        schema->table_name);
}

static void convert_records(RecordDecoder *decoder) {
    RecordList *list = decoder->converted;
    size_t replaced = 0;
    record_list_clear(list);
    for (size_t row = 0; row < decoder->records.count; row++) {
        size_t start = list->bytes->length;
        replaced +=
            charset_decode(decoder->charset, records_bytes(&decoder->records, row), list->bytes);
        record_list_end_record(list, start);
    }
    decoder->records = record_list_records(list);
    if (replaced)
        notice_foreign_bytes(decoder->schema);
}

// Hive reads both as rows of NULLs without a word, and they are seldom meant.
static void notice_odd_lines(const RecordDecoder *decoder) {
    const Records *records = &decoder->records;
    const RowSchema *schema = decoder->schema;
    bool has_blank = false;
    bool has_lone_field = false;
    for (size_t row = 0; row < records->count; row++) {
        uint32_t field_count = records->lasts[row] - records->firsts[row];
        has_blank |= records->marks[records->lasts[row]] - records->marks[records->firsts[row]] ==
                     field_count;
        has_lone_field |= field_count == 1;
    }
    if (has_blank && *properties_get(&schema->options, "serialization.null.format", "unset"))
        notices_add(
            schema->context->notices,
            "\"%s\" has lines that are blank or have only separators; each is a row, as in Hive",
            schema->table_name);
    if (has_lone_field && !has_blank)
        notices_add(schema->context->notices,
                    "\"%s\" has lines without its field separator 0x%02X, so their columns after "
                    "the first are NULL",
                    schema->table_name,
                    (uint8_t)decoder->serde->field_syntax(decoder->state).separator);
}

bool record_decoder_start_batch(RecordDecoder *decoder, Error *error) {
    if (!decoder->records.count || !decoder->needs_records)
        return true;
    if (decoder->charset)
        convert_records(decoder);
    if (decoder->serde->start_batch &&
        !decoder->serde->start_batch(decoder->state, &decoder->records, error))
        return false;
    if (decoder->notices_odd_lines && decoder->records.has_fields)
        notice_odd_lines(decoder);
    return true;
}

const Column *record_decoder_read(RecordDecoder *decoder, size_t column, Selection rows,
                                  Arena *arena, Error *error) {
    return decoder->serde->read_column(decoder->state, &decoder->records, column, rows, arena,
                                       error);
}

bool record_encoder_open(RecordEncoder *encoder, const RowSchema *schema, Arena *arena,
                         Error *error) {
    encoder->utf8 = buffer_create(arena);
    encoder->state = open_serde(schema, &encoder->serde, &encoder->charset, arena, error);
    return encoder->state && (encoder->serde->write || encoder->serde->write_record ||
                              error_set(error, "%s can only read", encoder->serde->name));
}

static void end_record(RecordSink sink, size_t index) {
    buffer_append(sink.buffer, sink.terminator);
    if (sink.ends)
        sink.ends[index] = sink.buffer->length;
}

static bool write_records(const RecordEncoder *encoder, const Batch *batch, Selection rows,
                          RecordSink sink, Error *error) {
    if (encoder->serde->write)
        return encoder->serde->write(encoder->state, batch, rows, sink, error);
    for (size_t i = 0; i < rows.count; i++) {
        if (!encoder->serde->write_record(encoder->state, batch, selection_row(rows, i), sink,
                                          error))
            return false;
        end_record(sink, i);
    }
    return true;
}

bool record_encoder_write(const RecordEncoder *encoder, const Batch *batch, Selection rows,
                          RecordSink sink, Error *error) {
    if (!encoder->charset)
        return write_records(encoder, batch, rows, sink, error);
    size_t ends[BATCH_ROWS];
    encoder->utf8->length = 0;
    if (!write_records(encoder, batch, rows, (RecordSink){encoder->utf8, sink.terminator, ends},
                       error))
        return false;
    for (size_t i = 0, start = 0; i < rows.count; start = ends[i++]) {
        Bytes record = {buffer_bytes(encoder->utf8).data + start,
                        ends[i] - start - sink.terminator.length};
        if (!charset_encode(encoder->charset, record, sink.buffer, error))
            return false;
        end_record(sink, i);
    }
    return true;
}
