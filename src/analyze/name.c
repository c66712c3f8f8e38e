// What names mean: columns, aliases, fields and `*`.
#include "analyze/analyzer.h"

#include "base/suggest.h"
#include "expression/bind.h"

typedef struct Match {
    const NamedColumn *column;
    const NamedColumn *rival; // another with the same name
} Match;

static bool belongs_to(const NamedColumn *column, const char *table) {
    return table ? column->table && text_equal(column->table, table) : !column->needs_table;
}

static Match match_column(const NamedColumnList *columns, const char *table, const char *name) {
    Match match = {0};
    FOR_EACH (column, *columns) {
        if (!text_equal(column->name, name) || !belongs_to(column, table))
            continue;
        if (!match.column)
            match.column = column;
        else if (match.column->column != column->column)
            match.rival = column;
    }
    return match;
}

static void *fail_ambiguous(Analyzer *analyzer, size_t position, Match match) {
    const char *name = match.column->name;
    analyzer_fail(analyzer, position, "the column name \"%s\" is ambiguous", name);
    if (match.column->table && match.rival->table &&
        !text_equal(match.column->table, match.rival->table))
        error_hint(analyzer->error, "write %s.%s or %s.%s.", match.column->table, name,
                   match.rival->table, name);
    return NULL;
}

static void *fail_missing(Analyzer *analyzer, size_t position, const NamedColumnList *columns,
                          const char *table, const char *name) {
    if (table)
        analyzer_fail(analyzer, position, "\"%s\" has no column \"%s\"", table, name);
    else
        analyzer_fail(analyzer, position, "there is no column or table \"%s\" here", name);
    Suggestion suggestion = {.wanted = name};
    FOR_EACH (column, *columns) {
        if (belongs_to(column, table))
            suggestion_consider(&suggestion, column->name);
    }
    if (suggestion.nearest)
        error_hint(analyzer->error, "did you mean \"%s\"?", suggestion.nearest);
    return NULL;
}

const NamedColumn *find_column(Analyzer *analyzer, const NamedColumnList *columns, const char *name,
                               size_t position) {
    Match match = match_column(columns, NULL, name);
    if (match.rival)
        return fail_ambiguous(analyzer, position, match);
    return match.column ? match.column : fail_missing(analyzer, position, columns, NULL, name);
}

static const Expression *refer(Analyzer *analyzer, size_t position, const NamedColumn *column) {
    return expression_make(analyzer->arena,
                           (Expression){.kind = EXPRESSION_COLUMN,
                                        .type = query_column_type(analyzer->query, column->column),
                                        .column = column->column,
                                        .position = position});
}

static bool is_group_key(const Block *block, const NamedColumn *column) {
    FOR_EACH (key, block->group_keys) {
        if ((*key)->kind == EXPRESSION_COLUMN && (*key)->column == column->column)
            return true;
    }
    return false;
}

// After GROUP BY, a name that several tables have means the one column of them that is a key.
static Match settle_by_group_keys(const Scope *scope, Match match) {
    Match keys = {0};
    if (!match.rival || !scope->allows_aggregates)
        return match;
    FOR_EACH (column, *scope->columns) {
        if (text_equal(column->name, match.column->name) && belongs_to(column, NULL) &&
            is_group_key(scope->block, column))
            keys = (Match){column, keys.column};
    }
    return keys.column ? keys : match;
}

static bool prefers_alias(const Scope *scope, Match match) {
    if (scope->aliases == ALIASES_HIDDEN)
        return false;
    if (scope->aliases == ALIASES_FIRST || !match.column || match.rival)
        return true;
    return scope->aliases == ALIASES_UNLESS_GROUPED && !is_group_key(scope->block, match.column);
}

// False if the alias is ambiguous. `value` is NULL if there is no such alias.
static bool find_alias(const Block *block, const char *name, const Expression **value) {
    *value = NULL;
    FOR_EACH (item, block->items) {
        if (!text_equal(item->named.name, name))
            continue;
        if (*value && !expression_equal(*value, item->value))
            return false;
        *value = item->value;
    }
    return true;
}

static const Expression *analyze_bare_name(Analyzer *analyzer, const Scope *innermost,
                                           const ExpressionSyntax *syntax) {
    const char *name = syntax->text.data;
    const NamedColumnList *nearest = innermost->columns;
    for (const Scope *scope = innermost; scope; scope = scope->outer) {
        Match match = match_column(scope->columns, NULL, name);
        const Expression *aliased = NULL;
        if (scope == innermost && prefers_alias(scope, match) &&
            !find_alias(scope->block, name, &aliased))
            return analyzer_fail(analyzer, syntax->position,
                                 "the select list has more than one \"%s\"", name);
        if (aliased)
            return aliased;
        match = settle_by_group_keys(scope, match);
        if (match.rival)
            return fail_ambiguous(analyzer, syntax->position, match);
        if (match.column)
            return refer(analyzer, syntax->position, match.column);
    }
    if (text_equal(name, "grouping__id"))
        return analyze_grouping(analyzer, syntax->position, innermost, (ExpressionList){0});
    return fail_missing(analyzer, syntax->position, nearest, NULL, name);
}

static bool has_table(const Scope *scope, const char *table) {
    FOR_EACH (column, *scope->columns) {
        if (belongs_to(column, table))
            return true;
    }
    return false;
}

static bool has_column(const Scope *scope, const char *name) {
    return match_column(scope->columns, NULL, name).column != NULL;
}

// The type of a field of the value, seen through any arrays. NULL if the value is not a struct.
static const Type *field_owner(const Type *type) {
    while (type->kind == TYPE_ARRAY)
        type = type_child(type, 0);
    return type->kind == TYPE_STRUCT ? type : NULL;
}

static const Type *field_type(Arena *arena, const Type *type, size_t field) {
    return type->kind == TYPE_ARRAY
               ? type_array(arena, field_type(arena, type_child(type, 0), field))
               : type_child(type, field);
}

const Expression *take_field(Analyzer *analyzer, const Expression *value, size_t field) {
    Arena *arena = analyzer->arena;
    return expression_fold(
        arena, expression_make(arena, (Expression){.kind = EXPRESSION_FIELD,
                                                   .type = field_type(arena, value->type, field),
                                                   .operands = expression_pair(arena, value, NULL),
                                                   .field = field}));
}

static const Expression *analyze_field(Analyzer *analyzer, const Scope *scope,
                                       const ExpressionSyntax *syntax) {
    const Expression *value = analyze_expression(analyzer, scope, syntax->operands.items[0]);
    if (!value)
        return NULL;
    const Type *structure = field_owner(value->type);
    size_t field;
    if (structure && fields_find(&structure->children, syntax->text.data, &field))
        return take_field(analyzer, value, field);
    return analyzer_fail(analyzer, syntax->position, "a value of type %s has no field \"%s\"",
                         type_name(analyzer->arena, value->type), syntax->text.data);
}

// In `a.b`, a table named a comes before a struct column named a.
const Expression *analyze_name(Analyzer *analyzer, const Scope *scope,
                               const ExpressionSyntax *syntax) {
    if (syntax->kind == SYNTAX_NAME)
        return analyze_bare_name(analyzer, scope, syntax);
    const ExpressionSyntax *owner = syntax->operands.items[0];
    const char *table = owner->text.data;
    const Scope *with_table = NULL;
    for (const Scope *each = scope; each && owner->kind == SYNTAX_NAME; each = each->outer) {
        Match match = match_column(each->columns, table, syntax->text.data);
        if (match.rival)
            return fail_ambiguous(analyzer, owner->position, match);
        if (match.column)
            return refer(analyzer, owner->position, match.column);
        if (has_column(each, table))
            return analyze_field(analyzer, scope, syntax);
        if (!with_table && has_table(each, table))
            with_table = each;
    }
    if (with_table)
        return fail_missing(analyzer, syntax->position, with_table->columns, table,
                            syntax->text.data);
    return analyze_field(analyzer, scope, syntax);
}

static bool expand_struct(Analyzer *analyzer, const Scope *scope, const ExpressionSyntax *syntax,
                          ItemList *items) {
    const Expression *value = analyze_expression(analyzer, scope, syntax);
    if (!value)
        return false;
    if (value->type->kind != TYPE_STRUCT)
        return analyzer_fail(analyzer, syntax->position,
                             "only a table or a struct can come before .*");
    for (size_t i = 0; i < value->type->children.count; i++)
        LIST_PUSH(analyzer->arena, *items,
                  {.named.name = value->type->children.items[i].name,
                   .value = take_field(analyzer, value, i)});
    return true;
}

bool analyze_star(Analyzer *analyzer, const Scope *scope, const ExpressionSyntax *syntax,
                  ItemList *items) {
    const ExpressionSyntax *owner = syntax->operands.count ? syntax->operands.items[0] : NULL;
    if (owner && (owner->kind != SYNTAX_NAME || !has_table(scope, owner->text.data)))
        return expand_struct(analyzer, scope, owner, items);
    if (!scope->columns->count)
        return analyzer_fail(analyzer, syntax->position, "* needs a FROM clause");
    FOR_EACH (column, *scope->columns) {
        if (column->is_virtual || !belongs_to(column, owner ? owner->text.data : NULL))
            continue;
        NamedColumn named = {.table = column->table,
                             .name = column->name,
                             .is_partition = column->is_partition,
                             .came_from_star = true};
        LIST_PUSH(analyzer->arena, *items, {named, refer(analyzer, syntax->position, column)});
    }
    return true;
}

bool is_column_pattern(const Analyzer *analyzer, const Scope *scope,
                       const ExpressionSyntax *syntax) {
    bool is_qualified = syntax->kind == SYNTAX_FIELD &&
                        syntax->operands.items[0]->kind == SYNTAX_NAME &&
                        has_table(scope, syntax->operands.items[0]->text.data);
    if ((syntax->kind != SYNTAX_NAME && !is_qualified) ||
        !strpbrk(syntax->text.data, ".*+?|()[]{}^$\\"))
        return false;
    return bytes_equal_ignoring_case(
        bytes_of(
            properties_get(analyzer->context->settings, "hive.support.quoted.identifiers", "")),
        "none");
}

bool analyze_column_pattern(Analyzer *analyzer, const Scope *scope, const ExpressionSyntax *syntax,
                            ItemList *items) {
    ExpressionSyntax star = {
        .kind = SYNTAX_STAR, .position = syntax->position, .operands = syntax->operands};
    const Expression *pattern = expression_string(
        analyzer->arena, bytes_of(arena_format(analyzer->arena, "^(?:%s)$", syntax->text.data)));
    ItemList candidates = {0};
    if (!analyze_star(analyzer, scope, &star, &candidates))
        return false;
    size_t earlier_count = items->count;
    FOR_EACH (candidate, candidates) {
        const Expression *name =
            expression_string(analyzer->arena, bytes_of(candidate->named.name));
        const Expression *matches =
            analyzer_call_two(analyzer, syntax->position, "rlike", name, pattern);
        if (!matches)
            return false;
        if (expression_is_true(matches))
            LIST_PUSH(analyzer->arena, *items, *candidate);
    }
    return items->count > earlier_count ||
           analyzer_fail(analyzer, syntax->position, "no column matches `%s`", syntax->text.data);
}
