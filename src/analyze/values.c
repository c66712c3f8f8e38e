// VALUES, whose rows are worked out here and go into the plan as data.
#include "analyze/analyzer.h"

#include "expression/bind.h"
#include "functions/builtins.h"

typedef LIST(ExpressionList) RowList;

static bool analyze_rows(Analyzer *analyzer, const QuerySyntax *syntax, RowList *rows) {
    NamedColumnList no_columns = {0};
    Scope scope = {.columns = &no_columns, .clause = "VALUES"};
    FOR_EACH (row, syntax->rows) {
        LIST_PUSH(analyzer->arena, *rows, {0});
        if (!analyze_expressions(analyzer, &scope, *row, &LIST_LAST(*rows)))
            return false;
        if (row->count != syntax->rows.items[0].count)
            return analyzer_fail(analyzer, row->items[0]->position,
                                 "this row has %zu values, but the first has %zu", row->count,
                                 syntax->rows.items[0].count);
    }
    return true;
}

static const Type *common_type(Analyzer *analyzer, const QuerySyntax *syntax, RowList rows,
                               size_t column) {
    const Type *type = type_of(TYPE_VOID);
    for (size_t row = 0; row < rows.count; row++) {
        const Type *next = rows.items[row].items[column]->type;
        const Type *common = type_common(analyzer->arena, type, next);
        if (!common)
            return analyzer_fail(analyzer, syntax->rows.items[row].items[column]->position,
                                 "this value is of type %s, but those above it are of type %s",
                                 type_name(analyzer->arena, next),
                                 type_name(analyzer->arena, type));
        type = common;
    }
    return type;
}

static bool fill_column(Analyzer *analyzer, const QuerySyntax *syntax, RowList rows, size_t index,
                        const Type *type, BatchList batches) {
    Column *column = NULL;
    for (size_t row = 0; row < rows.count; row++) {
        Batch *batch = &batches.items[row / BATCH_ROWS];
        if (row % BATCH_ROWS == 0) {
            column = column_create(analyzer->arena, type, batch->row_count);
            batch->columns[index] = column;
        }
        size_t position = syntax->rows.items[row].items[index]->position;
        const Expression *cell =
            analyzer_cast(analyzer, position, rows.items[row].items[index], type);
        const Column *value =
            cell ? expression_value(analyzer->arena, cell, analyzer->error) : NULL;
        if (!value)
            return error_at(analyzer->error, position);
        column_set_from(column, row % BATCH_ROWS, value, 0);
    }
    return true;
}

bool analyze_values(Analyzer *analyzer, const QuerySyntax *syntax, FieldList types,
                    Relation *relation) {
    Arena *arena = analyzer->arena;
    RowList rows = {0};
    if (!analyze_rows(analyzer, syntax, &rows))
        return false;
    size_t column_count = syntax->rows.items[0].count;
    Plan values = {.kind = PLAN_VALUES};
    for (size_t first = 0; first < rows.count; first += BATCH_ROWS)
        LIST_PUSH(arena, values.batches,
                  {min_size(BATCH_ROWS, rows.count - first), column_count,
                   ARENA_ARRAY(arena, const Column *, column_count)});
    *relation = (Relation){0};
    for (size_t i = 0; i < column_count; i++) {
        const Type *type = types.count == column_count ? types.items[i].type
                                                       : common_type(analyzer, syntax, rows, i);
        if (!type || !fill_column(analyzer, syntax, rows, i, type, values.batches))
            return false;
        const char *alias = i < syntax->aliases.count ? syntax->aliases.items[i] : NULL;
        const char *name = alias ? alias : arena_format(arena, "col%zu", i + 1);
        LIST_PUSH(arena, values.defines, query_add_column(analyzer->query, name, type));
        LIST_PUSH(arena, relation->columns, {.name = name, .column = LIST_LAST(values.defines)});
    }
    relation->plan = plan_make(arena, values, NULL, NULL);
    return true;
}
