#include "serde/charset.h"

#include <errno.h>
#include <iconv.h>

enum {
    LONGEST_CHARACTER_BYTES = 8
};

#define BIG_ENDIAN_MARK "\xFE\xFF"

struct Charset {
    const char *name;
    bool marks_records;
    size_t unit_bytes; // of a line break
    bool is_foreign;
    iconv_t encoder;
    iconv_t decoder;
    iconv_t little_endian_decoder; // for UTF-16 or UTF-32 whose mark asks for it
    bool is_little_endian;         // the text under way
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
    return (Bytes){input, text.length};
}

static void end_text(iconv_t converter, Buffer *buffer) {
    size_t room = 32;
    char *output = buffer_reserve(buffer, room);
    iconv(converter, NULL, NULL, &output, &room);
    buffer->length = (size_t)(output - buffer->data);
}

static void inspect_line_break(Charset *charset) {
    Buffer encoded = {0};
    convert(charset->encoder, bytes_of("\n"), &encoded);
    charset->is_foreign = !bytes_equal(buffer_bytes(&encoded), bytes_of("\n"));
    charset->unit_bytes = max_size(encoded.length, 1);
    buffer_free(&encoded);
}

// Without a mark, Java takes UTF-16 and UTF-32 as big-endian, and iconv as the machine's order.
static bool open_converters(Charset *charset, Arena *arena) {
    const char *name = charset->name;
    // Java's older names have an underscore: ISO8859_1, EUC_JP.
    char *hyphenated = arena_copy_text(arena, bytes_of(name));
    for (char *mark = hyphenated; (mark = strchr(mark, '_'));)
        *mark = '-';
    if (!open_converter("UTF-8", name, arena, &charset->decoder))
        name = hyphenated;
    charset->marks_records = bytes_equal_ignoring_case(bytes_of(name), "UTF-16") ||
                             bytes_equal_ignoring_case(bytes_of(name), "UTF16");
    if (charset->marks_records || bytes_equal_ignoring_case(bytes_of(name), "UTF-32")) {
        if (!open_converter("UTF-8", arena_format(arena, "%sLE", name), arena,
                            &charset->little_endian_decoder))
            return false;
        name = arena_format(arena, "%sBE", name);
    }
    return open_converter("UTF-8", name, arena, &charset->decoder) &&
           open_converter(name, "UTF-8", arena, &charset->encoder);
}

bool charset_open(const Properties *options, Arena *arena, Charset **charset, Error *error) {
    const char *name = properties_get(options, "serialization.encoding", "UTF-8");
    *charset = NULL;
    if (bytes_equal_ignoring_case(bytes_of(name), "UTF-8") ||
        bytes_equal_ignoring_case(bytes_of(name), "UTF8"))
        return true;
    *charset = ARENA_MAKE(arena, Charset, .name = name);
    // A slash would start one of iconv's own options, which can drop characters.
    if (!*name || strchr(name, '/') || !open_converters(*charset, arena))
        return error_set(
            error, "serialization.encoding is \"%s\", which is not a known character set", name);
    inspect_line_break(*charset);
    return true;
}

bool charset_is_foreign(const Charset *charset) {
    return charset->is_foreign;
}

bool charset_marks_records(const Charset *charset) {
    return charset->marks_records;
}

static void take_mark(Charset *charset, Bytes *text) {
    Bytes big = {"\0\0" BIG_ENDIAN_MARK, 4};
    charset->is_little_endian = false;
    if (!charset->little_endian_decoder)
        return;
    charset->is_little_endian =
        bytes_start_with(*text, (Bytes){"\xFF\xFE\0\0", charset->unit_bytes});
    if (charset->is_little_endian ||
        bytes_start_with(*text, bytes_after(big, big.length - charset->unit_bytes)))
        *text = bytes_after(*text, charset->unit_bytes);
}

// Leaves the last few bytes if they may be the start of a character.
static size_t decode_run(Charset *charset, Bytes *text, bool is_last, Buffer *utf8) {
    iconv_t decoder = charset->is_little_endian ? charset->little_endian_decoder : charset->decoder;
    size_t replaced = 0;
    for (*text = convert(decoder, *text, utf8);
         text->length > (is_last ? 0 : LONGEST_CHARACTER_BYTES); replaced++) {
        buffer_append_text(utf8, "\xEF\xBF\xBD");
        *text =
            convert(decoder, bytes_after(*text, min_size(charset->unit_bytes, text->length)), utf8);
    }
    if (is_last)
        end_text(decoder, utf8);
    return replaced;
}

size_t charset_decode(Charset *charset, Bytes text, Buffer *utf8) {
    take_mark(charset, &text);
    return decode_run(charset, &text, true, utf8);
}

// Hive ends each line of UTF-16 with a single byte, and starts the next with a mark again.
static size_t decode_hive_lines(Charset *charset, Bytes *text, bool is_last, Buffer *utf8) {
    Bytes joint = bytes_of("\n" BIG_ENDIAN_MARK);
    size_t replaced = 0;
    size_t place = 0;
    while (place + (is_last ? 0 : joint.length) < text->length) {
        Bytes rest = bytes_after(*text, place);
        if (!bytes_start_with(rest, joint) && !bytes_equal(rest, bytes_of("\n"))) {
            place += 2;
            continue;
        }
        replaced += decode_run(charset, &(Bytes){text->data, place}, true, utf8);
        buffer_append_byte(utf8, '\n');
        *text = bytes_after(rest, min_size(joint.length, rest.length));
        place = 0;
    }
    Bytes run = {text->data, min_size(place, text->length)};
    replaced += decode_run(charset, &run, is_last, utf8);
    *text = bytes_between(run.data, text->data + text->length);
    return replaced;
}

size_t charset_decode_piece(Charset *charset, Bytes *text, bool is_first, bool is_last,
                            Buffer *utf8) {
    if (is_first)
        take_mark(charset, text);
    return charset->marks_records && !charset->is_little_endian
               ? decode_hive_lines(charset, text, is_last, utf8)
               : decode_run(charset, text, is_last, utf8);
}

bool charset_encode(Charset *charset, Bytes utf8, Buffer *text, Error *error) {
    if (charset->marks_records)
        buffer_append_text(text, BIG_ENDIAN_MARK);
    Bytes rest = convert(charset->encoder, utf8, text);
    end_text(charset->encoder, text);
    if (!rest.length)
        return true;
    Buffer quote = {0};
    buffer_append_visible(&quote, (Bytes){rest.data, min_size(rest.length, 12)});
    error_set(error, "%s has no character for the start of \"%s\"", charset->name,
              buffer_text(&quote));
    buffer_free(&quote);
    return error_hint(error, "give the table another serialization.encoding.");
}
