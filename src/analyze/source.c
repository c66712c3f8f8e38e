// The FROM clause: aliases, joins and lateral views.
#include "analyze/analyzer.h"

static void set_table(NamedColumnList columns, const char *alias) {
    FOR_EACH (column, columns)
        column->table = alias;
}

static NamedColumnList concatenate(Arena *arena, NamedColumnList left, NamedColumnList right) {
    FOR_EACH (column, right)
        LIST_PUSH(arena, left, *column);
    return left;
}

static bool analyze_lateral_view(Analyzer *analyzer, const Scope *outer, const SourceSyntax *syntax,
                                 Relation *relation) {
    Block block = block_start(analyzer);
    if (!analyze_source(analyzer, outer, syntax->left, relation))
        return false;
    block.plan = relation->plan;
    Scope scope = {
        .columns = &relation->columns, .outer = outer, .block = &block, .clause = "LATERAL VIEW"};
    const Expression *call = analyze_table_call(analyzer, &scope, syntax->expression);
    NamedColumnList added = {0};
    if (!call || !block_generate(analyzer, &block, syntax->position, call, syntax->names,
                                 syntax->is_outer, &added))
        return false;
    set_table(added, syntax->alias);
    *relation = (Relation){block.plan, concatenate(analyzer->arena, relation->columns, added)};
    return true;
}

// The two sides' columns that one name in USING stands for.
typedef struct SharedColumn {
    const char *name;
    const Expression *left;
    const Expression *right;
} SharedColumn;

typedef LIST(SharedColumn) SharedColumnList;

static const Expression *take_shared(Analyzer *analyzer, const SourceSyntax *syntax, Relation *side,
                                     const char *name) {
    NamedColumn *column =
        (NamedColumn *)find_column(analyzer, &side->columns, name, syntax->position);
    if (!column)
        return NULL;
    column->needs_table = syntax->join < JOIN_SEMI;
    return query_column(analyzer->query, column->column);
}

static const Expression *analyze_using(Analyzer *analyzer, const SourceSyntax *syntax,
                                       Relation *left, Relation *right, SharedColumnList *shared) {
    ExpressionList equalities = {0};
    FOR_EACH (name, syntax->names) {
        SharedColumn column = {*name, take_shared(analyzer, syntax, left, *name), NULL};
        column.right = column.left ? take_shared(analyzer, syntax, right, *name) : NULL;
        LIST_PUSH(analyzer->arena, equalities,
                  analyzer_call_two(analyzer, syntax->position, "=", column.left, column.right));
        if (!LIST_LAST(equalities))
            return NULL;
        LIST_PUSH(analyzer->arena, *shared, column);
    }
    return expression_chain(analyzer->arena, EXPRESSION_AND, equalities);
}

// Each column in USING comes first and once, with the value from the side that has one.
static bool merge_shared(Analyzer *analyzer, const SourceSyntax *syntax, SharedColumnList shared,
                         Relation *relation) {
    Block block = block_start(analyzer);
    block.plan = relation->plan;
    NamedColumnList merged = {0};
    FOR_EACH (column, shared) {
        const Expression *value = syntax->join == JOIN_RIGHT ? column->right : column->left;
        if (syntax->join == JOIN_FULL)
            value = make_coalesce(analyzer, syntax->position,
                                  expression_pair(analyzer->arena, column->left, column->right));
        IndexList computed = {0};
        if (!value || !block_compute(analyzer, &block,
                                     expression_pair(analyzer->arena, value, NULL), &computed))
            return false;
        LIST_PUSH(analyzer->arena, merged, {.name = column->name, .column = computed.items[0]});
    }
    *relation = (Relation){block.plan, concatenate(analyzer->arena, merged, relation->columns)};
    return true;
}

static bool analyze_join(Analyzer *analyzer, const Scope *outer, const SourceSyntax *syntax,
                         Relation *relation) {
    Arena *arena = analyzer->arena;
    Relation left;
    Relation right;
    if (!analyze_source(analyzer, outer, syntax->left, &left) ||
        !analyze_source(analyzer, outer, syntax->right, &right))
        return false;
    SharedColumnList shared = {0};
    const Expression *condition = analyze_using(analyzer, syntax, &left, &right, &shared);
    NamedColumnList both = concatenate(arena, left.columns, right.columns);
    Scope scope = {.columns = &both, .outer = outer, .clause = "ON"};
    if (syntax->expression)
        condition = analyze_condition(analyzer, &scope, syntax->expression);
    if (!condition)
        return false;

    Plan join = {.kind = PLAN_JOIN, .join = syntax->join};
    expression_add_conjuncts(arena, condition, &join.expressions);
    bool keeps_right = syntax->join < JOIN_SEMI;
    *relation = (Relation){plan_make(arena, join, left.plan, right.plan),
                           keeps_right ? both : left.columns};
    return !keeps_right || !shared.count || merge_shared(analyzer, syntax, shared, relation);
}

static bool analyze_named(Analyzer *analyzer, const Scope *outer, const SourceSyntax *syntax,
                          Relation *relation) {
    bool is_table = syntax->kind == SOURCE_TABLE;
    if (is_table ? !analyze_table(analyzer, &syntax->table, relation)
                 : !analyze_relation(analyzer, outer, syntax->query, relation))
        return false;
    set_table(relation->columns, syntax->alias ? syntax->alias : syntax->table.name);
    return (!syntax->sample || analyze_sample(analyzer, syntax->sample, relation)) &&
           rename_columns(analyzer, syntax->position, syntax->names, &relation->columns);
}

bool analyze_source(Analyzer *analyzer, const Scope *outer, const SourceSyntax *syntax,
                    Relation *relation) {
    if (!analyzer_enter(analyzer, syntax->position))
        return false;
    bool succeeded;
    if (syntax->kind == SOURCE_JOIN)
        succeeded = analyze_join(analyzer, outer, syntax, relation);
    else if (syntax->kind == SOURCE_LATERAL_VIEW)
        succeeded = analyze_lateral_view(analyzer, outer, syntax, relation);
    else if (syntax->kind == SOURCE_UNIQUE_JOIN)
        succeeded = analyze_unique_join(analyzer, outer, syntax, relation);
    else
        succeeded = analyze_named(analyzer, outer, syntax, relation);
    analyzer_leave(analyzer);
    return succeeded;
}
