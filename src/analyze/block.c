// Grows the plan of one SELECT, a clause at a time.
#include "analyze/analyzer.h"

#include <stdlib.h>

Block block_start(const Analyzer *analyzer) {
    return (Block){.first_column = analyzer->query->columns.count};
}

static bool is_lost(const Analyzer *analyzer, const Block *block, ColumnId column) {
    return column >= block->first_column && !column_set_has(&block->plan->outputs, column) &&
           !column_set_has(analyzer->outer_aggregates, column);
}

static bool fail_lost(Analyzer *analyzer, const Block *block, size_t position, ColumnId column) {
    const char *name = analyzer->query->columns.items[column].name;
    return analyzer_fail(analyzer, position, "column \"%s\" %s", name ? name : "?",
                         block->lost_column_cause ? block->lost_column_cause
                                                  : "cannot be used here");
}

static bool check_columns(Analyzer *analyzer, const Block *block, const Expression *expression) {
    if (expression->kind == EXPRESSION_COLUMN && is_lost(analyzer, block, expression->column))
        return fail_lost(analyzer, block, expression->position, expression->column);
    for (size_t i = 0; expression->subquery && i < expression->subquery->outer_columns.count; i++) {
        ColumnId column = expression->subquery->outer_columns.items[i];
        if (is_lost(analyzer, block, column))
            return fail_lost(analyzer, block, expression->position, column);
    }
    FOR_EACH (operand, expression->operands) {
        if (!check_columns(analyzer, block, *operand))
            return false;
    }
    return true;
}

static void find_repeated_draws(Arena *arena, const Expression *expression, ExpressionMap *seen,
                                ExpressionList *repeated) {
    if (!expression->is_volatile)
        return;
    if (!expression->call || !expression->call->is_volatile) {
        FOR_EACH (operand, expression->operands)
            find_repeated_draws(arena, *operand, seen, repeated);
    } else if (expression_map_get(seen, expression)) {
        LIST_PUSH(arena, *repeated, expression);
    } else {
        expression_map_put(arena, seen, expression, expression);
    }
}

// Writes the expression in terms of the plan's columns.
static const Expression *attach(Analyzer *analyzer, Block *block, const Expression *expression) {
    // `rand() BETWEEN a AND b` has its first operand twice, but must draw once.
    ExpressionMap seen = {0};
    ExpressionList repeated = {0};
    IndexList unused = {0};
    find_repeated_draws(analyzer->arena, expression, &seen, &repeated);
    if (!block_compute(analyzer, block, repeated, &unused))
        return NULL;
    expression = expression_replace(analyzer->arena, expression, &block->computed);
    return check_columns(analyzer, block, expression) ? expression : NULL;
}

bool block_compute(Analyzer *analyzer, Block *block, ExpressionList values, IndexList *columns) {
    Arena *arena = analyzer->arena;
    Plan project = {.kind = PLAN_PROJECT};
    ExpressionMap added = {0};
    FOR_EACH (value, values) {
        const Expression *known = expression_map_get(&added, *value);
        const Expression *attached = known ? known : expression_map_get(&block->computed, *value);
        attached = attached ? attached : attach(analyzer, block, *value);
        if (!attached)
            return false;
        if (!known && (attached->kind != EXPRESSION_COLUMN ||
                       !column_set_has(&block->plan->outputs, attached->column))) {
            LIST_PUSH(arena, project.expressions, attached);
            LIST_PUSH(arena, project.defines,
                      query_add_column(analyzer->query, NULL, attached->type));
            attached = query_column(analyzer->query, LIST_LAST(project.defines));
            expression_map_put(arena, &added, *value, attached);
        }
        LIST_PUSH(arena, *columns, attached->column);
    }
    FOR_EACH (value, values) {
        const Expression *column = expression_map_get(&added, *value);
        if (column)
            expression_map_put(arena, &block->computed, *value, column);
    }
    if (project.defines.count)
        block->plan = plan_make(arena, project, block->plan, NULL);
    return true;
}

bool block_compute_order(Analyzer *analyzer, Block *block, OrderTermList terms,
                         SortKeyList *order) {
    ExpressionList values = {0};
    IndexList columns = {0};
    FOR_EACH (term, terms)
        LIST_PUSH(analyzer->arena, values, term->value);
    if (!block_compute(analyzer, block, values, &columns))
        return false;
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(analyzer->arena, *order, terms.items[i].key);
        LIST_LAST(*order).column = columns.items[i];
    }
    return true;
}

bool block_filter(Analyzer *analyzer, Block *block, const Expression *condition) {
    condition = condition ? attach(analyzer, block, condition) : NULL;
    if (!condition)
        return false;
    ExpressionList conjuncts = {0};
    expression_add_conjuncts(analyzer->arena, condition, &conjuncts);
    block->plan = plan_filter(analyzer->arena, block->plan, conjuncts);
    return true;
}

bool block_generate(Analyzer *analyzer, Block *block, size_t position, const Expression *call,
                    TextList names, bool is_outer, NamedColumnList *columns) {
    call = attach(analyzer, block, call);
    if (!call)
        return false;
    const FieldList *fields = &type_child(call->type, 0)->children;
    if (names.count && names.count != fields->count)
        return analyzer_fail(analyzer, position, "%s gives %zu columns here, but AS names %zu",
                             call->call->function->name, fields->count, names.count);
    Plan generate = {.kind = PLAN_GENERATE,
                     .expressions = expression_pair(analyzer->arena, call, NULL),
                     .is_outer = is_outer};
    for (size_t i = 0; i < fields->count; i++) {
        const char *name = names.count ? names.items[i] : fields->items[i].name;
        LIST_PUSH(analyzer->arena, generate.defines,
                  query_add_column(analyzer->query, name, fields->items[i].type));
        LIST_PUSH(analyzer->arena, *columns, {.name = name, .column = LIST_LAST(generate.defines)});
    }
    block->plan = plan_make(analyzer->arena, generate, block->plan, NULL);
    return true;
}

// Gives the call columns for arguments. Its constants stay, since it was bound with them.
static bool compute_arguments(Analyzer *analyzer, Block *block, GroupCall *call) {
    Expression changed = *call->expression;
    changed.operands = (ExpressionList){0};
    FOR_EACH (argument, call->expression->operands) {
        IndexList column = {0};
        if (!(*argument)->constant &&
            !block_compute(analyzer, block, expression_pair(analyzer->arena, *argument, NULL),
                           &column))
            return false;
        LIST_PUSH(analyzer->arena, changed.operands,
                  column.count ? query_column(analyzer->query, column.items[0]) : *argument);
    }
    call->expression = expression_make(analyzer->arena, changed);
    return true;
}

static int compare_sizes(const void *left, const void *right) {
    size_t left_size = (*(const Expression *const *)left)->size;
    size_t right_size = (*(const Expression *const *)right)->size;
    return (left_size > right_size) - (left_size < right_size);
}

// Computes all the calls' arguments in a few steps, not one each. The small ones go first, since
// larger ones often contain them.
static bool compute_all_arguments(Analyzer *analyzer, Block *block, PendingCallList calls) {
    ExpressionList values = {0};
    FOR_EACH (pending, calls) {
        FOR_EACH (argument, pending->call.expression->operands) {
            if (!(*argument)->constant)
                LIST_PUSH(analyzer->arena, values, *argument);
        }
    }
    if (values.count)
        qsort(values.items, values.count, sizeof *values.items, compare_sizes);
    IndexList unused = {0};
    for (size_t first = 0, end = 0; first < values.count; first = end) {
        while (end < values.count && values.items[end]->size * 2 < values.items[first]->size * 3)
            end++;
        if (!block_compute(analyzer, block,
                           (ExpressionList){.items = values.items + first, .count = end - first},
                           &unused))
            return false;
    }
    return true;
}

static bool add_calls(Analyzer *analyzer, Block *block, PendingCallList calls, Plan *node) {
    if (!compute_all_arguments(analyzer, block, calls))
        return false;
    FOR_EACH (pending, calls) {
        IndexList partition = {0};
        if (!compute_arguments(analyzer, block, &pending->call) ||
            !block_compute(analyzer, block, pending->partition, &partition) ||
            !block_compute_order(analyzer, block, pending->order, &pending->call.order))
            return false;
        pending->call.partition = column_set_of(analyzer->arena, partition);
        LIST_PUSH(analyzer->arena, node->calls, pending->call);
        LIST_PUSH(analyzer->arena, node->defines, pending->column);
    }
    return true;
}

bool block_aggregate(Analyzer *analyzer, Block *block, IndexList grouping_sets) {
    Arena *arena = analyzer->arena;
    Plan aggregate = {.kind = PLAN_AGGREGATE, .grouping_sets = grouping_sets};
    IndexList columns = {0};
    if (!block_compute(analyzer, block, block->group_keys, &columns) ||
        !add_calls(analyzer, block, block->aggregates, &aggregate))
        return false;
    if (grouping_sets.count)
        LIST_PUSH(arena, aggregate.defines, block->grouping_mask->column);
    block->computed = (ExpressionMap){0};
    ColumnSet keys = {0};
    for (size_t i = 0; i < columns.count; i++) {
        if (!column_set_has(&keys, columns.items[i]))
            LIST_PUSH(arena, aggregate.keys, columns.items[i]);
        column_set_add(arena, &keys, columns.items[i]);
        expression_map_put(arena, &block->computed, block->group_keys.items[i],
                           query_column(analyzer->query, columns.items[i]));
    }
    block->plan = plan_make(arena, aggregate, block->plan, NULL);
    block->aggregates = (PendingCallList){0};
    return true;
}

static bool add_windows(Analyzer *analyzer, Block *block, PendingCallList calls) {
    Plan window = {.kind = PLAN_WINDOW};
    if (!add_calls(analyzer, block, calls, &window))
        return false;
    if (window.calls.count)
        block->plan = plan_make(analyzer->arena, window, block->plan, NULL);
    return true;
}

bool block_windows(Analyzer *analyzer, Block *block) {
    return add_windows(analyzer, block, block->inner_windows) &&
           add_windows(analyzer, block, block->windows);
}
