#include "algebra/plan.h"

ColumnId query_add_column(Query *query, const char *name, const Type *type) {
    LIST_PUSH(query->arena, query->columns, {.name = name, .type = type});
    return query->columns.count - 1;
}

const Type *query_column_type(const Query *query, ColumnId column) {
    return query->columns.items[column].type;
}

const Expression *query_column(const Query *query, ColumnId column) {
    return expression_column(query->arena, column, query_column_type(query, column));
}

IndexList query_output_columns(const Query *query) {
    IndexList columns = {0};
    FOR_EACH (output, query->outputs)
        LIST_PUSH(query->arena, columns, output->column);
    return columns;
}

static ColumnSet passed_columns(Arena *arena, const Plan *plan) {
    if (plan->kind == PLAN_AGGREGATE)
        return column_set_of(arena, plan->keys);
    if (!plan->inputs.count || plan->input_columns.count || plan->script)
        return (ColumnSet){0};
    if (plan->kind != PLAN_JOIN || plan->join == JOIN_SEMI || plan->join == JOIN_ANTI)
        return plan_input(plan)->outputs;
    return column_set_union(arena, &plan_input(plan)->outputs, &plan->inputs.items[1]->outputs);
}

void plan_refresh(Arena *arena, Plan *plan) {
    plan->outputs = passed_columns(arena, plan);
    if (plan->defines.count) {
        ColumnSet defined = column_set_of(arena, plan->defines);
        plan->outputs = column_set_union(arena, &plan->outputs, &defined);
    }
    plan->height = 0;
    FOR_EACH (input, plan->inputs)
        plan->height = max_size(plan->height, (*input)->height + 1);
}

Plan *plan_make(Arena *arena, Plan parts, Plan *first_input, Plan *second_input) {
    Plan *plan = arena_copy(arena, &parts, sizeof parts);
    if (first_input)
        LIST_PUSH(arena, plan->inputs, first_input);
    if (second_input)
        LIST_PUSH(arena, plan->inputs, second_input);
    plan_refresh(arena, plan);
    return plan;
}

Plan *plan_filter(Arena *arena, Plan *input, ExpressionList conditions) {
    return conditions.count
               ? plan_make(arena, (Plan){.kind = PLAN_FILTER, .expressions = conditions}, input,
                           NULL)
               : input;
}

Plan *join_on_conditions(Arena *arena, Plan *left, Plan *right, ExpressionList conditions,
                         const ColumnSet *wanted, ExpressionList *rest) {
    Plan *join = plan_make(arena, (Plan){.kind = PLAN_JOIN, .join = JOIN_INNER}, left, right);
    ColumnSet needed = column_set_of(arena, columns_in_order(*wanted));
    *rest = (ExpressionList){0};
    FOR_EACH (condition, conditions) {
        ColumnSet columns = expression_columns(arena, *condition);
        if (column_set_has_all(&join->outputs, &columns)) {
            LIST_PUSH(arena, join->expressions, *condition);
        } else {
            LIST_PUSH(arena, *rest, *condition);
            expression_add_columns(arena, *condition, &needed);
        }
    }
    join->outputs = column_set_intersection(arena, &join->outputs, &needed);
    return join;
}

static void add_order(Arena *arena, SortKeyList order, ColumnSet *columns) {
    FOR_EACH (key, order)
        column_set_add(arena, columns, key->column);
}

ColumnSet plan_reads(Arena *arena, const Plan *plan) {
    ColumnSet columns = column_set_of(arena, plan->keys);
    add_order(arena, plan->order, &columns);
    add_order(arena, plan_needed_order(plan), &columns);
    FOR_EACH (expression, plan->expressions)
        expression_add_columns(arena, *expression, &columns);
    FOR_EACH (call, plan->calls) {
        expression_add_columns(arena, call->expression, &columns);
        add_order(arena, call->order, &columns);
        FOR_EACH (column, call->partition)
            column_set_add(arena, &columns, *column);
    }
    FOR_EACH (list, plan->input_columns) {
        FOR_EACH (column, *list)
            column_set_add(arena, &columns, *column);
    }
    return columns;
}

static ColumnSet reads_from_outside(Arena *arena, const Plan *plan) {
    ColumnSet columns = plan_reads(arena, plan);
    if (plan->input_columns.count)
        return (ColumnSet){0};
    FOR_EACH (input, plan->inputs)
        columns = column_set_difference(arena, &columns, &(*input)->outputs);
    return columns;
}

ColumnSet plan_outer_columns(Arena *arena, const Plan *plan) {
    ColumnSet columns = reads_from_outside(arena, plan);
    FOR_EACH (input, plan->inputs) {
        ColumnSet below = plan_outer_columns(arena, *input);
        if (below.count)
            columns = column_set_union(arena, &columns, &below);
    }
    return columns;
}

bool plan_is_self_contained(Arena *arena, const Plan *plan) {
    FOR_EACH (expression, plan->expressions) {
        if ((*expression)->has_subquery)
            return false;
    }
    return !reads_from_outside(arena, plan).count;
}

static bool visit_subqueries(const Expression *expression, bool (*visit)(void *, Subquery *),
                             void *owner) {
    if (!expression->has_subquery)
        return true;
    FOR_EACH (operand, expression->operands) {
        if (!visit_subqueries(*operand, visit, owner))
            return false;
    }
    return !expression->subquery || visit(owner, expression->subquery);
}

bool plan_visit_subqueries(const Plan *plan, bool (*visit)(void *owner, Subquery *subquery),
                           void *owner) {
    FOR_EACH (expression, plan->expressions) {
        if (!visit_subqueries(*expression, visit, owner))
            return false;
    }
    return true;
}

static bool keeps_rows_in_place(const Plan *plan) {
    return plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT || plan->kind == PLAN_GENERATE ||
           plan->kind == PLAN_LIMIT;
}

SortKeyList plan_order(const Plan *plan) {
    while (keeps_rows_in_place(plan))
        plan = plan_input(plan);
    return plan->kind == PLAN_SORT && !plan->is_partial ? plan->order : (SortKeyList){0};
}

bool plan_distribution(const Plan *plan, IndexList *keys) {
    while (keeps_rows_in_place(plan) || plan->kind == PLAN_SORT)
        plan = plan_input(plan);
    *keys = plan->keys;
    return plan->kind == PLAN_EXCHANGE;
}

bool plan_takes_rows_in_turn(const Plan *plan) {
    CallState state = plan->script ? STATE_UNKNOWN : STATE_NONE;
    for (size_t i = 0; keeps_rows_in_place(plan) && i < plan->expressions.count; i++)
        state =
            state > plan->expressions.items[i]->state ? state : plan->expressions.items[i]->state;
    return state == STATE_KEPT ||
           (state == STATE_UNKNOWN && (plan_order(plan_input(plan)).count ||
                                       plan_distribution(plan_input(plan), &(IndexList){0})));
}

bool plan_has_closing_rows(const Plan *plan) {
    const Call *call = plan->kind == PLAN_GENERATE ? plan->expressions.items[0]->call : NULL;
    return call && call->closing_kernel;
}

// Scripts sort a subquery so that collect_list, or row_number() OVER (), follows that order.
SortKeyList plan_needed_order(const Plan *plan) {
    bool needs_order = plan->kind == PLAN_LIMIT || plan_takes_rows_in_turn(plan);
    FOR_EACH (call, plan->calls) {
        const Aggregate *aggregate = call->expression->call->aggregate;
        needs_order |= plan->kind == PLAN_WINDOW ? !call->order.count : aggregate->depends_on_order;
    }
    return needs_order ? plan_order(plan_input(plan)) : (SortKeyList){0};
}
