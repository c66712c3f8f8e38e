#include "parse/quote.h"

#include "parse/lexer.h"

void quote_name(Buffer *out, const char *name) {
    buffer_append_byte(out, '`');
    for (; *name; name++)
        buffer_append(out, *name == '`' ? bytes_of("``") : (Bytes){name, 1});
    buffer_append_byte(out, '`');
}

void quote_escape(Buffer *out, Bytes text) {
    static const char specials[] = "\t\n\r\\'";
    for (size_t i = 0; i < text.length; i++) {
        const char *special = memchr(specials, text.data[i], sizeof specials - 1);
        if (special)
            buffer_format(out, "\\%c", "tnr\\'"[special - specials]);
        else if ((uint8_t)text.data[i] < ' ')
            buffer_format(out, "\\u%04X", text.data[i]);
        else
            buffer_append_byte(out, text.data[i]);
    }
}

void quote_string(Buffer *out, Bytes text) {
    buffer_append_byte(out, '\'');
    quote_escape(out, text);
    buffer_append_byte(out, '\'');
}

// Returns what follows the name. One that is never closed stays so, for the lexer to report.
static Bytes requote_name(Buffer *out, Bytes rest) {
    buffer_append_byte(out, '`');
    for (size_t i = 1; i < rest.length; i++) {
        char letter = rest.data[i];
        i += letter == '"';
        if (letter == '"' && (i == rest.length || rest.data[i] != '"')) {
            buffer_append_byte(out, '`');
            return bytes_after(rest, i);
        }
        buffer_append(out, letter == '`' ? bytes_of("``") : (Bytes){&letter, 1});
    }
    return bytes_after(rest, rest.length);
}

Bytes requote_standard_names(Arena *arena, Bytes statement) {
    Buffer *out = buffer_create(arena);
    while (statement.length) {
        if (statement.data[0] == '"') {
            statement = requote_name(out, statement);
            continue;
        }
        size_t length = max_size(lex_quoted_or_comment(statement, &(bool){false}), 1);
        buffer_append(out, (Bytes){statement.data, length});
        statement = bytes_after(statement, length);
    }
    return (Bytes){buffer_text(out), out->length};
}
