#include "base/characters.h"
#include "codec/base64.h"
#include "codec/json_tree.h"
#include "serde/json/json.h"
#include "types/text_format.h"

#include <math.h>

static void encode_flat(const LazyCodec *codec, const Column *column, size_t row, bool is_key,
                        Buffer *buffer) {
    const Type *type = column->type;
    if (type->layout == LAYOUT_STRING && (type->kind != TYPE_BINARY || !codec->decodes_base64)) {
        json_append_quoted(buffer, column_bytes(column, row));
        if (type->kind != TYPE_CHAR)
            return;
        buffer->length--;
        buffer_append_repeated(buffer, ' ',
                               type->length - character_count(column_bytes(column, row)));
        buffer_append_byte(buffer, '"');
        return;
    }
    bool is_quoted = is_key || (type->layout == LAYOUT_REAL ? !isfinite(column_real(column, row))
                                                            : type->kind > TYPE_DOUBLE);
    if (is_quoted)
        buffer_append_byte(buffer, '"');
    if (type->kind == TYPE_BINARY)
        base64_append(buffer, column_bytes(column, row), true);
    else if (type->kind == TYPE_DECIMAL)
        text_append_short_decimal(buffer, column, row);
    else
        text_append_value(buffer, column, row, codec->zone);
    if (is_quoted)
        buffer_append_byte(buffer, '"');
}

// As in Hive, an entry with a NULL key is left out.
static void encode_list(const LazyCodec *codec, const JsonShape *shape, const Column *column,
                        size_t row, Buffer *buffer) {
    bool is_map = column->type->kind == TYPE_MAP;
    const Column *elements = column->children[0];
    ListEntry list = column_list(column, row);
    buffer_append_byte(buffer, is_map ? '{' : '[');
    size_t start = buffer->length;
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (is_map && column_is_null(elements->children[0], i))
            continue;
        if (buffer->length > start)
            buffer_append_byte(buffer, ',');
        if (is_map) {
            encode_flat(codec, elements->children[0], i, true, buffer);
            buffer_append_byte(buffer, ':');
        }
        json_encode(codec, is_map ? shape->children[0]->children[1] : shape->children[0],
                    is_map ? elements->children[1] : elements, i, buffer);
    }
    buffer_append_byte(buffer, is_map ? '}' : ']');
}

static void encode_struct(const LazyCodec *codec, const JsonShape *shape, const Column *column,
                          size_t row, Buffer *buffer) {
    buffer_append_byte(buffer, '{');
    for (size_t i = 0; i < shape->type->children.count; i++) {
        if (i)
            buffer_append_byte(buffer, ',');
        buffer_append(buffer, shape->prefixes[i]);
        json_encode(codec, shape->children[i], column->children[i], row, buffer);
    }
    buffer_append_byte(buffer, '}');
}

void json_encode(const LazyCodec *codec, const JsonShape *shape, const Column *column, size_t row,
                 Buffer *buffer) {
    const Type *type = column->type;
    if (column_is_null(column, row) || type->kind == TYPE_VOID) {
        buffer_append_text(buffer, "null");
    } else if (!type_is_nested(type)) {
        encode_flat(codec, column, row, false, buffer);
    } else if (type->layout == LAYOUT_LIST) {
        encode_list(codec, shape, column, row, buffer);
    } else if (type->kind == TYPE_STRUCT) {
        encode_struct(codec, shape, column, row, buffer);
    } else {
        size_t tag = (size_t)column_integer(column->children[0], row);
        buffer_format(buffer, "{\"%zu\":", tag);
        json_encode(codec, shape->children[tag + 1], column->children[tag + 1], row, buffer);
        buffer_append_byte(buffer, '}');
    }
}

static bool are_finite(const Column *column, Selection rows) {
    bool all = true;
    for (size_t i = 0; i < rows.count; i++)
        all &= isfinite(column_real(column, selection_row(rows, i))) != 0;
    return all;
}

static bool has_controls(Bytes text) {
    uint8_t least = UINT8_MAX;
    for (size_t i = 0; i < text.length; i++)
        least = (uint8_t)text.data[i] < least ? (uint8_t)text.data[i] : least;
    return least < ' ';
}

// A short cut for values that are their plain text, all in quotes or all not. False writes nothing.
static bool encode_alike(const LazyCodec *codec, const Column *column, Selection rows,
                         Buffer *cells, size_t *ends) {
    const Type *type = column->type;
    size_t first = cells->length;
    if (type->kind == TYPE_DECIMAL || (type->layout == LAYOUT_REAL && !are_finite(column, rows)) ||
        !text_append_quoted_cells(cells, column, rows, bytes_of("null"),
                                  type->kind > TYPE_DOUBLE ? '"' : '\0', ends))
        return false;
    Bytes text = bytes_after(buffer_bytes(cells), first);
    if (type->layout != LAYOUT_STRING ||
        (!has_controls(text) &&
         codec->kernels->count_bytes(text, '"', '\\', '\\') == cells_count_quotes(column, rows)))
        return true;
    cells->length = first;
    return false;
}

void json_encode_cells(const LazyCodec *codec, const JsonShape *shape, const Column *column,
                       Selection rows, Buffer *cells, size_t *ends) {
    if (encode_alike(codec, column, rows, cells, ends))
        return;
    for (size_t i = 0; i < rows.count; ends[i++] = cells->length)
        json_encode(codec, shape, column, selection_row(rows, i), cells);
}
