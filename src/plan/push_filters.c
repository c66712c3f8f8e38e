#include "plan/passes.h"

#include "expression/bind.h"

// Putting a column's definition in its place repeats that work, and can do so at every level.
enum {
    MOST_ADDED_PARTS = 64,
    TALLEST_MOVED_CONDITION = 1000
};

static Plan *push(Planner *planner, Plan *plan, ExpressionList conditions);

// Conditions on their way down, parted into those that go on and those that stay above a node.
typedef struct Parting {
    ExpressionList going;
    ExpressionList staying;
} Parting;

static bool is_movable(Arena *arena, const Expression *condition, const ColumnSet *columns) {
    ColumnSet read = expression_columns(arena, condition);
    return !condition->is_volatile && !condition->has_subquery &&
           column_set_has_all(columns, &read);
}

static Parting part(Arena *arena, ExpressionList conditions, const ColumnSet *columns) {
    Parting parting = {0};
    FOR_EACH (condition, conditions) {
        ExpressionList *list =
            columns && is_movable(arena, *condition, columns) ? &parting.going : &parting.staying;
        LIST_PUSH(arena, *list, *condition);
    }
    return parting;
}

static void add_all(Arena *arena, ExpressionList *list, ExpressionList more) {
    FOR_EACH (expression, more)
        LIST_PUSH(arena, *list, *expression);
}

static Plan *finish(Planner *planner, Plan *plan, ExpressionList staying) {
    plan_refresh(planner->arena, plan);
    return plan_filter(planner->arena, plan, staying);
}

static Plan *push_through_filter(Planner *planner, Plan *filter, ExpressionList conditions) {
    ExpressionList own = {0};
    FOR_EACH (condition, filter->expressions)
        add_factored(planner->arena, *condition, &own);
    Parting parting = part(planner->arena, own, &plan_input(filter)->outputs);
    add_all(planner->arena, &parting.going, conditions);
    return filter_with_joins(planner, push(planner, plan_input(filter), parting.going),
                             parting.staying);
}

static Plan *push_through_project(Planner *planner, Plan *project, ExpressionList conditions) {
    Arena *arena = planner->arena;
    ExpressionMap definitions = {0};
    for (size_t i = 0; conditions.count && i < project->defines.count; i++)
        expression_map_put(arena, &definitions,
                           query_column(planner->query, project->defines.items[i]),
                           project->expressions.items[i]);
    Parting parting = {0};
    FOR_EACH (condition, conditions) {
        const Expression *below =
            expression_fold(arena, expression_replace(arena, *condition, &definitions));
        bool is_small = below->size <= (*condition)->size + MOST_ADDED_PARTS &&
                        below->height <= TALLEST_MOVED_CONDITION;
        if (is_small && is_movable(arena, below, &plan_input(project)->outputs))
            expression_add_conjuncts(arena, below, &parting.going);
        else
            LIST_PUSH(arena, parting.staying, *condition);
    }
    project->inputs.items[0] = push(planner, plan_input(project), parting.going);
    return finish(planner, project, parting.staying);
}

static Plan *push_into_each_input(Planner *planner, Plan *plan, ExpressionList conditions) {
    Arena *arena = planner->arena;
    for (size_t input = 0; input < plan->inputs.count; input++) {
        ExpressionMap columns = {0};
        for (size_t i = 0; conditions.count && i < plan->defines.count; i++)
            expression_map_put(
                arena, &columns, query_column(planner->query, plan->defines.items[i]),
                query_column(planner->query, plan->input_columns.items[input].items[i]));
        ExpressionList renamed = {0};
        FOR_EACH (condition, conditions)
            LIST_PUSH(arena, renamed, expression_replace(arena, *condition, &columns));
        plan->inputs.items[input] = push(planner, plan->inputs.items[input], renamed);
    }
    return finish(planner, plan, (ExpressionList){0});
}

// A join that pads one side with NULLs need not, if a condition above it drops those rows.
static JoinKind tighten_join(const Plan *join, ExpressionList conditions) {
    if (join->join == JOIN_SEMI || join->join == JOIN_ANTI)
        return join->join;
    bool pads_left = join->join == JOIN_RIGHT || join->join == JOIN_FULL;
    bool pads_right = join->join == JOIN_LEFT || join->join == JOIN_FULL;
    FOR_EACH (condition, conditions) {
        pads_left &= !rejects_nulls(*condition, &join->inputs.items[0]->outputs);
        pads_right &= !rejects_nulls(*condition, &join->inputs.items[1]->outputs);
    }
    if (pads_left)
        return pads_right ? JOIN_FULL : JOIN_RIGHT;
    return pads_right ? JOIN_LEFT : JOIN_INNER;
}

// Moves to a side the conditions that are only about it, and copies what the others say about it.
static void move_to_side(Arena *arena, ExpressionList *conditions, const Plan *side,
                         ExpressionList *pushed) {
    ExpressionList left_over = {0};
    FOR_EACH (condition, *conditions) {
        const Expression *weaker = weaken(arena, *condition, &side->outputs);
        if (weaker)
            expression_add_conjuncts(arena, weaker, pushed);
        if (weaker != *condition)
            LIST_PUSH(arena, left_over, *condition);
    }
    *conditions = left_over;
}

// With `a = b`, what is known of a holds for the b that it meets: that prunes both tables'
// partitions.
static void carry_across(Planner *planner, const Plan *join, ExpressionList known, const Plan *side,
                         ExpressionList *pushed) {
    Arena *arena = planner->arena;
    ExpressionMap partners = {0};
    FOR_EACH (condition, join->expressions) {
        ColumnId columns[2];
        if (!expression_is_column_equality(*condition, &columns[0], &columns[1]))
            continue;
        // 0.0 equals -0.0, and yet a function can tell them apart.
        Layout layout = query_column_type(planner->query, columns[0])->layout;
        size_t target = column_set_has(&side->outputs, columns[1]);
        if ((layout == LAYOUT_INTEGER || layout == LAYOUT_STRING) &&
            !column_set_has(&side->outputs, columns[!target]))
            expression_map_put(arena, &partners, (*condition)->operands.items[!target],
                               (*condition)->operands.items[target]);
    }
    FOR_EACH (condition, known) {
        const Expression *carried = expression_replace(arena, *condition, &partners);
        if (carried != *condition && is_movable(arena, carried, &side->outputs))
            LIST_PUSH(arena, *pushed, carried);
    }
}

// The conditions that the rows of a side are known to meet already, such as a subquery's WHERE.
static void add_known(Arena *arena, const Plan *plan, ExpressionList *known) {
    for (; plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER; plan = plan_input(plan)) {
        if (plan->kind == PLAN_FILTER)
            add_all(arena, known, plan->expressions);
    }
}

static Plan *push_through_join(Planner *planner, Plan *join, ExpressionList conditions) {
    Arena *arena = planner->arena;
    join->join = tighten_join(join, conditions);
    JoinKind kind = join->join;
    // A condition from above can go to a side that is never padded with NULLs, and one from ON to a
    // side whose rows matter only when they match.
    bool is_never_padded[2] = {kind != JOIN_RIGHT && kind != JOIN_FULL,
                               kind == JOIN_INNER || kind == JOIN_RIGHT};
    ExpressionList on = {0};
    FOR_EACH (condition, join->expressions)
        add_factored(arena, *condition, &on);
    ExpressionList pushed[2] = {{0}};
    ExpressionList known[2] = {{0}};
    for (size_t side = 0; side < 2; side++) {
        if (is_never_padded[side])
            move_to_side(arena, &conditions, join->inputs.items[side], &pushed[side]);
        if (join_side_needs_match(kind, side))
            move_to_side(arena, &on, join->inputs.items[side], &pushed[side]);
        add_all(arena, &known[side], pushed[side]);
        add_known(arena, join->inputs.items[side], &known[side]);
    }
    if (kind == JOIN_INNER) {
        add_all(arena, &on, conditions);
        conditions = (ExpressionList){0};
    }
    join->expressions = on;
    for (size_t side = 0; side < 2; side++) {
        if (join_side_needs_match(kind, side))
            carry_across(planner, join, known[!side], join->inputs.items[side], &pushed[side]);
        join->inputs.items[side] = push(planner, join->inputs.items[side], pushed[side]);
    }
    return finish(planner, join, conditions);
}

// The columns that a condition may read and still move below the node, or NULL if none may move.
static const ColumnSet *passable_columns(Arena *arena, const Plan *plan) {
    ColumnSet *columns = arena_copy(arena, &plan_input(plan)->outputs, sizeof *columns);
    if (plan->kind == PLAN_LIMIT || plan->kind == PLAN_SCRIPT ||
        (plan->kind == PLAN_AGGREGATE && (!plan->keys.count || plan->grouping_sets.count)))
        return NULL;
    if (plan->kind == PLAN_AGGREGATE)
        *columns = column_set_of(arena, plan->keys);
    for (size_t i = 0; plan->kind == PLAN_WINDOW && i < plan->calls.count; i++)
        *columns = column_set_intersection(arena, columns, &plan->calls.items[i].partition);
    return columns;
}

static ExpressionList without_repeats(Arena *arena, ExpressionList conditions) {
    ExpressionMap seen = {0};
    ExpressionList unique = {0};
    FOR_EACH (condition, conditions) {
        if (!expression_map_get(&seen, *condition))
            LIST_PUSH(arena, unique, *condition);
        expression_map_put(arena, &seen, *condition, *condition);
    }
    return unique;
}

// The conditions are all movable, and read only the plan's outputs.
static Plan *push(Planner *planner, Plan *plan, ExpressionList conditions) {
    conditions = without_repeats(planner->arena, conditions);
    if (!plan->inputs.count)
        return plan_filter(planner->arena, plan, conditions);
    if (plan->input_columns.count)
        return push_into_each_input(planner, plan, conditions);
    if (plan_takes_rows_in_turn(plan) || plan_has_closing_rows(plan)) {
        plan->inputs.items[0] = push_filters(planner, plan_input(plan));
        return finish(planner, plan, conditions);
    }
    if (plan->kind == PLAN_FILTER)
        return push_through_filter(planner, plan, conditions);
    if (plan->kind == PLAN_PROJECT)
        return push_through_project(planner, plan, conditions);
    if (plan->kind == PLAN_JOIN)
        return push_through_join(planner, plan, conditions);
    Parting parting = part(planner->arena, conditions, passable_columns(planner->arena, plan));
    plan->inputs.items[0] = push(planner, plan_input(plan), parting.going);
    return finish(planner, plan, parting.staying);
}

Plan *push_filters(Planner *planner, Plan *plan) {
    return push(planner, plan, (ExpressionList){0});
}
