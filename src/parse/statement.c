// Tells statements apart by their first words, and has the grammar of the shorter ones.
#include "base/suggest.h"
#include "parse/clauses.h"

enum {
    MAX_INSERTS = 1000
};

static void parse_any_statement(Parser *parser, Statement *statement);

// target: INSERT OVERWRITE [ LOCAL ] DIRECTORY string storage
//       | INSERT ( OVERWRITE | INTO ) [ TABLE ] table [ partition ] [ IF NOT EXISTS | names ]
static InsertSyntax parse_target(Parser *parser) {
    InsertSyntax insert = {.position = parser->token->position};
    parser_expect(parser, "insert");
    insert.overwrites = parser_accept(parser, "overwrite");
    if (!insert.overwrites && !parser_accept(parser, "into"))
        parser_expected(parser, "INTO or OVERWRITE");
    insert.is_local = insert.overwrites && parser_accept(parser, "local directory");
    if (insert.is_local || (insert.overwrites && parser_accept(parser, "directory"))) {
        insert.directory = parse_mentioned_string(parser);
        parse_storage(parser, &insert.storage);
        return insert;
    }
    parser_accept(parser, "table");
    insert.table = parse_table_name(parser);
    insert.partition = parse_partition(parser, false);
    insert.if_not_exists = insert.overwrites && parser_accept(parser, "if not exists");
    if (parser_at(parser, "(") && !parser_at_query(parser))
        insert.columns = parse_name_list(parser);
    return insert;
}

// [ with ] [ FROM sources ] ( query | target query { target query } ); several need the FROM.
static void parse_query_or_inserts(Parser *parser, Statement *statement) {
    CommonTableList with = parse_with(parser);
    const SourceSyntax *from = parser_accept(parser, "from") ? parse_sources(parser) : NULL;
    if (!parser_at(parser, "insert")) {
        statement->kind = STATEMENT_QUERY;
        statement->query = parse_query_after(parser, with, from);
        return;
    }
    statement->kind = STATEMENT_INSERT;
    do {
        InsertSyntax insert = parse_target(parser);
        insert.query =
            with.count || from ? parse_query_after(parser, with, from) : parse_query(parser);
        LIST_PUSH(parser->arena, statement->inserts, insert);
        if (statement->inserts.count > MAX_INSERTS)
            parser_fail(parser, insert.position, "a statement has at most %d INSERT clauses",
                        MAX_INSERTS);
    } while (from && parser_at(parser, "insert"));
}

// DATA [ LOCAL ] INPATH string [ OVERWRITE ] INTO TABLE table [ partition ]
static void parse_load(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_LOAD;
    parser_expect(parser, "data");
    statement->is_local = parser_accept(parser, "local");
    parser_expect(parser, "inpath");
    statement->location = parse_mentioned_string(parser);
    statement->overwrites = parser_accept(parser, "overwrite");
    parser_expect(parser, "into table");
    statement->table = parse_table_name(parser);
    statement->partition = parse_partition(parser, false);
}

// DATABASE [ IF EXISTS ] name [ RESTRICT | CASCADE ] | ( TABLE | VIEW ) [ IF EXISTS ] table [ PURGE
// ]
static void parse_drop(Parser *parser, Statement *statement) {
    if (parser_accept_database(parser)) {
        statement->kind = STATEMENT_DROP_DATABASE;
        statement->if_exists = parser_accept(parser, "if exists");
        statement->database = parse_mentioned_name(parser);
        statement->cascades =
            !parser_accept(parser, "restrict") && parser_accept(parser, "cascade");
        return;
    }
    statement->is_temporary = parser_accept(parser, "temporary function");
    if (statement->is_temporary || parser_accept(parser, "function")) {
        statement->kind = STATEMENT_DROP_FUNCTION;
        statement->if_exists = parser_accept(parser, "if exists");
        statement->name.position = parser->token->position;
        statement->name.text = parse_function_name(parser);
        return;
    }
    if (parser_accept(parser, "temporary macro")) {
        statement->kind = STATEMENT_DROP_MACRO;
        statement->if_exists = parser_accept(parser, "if exists");
        statement->name = parse_mentioned_name(parser);
        return;
    }
    statement->kind = STATEMENT_DROP_TABLE;
    statement->is_view = parser_accept(parser, "view");
    if (!statement->is_view && !parser_accept(parser, "table"))
        parser_expected(parser, "TABLE, VIEW or DATABASE");
    statement->if_exists = parser_accept(parser, "if exists");
    statement->table = parse_table_name(parser);
    statement->purges = parser_accept(parser, "purge");
}

// [ TABLE ] table [ partition ] [ COLUMNS names ] [ FORCE ]
static void parse_truncate(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_TRUNCATE;
    parser_accept(parser, "table");
    statement->table = parse_table_name(parser);
    statement->partition = parse_partition(parser, false);
    if (parser_accept(parser, "columns"))
        parse_truncated_columns(parser, statement);
    statement->is_external = parser_accept(parser, "force");
}

// [ REPAIR ] TABLE table [ ( ADD | DROP | SYNC ) PARTITIONS ]
static void parse_repair(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_REPAIR;
    statement->repairs = parser_accept(parser, "repair");
    parser_expect(parser, "table");
    statement->table = parse_table_name(parser);
    statement->adds_partitions = !parser_accept(parser, "drop partitions");
    statement->drops_partitions =
        !statement->adds_partitions ||
        (!parser_accept(parser, "add partitions") && parser_accept(parser, "sync partitions"));
}

// TABLE table [ partition ] COMPUTE STATISTICS [ NOSCAN | FOR COLUMNS [ name { "," name } ] ]
static void parse_analyze(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_ANALYZE;
    parser_expect(parser, "table");
    statement->table = parse_table_name(parser);
    statement->partition = parse_partition(parser, false);
    parser_expect(parser, "compute statistics");
    if (parser_accept(parser, "noscan") || !parser_accept(parser, "for columns") ||
        !parser_at_name(parser))
        return;
    do
        parse_name(parser);
    while (parser_accept(parser, ","));
}

// Hive's options choose among views of its own plan. Here there is one.
static void parse_explain(Parser *parser, Statement *statement) {
    static const char *const options[] = {"extended", "formatted", "logical",       "cbo",
                                          "cost",     "joincost",  "vectorization", "only",
                                          "summary",  "operator",  "expression",    "detail"};
    static const char *const lacking[] = {"dependency", "authorization", "ast",
                                          "locks",      "ddl",           "explain"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        parser_accept(parser, options[i]);
    parser_refuse(parser, "EXPLAIN ", lacking, COUNT_OF(lacking));
    statement->runs = !parser_at(parser, "analyze table") && parser_accept(parser, "analyze");
    Statement *explained = ARENA_NEW(parser->arena, Statement);
    parse_any_statement(parser, explained);
    if (explained->kind == STATEMENT_NOTHING)
        parser_expected(parser, "a statement to explain");
    statement->kind = STATEMENT_EXPLAIN;
    statement->explained = explained;
}

static void parse_use(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_USE;
    statement->database = parse_mentioned_name(parser);
}

static void parse_reload(Parser *parser, UNUSED Statement *statement) {
    if (!parser_accept(parser, "functions"))
        parser_accept(parser, "function");
}

static const struct {
    const char *word;
    void (*parse)(Parser *parser, Statement *statement);
} grammars[] = {
    {"alter", parse_alter},     {"analyze", parse_analyze},   {"create", parse_create},
    {"desc", parse_describe},   {"describe", parse_describe}, {"drop", parse_drop},
    {"explain", parse_explain}, {"load", parse_load},         {"msck", parse_repair},
    {"reload", parse_reload},   {"show", parse_show},         {"truncate", parse_truncate},
    {"use", parse_use},         {"update", parse_update},     {"delete", parse_delete},
    {"merge", parse_merge},
};

static const char *const lacking_statements[] = {
    "import",
    "export",
    "grant",
    "revoke",
    "lock",
    "unlock",
    "abort",
    "start transaction",
    "commit",
    "rollback",
    "repl",
    "kill",
    "prepare",
    "execute",

    "create materialized view",
    "create index",
    "create role",
    "create scheduled query",
    "create connector",
    "create resource plan",

    "drop materialized view",
    "drop index",
    "drop role",
    "alter materialized view",
    "alter index",
    "show table extended",
    "show materialized views",
    "show locks",
    "show conf",
    "show transactions",
    "show compactions",
    "show grant",
    "show roles",
    "show current roles",
    "show indexes",
};

static void fail_unknown_statement(Parser *parser) {
    Suggestion suggestion = {.wanted = parser->token->text.data};
    suggestion_consider(&suggestion, "select");
    suggestion_consider(&suggestion, "insert");
    for (size_t i = 0; i < COUNT_OF(grammars); i++)
        suggestion_consider(&suggestion, grammars[i].word);
    bool is_word = parser->token->kind == TOKEN_WORD;
    parser_expected(parser, "a statement");
    if (is_word && suggestion.nearest)
        error_format_hint(parser->error, "did you mean %s?", suggestion.nearest);
}

static void parse_any_statement(Parser *parser, Statement *statement) {
    statement->position = parser->token->position;
    if (parser_at_query(parser) || parser_at(parser, "insert")) {
        parse_query_or_inserts(parser, statement);
        return;
    }
    parser_refuse(parser, "", lacking_statements, COUNT_OF(lacking_statements));
    for (size_t i = 0; i < COUNT_OF(grammars); i++) {
        if (parser_accept(parser, grammars[i].word)) {
            grammars[i].parse(parser, statement);
            return;
        }
    }
    if (parser->token->kind != TOKEN_END && !parser_at(parser, ";"))
        fail_unknown_statement(parser);
}

const Statement *parse_statement(Arena *arena, Bytes text, Error *error) {
    Parser parser = parser_start(arena, text, error);
    Statement *statement = ARENA_NEW(arena, Statement);
    parse_any_statement(&parser, statement);
    parser_accept(&parser, ";");
    return parser_finish(&parser) ? statement : NULL;
}
