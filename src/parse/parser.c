#include "parse/parser.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

Parser parser_start(Arena *arena, Bytes statement, Error *error) {
    static const Token end = {.kind = TOKEN_END, .source = {"", 0}, .text = {"", 0}};
    Parser parser = {
        .arena = arena, .statement = statement, .token = &end, .end = &end, .error = error};
    TokenList tokens;
    parser.failed = !lex(arena, statement, &tokens, error);
    if (!parser.failed) {
        parser.first = tokens.items;
        parser.token = tokens.items;
        parser.end = &LIST_LAST(tokens);
    }
    return parser;
}

bool parser_finish(Parser *parser) {
    if (parser->token != parser->end)
        parser_expected(parser, "the end of the statement");
    return !parser->failed;
}

void parser_fail(Parser *parser, size_t position, const char *format, ...) {
    if (parser->failed)
        return;
    char message[sizeof parser->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(parser->error, "%s", message);
    error_at(parser->error, position);
    parser->failed = true;
    parser->token = parser->end;
}

void parser_expected(Parser *parser, const char *what) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_END)
        parser_fail(parser, token->position, "expected %s, but the statement ended", what);
    else if (token->kind == TOKEN_STRING) // It may be a password.
        parser_fail(parser, token->position, "expected %s, but found a string", what);
    else
        parser_fail(parser, token->position, "expected %s, but found \"%.*s\"", what,
                    BYTES_FORMAT(token->source));
}

const Token *parser_peek(const Parser *parser, size_t ahead) {
    return parser->token + min_size(ahead, (size_t)(parser->end - parser->token));
}

const Token *parser_take(Parser *parser) {
    const Token *token = parser->token;
    parser->token = parser_peek(parser, 1);
    return token;
}

// The token after the phrase, or NULL if the phrase is not next.
static const Token *match(const Parser *parser, const char *phrase) {
    const Token *token = parser->token;
    for (;; token++) {
        if (token->kind != TOKEN_WORD && token->kind != TOKEN_SYMBOL)
            return NULL;
        if (phrase[0] != token->text.data[0] ||
            strncmp(phrase, token->text.data, token->text.length) != 0)
            return NULL;
        phrase += token->text.length;
        if (*phrase != ' ')
            return *phrase ? NULL : token + 1;
        phrase++;
    }
}

bool parser_at(const Parser *parser, const char *phrase) {
    return match(parser, phrase) != NULL;
}

bool parser_accept(Parser *parser, const char *phrase) {
    const Token *after = match(parser, phrase);
    if (after)
        parser->token = after;
    return after != NULL;
}

void parser_expect(Parser *parser, const char *phrase) {
    if (parser_accept(parser, phrase))
        return;
    bool is_word = phrase[0] >= 'a' && phrase[0] <= 'z';
    char *shown = arena_format(parser->arena, is_word ? "%s" : "\"%s\"", phrase);
    for (char *letter = shown; *letter; letter++) {
        if (*letter >= 'a' && *letter <= 'z')
            *letter -= 'a' - 'A';
    }
    parser_expected(parser, shown);
}

Bytes parser_text_since(const Parser *parser, const Token *first) {
    if (parser->failed || parser->token == first)
        return bytes_of("");
    const Token *last = parser->token - 1;
    return bytes_between(first->source.data, last->source.data + last->source.length);
}

bool parser_enter(Parser *parser) {
    if (parser->depth == MAX_NESTING) {
        parser_fail(parser, parser->token->position, "the statement nests more than %d levels deep",
                    MAX_NESTING);
        return false;
    }
    parser->depth++;
    return true;
}

void parser_leave(Parser *parser) {
    parser->depth--;
}

static int compare_words(const void *word, const void *entry) {
    return strcmp(word, *(const char *const *)entry);
}

bool parser_at_name(const Parser *parser) {
    static const char *const reserved[] = {
        "all",  "and",  "as",      "between", "case",  "cast",   "cross", "distinct",
        "else", "end",  "exists",  "false",   "from",  "having", "in",    "insert",
        "is",   "join", "lateral", "not",     "null",  "on",     "or",    "select",
        "then", "true", "union",   "when",    "where", "with",
    };
    const Token *token = parser->token;
    if (token->kind != TOKEN_WORD)
        return token->kind == TOKEN_QUOTED_NAME;
    return !bsearch(token->text.data, reserved, COUNT_OF(reserved), sizeof *reserved,
                    compare_words);
}

const char *parse_any_name(Parser *parser) {
    const Token *token = parser->token;
    if (token->kind != TOKEN_WORD && token->kind != TOKEN_QUOTED_NAME)
        parser_expected(parser, "a name");
    else if (!token->text.length || strlen(token->text.data) != token->text.length)
        parser_fail(parser, token->position, "a name cannot be empty or hold a NUL byte");
    return parser_take(parser)->text.data;
}

const char *parse_name(Parser *parser) {
    if (parser->token->kind == TOKEN_WORD && !parser_at_name(parser)) {
        const char *word = parser->token->text.data;
        parser_expected(parser, "a name");
        error_hint(parser->error, "to use this reserved word as a name, write `%s`.", word);
    }
    return parse_any_name(parser);
}

TextList parse_name_list(Parser *parser) {
    TextList names = {0};
    parser_expect(parser, "(");
    do
        LIST_PUSH(parser->arena, names, parse_name(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return names;
}

// table_name: [ name "." ] name. Tools also write the whole of it in one pair of back quotes.
TableName parse_table_name(Parser *parser) {
    TableName table = {.position = parser->token->position};
    table.name = parse_name(parser);
    const char *dot = strchr(table.name, '.');
    if (dot) {
        table.database = arena_copy_text(parser->arena, bytes_between(table.name, dot));
        table.name = dot + 1;
    } else if (parser_accept(parser, ".")) {
        table.database = table.name;
        table.name = parse_any_name(parser);
    }
    return table;
}

Bytes parse_string(Parser *parser) {
    if (parser->token->kind != TOKEN_STRING)
        parser_expected(parser, "a string");
    if (parser_peek(parser, 1)->kind != TOKEN_STRING)
        return parser_take(parser)->text;
    Buffer *joined = buffer_create(parser->arena);
    while (parser->token->kind == TOKEN_STRING)
        buffer_append(joined, parser_take(parser)->text);
    return (Bytes){buffer_text(joined), joined->length};
}

uint64_t parse_count(Parser *parser) {
    char *end;
    errno = 0;
    long long count = strtoll(parser->token->text.data, &end, 10);
    if (parser->token->kind != TOKEN_NUMBER || *end || errno)
        parser_expected(parser, "a whole number");
    parser_take(parser);
    return parser->failed ? 0 : (uint64_t)count;
}
