// The functions that are written in terms of other expressions.
#include "analyze/analyzer.h"

#include "parse/parser.h"
#include "storage/partition.h"

// Up to here, a list of rows after IN is written out as comparisons, which stores can act on.
enum {
    MOST_COMPARED_ROWS = 32
};

static const Expression *make_between(Analyzer *analyzer, size_t position,
                                      ExpressionList operands) {
    const Expression *above =
        analyzer_call_two(analyzer, position, ">=", operands.items[0], operands.items[1]);
    const Expression *below =
        above ? analyzer_call_two(analyzer, position, "<=", operands.items[0], operands.items[2])
              : NULL;
    return below ? make_logic(analyzer, position, EXPRESSION_AND,
                              expression_pair(analyzer->arena, above, below))
                 : NULL;
}

static const Expression *make_nullif(Analyzer *analyzer, size_t position, ExpressionList operands) {
    const Expression *equal = analyzer_call(analyzer, position, "=", operands);
    if (!equal)
        return NULL;
    ExpressionList branches = expression_pair(
        analyzer->arena, equal, expression_null(analyzer->arena, operands.items[0]->type));
    LIST_PUSH(analyzer->arena, branches, operands.items[0]);
    return make_case(analyzer, position, branches);
}

// The default partition of a STRING column reads as its name, but it is where the NULLs went.
static const Expression *make_null_test(Analyzer *analyzer, size_t position,
                                        ExpressionList operands, bool wants_null) {
    const Expression *value = operands.items[0];
    const Expression *test =
        analyzer_call(analyzer, position, wants_null ? "isnull" : "isnotnull", operands);
    if (value->kind != EXPRESSION_COLUMN ||
        !column_set_has(analyzer->string_partition_columns, value->column))
        return test;
    const Expression *name =
        expression_string(analyzer->arena, bytes_of(default_partition_name(analyzer->context)));
    const Expression *by_name =
        analyzer_call_two(analyzer, position, wants_null ? "=" : "<>", value, name);
    return make_logic(analyzer, position, wants_null ? EXPRESSION_OR : EXPRESSION_AND,
                      expression_pair(analyzer->arena, test, by_name));
}

static const Expression *make_is_null(Analyzer *analyzer, size_t position,
                                      ExpressionList operands) {
    return make_null_test(analyzer, position, operands, true);
}

static const Expression *make_is_not_null(Analyzer *analyzer, size_t position,
                                          ExpressionList operands) {
    return make_null_test(analyzer, position, operands, false);
}

static const Expression *row_field(Analyzer *analyzer, const Expression *row, size_t field) {
    return expression_is_call(row, "struct") ? row->operands.items[field]
                                             : take_field(analyzer, row, field);
}

// `(a, b) = (1, 2)` as `a = 1 AND b = 2`.
static const Expression *compare_fields(Analyzer *analyzer, size_t position, const Expression *left,
                                        const Expression *right) {
    ExpressionList equalities = {0};
    for (size_t i = 0; i < left->type->children.count; i++) {
        LIST_PUSH(analyzer->arena, equalities,
                  analyzer_call_two(analyzer, position, "=", row_field(analyzer, left, i),
                                    row_field(analyzer, right, i)));
        if (!LIST_LAST(equalities))
            return NULL;
    }
    return make_logic(analyzer, position, EXPRESSION_AND, equalities);
}

static const Expression *has_null_field(Analyzer *analyzer, size_t position,
                                        const Expression *row) {
    ExpressionList tests = {0};
    for (size_t i = 0; i < row->type->children.count; i++)
        LIST_PUSH(
            analyzer->arena, tests,
            analyzer_call(analyzer, position, "isnull",
                          expression_pair(analyzer->arena, row_field(analyzer, row, i), NULL)));
    return make_logic(analyzer, position, EXPRESSION_OR, tests);
}

// In `(a, b) IN ((1, 2), ...)` a NULL field leaves a comparison unknown, unless another differs. A
// long list is looked up, and gone through only for the rows that have a NULL.
static const Expression *make_row_in(Analyzer *analyzer, size_t position, ExpressionList operands) {
    Arena *arena = analyzer->arena;
    const Expression *row = operands.items[0];
    ExpressionList comparisons = {0};
    bool suits_a_set = operands.count > MOST_COMPARED_ROWS;
    for (size_t i = 1; i < operands.count; i++) {
        const Expression *has_null = has_null_field(analyzer, position, operands.items[i]);
        suits_a_set &= has_null->constant && !expression_is_true(has_null);
        LIST_PUSH(arena, comparisons, compare_fields(analyzer, position, row, operands.items[i]));
        if (!LIST_LAST(comparisons))
            return NULL;
    }
    const Expression *any = make_logic(analyzer, position, EXPRESSION_OR, comparisons);
    if (!any || !suits_a_set)
        return any;
    ExpressionList branches = expression_pair(arena, has_null_field(analyzer, position, row), any);
    LIST_PUSH(arena, branches, analyzer_call(analyzer, position, "in", operands));
    return LIST_LAST(branches) ? make_case(analyzer, position, branches) : NULL;
}

static bool are_rows(ExpressionList values) {
    FOR_EACH (value, values) {
        const Type *type = (*value)->type;
        if (type->kind != TYPE_STRUCT ||
            type->children.count != values.items[0]->type->children.count ||
            !((*value)->constant || expression_is_call(*value, "struct")))
            return false;
    }
    return true;
}

// In `x IN (1, 'a')` no one type suits both, so the strings and the rest are looked up apart.
static const Expression *make_in(Analyzer *analyzer, size_t position, ExpressionList operands) {
    if (are_rows(operands))
        return make_row_in(analyzer, position, operands);
    ExpressionList lists[2] = {expression_pair(analyzer->arena, operands.items[0], NULL),
                               expression_pair(analyzer->arena, operands.items[0], NULL)};
    for (size_t i = 1; i < operands.count; i++)
        LIST_PUSH(analyzer->arena, lists[type_is_text(operands.items[i]->type)], operands.items[i]);
    if (lists[0].count == 1 || lists[1].count == 1)
        return analyzer_call(analyzer, position, "in", operands);
    const Expression *others = analyzer_call(analyzer, position, "in", lists[0]);
    const Expression *strings = others ? analyzer_call(analyzer, position, "in", lists[1]) : NULL;
    return strings ? make_logic(analyzer, position, EXPRESSION_OR,
                                expression_pair(analyzer->arena, others, strings))
                   : NULL;
}

// Functions cannot parse a type's name, so they are given a value of the type.
static const Expression *make_from_json(Analyzer *analyzer, size_t position,
                                        ExpressionList operands) {
    const Column *name = operands.items[1]->constant;
    if (name && type_is_text(name->type) && !column_is_null(name, 0)) {
        Bytes text = arena_copy_bytes(analyzer->arena, column_bytes(name, 0));
        Parser parser = parser_start(analyzer->arena, text, analyzer->error);
        // As the metastore writes a type, a field's name needs no quotes whatever it holds.
        const Type *type = strchr(text.data, '`') ? NULL : type_parse(analyzer->arena, text.data);
        operands =
            expression_pair(analyzer->arena, operands.items[0],
                            expression_null(analyzer->arena, type ? type : parse_type(&parser)));
        if (!type && !parser_finish(&parser)) {
            error_format_prefix(analyzer->error, "the type for from_json");
            error_at(analyzer->error, position);
            return NULL;
        }
    }
    return analyzer_call(analyzer, position, "from_json", operands);
}

static const Expression *make_likes(Analyzer *analyzer, size_t position, ExpressionKind kind,
                                    ExpressionList operands) {
    const Type *type = operands.items[0]->type;
    if (!type_is_text(type) && type->kind != TYPE_VOID)
        return analyzer_fail(analyzer, position,
                             "LIKE ANY and LIKE ALL need a string, and this is of type %s",
                             type_name(analyzer->arena, type));
    ExpressionList matches = {0};
    for (size_t i = 1; i < operands.count; i++) {
        LIST_PUSH(
            analyzer->arena, matches,
            analyzer_call_two(analyzer, position, "like", operands.items[0], operands.items[i]));
        if (!LIST_LAST(matches))
            return NULL;
    }
    return make_logic(analyzer, position, kind, matches);
}

static const Expression *make_like_any(Analyzer *analyzer, size_t position,
                                       ExpressionList operands) {
    return make_likes(analyzer, position, EXPRESSION_OR, operands);
}

static const Expression *make_like_all(Analyzer *analyzer, size_t position,
                                       ExpressionList operands) {
    return make_likes(analyzer, position, EXPRESSION_AND, operands);
}

static const Expression *describe_column(Analyzer *analyzer, size_t position,
                                         const NamedColumn *column) {
    Arena *arena = analyzer->arena;
    const char *texts[] = {"col_name", column_heading(analyzer, column), "col_type",
                           type_name(arena, query_column_type(analyzer->query, column->column))};
    ExpressionList arguments = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        LIST_PUSH(arena, arguments, expression_string(arena, bytes_of(texts[i])));
    return analyzer_call(analyzer, position, "named_struct", arguments);
}

static const Expression *make_query_schema(Analyzer *analyzer, size_t position,
                                           ExpressionList operands) {
    Arena *arena = analyzer->arena;
    const Column *text = operands.items[0]->constant;
    if (!text || !type_is_text(text->type) || column_is_null(text, 0) || !analyzer->tables)
        return analyzer_fail(analyzer, position,
                             "get_sql_schema takes a query as a constant string");
    Parser parser =
        parser_start(arena, arena_copy_bytes(arena, column_bytes(text, 0)), analyzer->error);
    const QuerySyntax *syntax = parse_query(&parser);
    // The places of its table names are not places in the statement.
    TableSource tables = *analyzer->tables;
    Analyzer inner = *analyzer;
    tables.unqualified = NULL;
    inner.tables = &tables;
    Relation relation;
    if (!parser_finish(&parser) || !analyze_relation(&inner, NULL, syntax, &relation)) {
        error_format_prefix(analyzer->error, "the query for get_sql_schema");
        error_at(analyzer->error, position);
        return NULL;
    }
    analyzer->steps = inner.steps;
    ExpressionList rows = {0};
    FOR_EACH (column, relation.columns)
        LIST_PUSH(arena, rows, describe_column(analyzer, position, column));
    return analyzer_call(
        analyzer, position, "inline",
        expression_pair(arena, analyzer_call(analyzer, position, "array", rows), NULL));
}

static const struct {
    const char *name;
    size_t least_arguments;
    size_t most_arguments;
    Rewriter *make;
} rewrites[] = {
    {"between", 3, 3, make_between},
    {"coalesce", 1, SIZE_MAX, make_coalesce},
    {"from_json", 2, 2, make_from_json},
    {"if", 3, 3, make_case},
    {"in", 2, SIZE_MAX, make_in},
    {"isnotnull", 1, 1, make_is_not_null},
    {"isnull", 1, 1, make_is_null},
    {"nullif", 2, 2, make_nullif},
    {"nvl", 1, SIZE_MAX, make_coalesce},
    {"likeany", 2, SIZE_MAX, make_like_any},
    {"likeall", 2, SIZE_MAX, make_like_all},
    {"get_sql_schema", 1, 1, make_query_schema},
};

Rewriter *find_rewriter(const Function *function, size_t argument_count) {
    for (size_t i = 0; i < COUNT_OF(rewrites); i++) {
        if (text_equal(function->name, rewrites[i].name) &&
            argument_count >= rewrites[i].least_arguments &&
            argument_count <= rewrites[i].most_arguments)
            return rewrites[i].make;
    }
    return NULL;
}
