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
        subquery->use_count != 1 || !text_equal(subquery->comparison, "="))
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
    while (!value->subquery && value->call &&
           (value->operands.count == 1 ||
            (value->operands.count == 2 &&
             value->operands.items[0]->has_subquery != value->operands.items[1]->has_subquery)))
        value = value->operands.items[!value->operands.items[0]->has_subquery];
    bool is_alone = operands[0]->has_subquery != operands[1]->has_subquery;
    return is_alone && value->subquery && value->kind == EXPRESSION_SUBQUERY &&
                   value->subquery->use_count == 1 && !value->subquery->outer_columns.count &&
                   !type_is_nested(value->type)
               ? value
               : NULL;
}

static const Expression *add_aggregate(Planner *planner, Plan *aggregate, const Expression *value) {
    LIST_PUSH(planner->arena, aggregate->calls, {.expression = value});
    LIST_PUSH(planner->arena, aggregate->defines,
              query_add_column(planner->query, NULL, value->type));
    return query_column(planner->query, LIST_LAST(aggregate->defines));
}

// Exactly one row: NULL if the subquery has none, and an error if it has more.
static Plan *as_one_row(Planner *planner, Plan *rows, const Expression **value) {
    Arena *arena = planner->arena;
    if (gives_one_row(rows))
        return rows;
    Plan aggregate = {.kind = PLAN_AGGREGATE};
    const Expression *one = expression_integer(arena, type_of(TYPE_BIGINT), 1);
    const Expression *count =
        add_aggregate(planner, &aggregate, planner_call(planner, "count", one, NULL));
    *value = add_aggregate(planner, &aggregate, planner_call(planner, "min", *value, NULL));
    const Expression *check = planner_call(
        planner, "$enforce", planner_call(planner, "<=", count, one),
        expression_string(arena,
                          bytes_of("a subquery that stands for a value gave more than one row")));
    return plan_filter(arena, plan_make(arena, aggregate, rows, NULL),
                       expression_pair(arena, check, NULL));
}

static const Expression *with_stand_in(Arena *arena, const Expression *condition,
                                       const Expression *subquery, const Expression *value) {
    ExpressionMap stand_in = {0};
    expression_map_put(arena, &stand_in, subquery, value);
    return expression_replace(arena, condition, &stand_in);
}

static Plan *join_for_value(Planner *planner, const Expression *condition, Plan *join) {
    Arena *arena = planner->arena;
    const Expression *operand = single_value_operand(condition);
    if (!operand)
        return NULL;
    const Expression *value = query_column(planner->query, operand->subquery->columns.items[0]);
    Plan *right = as_one_row(planner, operand->subquery->plan, &value);
    *join = (Plan){.kind = PLAN_JOIN,
                   .join = JOIN_INNER,
                   .expressions = expression_pair(
                       arena, with_stand_in(arena, condition, operand, value), NULL)};
    return right;
}

static Plan *join_for_exists(Planner *planner, const Expression *condition, Plan *join) {
    bool is_negated = expression_is_call(condition, "not");
    const Expression *exists = is_negated ? condition->operands.items[0] : condition;
    Decorrelated rows;
    if (exists->kind != EXPRESSION_EXISTS || exists->subquery->use_count != 1 ||
        !decorrelate_rows(planner, exists->subquery, &rows))
        return NULL;
    *join = (Plan){.kind = PLAN_JOIN,
                   .join = is_negated ? JOIN_ANTI : JOIN_SEMI,
                   .expressions = rows.conditions};
    return rows.plan;
}

// The right side of a join that does all the condition's work, or NULL.
static Plan *make_join(Planner *planner, const Expression *condition, Plan *join) {
    if (join_for_in(planner, condition, join))
        return condition->subquery->plan;
    Plan *right = join_for_exists(planner, condition, join);
    return right ? right : join_for_value(planner, condition, join);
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

// Joins to the input the values of the part's subqueries, and has the condition read them.
static void join_values(Planner *planner, const Expression *part, const Expression **condition,
                        Plan **input) {
    Arena *arena = planner->arena;
    Decorrelated right;
    for (size_t i = 0; part->has_subquery && !part->subquery && i < part->operands.count; i++)
        join_values(planner, part->operands.items[i], condition, input);
    if (!part->subquery || part->subquery->use_count != 1 ||
        !decorrelate_value(planner, part, &right))
        return;
    Plan join = {.kind = PLAN_JOIN, .join = JOIN_LEFT, .expressions = right.conditions};
    *input = plan_make(arena, join, *input, push_filters(planner, right.plan));
    *condition = with_stand_in(arena, *condition, part, right.value);
}

Plan *filter_with_joins(Planner *planner, Plan *input, ExpressionList conditions) {
    Arena *arena = planner->arena;
    ExpressionList left_over = {0};
    FOR_EACH (condition, conditions) {
        Plan join;
        ColumnSet columns = expression_columns(arena, *condition);
        bool may_move = (*condition)->has_subquery && !(*condition)->is_volatile &&
                        column_set_has_all(&input->outputs, &columns);
        Plan *right = may_move ? make_join(planner, *condition, &join) : NULL;
        if (right) {
            input = insert_join(arena, input, &columns, join, push_filters(planner, right));
            continue;
        }
        LIST_PUSH(arena, left_over, *condition);
        if (may_move)
            join_values(planner, *condition, &LIST_LAST(left_over), &input);
    }
    return plan_filter(arena, input, left_over);
}
