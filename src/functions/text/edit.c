// Strings that are put together from others.
#include "base/characters.h"
#include "functions/row.h"
#include "functions/tables.h"

// Adds up the length first, so that each piece is copied once.
static inline bool concatenate(Row *row) {
    size_t length = 0;
    for (size_t i = 0; i < row->argument_count; i++)
        length += row_text(row, i).length;
    if (length > STRING_MAX_BYTES)
        return row_has_room(row, 1, length);
    // A short piece is moved at its full inline size, which may pass the end.
    char short_text[2 * STRING_INLINE_BYTES];
    char *text = length <= STRING_INLINE_BYTES
                     ? short_text
                     : arena_allocate(row->result->arena, length + STRING_INLINE_BYTES);
    char *end = text;
    for (size_t i = 0; i < row->argument_count; i++) {
        const StringView *piece = (const StringView *)row->arguments[i]->values + row->index;
        if (piece->length <= STRING_INLINE_BYTES)
            memcpy(end, piece->inlined, STRING_INLINE_BYTES);
        else
            memcpy(end, piece->outside.data, piece->length);
        end += piece->length;
    }
    return return_slice(row, (Bytes){text, length});
}

static bool concatenate_rows(const Invocation *invocation, Column *result, Error *error) {
    return run_inlined(invocation, result, concatenate, error);
}

static bool refine_concatenation(Call *call, Error *error UNUSED) {
    TypeKind kind = TYPE_CHAR;
    size_t length = 0;
    for (size_t i = 0; i < call->argument_count; i++) {
        const Type *type = call->argument_types[i];
        if (!type->length)
            return true;
        kind = type->kind == TYPE_VARCHAR ? TYPE_VARCHAR : kind;
        length += type->length;
    }
    if (length <= type_of(kind)->length)
        call->result_type = type_with_length(call->arena, kind, (uint32_t)length);
    return true;
}

static bool append_joined(const Row *row, size_t *count, Bytes piece) {
    if ((*count)++)
        buffer_append(row->buffer, row_text(row, 0));
    buffer_append(row->buffer, piece);
    return row_has_room(row, 1, row->buffer->length);
}

static bool join(Row *row) {
    if (!row_has(row, 0))
        return return_null(row);
    size_t count = 0;
    bool fits = true;
    for (size_t i = 1; fits && i < row->argument_count; i++) {
        if (!row_has(row, i))
            continue;
        if (row->arguments[i]->type->kind != TYPE_ARRAY) {
            fits = append_joined(row, &count, row_text(row, i));
            continue;
        }
        const Column *elements = row->arguments[i]->children[0];
        ListEntry list = row_list(row, i);
        for (size_t j = list.offset; fits && j < list.offset + list.length; j++)
            fits = append_joined(row, &count,
                                 column_is_null(elements, j) ? bytes_of("null")
                                                             : column_bytes(elements, j));
    }
    return fits && return_buffer(row);
}

static bool refine_join(Call *call, Error *error) {
    for (size_t i = 1; i < call->argument_count; i++) {
        const Type *type = call->argument_types[i];
        const Type *element = type->kind == TYPE_ARRAY ? type_child(type, 0) : type;
        if (element->kind == TYPE_VOID)
            call->argument_types[i] = type == element
                                          ? type_of(TYPE_STRING)
                                          : type_array(call->arena, type_of(TYPE_STRING));
        else if (!type_is_text(element))
            return call_refuses(call, i, "a string or an array of strings", error);
    }
    return true;
}

static bool append_repeated(const Row *row, Bytes text, int64_t count) {
    if (count <= 0 || !text.length)
        return true;
    if (!row_has_room(row, (size_t)count, text.length))
        return false;
    if (text.length == 1)
        buffer_append_repeated(row->buffer, text.data[0], (size_t)count);
    while (text.length > 1 && count--)
        buffer_append(row->buffer, text);
    return true;
}

static bool repeat(Row *row) {
    return append_repeated(row, row_text(row, 0), row_integer(row, 1)) && return_buffer(row);
}

static bool spaces(Row *row) {
    return append_repeated(row, bytes_of(" "), row_integer(row, 0)) && return_buffer(row);
}

// The detail is whether the padding goes first.
static bool pad(Row *row) {
    bool pads_start = *(const bool *)row_detail(row);
    Bytes text = row_text(row, 0);
    Bytes filler = row_text(row, 2);
    int64_t wanted = row_integer(row, 1);
    size_t filler_length = character_count(filler);
    if (wanted < 0 || !filler_length)
        return return_null(row);
    size_t length = character_count(text);
    if ((size_t)wanted <= length)
        return return_slice(row, first_characters(text, (size_t)wanted));
    size_t missing = (size_t)wanted - length;
    if (!pads_start)
        buffer_append(row->buffer, text);
    if (!append_repeated(row, filler, (int64_t)(missing / filler_length)))
        return false;
    buffer_append(row->buffer, first_characters(filler, missing % filler_length));
    if (pads_start)
        buffer_append(row->buffer, text);
    return return_buffer(row);
}

static bool reverse(Row *row) {
    Bytes text = row_text(row, 0);
    char *reversed = buffer_reserve(row->buffer, text.length);
    row->buffer->length = text.length;
    while (text.length) {
        Bytes character = take_character(&text);
        for (size_t i = 0; i < character.length; i++)
            reversed[text.length + i] = character.data[i];
    }
    return return_buffer(row);
}

static bool replace(Row *row) {
    Bytes text = row_text(row, 0);
    Bytes old = row_text(row, 1);
    for (const char *found; (found = text_find(text, old));) {
        buffer_append(row->buffer, bytes_between(text.data, found));
        buffer_append(row->buffer, row_text(row, 2));
        text = bytes_between(found + old.length, text.data + text.length);
        if (!row_has_room(row, 1, row->buffer->length))
            return false;
        if (!old.length && !text.length)
            break;
        // An empty string is found before each character, and at the end.
        if (!old.length)
            buffer_append(row->buffer, take_character(&text));
    }
    buffer_append(row->buffer, text);
    return return_buffer(row);
}

static bool translate(Row *row) {
    Bytes from = row_text(row, 1);
    Bytes to = row_text(row, 2);
    for (Bytes text = row_text(row, 0); text.length;) {
        Bytes character = take_character(&text);
        const char *found = text_find(from, character);
        if (found)
            character = first_characters(
                bytes_after(
                    to,
                    first_characters(to, character_count(bytes_between(from.data, found))).length),
                1);
        buffer_append(row->buffer, character);
    }
    return return_buffer(row);
}

static bool quote(Row *row) {
    Bytes text = row_text(row, 0);
    buffer_append_byte(row->buffer, '\'');
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '\'')
            buffer_append_byte(row->buffer, '\\');
        buffer_append_byte(row->buffer, text.data[i]);
    }
    buffer_append_byte(row->buffer, '\'');
    return return_buffer(row);
}

const Function edit_functions[] = {
    SCALAR("concat", "concat(text, ...)", "The texts one after another, or NULL if any is NULL.",
           "string string* -> string", .kernel = concatenate_rows, .refine = refine_concatenation),
    SCALAR("concat_ws", "concat_ws(separator, text or array, ...)",
           "The texts with the separator between them; NULL arguments are left out.",
           "string any any* -> string", join, .refine = refine_join, .sees_nulls = true),
    SCALAR("repeat", "repeat(text, count)", "The text that many times.", "string int -> string",
           repeat),
    SCALAR("space", "space(count)", "That many spaces.", "int -> string", spaces),
    SCALAR("lpad", "lpad(text, length, padding)",
           "The text cut to the length, or padded to it at the start.",
           "string int string -> string", pad, .detail = &(const bool){true}),
    SCALAR("rpad", "rpad(text, length, padding)",
           "The text cut to the length, or padded to it at the end.", "string int string -> string",
           pad, .detail = &(const bool){false}),
    SCALAR("reverse", "reverse(text)", "The characters from last to first.", "string -> string",
           reverse),
    SCALAR("replace", "replace(text, old, new)", "The text with each old part replaced.",
           "string string string -> string", replace),
    SCALAR(
        "translate", "translate(text, from, to)",
        "The text with each character in from replaced by the one at its place in to, or dropped.",
        "string string string -> string", translate),
    SCALAR("quote", "quote(text)", "The text in single quotes, with those inside escaped.",
           "string -> string", quote),
    {0},
};
