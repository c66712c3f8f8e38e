// What the grammar's rules share. After the first error the parser sees only the end of the
// statement, so rules need no checks: every loop stops, and each rule returns a harmless node.
#pragma once

#include "parse/lexer.h"
#include "parse/syntax.h"

// The deepest that expressions, queries, joins and types may nest.
enum {
    MAX_NESTING = 1000
};

typedef struct Parser {
    Arena *arena;
    Bytes statement;
    const Token *first;
    const Token *token; // the next one
    const Token *end;
    size_t depth;
    bool failed;
    Error *error;
} Parser;

// A failure of the lexer is the parser's first error.
Parser parser_start(Arena *arena, Bytes statement, Error *error);
// Fails unless the whole statement was read without error.
MUST_CHECK bool parser_finish(Parser *parser);

PRINTF_LIKE(3, 4) void parser_fail(Parser *parser, size_t position, const char *format, ...);
// "expected <what>, but found <the next token>"
void parser_expected(Parser *parser, const char *what);

const Token *parser_peek(const Parser *parser, size_t ahead);
const Token *parser_take(Parser *parser);
// A phrase is keywords in lower case and symbols, with a space between them: "if not exists".
bool parser_at(const Parser *parser, const char *phrase);
bool parser_accept(Parser *parser, const char *phrase);
void parser_expect(Parser *parser, const char *phrase);
// The statement's text from `first` to the last token taken.
Bytes parser_text_since(const Parser *parser, const Token *first);

// A rule that can contain itself calls these. The first is false, and has failed, when too deep.
bool parser_enter(Parser *parser);
void parser_leave(Parser *parser);

// Whether the next token can be a name. Only the words that would be ambiguous are reserved.
bool parser_at_name(const Parser *parser);
const char *parse_name(Parser *parser);
// Takes a reserved word too, for places where no keyword can stand.
const char *parse_any_name(Parser *parser);
// "(" name { "," name } ")"
TextList parse_name_list(Parser *parser);
TableName parse_table_name(Parser *parser);
const char *parse_function_name(Parser *parser);
// Neighbouring strings are joined. A NUL follows the result.
Bytes parse_string(Parser *parser);
uint64_t parse_count(Parser *parser);

// Also reads what type_name writes, given a parser of its own.
const Type *parse_type(Parser *parser);
bool parser_at_type(const Parser *parser);
// A type without parameters. NULL, with nothing taken, if none is next.
const Type *parse_plain_type(Parser *parser);

const ExpressionSyntax *parse_expression(Parser *parser);
ExpressionSyntaxList parse_expression_list(Parser *parser);
OrderSyntaxList parse_order_list(Parser *parser);
// After OVER or AS.
WindowSyntax *parse_window(Parser *parser);

// Whether a query starts here: WITH, SELECT, FROM or VALUES, perhaps after parentheses.
bool parser_at_query(const Parser *parser);
const QuerySyntax *parse_query(Parser *parser);
// The pieces that INSERT needs, since its target stands in the middle of its query.
// The WITH clause, if one is next.
CommonTableList parse_with(Parser *parser);
// After FROM.
const SourceSyntax *parse_sources(Parser *parser);
// The rest of a query whose WITH clause, and FROM clause if that came first, were already read.
const QuerySyntax *parse_query_after(Parser *parser, CommonTableList with,
                                     const SourceSyntax *from);
