#include "serde/charset.h"

#include <errno.h>
#include <iconv.h>

struct Charset {
    const char *name;
    iconv_t decoder;
    iconv_t encoder;
};

static void close_converter(void *converter) {
    iconv_close(converter);
}

static bool open_converter(const char *to, const char *from, Arena *arena, iconv_t *converter) {
    *converter = iconv_open(to, from);
    if ((intptr_t)*converter == -1)
        return false;
    arena_on_release(arena, close_converter, *converter);
    return true;
}

// Converts as far as it can, and returns the rest.
static Bytes convert(iconv_t converter, Bytes text, Buffer *buffer) {
    char *input = (char *)text.data;
    bool needs_room = true;
    while (needs_room) {
        size_t room = text.length * 2 + 32;
        char *output = buffer_reserve(buffer, room);
        needs_room =
            iconv(converter, &input, &text.length, &output, &room) == (size_t)-1 && errno == E2BIG;
        buffer->length = (size_t)(output - buffer->data);
    }
    size_t room = 32;
    char *output = buffer_reserve(buffer, room);
    iconv(converter, NULL, NULL, &output, &room);
    buffer->length = (size_t)(output - buffer->data);
    return (Bytes){input, text.length};
}

static bool keeps_line_breaks(Charset *charset) {
    Buffer encoded = {0};
    convert(charset->encoder, bytes_of("\n"), &encoded);
    bool is_same = bytes_equal(buffer_bytes(&encoded), bytes_of("\n"));
    buffer_free(&encoded);
    return is_same;
}

bool charset_open(const Properties *options, Arena *arena, Charset **charset, Error *error) {
    const char *name = properties_get(options, "serialization.encoding", "UTF-8");
    *charset = NULL;
    if (bytes_equal_ignoring_case(bytes_of(name), "UTF-8") ||
        bytes_equal_ignoring_case(bytes_of(name), "UTF8"))
        return true;
    Charset *opened = *charset = ARENA_MAKE(arena, Charset, .name = name);
    // A slash would start one of iconv's own options, which can drop characters.
    if (!*name || strchr(name, '/') || !open_converter("UTF-8", name, arena, &opened->decoder) ||
        !open_converter(name, "UTF-8", arena, &opened->encoder))
        return error_set(
            error, "serialization.encoding is \"%s\", which is not a known character set", name);
    if (keeps_line_breaks(opened))
        return true;
    error_set(
        error,
        "serialization.encoding \"%s\" is not supported, because its line break is not ASCII's",
        name);
    return error_hint(error, "convert the files to UTF-8, for example with iconv.");
}

size_t charset_decode(Charset *charset, Bytes text, Buffer *utf8) {
    size_t replaced = 0;
    for (text = convert(charset->decoder, text, utf8); text.length; replaced++) {
        buffer_append_text(utf8, "\xEF\xBF\xBD");
        text = convert(charset->decoder, bytes_after(text, 1), utf8);
    }
    return replaced;
}

bool charset_encode(Charset *charset, Bytes utf8, Buffer *text, Error *error) {
    Bytes rest = convert(charset->encoder, utf8, text);
    if (!rest.length)
        return true;
    Buffer quote = {0};
    buffer_append_visible(&quote, (Bytes){rest.data, min_size(rest.length, 12)});
    error_set(error, "%s has no character for the start of \"%s\"", charset->name,
              buffer_text(&quote));
    buffer_free(&quote);
    return error_hint(error, "give the table another serialization.encoding.");
}
