#include "serde/field_table.h"

FieldTable field_table_create(const RowSchema *schema, const LazyCodec *codec, Arena *arena) {
    return (FieldTable){.schema = schema,
                        .codec = codec,
                        .arena = arena,
                        .spans = ARENA_ARRAY(arena, Span *, schema->columns.count)};
}

Span *field_table_select(const FieldTable *table, size_t column, Selection rows, Arena *arena) {
    Span *spans = arena_allocate(arena, (rows.count + KERNEL_SLACK) * sizeof *spans);
    const Span *all = table->spans[column];
    for (size_t i = 0; i < rows.count; i++)
        spans[i] = all[selection_row(rows, i)];
    return spans;
}

void field_table_clear(const FieldTable *table, size_t record, size_t first_column) {
    for (size_t column = first_column; column < table->needed_count; column++)
        field_table_set(table, record, column, (Span){0});
}

void field_table_choose_columns(void *serde, IndexList columns) {
    FieldTable *table = serde;
    FOR_EACH (column, columns) {
        table->spans[*column] = arena_allocate(table->arena, BATCH_ROWS * sizeof(Span));
        table->needed_count = max_size(table->needed_count, *column + 1);
    }
}

const Column *field_table_read_column(void *serde, UNUSED const Records *records, size_t column,
                                      Selection rows, Arena *arena, UNUSED Error *error) {
    const FieldTable *table = serde;
    LazyDecoder decoder = {.codec = table->codec,
                           .data = table->data,
                           .has_escapes = table->codec->has_escape,
                           .arena = arena};
    return lazy_decode_column(&decoder, table->schema, column,
                              field_table_select(table, column, rows, arena), rows.count);
}

bool sink_check_line(RecordSink sink, Bytes record, Error *error) {
    if (!bytes_equal(sink.terminator, bytes_of("\n")) ||
        (!memchr(record.data, '\n', record.length) && !memchr(record.data, '\r', record.length)))
        return true;
    error_set(error, "a row could not be read back, because it holds a line break");
    return error_hint(error, "replace the line breaks, or use STORED AS SEQUENCEFILE.");
}
