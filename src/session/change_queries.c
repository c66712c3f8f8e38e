#include "session/change_queries.h"

// No name that a user writes without quotes starts with "$".
#define MATCHED "$matched"
#define ACTION "$action"

static const ExpressionSyntax *truth(const Change *change) {
    return SYNTAX(change->synthesis, SYNTAX_BOOLEAN, "true");
}

static const ExpressionSyntax *target_column(const Change *change, const char *name) {
    return synthesize_column(change->synthesis, change->syntax->target->alias, name);
}

static const ExpressionSyntax *condition_of(const Change *change, const MatchSyntax *match) {
    if (!match->condition)
        return truth(change);
    ExpressionSyntax *cast = SYNTAX(change->synthesis, SYNTAX_CAST, NULL, match->condition);
    cast->type = type_of(TYPE_BOOLEAN);
    return cast;
}

static const ExpressionSyntax *any_condition(const Change *change) {
    ExpressionSyntax *any = SYNTAX(change->synthesis, SYNTAX_OR, NULL);
    FOR_EACH (match, change->syntax->matches)
        LIST_PUSH(change->synthesis.arena, any->operands, condition_of(change, match));
    return any;
}

// The target's rows that meet the condition, with the rows of the source if there is one.
static QuerySyntax *select_matching(const Change *change, JoinKind kind,
                                    const ExpressionSyntax *condition) {
    Synthesis synthesis = change->synthesis;
    const ChangeSyntax *syntax = change->syntax;
    if (!syntax->source)
        return synthesize_select(synthesis, syntax->target, condition);
    if (kind == JOIN_INNER)
        return synthesize_select(
            synthesis, synthesize_join(synthesis, kind, syntax->target, syntax->source, syntax->on),
            condition);
    const ExpressionSyntax *on = SYNTAX(synthesis, SYNTAX_AND, NULL, syntax->on, condition);
    return synthesize_select(
        synthesis, synthesize_join(synthesis, kind, syntax->target, syntax->source, on), NULL);
}

const QuerySyntax *change_count_query(const Change *change, bool counts_pairs, bool by_file) {
    Synthesis synthesis = change->synthesis;
    // Even a match that meets no clause's condition would make a second copy of a rewritten row.
    const ExpressionSyntax *condition =
        change->syntax->source ? truth(change) : any_condition(change);
    QuerySyntax *query = select_matching(change, counts_pairs ? JOIN_INNER : JOIN_SEMI, condition);
    synthesize_item(synthesis, query, SYNTAX(synthesis, SYNTAX_CALL, "count"), NULL);
    if (by_file) {
        LIST_PUSH(synthesis.arena, query->select.group_by,
                  target_column(change, "input__file__name"));
        synthesize_item(synthesis, query, query->select.group_by.items[0], NULL);
    }
    return query;
}

static const SourceSyntax *with_marked_source(const Change *change) {
    Synthesis synthesis = change->synthesis;
    const ChangeSyntax *syntax = change->syntax;
    QuerySyntax *marked = synthesize_select(synthesis, syntax->source, NULL);
    synthesize_item(synthesis, marked, SYNTAX(synthesis, SYNTAX_STAR, NULL), NULL);
    synthesize_item(synthesis, marked, truth(change), MATCHED);
    const char *alias = syntax->source->alias ? syntax->source->alias : syntax->source->table.name;
    return synthesize_join(synthesis, JOIN_LEFT, syntax->target,
                           synthesize_subquery(synthesis, marked, alias), syntax->on);
}

// "update", "delete" or "keep".
static const ExpressionSyntax *action_of_row(const Change *change) {
    Synthesis synthesis = change->synthesis;
    const ExpressionSyntax *matched =
        change->syntax->source ? SYNTAX(synthesis, SYNTAX_NAME, MATCHED) : NULL;
    ExpressionSyntax *action = SYNTAX(synthesis, SYNTAX_CASE, NULL);
    FOR_EACH (match, change->syntax->matches) {
        LIST_PUSH(synthesis.arena, action->operands,
                  SYNTAX(synthesis, SYNTAX_AND, NULL, matched, condition_of(change, match)));
        LIST_PUSH(synthesis.arena, action->operands,
                  SYNTAX(synthesis, SYNTAX_STRING, match->deletes ? "delete" : "update"));
    }
    LIST_PUSH(synthesis.arena, action->operands, SYNTAX(synthesis, SYNTAX_STRING, "keep"));
    return action;
}

static const ExpressionSyntax *action_is(Synthesis synthesis, const char *comparison,
                                         const char *action) {
    return SYNTAX(synthesis, SYNTAX_CALL, comparison, SYNTAX(synthesis, SYNTAX_NAME, ACTION),
                  SYNTAX(synthesis, SYNTAX_STRING, action));
}

static void add_rewritten_column(const Change *change, const Field *column,
                                 const ExpressionSyntax *new_value, QuerySyntax *inner,
                                 QuerySyntax *outer) {
    Synthesis synthesis = change->synthesis;
    const ExpressionSyntax *value = SYNTAX(synthesis, SYNTAX_NAME, column->name);
    synthesize_item(synthesis, inner, target_column(change, column->name), NULL);
    if (new_value) {
        const char *name = arena_format(synthesis.arena, "$new_%s", column->name);
        ExpressionSyntax *cast = SYNTAX(synthesis, SYNTAX_CAST, NULL, new_value);
        cast->type = column->type;
        cast->position = new_value->position;
        synthesize_item(synthesis, inner, cast, name);
        value = SYNTAX(synthesis, SYNTAX_CASE, NULL, action_is(synthesis, "=", "update"),
                       SYNTAX(synthesis, SYNTAX_NAME, name), value);
    }
    synthesize_item(synthesis, outer, value, NULL);
}

// Each row's fate is decided once, so none is lost or doubled even if a condition is random.
const QuerySyntax *change_rewrite_query(const Change *change, TextList files) {
    Synthesis synthesis = change->synthesis;
    const Table *table = change->table;
    ExpressionSyntax *is_in_files =
        SYNTAX(synthesis, SYNTAX_CALL, "in", target_column(change, "input__file__name"));
    FOR_EACH (file, files)
        LIST_PUSH(synthesis.arena, is_in_files->operands, SYNTAX(synthesis, SYNTAX_STRING, *file));
    QuerySyntax *inner = synthesize_select(
        synthesis, change->syntax->source ? with_marked_source(change) : change->syntax->target,
        files.count ? is_in_files : NULL);
    synthesize_item(synthesis, inner, action_of_row(change), ACTION);
    QuerySyntax *outer = synthesize_select(synthesis, synthesize_subquery(synthesis, inner, NULL),
                                           action_is(synthesis, "<>", "delete"));
    for (size_t i = 0; i < table->storage.columns.count; i++)
        add_rewritten_column(change, &table->storage.columns.items[i], change->new_values[i], inner,
                             outer);
    FOR_EACH (column, table->partition_columns)
        add_rewritten_column(change, column, NULL, inner, outer);
    return outer;
}

const QuerySyntax *change_match_query(const Change *change, const MatchSyntax *match,
                                      IndexList key) {
    Synthesis synthesis = change->synthesis;
    const FieldList *columns = &change->table->storage.columns;
    ExpressionSyntax *condition = SYNTAX(synthesis, SYNTAX_AND, NULL, condition_of(change, match));
    for (const MatchSyntax *earlier = change->syntax->matches.items; earlier < match; earlier++)
        LIST_PUSH(synthesis.arena, condition->operands,
                  SYNTAX(synthesis, SYNTAX_CALL, "isnottrue", condition_of(change, earlier)));
    QuerySyntax *query = select_matching(change, JOIN_INNER, condition);
    for (size_t i = 0; i < columns->count; i++) {
        const ExpressionSyntax *value = match->deletes ? NULL : change->new_values[i];
        if (!value && !match->deletes && change->identity)
            value = target_column(change, columns->items[i].name);
        synthesize_item(synthesis, query, value ? value : SYNTAX(synthesis, SYNTAX_NULL, NULL),
                        NULL);
    }
    FOR_EACH (place, key)
        query->select.items.items[*place].expression =
            target_column(change, columns->items[*place].name);
    if (change->identity)
        synthesize_item(synthesis, query, target_column(change, change->identity->name), NULL);
    return query;
}

const QuerySyntax *change_insert_query(const Change *change) {
    Synthesis synthesis = change->synthesis;
    const ChangeSyntax *syntax = change->syntax;
    QuerySyntax *query = synthesize_select(
        synthesis,
        synthesize_join(synthesis, JOIN_ANTI, syntax->source, syntax->target, syntax->on),
        syntax->insert_condition);
    FOR_EACH (value, syntax->insert_values)
        synthesize_item(synthesis, query, *value, NULL);
    return query;
}
