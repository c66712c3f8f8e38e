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
        json_encode_object(codec, shape, (const Column *const *)column->children, row, buffer);
    } else {
        size_t tag = (size_t)column_integer(column->children[0], row);
        buffer_format(buffer, "{\"%zu\":", tag);
        json_encode(codec, shape->children[tag + 1], column->children[tag + 1], row, buffer);
        buffer_append_byte(buffer, '}');
    }
}

// A short cut for the usual numbers and dates. It writes nothing for any other value.
static inline char *write_plain(const JsonShape *shape, const Column *column, size_t row,
                                char *next) {
    TypeKind kind = shape->type->kind;
    if (!shape->writer || kind == TYPE_DECIMAL || column_is_null(column, row) ||
        (shape->type->layout == LAYOUT_REAL && !isfinite(column_real(column, row))))
        return next;
    bool is_quoted = kind > TYPE_DOUBLE;
    *next = '"';
    next = shape->writer(next + is_quoted, column, row);
    *next = '"';
    return next + is_quoted;
}

void json_encode_object(const LazyCodec *codec, const JsonShape *shape,
                        const Column *const *columns, size_t row, Buffer *buffer) {
    buffer_append_byte(buffer, '{');
    for (size_t i = 0; i < shape->type->children.count; i++) {
        Bytes prefix = shape->prefixes[i];
        char *next =
            buffer_reserve(buffer, prefix.length + TEXT_WRITER_MAX_BYTES + JSON_PREFIX_STEP_BYTES);
        *next = ',';
        next += i > 0;
        for (size_t done = 0; done < prefix.length; done += JSON_PREFIX_STEP_BYTES)
            memcpy(next + done, prefix.data + done, JSON_PREFIX_STEP_BYTES);
        next += prefix.length;
        char *end = write_plain(shape->children[i], columns[i], row, next);
        buffer->length = (size_t)(end - buffer->data);
        if (end == next)
            json_encode(codec, shape->children[i], columns[i], row, buffer);
    }
    buffer_append_byte(buffer, '}');
}
