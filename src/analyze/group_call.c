// Calls of aggregate and window functions.
#include "analyze/analyzer.h"
#include "functions/builtins.h"

OrderTerm order_term(const Analyzer *analyzer, const OrderSyntax *syntax, const Expression *value) {
    bool nulls_are_largest = analyzer_flag(analyzer, "hive.default.nulls.last", true);
    bool nulls_first = syntax->nulls == NULLS_DEFAULT ? syntax->is_descending == nulls_are_largest
                                                      : syntax->nulls == NULLS_FIRST;
    return (OrderTerm){value, {.is_descending = syntax->is_descending, .nulls_first = nulls_first}};
}

static const WindowSyntax *find_window(const SelectSyntax *select, const char *name) {
    FOR_EACH (window, select->windows) {
        if (text_equal((*window)->name, name))
            return *window;
    }
    return NULL;
}

// Takes each part that the window leaves out from the one that it builds on.
static bool complete_window(Analyzer *analyzer, const SelectSyntax *select, WindowSyntax *window) {
    for (size_t steps = 0; window->base; steps++) {
        const WindowSyntax *base = find_window(select, window->base);
        if (!base)
            return analyzer_fail(analyzer, window->position, "there is no window \"%s\"",
                                 window->base);
        if (steps == select->windows.count)
            return analyzer_fail(analyzer, window->position, "window \"%s\" builds on itself",
                                 window->base);
        if (!window->partition.count)
            window->partition = base->partition;
        if (!window->order.count)
            window->order = base->order;
        if (window->frame.unit == FRAME_DEFAULT)
            window->frame = base->frame;
        window->base = base->base;
    }
    return true;
}

static bool has_offset(FrameBound bound) {
    return bound.kind == FRAME_PRECEDING || bound.kind == FRAME_FOLLOWING;
}

// A RANGE offset is a distance from the order key. Strings and booleans have no distances, so Hive
// takes only their equals.
static bool check_range(Analyzer *analyzer, size_t position, PendingCall *pending) {
    Frame *frame = &pending->call.frame;
    if (frame->unit != FRAME_RANGE || (!has_offset(frame->start) && !has_offset(frame->end)))
        return true;
    if (pending->order.count != 1)
        return analyzer_fail(analyzer, position,
                             "a RANGE frame with an offset needs exactly one ORDER BY key");
    const Type *type = pending->order.items[0].value->type;
    if (type_is_numeric(type) || (type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP_LOCAL))
        return true;
    if (has_offset(frame->start))
        frame->start = (FrameBound){.kind = FRAME_CURRENT_ROW};
    if (has_offset(frame->end))
        frame->end = (FrameBound){.kind = FRAME_CURRENT_ROW};
    return true;
}

static bool analyze_window(Analyzer *analyzer, const Scope *scope, WindowSyntax window,
                           PendingCall *pending) {
    if (!complete_window(analyzer, scope->block->syntax, &window) ||
        !analyze_expressions(analyzer, scope, window.partition, &pending->partition))
        return false;
    FOR_EACH (order, window.order) {
        const Expression *value = analyze_expression(analyzer, scope, order->key);
        if (!value)
            return false;
        LIST_PUSH(analyzer->arena, pending->order, order_term(analyzer, order, value));
    }
    pending->call.frame = window.frame;
    return check_range(analyzer, window.position, pending);
}

// An aggregate skips NULLs, so FILTER only has to make NULLs of the rows that it leaves out.
static bool apply_filter(Analyzer *analyzer, const Scope *scope, const ExpressionSyntax *filter,
                         ExpressionList *arguments) {
    Arena *arena = analyzer->arena;
    const Expression *condition = analyze_condition(analyzer, scope, filter);
    if (!condition)
        return false;
    if (!arguments->count)
        LIST_PUSH(arena, *arguments, expression_integer(arena, type_of(TYPE_INT), 1));
    ExpressionList branches = expression_pair(arena, condition, arguments->items[0]);
    LIST_PUSH(arena, branches, expression_null(arena, arguments->items[0]->type));
    arguments->items[0] = make_case(analyzer, filter->position, branches);
    return arguments->items[0] != NULL;
}

static const Expression *add_call(Analyzer *analyzer, Block *block, const ExpressionSyntax *syntax,
                                  PendingCall pending, const char *name, ExpressionList arguments) {
    pending.call.expression = analyzer_call(analyzer, syntax->position, name, arguments);
    if (!pending.call.expression)
        return NULL;
    PendingCallList *calls = pending.is_inner ? &block->inner_windows
                             : syntax->window ? &block->windows
                                              : &block->aggregates;
    for (size_t i = 0; !syntax->window && i < calls->count; i++) {
        const PendingCall *earlier = &calls->items[i];
        if (earlier->call.is_distinct == pending.call.is_distinct &&
            expression_equal(earlier->call.expression, pending.call.expression))
            return query_column(analyzer->query, earlier->column);
    }
    pending.column = query_add_column(analyzer->query, NULL, pending.call.expression->type);
    LIST_PUSH(analyzer->arena, *calls, pending);
    return query_column(analyzer->query, pending.column);
}

// As a sum and a count, an average can be split over threads and can share them with other calls.
static const Expression *add_average(Analyzer *analyzer, Block *block,
                                     const ExpressionSyntax *syntax, PendingCall pending,
                                     ExpressionList arguments) {
    Arena *arena = analyzer->arena;
    const Type *type = arguments.count == 1 ? arguments.items[0]->type : NULL;
    if (!type || !(type_is_numeric(type) || type_is_text(type) || type->kind == TYPE_TIMESTAMP))
        return analyzer_fail(analyzer, syntax->position, "avg takes one number");
    if (type->kind != TYPE_DECIMAL)
        arguments.items[0] =
            analyzer_cast(analyzer, syntax->position, arguments.items[0], type_of(TYPE_DOUBLE));
    const Expression *sum = add_call(analyzer, block, syntax, pending, "sum", arguments);
    const Expression *count =
        sum ? add_call(analyzer, block, syntax, pending, "count", arguments) : NULL;
    if (!count)
        return NULL;
    ExpressionList parts = expression_pair(arena, sum, count);
    if (type->kind == TYPE_DECIMAL)
        LIST_PUSH(arena, parts, expression_null(arena, type));
    return analyzer_call(analyzer, syntax->position, "$average", parts);
}

static bool check_place(Analyzer *analyzer, const Scope *scope, const ExpressionSyntax *syntax,
                        const Function *function) {
    const char *name = syntax->text.data;
    if (function->kind == FUNCTION_WINDOW && !syntax->window)
        return analyzer_fail(analyzer, syntax->position, "%s needs an OVER clause", name);
    if (function->kind == FUNCTION_WINDOW && (syntax->is_distinct || syntax->filter))
        return analyzer_fail(analyzer, syntax->position, "%s takes no DISTINCT or FILTER", name);
    if (function->kind != FUNCTION_WINDOW && syntax->ignores_nulls)
        return analyzer_fail(analyzer, syntax->position, "%s takes no IGNORE NULLS", name);
    if (syntax->window ? scope->allows_windows : scope->allows_aggregates)
        return true;
    return analyzer_fail(analyzer, syntax->position, "the %s function %s is not allowed in %s",
                         syntax->window ? "window" : "aggregate", name, scope->clause);
}

static bool counts_rows(const ExpressionSyntax *syntax) {
    if (!text_equal(syntax->text.data, "count") || syntax->is_distinct ||
        syntax->operands.count != 1)
        return false;
    const ExpressionSyntax *argument = syntax->operands.items[0];
    return argument->kind == SYNTAX_NUMBER ||
           (argument->kind == SYNTAX_STAR && !argument->operands.count);
}

// A string that is no number adds nothing to a sum, and yet the sum is then not NULL.
static const Expression *as_addend(Analyzer *analyzer, size_t position, const Expression *text) {
    Arena *arena = analyzer->arena;
    const Expression *is_given =
        analyzer_call(analyzer, position, "isnotnull", expression_pair(arena, text, NULL));
    ExpressionList branches =
        expression_pair(arena, is_given, expression_integer(arena, type_of(TYPE_INT), 0));
    LIST_PUSH(arena, branches, expression_null(arena, type_of(TYPE_DOUBLE)));
    return make_coalesce(
        analyzer, position,
        expression_pair(arena, analyzer_cast(analyzer, position, text, type_of(TYPE_DOUBLE)),
                        make_case(analyzer, position, branches)));
}

static bool reads_only_outer_columns(Analyzer *analyzer, const Scope *scope,
                                     const ExpressionSyntax *syntax) {
    ExpressionList arguments = {0};
    ColumnSet columns = {0};
    Scope plain = {.columns = scope->columns, .outer = scope->outer, .clause = scope->clause};
    if (!analyze_expressions(analyzer, &plain, syntax->operands, &arguments))
        return false;
    FOR_EACH (argument, arguments)
        expression_add_columns(analyzer->arena, *argument, &columns);
    FOR_EACH (column, *scope->columns) {
        if (column_set_has(&columns, column->column))
            return false;
    }
    return columns.count > 0;
}

static const Expression *analyze_own_call(Analyzer *analyzer, const Scope *scope,
                                          const ExpressionSyntax *syntax, const Function *function,
                                          bool is_inner) {
    Scope inner = *scope;
    inner.clause = arena_format(analyzer->arena, "a call of %s", syntax->text.data);
    inner.aliases = scope->aliases == ALIASES_HIDDEN ? ALIASES_HIDDEN : ALIASES_LAST;
    inner.allows_aggregates = syntax->window != NULL;
    inner.allows_windows = false;
    inner.window = is_inner ? NULL : syntax->window;

    ExpressionList arguments = {0};
    PendingCall pending = {
        .call = {.is_distinct = syntax->is_distinct, .ignores_nulls = syntax->ignores_nulls},
        .is_inner = is_inner};
    if (!counts_rows(syntax) &&
        !analyze_expressions(analyzer, &inner, syntax->operands, &arguments))
        return NULL;
    inner.window = NULL;
    if (syntax->filter && !apply_filter(analyzer, &inner, syntax->filter, &arguments))
        return NULL;
    if (syntax->window && !analyze_window(analyzer, &inner, *syntax->window, &pending))
        return NULL;
    if (text_equal(function->name, "avg"))
        return add_average(analyzer, scope->block, syntax, pending, arguments);
    if (text_equal(function->name, "sum") && arguments.count == 1 &&
        type_is_text(arguments.items[0]->type))
        arguments.items[0] = as_addend(analyzer, syntax->position, arguments.items[0]);
    const Function *windowed = NULL;
    if (syntax->window &&
        !context_find(analyzer->context, REGISTRY_FUNCTION,
                      arena_format(analyzer->arena, "%s" OVER_WINDOW_SUFFIX, function->name),
                      (const void **)&windowed, analyzer->error))
        return NULL;
    return add_call(analyzer, scope->block, syntax, pending, (windowed ? windowed : function)->name,
                    arguments);
}

const Expression *analyze_group_call(Analyzer *analyzer, const Scope *scope,
                                     const ExpressionSyntax *syntax, const Function *function) {
    // In sum(lag(x)) OVER w, lag takes w too.
    if (scope->window && !syntax->window &&
        (text_equal(function->name, "lag") || text_equal(function->name, "lead"))) {
        ExpressionSyntax windowed = *syntax;
        windowed.window = scope->window;
        return analyze_own_call(analyzer, scope, &windowed, function, true);
    }
    // In HAVING EXISTS (... WHERE x = min(outer.y)), the aggregate is the enclosing query's.
    if (!syntax->window && !scope->allows_aggregates && scope->outer &&
        scope->outer->allows_aggregates && reads_only_outer_columns(analyzer, scope, syntax)) {
        ColumnId first = analyzer->query->columns.count;
        const Expression *value = analyze_group_call(analyzer, scope->outer, syntax, function);
        for (ColumnId column = first; column < analyzer->query->columns.count; column++)
            column_set_add(analyzer->arena, analyzer->outer_aggregates, column);
        return value;
    }
    return check_place(analyzer, scope, syntax, function)
               ? analyze_own_call(analyzer, scope, syntax, function, false)
               : NULL;
}

// With no keys, the whole mask: that is grouping__id.
const Expression *analyze_grouping(Analyzer *analyzer, size_t position, const Scope *scope,
                                   ExpressionList keys) {
    Arena *arena = analyzer->arena;
    const Block *block = scope->block;
    if (!scope->allows_aggregates)
        return analyzer_fail(analyzer, position,
                             "grouping() and grouping__id are not allowed in %s", scope->clause);
    if (!keys.count && !block->grouping_mask)
        return analyzer_fail(analyzer, position,
                             "grouping__id needs GROUPING SETS, ROLLUP or CUBE");
    const Expression *zero = expression_integer(arena, type_of(TYPE_BIGINT), 0);
    const Expression *mask = block->grouping_mask ? block->grouping_mask : zero;
    const Expression *one = expression_integer(arena, type_of(TYPE_INT), 1);
    const Expression *result = keys.count ? zero : mask;
    FOR_EACH (key, keys) {
        size_t index = 0;
        while (index < block->group_keys.count &&
               !expression_equal(block->group_keys.items[index], *key))
            index++;
        if (index == block->group_keys.count)
            return analyzer_fail(analyzer, position,
                                 "each argument of grouping() must be a GROUP BY key");
        const Expression *shift = expression_integer(arena, type_of(TYPE_INT),
                                                     (Int128)(block->group_keys.count - 1 - index));
        const Expression *bit = analyzer_call_two(
            analyzer, position, "&",
            analyzer_call_two(analyzer, position, "shiftright", mask, shift), one);
        result =
            analyzer_call_two(analyzer, position, "|",
                              analyzer_call_two(analyzer, position, "shiftleft", result, one), bit);
    }
    return result;
}
