#include "parse/lexer.h"

#include "base/buffer.h"

#include <stdlib.h>
#include <utf8proc.h>

static char at(Bytes text, size_t index) {
    return (char)(index < text.length ? text.data[index] : '\0');
}

static bool is_word_letter(char letter) {
    char lower = ascii_lower(letter);
    return (lower >= 'a' && lower <= 'z') || ascii_is_digit(letter) || letter == '_';
}

static size_t skip_while(Bytes text, size_t index, bool (*accepts)(char)) {
    while (accepts(at(text, index)))
        index++;
    return index;
}

static size_t quoted_length(Bytes text, bool *is_closed) {
    char quote = text.data[0];
    for (size_t i = 1; i < text.length; i++) {
        bool escapes_next =
            quote == '`' ? text.data[i] == '`' && at(text, i + 1) == '`' : text.data[i] == '\\';
        if (escapes_next)
            i++;
        else if (text.data[i] == quote)
            return i + 1;
    }
    *is_closed = false;
    return text.length;
}

size_t lex_quoted_or_comment(Bytes text, bool *is_closed) {
    *is_closed = true;
    char first = at(text, 0);
    if (first == '\'' || first == '"' || first == '`')
        return quoted_length(text, is_closed);
    if (first == '-' && at(text, 1) == '-') {
        size_t length = 2;
        while (length < text.length && text.data[length] != '\n' && text.data[length] != '\r')
            length++;
        return length;
    }
    if (first == '/' && at(text, 1) == '*') {
        const char *end = memmem(text.data + 2, text.length - 2, "*/", 2);
        *is_closed = end != NULL;
        return end ? (size_t)(end - text.data) + 2 : text.length;
    }
    return 0;
}

// The value of exactly `count` digits at the start of the text, or -1.
static int32_t read_digits(Bytes text, size_t count, int base) {
    int32_t value = 0;
    for (size_t i = 0; i < count; i++) {
        char letter = ascii_lower(at(text, i));
        int digit = ascii_is_digit(letter) ? letter - '0'
                    : letter >= 'a'        ? letter - 'a' + 10
                                           : base;
        if (digit >= base)
            return -1;
        value = value * base + digit;
    }
    return value;
}

// \uXXXX, or two of them for a character beyond 16 bits. Returns the bytes used, or 0.
static size_t unescape_unicode(Bytes text, Buffer *out) {
    int32_t code = at(text, 1) == 'u' ? read_digits(bytes_after(text, 2), 4, 16) : -1;
    if (code < 0)
        return 0;
    size_t used = 6;
    int32_t low =
        at(text, 6) == '\\' && at(text, 7) == 'u' ? read_digits(bytes_after(text, 8), 4, 16) : -1;
    if ((code & 0xFC00) == 0xD800 && low >= 0 && (low & 0xFC00) == 0xDC00) {
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
        used = 12;
    }
    if (!utf8proc_codepoint_valid(code))
        code = '?';
    out->length += (size_t)utf8proc_encode_char(code, (uint8_t *)buffer_reserve(out, 4));
    return used;
}

// `text` starts at a backslash. Returns the bytes used.
static size_t unescape(Bytes text, Buffer *out) {
    size_t used = unescape_unicode(text, out);
    if (used)
        return used;
    int32_t octal = read_digits(bytes_after(text, 1), 3, 8);
    if (octal >= 0 && octal < 0x80) {
        buffer_append_byte(out, (char)octal);
        return 4;
    }
    static const char letters[] = "0bnrtZ";
    static const char meanings[] = "\0\b\n\r\t\x1A";
    char letter = text.data[1];
    const char *known = memchr(letters, letter, sizeof letters - 1);
    // LIKE needs to see these two escapes.
    if (letter == '%' || letter == '_')
        buffer_append_byte(out, '\\');
    buffer_append_byte(out, (char)(known ? meanings[known - letters] : letter));
    return 2;
}

static Bytes unquote(Arena *arena, Bytes source) {
    Bytes rest = {source.data + 1, source.length - 2};
    bool is_name = source.data[0] == '`';
    Buffer text = {0};
    while (rest.length) {
        size_t used = is_name && rest.data[0] == '`' ? 2 : 1;
        if (!is_name && rest.data[0] == '\\')
            used = unescape(rest, &text);
        else
            buffer_append_byte(&text, (char)(is_name ? ascii_lower(rest.data[0]) : rest.data[0]));
        rest = bytes_after(rest, used);
    }
    Bytes copy = arena_copy_bytes(arena, buffer_bytes(&text));
    buffer_free(&text);
    return copy;
}

// The length of the number that the text starts with, or 0: a name may start with digits too.
static size_t number_length(Bytes text) {
    size_t whole = skip_while(text, 0, ascii_is_digit);
    size_t end = at(text, whole) == '.' ? skip_while(text, whole + 1, ascii_is_digit) : whole;
    if (!whole && end < 2)
        return 0;
    size_t exponent = end + 1 + (at(text, end + 1) == '+' || at(text, end + 1) == '-');
    if (ascii_lower(at(text, end)) == 'e' && ascii_is_digit(at(text, exponent)))
        end = skip_while(text, exponent, ascii_is_digit);
    Bytes suffix =
        bytes_between(text.data + end, text.data + skip_while(text, end, is_word_letter));
    static const char *const suffixes[] = {"", "bd", "d", "l", "s", "y"};
    size_t allowed = end == whole ? COUNT_OF(suffixes) : 3;
    for (size_t i = 0; i < allowed; i++) {
        if (bytes_equal_ignoring_case(suffix, suffixes[i]))
            return end + suffix.length;
    }
    return memchr(text.data, '.', end) && ascii_is_digit(text.data[end - 1]) ? end : 0;
}

static size_t symbol_length(Bytes text) {
    static const char *const long_symbols[] = {"<=>", "<=", ">=", "<>", "!=", "==", "||"};
    for (size_t i = 0; i < COUNT_OF(long_symbols); i++) {
        if (bytes_start_with(text, bytes_of(long_symbols[i])))
            return strlen(long_symbols[i]);
    }
    return text.data[0] && strchr("()[]{},.:;=<>+-*/%&|^~!?$", text.data[0]) ? 1 : 0;
}

// In `t.1st` the dot is not a decimal point.
static bool follows_operand(const TokenList *tokens, const char *start) {
    if (!tokens->count)
        return false;
    const Token *last = &LIST_LAST(*tokens);
    bool is_operand = last->kind == TOKEN_WORD || last->kind == TOKEN_QUOTED_NAME ||
                      strchr(")]", last->source.data[0]);
    return is_operand && last->source.data + last->source.length == start;
}

static bool read_plain_token(Arena *arena, Bytes rest, const TokenList *tokens, Token *token,
                             Error *error) {
    size_t length =
        rest.data[0] == '.' && follows_operand(tokens, rest.data) ? 0 : number_length(rest);
    token->kind = TOKEN_NUMBER;
    if (!length) {
        length = skip_while(rest, 0, is_word_letter);
        token->kind = TOKEN_WORD;
    }
    if (!length) {
        length = symbol_length(rest);
        token->kind = TOKEN_SYMBOL;
    }
    if (!length) {
        int32_t code;
        bool is_text =
            utf8proc_iterate((const uint8_t *)rest.data, (utf8proc_ssize_t)rest.length, &code) > 0;
        if (is_text && code > ' ' && code < 0x7F)
            return error_set(error, "unexpected character %c", code);
        error_set(error, is_text ? "unexpected character U+%04X" : "unexpected byte 0x%02X",
                  is_text ? code : (uint8_t)rest.data[0]);
        return error_hint(error, "outside strings HiveQL is plain ASCII. Use straight quotes and "
                                 "ordinary spaces, and put other names in back quotes.");
    }
    token->source = (Bytes){rest.data, length};
    token->text = (Bytes){arena_copy_lower(arena, token->source), length};
    return true;
}

bool lex(Arena *arena, Bytes statement, TokenList *tokens, Error *error) {
    *tokens = (TokenList){0};
    size_t position = 0;
    while (position < statement.length) {
        Bytes rest = bytes_after(statement, position);
        char first = rest.data[0];
        bool is_closed;
        size_t length = lex_quoted_or_comment(rest, &is_closed);
        Token token = {.position = position, .source = {rest.data, length}};
        if (!is_closed) {
            error_set(error, "this %s is never closed",
                      first == '/'   ? "comment"
                      : first == '`' ? "name"
                                     : "string");
            return error_at(error, position);
        }
        if (first == ' ' || (first >= '\t' && first <= '\r') ||
            (length && (first == '-' || first == '/'))) {
            position += max_size(length, 1);
            continue;
        }
        if (length) {
            token.kind = first == '`' ? TOKEN_QUOTED_NAME : TOKEN_STRING;
            token.text = unquote(arena, token.source);
        } else if (!read_plain_token(arena, rest, tokens, &token, error)) {
            return error_at(error, position);
        }
        LIST_PUSH(arena, *tokens, token);
        position += token.source.length;
    }
    size_t end = tokens->count ? LIST_LAST(*tokens).position + LIST_LAST(*tokens).source.length : 0;
    LIST_PUSH(arena, *tokens,
              {.kind = TOKEN_END, .position = end, .source = {"", 0}, .text = {"", 0}});
    return true;
}
