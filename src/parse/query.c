// The grammar of queries.
#include "parse/expression.h"

static QuerySyntax *query_node(Parser *parser, QuerySyntaxKind kind) {
    return ARENA_MAKE(parser->arena, QuerySyntax, .kind = kind,
                      .position = parser->token->position);
}

bool parser_at_query(const Parser *parser) {
    Parser ahead = *parser;
    for (size_t depth = 0; depth <= MAX_NESTING && parser_at(&ahead, "("); depth++)
        parser_take(&ahead);
    return parser_at(&ahead, "select") || parser_at(&ahead, "with") || parser_at(&ahead, "from") ||
           parser_at(&ahead, "values (");
}

const Token *parser_after_parentheses(const Parser *parser) {
    const Token *token = parser->token;
    size_t depth = 0;
    do {
        if (token->kind == TOKEN_END)
            break;
        depth += (token->source.data[0] == '(') - (token->source.data[0] == ')');
        token++;
    } while (depth);
    return token;
}

static bool at_set_operator(const Parser *parser) {
    return parser_at(parser, "union") || parser_at(parser, "intersect") ||
           parser_at(parser, "except") || parser_at(parser, "minus");
}

bool parser_at_subquery(const Parser *parser) {
    if (!parser_at(parser, "(") || !parser_at_query(parser))
        return false;
    Parser ahead = *parser;
    parser_take(&ahead);
    if (!parser_at(&ahead, "("))
        return true;
    Parser after = ahead;
    after.token = parser_after_parentheses(&ahead);
    if (at_set_operator(&after) || parser_at(&after, "order by") || parser_at(&after, "limit"))
        return true;
    ahead.depth++;
    return parser_at(&after, ")") && ahead.depth < MAX_NESTING && parser_at_subquery(&ahead);
}

const QuerySyntax *parse_subquery(Parser *parser) {
    parser_expect(parser, "(");
    const QuerySyntax *query = parse_query(parser);
    parser_expect(parser, ")");
    return query;
}

// item: expression [ alias | AS name_list ]
static SelectItem parse_select_item(Parser *parser) {
    SelectItem item = {.expression = parse_expression(parser)};
    if (parser_at(parser, "as (")) {
        parser_take(parser);
        item.aliases = parse_name_list(parser);
        return item;
    }
    const char *alias = parse_alias(parser);
    if (alias)
        LIST_PUSH(parser->arena, item.aliases, alias);
    return item;
}

// `(a, b)` is two keys, where elsewhere it would be one struct.
static ExpressionSyntaxList parse_keys(Parser *parser) {
    bool is_enclosed = parser_at(parser, "(");
    ExpressionSyntaxList keys = parse_expression_list(parser);
    bool is_row = is_enclosed && keys.count == 1 && keys.items[0]->kind == SYNTAX_CALL &&
                  text_equal(keys.items[0]->text.data, "struct");
    return is_row ? keys.items[0]->operands : keys;
}

// grouping_set: "(" [ list ] ")" | expression
static ExpressionSyntaxList parse_grouping_set(Parser *parser) {
    ExpressionSyntaxList set = {0};
    if (parser_accept(parser, "( )"))
        return set;
    if (!parser_accept(parser, "(")) {
        LIST_PUSH(parser->arena, set, parse_expression(parser));
        return set;
    }
    set = parse_expression_list(parser);
    parser_expect(parser, ")");
    return set;
}

// After GROUP BY: ( ROLLUP | CUBE ) "(" list ")" | [ list ] [ WITH ( ROLLUP | CUBE ) ] [ GROUPING
// SETS ... ]
static void parse_group_by(Parser *parser, SelectSyntax *select) {
    if (parser_accept(parser, "rollup ("))
        select->grouping = GROUPING_ROLLUP;
    else if (parser_accept(parser, "cube ("))
        select->grouping = GROUPING_CUBE;
    if (select->grouping != GROUPING_PLAIN) {
        select->group_by = parse_expression_list(parser);
        parser_expect(parser, ")");
        return;
    }
    if (!parser_at(parser, "grouping sets") && !parser_accept(parser, "( )"))
        select->group_by = parse_keys(parser);
    if (parser_accept(parser, "with rollup"))
        select->grouping = GROUPING_ROLLUP;
    else if (parser_accept(parser, "with cube"))
        select->grouping = GROUPING_CUBE;
    else if (parser_accept(parser, "grouping sets ("))
        select->grouping = GROUPING_SETS;
    if (select->grouping != GROUPING_SETS)
        return;
    do
        LIST_PUSH(parser->arena, select->grouping_sets, parse_grouping_set(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
}

// After WINDOW: name AS window { "," name AS window }
static void parse_named_windows(Parser *parser, SelectSyntax *select) {
    do {
        size_t position = parser->token->position;
        const char *name = parse_name(parser);
        FOR_EACH (earlier, select->windows) {
            if (text_equal((*earlier)->name, name))
                parser_fail(parser, position, "WINDOW defines \"%s\" twice", name);
        }
        parser_expect(parser, "as");
        WindowSyntax *window = parse_window(parser);
        window->name = name;
        LIST_PUSH(parser->arena, select->windows, window);
    } while (parser_accept(parser, ","));
}

// select_list: SELECT [ ALL | DISTINCT ] item { "," item }
static void parse_select_list(Parser *parser, SelectSyntax *select) {
    parser_expect(parser, "select");
    select->is_distinct = !parser_accept(parser, "all") && parser_accept(parser, "distinct");
    do
        LIST_PUSH(parser->arena, select->items, parse_select_item(parser));
    while (parser_accept(parser, ","));
}

// select: ( select_list | script ) [ FROM sources ] [ WHERE expression ]
//         [ GROUP BY ... ] [ HAVING expression ] [ WINDOW ... ] [ QUALIFY expression ]
static QuerySyntax *parse_select(Parser *parser, const SourceSyntax *from) {
    QuerySyntax *query = query_node(parser, QUERY_SELECT);
    SelectSyntax *select = &query->select;
    if (parser_at_script(parser))
        parse_script(parser, select);
    else
        parse_select_list(parser, select);
    select->from = !from && parser_accept(parser, "from") ? parse_sources(parser) : from;
    if (parser_accept(parser, "where"))
        select->where = parse_expression(parser);
    if (parser_accept(parser, "group by"))
        parse_group_by(parser, select);
    if (parser_accept(parser, "having"))
        select->having = parse_expression(parser);
    if (parser_accept(parser, "window"))
        parse_named_windows(parser, select);
    if (parser_accept(parser, "qualify"))
        select->qualify = parse_expression(parser);
    return query;
}

// values: VALUES "(" expression [ alias ] { "," ... } ")" { "," "(" list ")" }
static QuerySyntax *parse_values(Parser *parser) {
    QuerySyntax *query = query_node(parser, QUERY_VALUES);
    ExpressionSyntaxList first_row = {0};
    parser_expect(parser, "values");
    parser_expect(parser, "(");
    do {
        LIST_PUSH(parser->arena, first_row, parse_expression(parser));
        LIST_PUSH(parser->arena, query->aliases, parse_alias(parser));
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    LIST_PUSH(parser->arena, query->rows, first_row);
    while (parser_accept(parser, ",")) {
        parser_expect(parser, "(");
        LIST_PUSH(parser->arena, query->rows, parse_expression_list(parser));
        parser_expect(parser, ")");
    }
    return query;
}

// operand: [ FROM sources ] select | values | subquery
static QuerySyntax *parse_operand(Parser *parser, const SourceSyntax *from) {
    if (!from && parser_at(parser, "values"))
        return parse_values(parser);
    if (!from && parser_at(parser, "(")) {
        QuerySyntax *query = query_node(parser, QUERY_NESTED);
        LIST_PUSH(parser->arena, query->operands, parse_subquery(parser));
        return query;
    }
    return parse_select(parser,
                        !from && parser_accept(parser, "from") ? parse_sources(parser) : from);
}

// After LIMIT: count [ OFFSET count ] | count "," count
void parse_limit(Parser *parser, QuerySyntax *query) {
    query->has_limit = true;
    query->limit = parse_count(parser);
    if (parser_accept(parser, "offset")) {
        query->offset = parse_count(parser);
    } else if (parser_accept(parser, ",")) {
        query->offset = query->limit;
        query->limit = parse_count(parser);
    }
}

// tail: [ ORDER BY list ] [ CLUSTER BY list | [ DISTRIBUTE BY list ] [ SORT BY list ] ] [ LIMIT ...
// ]
static void parse_tail(Parser *parser, QuerySyntax *query) {
    if (parser_accept(parser, "order by"))
        query->order_by = parse_order_list(parser);
    size_t position = parser->token->position;
    if (parser_accept(parser, "cluster by")) {
        query->distribute_by = parse_keys(parser);
        FOR_EACH (key, query->distribute_by)
            LIST_PUSH(parser->arena, query->sort_by, {.key = *key});
    } else {
        if (parser_accept(parser, "distribute by"))
            query->distribute_by = parse_keys(parser);
        if (parser_accept(parser, "sort by"))
            query->sort_by = parse_order_list(parser);
    }
    if (query->order_by.count && query->sort_by.count)
        parser_fail(parser, position,
                    "a query with ORDER BY cannot also have SORT BY or CLUSTER BY");
    if (parser_accept(parser, "limit"))
        parse_limit(parser, query);
    // Old Hive took the WINDOW clause here.
    if (query->kind == QUERY_SELECT && parser_accept(parser, "window"))
        parse_named_windows(parser, &query->select);
}

// All set operators bind alike, from the left. A run of the same UNION is one node.
static QuerySyntax *parse_set_operation(Parser *parser, QuerySyntax *left, size_t *levels) {
    QuerySyntax *query = query_node(parser, parser_at(parser, "union")       ? QUERY_UNION
                                            : parser_at(parser, "intersect") ? QUERY_INTERSECT
                                                                             : QUERY_EXCEPT);
    parser_take(parser);
    query->keeps_duplicates = !parser_accept(parser, "distinct") && parser_accept(parser, "all");
    if (query->kind == QUERY_UNION && left->kind == QUERY_UNION &&
        left->keeps_duplicates == query->keeps_duplicates) {
        query = left;
    } else {
        *levels += parser_enter(parser);
        LIST_PUSH(parser->arena, query->operands, left);
    }
    LIST_PUSH(parser->arena, query->operands, parse_operand(parser, NULL));
    return query;
}

const QuerySyntax *parse_query_after(Parser *parser, CommonTableList with,
                                     const SourceSyntax *from) {
    if (!parser_enter(parser))
        return query_node(parser, QUERY_SELECT);
    size_t levels = 1;
    QuerySyntax *query = parse_operand(parser, from);
    while (at_set_operator(parser))
        query = parse_set_operation(parser, query, &levels);
    parse_tail(parser, query);
    if (at_set_operator(parser))
        parser_fail(
            parser, parser->token->position,
            "a query with ORDER BY, SORT BY or LIMIT needs parentheses before a set operator");
    while (levels--)
        parser_leave(parser);
    query->with = with;
    return query;
}

// with: WITH name [ name_list ] AS subquery { "," ... }
CommonTableList parse_with(Parser *parser) {
    CommonTableList tables = {0};
    if (!parser_accept(parser, "with") || !parser_enter(parser))
        return tables;
    do {
        CommonTableSyntax table = {.position = parser->token->position};
        table.name = parse_name(parser);
        FOR_EACH (earlier, tables) {
            if (text_equal(earlier->name, table.name))
                parser_fail(parser, table.position, "WITH defines \"%s\" twice", table.name);
        }
        if (parser_at(parser, "("))
            table.column_names = parse_name_list(parser);
        parser_expect(parser, "as");
        table.query = parse_subquery(parser);
        LIST_PUSH(parser->arena, tables, table);
    } while (parser_accept(parser, ","));
    parser_leave(parser);
    return tables;
}

const QuerySyntax *parse_query(Parser *parser) {
    return parse_query_after(parser, parse_with(parser), NULL);
}
