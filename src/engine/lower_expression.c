// Expressions and calls as the engine's SQL. The engine gets an operator of its own only where that
// has exactly Hive's meaning and helps it to plan; all else is a call of osmia_evaluate.
#include "engine/lower.h"

#include "engine/vectors.h"

#include <inttypes.h>

static void lower_list(Lowering *lowering, ExpressionList values, bool follows_another) {
    FOR_EACH (value, values) {
        buffer_append_text(lowering->sql, follows_another || value != values.items ? ", " : "");
        lower_value(lowering, *value);
    }
}

static void lower_subquery(Lowering *lowering, const Expression *expression) {
    Buffer *sql = lowering->sql;
    const Subquery *subquery = expression->subquery;
    buffer_append_text(sql, expression->kind == EXPRESSION_EXISTS ? "(EXISTS (" : "((");
    if (expression->kind == EXPRESSION_ANY) {
        lower_list(lowering, expression->operands, false);
        buffer_format(sql, ") %s ANY (", subquery->comparison);
    }
    lower_select(lowering, subquery->plan, subquery->columns);
    buffer_append_text(sql, "))");
}

static void find_subqueries(Arena *arena, const Expression *expression,
                            ExpressionList *subqueries) {
    if (expression->subquery)
        LIST_PUSH(arena, *subqueries, expression);
    for (size_t i = 0;
         !expression->subquery && expression->has_subquery && i < expression->operands.count; i++)
        find_subqueries(arena, expression->operands.items[i], subqueries);
}

static void find_column_types(const Expression *expression, Site *site) {
    if (expression->kind == EXPRESSION_COLUMN)
        site->types.items[column_set_place(&site->columns, expression->column)] = expression->type;
    FOR_EACH (operand, expression->operands)
        find_column_types(*operand, site);
}

// The engine works out the subqueries, and hands their results in as if they were more columns.
static void lower_evaluation(Lowering *lowering, const Expression *expression) {
    Arena *arena = lowering->run->arena;
    ColumnId first_made_up = lowering->run->query.query->columns.count;
    ExpressionList subqueries = {0};
    ExpressionMap stand_ins = {0};
    find_subqueries(arena, expression, &subqueries);
    for (size_t i = 0; i < subqueries.count; i++)
        expression_map_put(arena, &stand_ins, subqueries.items[i],
                           expression_column(arena, first_made_up + i, subqueries.items[i]->type));
    if (subqueries.count)
        expression = expression_replace(arena, expression, &stand_ins);

    Site *site = lower_site(
        lowering, expression->is_volatile ? "osmia_evaluate_volatile(" : "osmia_evaluate(",
        expression);
    site->columns = expression_columns(arena, expression);
    site->types.count = site->columns.count;
    site->types.items = ARENA_ARRAY(arena, const Type *, site->types.count);
    find_column_types(expression, site);
    FOR_EACH (column, site->columns) {
        buffer_append_text(lowering->sql, ", ");
        if (*column < first_made_up)
            buffer_format(lowering->sql, "c%zu", *column);
        else
            lower_subquery(lowering, subqueries.items[*column - first_made_up]);
    }
    buffer_append_byte(lowering->sql, ')');
}

void lower_value(Lowering *lowering, const Expression *expression) {
    if (expression->kind == EXPRESSION_COLUMN)
        buffer_format(lowering->sql, "c%zu", expression->column);
    else if (expression->subquery)
        lower_subquery(lowering, expression);
    else
        lower_evaluation(lowering, expression);
}

static const char *engine_comparison(const Expression *condition) {
    if (expression_is_call(condition, "<=>"))
        return "IS NOT DISTINCT FROM";
    return expression_is_comparison(condition) ? condition->call->function->name : NULL;
}

static void lower_condition(Lowering *lowering, const Expression *condition) {
    const char *comparison = engine_comparison(condition);
    buffer_append_byte(lowering->sql, '(');
    if (comparison) {
        lower_value(lowering, condition->operands.items[0]);
        buffer_format(lowering->sql, " %s ", comparison);
        lower_value(lowering, condition->operands.items[1]);
    } else if (condition->has_subquery && expression_is_call(condition, "not")) {
        buffer_append_text(lowering->sql, "NOT ");
        lower_condition(lowering, condition->operands.items[0]);
    } else {
        lower_value(lowering, condition);
    }
    buffer_append_byte(lowering->sql, ')');
}

void lower_conditions(Lowering *lowering, ExpressionList conditions) {
    if (!conditions.count)
        buffer_append_text(lowering->sql, "true");
    FOR_EACH (condition, conditions) {
        buffer_append_text(lowering->sql, condition == conditions.items ? "" : " AND ");
        lower_condition(lowering, *condition);
    }
}

// The engine's own min and max keep their strings in memory that it counts. They differ from Hive's
// over a NULL inside a nested value.
static bool engine_has(const Expression *call) {
    if (type_is_nested(call->type))
        return false;
    return expression_is_call(call, "min") || expression_is_call(call, "max") ||
           (expression_is_call(call, "count") && call->operands.count <= 1);
}

void lower_aggregate_call(Lowering *lowering, const GroupCall *call, SortKeyList input_order) {
    const Expression *expression = call->expression;
    const char *distinct = call->is_distinct ? "DISTINCT " : "";
    if (engine_has(expression)) {
        buffer_format(lowering->sql, "%s(%s", expression->call->function->name,
                      expression->operands.count ? distinct : "*");
    } else {
        lower_site(lowering, call->is_distinct ? "osmia_aggregate(DISTINCT " : "osmia_aggregate(",
                   expression);
    }
    lower_list(lowering, expression->operands, !engine_has(expression));
    if (expression->call->aggregate->depends_on_order && !call->is_distinct)
        lower_order(lowering, input_order);
    buffer_append_byte(lowering->sql, ')');
}

static void lower_window_function(Lowering *lowering, const GroupCall *call) {
    const char *name = call->expression->call->function->name;
    ExpressionList operands = call->expression->operands;
    bool ignores_nulls = call->ignores_nulls;
    if ((text_equal(name, "first_value") || text_equal(name, "last_value")) &&
        operands.count == 2) {
        ignores_nulls |= expression_is_true(operands.items[1]);
        operands.count = 1;
    }
    buffer_format(lowering->sql, "%s(", name);
    lower_list(lowering, operands, false);
    buffer_append_text(lowering->sql, ignores_nulls ? " IGNORE NULLS)" : ")");
}

static bool has_offset(FrameBound bound) {
    return bound.kind == FRAME_PRECEDING || bound.kind == FRAME_FOLLOWING;
}

// `key` is the type that a RANGE offset is a distance in, or NULL for ROWS.
static void lower_frame_bound(Buffer *sql, FrameBound bound, const Type *key) {
    static const char *const words[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW",
                                        " FOLLOWING", "UNBOUNDED FOLLOWING"};
    if (has_offset(bound)) {
        // Decimals are unscaled and timestamps are nanoseconds, but the offset is in wholes or
        // seconds.
        bool is_time = key && (key->kind == TYPE_TIMESTAMP || key->kind == TYPE_TIMESTAMP_LOCAL);
        buffer_format(sql, "%" PRIu64,
                      key ? bound.offset : min_size(bound.offset, (size_t)1 << 60));
        for (int zeros = is_time ? 9 : key ? key->scale : 0; zeros > 0; zeros--)
            buffer_append_byte(sql, '0');
    }
    buffer_append_text(sql, words[bound.kind]);
}

static void lower_order_and_frame(Lowering *lowering, SortKeyList order, Frame frame) {
    Buffer *sql = lowering->sql;
    const Type *key = NULL;
    if (frame.unit == FRAME_RANGE && (has_offset(frame.start) || has_offset(frame.end))) {
        // A wider key cannot overflow when the offset is added.
        const SortKey *only = order.items;
        key = query_column_type(lowering->run->query.query, only->column);
        buffer_format(sql, " ORDER BY c%zu::%s %s NULLS %s", only->column,
                      key->layout == LAYOUT_REAL ? "DOUBLE" : "HUGEINT",
                      only->is_descending ? "DESC" : "ASC", only->nulls_first ? "FIRST" : "LAST");
    } else {
        lower_order(lowering, order);
    }
    if (frame.unit == FRAME_DEFAULT)
        return;
    buffer_append_text(sql, frame.unit == FRAME_ROWS ? " ROWS BETWEEN " : " RANGE BETWEEN ");
    lower_frame_bound(sql, frame.start, key);
    buffer_append_text(sql, " AND ");
    lower_frame_bound(sql, frame.end, key);
}

// Without an ORDER BY of its own, a window takes its input's, unless that would change which rows
// are peers.
static bool follows_input_order(const GroupCall *call) {
    const char *name = call->expression->call->function->name;
    return !call->order.count && call->frame.unit != FRAME_RANGE && !strstr(name, "rank") &&
           !text_equal(name, "cume_dist");
}

void lower_window_call(Lowering *lowering, const GroupCall *call, SortKeyList input_order) {
    Buffer *sql = lowering->sql;
    buffer_append_text(sql, "CAST(");
    if (call->expression->call->aggregate)
        lower_aggregate_call(lowering, call, (SortKeyList){0});
    else
        lower_window_function(lowering, call);
    buffer_append_text(sql, " OVER (");
    FOR_EACH (column, call->partition)
        buffer_format(sql, "%s c%zu", column == call->partition.items ? "PARTITION BY" : ",",
                      *column);
    Frame whole = {
        FRAME_ROWS, {.kind = FRAME_UNBOUNDED_PRECEDING}, {.kind = FRAME_UNBOUNDED_FOLLOWING}};
    if (input_order.count && follows_input_order(call))
        lower_order_and_frame(lowering, input_order,
                              call->frame.unit == FRAME_DEFAULT ? whole : call->frame);
    else
        lower_order_and_frame(lowering, call->order, call->frame);
    buffer_append_text(sql, ") AS ");
    engine_append_type(sql, call->expression->type);
    buffer_append_byte(sql, ')');
}
