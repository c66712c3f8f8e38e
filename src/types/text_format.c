#include "types/text_format.h"

#include <math.h>

#include "types/calendar.h"
#include "types/text_cells.h"

static inline void append_written(Buffer *buffer, TextWriter *writer, const Column *column,
                                  size_t row) {
    char *end = writer(buffer_reserve(buffer, TEXT_WRITER_MAX_BYTES), column, row);
    buffer->length = (size_t)(end - buffer->data);
}

static void append_padding(Buffer *buffer, Bytes text, const Type *type) {
    size_t characters = 0;
    for (size_t i = 0; i < text.length; i++)
        characters += (text.data[i] & 0xC0) != 0x80;
    for (; characters < type->length; characters++)
        buffer_append_byte(buffer, ' ');
}

static void append_zoned(Buffer *buffer, Int128 instant, const Zone *zone) {
    Int128 local = zone_to_local(zone, instant);
    Column column = {.type = type_of(TYPE_TIMESTAMP), .count = 1, .values = &local};
    append_written(buffer, text_writer_for(column.type), &column, 0);
    buffer_append_text(buffer, timestamp_split(local).nanosecond ? " " : ".0 ");
    buffer_append_text(buffer, zone_name(zone));
}

void text_append_value(Buffer *buffer, const Column *column, size_t row, const Zone *zone) {
    const Type *type = column->type;
    if (type->layout == LAYOUT_STRING) {
        buffer_append(buffer, column_bytes(column, row));
        if (type->kind == TYPE_CHAR)
            append_padding(buffer, column_bytes(column, row), type);
    } else if (type->kind == TYPE_TIMESTAMP_LOCAL) {
        append_zoned(buffer, column_integer(column, row), zone);
    } else {
        append_written(buffer, text_writer_for(type), column, row);
    }
}

void text_append_short_decimal(Buffer *buffer, const Column *column, size_t row) {
    text_append_value(buffer, column, row, NULL);
    if (!column->type->scale)
        return;
    while (buffer->data[buffer->length - 1] == '0')
        buffer->length--;
    buffer->length -= buffer->data[buffer->length - 1] == '.';
}

static void append_escaped(Buffer *buffer, Bytes text) {
    static const char short_forms[] = {['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r',
                                       ['\t'] = 't', ['"'] = '"',  ['\\'] = '\\'};
    size_t start = 0;
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        buffer_append(buffer, (Bytes){text.data + start, i - start});
        start = i + 1;
        if (short_forms[byte])
            buffer_append(buffer, (Bytes){(char[]){'\\', short_forms[byte]}, 2});
        else
            buffer_format(buffer, "\\u%04x", byte);
    }
    buffer_append(buffer, bytes_after(text, start));
}

static void append_quoted(Buffer *buffer, Bytes text) {
    buffer_append_byte(buffer, '"');
    append_escaped(buffer, text);
    buffer_append_byte(buffer, '"');
}

typedef struct Json {
    Buffer *buffer;
    const Zone *zone;
    bool is_strict;
} Json;

static void append_json(Json json, const Column *column, size_t row);

static void append_json_key(Json json, const Column *keys, size_t row) {
    size_t start = json.buffer->length;
    append_json(json, keys, row);
    if (json.is_strict && json.buffer->data[start] != '"') {
        Buffer bare = {0};
        buffer_append(&bare, bytes_after(buffer_bytes(json.buffer), start));
        json.buffer->length = start;
        append_quoted(json.buffer, buffer_bytes(&bare));
        buffer_free(&bare);
    }
    buffer_append_byte(json.buffer, ':');
}

static void append_json_list(Json json, const Column *column, size_t row) {
    bool is_map = column->type->kind == TYPE_MAP;
    const Column *child = column->children[0];
    ListEntry list = column_list(column, row);
    buffer_append_byte(json.buffer, is_map ? '{' : '[');
    for (size_t i = 0; i < list.length; i++) {
        if (i)
            buffer_append_byte(json.buffer, ',');
        if (is_map)
            append_json_key(json, child->children[0], list.offset + i);
        append_json(json, is_map ? child->children[1] : child, list.offset + i);
    }
    buffer_append_byte(json.buffer, is_map ? '}' : ']');
}

static void append_json_struct(Json json, const Column *column, size_t row) {
    buffer_append_byte(json.buffer, '{');
    for (size_t i = 0; i < column->type->children.count; i++) {
        if (i)
            buffer_append_byte(json.buffer, ',');
        append_quoted(json.buffer, bytes_of(column->type->children.items[i].name));
        buffer_append_byte(json.buffer, ':');
        append_json(json, column->children[i], row);
    }
    buffer_append_byte(json.buffer, '}');
}

static void append_json_union(Json json, const Column *column, size_t row) {
    buffer_append_byte(json.buffer, '{');
    append_json_key(json, column->children[0], row);
    append_json(json, column->children[1 + (size_t)column_integer(column->children[0], row)], row);
    buffer_append_byte(json.buffer, '}');
}

static bool is_quoted(Json json, const Column *column, size_t row) {
    const Type *type = column->type;
    if (type_is_text(type) || (type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP_LOCAL))
        return true;
    return json.is_strict && (type->layout == LAYOUT_REAL ? !isfinite(column_real(column, row))
                                                          : type->kind > TYPE_DOUBLE);
}

static void append_json_quoted(Json json, const Column *column, size_t row) {
    buffer_append_byte(json.buffer, '"');
    if (column->type->layout == LAYOUT_STRING)
        append_escaped(json.buffer, column_bytes(column, row));
    else
        text_append_value(json.buffer, column, row, json.zone);
    if (column->type->kind == TYPE_CHAR)
        append_padding(json.buffer, column_bytes(column, row), column->type);
    buffer_append_byte(json.buffer, '"');
}

static void append_json(Json json, const Column *column, size_t row) {
    const Type *type = column->type;
    if (column_is_null(column, row) || type->kind == TYPE_VOID)
        buffer_append_text(json.buffer, "null");
    else if (type->layout == LAYOUT_LIST)
        append_json_list(json, column, row);
    else if (type->kind == TYPE_STRUCT)
        append_json_struct(json, column, row);
    else if (type->kind == TYPE_UNION)
        append_json_union(json, column, row);
    else if (type->kind == TYPE_DECIMAL)
        text_append_short_decimal(json.buffer, column, row);
    else if (is_quoted(json, column, row))
        append_json_quoted(json, column, row);
    else
        text_append_value(json.buffer, column, row, json.zone);
}

void text_append_json(Buffer *buffer, const Column *column, size_t row, const Zone *zone) {
    append_json((Json){buffer, zone, false}, column, row);
}

void text_append_strict_json(Buffer *buffer, const Column *column, size_t row, const Zone *zone) {
    append_json((Json){buffer, zone, true}, column, row);
}

typedef struct PrintedRows {
    const Batch *batch;
    const Zone *zone;
} PrintedRows;

static bool print_cells(void *owner, size_t index, Selection rows, Buffer *cells, size_t *ends,
                        UNUSED Error *error) {
    const PrintedRows *printed = owner;
    const Column *column = printed->batch->columns[index];
    if (text_append_cells(cells, column, rows, bytes_of("NULL"), ends))
        return true;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = selection_row(rows, i);
        if (column_is_null(column, row) || column->type->kind == TYPE_VOID)
            buffer_append_text(cells, "NULL");
        else if (type_is_nested(column->type))
            text_append_json(cells, column, row, printed->zone);
        else
            text_append_value(cells, column, row, printed->zone);
        ends[i] = cells->length;
    }
    return true;
}

void text_append_rows(Buffer *buffer, const Batch *batch, const Zone *zone) {
    CellSource source = {print_cells, &(PrintedRows){batch, zone}, batch->column_count, '\t',
                         .terminator = bytes_of(batch->column_count ? "\n" : "")};
    cells_append_rows(&source, (Selection){.count = batch->row_count}, buffer, NULL, NULL);
}
