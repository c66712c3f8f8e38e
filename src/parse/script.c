// The grammar of TRANSFORM, MAP and REDUCE.
#include "parse/clauses.h"
#include "parse/expression.h"

bool parser_at_script(const Parser *parser) {
    return parser_at(parser, "select transform (") || parser_at(parser, "map") ||
           parser_at(parser, "reduce");
}

// [ word class ]. The SerDe says how records are framed, so the class only has to be known.
static void parse_record_class(Parser *parser, const char *word, const char *role) {
    if (!parser_accept(parser, word))
        return;
    Mention name = parse_mentioned_string(parser);
    if (!text_equal(name.text,
                    arena_format(parser->arena, "org.apache.hadoop.hive.ql.exec.Text%s", role)) &&
        !text_equal(name.text,
                    arena_format(parser->arena,
                                 "org.apache.hadoop.hive.contrib.util.typedbytes.TypedBytes%s",
                                 role)))
        parser_fail(parser, name.position,
                    "a script reads and writes lines or typed bytes, so %s is not supported",
                    name.text);
}

static PipeSyntax parse_pipe(Parser *parser) {
    StorageSyntax storage = {0};
    bool has_format = parser_at(parser, "row format");
    if (has_format)
        parse_storage(parser, &storage);
    return (PipeSyntax){has_format, storage.serde.text, storage.serde_properties};
}

// After AS: [ "(" ] name [ type ] { "," ... } [ ")" ]
static FieldList parse_script_columns(Parser *parser) {
    FieldList columns = {0};
    bool is_enclosed = parser_accept(parser, "(");
    do {
        size_t position = parser->token->position;
        Field column = {.name = parse_name(parser), .type = type_of(TYPE_STRING)};
        if (fields_find(&columns, column.name, &(size_t){0}))
            parser_fail(parser, position, "AS names \"%s\" twice", column.name);
        if (parser_at_type(parser))
            column.type = parse_type(parser);
        LIST_PUSH(parser->arena, columns, column);
    } while (parser_accept(parser, ","));
    if (is_enclosed)
        parser_expect(parser, ")");
    return columns;
}

// script: ( SELECT TRANSFORM "(" list ")" | MAP list | REDUCE list ) pipe [ RECORDWRITER string ]
//         USING string [ AS columns ] pipe [ RECORDREADER string ]
void parse_script(Parser *parser, SelectSyntax *select) {
    ScriptSyntax *script =
        ARENA_MAKE(parser->arena, ScriptSyntax, .position = parser->token->position);
    bool is_enclosed = parser_accept(parser, "select transform (");
    if (!is_enclosed)
        parser_take(parser);
    ExpressionSyntaxList values = parse_expression_list(parser);
    FOR_EACH (value, values)
        LIST_PUSH(parser->arena, select->items, {.expression = *value});
    if (is_enclosed)
        parser_expect(parser, ")");
    script->input = parse_pipe(parser);
    parse_record_class(parser, "recordwriter", "RecordWriter");
    parser_expect(parser, "using");
    script->command = parse_mentioned_string(parser).text;
    if (parser_accept(parser, "as"))
        script->columns = parse_script_columns(parser);
    script->output = parse_pipe(parser);
    parse_record_class(parser, "recordreader", "RecordReader");
    select->script = script;
}
