// Makes syntax that nobody wrote, for statements that are defined in terms of queries. Errors in it
// point at one place in the statement.
#pragma once

#include "parse/syntax.h"

typedef struct Synthesis {
    Arena *arena;
    size_t position;
} Synthesis;

// A node with its text, which may be NULL, and operands, of which any that are NULL are left out.
#define SYNTAX(synthesis, kind, text, ...)                                             \
    synthesize(synthesis, kind, text, (const ExpressionSyntax *[]){NULL, __VA_ARGS__}, \
               COUNT_OF(((const ExpressionSyntax *[]){NULL, __VA_ARGS__})))

ExpressionSyntax *synthesize(Synthesis synthesis, ExpressionSyntaxKind kind, const char *text,
                             const ExpressionSyntax *const *operands, size_t count);
// `table` may be NULL.
const ExpressionSyntax *synthesize_column(Synthesis synthesis, const char *table, const char *name);
// `where` may be NULL. The select list starts empty.
QuerySyntax *synthesize_select(Synthesis synthesis, const SourceSyntax *from,
                               const ExpressionSyntax *where);
// `alias` may be NULL.
void synthesize_item(Synthesis synthesis, QuerySyntax *query, const ExpressionSyntax *value,
                     const char *alias);
const SourceSyntax *synthesize_subquery(Synthesis synthesis, const QuerySyntax *query,
                                        const char *alias);
const SourceSyntax *synthesize_join(Synthesis synthesis, JoinKind kind, const SourceSyntax *left,
                                    const SourceSyntax *right, const ExpressionSyntax *on);
// Reads one of our own expressions, and puts the arguments in place of the names a, b and so on.
// Its aggregates get the FILTER and the window of `call`.
const ExpressionSyntax *synthesize_formula(Arena *arena, const char *formula,
                                           const ExpressionSyntax *call);
