// AND, OR, CASE and coalesce.
#include "analyze/analyzer.h"

#include "expression/bind.h"
#include "functions/builtins.h"

static const Expression *require_boolean(Analyzer *analyzer, size_t position,
                                         const Expression *condition) {
    if (!condition || condition->type->kind == TYPE_BOOLEAN || condition->type->kind == TYPE_VOID)
        return analyzer_cast(analyzer, position, condition, type_of(TYPE_BOOLEAN));
    return analyzer_fail(analyzer, position,
                         "a condition must be of type boolean, and this one is of type %s",
                         type_name(analyzer->arena, condition->type));
}

static bool is_equality_with_constant(const Expression *term) {
    return expression_is_call(term, "=") && !term->is_volatile &&
           term->operands.items[1]->constant && !type_is_nested(term->operands.items[1]->type);
}

// `x = 1 OR x = 2` becomes `x IN (1, 2)`, which takes one look-up however many terms there are.
static bool merge_equalities(Analyzer *analyzer, size_t position, ExpressionList *terms) {
    ExpressionList merged = {0};
    for (size_t first = 0, end; first < terms->count; first = end) {
        const Expression *term = terms->items[first];
        ExpressionList arguments =
            is_equality_with_constant(term)
                ? expression_pair(analyzer->arena, term->operands.items[0], term->operands.items[1])
                : (ExpressionList){0};
        for (end = first + 1; arguments.count && end < terms->count; end++) {
            const Expression *next = terms->items[end];
            if (!is_equality_with_constant(next) ||
                !expression_equal(next->operands.items[0], arguments.items[0]))
                break;
            LIST_PUSH(analyzer->arena, arguments, next->operands.items[1]);
        }
        if (end > first + 1)
            term = analyzer_call(analyzer, position, "in", arguments);
        if (!term)
            return false;
        LIST_PUSH(analyzer->arena, merged, term);
    }
    *terms = merged;
    return true;
}

const Expression *make_logic(Analyzer *analyzer, size_t position, ExpressionKind kind,
                             ExpressionList terms) {
    ExpressionList kept = {0};
    FOR_EACH (each, terms) {
        const Expression *term = analyzer_cast(analyzer, position, *each, type_of(TYPE_BOOLEAN));
        if (!term)
            return NULL;
        bool is_known = term->constant && !column_is_null(term->constant, 0);
        if (is_known && expression_is_true(term) == (kind == EXPRESSION_OR))
            return term;
        if (!is_known)
            LIST_PUSH(analyzer->arena, kept, term);
    }
    if (kind == EXPRESSION_OR && !merge_equalities(analyzer, position, &kept))
        return NULL;
    return expression_fold(analyzer->arena, expression_chain(analyzer->arena, kind, kept));
}

// Casts the values to the one type that they have in common.
static bool unify(Analyzer *analyzer, size_t position, ExpressionList values) {
    Arena *arena = analyzer->arena;
    const Type *type = type_of(TYPE_VOID);
    FOR_EACH (value, values) {
        const Type *common = type_common(arena, type, (*value)->type);
        if (!common)
            return analyzer_fail(analyzer, position,
                                 "the results have types %s and %s, which have nothing in common",
                                 type_name(arena, type), type_name(arena, (*value)->type));
        type = common;
    }
    FOR_EACH (value, values) {
        *value = analyzer_cast(analyzer, position, *value, type);
        if (!*value)
            return false;
    }
    return true;
}

static const Expression *finish(Analyzer *analyzer, ExpressionKind kind, ExpressionList operands) {
    if (operands.count == 1)
        return operands.items[0];
    return expression_fold(
        analyzer->arena,
        expression_make(
            analyzer->arena,
            (Expression){.kind = kind, .type = LIST_LAST(operands)->type, .operands = operands}));
}

const Expression *make_case(Analyzer *analyzer, size_t position, ExpressionList operands) {
    size_t first = operands.count % 2 == 0;
    ExpressionList values = {0};
    for (size_t i = first + 1; i < operands.count; i += 2)
        LIST_PUSH(analyzer->arena, values, operands.items[i]);
    LIST_PUSH(analyzer->arena, values, LIST_LAST(operands));
    if (!unify(analyzer, position, values))
        return NULL;

    ExpressionList branches = {0};
    for (size_t i = 0; i + 1 < values.count; i++) {
        const Expression *condition = operands.items[first + 2 * i];
        if (first)
            condition = analyzer_call_two(analyzer, position, "=", operands.items[0], condition);
        condition = require_boolean(analyzer, position, condition);
        if (!condition)
            return NULL;
        LIST_PUSH(analyzer->arena, branches, condition);
        LIST_PUSH(analyzer->arena, branches, values.items[i]);
    }
    LIST_PUSH(analyzer->arena, branches, LIST_LAST(values));
    return finish(analyzer, EXPRESSION_CASE, branches);
}

const Expression *make_coalesce(Analyzer *analyzer, size_t position, ExpressionList operands) {
    return unify(analyzer, position, operands) ? finish(analyzer, EXPRESSION_COALESCE, operands)
                                               : NULL;
}
