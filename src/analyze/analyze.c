#include "analyze/analyzer.h"

#include "expression/bind.h"

enum {
    MAX_PLAN_HEIGHT = 2000
};

static bool analyze_body(Analyzer *analyzer, const Scope *outer, const QuerySyntax *syntax,
                         Relation *relation) {
    if (syntax->kind == QUERY_SELECT)
        return analyze_select(analyzer, outer, syntax, relation);
    bool succeeded;
    if (syntax->kind == QUERY_VALUES)
        succeeded = analyze_values(analyzer, syntax, (FieldList){0}, relation);
    else if (syntax->kind == QUERY_NESTED)
        succeeded = analyze_relation(analyzer, outer, syntax->operands.items[0], relation);
    else
        succeeded = analyze_set_operation(analyzer, outer, syntax, relation);
    return succeeded && order_result(analyzer, outer, syntax, relation);
}

bool analyze_relation(Analyzer *analyzer, const Scope *outer, const QuerySyntax *syntax,
                      Relation *relation) {
    if (!analyzer_enter(analyzer, syntax->position) ||
        !context_continues(analyzer->context, analyzer->error))
        return false;
    const CommonTables *visible = analyzer->common_tables;
    if (syntax->with.count)
        analyzer->common_tables =
            ARENA_MAKE(analyzer->arena, CommonTables, syntax->with,
                       ARENA_ARRAY(analyzer->arena, bool, syntax->with.count), visible);
    bool succeeded = analyze_body(analyzer, outer, syntax, relation);
    analyzer->common_tables = visible;
    analyzer_leave(analyzer);
    if (succeeded && relation->plan->height > MAX_PLAN_HEIGHT)
        return analyzer_fail(analyzer, syntax->position,
                             "the query has more than %d steps one upon another", MAX_PLAN_HEIGHT);
    return succeeded;
}

static Analyzer start(const Context *context, const TableSource *tables, Arena *arena,
                      Error *error) {
    Query *query = ARENA_MAKE(arena, Query, .arena = arena, .moment = context->moment);
    return (Analyzer){.context = context,
                      .tables = tables,
                      .query = query,
                      .arena = arena,
                      .error = error,
                      .database = context->moment.database,
                      .string_partition_columns = ARENA_NEW(arena, ColumnSet),
                      .outer_aggregates = ARENA_NEW(arena, ColumnSet)};
}

const Expression *analyze_lone(Analyzer *analyzer, const ExpressionSyntax *syntax) {
    NamedColumnList no_columns = {0};
    return analyze_expression(analyzer, &(Scope){.columns = &no_columns, .clause = "a constant"},
                              syntax);
}

const Column *analyze_constant(const Context *context, const ExpressionSyntax *syntax,
                               const Type *type, Arena *arena, Error *error) {
    Analyzer analyzer = start(context, NULL, arena, error);
    const Expression *value =
        analyzer_cast(&analyzer, syntax->position, analyze_lone(&analyzer, syntax), type);
    return value ? expression_value(arena, value, error) : NULL;
}

const char *column_heading(const Analyzer *analyzer, const NamedColumn *column) {
    bool is_qualified = column->came_from_star && column->table &&
                        analyzer_flag(analyzer, "hive.resultset.use.unique.column.names", true);
    return is_qualified ? arena_format(analyzer->arena, "%s.%s", column->table, column->name)
                        : column->name;
}

Query *analyze_query(const Context *context, const TableSource *tables, const QuerySyntax *syntax,
                     const Target *target, Arena *arena, Error *error) {
    Analyzer analyzer = start(context, tables, arena, error);
    Relation relation;
    if (target ? !analyze_insert(&analyzer, syntax, target, &relation)
               : !analyze_relation(&analyzer, NULL, syntax, &relation))
        return NULL;
    analyzer.query->root = relation.plan;
    FOR_EACH (column, relation.columns)
        LIST_PUSH(arena, analyzer.query->outputs,
                  {column->name, column_heading(&analyzer, column), column->column});
    return analyzer.query;
}

FieldList query_fields(const Query *query) {
    FieldList fields = {0};
    FOR_EACH (output, query->outputs)
        LIST_PUSH(query->arena, fields,
                  {.name = output->name, .type = query_column_type(query, output->column)});
    return fields;
}

TextList query_headings(const Query *query) {
    TextList headings = {0};
    FOR_EACH (output, query->outputs)
        LIST_PUSH(query->arena, headings, output->heading);
    return headings;
}
