// Turns conditions with a simple subquery into joins, which can run outside the engine and can
// filter a scan by their keys. The engine takes the rest as they are.
#include "plan/passes.h"

#include "expression/bind.h"

static bool gives_one_row(const Plan *plan) {
    while (plan->kind == PLAN_PROJECT)
        plan = plan_input(plan);
    return plan->kind == PLAN_AGGREGATE && !plan->keys.count;
}

// `x IN (SELECT y ...)` is a semi join on x = y.
static bool join_for_in(Planner *planner, const Expression *condition, Plan *join) {
    const Subquery *subquery = condition->subquery;
    if (condition->kind != EXPRESSION_ANY || subquery->outer_columns.count ||
        !text_equal(subquery->comparison, "="))
        return false;
    *join = (Plan){.kind = PLAN_JOIN, .join = JOIN_SEMI};
    for (size_t i = 0; i < subquery->columns.count; i++) {
        ExpressionList sides =
            expression_pair(planner->arena, condition->operands.items[i],
                            query_column(planner->query, subquery->columns.items[i]));
        const Expression *equality =
            expression_call_named(planner->context, planner->arena, "=", sides, planner->error);
        if (!equality || equality->has_subquery)
            return false;
        LIST_PUSH(planner->arena, join->expressions, equality);
    }
    return true;
}

// The subquery in `x > (SELECT avg(y) ...)`, whose one row can be joined to every other.
static const Expression *single_value_operand(const Expression *condition) {
    if (!expression_is_comparison(condition))
        return NULL;
    const Expression *const *operands = condition->operands.items;
    const Expression *value = operands[operands[1]->has_subquery];
    while (value->operands.count == 1 && !value->subquery)
        value = value->operands.items[0];
    bool is_alone = operands[0]->has_subquery != operands[1]->has_subquery;
    return is_alone && value->kind == EXPRESSION_SUBQUERY &&
                   !value->subquery->outer_columns.count && gives_one_row(value->subquery->plan)
               ? value
               : NULL;
}

static const Subquery *make_join(Planner *planner, const Expression *condition, Plan *join) {
    if (join_for_in(planner, condition, join))
        return condition->subquery;
    const Expression *value = single_value_operand(condition);
    if (!value)
        return NULL;
    ExpressionMap stand_in = {0};
    expression_map_put(planner->arena, &stand_in, value,
                       query_column(planner->query, value->subquery->columns.items[0]));
    *join =
        (Plan){.kind = PLAN_JOIN,
               .join = JOIN_INNER,
               .expressions = expression_pair(
                   planner->arena, expression_replace(planner->arena, condition, &stand_in), NULL)};
    return value->subquery;
}

// Puts the join on the lowest input of inner joins that has the columns.
static Plan *insert_join(Arena *arena, Plan *plan, const ColumnSet *columns, Plan join,
                         Plan *right) {
    for (size_t side = 0; plan->kind == PLAN_JOIN && plan->join == JOIN_INNER && side < 2; side++) {
        if (!column_set_has_all(&plan->inputs.items[side]->outputs, columns))
            continue;
        plan->inputs.items[side] =
            insert_join(arena, plan->inputs.items[side], columns, join, right);
        plan_refresh(arena, plan);
        return plan;
    }
    return plan_make(arena, join, plan, right);
}

static bool count_use(UNUSED void *owner, Subquery *subquery) {
    if (++subquery->use_count == 1)
        count_subquery_uses(subquery->plan);
    return true;
}

// A subquery can be in several places, as when HAVING names it by its alias, and then stays one.
void count_subquery_uses(const Plan *plan) {
    plan_visit_subqueries(plan, count_use, NULL);
    FOR_EACH (input, plan->inputs)
        count_subquery_uses(*input);
}

Plan *filter_with_joins(Planner *planner, Plan *input, ExpressionList conditions) {
    Arena *arena = planner->arena;
    ExpressionList left_over = {0};
    FOR_EACH (condition, conditions) {
        Plan join;
        ColumnSet columns = expression_columns(arena, *condition);
        bool may_move = (*condition)->has_subquery && !(*condition)->is_volatile &&
                        column_set_has_all(&input->outputs, &columns);
        const Subquery *subquery = may_move ? make_join(planner, *condition, &join) : NULL;
        if (subquery && subquery->use_count == 1)
            input =
                insert_join(arena, input, &columns, join, push_filters(planner, subquery->plan));
        else
            LIST_PUSH(arena, left_over, *condition);
    }
    return plan_filter(arena, input, left_over);
}
