#include "plan/planner.h"

#include "algebra/serialize.h"
#include "expression/bind.h"
#include "plan/passes.h"

const Expression *planner_call(Planner *planner, const char *name, const Expression *first,
                               const Expression *second) {
    return expression_call_named(planner->context, planner->arena, name,
                                 expression_pair(planner->arena, first, second), planner->error);
}

static bool plan_subqueries(Planner *planner, const Plan *plan);

static bool plan_tree(Planner *planner, Plan **root, IndexList result, bool wants_order) {
    ColumnSet wanted = column_set_of(planner->arena, result);
    SortKeyList order = wants_order ? plan_order(*root) : (SortKeyList){0};
    FOR_EACH (key, order)
        column_set_add(planner->arena, &wanted, key->column);
    *root = prune(planner, push_filters(planner, *root), wanted, wants_order);
    mark_alike(planner, *root);
    return add_partial_steps(planner, *root) && plan_scans(planner, *root) &&
           plan_subqueries(planner, *root);
}

static bool plan_subquery(void *planner, Subquery *subquery) {
    // An expression may be used in more than one place.
    if (subquery->is_planned)
        return true;
    subquery->is_planned = true;
    return plan_tree(planner, &subquery->plan, subquery->columns, false);
}

static bool plan_subqueries(Planner *planner, const Plan *plan) {
    FOR_EACH (input, plan->inputs) {
        if (!plan_subqueries(planner, *input))
            return false;
    }
    return plan_visit_subqueries(plan, plan_subquery, planner);
}

// Replaces the query with what another process would make of it.
static bool read_back(const Context *context, Query *query, Error *error) {
    Buffer *bytes = buffer_create(query->arena);
    query_serialize(query, bytes);
    const Query *copy = query_deserialize(arena_copy(query->arena, context, sizeof *context),
                                          buffer_bytes(bytes), query->arena, error);
    if (copy)
        *query = *copy;
    return copy != NULL;
}

bool plan_query(const Context *context, const TableSource *tables, Query *query, Error *error) {
    Planner planner = {context, tables, query, query->arena, .error = error};
    count_subquery_uses(query->root);
    if (!plan_tree(&planner, &query->root, query_output_columns(query), true))
        return false;
    return !properties_flag(context->settings, "osmia.plan.serialize", false) ||
           read_back(context, query, error);
}
