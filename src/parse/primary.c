// The grammar of literals, names, CASE, CAST and parentheses.
#include "parse/expression.h"

#include <stdlib.h>

static ExpressionSyntax *literal(Parser *parser, ExpressionSyntaxKind kind, size_t position,
                                 Bytes text) {
    ExpressionSyntax *node = syntax_node(parser, kind, position);
    node->text = text;
    return node;
}

static const ExpressionSyntax *parse_typed_literal(Parser *parser, size_t position, TypeKind kind) {
    ExpressionSyntax *node = literal(parser, SYNTAX_TYPED_LITERAL, position, parse_string(parser));
    node->type = type_of(kind);
    return node;
}

static const ExpressionSyntax *cast(Parser *parser, size_t position, const ExpressionSyntax *value,
                                    const Type *type) {
    ExpressionSyntax *node = syntax_node(parser, SYNTAX_CAST, position);
    syntax_add_operand(parser, node, value);
    node->type = type;
    return node;
}

const char *parse_time_unit(Parser *parser) {
    static const char *const units[][2] = {
        {"year", "years"}, {"month", "months"},   {"week", "weeks"},     {"day", "days"},
        {"hour", "hours"}, {"minute", "minutes"}, {"second", "seconds"},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (parser_accept(parser, units[i][0]) || parser_accept(parser, units[i][1]))
            return units[i][0];
    }
    return NULL;
}

// After an amount: YEAR TO MONTH | DAY TO SECOND | unit. NULL if none is next.
static const ExpressionSyntax *parse_interval_unit(Parser *parser, const ExpressionSyntax *amount) {
    if (parser_accept(parser, "year to month"))
        return cast(parser, amount->position, amount, type_of(TYPE_INTERVAL_YEAR_MONTH));
    if (parser_accept(parser, "day to second"))
        return cast(parser, amount->position, amount, type_of(TYPE_INTERVAL_DAY_TIME));
    const char *unit = parse_time_unit(parser);
    if (!unit)
        return NULL;
    return syntax_call(parser, amount->position, "$interval", amount,
                       literal(parser, SYNTAX_STRING, amount->position, bytes_of(unit)));
}

// After INTERVAL: [ "-" ] ( string | number | "(" expression ")" ) interval_unit
static const ExpressionSyntax *parse_interval(Parser *parser) {
    bool is_negative = parser_accept(parser, "-");
    const ExpressionSyntax *amount;
    if (parser->token->kind == TOKEN_STRING || parser->token->kind == TOKEN_NUMBER) {
        const Token *token = parser_take(parser);
        amount = literal(parser, token->kind == TOKEN_STRING ? SYNTAX_STRING : SYNTAX_NUMBER,
                         token->position, token->text);
    } else {
        parser_expect(parser, "(");
        amount = parse_expression(parser);
        parser_expect(parser, ")");
    }
    const ExpressionSyntax *interval = parse_interval_unit(parser, amount);
    if (interval)
        return is_negative ? syntax_call(parser, amount->position, "negative", interval, NULL)
                           : interval;
    parser_expected(parser, "a unit such as DAY");
    return amount;
}

// `day + 3 DAYS` needs no INTERVAL. It does need the operator: in `SELECT 1 day` the word is an
// alias.
static const ExpressionSyntax *parse_amount(Parser *parser) {
    const Token *token = parser->token;
    bool follows_sign = token != parser->first && token[-1].kind == TOKEN_SYMBOL &&
                        strchr("+-", token[-1].text.data[0]);
    bool is_string = token->kind == TOKEN_STRING;
    Bytes text = is_string ? parse_string(parser) : parser_take(parser)->text;
    const ExpressionSyntax *amount =
        literal(parser, is_string ? SYNTAX_STRING : SYNTAX_NUMBER, token->position, text);
    const ExpressionSyntax *interval = follows_sign ? parse_interval_unit(parser, amount) : NULL;
    return interval ? interval : amount;
}

// After CASE: [ expression ] WHEN expression THEN expression { ... } [ ELSE expression ] END
static const ExpressionSyntax *parse_case(Parser *parser, size_t position) {
    ExpressionSyntax *node = syntax_node(parser, SYNTAX_CASE, position);
    if (!parser_at(parser, "when"))
        syntax_add_operand(parser, node, parse_expression(parser));
    parser_expect(parser, "when");
    do {
        syntax_add_operand(parser, node, parse_expression(parser));
        parser_expect(parser, "then");
        syntax_add_operand(parser, node, parse_expression(parser));
    } while (parser_accept(parser, "when"));
    syntax_add_operand(parser, node,
                       parser_accept(parser, "else") ? parse_expression(parser)
                                                     : syntax_node(parser, SYNTAX_NULL, position));
    parser_expect(parser, "end");
    return node;
}

// After CAST "(": expression AS type ")"
static const ExpressionSyntax *parse_cast(Parser *parser, size_t position) {
    const ExpressionSyntax *value = parse_expression(parser);
    parser_expect(parser, "as");
    const Type *type = parse_type(parser);
    if (!parser_accept(parser, "format")) {
        parser_expect(parser, ")");
        return cast(parser, position, value, type);
    }
    size_t place = parser->token->position;
    ExpressionSyntax *call =
        syntax_call(parser, position, "$cast_format", value,
                    literal(parser, SYNTAX_STRING, place, parse_string(parser)));
    syntax_add_operand(parser, call,
                       cast(parser, position, syntax_node(parser, SYNTAX_NULL, position), type));
    parser_expect(parser, ")");
    return call;
}

// type "(" expression ")", as in `int(x)`. NULL if that is not next.
static const ExpressionSyntax *parse_conversion(Parser *parser, size_t position) {
    const Type *type = parse_plain_type(parser);
    if (!type)
        return NULL;
    parser_expect(parser, "(");
    const ExpressionSyntax *value = parse_expression(parser);
    parser_expect(parser, ")");
    return cast(parser, position, value, type);
}

// After "(": expression { "," expression } ")". Several make a struct.
static const ExpressionSyntax *parse_parenthesised(Parser *parser, size_t position) {
    const ExpressionSyntax *first = parse_expression(parser);
    if (parser_accept(parser, ")"))
        return first;
    ExpressionSyntax *row = syntax_call(parser, position, "struct", first, NULL);
    while (parser_accept(parser, ","))
        syntax_add_operand(parser, row, parse_expression(parser));
    parser_expect(parser, ")");
    return row;
}

static const ExpressionSyntax *subquery(Parser *parser, ExpressionSyntaxKind kind,
                                        size_t position) {
    ExpressionSyntax *node = syntax_node(parser, kind, position);
    node->query = parse_subquery(parser);
    return node;
}

// After _UTF-8: string | 0x and the bytes in hexadecimal
static const ExpressionSyntax *parse_encoded_string(Parser *parser, size_t position) {
    if (parser->token->kind == TOKEN_STRING)
        return literal(parser, SYNTAX_STRING, position, parse_string(parser));
    Bytes digits = parser->token->text;
    if (!bytes_start_with(digits, bytes_of("0x")) || digits.length % 2 ||
        strspn(digits.data + 2, "0123456789abcdef") != digits.length - 2)
        parser_expected(parser, "a string, or 0x and pairs of hexadecimal digits");
    parser_take(parser);
    Buffer *text = buffer_create(parser->arena);
    for (size_t i = 2; i + 1 < digits.length; i += 2)
        buffer_append_byte(text,
                           (char)strtol((char[]){digits.data[i], digits.data[i + 1], 0}, NULL, 16));
    return literal(parser, SYNTAX_STRING, position, (Bytes){buffer_text(text), text->length});
}

// The forms that start with a word which is a name anywhere else. NULL if none is next.
static const ExpressionSyntax *parse_unreserved_form(Parser *parser, size_t position) {
    const Token *next = parser_peek(parser, 1);
    if (parser_at(parser, "_utf -") && text_equal(parser_peek(parser, 2)->text.data, "8")) {
        parser->token = parser_peek(parser, 3);
        return parse_encoded_string(parser, position);
    }
    if (next->kind == TOKEN_STRING) {
        if (parser_accept(parser, "date"))
            return parse_typed_literal(parser, position, TYPE_DATE);
        if (parser_accept(parser, "timestamp"))
            return parse_typed_literal(parser, position, TYPE_TIMESTAMP);
        if (parser_accept(parser, "timestamplocaltz"))
            return parse_typed_literal(parser, position, TYPE_TIMESTAMP_LOCAL);
    }
    bool has_amount =
        next->kind == TOKEN_STRING || next->kind == TOKEN_NUMBER ||
        parser_at(parser, "interval (") ||
        (parser_at(parser, "interval -") && parser_peek(parser, 3)->kind == TOKEN_WORD &&
         parser_peek(parser, 2)->kind != TOKEN_WORD);
    if (has_amount && parser_accept(parser, "interval"))
        return parse_interval(parser);
    if (next->source.data[0] == '(') {
        const ExpressionSyntax *conversion = parse_conversion(parser, position);
        return conversion ? conversion : parse_call(parser);
    }
    if (next->source.data[0] == '.' && next->kind != TOKEN_NUMBER &&
        parser_peek(parser, 3)->source.data[0] == '(' &&
        parser_peek(parser, 2)->source.data[0] != '*')
        return parse_call(parser);
    if (parser_at(parser, "current_date") || parser_at(parser, "current_timestamp"))
        return syntax_call(parser, position, parser_take(parser)->text.data, NULL, NULL);
    return NULL;
}

const ExpressionSyntax *parse_primary(Parser *parser) {
    const Token *token = parser->token;
    size_t position = token->position;
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_STRING)
        return parse_amount(parser);
    if (parser_at_name(parser)) {
        const ExpressionSyntax *form = parse_unreserved_form(parser, position);
        return form ? form : literal(parser, SYNTAX_NAME, position, bytes_of(parse_name(parser)));
    }
    if (parser_at_subquery(parser))
        return subquery(parser, SYNTAX_SUBQUERY, position);
    if (parser_accept(parser, "("))
        return parse_parenthesised(parser, position);
    if (parser_accept(parser, "exists"))
        return subquery(parser, SYNTAX_EXISTS, position);
    if (parser_accept(parser, "case"))
        return parse_case(parser, position);
    if (parser_accept(parser, "cast ("))
        return parse_cast(parser, position);
    if (parser_accept(parser, "true") || parser_accept(parser, "false"))
        return literal(parser, SYNTAX_BOOLEAN, position, token->text);
    if (parser_accept(parser, "*"))
        return syntax_node(parser, SYNTAX_STAR, position);
    if (!parser_accept(parser, "null"))
        parser_expected(parser, "an expression");
    return syntax_node(parser, SYNTAX_NULL, position);
}
