// What a table's name stands for: a WITH query, a view or a stored table.
#include "analyze/analyzer.h"

#include "parse/parser.h"

bool rename_columns(Analyzer *analyzer, size_t position, TextList names, NamedColumnList *columns) {
    size_t count = 0;
    FOR_EACH (column, *columns)
        count += !column->is_virtual;
    if (names.count > count)
        return analyzer_fail(analyzer, position, "%zu names are given for %zu columns", names.count,
                             count);
    for (size_t i = 0; i < names.count; i++)
        columns->items[i].name = names.items[i];
    return true;
}

// Each use gets a plan of its own, so that each is pruned and filtered by itself.
static bool expand_common_table(Analyzer *analyzer, const CommonTables *clause, size_t index,
                                Relation *relation) {
    const CommonTableSyntax *table = &clause->tables.items[index];
    const CommonTables *visible = analyzer->common_tables;
    analyzer->common_tables = clause;
    clause->are_open[index] = true;
    bool succeeded = analyze_relation(analyzer, NULL, table->query, relation);
    clause->are_open[index] = false;
    analyzer->common_tables = visible;
    return succeeded &&
           rename_columns(analyzer, table->position, table->column_names, &relation->columns);
}

// A `*` in the view's query may have come to mean more columns than the view has.
static bool fit_view_columns(Analyzer *analyzer, const Table *view, NamedColumnList *columns) {
    const FieldList *fields = &view->storage.columns;
    NamedColumnList fitted = {0};
    for (size_t i = 0; i < fields->count; i++) {
        const char *name = fields->items[i].name;
        const NamedColumn *column = columns->count == fields->count
                                        ? &columns->items[i]
                                        : find_column(analyzer, columns, name, 0);
        if (!column)
            return error_hint(analyzer->error,
                              "its tables' columns have changed, so create the view again.");
        LIST_PUSH(analyzer->arena, fitted, {.name = name, .column = column->column});
    }
    *columns = fitted;
    return true;
}

static bool expand_view(Analyzer *analyzer, const Table *view, size_t position,
                        Relation *relation) {
    Parser parser = parser_start(analyzer->arena, bytes_of(view->view_text), analyzer->error);
    const QuerySyntax *syntax = parse_query(&parser);
    Analyzer inner = *analyzer;
    inner.database = view->view_database;
    inner.common_tables = NULL;
    TableSource tables = *analyzer->tables;
    tables.unqualified = NULL;
    inner.tables = &tables;
    bool succeeded = parser_finish(&parser) && analyze_relation(&inner, NULL, syntax, relation) &&
                     fit_view_columns(&inner, view, &relation->columns);
    analyzer->steps = inner.steps;
    if (succeeded)
        return true;
    if (!bytes_start_with(bytes_of(analyzer->error->message), bytes_of("in view")))
        error_prefix(analyzer->error, "in view \"%s\"", view->name);
    return error_at(analyzer->error, position);
}

static bool scan_table(Analyzer *analyzer, const Table *table, size_t position,
                       Relation *relation) {
    Arena *arena = analyzer->arena;
    Plan plan = {.kind = PLAN_SCAN,
                 .handler = handler_find(analyzer->context, table, analyzer->error)};
    if (!plan.handler)
        return error_at(analyzer->error, position);
    plan.scan = ARENA_MAKE(arena, Scan, .context = analyzer->context, .arena = arena,
                           .table = table, .limit = SIZE_MAX);
    size_t stored_count = table->storage.columns.count + table->partition_columns.count;
    *relation = (Relation){0};
    for (size_t i = 0; i < stored_count + plan.handler->virtual_column_count; i++) {
        const Field *field = handler_column(plan.handler, table, i);
        LIST_PUSH(arena, plan.scan->columns, i);
        LIST_PUSH(arena, plan.defines, query_add_column(analyzer->query, field->name, field->type));
        LIST_PUSH(arena, relation->columns,
                  {.name = field->name,
                   .column = LIST_LAST(plan.defines),
                   .is_virtual = i >= stored_count,
                   .is_partition = i >= table->storage.columns.count && i < stored_count});
        if (LIST_LAST(relation->columns).is_partition && field->type->kind == TYPE_STRING)
            column_set_add(arena, analyzer->string_partition_columns, LIST_LAST(plan.defines));
    }
    relation->plan = plan_make(arena, plan, NULL, NULL);
    return true;
}

bool analyze_table(Analyzer *analyzer, const TableName *name, Relation *relation) {
    for (const CommonTables *clause = analyzer->common_tables; clause && !name->database;
         clause = clause->outer) {
        for (size_t i = 0; i < clause->tables.count; i++) {
            if (!clause->are_open[i] && text_equal(clause->tables.items[i].name, name->name))
                return expand_common_table(analyzer, clause, i, relation);
        }
    }
    const TableSource *tables = analyzer->tables;
    const Table *table =
        tables->find_table(tables->owner, name->database ? name->database : analyzer->database,
                           name->name, analyzer->error);
    if (!table)
        return error_at(analyzer->error, name->position);
    if (tables->unqualified && !name->database)
        LIST_PUSH(analyzer->arena, *tables->unqualified, name->position);
    return table->kind == TABLE_VIEW ? expand_view(analyzer, table, name->position, relation)
                                     : scan_table(analyzer, table, name->position, relation);
}
