// The grammar of CREATE.
#include "parse/clauses.h"

static void parse_comment(Parser *parser, const char **comment) {
    if (parser_accept(parser, "comment"))
        *comment = parse_mentioned_string(parser).text;
}

static void parse_location(Parser *parser, Statement *statement) {
    if (parser_accept(parser, "location"))
        statement->location = parse_mentioned_string(parser);
}

// After CREATE DATABASE: [ IF NOT EXISTS ] name [ COMMENT ... ] [ LOCATION ... ] [ WITH
// DBPROPERTIES ... ]
static void parse_create_database(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_CREATE_DATABASE;
    statement->if_not_exists = parser_accept(parser, "if not exists");
    statement->database = parse_mentioned_name(parser);
    parse_comment(parser, &statement->comment);
    parse_location(parser, statement);
    if (parser_accept(parser, "managedlocation")) {
        Mention managed = parse_mentioned_string(parser);
        if (!statement->location.text)
            statement->location = managed;
    }
    if (parser_accept(parser, "with dbproperties"))
        statement->properties = parse_properties(parser);
}

// untyped_columns: "(" name [ COMMENT string ] { "," ... } ")"
static FieldList parse_untyped_columns(Parser *parser) {
    FieldList columns = {0};
    parser_expect(parser, "(");
    do {
        Field column = {.name = parse_name(parser)};
        parse_comment(parser, &column.comment);
        LIST_PUSH(parser->arena, columns, column);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return columns;
}

// SKEWED BY names ON "(" values ")" [ STORED AS DIRECTORIES ] only tunes Hive, and is left out.
static void parse_skew(Parser *parser) {
    if (!parser_accept(parser, "skewed by"))
        return;
    parse_name_list(parser);
    parser_expect(parser, "on (");
    parse_expression_list(parser);
    parser_expect(parser, ")");
    parser_accept(parser, "stored as directories");
}

static void parse_table_layout(Parser *parser, Statement *statement) {
    if (parser_at(parser, "("))
        statement->columns = parse_columns(parser, &statement->constraints);
    parse_comment(parser, &statement->comment);
    if (parser_accept(parser, "partitioned by")) {
        bool has_types = parser_peek(parser, 2)->kind == TOKEN_WORD;
        statement->partition_columns = has_types ? parse_columns(parser, &statement->constraints)
                                                 : parse_untyped_columns(parser);
    }
    parse_buckets(parser, &statement->buckets);
    parse_skew(parser);
}

// After TABLE: [ IF NOT EXISTS ] table ( LIKE table | layout ) storage [ LOCATION string ]
//              [ TBLPROPERTIES properties ] [ AS query ]
static void parse_create_table(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_CREATE_TABLE;
    statement->if_not_exists = parser_accept(parser, "if not exists");
    statement->table = parse_table_name(parser);
    if (parser_accept(parser, "like"))
        statement->other_table = parse_table_name(parser);
    else
        parse_table_layout(parser, statement);
    parse_storage(parser, &statement->storage);
    parse_location(parser, statement);
    if (parser_accept(parser, "tblproperties"))
        statement->properties = parse_properties(parser);
    size_t position = parser->token->position;
    if (statement->other_table.name || !parser_accept(parser, "as"))
        return;
    if (statement->columns.count)
        parser_fail(parser, position,
                    "a table that is made from a query takes its columns from the query, and "
                    "cannot list them");
    statement->query = parse_query(parser);
}

void parse_view_query(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_CREATE_VIEW;
    parser_expect(parser, "as");
    const Token *first = parser->token;
    statement->query = parse_query(parser);
    statement->query_text = parser_text_since(parser, first);
}

// After VIEW: [ IF NOT EXISTS ] table [ untyped_columns ] [ COMMENT ... ] [ TBLPROPERTIES ... ] AS
// query
static void parse_create_view(Parser *parser, Statement *statement) {
    statement->if_not_exists = parser_accept(parser, "if not exists");
    statement->table = parse_table_name(parser);
    if (parser_at(parser, "("))
        statement->columns = parse_untyped_columns(parser);
    parse_comment(parser, &statement->comment);
    // A view's partitions only label it, and never change its rows.
    if (parser_accept(parser, "partitioned on"))
        parse_name_list(parser);
    if (parser_accept(parser, "tblproperties"))
        statement->properties = parse_properties(parser);
    parse_view_query(parser, statement);
}

// After TEMPORARY MACRO: name "(" [ name type { "," ... } ] ")" expression
static void parse_create_macro(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_CREATE_MACRO;
    statement->name = parse_mentioned_name(parser);
    if (!parser_accept(parser, "( )"))
        statement->columns = parse_columns(parser, &statement->constraints);
    const Token *first = parser->token;
    statement->body = parse_expression(parser);
    statement->query_text = parser_text_since(parser, first);
}

// After FUNCTION: [ IF NOT EXISTS ] function_name AS string
//                 [ USING ( JAR | FILE | ARCHIVE ) string { "," ... } ]
static void parse_create_function(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_CREATE_FUNCTION;
    statement->if_not_exists = parser_accept(parser, "if not exists");
    statement->name.position = parser->token->position;
    statement->name.text = parse_function_name(parser);
    if (statement->is_temporary && strchr(statement->name.text, '.'))
        parser_fail(parser, statement->name.position, "a temporary function is in no database");
    parser_expect(parser, "as");
    statement->class_name = parse_mentioned_string(parser);
    if (!parser_accept(parser, "using"))
        return;
    do {
        if (!parser_at(parser, "jar") && !parser_at(parser, "file") &&
            !parser_at(parser, "archive"))
            parser_expected(parser, "JAR, FILE or ARCHIVE");
        Bytes kind = parser_take(parser)->text;
        properties_set(parser->arena, &statement->properties, parse_string(parser).data, kind);
    } while (parser_accept(parser, ","));
}

void parse_create(Parser *parser, Statement *statement) {
    if (parser_accept(parser, "temporary macro")) {
        parse_create_macro(parser, statement);
        return;
    }
    if (parser_accept_database(parser)) {
        parse_create_database(parser, statement);
        return;
    }
    statement->or_replace = parser_accept(parser, "or replace");
    statement->is_temporary = parser_accept(parser, "temporary");
    if (parser_accept(parser, "function")) {
        parse_create_function(parser, statement);
        return;
    }
    if (statement->or_replace || (!statement->is_temporary && parser_at(parser, "view"))) {
        parser_expect(parser, "view");
        parse_create_view(parser, statement);
        return;
    }
    parser_accept(parser, "transactional");
    statement->is_external = !parser_accept(parser, "managed") && parser_accept(parser, "external");
    if (!parser_accept(parser, "table"))
        parser_expected(parser, "TABLE, VIEW or DATABASE");
    parse_create_table(parser, statement);
}
