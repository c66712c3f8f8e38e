// Expressions in general, and calls of ordinary functions.
#include "analyze/analyzer.h"

// An expression's operands may be shared, as BETWEEN shares its first, and that can be nested.
enum {
    MAX_EXPRESSION_PARTS = 2000000
};

bool analyze_expressions(Analyzer *analyzer, const Scope *scope, ExpressionSyntaxList syntax,
                         ExpressionList *expressions) {
    FOR_EACH (each, syntax) {
        if ((*each)->kind != SYNTAX_STAR) {
            LIST_PUSH(analyzer->arena, *expressions, analyze_expression(analyzer, scope, *each));
            if (!LIST_LAST(*expressions))
                return false;
            continue;
        }
        ItemList items = {0};
        if (!analyze_star(analyzer, scope, *each, &items))
            return false;
        FOR_EACH (item, items) {
            if (!item->named.is_partition)
                LIST_PUSH(analyzer->arena, *expressions, item->value);
        }
    }
    return true;
}

const Expression *analyze_condition(Analyzer *analyzer, const Scope *scope,
                                    const ExpressionSyntax *syntax) {
    return analyzer_cast(analyzer, syntax->position, analyze_expression(analyzer, scope, syntax),
                         type_of(TYPE_BOOLEAN));
}

// A stored function needs no database's name in its own.
static bool look_up_function(const Analyzer *analyzer, const char *name,
                             const Function **function) {
    const Context *context = analyzer->context;
    const void **entry = (const void **)function;
    if (!context_find(context, REGISTRY_FUNCTION, name, entry, analyzer->error))
        return false;
    return *function || strchr(name, '.') ||
           context_find(context, REGISTRY_FUNCTION,
                        arena_format(analyzer->arena, "%s.%s", analyzer->database, name), entry,
                        analyzer->error);
}

static const Function *find_function(Analyzer *analyzer, const ExpressionSyntax *syntax) {
    const Registry *registry = analyzer->context->registry;
    const Function *function;
    if (!look_up_function(analyzer, syntax->text.data, &function)) {
        error_at(analyzer->error, syntax->position);
        return NULL;
    }
    if (function)
        return function;
    analyzer_fail(analyzer, syntax->position, "there is no function \"%s\"", syntax->text.data);
    const char *nearest = registry_suggest(registry, REGISTRY_FUNCTION, syntax->text.data);
    if (nearest && nearest[0] != '$')
        error_hint(analyzer->error, "did you mean \"%s\"?", nearest);
    return NULL;
}

static const Expression *analyze_whole_row(Analyzer *analyzer, const Scope *scope,
                                           size_t position) {
    ItemList items = {0};
    ExpressionList arguments = {0};
    if (!analyze_star(analyzer, scope, &(ExpressionSyntax){SYNTAX_STAR, .position = position},
                      &items))
        return NULL;
    FOR_EACH (item, items) {
        LIST_PUSH(analyzer->arena, arguments,
                  expression_string(analyzer->arena, bytes_of(item->named.name)));
        LIST_PUSH(analyzer->arena, arguments, item->value);
    }
    return analyzer_call(analyzer, position, "named_struct", arguments);
}

static const Expression *analyze_plain_call(Analyzer *analyzer, const Scope *scope,
                                            const ExpressionSyntax *syntax,
                                            const Function *function) {
    const char *name = syntax->text.data;
    if (syntax->is_distinct || syntax->filter || syntax->window || syntax->ignores_nulls)
        return analyzer_fail(analyzer, syntax->position,
                             "%s is not an aggregate or window function, so it takes no DISTINCT, "
                             "FILTER, IGNORE NULLS or OVER",
                             name);
    ExpressionList arguments = {0};
    if (!analyze_expressions(analyzer, scope, syntax->operands, &arguments))
        return NULL;
    if (text_equal(function->name, "$row"))
        return analyze_whole_row(analyzer, scope, syntax->position);
    if (text_equal(function->name, "grouping") && arguments.count)
        return analyze_grouping(analyzer, syntax->position, scope, arguments);
    Rewriter *rewrite = find_rewriter(function, arguments.count);
    if (rewrite)
        return rewrite(analyzer, syntax->position, arguments);
    if (function->kind == FUNCTION_MACRO)
        return expand_macro(analyzer, syntax->position, function, arguments);
    if (!function->bind)
        return analyzer_fail(analyzer, syntax->position, "%s is written %s", name, function->usage);
    return analyzer_call(analyzer, syntax->position, function->name, arguments);
}

const Expression *analyze_call(Analyzer *analyzer, const Scope *scope,
                               const ExpressionSyntax *syntax) {
    const Function *function = find_function(analyzer, syntax);
    if (!function)
        return NULL;
    if (is_derived_aggregate(syntax, function))
        return analyze_derived_aggregate(analyzer, scope, syntax, function);
    if (function->kind == FUNCTION_AGGREGATE || function->kind == FUNCTION_WINDOW ||
        text_equal(function->name, "avg"))
        return analyze_group_call(analyzer, scope, syntax, function);
    if (function->kind != FUNCTION_TABLE)
        return analyze_plain_call(analyzer, scope, syntax, function);
    analyzer_fail(analyzer, syntax->position, "%s gives rows, so it must be the whole select list",
                  syntax->text.data);
    error_hint(analyzer->error,
               "to use it beside other columns, write LATERAL VIEW %s(...) in the FROM clause.",
               syntax->text.data);
    return NULL;
}

bool is_table_call(const Analyzer *analyzer, const ExpressionSyntax *syntax) {
    const Function *function = NULL;
    return syntax->kind == SYNTAX_CALL &&
           look_up_function(analyzer, syntax->text.data, &function) && function &&
           function->kind == FUNCTION_TABLE;
}

const Expression *analyze_table_call(Analyzer *analyzer, const Scope *scope,
                                     const ExpressionSyntax *syntax) {
    const Function *function = find_function(analyzer, syntax);
    if (!function)
        return NULL;
    if (function->kind == FUNCTION_TABLE)
        return analyze_plain_call(analyzer, scope, syntax, function);
    return analyzer_fail(
        analyzer, syntax->position,
        "LATERAL VIEW needs a function that gives rows, such as explode, and %s is not one",
        syntax->text.data);
}

static const Expression *analyze_compound(Analyzer *analyzer, const Scope *scope,
                                          const ExpressionSyntax *syntax) {
    ExpressionList operands = {0};
    FOR_EACH (operand, syntax->operands) {
        LIST_PUSH(analyzer->arena, operands, analyze_expression(analyzer, scope, *operand));
        if (!LIST_LAST(operands))
            return NULL;
    }
    if (syntax->kind == SYNTAX_CASE)
        return make_case(analyzer, syntax->position, operands);
    return make_logic(analyzer, syntax->position,
                      syntax->kind == SYNTAX_AND ? EXPRESSION_AND : EXPRESSION_OR, operands);
}

static const Expression *analyze_by_kind(Analyzer *analyzer, const Scope *scope,
                                         const ExpressionSyntax *syntax) {
    switch (syntax->kind) {
    case SYNTAX_NAME:
    case SYNTAX_FIELD:
        return analyze_name(analyzer, scope, syntax);
    case SYNTAX_STAR:
        return analyzer_fail(analyzer, syntax->position, "* is not allowed here");
    case SYNTAX_CALL:
        return analyze_call(analyzer, scope, syntax);
    case SYNTAX_CAST:
        return analyzer_cast(analyzer, syntax->position,
                             analyze_expression(analyzer, scope, syntax->operands.items[0]),
                             syntax->type);
    case SYNTAX_AND:
    case SYNTAX_OR:
    case SYNTAX_CASE:
        return analyze_compound(analyzer, scope, syntax);
    case SYNTAX_SUBQUERY:
    case SYNTAX_EXISTS:
    case SYNTAX_QUANTIFIED:
        return analyze_subquery(analyzer, scope, syntax);
    default:
        return analyze_literal(analyzer, syntax);
    }
}

const Expression *analyze_expression(Analyzer *analyzer, const Scope *scope,
                                     const ExpressionSyntax *syntax) {
    if (!analyzer_enter(analyzer, syntax->position))
        return NULL;
    const Expression *expression = analyze_by_kind(analyzer, scope, syntax);
    analyzer_leave(analyzer);
    if (expression && expression->size > MAX_EXPRESSION_PARTS)
        return analyzer_fail(analyzer, syntax->position,
                             "written out, the expression has more than %d parts",
                             MAX_EXPRESSION_PARTS);
    return expression;
}
