// Fits a query to the table that it is written to.
#include "analyze/analyzer.h"

#include "parse/synthesis.h"

const ExpressionSyntax *target_resolve_default(Arena *arena, const TargetColumn *column,
                                               const ExpressionSyntax *value) {
    if (value->kind != SYNTAX_NAME || !text_equal(value->text.data, "default"))
        return value;
    return column->constant ? column->constant
                            : SYNTAX(((Synthesis){arena, value->position}), SYNTAX_NULL, NULL);
}

typedef LIST(const TargetColumn *) TargetColumnList;

// The target's columns that the query fills, in the query's order.
static TargetColumnList filled_columns(Arena *arena, const Target *target) {
    TargetColumnList filled = {0};
    FOR_EACH (column, target->columns)
        filled.count += column->source != SIZE_MAX;
    filled.items = ARENA_ARRAY(arena, const TargetColumn *, filled.count);
    FOR_EACH (column, target->columns) {
        if (column->source != SIZE_MAX)
            filled.items[column->source] = column;
    }
    return filled;
}

// Writes out each DEFAULT that stands for a whole value in VALUES or in the select list.
static const QuerySyntax *with_defaults(Arena *arena, const QuerySyntax *syntax,
                                        TargetColumnList filled) {
    QuerySyntax *copy = arena_copy(arena, syntax, sizeof *syntax);
    copy->rows.items = NULL;
    copy->rows.count = copy->rows.capacity = 0;
    FOR_EACH (row, syntax->rows) {
        LIST_PUSH(arena, copy->rows, {0});
        for (size_t i = 0; i < row->count; i++)
            LIST_PUSH(arena, LIST_LAST(copy->rows),
                      i < filled.count
                          ? target_resolve_default(arena, filled.items[i], row->items[i])
                          : row->items[i]);
    }
    if (syntax->select.items.count != filled.count || !filled.count)
        return copy;
    copy->select.items.items =
        arena_copy(arena, syntax->select.items.items, filled.count * sizeof(SelectItem));
    for (size_t i = 0; i < filled.count; i++) {
        SelectItem *item = &copy->select.items.items[i];
        item->expression = target_resolve_default(arena, filled.items[i], item->expression);
    }
    return copy;
}

// In VALUES each value goes straight to its column's type, so that one row cannot change another's.
static bool analyze_source_rows(Analyzer *analyzer, const QuerySyntax *syntax, const Target *target,
                                Relation *relation) {
    TargetColumnList filled = filled_columns(analyzer->arena, target);
    FieldList fields = {0};
    FOR_EACH (column, filled)
        LIST_PUSH(analyzer->arena, fields, (*column)->field);
    syntax = with_defaults(analyzer->arena, syntax, filled);
    if (syntax->kind == QUERY_VALUES ? !analyze_values(analyzer, syntax, fields, relation) ||
                                           !order_result(analyzer, NULL, syntax, relation)
                                     : !analyze_relation(analyzer, NULL, syntax, relation))
        return false;
    if (relation->columns.count == fields.count)
        return true;
    return analyzer_fail(analyzer, target->position,
                         "%s takes %zu columns here, but the query gives %zu", target->name,
                         fields.count, relation->columns.count);
}

static const Expression *target_value(Analyzer *analyzer, const Target *target,
                                      const TargetColumn *column, const Relation *relation) {
    const Expression *value;
    if (column->source != SIZE_MAX)
        value = query_column(analyzer->query, relation->columns.items[column->source].column);
    else
        value = column->constant ? analyze_lone(analyzer, column->constant)
                                 : expression_null(analyzer->arena, column->field.type);
    if (!value)
        return NULL;
    value = analyzer_cast(analyzer, target->position, value, column->field.type);
    if (!value)
        error_prefix(analyzer->error, "cannot write column \"%s\" of %s", column->field.name,
                     target->name);
    return value;
}

static bool compute_columns(Analyzer *analyzer, const Target *target, Block *block,
                            Relation *relation) {
    ExpressionList values = {0};
    FOR_EACH (column, target->columns) {
        LIST_PUSH(analyzer->arena, values, target_value(analyzer, target, column, relation));
        if (!LIST_LAST(values))
            return false;
    }
    IndexList columns = {0};
    if (!block_compute(analyzer, block, values, &columns))
        return false;
    relation->columns = (NamedColumnList){0};
    for (size_t i = 0; i < columns.count; i++)
        LIST_PUSH(analyzer->arena, relation->columns,
                  {.name = target->columns.items[i].field.name, .column = columns.items[i]});
    return true;
}

static bool add_checks(Analyzer *analyzer, const Target *target, const Scope *scope) {
    FOR_EACH (check, target->checks) {
        const Expression *holds = analyze_condition(analyzer, scope, check->condition);
        const Expression *message = expression_string(analyzer->arena, bytes_of(check->message));
        if (!block_filter(
                analyzer, scope->block,
                analyzer_call_two(analyzer, target->position, "$enforce", holds, message)))
            return false;
    }
    return true;
}

// The exchange brings all the rows to one writer, so that each bucket gets one file.
static bool add_bucket_number(Analyzer *analyzer, const Target *target, Block *block,
                              Relation *relation) {
    Arena *arena = analyzer->arena;
    const Storage *storage = &target->bucketed->storage;
    ExpressionList keys = {0};
    Plan exchange = {.kind = PLAN_EXCHANGE};
    Plan sort = {.kind = PLAN_SORT};
    FOR_EACH (name, storage->bucket_columns)
        LIST_PUSH(arena, keys,
                  query_column(analyzer->query,
                               find_column(analyzer, &relation->columns, *name, 0)->column));
    FOR_EACH (order, storage->bucket_order)
        LIST_PUSH(arena, sort.order,
                  {find_column(analyzer, &relation->columns, order->column, 0)->column,
                   order->is_descending, !order->is_descending});
    const Expression *number = make_bucket_number(analyzer, target->position, target->bucketed,
                                                  keys, storage->bucket_count);
    if (!number ||
        !block_compute(analyzer, block, expression_pair(arena, number, NULL), &exchange.keys))
        return false;
    LIST_PUSH(arena, relation->columns, {.name = "bucket", .column = exchange.keys.items[0]});
    block->plan = plan_make(arena, exchange, block->plan, NULL);
    if (sort.order.count)
        block->plan = plan_make(arena, sort, block->plan, NULL);
    return true;
}

bool analyze_insert(Analyzer *analyzer, const QuerySyntax *syntax, const Target *target,
                    Relation *relation) {
    if (!analyze_source_rows(analyzer, syntax, target, relation))
        return false;
    Block block = block_start(analyzer);
    block.plan = relation->plan;
    Scope scope = {.columns = &relation->columns, .block = &block, .clause = "a constraint"};
    bool succeeded = compute_columns(analyzer, target, &block, relation) &&
                     add_checks(analyzer, target, &scope) &&
                     (!target->bucketed || add_bucket_number(analyzer, target, &block, relation));
    relation->plan = block.plan;
    return succeeded;
}
