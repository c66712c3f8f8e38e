// The public API's results.
#include "session/connection.h"
#include "session/spark.h"
#include "types/arrow.h"
#include "types/text_format.h"
#include "types/text_parse.h"

// Pieces that are shorter than this are joined, so that the caller writes few of them.
enum {
    SHORT_TEXT_BYTES = 16 << 10
};

size_t osmia_column_count(const OsmiaConnection *connection) {
    return connection->run->result.fields.count;
}

OsmiaColumn osmia_column(OsmiaConnection *connection, size_t index) {
    const Result *result = &connection->run->result;
    if (index >= result->fields.count)
        return (OsmiaColumn){0};
    const Field *field = &result->fields.items[index];
    return (OsmiaColumn){field->name, result->headings.items[index],
                         type_name(connection->arena, field->type)};
}

size_t osmia_row_count(const OsmiaConnection *connection) {
    return connection->cursor.row_count;
}

static bool read_query(OsmiaConnection *connection, RowForm form) {
    Cursor *cursor = &connection->cursor;
    Run *run = connection->run;
    if (!cursor->execution) {
        cursor->form = form;
        cursor->execution =
            run_start_query(run, run->result.query, form, connection->execution_arena);
    }
    if (cursor->form != form)
        return error_set(run->error, "a result cannot be fetched both as text and as Arrow");
    return cursor->execution && context_continues(&run->context, run->error) &&
           execution_next(cursor->execution, &cursor->batch, run->error);
}

// A query's rows come in `form`, and listed rows as columns. The batch has no rows at the end.
static bool next_batch(OsmiaConnection *connection, RowForm form) {
    Cursor *cursor = &connection->cursor;
    const Result *result = &connection->run->result;
    cursor->batch = (Batch){0};
    cursor->batch_row = 0;
    if (cursor->has_ended || cursor->has_failed)
        return !cursor->has_failed;
    if (result->query)
        cursor->has_failed = !read_query(connection, form);
    else if (result->fields.count)
        cursor->batch = (Batch){result->columns[0]->count, result->fields.count,
                                (const Column **)result->columns};
    if (cursor->has_failed) {
        cursor->batch = (Batch){0};
        arena_reset(connection->execution_arena);
    }
    cursor->has_ended = !result->query || !cursor->batch.row_count;
    return !cursor->has_failed;
}

static Bytes take_printed_rows(Cursor *cursor, Buffer *joined) {
    while (cursor->batch_row < cursor->batch.row_count && joined->length < SHORT_TEXT_BYTES) {
        Bytes piece = column_bytes(cursor->batch.columns[0], cursor->batch_row++);
        if (!joined->length && piece.length >= SHORT_TEXT_BYTES)
            return piece;
        buffer_append(joined, piece);
    }
    return buffer_bytes(joined);
}

static size_t count_lines(Bytes text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.data[i] == '\n';
    return count;
}

bool osmia_fetch_text(OsmiaConnection *connection, OsmiaText *rows) {
    Cursor *cursor = &connection->cursor;
    Bytes text = {"", 0};
    *rows = (OsmiaText){"", 0};
    connection->text.length = 0;
    while (!text.length) {
        if (cursor->batch_row == cursor->batch.row_count && !next_batch(connection, ROWS_AS_TEXT))
            return false;
        if (!cursor->batch.row_count)
            return true;
        if (!connection->run->result.query) {
            text_append_rows(&connection->text, &cursor->batch, NULL);
            cursor->batch_row = cursor->batch.row_count;
        }
        text = take_printed_rows(cursor, &connection->text);
    }
    cursor->row_count += count_lines(text);
    *rows = (OsmiaText){text.data, text.length};
    return true;
}

static const Type *type_in_form(const Type *type, OsmiaArrowForm form) {
    if (form == OSMIA_PRINTED || form == OSMIA_JSON)
        return type_of(form == OSMIA_JSON ? TYPE_STRING : TYPE_BINARY);
    if (form != OSMIA_NUMBERS_AND_STRINGS || type->kind == TYPE_BOOLEAN ||
        type->kind == TYPE_BINARY || type_is_integer(type))
        return type;
    return type_of(type->layout == LAYOUT_REAL ? TYPE_DOUBLE : TYPE_STRING);
}

static const Column *column_in_form(const Column *column, size_t count, OsmiaArrowForm form,
                                    const Zone *zone, Arena *arena) {
    const Type *type = type_in_form(column->type, form);
    if (form != OSMIA_JSON && type_equal(type, column->type))
        return column;
    column = column_flatten(arena, column);
    if (form != OSMIA_JSON && column->type->layout == LAYOUT_STRING &&
        column->type->kind != TYPE_CHAR)
        return column_view(arena, column, type, count);
    Column *converted = column_create(arena, type, count);
    Buffer *text = buffer_create(arena);
    column_add_nulls(converted, column);
    FOR_EACH_VALID_ROW (row, converted) {
        text->length = 0;
        if (form == OSMIA_JSON)
            text_append_strict_json(text, column, row, zone);
        else
            (type_is_nested(column->type) ? text_append_json : text_append_value)(text, column, row,
                                                                                  zone);
        if (type->kind != TYPE_DOUBLE)
            column_set_copy(converted, row, buffer_bytes(text));
        else if (!text_parse_double(buffer_bytes(text), (double *)converted->values + row))
            column_set_null(converted, row);
    }
    return converted;
}

void osmia_arrow_schema(const OsmiaConnection *connection, OsmiaArrowForm form,
                        struct ArrowSchema *schema) {
    FieldList fields = {0};
    FOR_EACH (field, connection->run->result.fields)
        LIST_PUSH(connection->arena, fields,
                  {.name = field->name, .type = type_in_form(field->type, form)});
    arrow_export_schema(fields, form == OSMIA_NANOSECONDS, schema);
}

bool osmia_fetch_arrow(OsmiaConnection *connection, OsmiaArrowForm form, struct ArrowArray *rows) {
    Cursor *cursor = &connection->cursor;
    *rows = (struct ArrowArray){0};
    if (!next_batch(connection, ROWS_AS_COLUMNS))
        return false;
    Batch batch = cursor->batch;
    cursor->batch_row = batch.row_count;
    cursor->row_count += batch.row_count;
    if (!batch.row_count)
        return true;
    if (!cursor->zone)
        cursor->zone =
            zone_find(connection->arena, bytes_of(connection->run->context.moment.zone_name));
    Arena *arena = arena_create();
    batch.columns = ARENA_ARRAY(arena, const Column *, batch.column_count);
    for (size_t i = 0; i < batch.column_count; i++)
        batch.columns[i] =
            column_in_form(cursor->batch.columns[i], batch.row_count, form, cursor->zone, arena);
    cursor->has_failed =
        !arrow_export_batch(&batch, form == OSMIA_NANOSECONDS, rows, &connection->error);
    arena_destroy(arena);
    return !cursor->has_failed;
}
