// The grammar of UPDATE, DELETE and MERGE.
#include "parse/clauses.h"
#include "parse/expression.h"
#include "parse/synthesis.h"

static void start_change(Parser *parser, Statement *statement, const char *alias) {
    statement->kind = STATEMENT_CHANGE;
    statement->change.target = ARENA_MAKE(
        parser->arena, SourceSyntax, .kind = SOURCE_TABLE, .position = statement->table.position,
        .table = statement->table, .alias = alias ? alias : statement->table.name);
}

// changed_table: table [ alias ]
static void parse_changed_table(Parser *parser, Statement *statement) {
    statement->table = parse_table_name(parser);
    start_change(parser, statement, parser_at(parser, "set") ? NULL : parse_alias(parser));
}

// assignments: SET [ alias "." ] name "=" expression { "," ... }
static void parse_assignments(Parser *parser, ChangeSyntax *change) {
    parser_expect(parser, "set");
    do {
        Assignment assignment = {.column = parse_mentioned_name(parser)};
        if (text_equal(assignment.column.text, change->target->alias) && parser_accept(parser, "."))
            assignment.column = parse_mentioned_name(parser);
        parser_expect(parser, "=");
        assignment.value = parse_expression(parser);
        LIST_PUSH(parser->arena, change->assignments, assignment);
    } while (parser_accept(parser, ","));
}

static const ExpressionSyntax *parse_condition_after(Parser *parser, const char *word) {
    return parser_accept(parser, word) ? parse_expression(parser) : NULL;
}

// changed_table assignments [ WHERE expression ]
void parse_update(Parser *parser, Statement *statement) {
    parse_changed_table(parser, statement);
    parse_assignments(parser, &statement->change);
    LIST_PUSH(parser->arena, statement->change.matches,
              {.condition = parse_condition_after(parser, "where")});
}

// FROM changed_table [ WHERE expression ]
void parse_delete(Parser *parser, Statement *statement) {
    parser_expect(parser, "from");
    parse_changed_table(parser, statement);
    LIST_PUSH(parser->arena, statement->change.matches,
              {.deletes = true, .condition = parse_condition_after(parser, "where")});
}

// After TRUNCATE table [ partition ] COLUMNS: names. It is an UPDATE that sets them to NULL.
void parse_truncated_columns(Parser *parser, Statement *statement) {
    Synthesis at = {parser->arena, parser->token->position};
    TextList names = parse_name_list(parser);
    start_change(parser, statement, NULL);
    FOR_EACH (name, names)
        LIST_PUSH(parser->arena, statement->change.assignments,
                  {{*name, at.position}, SYNTAX(at, SYNTAX_NULL, NULL)});
    const ExpressionSyntax *condition = SYNTAX(at, SYNTAX_BOOLEAN, "true");
    FOR_EACH (term, statement->partition.terms) {
        if (term->comparison)
            condition =
                SYNTAX(at, SYNTAX_AND, NULL, condition,
                       SYNTAX(at, SYNTAX_CALL, "=", synthesize_column(at, NULL, term->column.text),
                              term->value ? SYNTAX(at, SYNTAX_STRING, term->value)
                                          : SYNTAX(at, SYNTAX_CALL, "current_date")));
    }
    LIST_PUSH(parser->arena, statement->change.matches, {.condition = condition});
}

// After WHEN MATCHED: [ AND expression ] THEN ( DELETE | UPDATE assignments )
static void parse_when_matched(Parser *parser, ChangeSyntax *change) {
    size_t position = parser->token->position;
    MatchSyntax match = {.condition = parse_condition_after(parser, "and")};
    parser_expect(parser, "then");
    match.deletes = parser_accept(parser, "delete");
    if (!match.deletes) {
        parser_expect(parser, "update");
        parse_assignments(parser, change);
    }
    FOR_EACH (earlier, change->matches) {
        if (earlier->deletes == match.deletes)
            parser_fail(parser, position, "MERGE takes one UPDATE clause and one DELETE clause");
        if (!earlier->condition)
            parser_fail(
                parser, position,
                "no row can reach this clause, since the WHEN MATCHED before it has no AND");
    }
    LIST_PUSH(parser->arena, change->matches, match);
}

// After WHEN NOT MATCHED: [ AND expression ] THEN INSERT [ names ] VALUES "(" list ")"
static void parse_when_not_matched(Parser *parser, ChangeSyntax *change) {
    change->insert_condition = parse_condition_after(parser, "and");
    parser_expect(parser, "then insert");
    if (parser_at(parser, "("))
        change->insert_columns = parse_name_list(parser);
    parser_expect(parser, "values (");
    change->insert_values = parse_expression_list(parser);
    parser_expect(parser, ")");
}

// INTO changed_table USING source ON expression { when_matched } [ when_not_matched ]
void parse_merge(Parser *parser, Statement *statement) {
    ChangeSyntax *change = &statement->change;
    parser_expect(parser, "into");
    parse_changed_table(parser, statement);
    parser_expect(parser, "using");
    change->source = parse_source(parser);
    if (change->source->kind > SOURCE_QUERY)
        parser_fail(parser, change->source->position, "MERGE takes one table or query after USING");
    parser_expect(parser, "on");
    change->on = parse_expression(parser);
    while (parser_accept(parser, "when matched"))
        parse_when_matched(parser, change);
    if (parser_accept(parser, "when not matched"))
        parse_when_not_matched(parser, change);
    else if (!change->matches.count)
        parser_expected(parser, "WHEN MATCHED or WHEN NOT MATCHED");
}
