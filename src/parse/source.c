// The grammar of the FROM clause.
#include "parse/expression.h"

#include <stdlib.h>

static SourceSyntax *source_node(Parser *parser, SourceSyntaxKind kind) {
    return ARENA_MAKE(parser->arena, SourceSyntax, .kind = kind,
                      .position = parser->token->position);
}

static bool at_next_clause(const Parser *parser) {
    static const char *const starts[] = {
        "group by", "order by", "sort by",      "cluster by", "distribute by", "limit",
        "window",   "qualify",  "intersect",    "except",     "minus",         "left",
        "right",    "full",     "inner",        "using",      "tablesample",   "map",
        "reduce",   "values",   "partition by",
    };
    // A comma or the end after the word shows that it is a name after all.
    const Token *next = parser_peek(parser, 1);
    if (next->kind == TOKEN_END || next->source.data[0] == ',')
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (parser_at(parser, starts[i]))
            return true;
    }
    return false;
}

const char *parse_alias(Parser *parser) {
    if (parser_accept(parser, "as") || (parser_at_name(parser) && !at_next_clause(parser)))
        return parse_name(parser);
    return NULL;
}

// After LATERAL VIEW: [ OUTER ] call [ name ] [ AS name { "," name } ]
static const SourceSyntax *parse_lateral_view(Parser *parser, const SourceSyntax *left) {
    SourceSyntax *view = source_node(parser, SOURCE_LATERAL_VIEW);
    view->left = left;
    view->is_outer = parser_accept(parser, "outer");
    view->expression = parse_call(parser);
    if (!parser_at(parser, "as"))
        view->alias = parse_alias(parser);
    if (!parser_accept(parser, "as"))
        return view;
    do
        LIST_PUSH(parser->arena, view->names, parse_name(parser));
    while (parser_accept(parser, ","));
    return view;
}

// After BUCKET: count OUT OF count [ ON list ]
static void parse_bucket_sample(Parser *parser, SampleSyntax *sample) {
    sample->amount = parse_count(parser);
    parser_expect(parser, "out of");
    sample->bucket_count = parse_count(parser);
    if (!sample->amount || sample->amount > sample->bucket_count ||
        sample->bucket_count > INT32_MAX)
        parser_fail(parser, sample->position,
                    "the bucket must be from 1 to the number after OUT OF");
    if (parser_accept(parser, "on"))
        sample->keys = parse_expression_list(parser);
}

// number ( PERCENT | ROWS ) | a number that ends in B, K, M or G
static void parse_size_sample(Parser *parser, SampleSyntax *sample) {
    static const char units[] = "bkmg";
    char *suffix;
    double number = strtod(parser_take(parser)->text.data, &suffix);
    const char *unit = *suffix && !suffix[1] ? strchr(units, ascii_lower(*suffix)) : NULL;
    if (unit) {
        sample->kind = SAMPLE_BYTES;
        number *= (double)(1 << 10 * (unit - units));
    } else if (!*suffix && parser_accept(parser, "rows")) {
        sample->kind = SAMPLE_ROWS;
    } else if (!*suffix && number > 0 && number <= 100 && parser_accept(parser, "percent")) {
        sample->kind = SAMPLE_PERCENT;
        sample->percent = number;
    } else {
        parser_fail(
            parser, sample->position,
            "a sample is BUCKET x OUT OF y, n ROWS, up to 100 PERCENT, or a size such as 10M");
    }
    sample->amount = number < 0x1p62 ? (uint64_t)number : INT64_MAX;
}

// sample: TABLESAMPLE "(" ( BUCKET ... | size ) ")"
static const SampleSyntax *parse_sample(Parser *parser) {
    if (!parser_accept(parser, "tablesample ("))
        return NULL;
    SampleSyntax *sample =
        ARENA_MAKE(parser->arena, SampleSyntax, .position = parser->token->position);
    if (parser_accept(parser, "bucket"))
        parse_bucket_sample(parser, sample);
    else
        parse_size_sample(parser, sample);
    parser_expect(parser, ")");
    return sample;
}

// After UNIQUEJOIN: [ PRESERVE ] table_name [ alias ] "(" list ")" { "," ... }
static const SourceSyntax *parse_unique_join(Parser *parser) {
    SourceSyntax *join = source_node(parser, SOURCE_UNIQUE_JOIN);
    do {
        UniqueJoinMember member = {.is_preserved = parser_accept(parser, "preserve")};
        SourceSyntax *table = source_node(parser, SOURCE_TABLE);
        table->table = parse_table_name(parser);
        table->alias = parse_alias(parser);
        member.source = table;
        parser_expect(parser, "(");
        member.keys = parse_expression_list(parser);
        parser_expect(parser, ")");
        LIST_PUSH(parser->arena, join->members, member);
        if (member.keys.count != join->members.items[0].keys.count)
            parser_fail(parser, table->position, "each table of UNIQUEJOIN needs as many keys");
        if (join->members.count > MAX_NESTING)
            parser_fail(parser, table->position, "UNIQUEJOIN takes up to %d tables", MAX_NESTING);
    } while (parser_accept(parser, ","));
    return join;
}

// source: ( table_name [ sample ] | subquery | partitioned_function ) [ alias [ name_list ] ]
//       | "(" sources ")"
const SourceSyntax *parse_source(Parser *parser) {
    SourceSyntax *source = source_node(parser, SOURCE_TABLE);
    if (parser_at_subquery(parser)) {
        source->kind = SOURCE_QUERY;
        source->query = parse_subquery(parser);
    } else if (parser_accept(parser, "(")) {
        const SourceSyntax *inner = parse_sources(parser);
        parser_expect(parser, ")");
        return inner;
    } else if (parser_at_partitioned_function(parser)) {
        source->kind = SOURCE_QUERY;
        source->query = parse_partitioned_function(parser);
    } else {
        source->table = parse_table_name(parser);
        source->sample = parse_sample(parser);
    }
    source->alias = parse_alias(parser);
    if (source->alias && parser_at(parser, "(") && !parser_at_subquery(parser))
        source->names = parse_name_list(parser);
    return source;
}

static bool accept_join(Parser *parser, JoinKind *kind) {
    static const struct {
        const char *phrase;
        JoinKind kind;
    } joins[] = {
        {",", JOIN_INNER},
        {"join", JOIN_INNER},
        {"inner join", JOIN_INNER},
        {"cross join", JOIN_INNER},
        {"left join", JOIN_LEFT},
        {"left outer join", JOIN_LEFT},
        {"right join", JOIN_RIGHT},
        {"right outer join", JOIN_RIGHT},
        {"full join", JOIN_FULL},
        {"full outer join", JOIN_FULL},
        {"left semi join", JOIN_SEMI},
        {"left anti join", JOIN_ANTI},
    };
    for (size_t i = 0; i < COUNT_OF(joins); i++) {
        *kind = joins[i].kind;
        if (parser_accept(parser, joins[i].phrase))
            return true;
    }
    return false;
}

// Each join and lateral view nests its left side one level deeper. `levels` counts them.
static const SourceSyntax *parse_lateral_views(Parser *parser, const SourceSyntax *source,
                                               size_t *levels) {
    while (parser_accept(parser, "lateral view") && parser_enter(parser)) {
        ++*levels;
        source = parse_lateral_view(parser, source);
    }
    return source;
}

// sources: source { lateral_view } { join source { lateral_view } [ ON expression | USING name_list
// ] { lateral_view } }
const SourceSyntax *parse_sources(Parser *parser) {
    if (parser_peek(parser, 1)->kind != TOKEN_END && parser_accept(parser, "uniquejoin"))
        return parse_unique_join(parser);
    if (!parser_enter(parser))
        return source_node(parser, SOURCE_TABLE);
    size_t levels = 1;
    const SourceSyntax *left = parse_lateral_views(parser, parse_source(parser), &levels);
    for (JoinKind kind; accept_join(parser, &kind) && parser_enter(parser);) {
        levels++;
        SourceSyntax *join = source_node(parser, SOURCE_JOIN);
        join->join = kind;
        join->left = left;
        join->right = parse_lateral_views(parser, parse_source(parser), &levels);
        if (parser_accept(parser, "on"))
            join->expression = parse_expression(parser);
        else if (parser_accept(parser, "using"))
            join->names = parse_name_list(parser);
        left = parse_lateral_views(parser, join, &levels);
    }
    while (levels--)
        parser_leave(parser);
    return left;
}
