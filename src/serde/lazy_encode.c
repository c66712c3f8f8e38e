#include "codec/base64.h"
#include "serde/lazy.h"
#include "types/text_cells.h"
#include "types/text_format.h"

enum {
    LONGEST_QUOTE = 60
};

static bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static bool is_ender(const LazyEncoder *encoder, char byte) {
    return encoder->enders[(uint8_t)byte];
}

static bool holds_ender(const LazyEncoder *encoder, Bytes text) {
    uint8_t found = 0;
    for (size_t i = 0; i < text.length; i++)
        found |= encoder->enders[(uint8_t)text.data[i]];
    return found;
}

static uint8_t *ender_of_level(LazyEncoder *encoder, size_t level) {
    return &encoder->enders[(uint8_t)encoder->codec->separators[level]];
}

static Bytes written_since(const LazyEncoder *encoder, size_t start) {
    return bytes_after(buffer_bytes(encoder->buffer), start);
}

static bool refuse(Bytes text, const char *reason, Bytes culprit, Error *error) {
    Buffer message = {0};
    buffer_append_text(&message, "the value \"");
    buffer_append_visible(&message, (Bytes){text.data, min_size(text.length, LONGEST_QUOTE)});
    buffer_format(&message, "\" could not be read back, because it %s \"", reason);
    buffer_append_visible(&message, culprit);
    error_set(error, "%s\"", buffer_text(&message));
    buffer_free(&message);
    return false;
}

static bool refuse_ender(Bytes text, char byte, bool can_escape, Error *error) {
    refuse(text, is_line_break(byte) ? "holds the line break" : "holds the separator",
           (Bytes){&byte, 1}, error);
    if (is_line_break(byte))
        return error_hint(error, "give the table ESCAPED BY '\\\\' and the SerDe property "
                                 "'serialization.escape.crlf'='true', or replace the line breaks.");
    return error_hint(error, "give the table %sanother separator.",
                      can_escape ? "ESCAPED BY '\\\\', or " : "");
}

static bool check_unescaped(const LazyEncoder *encoder, Bytes text, bool can_escape, Error *error) {
    if (!holds_ender(encoder, text))
        return true;
    size_t place = 0;
    while (!is_ender(encoder, text.data[place]))
        place++;
    return refuse_ender(text, text.data[place], can_escape, error);
}

// After an escape, these two letters mean line breaks.
static bool is_escapable(char byte) {
    return byte != 'n' && byte != 'r' && !is_line_break(byte);
}

static bool append_escaped(LazyEncoder *encoder, Bytes text, Error *error) {
    const LazyCodec *codec = encoder->codec;
    // An escape that is not needed keeps text apart from NULL.
    bool looks_null = bytes_equal(text, codec->null_text);
    char *next = buffer_reserve(encoder->buffer, text.length * 2);
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (is_line_break(byte) && codec->escapes_line_breaks) {
            *next++ = codec->escape;
            byte = byte == '\n' ? 'n' : 'r';
        } else if (byte == codec->escape || is_ender(encoder, byte) ||
                   (looks_null && is_escapable(byte))) {
            if (!is_escapable(byte))
                return refuse_ender(text, byte, false, error);
            *next++ = codec->escape;
            looks_null = false;
        }
        *next++ = byte;
    }
    encoder->buffer->length = (size_t)(next - encoder->buffer->data);
    return true;
}

static bool escape_written(LazyEncoder *encoder, size_t start, Error *error) {
    const LazyCodec *codec = encoder->codec;
    Bytes text = written_since(encoder, start);
    if (!codec->kernels->count_bytes(text, codec->escape, '\n', '\r') &&
        !holds_ender(encoder, text) && !bytes_equal(text, codec->null_text))
        return true;
    Buffer plain = {0};
    buffer_append(&plain, text);
    encoder->buffer->length = start;
    bool is_written = append_escaped(encoder, buffer_bytes(&plain), error);
    buffer_free(&plain);
    return is_written;
}

// Only text is unescaped when it is read, but an escape in any value hides what follows it.
static bool check_plain(const LazyEncoder *encoder, Bytes text, bool is_text, Error *error) {
    const LazyCodec *codec = encoder->codec;
    if (codec->has_escape && text.length && text.data[text.length - 1] == codec->escape)
        return refuse(text, "ends in the escape", (Bytes){&codec->escape, 1}, error);
    return check_unescaped(encoder, text, is_text, error);
}

static bool encode_flat(LazyEncoder *encoder, const Column *column, size_t row, Error *error) {
    const LazyCodec *codec = encoder->codec;
    size_t start = encoder->buffer->length;
    bool is_text = type_is_text(column->type);
    if (column->type->kind == TYPE_BINARY && codec->decodes_base64)
        base64_append(encoder->buffer, column_bytes(column, row), false);
    else
        text_append_value(encoder->buffer, column, row, codec->zone);
    if (is_text && codec->has_escape
            ? !escape_written(encoder, start, error)
            : !check_plain(encoder, written_since(encoder, start), is_text, error))
        return false;
    // Whoever makes NULL the empty text means the two to be one.
    if (!codec->null_text.length || !bytes_equal(written_since(encoder, start), codec->null_text))
        return true;
    refuse(codec->null_text, "is the table's text for NULL,", codec->null_text, error);
    return error_hint(error, "give the table %sanother NULL DEFINED AS.",
                      is_text ? "ESCAPED BY '\\\\', or " : "");
}

// Encodes a value that the separator of `level` ends.
static bool encode_part(LazyEncoder *encoder, const Column *column, size_t row, size_t level,
                        Error *error) {
    ++*ender_of_level(encoder, level);
    bool is_written = lazy_encode(encoder, column, row, level + 1, error);
    --*ender_of_level(encoder, level);
    return is_written;
}

static bool append_separator(LazyEncoder *encoder, size_t level, Error *error) {
    char separator = encoder->codec->separators[level];
    buffer_append_byte(encoder->buffer, separator);
    return !is_ender(encoder, separator) ||
           error_set(error,
                     "a nested value could not be read back, because the byte 0x%02X separates two "
                     "of its levels",
                     (uint8_t)separator);
}

// Two parts, of which the second is all the rest: a key and its value, or a tag and its value.
static bool encode_pair(LazyEncoder *encoder, const Column *pair, size_t second, size_t row,
                        size_t level, Error *error) {
    encoder->was_ambiguous |= column_is_null(pair->children[0], row);
    return encode_part(encoder, pair->children[0], row, level, error) &&
           append_separator(encoder, level, error) &&
           lazy_encode(encoder, pair->children[second], row, level + 1, error);
}

static bool encode_list(LazyEncoder *encoder, const Column *column, size_t row, size_t level,
                        Error *error) {
    ListEntry list = column_list(column, row);
    size_t start = encoder->buffer->length;
    for (size_t i = 0; i < list.length; i++) {
        if (i && !append_separator(encoder, level, error))
            return false;
        ++*ender_of_level(encoder, level);
        bool is_written =
            column->type->kind == TYPE_MAP
                ? encode_pair(encoder, column->children[0], 1, list.offset + i, level + 1, error)
                : lazy_encode(encoder, column->children[0], list.offset + i, level + 1, error);
        --*ender_of_level(encoder, level);
        if (!is_written)
            return false;
    }
    encoder->was_ambiguous |= list.length && encoder->buffer->length == start;
    return true;
}

static bool encode_struct(LazyEncoder *encoder, const Column *column, size_t row, size_t level,
                          Error *error) {
    for (size_t i = 0; i < column->type->children.count; i++) {
        if ((i && !append_separator(encoder, level, error)) ||
            !encode_part(encoder, column->children[i], row, level, error))
            return false;
    }
    return true;
}

static bool encode_present(LazyEncoder *encoder, const Column *column, size_t row, size_t level,
                           Error *error) {
    if (column->type->layout == LAYOUT_LIST)
        return encode_list(encoder, column, row, level, error);
    if (column->type->kind == TYPE_STRUCT)
        return encode_struct(encoder, column, row, level, error);
    if (column->type->kind == TYPE_UNION)
        return encode_pair(encoder, column, (size_t)column_integer(column->children[0], row) + 1,
                           row, level, error);
    return encode_flat(encoder, column, row, error);
}

bool lazy_encode(LazyEncoder *encoder, const Column *column, size_t row, size_t level,
                 Error *error) {
    Bytes null_text = encoder->codec->null_text;
    if (column_is_null(column, row) || column->type->kind == TYPE_VOID) {
        buffer_append(encoder->buffer, null_text);
        return check_unescaped(encoder, null_text, false, error);
    }
    size_t start = encoder->buffer->length;
    if (!encode_present(encoder, column, row, level, error))
        return false;
    encoder->was_ambiguous |=
        null_text.length && bytes_equal(written_since(encoder, start), null_text);
    return true;
}

bool lazy_encode_unchecked(const LazyCodec *codec, const Column *column, Selection rows,
                           Buffer *cells, size_t *ends) {
    size_t first = cells->length;
    Bytes null_text = codec->null_text;
    if (codec->has_escape || !text_append_cells(cells, column, rows, null_text, ends))
        return false;
    for (size_t i = 0, start = first; null_text.length && i < rows.count; start = ends[i++]) {
        bool may_look_null =
            (ends[i] - start == null_text.length) & (cells->data[start] == null_text.data[0]);
        if (may_look_null && !column_is_null(column, selection_row(rows, i)) &&
            !memcmp(cells->data + start, null_text.data, null_text.length)) {
            cells->length = first;
            return false;
        }
    }
    return true;
}
