// Frees a subquery from its enclosing query, when only conditions of its WHERE tie it to that.
#include "plan/passes.h"

// Writing out projections one within another can double a value at each.
enum {
    MOST_VALUE_PARTS = 1000
};

// `inner = outer`, in either order.
typedef struct Tie {
    const Expression *inner;
    const Expression *outer;
} Tie;

typedef LIST(Tie) TieList;

static Plan *below_projects(Plan *plan) {
    while (plan->kind == PLAN_PROJECT)
        plan = plan_input(plan);
    return plan;
}

static bool find_tie(Arena *arena, const Expression *condition, const ColumnSet *inner, Tie *tie) {
    for (size_t side = 0; side < 2 && expression_is_call(condition, "="); side++) {
        *tie = (Tie){condition->operands.items[side], condition->operands.items[!side]};
        ColumnSet own = expression_columns(arena, tie->inner);
        ColumnSet other = expression_columns(arena, tie->outer);
        if (own.count && column_set_has_all(inner, &own) && !column_set_has_any(inner, &other))
            return !type_is_nested(tie->inner->type);
    }
    return false;
}

// Takes out of the filter the conditions that read the enclosing query, if nothing else does and
// some are ties. Without `others`, all must be.
static bool take_conditions(Arena *arena, const Subquery *subquery, Plan *filter, TieList *ties,
                            ExpressionList *others) {
    if (filter->kind != PLAN_FILTER)
        return false;
    ExpressionList conditions = {0};
    ExpressionList kept = {0};
    FOR_EACH (condition, filter->expressions)
        add_factored(arena, *condition, &conditions);
    FOR_EACH (condition, conditions) {
        ColumnSet columns = expression_columns(arena, *condition);
        Tie tie;
        if (column_set_has_all(&filter->outputs, &columns)) {
            LIST_PUSH(arena, kept, *condition);
            continue;
        }
        bool is_tie = find_tie(arena, *condition, &filter->outputs, &tie);
        if ((*condition)->has_subquery || (*condition)->is_volatile || (!is_tie && !others))
            return false;
        if (is_tie)
            LIST_PUSH(arena, *ties, tie);
        if (others)
            LIST_PUSH(arena, *others, *condition);
    }
    conditions = filter->expressions;
    filter->expressions = kept;
    bool is_free = ties->count && !plan_outer_columns(arena, subquery->plan).count;
    if (!is_free)
        filter->expressions = conditions;
    return is_free;
}

bool decorrelate_rows(Planner *planner, const Subquery *subquery, Decorrelated *result) {
    *result = (Decorrelated){.plan = below_projects(subquery->plan)};
    return take_conditions(planner->arena, subquery, result->plan, &(TieList){0},
                           &result->conditions);
}

// Groups the rows by the inner side of each tie.
static void group_by_ties(Planner *planner, Plan aggregate, Plan *rows, TieList ties,
                          Decorrelated *result) {
    Arena *arena = planner->arena;
    Plan project = {.kind = PLAN_PROJECT};
    aggregate.inputs = (PlanList){0};
    FOR_EACH (tie, ties) {
        ColumnId key = query_add_column(planner->query, NULL, tie->inner->type);
        LIST_PUSH(arena, project.expressions, tie->inner);
        LIST_PUSH(arena, project.defines, key);
        LIST_PUSH(arena, aggregate.keys, key);
        LIST_PUSH(arena, result->conditions,
                  planner_call(planner, "=", tie->outer, query_column(planner->query, key)));
    }
    result->plan = plan_make(arena, aggregate, plan_make(arena, project, rows, NULL), NULL);
}

static bool decorrelate_exists(Planner *planner, const Subquery *subquery, Decorrelated *result) {
    Plan *filter = below_projects(subquery->plan);
    TieList ties = {0};
    if (!take_conditions(planner->arena, subquery, filter, &ties, NULL))
        return false;
    group_by_ties(planner, (Plan){.kind = PLAN_AGGREGATE}, filter, ties, result);
    result->value = planner_call(planner, "isnotnull",
                                 query_column(planner->query, result->plan->keys.items[0]), NULL);
    return true;
}

// A row without a partner gets NULLs, which is what these give for no rows, but for count.
static bool is_known_for_no_rows(const Plan *aggregate) {
    FOR_EACH (each, aggregate->calls) {
        const char *name = each->expression->call->function->name;
        if (!text_equal(name, "sum") && !text_equal(name, "min") && !text_equal(name, "max") &&
            !text_equal(name, "count"))
            return false;
    }
    return true;
}

static const Expression *zero_if_null(Arena *arena, const Expression *count) {
    ExpressionList operands =
        expression_pair(arena, count, expression_integer(arena, count->type, 0));
    return expression_make(
        arena,
        (Expression){.kind = EXPRESSION_COALESCE, .type = count->type, .operands = operands});
}

// The subquery's value, over the columns of its aggregate.
static const Expression *value_over_aggregate(Planner *planner, const Subquery *subquery) {
    Arena *arena = planner->arena;
    const Expression *value = query_column(planner->query, subquery->columns.items[0]);
    for (const Plan *plan = subquery->plan;; plan = plan_input(plan)) {
        ExpressionMap meanings = {0};
        for (size_t i = 0; i < plan->defines.count; i++) {
            const Expression *column = query_column(planner->query, plan->defines.items[i]);
            if (plan->kind == PLAN_PROJECT)
                expression_map_put(arena, &meanings, column, plan->expressions.items[i]);
            else if (expression_is_call(plan->calls.items[i].expression, "count"))
                expression_map_put(arena, &meanings, column, zero_if_null(arena, column));
        }
        value = expression_replace(arena, value, &meanings);
        if (plan->kind != PLAN_PROJECT || value->size > MOST_VALUE_PARTS)
            return value;
    }
}

static bool decorrelate_aggregate(Planner *planner, const Subquery *subquery,
                                  Decorrelated *result) {
    const Plan *aggregate = below_projects(subquery->plan);
    if (aggregate->kind != PLAN_AGGREGATE || aggregate->keys.count ||
        !is_known_for_no_rows(aggregate))
        return false;
    const Expression *value = result->value = value_over_aggregate(planner, subquery);
    Plan *rows = plan_input(aggregate);
    TieList ties = {0};
    if (value->size > MOST_VALUE_PARTS || value->is_volatile || value->has_subquery ||
        !take_conditions(planner->arena, subquery, below_projects(rows), &ties, NULL))
        return false;
    group_by_ties(planner, *aggregate, rows, ties, result);
    return true;
}

bool decorrelate_value(Planner *planner, const Expression *subquery, Decorrelated *result) {
    *result = (Decorrelated){0};
    if (subquery->kind == EXPRESSION_EXISTS)
        return decorrelate_exists(planner, subquery->subquery, result);
    return subquery->kind == EXPRESSION_SUBQUERY &&
           decorrelate_aggregate(planner, subquery->subquery, result);
}
