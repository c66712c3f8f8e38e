// The grammar of SHOW and DESCRIBE.
#include "parse/clauses.h"
#include "parse/expression.h"
#include "parse/synthesis.h"

// [ ( FROM | IN ) database ]
static void parse_scope(Parser *parser, Statement *statement) {
    if (parser_accept(parser, "from") || parser_accept(parser, "in"))
        statement->database = parse_mentioned_name(parser);
}

// [ [ LIKE ] ( string | name ) ]
static void parse_pattern(Parser *parser, Statement *statement) {
    if (parser_accept(parser, "like") || parser->token->kind != TOKEN_END)
        statement->name =
            parser_at_name(parser) ? parse_mentioned_name(parser) : parse_mentioned_string(parser);
}

// After SHOW [ SORTED ] COLUMNS: ( FROM | IN ) table scope pattern
static void parse_show_columns(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_SHOW_COLUMNS;
    if (!parser_accept(parser, "from"))
        parser_expect(parser, "in");
    statement->table = parse_table_name(parser);
    parse_scope(parser, statement);
    if (statement->database.text)
        statement->table.database = statement->database.text;
    parse_pattern(parser, statement);
}

// After SHOW TBLPROPERTIES: table [ "(" string ")" ]
static void parse_show_properties(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_SHOW_PROPERTIES;
    statement->table = parse_table_name(parser);
    if (parser_accept(parser, "(")) {
        statement->name = parse_mentioned_string(parser);
        parser_expect(parser, ")");
    }
}

// After SHOW [ EXTENDED ] TABLES or VIEWS: scope ( WHERE table_type "=" string | pattern )
static void parse_show_tables(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_SHOW_TABLES;
    parse_scope(parser, statement);
    if (!parser_accept(parser, "where")) {
        parse_pattern(parser, statement);
        return;
    }
    if (!text_equal(parser->token->text.data, "table_type"))
        parser_expected(parser, "`table_type`");
    parser_take(parser);
    parser_expect(parser, "=");
    statement->table_type = parse_mentioned_string(parser);
}

// After SHOW PARTITIONS: table [ partition ] [ WHERE expression ] [ ORDER BY list ] [ LIMIT count ]
// The last three make a query that lacks its FROM clause and its select list.
static void parse_show_partitions(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_SHOW_PARTITIONS;
    statement->table = parse_table_name(parser);
    statement->partition = parse_partition(parser, false);
    const Token *first = parser->token;
    QuerySyntax *query =
        synthesize_select((Synthesis){parser->arena, first->position}, NULL,
                          parser_accept(parser, "where") ? parse_expression(parser) : NULL);
    if (parser_accept(parser, "order by"))
        query->order_by = parse_order_list(parser);
    if (parser_accept(parser, "limit"))
        parse_limit(parser, query);
    statement->query = parser->token == first ? NULL : query;
}

void parse_show(Parser *parser, Statement *statement) {
    statement->is_view = parser_accept(parser, "views");
    statement->is_sorted = parser_accept(parser, "sorted columns");
    statement->is_extended = parser_accept(parser, "extended tables");
    if (statement->is_view || statement->is_extended || parser_accept(parser, "tables")) {
        parse_show_tables(parser, statement);
    } else if (statement->is_sorted || parser_accept(parser, "columns")) {
        parse_show_columns(parser, statement);
    } else if (parser_accept(parser, "databases") || parser_accept(parser, "schemas")) {
        statement->kind = STATEMENT_SHOW_DATABASES;
        parse_pattern(parser, statement);
    } else if (parser_accept(parser, "functions")) {
        statement->kind = STATEMENT_SHOW_FUNCTIONS;
        parse_pattern(parser, statement);
    } else if (parser_accept(parser, "partitions")) {
        parse_show_partitions(parser, statement);
    } else if (parser_accept(parser, "tblproperties")) {
        parse_show_properties(parser, statement);
    } else if (parser_accept(parser, "create table")) {
        statement->kind = STATEMENT_SHOW_CREATE_TABLE;
        statement->table = parse_table_name(parser);
    } else if (parser_accept(parser, "create database") || parser_accept(parser, "create schema")) {
        statement->kind = STATEMENT_SHOW_CREATE_DATABASE;
        statement->database = parse_mentioned_name(parser);
    } else {
        parser_expected(parser, "DATABASES, TABLES, VIEWS, COLUMNS, PARTITIONS, TBLPROPERTIES, "
                                "FUNCTIONS or CREATE TABLE");
    }
}

// table [ partition ] [ column { "." field } ]
static void parse_described_table(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_DESCRIBE_TABLE;
    statement->is_formatted = parser_accept(parser, "formatted");
    statement->is_extended = !statement->is_formatted && parser_accept(parser, "extended");
    statement->table = parse_table_name(parser);
    statement->partition = parse_partition(parser, false);
    if (!parser_at_name(parser))
        return;
    statement->name.position = parser->token->position;
    do
        LIST_PUSH(parser->arena, statement->field_path, parse_any_name(parser));
    while (parser_accept(parser, "."));
}

void parse_describe(Parser *parser, Statement *statement) {
    if (parser_accept_database(parser)) {
        statement->kind = STATEMENT_DESCRIBE_DATABASE;
        statement->is_extended = parser_accept(parser, "extended");
        statement->database = parse_mentioned_name(parser);
    } else if (parser_accept(parser, "function")) {
        statement->kind = STATEMENT_DESCRIBE_FUNCTION;
        statement->is_extended = parser_accept(parser, "extended");
        if (parser->token->kind == TOKEN_END)
            parser_expected(parser, "the name of a function");
        statement->name.text =
            parser_at_name(parser) ? parse_function_name(parser) : parser_take(parser)->text.data;
    } else {
        parse_described_table(parser, statement);
    }
}
