// What the files of the expression grammar share.
#pragma once

#include "parse/parser.h"

ExpressionSyntax *syntax_node(Parser *parser, ExpressionSyntaxKind kind, size_t position);
// Fails when the tree grows too tall, as a long chain of operators makes it without any recursion.
void syntax_add_operand(Parser *parser, ExpressionSyntax *node, const ExpressionSyntax *operand);
// A call with up to two operands; the others are NULL.
ExpressionSyntax *syntax_call(Parser *parser, size_t position, const char *name,
                              const ExpressionSyntax *first, const ExpressionSyntax *second);

// Everything that binds tighter than any operator.
const ExpressionSyntax *parse_primary(Parser *parser);
// An expression without comparisons or logic outside parentheses.
const ExpressionSyntax *parse_arithmetic(Parser *parser);
// name "(" ... ")" with all that may follow it.
const ExpressionSyntax *parse_call(Parser *parser);
// Whether the next parentheses hold a query and nothing else, unlike those of `((SELECT 1) + 2)`.
bool parser_at_subquery(const Parser *parser);
// The token after the parentheses that open at the next one.
const Token *parser_after_parentheses(const Parser *parser);
// `[ AS ] name`, or NULL. Without AS, a word that can start the next clause is not an alias.
const char *parse_alias(Parser *parser);
bool parser_at_script(const Parser *parser);
// In place of SELECT and its list.
void parse_script(Parser *parser, SelectSyntax *select);
// One table or subquery with its alias, or several in parentheses.
const SourceSyntax *parse_source(Parser *parser);
// "(" query ")"
const QuerySyntax *parse_subquery(Parser *parser);
// A unit of time, singular or plural. NULL, with nothing taken, if none is next.
const char *parse_time_unit(Parser *parser);
// The keys of a window or a partitioned table function, if any are next.
void parse_partitioning(Parser *parser, ExpressionSyntaxList *partition, OrderSyntaxList *order);
bool parser_at_partitioned_function(const Parser *parser);
// NULL after an error.
const QuerySyntax *parse_partitioned_function(Parser *parser);
// After LIMIT.
void parse_limit(Parser *parser, QuerySyntax *query);
