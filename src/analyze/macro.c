// Macros, which are written out where they are called.
#include "analyze/analyzer.h"

#include "expression/bind.h"
#include "parse/parser.h"

// Each macro around a part copies and folds it again, so macros that call macros are slow.
enum {
    STEPS_PER_PART = 10
};

// The body, over a column for each parameter.
static const Expression *analyze_body(Analyzer *analyzer, const Macro *macro,
                                      NamedColumnList *parameters) {
    FOR_EACH (parameter, macro->parameters)
        LIST_PUSH(analyzer->arena, *parameters,
                  {.name = parameter->name,
                   .column = query_add_column(analyzer->query, parameter->name, parameter->type)});
    Parser parser = parser_start(analyzer->arena, macro->body, analyzer->error);
    const ExpressionSyntax *syntax = parse_expression(&parser);
    const TableSource *tables = analyzer->tables;
    analyzer->tables = NULL;
    const Expression *body =
        parser_finish(&parser)
            ? analyze_expression(analyzer, &(Scope){.columns = parameters, .clause = "a macro"},
                                 syntax)
            : NULL;
    analyzer->tables = tables;
    return body;
}

const Expression *expand_macro(Analyzer *analyzer, size_t position, const Function *function,
                               ExpressionList arguments) {
    const Macro *macro = function->definition;
    if (arguments.count != macro->parameters.count)
        return analyzer_fail(analyzer, position, "%s takes %zu arguments, not %zu", function->name,
                             macro->parameters.count, arguments.count);
    NamedColumnList parameters = {0};
    const Expression *body = analyze_body(analyzer, macro, &parameters);
    if (!body) {
        error_at(analyzer->error, position);
        return NULL;
    }
    ExpressionMap values = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        const Expression *value =
            analyzer_cast(analyzer, position, arguments.items[i], macro->parameters.items[i].type);
        if (!value)
            return NULL;
        expression_map_put(analyzer->arena, &values,
                           query_column(analyzer->query, parameters.items[i].column), value);
    }
    const Expression *expanded = expression_replace(analyzer->arena, body, &values);
    analyzer->steps += STEPS_PER_PART * expanded->size;
    if (!analyzer_enter(analyzer, position))
        return NULL;
    analyzer_leave(analyzer);
    return expression_fold(analyzer->arena, expanded);
}
