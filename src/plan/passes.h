// The planner's passes, in the order that it runs them.
#pragma once

#include "algebra/plan.h"
#include "catalog/table_source.h"

typedef struct Planner {
    const Context *context;
    const TableSource *tables;
    Query *query;
    Arena *arena;
    Error *error;
    Map descriptions; // of the nodes that mark_alike has seen
    size_t description_count;
} Planner;

// Moves each condition as near to the scans as it can go. Returns the new root.
Plan *push_filters(Planner *planner, Plan *plan);
// Drops the columns, calls and sorts that the result does not depend on. Returns the new root.
Plan *prune(Planner *planner, Plan *plan, ColumnSet wanted, bool wants_order);
// Sets the `likeness` of nodes that give the same rows as others. Returns a number for those rows.
size_t mark_alike(Planner *planner, Plan *plan);
// Puts partial aggregates and sorts under whole ones, to run in the threads that scan.
MUST_CHECK bool add_partial_steps(Planner *planner, Plan *plan);
// Prunes partitions, and has each scan's handler make its splits.
MUST_CHECK bool plan_scans(Planner *planner, Plan *plan);

// A call of a built-in function, with arguments that are known to suit it. `second` may be NULL.
const Expression *planner_call(Planner *planner, const char *name, const Expression *first,
                               const Expression *second);
// A scan as it was before its handler planned it.
Scan scan_unplanned(const Scan *scan);

// subquery_joins.c

void count_subquery_uses(const Plan *plan);
// As plan_filter, with joins in place of the subqueries that allow it.
Plan *filter_with_joins(Planner *planner, Plan *input, ExpressionList conditions);

// correlation.c

// A subquery as the right side of a join.
typedef struct Decorrelated {
    Plan *plan;
    ExpressionList conditions; // of the join
    const Expression *value;   // what then stands for the subquery
} Decorrelated;

// For a semi or anti join, which needs no `value`. Each of these changes the subquery if it is
// true.
bool decorrelate_rows(Planner *planner, const Subquery *subquery, Decorrelated *result);
// For a left join, in which each row has at most one partner.
bool decorrelate_value(Planner *planner, const Expression *subquery, Decorrelated *result);

// conditions.c

// The part of a condition that speaks only of `columns`: it holds wherever the condition does.
// NULL if there is no such part.
const Expression *weaken(Arena *arena, const Expression *condition, const ColumnSet *columns);
// Adds the condition's conjuncts, taking out of an OR those that all its terms share.
void add_factored(Arena *arena, const Expression *condition, ExpressionList *conjuncts);
// Whether the condition cannot hold when all the columns are NULL.
bool rejects_nulls(const Expression *condition, const ColumnSet *columns);

// predicate.c

// What the conditions say about the scan's columns. `is_exact` tells whether that is all they say.
const Predicate *predicate_of(Arena *arena, const Plan *scan, ExpressionList conditions,
                              bool *is_exact);
// What it says about them that `key` has one of the values.
const Predicate *predicate_of_values(Arena *arena, const Plan *scan, const Expression *key,
                                     RangeList values);
