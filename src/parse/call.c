// The grammar of function calls and their windows.
#include "parse/expression.h"

// order: expression [ ASC | DESC ] [ NULLS ( FIRST | LAST ) ]
static OrderSyntax parse_order(Parser *parser) {
    OrderSyntax order = {.key = parse_expression(parser)};
    order.is_descending = !parser_accept(parser, "asc") && parser_accept(parser, "desc");
    if (parser_accept(parser, "nulls first"))
        order.nulls = NULLS_FIRST;
    else if (parser_accept(parser, "nulls last"))
        order.nulls = NULLS_LAST;
    return order;
}

// Whether the next parentheses hold a whole list of keys, as in `ORDER BY (a, b DESC)`.
static bool at_enclosed_list(const Parser *parser) {
    if (!parser_at(parser, "(") || parser_at_subquery(parser))
        return false;
    Parser ahead = *parser;
    ahead.token = parser_after_parentheses(parser);
    const Token *token = ahead.token;
    return token->kind == TOKEN_END || parser_at(&ahead, ")") || parser_at(&ahead, "limit") ||
           parser_at(&ahead, "sort by") || parser_at(&ahead, "order by") ||
           parser_at(&ahead, "insert") || parser_at(&ahead, "rows") || parser_at(&ahead, "range");
}

OrderSyntaxList parse_order_list(Parser *parser) {
    bool is_enclosed = at_enclosed_list(parser) && parser_accept(parser, "(");
    OrderSyntaxList list = {0};
    do
        LIST_PUSH(parser->arena, list, parse_order(parser));
    while (parser_accept(parser, ","));
    if (is_enclosed)
        parser_expect(parser, ")");
    return list;
}

// bound: CURRENT ROW | ( UNBOUNDED | count ) ( PRECEDING | FOLLOWING )
static FrameBound parse_frame_bound(Parser *parser) {
    if (parser_accept(parser, "current row"))
        return (FrameBound){.kind = FRAME_CURRENT_ROW};
    if (parser_accept(parser, "unbounded preceding"))
        return (FrameBound){.kind = FRAME_UNBOUNDED_PRECEDING};
    if (parser_accept(parser, "unbounded following"))
        return (FrameBound){.kind = FRAME_UNBOUNDED_FOLLOWING};
    uint64_t offset = parse_count(parser);
    if (parser_accept(parser, "following"))
        return (FrameBound){FRAME_FOLLOWING, offset};
    parser_expect(parser, "preceding");
    return (FrameBound){FRAME_PRECEDING, offset};
}

// frame: [ ( ROWS | RANGE ) ( BETWEEN bound AND bound | bound ) ]
static Frame parse_frame(Parser *parser) {
    size_t position = parser->token->position;
    Frame frame = {.end.kind = FRAME_CURRENT_ROW};
    if (parser_accept(parser, "rows"))
        frame.unit = FRAME_ROWS;
    else if (parser_accept(parser, "range"))
        frame.unit = FRAME_RANGE;
    else
        return frame;
    bool has_end = parser_accept(parser, "between");
    frame.start = parse_frame_bound(parser);
    if (has_end) {
        parser_expect(parser, "and");
        frame.end = parse_frame_bound(parser);
    }
    if (frame.start.kind > frame.end.kind || frame.start.kind == FRAME_UNBOUNDED_FOLLOWING ||
        frame.end.kind == FRAME_UNBOUNDED_PRECEDING)
        parser_fail(parser, position, "the window frame starts after it ends");
    return frame;
}

static bool at_window_clause(const Parser *parser) {
    return text_equal(parser_peek(parser, 1)->text.data, "by") || parser_at(parser, "rows") ||
           parser_at(parser, "range");
}

// partitioning: CLUSTER BY list | [ PARTITION BY list ] [ ORDER BY list ]
//             | [ DISTRIBUTE BY list ] [ SORT BY list ]
void parse_partitioning(Parser *parser, ExpressionSyntaxList *partition, OrderSyntaxList *order) {
    bool clusters = parser_accept(parser, "cluster by");
    bool distributes = !clusters && parser_accept(parser, "distribute by");
    if (clusters || distributes || parser_accept(parser, "partition by"))
        *partition = parse_expression_list(parser);
    if (clusters) {
        FOR_EACH (key, *partition)
            LIST_PUSH(parser->arena, *order, {.key = *key});
        return;
    }
    if (partition->count && parser_at(parser, distributes ? "order by" : "sort by"))
        parser_expected(parser, distributes ? "SORT BY after DISTRIBUTE BY"
                                            : "ORDER BY after PARTITION BY");
    if (parser_accept(parser, "order by") || parser_accept(parser, "sort by"))
        *order = parse_order_list(parser);
}

// window: name | "(" [ name ] partitioning frame ")"
WindowSyntax *parse_window(Parser *parser) {
    WindowSyntax *window =
        ARENA_MAKE(parser->arena, WindowSyntax, .position = parser->token->position);
    bool is_enclosed = parser_accept(parser, "(");
    if (!is_enclosed || (parser_at_name(parser) && !at_window_clause(parser)))
        window->base = parse_name(parser);
    if (!is_enclosed)
        return window;
    parse_partitioning(parser, &window->partition, &window->order);
    window->frame = parse_frame(parser);
    parser_expect(parser, ")");
    return window;
}

static const char *parse_date_part(Parser *parser) {
    if (parser_accept(parser, "quarter"))
        return "quarter";
    if (parser_accept(parser, "dayofweek") || parser_accept(parser, "dow"))
        return "dayofweek";
    const char *unit = parse_time_unit(parser);
    if (!unit)
        parser_expected(parser, "a unit such as DAY");
    return unit ? unit : "day";
}

// EXTRACT "(" unit FROM expression
static void parse_extract(Parser *parser, ExpressionSyntax *call) {
    const char *unit = parse_date_part(parser);
    call->text = bytes_of(text_equal(unit, "week") ? "weekofyear" : unit);
    parser_expect(parser, "from");
    syntax_add_operand(parser, call, parse_expression(parser));
}

// TRIM "(" [ LEADING | TRAILING | BOTH ] [ expression ] FROM expression, or plain arguments
static void parse_trim(Parser *parser, ExpressionSyntax *call) {
    if (parser_accept(parser, "leading"))
        call->text = bytes_of("ltrim");
    else if (parser_accept(parser, "trailing"))
        call->text = bytes_of("rtrim");
    else
        parser_accept(parser, "both");
    const ExpressionSyntax *first = parser_at(parser, "from") ? NULL : parse_expression(parser);
    if (parser_accept(parser, "from"))
        syntax_add_operand(parser, call, parse_expression(parser));
    if (first)
        syntax_add_operand(parser, call, first);
    if (parser_accept(parser, ","))
        syntax_add_operand(parser, call, parse_expression(parser));
}

// [ DISTINCT | ALL ] [ expression { "," expression } ], with SUBSTRING's FROM and FOR, and FLOOR's
// TO
static void parse_arguments(Parser *parser, ExpressionSyntax *call) {
    call->is_distinct = !parser_accept(parser, "all") && parser_accept(parser, "distinct");
    if (parser_at(parser, ")"))
        return;
    bool is_substring = text_equal(call->text.data, "substring");
    do
        syntax_add_operand(parser, call, parse_expression(parser));
    while (parser_accept(parser, ",") ||
           (is_substring && (parser_accept(parser, "from") || parser_accept(parser, "for"))));
    if (text_equal(call->text.data, "floor") && parser_accept(parser, "to"))
        call->text = bytes_of(arena_format(parser->arena, "floor_%s", parse_date_part(parser)));
}

static void parse_null_treatment(Parser *parser, ExpressionSyntax *call) {
    call->ignores_nulls |=
        !parser_accept(parser, "respect nulls") && parser_accept(parser, "ignore nulls");
}

// function_name: [ name "." ] name
const char *parse_function_name(Parser *parser) {
    const char *name = parse_any_name(parser);
    return parser_accept(parser, ".")
               ? arena_format(parser->arena, "%s.%s", name, parse_any_name(parser))
               : name;
}

// call: function_name "(" arguments ")" [ FILTER "(" WHERE expression ")" ] [ IGNORE NULLS ] [ OVER
// window ]
const ExpressionSyntax *parse_call(Parser *parser) {
    size_t position = parser->token->position;
    ExpressionSyntax *call = syntax_call(parser, position, parse_function_name(parser), NULL, NULL);
    if (call->text.data[0] == '$')
        parser_fail(parser, position, "there is no function \"%s\"", call->text.data);
    parser_expect(parser, "(");
    if (text_equal(call->text.data, "extract"))
        parse_extract(parser, call);
    else if (text_equal(call->text.data, "trim"))
        parse_trim(parser, call);
    else
        parse_arguments(parser, call);
    parse_null_treatment(parser, call);
    parser_expect(parser, ")");
    if (parser_accept(parser, "within group ( order by")) {
        call->within_group = parse_order_list(parser);
        parser_expect(parser, ")");
    }
    if (parser_accept(parser, "filter ( where")) {
        call->filter = parse_expression(parser);
        parser_expect(parser, ")");
    }
    parse_null_treatment(parser, call);
    if (parser_accept(parser, "over"))
        call->window = parse_window(parser);
    return call;
}
