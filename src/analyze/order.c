// ORDER BY, DISTRIBUTE BY, SORT BY and LIMIT.
#include "analyze/analyzer.h"

static const Expression *analyze_key(Analyzer *analyzer, const Scope *scope,
                                     const ExpressionSyntax *syntax) {
    const Expression *key = analyze_expression(analyzer, scope, syntax);
    bool is_position = key && syntax->kind == SYNTAX_NUMBER && key->type->kind == TYPE_INT &&
                       analyzer_flag(analyzer, "hive.orderby.position.alias", true);
    if (!is_position)
        return key;
    size_t number = (size_t)column_integer(key->constant, 0);
    const ItemList *items = &scope->block->items;
    if (number >= 1 && number <= items->count)
        return items->items[number - 1].value;
    return analyzer_fail(analyzer, syntax->position, "the select list has no column %zu", number);
}

// CLUSTER BY puts each key in both lists.
static bool check_cluster_keys(Analyzer *analyzer, const Block *block, const QuerySyntax *syntax) {
    for (size_t i = 0; i < min_size(syntax->distribute_by.count, syntax->sort_by.count); i++) {
        const ExpressionSyntax *key = syntax->distribute_by.items[i];
        bool is_fine = key != syntax->sort_by.items[i].key || key->kind != SYNTAX_NAME;
        FOR_EACH (item, block->items)
            is_fine = is_fine || text_equal(item->named.name, key->text.data);
        if (!is_fine)
            return analyzer_fail(analyzer, key->position,
                                 "CLUSTER BY takes columns of the select list, which has no \"%s\"",
                                 key->text.data);
    }
    return true;
}

bool analyze_ordering(Analyzer *analyzer, Scope scope, const QuerySyntax *syntax,
                      Ordering *ordering) {
    scope.aliases = ALIASES_FIRST;
    scope.clause = "DISTRIBUTE BY";
    *ordering = (Ordering){0};
    if (!analyze_expressions(analyzer, &scope, syntax->distribute_by, &ordering->distribution) ||
        !check_cluster_keys(analyzer, scope.block, syntax))
        return false;
    scope.clause = syntax->order_by.count ? "ORDER BY" : "SORT BY";
    OrderSyntaxList keys = syntax->order_by.count ? syntax->order_by : syntax->sort_by;
    FOR_EACH (key, keys) {
        const Expression *value = analyze_key(analyzer, &scope, key->key);
        if (!value)
            return false;
        LIST_PUSH(analyzer->arena, ordering->terms, order_term(analyzer, key, value));
    }
    return true;
}

// A sort orders each partition, so what sets ORDER BY apart from SORT BY is its exchange.
bool block_order(Analyzer *analyzer, Block *block, const QuerySyntax *syntax,
                 const Ordering *ordering) {
    Arena *arena = analyzer->arena;
    Plan exchange = {.kind = PLAN_EXCHANGE};
    Plan sort = {.kind = PLAN_SORT};
    if (!block_compute(analyzer, block, ordering->distribution, &exchange.keys) ||
        !block_compute_order(analyzer, block, ordering->terms, &sort.order))
        return false;
    if (syntax->order_by.count)
        exchange.keys = (IndexList){0};
    if (syntax->order_by.count || exchange.keys.count)
        block->plan = plan_make(arena, exchange, block->plan, NULL);
    if (sort.order.count)
        block->plan = plan_make(arena, sort, block->plan, NULL);
    if (syntax->has_limit)
        block->plan = plan_make(
            arena, (Plan){.kind = PLAN_LIMIT, .limit = syntax->limit, .offset = syntax->offset},
            block->plan, NULL);
    return true;
}

bool order_result(Analyzer *analyzer, const Scope *outer, const QuerySyntax *syntax,
                  Relation *relation) {
    Block block = block_start(analyzer);
    block.plan = relation->plan;
    FOR_EACH (column, relation->columns)
        LIST_PUSH(analyzer->arena, block.items,
                  {*column, query_column(analyzer->query, column->column)});
    Ordering ordering;
    if (!analyze_ordering(analyzer,
                          (Scope){.columns = &relation->columns, .outer = outer, .block = &block},
                          syntax, &ordering) ||
        !block_order(analyzer, &block, syntax, &ordering))
        return false;
    relation->plan = block.plan;
    return true;
}
