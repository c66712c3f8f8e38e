// Character codes, character sets and Base64.
#include "base/characters.h"
#include "codec/base64.h"
#include "functions/casts/cast.h"
#include "functions/row.h"
#include "functions/tables.h"

#include <iconv.h>

static bool first_byte(Row *row) {
    Bytes text = row_text(row, 0);
    return return_integer(row, text.length ? (int8_t)text.data[0] : 0);
}

static bool character(Row *row) {
    bool is_real = row->arguments[0]->type->layout == LAYOUT_REAL;
    Int128 code = is_real ? real_to_long(row_real(row, 0))
                          : decimal_round(row_decimal(row, 0), 0, ROUND_TO_ZERO).unscaled;
    if (code >= 0)
        buffer_append_code_point(row->buffer, (uint8_t)code);
    return return_buffer(row);
}

static bool to_base64(Row *row) {
    base64_append(row->buffer, row_text(row, 0), true);
    return return_buffer(row);
}

// Takes the URL alphabet too, skips anything else, and stops at the padding.
static bool from_base64(Row *row) {
    Bytes text = row_text(row, 0);
    char *letters = buffer_reserve(row->buffer, 2 * text.length);
    size_t count = 0;
    for (size_t i = 0; i < text.length && text.data[i] != '='; i++) {
        char letter = (char)(text.data[i] == '-' ? '+' : text.data[i] == '_' ? '/' : text.data[i]);
        if (ascii_is_letter(letter) || ascii_is_digit(letter) || letter == '+' || letter == '/')
            letters[count++] = letter;
    }
    Bytes bytes = {letters + count, 0};
    bool is_valid =
        base64_decode((Bytes){letters, count - (count % 4 == 1)}, letters + count, &bytes.length);
    return is_valid ? return_text(row, bytes) : return_null(row);
}

// A converter has state, so each thread opens its own.
typedef struct Converter {
    Arena *arena;
    const char *charset;
    iconv_t handle;
} Converter;

static void close_converter(void *handle) {
    iconv_close(handle);
}

static const Converter *open_converter(const Row *row, Bytes charset, bool encodes) {
    void **state = row_state(row);
    Arena *parent = row->invocation->scratch_arena;
    if (!*state)
        *state = ARENA_MAKE(parent, Converter, .arena = arena_create_child(parent));
    Converter *converter = *state;
    if (converter->charset && bytes_equal(charset, bytes_of(converter->charset)))
        return converter;
    arena_reset(converter->arena);
    const char *name = arena_copy_text(converter->arena, charset);
    converter->handle = encodes ? iconv_open(name, "UTF-8") : iconv_open("UTF-8", name);
    bool is_open = (intptr_t)converter->handle != -1;
    if (is_open)
        arena_on_release(converter->arena, close_converter, converter->handle);
    converter->charset = is_open && charset.length && !strchr(name, '/') ? name : NULL;
    if (!converter->charset)
        error_format(row->error, "there is no character set named \"%s\"", name);
    return converter->charset ? converter : NULL;
}

static bool convert(const Row *row, Bytes text, Bytes charset, bool encodes) {
    if (bytes_equal_ignoring_case(charset, "UTF-8") && text_is_ascii(text))
        return return_slice(row, text);
    const Converter *converter = open_converter(row, charset, encodes);
    if (!converter)
        return false;
    // No byte becomes more than four, apart from a mark at the start or a shift at the end.
    size_t room = 4 * text.length + 16;
    char *input = (char *)text.data;
    char *output = buffer_reserve(row->buffer, room);
    iconv(converter->handle, NULL, NULL, NULL, NULL);
    if (iconv(converter->handle, &input, &text.length, &output, &room) == (size_t)-1 ||
        iconv(converter->handle, NULL, NULL, &output, &room) == (size_t)-1)
        return error_set(row->error,
                         encodes ? "encode was given text that %s cannot hold"
                                 : "decode was given bytes that are not %s",
                         converter->charset);
    return return_text(row, bytes_between(row->buffer->data, output));
}

// Java's UTF-16 is big-endian, unless its mark says otherwise.
static bool encode(Row *row) {
    if (!bytes_equal_ignoring_case(row_text(row, 1), "UTF-16") || !row_text(row, 0).length)
        return convert(row, row_text(row, 0), row_text(row, 1), true);
    buffer_append_text(row->buffer, "\xFE\xFF");
    return convert(row, row_text(row, 0), bytes_of("UTF-16BE"), true);
}

static bool decode(Row *row) {
    Bytes bytes = row_text(row, 0);
    if (!bytes_equal_ignoring_case(row_text(row, 1), "UTF-16"))
        return convert(row, bytes, row_text(row, 1), false);
    bool is_little = bytes_start_with(bytes, bytes_of("\xFF\xFE"));
    bool has_mark = is_little || bytes_start_with(bytes, bytes_of("\xFE\xFF"));
    return convert(row, bytes_after(bytes, has_mark ? 2 : 0),
                   bytes_of(is_little ? "UTF-16LE" : "UTF-16BE"), false);
}

const Function encoding_functions[] = {
    SCALAR("ascii", "ascii(text)", "The first byte as a signed number, or 0.", "string -> int",
           first_byte),
    SCALAR("chr", "chr(code)", "The Latin-1 character with that code, modulo 256.",
           "number -> string", character),
    SCALAR("base64", "base64(bytes)", "The bytes in Base64.", "binary -> string", to_base64),
    SCALAR("unbase64", "unbase64(text)", "The bytes that Base64 stands for.", "string -> binary",
           from_base64),
    SCALAR("encode", "encode(text, charset)", "The text as bytes in a character set.",
           "string string -> binary", encode),
    SCALAR("decode", "decode(bytes, charset)", "The text that bytes in a character set stand for.",
           "binary string -> string", decode),
    {0},
};
