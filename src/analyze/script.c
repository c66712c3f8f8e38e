// TRANSFORM: the rows go through a script, as records of one SerDe, and come back as another's.
#include "analyze/analyzer.h"

#include "serde/coding.h"

// Without ROW FORMAT, fields are parted by tabs.
static Pipe make_pipe(Analyzer *analyzer, const PipeSyntax *syntax) {
    Pipe pipe = {.serde = syntax->serde ? syntax->serde : LAZY_SIMPLE_SERDE_CLASS};
    if (!syntax->has_format)
        properties_set(analyzer->arena, &pipe.options, "field.delim", bytes_of("\t"));
    properties_set_all(analyzer->arena, &pipe.options, &syntax->options);
    return pipe;
}

static bool is_escaped(const Analyzer *analyzer, const PipeSyntax *syntax, const Type *type) {
    return !syntax->has_format && type_is_text(type) &&
           analyzer_flag(analyzer, "hive.transform.escape.input", false);
}

static const Expression *call_one(Analyzer *analyzer, const ScriptSyntax *syntax, const char *name,
                                  const Expression *value) {
    return value ? analyzer_call(analyzer, syntax->position, name,
                                 expression_pair(analyzer->arena, value, NULL))
                 : NULL;
}

// Without ROW FORMAT, a script sees a nested value as JSON, and BINARY as it is.
static const Expression *sent_value(Analyzer *analyzer, const ScriptSyntax *syntax,
                                    const Expression *value) {
    if (!syntax->input.has_format && type_is_nested(value->type))
        value = call_one(analyzer, syntax, "$print", value);
    else if (value->type->kind == TYPE_VOID ||
             (!syntax->input.has_format && value->type->kind == TYPE_BINARY))
        value = analyzer_cast(analyzer, syntax->position, value, type_of(TYPE_STRING));
    return value && is_escaped(analyzer, &syntax->input, value->type)
               ? call_one(analyzer, syntax, "$escape", value)
               : value;
}

static bool compute_sent_columns(Analyzer *analyzer, const ScriptSyntax *syntax,
                                 const Relation *relation, Block *block, Plan *plan) {
    ExpressionList values = {0};
    FOR_EACH (column, relation->columns) {
        const Expression *value =
            sent_value(analyzer, syntax, query_column(analyzer->query, column->column));
        if (!value)
            return false;
        LIST_PUSH(analyzer->arena, values, value);
        LIST_PUSH(analyzer->arena, plan->script->input.columns,
                  {.name = column->name, .type = value->type});
    }
    return block_compute(analyzer, block, values, &plan->keys);
}

// Without AS, the first field is `key`, and the rest of the line is `value`.
static void define_columns(Analyzer *analyzer, const ScriptSyntax *syntax, Plan *plan) {
    Arena *arena = analyzer->arena;
    Pipe *output = &plan->script->output;
    output->columns = syntax->columns;
    if (!output->columns.count) {
        LIST_PUSH(arena, output->columns, {.name = "key", .type = type_of(TYPE_STRING)});
        LIST_PUSH(arena, output->columns, {.name = "value", .type = type_of(TYPE_STRING)});
        properties_set(arena, &output->options, "serialization.last.column.takes.rest",
                       bytes_of("true"));
    }
    FOR_EACH (column, output->columns)
        LIST_PUSH(arena, plan->defines,
                  query_add_column(analyzer->query, column->name, column->type));
}

static bool check_pipe(Analyzer *analyzer, const ScriptSyntax *syntax, const Pipe *pipe,
                       bool is_written) {
    const RowSchema *schema =
        ARENA_MAKE(analyzer->arena, RowSchema, analyzer->context, syntax->command, pipe->columns,
                   pipe->options, pipe->serde);
    bool is_open = is_written ? record_encoder_open(&(RecordEncoder){0}, schema, analyzer->arena,
                                                    analyzer->error)
                              : record_decoder_open(&(RecordDecoder){0}, schema, (IndexList){0},
                                                    analyzer->arena, analyzer->error);
    return is_open || error_at(analyzer->error, syntax->position);
}

static bool name_results(Analyzer *analyzer, const ScriptSyntax *syntax, Block *block,
                         Relation *relation) {
    const Plan *plan = block->plan;
    ExpressionList values = {0};
    IndexList columns = {0};
    FOR_EACH (column, plan->defines) {
        const Expression *value = query_column(analyzer->query, *column);
        bool unescapes =
            value->type->kind == TYPE_STRING && is_escaped(analyzer, &syntax->output, value->type);
        LIST_PUSH(analyzer->arena, values,
                  unescapes ? call_one(analyzer, syntax, "$unescape", value) : value);
    }
    if (!block_compute(analyzer, block, values, &columns))
        return false;
    *relation = (Relation){.plan = block->plan};
    for (size_t i = 0; i < columns.count; i++)
        LIST_PUSH(analyzer->arena, relation->columns,
                  {.name = plan->script->output.columns.items[i].name, .column = columns.items[i]});
    return true;
}

bool analyze_script(Analyzer *analyzer, const ScriptSyntax *syntax, Relation *relation) {
    Arena *arena = analyzer->arena;
    if (!context_allows(analyzer->context, ACCESS_COMMAND, syntax->command, analyzer->error))
        return error_at(analyzer->error, syntax->position);
    if (plan_outer_columns(arena, relation->plan).count)
        return analyzer_fail(analyzer, syntax->position,
                             "the rows for a script cannot depend on an enclosing query");
    Block block = block_start(analyzer);
    block.plan = relation->plan;
    Script *script = ARENA_MAKE(arena, Script, syntax->command, make_pipe(analyzer, &syntax->input),
                                make_pipe(analyzer, &syntax->output));
    Plan plan = {.kind = PLAN_SCRIPT, .script = script};
    if (!compute_sent_columns(analyzer, syntax, relation, &block, &plan))
        return false;
    define_columns(analyzer, syntax, &plan);
    block.plan = plan_make(arena, plan, block.plan, NULL);
    return check_pipe(analyzer, syntax, &script->input, true) &&
           check_pipe(analyzer, syntax, &script->output, false) &&
           name_results(analyzer, syntax, &block, relation);
}
