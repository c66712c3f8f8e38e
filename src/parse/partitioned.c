// The grammar of partitioned table functions. Each becomes a query over its source.
#include "parse/expression.h"
#include "parse/synthesis.h"

// The arguments of $match_paths that a pattern makes.
typedef struct Pattern {
    ExpressionSyntax *marks;
    Buffer *repeats;
} Pattern;

// arguments: name "(" expression ")" { "," ... }. The names mean nothing.
static ExpressionSyntaxList parse_arguments(Parser *parser) {
    ExpressionSyntaxList arguments = {0};
    do {
        parse_name(parser);
        parser_expect(parser, "(");
        LIST_PUSH(parser->arena, arguments, parse_expression(parser));
        parser_expect(parser, ")");
    } while (parser_accept(parser, ","));
    return arguments;
}

static bool fits_matchpath(ExpressionSyntaxList arguments) {
    bool fits = arguments.count >= 4 && arguments.count % 2 == 0;
    for (size_t i = 0; i < arguments.count; i++)
        fits &= (i && i % 2 == 0) || arguments.items[i]->kind == SYNTAX_STRING;
    return fits;
}

// pattern: symbol [ "*" | "+" ] { "." ... }
static Pattern read_pattern(Parser *parser, Synthesis at, ExpressionSyntaxList arguments) {
    Pattern pattern = {SYNTAX(at, SYNTAX_CALL, "concat"), buffer_create(at.arena)};
    Bytes rest = arguments.items[0]->text;
    for (Bytes symbol; bytes_next_part(&rest, '.', &symbol);) {
        char last = (char)(symbol.length ? symbol.data[symbol.length - 1] : 0);
        bool repeats = last == '*' || last == '+';
        symbol.length -= repeats;
        buffer_append_byte(pattern.repeats, (char)(repeats ? last : ' '));
        size_t name = 1;
        while (name + 1 < arguments.count &&
               !bytes_equal_ignoring_case(symbol, arguments.items[name]->text.data))
            name += 2;
        if (name + 1 == arguments.count) {
            parser_fail(parser, arguments.items[0]->position,
                        "no argument defines the symbol \"%.*s\"", BYTES_FORMAT(symbol));
            break;
        }
        LIST_PUSH(at.arena, pattern.marks->operands,
                  SYNTAX(at, SYNTAX_CALL, "if", arguments.items[name + 1],
                         SYNTAX(at, SYNTAX_STRING, "1"), SYNTAX(at, SYNTAX_STRING, "0")));
    }
    return pattern;
}

static QuerySyntax *select_from(Synthesis at, const QuerySyntax *query) {
    return synthesize_select(at, synthesize_subquery(at, query, "matchpath"), NULL);
}

// A row for each path: the columns of its first row, and all its rows as tpath.
static QuerySyntax *select_paths(Synthesis at, const SourceSyntax *source,
                                 const WindowSyntax *window, Pattern pattern) {
    QuerySyntax *marked = synthesize_select(at, source, NULL);
    QuerySyntax *matched = select_from(at, marked);
    QuerySyntax *paths = select_from(at, matched);
    ExpressionSyntax *place = SYNTAX(at, SYNTAX_CALL, "row_number");
    place->window = window;
    synthesize_item(
        at, marked,
        SYNTAX(at, SYNTAX_CALL, "struct", place, SYNTAX(at, SYNTAX_CALL, "$row"), pattern.marks),
        "marked");
    for (size_t i = 0; i < window->partition.count; i++) {
        const char *key = arena_format(at.arena, "key%zu", i);
        synthesize_item(at, marked, window->partition.items[i], key);
        LIST_PUSH(at.arena, matched->select.group_by, synthesize_column(at, NULL, key));
    }
    const ExpressionSyntax *rows =
        SYNTAX(at, SYNTAX_CALL, "collect_list", synthesize_column(at, NULL, "marked"));
    synthesize_item(at, matched,
                    SYNTAX(at, SYNTAX_CALL, "$match_paths",
                           SYNTAX(at, SYNTAX_CALL, "sort_array", rows),
                           SYNTAX(at, SYNTAX_STRING, buffer_text(pattern.repeats))),
                    NULL);
    synthesize_item(at, paths, SYNTAX(at, SYNTAX_STAR, NULL, synthesize_column(at, NULL, "$start")),
                    NULL);
    synthesize_item(at, paths, synthesize_column(at, NULL, "tpath"), NULL);
    return paths;
}

// After matchpath's partitioning: arguments. The last is a select list over the paths.
static const QuerySyntax *parse_matchpath(Parser *parser, Synthesis at, const SourceSyntax *source,
                                          const WindowSyntax *window) {
    ExpressionSyntaxList arguments = parse_arguments(parser);
    if (!fits_matchpath(arguments)) {
        parser_fail(parser, at.position,
                    "matchpath takes a pattern, then a name and a condition for each symbol, and "
                    "then a select list, all but the conditions as strings");
        return NULL;
    }
    const QuerySyntax *paths =
        select_paths(at, source, window, read_pattern(parser, at, arguments));
    const ExpressionSyntax *list = LIST_LAST(arguments);
    Error error;
    // Spaces put each word of the list about where it is in the statement, for errors to point at.
    const char *text =
        arena_format(at.arena, "%*s %s", (int)list->position, "SELECT", list->text.data);
    Parser inner = parser_start(at.arena, bytes_of(text), &error);
    inner.depth = parser->depth;
    const QuerySyntax *query = parse_query_after(&inner, (CommonTableList){0},
                                                 synthesize_subquery(at, paths, "matchpath"));
    if (!parser_finish(&inner))
        parser_fail(parser, list->position, "in the select list of matchpath: %s", error.message);
    return query;
}

bool parser_at_partitioned_function(const Parser *parser) {
    return parser_at_name(parser) && bytes_equal(parser_peek(parser, 1)->source, bytes_of("(")) &&
           text_equal(parser_peek(parser, 2)->text.data, "on");
}

// partitioned_function: name "(" ON source partitioning [ arguments ] ")"
// Those other than matchpath only give their source's rows in that order.
const QuerySyntax *parse_partitioned_function(Parser *parser) {
    static const char *const names[] = {"matchpath", "noop", "noopwithmap", "noopstreaming",
                                        "noopwithmapstreaming"};
    Synthesis at = {parser->arena, parser->token->position};
    size_t function = 0;
    while (function < COUNT_OF(names) && !parser_accept(parser, names[function]))
        function++;
    if (function == COUNT_OF(names))
        parser_fail(parser, at.position, "the partitioned table function %s is not supported",
                    parser->token->text.data);
    parser_expect(parser, "( on");
    if (!parser_enter(parser))
        return NULL;
    QuerySyntax *passing = synthesize_select(at, parse_source(parser), NULL);
    synthesize_item(at, passing, SYNTAX(at, SYNTAX_STAR, NULL), NULL);
    parse_partitioning(parser, &passing->distribute_by, &passing->sort_by);
    const WindowSyntax *window =
        ARENA_MAKE(at.arena, WindowSyntax, .position = at.position,
                   .partition = passing->distribute_by, .order = passing->sort_by);
    const QuerySyntax *query =
        function ? passing : parse_matchpath(parser, at, passing->select.from, window);
    parser_leave(parser);
    parser_expect(parser, ")");
    return query;
}
