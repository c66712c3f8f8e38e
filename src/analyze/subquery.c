// Subqueries in expressions.
#include "analyze/analyzer.h"

// The values on the left of IN: one, or those of a row such as `(a, b)`.
static bool analyze_left_side(Analyzer *analyzer, const Scope *scope,
                              const ExpressionSyntax *syntax, size_t column_count,
                              ExpressionList *values) {
    const ExpressionSyntax *left = syntax->operands.items[0];
    bool is_row = column_count > 1 && left->kind == SYNTAX_CALL &&
                  text_equal(left->text.data, "struct") && text_equal(syntax->text.data, "=");
    if (!analyze_expressions(analyzer, scope, is_row ? left->operands : syntax->operands, values))
        return false;
    if (values->count == column_count)
        return true;
    return analyzer_fail(analyzer, syntax->position,
                         "the subquery gives %zu columns, but is compared with %zu", column_count,
                         values->count);
}

// Casts both sides of each comparison as the operator would.
static bool convert_sides(Analyzer *analyzer, const ExpressionSyntax *syntax,
                          ExpressionList left_values, Block *inner, Subquery *subquery) {
    ExpressionList right_values = {0};
    for (size_t i = 0; i < left_values.count; i++) {
        const Expression *comparison =
            analyzer_call_two(analyzer, syntax->position, syntax->text.data, left_values.items[i],
                              query_column(analyzer->query, subquery->columns.items[i]));
        if (!comparison)
            return false;
        left_values.items[i] = comparison->operands.items[0];
        LIST_PUSH(analyzer->arena, right_values, comparison->operands.items[1]);
    }
    subquery->columns = (IndexList){0};
    subquery->comparison = syntax->text.data;
    return block_compute(analyzer, inner, right_values, &subquery->columns);
}

const Expression *analyze_subquery(Analyzer *analyzer, const Scope *scope,
                                   const ExpressionSyntax *syntax) {
    if (!analyzer->tables)
        return analyzer_fail(analyzer, syntax->position, "a subquery is not allowed in %s",
                             scope->clause);
    Block inner = block_start(analyzer);
    Relation relation;
    if (!analyze_relation(analyzer, scope, syntax->query, &relation))
        return NULL;
    inner.plan = relation.plan;
    Subquery *subquery = ARENA_NEW(analyzer->arena, Subquery);
    Expression parts = {.kind = EXPRESSION_EXISTS,
                        .type = type_of(TYPE_BOOLEAN),
                        .subquery = subquery,
                        .position = syntax->position};
    for (size_t i = 0; syntax->kind != SYNTAX_EXISTS && i < relation.columns.count; i++)
        LIST_PUSH(analyzer->arena, subquery->columns, relation.columns.items[i].column);

    if (syntax->kind == SYNTAX_SUBQUERY) {
        if (subquery->columns.count != 1)
            return analyzer_fail(analyzer, syntax->position,
                                 "a subquery that stands for a value must give one column, not %zu",
                                 subquery->columns.count);
        parts.kind = EXPRESSION_SUBQUERY;
        parts.type = query_column_type(analyzer->query, subquery->columns.items[0]);
    } else if (syntax->kind == SYNTAX_QUANTIFIED) {
        parts.kind = EXPRESSION_ANY;
        if (!analyze_left_side(analyzer, scope, syntax, subquery->columns.count, &parts.operands) ||
            !convert_sides(analyzer, syntax, parts.operands, &inner, subquery))
            return NULL;
    }
    subquery->plan = inner.plan;
    subquery->outer_columns = plan_outer_columns(analyzer->arena, inner.plan);
    return expression_make(analyzer->arena, parts);
}
