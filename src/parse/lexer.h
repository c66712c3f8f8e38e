// Cuts HiveQL into tokens.
#pragma once

#include "base/error.h"
#include "base/list.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,        // a keyword or a name: the parser decides
    TOKEN_QUOTED_NAME, // in back quotes
    TOKEN_STRING,
    TOKEN_NUMBER, // with its suffix
    TOKEN_SYMBOL,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    size_t position; // a byte offset into the statement
    Bytes source;    // as written
    // A name in lower case, a string without its quotes and escapes, or else as written.
    // A NUL follows it.
    Bytes text;
} Token;

typedef LIST(Token) TokenList;

// The last token is TOKEN_END. Comments and hints are dropped.
MUST_CHECK bool lex(Arena *arena, Bytes statement, TokenList *tokens, Error *error);

// The length of the string, quoted name or comment that `text` starts with, or 0 if it starts with
// none. One that does not end runs to the end of the text, and clears `is_closed`.
size_t lex_quoted_or_comment(Bytes text, bool *is_closed);
