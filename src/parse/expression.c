// The grammar of operators, from the loosest to the tightest.
#include "parse/expression.h"

ExpressionSyntax *syntax_node(Parser *parser, ExpressionSyntaxKind kind, size_t position) {
    return ARENA_MAKE(parser->arena, ExpressionSyntax, .kind = kind, .position = position,
                      .text = {"", 0});
}

void syntax_add_operand(Parser *parser, ExpressionSyntax *node, const ExpressionSyntax *operand) {
    LIST_PUSH(parser->arena, node->operands, operand);
    node->height = max_size(node->height, operand->height + 1);
    if (node->height > MAX_NESTING)
        parser_fail(parser, node->position, "the expression nests more than %d levels deep",
                    MAX_NESTING);
}

ExpressionSyntax *syntax_call(Parser *parser, size_t position, const char *name,
                              const ExpressionSyntax *first, const ExpressionSyntax *second) {
    ExpressionSyntax *call = syntax_node(parser, SYNTAX_CALL, position);
    call->text = bytes_of(name);
    if (first)
        syntax_add_operand(parser, call, first);
    if (second)
        syntax_add_operand(parser, call, second);
    return call;
}

typedef struct Operator {
    const char *phrase;
    const char *function;
    int binding; // higher is tighter
} Operator;

static const Operator arithmetic[] = {
    {"|", "|", 1}, {"&", "&", 2}, {"||", "concat", 3}, {"+", "+", 4}, {"-", "-", 4}, {"*", "*", 5},
    {"/", "/", 5}, {"%", "%", 5}, {"div", "div", 5},   {"^", "^", 6}, {0},
};

static const Operator comparisons[] = {
    {"=", "=", 0},
    {"==", "=", 0},
    {"<>", "<>", 0},
    {"!=", "<>", 0},
    {"<", "<", 0},
    {"<=", "<=", 0},
    {">", ">", 0},
    {">=", ">=", 0},
    {"<=>", "<=>", 0},
    {"is not distinct from", "<=>", 0},
    {0},
};

static const Operator matches[] = {
    {"like", "like", 0}, {"rlike", "rlike", 0}, {"regexp", "rlike", 0}, {0}};

static const Operator tests[] = {
    {"is null", "isnull", 0},
    {"is not null", "isnotnull", 0},
    {"is unknown", "isnull", 0},
    {"is not unknown", "isnotnull", 0},
    {"is true", "istrue", 0},
    {"is not true", "isnottrue", 0},
    {"is false", "isfalse", 0},
    {"is not false", "isnotfalse", 0},
    {0},
};

static const Operator signs[] = {{"-", "negative", 0}, {"+", "positive", 0}, {"~", "~", 0}, {0}};

static const Operator *accept_operator(Parser *parser, const Operator *operators,
                                       int least_binding) {
    for (const Operator *candidate = operators; candidate->phrase; candidate++) {
        if (candidate->binding >= least_binding && parser_accept(parser, candidate->phrase))
            return candidate;
    }
    return NULL;
}

// postfix: primary { "[" expression "]" | "." name | "." "*" }
static const ExpressionSyntax *parse_postfix(Parser *parser) {
    const ExpressionSyntax *value = parse_primary(parser);
    for (;;) {
        size_t position = parser->token->position;
        if (parser_accept(parser, "[")) {
            value = syntax_call(parser, position, "index", value, parse_expression(parser));
            parser_expect(parser, "]");
        } else if (parser_accept(parser, ".")) {
            ExpressionSyntax *field = syntax_node(parser, SYNTAX_FIELD, parser->token->position);
            if (parser_accept(parser, "*"))
                field->kind = SYNTAX_STAR;
            else
                field->text = bytes_of(parse_any_name(parser));
            syntax_add_operand(parser, field, value);
            value = field;
        } else {
            return value;
        }
    }
}

// signed: ( "-" | "+" | "~" ) signed | postfix
static const ExpressionSyntax *parse_signed(Parser *parser) {
    size_t position = parser->token->position;
    const Operator *sign = accept_operator(parser, signs, 0);
    if (!sign)
        return parse_postfix(parser);
    if (!parser_enter(parser))
        return syntax_node(parser, SYNTAX_NULL, position);
    const ExpressionSyntax *operand = parse_signed(parser);
    parser_leave(parser);
    return syntax_call(parser, position, sign->function, operand, NULL);
}

static const ExpressionSyntax *parse_binary(Parser *parser, int least_binding) {
    const ExpressionSyntax *left = parse_signed(parser);
    ExpressionSyntax *concatenation = NULL;
    for (;;) {
        size_t position = parser->token->position;
        const Operator *found = accept_operator(parser, arithmetic, least_binding);
        if (!found)
            return left;
        const ExpressionSyntax *right = parse_binary(parser, found->binding + 1);
        // A chain of || is one call, so that no part is copied twice.
        bool concatenates = text_equal(found->phrase, "||");
        if (concatenates && concatenation) {
            syntax_add_operand(parser, concatenation, right);
            continue;
        }
        ExpressionSyntax *call = syntax_call(parser, position, found->function, left, right);
        concatenation = concatenates ? call : NULL;
        left = call;
    }
}

const ExpressionSyntax *parse_arithmetic(Parser *parser) {
    return parse_binary(parser, 0);
}

static const ExpressionSyntax *negate(Parser *parser, const ExpressionSyntax *condition) {
    return syntax_call(parser, condition->position, "not", condition, NULL);
}

static const ExpressionSyntax *parse_quantified(Parser *parser, size_t position,
                                                const ExpressionSyntax *left,
                                                const char *comparison) {
    ExpressionSyntax *node = syntax_call(parser, position, comparison, left, NULL);
    node->kind = SYNTAX_QUANTIFIED;
    node->query = parse_subquery(parser);
    return node;
}

// `x < ALL (q)` is `NOT (x >= ANY (q))`.
static const char *opposite_comparison(const char *comparison) {
    static const char *const pairs[] = {"=", "<>", "<", ">=", ">", "<="};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (text_equal(pairs[i], comparison))
            return pairs[i ^ 1];
    }
    return NULL;
}

// After a comparison operator: ( ANY | SOME | ALL ) subquery | arithmetic
static const ExpressionSyntax *parse_compared(Parser *parser, size_t position,
                                              const ExpressionSyntax *left,
                                              const char *comparison) {
    const char *opposite = opposite_comparison(comparison);
    if (opposite && (parser_at(parser, "any (") || parser_at(parser, "some ("))) {
        parser_take(parser);
        return parse_quantified(parser, position, left, comparison);
    }
    if (opposite && parser_accept(parser, "all"))
        return negate(parser, parse_quantified(parser, position, left, opposite));
    return syntax_call(parser, position, comparison, left, parse_arithmetic(parser));
}

// After IN: subquery | "(" expression { "," expression } ")"
static const ExpressionSyntax *parse_in(Parser *parser, size_t position,
                                        const ExpressionSyntax *left) {
    if (parser_at_subquery(parser))
        return parse_quantified(parser, position, left, "=");
    ExpressionSyntax *call = syntax_call(parser, position, "in", left, NULL);
    parser_expect(parser, "(");
    do
        syntax_add_operand(parser, call, parse_expression(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return call;
}

// After LIKE: ( ANY | ALL ) "(" expression { "," expression } ")"
static const ExpressionSyntax *parse_like_list(Parser *parser, size_t position,
                                               const ExpressionSyntax *left) {
    ExpressionSyntax *call =
        syntax_call(parser, position, parser_at(parser, "any") ? "likeany" : "likeall", left, NULL);
    parser_take(parser);
    parser_expect(parser, "(");
    do
        syntax_add_operand(parser, call, parse_expression(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return call;
}

// The predicates that NOT may come before. NULL if none is next.
static const ExpressionSyntax *parse_negatable(Parser *parser, const ExpressionSyntax *left) {
    size_t position = parser->token->position;
    if (parser_accept(parser, "in"))
        return parse_in(parser, position, left);
    if (parser_accept(parser, "between")) {
        ExpressionSyntax *call =
            syntax_call(parser, position, "between", left, parse_arithmetic(parser));
        parser_expect(parser, "and");
        syntax_add_operand(parser, call, parse_arithmetic(parser));
        return call;
    }
    const Operator *match = accept_operator(parser, matches, 0);
    if (!match)
        return NULL;
    if (text_equal(match->function, "like") &&
        (parser_at(parser, "any (") || parser_at(parser, "all (")))
        return parse_like_list(parser, position, left);
    return syntax_call(parser, position, match->function, left, parse_arithmetic(parser));
}

// What follows `left` in a predicate. NULL if nothing does.
static const ExpressionSyntax *parse_predicate_rest(Parser *parser, const ExpressionSyntax *left) {
    size_t position = parser->token->position;
    const Operator *found = accept_operator(parser, comparisons, 0);
    if (found)
        return parse_compared(parser, position, left, found->function);
    found = accept_operator(parser, tests, 0);
    if (found)
        return syntax_call(parser, position, found->function, left, NULL);
    if (parser_accept(parser, "is distinct from"))
        return negate(parser, parse_compared(parser, position, left, "<=>"));
    if (!parser_accept(parser, "not") && !parser_accept(parser, "!"))
        return parse_negatable(parser, left);
    const ExpressionSyntax *predicate = parse_negatable(parser, left);
    if (predicate)
        return negate(parser, predicate);
    parser_expected(parser, "IN, BETWEEN, LIKE or RLIKE");
    return NULL;
}

// negation: ( NOT | "!" ) negation | arithmetic { predicate_rest }
static const ExpressionSyntax *parse_negation(Parser *parser) {
    size_t position = parser->token->position;
    if (!parser_enter(parser))
        return syntax_node(parser, SYNTAX_NULL, position);
    const ExpressionSyntax *value;
    if (parser_accept(parser, "not") || parser_accept(parser, "!")) {
        value = syntax_call(parser, position, "not", parse_negation(parser), NULL);
    } else {
        value = parse_arithmetic(parser);
        for (const ExpressionSyntax *longer; (longer = parse_predicate_rest(parser, value));)
            value = longer;
    }
    parser_leave(parser);
    return value;
}

// A chain is one node however long it is, since tools generate thousands of terms.
static const ExpressionSyntax *parse_chain(Parser *parser, const char *word,
                                           ExpressionSyntaxKind kind,
                                           const ExpressionSyntax *(*parse_term)(Parser *)) {
    const ExpressionSyntax *first = parse_term(parser);
    if (!parser_at(parser, word))
        return first;
    ExpressionSyntax *chain = syntax_node(parser, kind, parser->token->position);
    syntax_add_operand(parser, chain, first);
    while (parser_accept(parser, word))
        syntax_add_operand(parser, chain, parse_term(parser));
    return chain;
}

// conjunction: negation { AND negation }
static const ExpressionSyntax *parse_conjunction(Parser *parser) {
    return parse_chain(parser, "and", SYNTAX_AND, parse_negation);
}

// expression: conjunction { OR conjunction }
const ExpressionSyntax *parse_expression(Parser *parser) {
    return parse_chain(parser, "or", SYNTAX_OR, parse_conjunction);
}

ExpressionSyntaxList parse_expression_list(Parser *parser) {
    ExpressionSyntaxList list = {0};
    do
        LIST_PUSH(parser->arena, list, parse_expression(parser));
    while (parser_accept(parser, ","));
    return list;
}
