#include "parse/constraint.h"

#include "parse/expression.h"
#include "parse/quote.h"

bool parser_at_table_constraint(const Parser *parser) {
    return parser_at(parser, "constraint") || parser_at(parser, "primary key") ||
           parser_at(parser, "foreign key") || parser_at(parser, "unique (") ||
           parser_at(parser, "check (");
}

// key: ( PRIMARY KEY | FOREIGN KEY | UNIQUE ) [ names ] [ REFERENCES table names ] | REFERENCES ...
static bool parse_key(Parser *parser, Constraint *constraint) {
    bool is_key = parser_accept(parser, "primary key") || parser_accept(parser, "foreign key") ||
                  parser_accept(parser, "unique");
    if (is_key && !constraint->column)
        constraint->key_columns = parse_name_list(parser);
    if (!parser_accept(parser, "references"))
        return is_key;
    parse_table_name(parser);
    parse_name_list(parser);
    return true;
}

// rule: NOT NULL | DEFAULT value | CHECK "(" expression ")" | key
static bool parse_rule(Parser *parser, Constraint *constraint) {
    size_t position = parser->token->position;
    if (constraint->column && parser_accept(parser, "not null")) {
        ExpressionSyntax *column = syntax_node(parser, SYNTAX_NAME, position);
        column->text = bytes_of(constraint->column);
        constraint->kind = CONSTRAINT_NOT_NULL;
        constraint->expression = syntax_call(parser, position, "isnotnull", column, NULL);
    } else if (constraint->column && parser_accept(parser, "default")) {
        constraint->kind = CONSTRAINT_DEFAULT;
        constraint->expression = parse_arithmetic(parser);
    } else if (parser_accept(parser, "check (")) {
        constraint->kind = CONSTRAINT_CHECK;
        constraint->expression = parse_expression(parser);
        parser_expect(parser, ")");
    }
    return constraint->expression || parse_key(parser, constraint);
}

// options: [ ENABLE | DISABLE | [ NOT ] ENFORCED ] [ NOVALIDATE ] [ RELY | NORELY ]
static void parse_options(Parser *parser, Constraint *constraint) {
    size_t position = parser->token->position;
    bool is_key = constraint->kind == CONSTRAINT_KEY;
    bool is_enabled = parser_accept(parser, "enable") || parser_accept(parser, "enforced");
    if (is_enabled && is_key)
        parser_fail(parser, position, "a key cannot be enforced, so it must be DISABLE");
    constraint->is_enforced = is_enabled || (!parser_accept(parser, "disable") &&
                                             !parser_accept(parser, "not enforced") && !is_key);
    if (parser_at(parser, "validate"))
        parser_fail(
            parser, parser->token->position,
            "rows that are already stored are not checked, so a constraint must be NOVALIDATE");
    parser_accept(parser, "novalidate");
    if (!parser_accept(parser, "rely"))
        parser_accept(parser, "norely");
}

// constraint: [ CONSTRAINT name ] rule options
bool parse_constraint(Parser *parser, const char *column, ConstraintList *constraints) {
    Constraint constraint = {.column = column};
    if (parser_accept(parser, "constraint"))
        constraint.name = parse_name(parser);
    const Token *first = parser->token;
    if (!parse_rule(parser, &constraint)) {
        if (constraint.name || !column)
            parser_expected(parser, "a constraint");
        return false;
    }
    parse_options(parser, &constraint);
    if (parser->failed)
        return false;
    Buffer *text = buffer_create(parser->arena);
    if (column) {
        quote_name(text, column);
        buffer_append_byte(text, ' ');
    }
    buffer_append(text, parser_text_since(parser, first));
    constraint.text = buffer_text(text);
    LIST_PUSH(parser->arena, *constraints, constraint);
    return true;
}

bool constraint_read(Arena *arena, const char *text, Constraint *constraint, Error *error) {
    Parser parser = parser_start(arena, bytes_of(text), error);
    ConstraintList constraints = {0};
    const char *column = parser.token->kind == TOKEN_QUOTED_NAME ? parse_name(&parser) : NULL;
    if (parse_constraint(&parser, column, &constraints))
        *constraint = constraints.items[0];
    else
        parser_expected(&parser, "a constraint");
    return parser_finish(&parser);
}

const char *constraint_rename_column(Arena *arena, const char *text, const char *from,
                                     const char *to) {
    Parser parser = parser_start(arena, bytes_of(text), &(Error){0});
    Buffer *renamed = buffer_create(arena);
    const char *rest = text;
    while (parser.token->kind != TOKEN_END && !parser_at(&parser, "references")) {
        bool is_name = parser_at_name(&parser);
        const Token *token = parser_take(&parser);
        bool is_field = token > parser.first && token[-1].source.data[0] == '.';
        if (!is_name || is_field || !text_equal(token->text.data, from) || parser_at(&parser, "("))
            continue;
        buffer_append(renamed, bytes_between(rest, token->source.data));
        quote_name(renamed, to);
        rest = token->source.data + token->source.length;
    }
    buffer_append_text(renamed, rest);
    return buffer_text(renamed);
}
