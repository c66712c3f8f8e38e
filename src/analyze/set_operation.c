// UNION, INTERSECT and EXCEPT.
#include "analyze/analyzer.h"

#include "functions/builtins.h"

static bool widen_fields(Analyzer *analyzer, size_t position, const Relation *operand,
                         FieldList fields) {
    Arena *arena = analyzer->arena;
    if (operand->columns.count != fields.count)
        return analyzer_fail(analyzer, position,
                             "this query gives %zu columns, but the one before it gives %zu",
                             operand->columns.count, fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        const Type *type = query_column_type(analyzer->query, operand->columns.items[i].column);
        const Type *common = type_common_for_union(arena, fields.items[i].type, type);
        if (!common) {
            analyzer_fail(analyzer, position,
                          "column \"%s\" is of type %s in this query, but of type %s before it",
                          fields.items[i].name, type_name(arena, type),
                          type_name(arena, fields.items[i].type));
            return error_hint(analyzer->error, "CAST one of them to the other's type.");
        }
        fields.items[i].type = common;
    }
    return true;
}

static bool add_operand(Analyzer *analyzer, size_t position, const Relation *operand,
                        FieldList fields, Plan *plan) {
    Block block = block_start(analyzer);
    block.plan = operand->plan;
    ExpressionList values = {0};
    for (size_t i = 0; i < fields.count; i++) {
        LIST_PUSH(analyzer->arena, values,
                  analyzer_cast(analyzer, position,
                                query_column(analyzer->query, operand->columns.items[i].column),
                                fields.items[i].type));
        if (!LIST_LAST(values))
            return false;
    }
    LIST_PUSH(analyzer->arena, plan->input_columns, {0});
    if (!block_compute(analyzer, &block, values, &LIST_LAST(plan->input_columns)))
        return false;
    LIST_PUSH(analyzer->arena, plan->inputs, block.plan);
    return true;
}

bool analyze_set_operation(Analyzer *analyzer, const Scope *outer, const QuerySyntax *syntax,
                           Relation *relation) {
    Arena *arena = analyzer->arena;
    Relation *operands = ARENA_ARRAY(arena, Relation, syntax->operands.count);
    FieldList fields = {0};
    for (size_t i = 0; i < syntax->operands.count; i++) {
        if (!analyze_relation(analyzer, outer, syntax->operands.items[i], &operands[i]))
            return false;
        for (size_t j = 0; i == 0 && j < operands[0].columns.count; j++)
            LIST_PUSH(arena, fields,
                      {.name = operands[0].columns.items[j].name, .type = type_of(TYPE_VOID)});
        if (!widen_fields(analyzer, syntax->operands.items[i]->position, &operands[i], fields))
            return false;
    }
    Plan plan = {.kind = syntax->kind == QUERY_UNION       ? PLAN_UNION
                         : syntax->kind == QUERY_INTERSECT ? PLAN_INTERSECT
                                                           : PLAN_EXCEPT};
    plan.keeps_duplicates = syntax->keeps_duplicates || plan.kind == PLAN_UNION;
    for (size_t i = 0; i < syntax->operands.count; i++) {
        if (!add_operand(analyzer, syntax->operands.items[i]->position, &operands[i], fields,
                         &plan))
            return false;
    }
    *relation = (Relation){0};
    FOR_EACH (field, fields) {
        LIST_PUSH(arena, plan.defines, query_add_column(analyzer->query, field->name, field->type));
        LIST_PUSH(arena, relation->columns,
                  {.name = field->name,
                   .column = LIST_LAST(plan.defines),
                   .is_partition = operands[0].columns.items[field - fields.items].is_partition});
    }
    relation->plan = plan_make(arena, plan, NULL, NULL);
    if (plan.kind != PLAN_UNION || syntax->keeps_duplicates)
        return true;
    Plan distinct = {.kind = PLAN_AGGREGATE};
    FOR_EACH (column, plan.defines)
        LIST_PUSH(arena, distinct.keys, *column);
    relation->plan = plan_make(arena, distinct, relation->plan, NULL);
    return true;
}
