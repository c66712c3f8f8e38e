// Reasoning about conditions.
#include "plan/passes.h"

const Expression *weaken(Arena *arena, const Expression *condition, const ColumnSet *columns) {
    if (condition->kind != EXPRESSION_AND && condition->kind != EXPRESSION_OR) {
        ColumnSet read = expression_columns(arena, condition);
        return !condition->is_volatile && !condition->has_subquery &&
                       column_set_has_all(columns, &read)
                   ? condition
                   : NULL;
    }
    ExpressionList parts = {0};
    bool is_whole = true;
    FOR_EACH (operand, condition->operands) {
        const Expression *part = weaken(arena, *operand, columns);
        if (!part && condition->kind == EXPRESSION_OR)
            return NULL;
        if (part)
            LIST_PUSH(arena, parts, part);
        is_whole &= part == *operand;
    }
    if (is_whole)
        return condition;
    return parts.count ? expression_chain(arena, condition->kind, parts) : NULL;
}

static ExpressionList conjuncts_of(Arena *arena, const Expression *condition) {
    ExpressionList conjuncts = {0};
    expression_add_conjuncts(arena, condition, &conjuncts);
    return conjuncts;
}

static ExpressionMap set_of(Arena *arena, ExpressionList expressions) {
    ExpressionMap set = {0};
    FOR_EACH (expression, expressions)
        expression_map_put(arena, &set, *expression, *expression);
    return set;
}

static ExpressionList select_by_set(Arena *arena, ExpressionList expressions,
                                    const ExpressionMap *set, bool is_member) {
    ExpressionList chosen = {0};
    FOR_EACH (expression, expressions) {
        if ((expression_map_get(set, *expression) != NULL) == is_member)
            LIST_PUSH(arena, chosen, *expression);
    }
    return chosen;
}

void add_factored(Arena *arena, const Expression *condition, ExpressionList *conjuncts) {
    ExpressionList shared = condition->kind == EXPRESSION_OR
                                ? conjuncts_of(arena, condition->operands.items[0])
                                : (ExpressionList){0};
    for (size_t i = 1; shared.count && i < condition->operands.count; i++) {
        ExpressionMap term = set_of(arena, conjuncts_of(arena, condition->operands.items[i]));
        shared = select_by_set(arena, shared, &term, true);
    }
    if (!shared.count) {
        expression_add_conjuncts(arena, condition, conjuncts);
        return;
    }
    FOR_EACH (conjunct, shared)
        LIST_PUSH(arena, *conjuncts, *conjunct);
    ExpressionMap shared_set = set_of(arena, shared);
    ExpressionList rests = {0};
    FOR_EACH (term, condition->operands) {
        ExpressionList rest = select_by_set(arena, conjuncts_of(arena, *term), &shared_set, false);
        if (!rest.count)
            return;
        LIST_PUSH(arena, rests, expression_chain(arena, EXPRESSION_AND, rest));
    }
    LIST_PUSH(arena, *conjuncts, expression_chain(arena, EXPRESSION_OR, rests));
}

static bool is_null_with(const Expression *expression, const ColumnSet *columns) {
    if (expression->kind == EXPRESSION_COLUMN)
        return column_set_has(columns, expression->column);
    if (expression->kind == EXPRESSION_FIELD || expression_is_call(expression, "in"))
        return is_null_with(expression->operands.items[0], columns);
    for (size_t i = 0;
         expression->call && !expression->call->sees_nulls && i < expression->operands.count; i++) {
        if (is_null_with(expression->operands.items[i], columns))
            return true;
    }
    return false;
}

bool rejects_nulls(const Expression *condition, const ColumnSet *columns) {
    if (expression_is_call(condition, "isnotnull"))
        return is_null_with(condition->operands.items[0], columns);
    if (condition->kind != EXPRESSION_AND && condition->kind != EXPRESSION_OR)
        return is_null_with(condition, columns);
    bool deciding = condition->kind == EXPRESSION_AND;
    FOR_EACH (operand, condition->operands) {
        if (rejects_nulls(*operand, columns) == deciding)
            return deciding;
    }
    return !deciding;
}
