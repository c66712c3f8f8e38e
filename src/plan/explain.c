// EXPLAIN: a line for each operator, with its inputs indented below it.
#include "plan/planner.h"

#include "algebra/plan.h"
#include "base/characters.h"
#include "types/text_format.h"

#include <inttypes.h>

// A generated condition can be megabytes long.
enum {
    MOST_SHOWN_OPERANDS = 20,
    MOST_SHOWN_CHARACTERS = 200,
};

typedef struct Explainer {
    const Query *query;
    Arena *arena;
    Buffer *line;
    TextList lines;
    size_t depth;
} Explainer;

static void append_column(Explainer *explainer, ColumnId column) {
    const char *name = explainer->query->columns.items[column].name;
    if (name)
        buffer_append_text(explainer->line, name);
    else
        buffer_format(explainer->line, "#%zu", column);
}

static void append_constant(Explainer *explainer, const Column *constant) {
    Buffer *text = buffer_create(explainer->arena);
    text_append_json(text, constant, 0,
                     zone_find(explainer->arena, bytes_of(explainer->query->moment.zone_name)));
    Bytes shown = first_characters(buffer_bytes(text), MOST_SHOWN_CHARACTERS);
    buffer_format(explainer->line, "%.*s%s", BYTES_FORMAT(shown),
                  shown.length < text->length ? "..." : "");
}

static void append_expression(Explainer *explainer, const Expression *expression, bool is_operand);

static void append_list(Explainer *explainer, ExpressionList list, size_t first,
                        const char *separator, bool are_operands) {
    for (size_t i = first; i < list.count && i < MOST_SHOWN_OPERANDS; i++) {
        buffer_append_text(explainer->line, i > first ? separator : "");
        append_expression(explainer, list.items[i], are_operands);
    }
    if (list.count > MOST_SHOWN_OPERANDS)
        buffer_format(explainer->line, "%s%zu more", separator, list.count - MOST_SHOWN_OPERANDS);
}

// The word or symbol that goes between the operands, or NULL if the expression is written as a
// call.
static const char *infix(Explainer *explainer, const Expression *expression) {
    if (expression->kind == EXPRESSION_AND)
        return " AND ";
    if (expression->kind == EXPRESSION_OR)
        return " OR ";
    if (!expression->call || expression->operands.count != 2 ||
        !strchr("+-*/%&|^=<>", expression->call->function->name[0]))
        return NULL;
    return arena_format(explainer->arena, " %s ", expression->call->function->name);
}

static const char *call_name(const Expression *expression) {
    switch (expression->kind) {
    case EXPRESSION_CASE:
        return "case";
    case EXPRESSION_COALESCE:
        return "coalesce";
    case EXPRESSION_SUBQUERY:
        return "subquery";
    case EXPRESSION_EXISTS:
        return "exists_in_subquery";
    case EXPRESSION_ANY:
        return "matches_subquery";
    default:
        return expression->call->function->name + (expression->call->function->name[0] == '$');
    }
}

static void append_expression(Explainer *explainer, const Expression *expression, bool is_operand) {
    Buffer *line = explainer->line;
    const char *separator = infix(explainer, expression);
    if (expression->constant) {
        append_constant(explainer, expression->constant);
    } else if (expression->kind == EXPRESSION_COLUMN) {
        append_column(explainer, expression->column);
    } else if (expression->kind == EXPRESSION_FIELD) {
        const Type *owner = expression->operands.items[0]->type;
        while (owner->kind == TYPE_ARRAY)
            owner = type_child(owner, 0);
        append_expression(explainer, expression->operands.items[0], true);
        buffer_format(line, ".%s", owner->children.items[expression->field].name);
    } else if (separator) {
        buffer_append_text(line, is_operand ? "(" : "");
        append_list(explainer, expression->operands, 0, separator, true);
        buffer_append_text(line, is_operand ? ")" : "");
    } else {
        buffer_format(line, "%s(", call_name(expression));
        append_list(explainer, expression->operands, 0, ", ", false);
        if (expression_is_call(expression, "cast"))
            buffer_format(line, " AS %s", type_name(explainer->arena, expression->type));
        buffer_append_byte(line, ')');
    }
}

static void append_columns(Explainer *explainer, const char *label, const ColumnId *columns,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(explainer->line, i ? ", " : label);
        append_column(explainer, columns[i]);
    }
}

static void append_order(Explainer *explainer, const char *label, SortKeyList order) {
    FOR_EACH (key, order) {
        append_columns(explainer, key == order.items ? label : ", ", &key->column, 1);
        buffer_append_text(explainer->line, key->is_descending ? " DESC" : "");
        if (key->nulls_first != key->is_descending)
            buffer_append_text(explainer->line, key->nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
}

static void end_line(Explainer *explainer) {
    LIST_PUSH(explainer->arena, explainer->lines,
              arena_format(explainer->arena, "%*s%s", (int)explainer->depth * 2, "",
                           buffer_text(explainer->line)));
    explainer->line->length = 0;
}

static void append_definitions(Explainer *explainer, const Plan *plan) {
    for (size_t i = 0;
         i < plan->calls.count + (plan->kind == PLAN_PROJECT ? plan->defines.count : 0); i++) {
        const GroupCall *call = plan->calls.count ? &plan->calls.items[i] : NULL;
        append_columns(explainer, i ? ", " : ": ", &plan->defines.items[i], 1);
        buffer_append_text(explainer->line, call && call->is_distinct ? " := DISTINCT " : " := ");
        append_expression(explainer, call ? call->expression : plan->expressions.items[i], false);
        if (plan->kind != PLAN_WINDOW || !call)
            continue;
        append_columns(explainer, " PARTITION BY ", call->partition.items, call->partition.count);
        append_order(explainer, " ORDER BY ", call->order);
    }
}

static void explain_scan(Explainer *explainer, const Plan *plan) {
    const Scan *scan = plan->scan;
    buffer_format(explainer->line, "Scan %s.%s (%s)", scan->table->database, scan->table->name,
                  plan->handler->name);
    end_line(explainer);
    explainer->depth++;
    buffer_append_text(explainer->line, plan->defines.count ? "" : "columns: none");
    append_columns(explainer, "columns: ", plan->defines.items, plan->defines.count);
    end_line(explainer);
    if (scan->table->partition_columns.count) {
        buffer_format(explainer->line, "partitions: %zu of %zu", scan->partitions.count,
                      plan->partition_count);
        end_line(explainer);
    }
    FOR_EACH (line, scan->explanation) {
        buffer_append_text(explainer->line, *line);
        end_line(explainer);
    }
    if (scan->traffic->calls) {
        buffer_format(explainer->line,
                      "received: %" PRIuFAST64 " rows, %" PRIuFAST64 " bytes, in %" PRIuFAST64
                      " calls",
                      scan->traffic->rows, scan->traffic->bytes, scan->traffic->calls);
        if (scan->traffic->regions)
            buffer_format(explainer->line, " to %" PRIuFAST64 " regions", scan->traffic->regions);
        end_line(explainer);
    }
    explainer->depth--;
}

static void append_operator(Explainer *explainer, const Plan *plan) {
    static const char *const names[PLAN_KIND_COUNT] = {
        [PLAN_VALUES] = "Values",     [PLAN_FILTER] = "Filter", [PLAN_PROJECT] = "Project",
        [PLAN_GENERATE] = "Generate", [PLAN_JOIN] = "Join",     [PLAN_AGGREGATE] = "Aggregate",
        [PLAN_WINDOW] = "Window",     [PLAN_SORT] = "Sort",     [PLAN_LIMIT] = "Limit",
        [PLAN_EXCHANGE] = "Exchange", [PLAN_UNION] = "Union",   [PLAN_INTERSECT] = "Intersect",
        [PLAN_EXCEPT] = "Except",     [PLAN_SCRIPT] = "Script", [PLAN_RECEIVE] = "Receive",
    };
    static const char *const joins[] = {"inner", "left", "right", "full", "left semi", "left anti"};
    Buffer *line = explainer->line;
    buffer_append_text(line, names[plan->kind]);
    buffer_append_text(line, plan->is_partial         ? " (partial)"
                             : plan->is_outer         ? " (outer)"
                             : plan->keeps_duplicates ? " (all)"
                                                      : "");
    if (plan->kind == PLAN_JOIN)
        buffer_format(line, " (%s)", joins[plan->join]);
    if (plan->kind == PLAN_RECEIVE)
        buffer_format(line, " from stage %zu", plan->stage);
    if (plan->script)
        buffer_format(line, " \"%s\"", plan->script->command);
    append_columns(explainer, plan->script ? " on " : " by ", plan->keys.items, plan->keys.count);
    append_order(explainer, " by ", plan->order);
    if (plan->grouping_sets.count)
        buffer_format(line, " in %zu grouping sets", plan->grouping_sets.count);
    if (plan->kind == PLAN_LIMIT || plan->limit)
        buffer_format(line, ": first %zu", plan->limit);
    if (plan->offset)
        buffer_format(line, " after %zu", plan->offset);
    append_definitions(explainer, plan);
    if (plan->kind == PLAN_PROJECT || !plan->expressions.count)
        return;
    buffer_append_text(line, ": ");
    append_list(explainer, plan->expressions, 0, " AND ", plan->expressions.count > 1);
}

static void explain(Explainer *explainer, const Plan *plan);

static bool explain_subquery(void *owner, Subquery *subquery) {
    Explainer *explainer = owner;
    buffer_append_text(explainer->line, "Subquery");
    append_columns(explainer, " for each ", subquery->outer_columns.items,
                   subquery->outer_columns.count);
    end_line(explainer);
    explainer->depth++;
    explain(explainer, subquery->plan);
    explainer->depth--;
    return true;
}

static void explain(Explainer *explainer, const Plan *plan) {
    while (plan->kind == PLAN_FILTER && !plan->expressions.count)
        plan = plan_input(plan);
    if (plan->kind == PLAN_SCAN) {
        explain_scan(explainer, plan);
        return;
    }
    append_operator(explainer, plan);
    end_line(explainer);
    explainer->depth++;
    plan_visit_subqueries(plan, explain_subquery, explainer);
    FOR_EACH (input, plan->inputs)
        explain(explainer, *input);
    explainer->depth--;
}

TextList plan_explain(const Query *query, Arena *arena) {
    Explainer explainer = {.query = query, .arena = arena, .line = buffer_create(arena)};
    explain(&explainer, query->root);
    return explainer.lines;
}
