// One SELECT. Every clause is first read over the columns of the FROM clause, which shows what the
// query aggregates; then the plan is built in the order that the clauses take effect.
#include "analyze/analyzer.h"

#include <stdlib.h>

enum {
    MAX_CUBE_KEYS = 12
};

typedef struct Select {
    const QuerySyntax *syntax;
    Block block;
    Scope scope;
    IndexList grouping_sets;
    const Expression *table_call; // when it is the whole select list
    const Expression *having;
    const Expression *qualify;
    Ordering ordering;
} Select;

static Scope scope_of(const Select *select, const char *clause, AliasRule aliases,
                      bool allows_aggregates, bool allows_windows) {
    return (Scope){select->scope.columns,
                   select->scope.outer,
                   select->scope.block,
                   clause,
                   aliases,
                   allows_aggregates,
                   allows_windows,
                   NULL};
}

static bool analyze_from(Analyzer *analyzer, const Scope *outer, const SourceSyntax *syntax,
                         Relation *relation) {
    if (syntax)
        return analyze_source(analyzer, outer, syntax, relation);
    Plan one_row = {.kind = PLAN_VALUES};
    LIST_PUSH(analyzer->arena, one_row.batches, {.row_count = 1});
    *relation = (Relation){.plan = plan_make(analyzer->arena, one_row, NULL, NULL)};
    return true;
}

static const ExpressionSyntax *resolve_position(Analyzer *analyzer, const SelectSyntax *syntax,
                                                const ExpressionSyntax *key) {
    if (key->kind != SYNTAX_NUMBER ||
        !analyzer_flag(analyzer, "hive.groupby.position.alias", false))
        return key;
    size_t number = strtoull(key->text.data, NULL, 10);
    if (number >= 1 && number <= syntax->items.count)
        return syntax->items.items[number - 1].expression;
    return analyzer_fail(analyzer, key->position, "the select list has no column %s",
                         key->text.data);
}

// Adds the keys that are new, and gives the place of each key among the block's.
static bool add_group_keys(Analyzer *analyzer, Select *select, ExpressionSyntaxList keys,
                           IndexList *places) {
    Scope scope = scope_of(select, "GROUP BY", ALIASES_HIDDEN, false, false);
    ExpressionList *known = &select->block.group_keys;
    FOR_EACH (each, keys) {
        const ExpressionSyntax *syntax = resolve_position(analyzer, &select->syntax->select, *each);
        const Expression *key = syntax ? analyze_expression(analyzer, &scope, syntax) : NULL;
        if (!key)
            return false;
        size_t place = 0;
        while (place < known->count && !expression_equal(known->items[place], key))
            place++;
        if (place == known->count)
            LIST_PUSH(analyzer->arena, *known, key);
        LIST_PUSH(analyzer->arena, *places, place);
    }
    return true;
}

static size_t grouping_mask(size_t key_count, IndexList places) {
    size_t mask = ((size_t)1 << key_count) - 1;
    FOR_EACH (place, places)
        mask &= ~((size_t)1 << (key_count - 1 - *place));
    return mask;
}

static bool analyze_group_by(Analyzer *analyzer, Select *select) {
    Arena *arena = analyzer->arena;
    const SelectSyntax *syntax = &select->syntax->select;
    IndexList listed = {0};
    LIST(IndexList) sets = {0};
    if (!add_group_keys(analyzer, select, syntax->group_by, &listed))
        return false;
    if (syntax->grouping == GROUPING_PLAIN)
        return true;
    FOR_EACH (set, syntax->grouping_sets) {
        LIST_PUSH(arena, sets, {0});
        if (!add_group_keys(analyzer, select, *set, &LIST_LAST(sets)))
            return false;
    }
    size_t key_count = select->block.group_keys.count;
    size_t most_keys = syntax->grouping == GROUPING_CUBE ? MAX_CUBE_KEYS : MAX_GROUPING_KEYS;
    if (!key_count || key_count > most_keys)
        return analyzer_fail(analyzer, select->syntax->position,
                             "this kind of GROUP BY takes from 1 to %zu keys", most_keys);

    // As in Hive, a set that is named twice is grouped by once.
    ColumnSet masks = {0};
    FOR_EACH (set, sets)
        column_set_add(arena, &masks, grouping_mask(key_count, *set));
    for (size_t count = listed.count + 1; syntax->grouping == GROUPING_ROLLUP && count--;)
        column_set_add(
            arena, &masks,
            grouping_mask(key_count, (IndexList){.items = listed.items, .count = count}));
    for (size_t mask = 0; syntax->grouping == GROUPING_CUBE && mask < (size_t)1 << key_count;
         mask++)
        column_set_add(arena, &masks, mask);
    select->grouping_sets = columns_in_order(masks);
    select->block.grouping_mask = query_column(
        analyzer->query, query_add_column(analyzer->query, "grouping__id", type_of(TYPE_BIGINT)));
    return true;
}

static const char *item_name(Analyzer *analyzer, const SelectItem *item, size_t number) {
    if (item->aliases.count)
        return item->aliases.items[0];
    if (item->expression->kind == SYNTAX_NAME || item->expression->kind == SYNTAX_FIELD)
        return item->expression->text.data;
    return arena_format(analyzer->arena, "_c%zu", number);
}

static bool analyze_item(Analyzer *analyzer, const Scope *scope, const SelectItem *item,
                         ItemList *items) {
    const ExpressionSyntax *syntax = item->expression;
    if (item->aliases.count > (syntax->kind != SYNTAX_STAR))
        return analyzer_fail(analyzer, syntax->position,
                             syntax->kind == SYNTAX_STAR
                                 ? "* takes no alias"
                                 : "only a function that gives rows takes a list of aliases");
    if (is_column_pattern(analyzer, scope, syntax))
        return analyze_column_pattern(analyzer, scope, syntax, items);
    if (syntax->kind == SYNTAX_STAR)
        return analyze_star(analyzer, scope, syntax, items);
    const Expression *value = analyze_expression(analyzer, scope, syntax);
    if (value)
        LIST_PUSH(analyzer->arena, *items,
                  {.named.name = item_name(analyzer, item, items->count), .value = value});
    return value != NULL;
}

static bool analyze_items(Analyzer *analyzer, Select *select) {
    const SelectSyntax *syntax = &select->syntax->select;
    Scope scope = scope_of(select, "the select list", ALIASES_HIDDEN, true, true);
    if (syntax->items.count == 1 && is_table_call(analyzer, syntax->items.items[0].expression)) {
        select->table_call =
            analyze_table_call(analyzer, &scope, syntax->items.items[0].expression);
        return select->table_call != NULL;
    }
    FOR_EACH (item, syntax->items) {
        if (!analyze_item(analyzer, &scope, item, &select->block.items))
            return false;
    }
    return true;
}

// Whether ORDER BY and the like can name only the columns of the result.
static bool orders_result(const Select *select) {
    return select->table_call || select->syntax->select.script;
}

static bool analyze_later_clauses(Analyzer *analyzer, Select *select) {
    const SelectSyntax *syntax = &select->syntax->select;
    Scope having = scope_of(select, "HAVING", ALIASES_UNLESS_GROUPED, true, false);
    Scope qualify = scope_of(select, "QUALIFY", ALIASES_LAST, true, true);
    select->having = syntax->having ? analyze_condition(analyzer, &having, syntax->having) : NULL;
    if (syntax->having && !select->having)
        return false;
    select->qualify =
        syntax->qualify ? analyze_condition(analyzer, &qualify, syntax->qualify) : NULL;
    if (syntax->qualify && !select->qualify)
        return false;
    return orders_result(select) ||
           analyze_ordering(analyzer, qualify, select->syntax, &select->ordering);
}

static bool plan_groups_and_windows(Analyzer *analyzer, Select *select) {
    Block *block = &select->block;
    if (block->group_keys.count || block->aggregates.count) {
        if (!block_aggregate(analyzer, block, select->grouping_sets))
            return false;
        block->lost_column_cause = "must be in GROUP BY, or inside an aggregate function";
    }
    return (!select->having || block_filter(analyzer, block, select->having)) &&
           block_windows(analyzer, block) &&
           (!select->qualify || block_filter(analyzer, block, select->qualify));
}

static bool plan_items(Analyzer *analyzer, Select *select, NamedColumnList *columns) {
    Block *block = &select->block;
    const SelectItem *first = &select->syntax->select.items.items[0];
    if (select->table_call) {
        if (!block_generate(analyzer, block, first->expression->position, select->table_call,
                            first->aliases, false, columns))
            return false;
        FOR_EACH (column, *columns)
            LIST_PUSH(analyzer->arena, block->items,
                      {*column, query_column(analyzer->query, column->column)});
    }
    block->group_keys = (ExpressionList){0};
    FOR_EACH (item, block->items)
        LIST_PUSH(analyzer->arena, block->group_keys, item->value);
    IndexList computed = {0};
    if (!block_compute(analyzer, block, block->group_keys, &computed))
        return false;
    *columns = (NamedColumnList){0};
    for (size_t i = 0; i < computed.count; i++) {
        NamedColumn named = block->items.items[i].named;
        named.column = computed.items[i];
        LIST_PUSH(analyzer->arena, *columns, named);
        Field *field = &analyzer->query->columns.items[named.column];
        field->name = field->name ? field->name : named.name;
    }
    if (!select->syntax->select.is_distinct)
        return true;
    if (!block_aggregate(analyzer, block, (IndexList){0}))
        return false;
    block->lost_column_cause = "is not in the select list, which is all that SELECT DISTINCT keeps";
    return true;
}

bool analyze_select(Analyzer *analyzer, const Scope *outer, const QuerySyntax *syntax,
                    Relation *relation) {
    Select select = {.syntax = syntax, .block = block_start(analyzer)};
    Relation from;
    if (!analyze_from(analyzer, outer, syntax->select.from, &from))
        return false;
    select.block.plan = from.plan;
    select.block.syntax = &syntax->select;
    select.scope = (Scope){
        .columns = &from.columns, .outer = outer, .block = &select.block, .clause = "WHERE"};
    *relation = (Relation){0};

    if (syntax->select.where &&
        !block_filter(analyzer, &select.block,
                      analyze_condition(analyzer, &select.scope, syntax->select.where)))
        return false;
    if (!analyze_group_by(analyzer, &select) || !analyze_items(analyzer, &select) ||
        !analyze_later_clauses(analyzer, &select))
        return false;
    if (!plan_groups_and_windows(analyzer, &select) ||
        !plan_items(analyzer, &select, &relation->columns))
        return false;
    if (!orders_result(&select) && !block_order(analyzer, &select.block, syntax, &select.ordering))
        return false;
    relation->plan = select.block.plan;
    if (syntax->select.script && !analyze_script(analyzer, syntax->select.script, relation))
        return false;
    return !orders_result(&select) || order_result(analyzer, outer, syntax, relation);
}
